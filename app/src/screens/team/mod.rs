//! The Team screen: who has access, and what each computer has room for. Also the page that an invite opens.

mod forms;
mod invites;
mod join;

use leptos::prelude::*;
use shared::Rights;
use shared::api::Credential;
use shared::api::team::Team;

use self::forms::{InviteDialog, ResumeDialog, RevokeDialog, TokenDialog};
use self::invites::UnusedInvites;
pub use self::join::JoinPage;
use crate::components::access::is_verified;
use crate::components::links::SettingsTabs;
use crate::components::remote::{self, Fetched};
use crate::components::words;
use crate::components::worker::WorkerCard;
use crate::data;
use crate::ui::*;

const UNSHARED: &str = "Only this computer can reach the server. To let others in, run: tandem share";
const UNVOUCHED: &str = "refused while no identity provider vouches for it";

#[component]
pub fn TeamPage() -> impl IntoView {
    let (store, invited) = (data::store(), Trigger::new());
    // Each change of access is an event.
    let team = remote::fetch::<Team>(move || {
        store.seq();
        "/team".to_owned()
    });
    let may_invite = || data::me().is_some_and(|me| me.terms.rights == Rights::Owner) && !is_verified();
    let invite = move || modal::open(move || view! { <InviteDialog made=invited /> });
    let actions = move || {
        view! {
            <Button decides=true on_press=|| modal::open(TokenDialog)>"New token"</Button>
            <Show when=may_invite><Button decides=true class="primary" on_press=invite>"Invite"</Button></Show>
        }
    };
    view! {
        <Page title="Team" actions>
            <SettingsTabs />
            <Fetched remote=team let:team><Access team /></Fetched>
            <Show when=may_invite><UnusedInvites changed=invited /></Show>
            <Section title="Computers">
                <Show when=move || store.fleet().is_empty()>
                    <p class="muted">"No worker is connected. Each teammate starts one with: tandem worker"</p>
                </Show>
                <div class="stack">{move || store.fleet().iter().map(|worker| view! { <WorkerCard worker=worker.clone() /> }).collect_view()}</div>
            </Section>
        </Page>
    }
}

#[component]
fn Access(team: Team) -> impl IntoView {
    let reach = team.url.as_ref().map_or(UNSHARED.to_owned(), |url| format!("Shared at {url}"));
    let (host, is_host) = (team.host.clone(), team.you.terms.canvas.is_none());
    let is_listed = |id: &String| team.credentials.iter().any(|other| other.id == *id);
    let heads = team.credentials.iter().filter(|credential| !credential.terms.parent.as_ref().is_some_and(is_listed));
    let (people, tokens): (Vec<_>, Vec<_>) = heads.cloned().partition(|credential| credential.terms.rights.is_person());
    let team = StoredValue::new(team);
    let families = move |heads: Vec<_>| heads.into_iter().map(|head| view! { <Family team head /> }).collect_view();
    view! {
        <Section title="People">
            <div class="list">
                <div class="line">
                    <div class="grow">
                        <div class="row">
                            <span>{host}</span>
                            <Badge>"host"</Badge>
                            {is_host.then(|| view! { <Badge tone=Tone::Info>"you"</Badge> })}
                        </div>
                        <p class="small muted">{reach}</p>
                    </div>
                </div>
                {families(people)}
            </div>
        </Section>
        {(!tokens.is_empty()).then(|| view! { <Section title="Tokens"><div class="list">{families(tokens)}</div></Section> })}
    }
}

/// A credential, and under it those that end with it.
#[component]
fn Family(team: StoredValue<Team>, head: Credential) -> AnyView {
    let mut given = team.read_value().credentials.clone();
    given.retain(|other| other.terms.parent.as_ref() == Some(&head.id));
    let given: Vec<_> = given.into_iter().map(|head| view! { <Family team head /> }.into_any()).collect();
    view! {
        <div class="stack tight">
            <CredentialRow team credential=head />
            {(!given.is_empty()).then(|| view! { <div class="stack tight given">{given}</div> })}
        </div>
    }
    .into_any()
}

#[component]
fn CredentialRow(team: StoredValue<Team>, credential: Credential) -> impl IntoView {
    let team = team.read_value();
    let Credential { id, terms, created_at, signed_out, suspended, .. } = credential.clone();
    let role = words::name_of(&terms.rights);
    let badges = [
        (terms.name != role).then_some((Tone::Plain, role)),
        (terms.account.is_some() && terms.parent.is_none()).then(|| (Tone::Good, "verified".into())),
        (id == team.you.id).then(|| (Tone::Info, "you".into())),
        credential.obstacle().map(|obstacle| (if signed_out { Tone::Plain } else { Tone::Warn }, obstacle.into())),
    ];
    let owner = terms.person.filter(|_| terms.parent.is_none()).map(|person| format!("made by {person}"));
    let expiry = terms.expires_at.map(|at| format!("until {}", time::moment(at.0)));
    let why_paused = credential.paused.then(|| UNVOUCHED.to_owned());
    let about = joined([terms.device, owner, expiry, why_paused].into_iter().flatten(), " · ");
    let is_first = suspended && credential.forebears(&team.credentials).skip(1).all(|it| !it.suspended);
    let resume = (is_first && team.you.terms.canvas.is_none()).then(|| {
        let credential = credential.clone();
        let dialog = move || view! { <ResumeDialog credential=credential.clone() /> };
        view! { <Button class="quiet" decides=true on_press=move || modal::open(dialog.clone())>"Resume"</Button> }
    });
    let revoke = team.may_revoke(&credential).then(|| {
        let label = format!("Revoke {}", terms.name);
        let dialog = move || view! { <RevokeDialog credential=credential.clone() /> };
        view! { <button class="btn quiet danger decides" aria-label=label on:click=move |_| modal::open(dialog.clone())>"Revoke"</button> }
    });
    view! {
        <div class="line">
            <div class="grow">
                <div class="row">
                    <span>{terms.name}</span>
                    {badges.into_iter().flatten().map(|(tone, text)| view! { <Badge tone>{text}</Badge> }).collect_view()}
                </div>
                {(!about.is_empty()).then(|| view! { <p class="small muted">{about}</p> })}
            </div>
            <span class="when"><Ago at=created_at.0 /></span>
            {resume}
            {revoke}
        </div>
    }
}

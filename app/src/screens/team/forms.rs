//! The dialogs that give access and take it away.

use futures::TryFutureExt;
use leptos::either::Either;
use leptos::prelude::*;
use shared::Rights;
use shared::api::team::{Invite, NewInvite, NewToken};
use shared::api::{Credential, IssuedCredential};

use crate::components::access::{QrCode, WhileUnused, code_after};
use crate::data::{self, Request};
use crate::ui::*;

const PEOPLE: [(&str, &str); 3] = [
    ("member", "Member: decides, and runs agents"),
    ("viewer", "Viewer: only reads"),
    ("owner", "Owner: also changes settings and access"),
];
const PROGRAMS: [(&str, &str); 3] = [
    ("agent", "Agent: proposes and does tasks"),
    ("worker", "Worker: runs missions"),
    ("reviewer", "Reviewer: reviews others' work"),
];

fn chosen(role: FieldDraft) -> Rights {
    serde_json::from_value(role.get().into()).unwrap_or(Rights::Viewer)
}

/// `made` is notified of the new invite.
#[component]
pub fn InviteDialog(made: Trigger) -> impl IntoView {
    let draft = FormDraft::new("invite");
    let (name, role) = (draft.blank::<String>("name"), draft.over("role", || "member".to_owned()));
    let action = move || {
        let new = NewInvite { rights: Some(chosen(role)), name: name.filled(), seconds: None };
        data::store().post("/invites", &new).send().map_ok(move |invite: Invite| {
            made.notify();
            modal::open(move || view! { <InviteLink invite=invite.clone() /> });
        })
    };
    view! {
        <FormDialog title="Invite a teammate" submit="Make link" draft action>
            <TextInput label="Their name (optional)" value=name hint="Decisions are recorded under it. Left empty, they choose it." />
            <Select label="Role" value=role options=options(&PEOPLE) />
        </FormDialog>
    }
}

#[component]
fn InviteLink(invite: Invite) -> impl IntoView {
    let Invite { link, expires_at, shared, qr_svg } = invite;
    let code = code_after("invite=", &link).unwrap_or_default().to_owned();
    view! {
        <Dialog title="Send this link">
            <WhileUnused code used="They have joined. That link no longer works.">
                <p class="muted">"It works once, until "{time::moment(expires_at.0)}". Whoever opens it first joins."</p>
                <Copyable text=link.clone() />
                {match shared {
                    true => Either::Left(view! { <QrCode svg=qr_svg.clone() /> }),
                    false => Either::Right(view! {
                        <p class="notice warn">"Only this computer can open it. To let others in, run tandem share and invite again."</p>
                    }),
                }}
            </WhileUnused>
        </Dialog>
    }
}

#[component]
pub fn TokenDialog() -> impl IntoView {
    let draft = FormDraft::new("token");
    let (name, days) = (draft.blank::<String>("name"), draft.blank::<String>("days"));
    let role = draft.over("role", || "agent".to_owned());
    let action = move || {
        let new = NewToken { rights: chosen(role), name: Some(name.get()), days: days.get().parse().ok() };
        let show = |issued: IssuedCredential| modal::open(move || view! { <IssuedToken token=issued.token.clone() /> });
        data::store().post("/tokens", &new).send().map_ok(show)
    };
    view! {
        <FormDialog title="New token" submit="Make token" draft action>
            <TextInput label="Name" value=name required=true placeholder="ci" />
            <Select label="Role" value=role options=options(&PROGRAMS) hint="None of these can approve as a person." />
            <TextInput label="Days until it expires" value=days placeholder="Never" pattern="[1-9][0-9]{0,4}" />
        </FormDialog>
    }
}

#[component]
fn IssuedToken(token: String) -> impl IntoView {
    view! {
        <Dialog title="Copy this token">
            <p class="muted">"Set TANDEM_TOKEN to it and TANDEM_URL to "{location().origin().ok()}". It is not shown again."</p>
            <Copyable text=token />
        </Dialog>
    }
}

#[component]
pub fn RevokeDialog(credential: Credential) -> impl IntoView {
    let path = data::store().path(&format!("/tokens/{}", credential.id));
    let action = move || Request::delete(&path).text().map_ok(drop);
    let may_return = credential.terms.account.is_some() && credential.terms.parent.is_none();
    view! {
        <FormDialog title=format!("Revoke {}?", credential.terms.name) submit="Revoke" class="danger" for_anyone=true action>
            <p>"It stops working at once, and so does all that is listed under it. Tasks that they hold go back to the queue."</p>
            <p hidden=!may_return>"They can sign in again for as long as the host gives them a role."</p>
        </FormDialog>
    }
}

#[component]
pub fn ResumeDialog(credential: Credential) -> impl IntoView {
    let path = format!("/suspended/{}/resume", credential.id);
    let action = move || Request::post(&path, &serde_json::Map::new()).text().map_ok(drop);
    view! {
        <FormDialog title=format!("Resume {}?", credential.terms.name) submit="Resume" action>
            <p>
                "It came back with a backup, which cannot say whom you have revoked since. "
                "It works again, and so does all that is listed under it."
            </p>
        </FormDialog>
    }
}

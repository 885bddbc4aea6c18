//! The dialogs that give access and take it away. They need the server, so none waits in the outbox.

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::team::{Invite, NewInvite, NewToken};
use shared::api::{Credential, IssuedCredential};
use shared::{Rights, Timestamp};

use crate::data;
use crate::phones::Qr;
use crate::ui::*;

/// A form that sends one request at a time, and shows why it failed.
pub(super) fn request_form<Sent: Future<Output = Result<(), data::Error>> + 'static>(
    fields: AnyView,
    (label, class): (&'static str, &'static str),
    send: impl Fn() -> Sent + 'static,
) -> AnyView {
    let (busy, problem) = (RwSignal::new(false), RwSignal::new(None));
    let submit = on_submit(move || {
        busy.set(true);
        let sent = send();
        spawn_local(async move {
            problem.try_set(sent.await.err().map(|error| error.message));
            busy.try_set(false);
        });
    });
    view! {
        <form class="stack" on:submit=submit>
            {fields}
            {move || problem.get().map(|message| view! { <Failure message /> })}
            <div class="row end"><button class=class disabled=busy>{label}</button></div>
        </form>
    }
    .into_any()
}

fn dialog(title: &str, content: AnyView) -> AnyView {
    view! { <Dialog title=title.to_owned() on_close=modal::close>{content}</Dialog> }.into_any()
}

fn chosen(role: RwSignal<String>) -> Rights {
    serde_json::from_value(role.get_untracked().into()).unwrap_or(Rights::Viewer)
}

pub fn invite() {
    modal::open(|| {
        let (name, role) = (typed(""), typed("member"));
        let roles = options(&[
            ("member", "Member: decides, and runs agents"),
            ("viewer", "Viewer: only reads"),
            ("owner", "Owner: also changes settings and access"),
        ]);
        let fields = view! {
            <TextInput label="Their name (optional)" value=name hint="Decisions are recorded under it. Left empty, they choose it." />
            <Select label="Role" value=role options=roles />
        };
        let send = move || {
            let new = NewInvite { rights: Some(chosen(role)), name: untrack(|| filled(name)), seconds: None };
            async move { data::store().post("/invites", &new).await.map(show_invite) }
        };
        dialog("Invite a teammate", request_form(fields.into_any(), ("Make link", "btn primary"), send))
    });
}

fn show_invite(invite: Invite) {
    modal::open(move || {
        let Invite { link, expires_at: Timestamp(expiry), shared, qr_svg } = invite.clone();
        let reach = match shared {
            true => view! { <Qr svg=qr_svg /> }.into_any(),
            false => paragraph(
                "notice warn",
                "Only this computer can open it. To let others in, run tandem share and invite again.",
            ),
        };
        let terms = paragraph(
            "muted",
            &format!("It works once, until {}. Whoever opens it first joins.", time::moment(expiry)),
        );
        dialog("Send this link", view! { {terms} <Copyable text=link /> {reach} }.into_any())
    });
}

pub fn token() {
    modal::open(|| {
        let (name, role, days) = (typed(""), typed("agent"), typed(""));
        let roles = options(&[
            ("agent", "Agent: proposes and does tasks"),
            ("worker", "Worker: runs missions"),
            ("reviewer", "Reviewer: reviews others' work"),
        ]);
        let fields = view! {
            <TextInput label="Name" value=name required=true placeholder="ci" />
            <Select label="Role" value=role options=roles hint="None of these can approve as a person." />
            <TextInput label="Days until it expires" value=days placeholder="Never" pattern="[1-9][0-9]{0,4}" />
        };
        let send = move || {
            let new = NewToken {
                rights: chosen(role),
                name: Some(name.get_untracked()),
                days: days.get_untracked().parse().ok(),
            };
            async move { data::store().post("/tokens", &new).await.map(show_token) }
        };
        dialog("New token", request_form(fields.into_any(), ("Make token", "btn primary"), send))
    });
}

fn show_token(issued: IssuedCredential) {
    modal::open(move || {
        let how = format!(
            "Set TANDEM_TOKEN to it and TANDEM_URL to {}. It is not shown again.",
            location().origin().unwrap_or_default()
        );
        let token = issued.token.clone();
        dialog("Copy this token", view! { {paragraph("muted", &how)} <Copyable text=token /> }.into_any())
    });
}

pub fn revoke(credential: Credential) {
    modal::open(move || {
        let path = format!("/canvases/{}/tokens/{}", data::store().code(), credential.id);
        let effect = "It stops working at once, and so does all that is listed under it. Tasks that they hold go back to the queue.";
        let send = move || {
            let path = path.clone();
            async move { data::delete::<Credential>(&path).await.map(|_| modal::close()) }
        };
        dialog(
            &format!("Revoke {}?", credential.terms.name),
            request_form(paragraph("", effect), ("Revoke", "btn danger"), send),
        )
    });
}

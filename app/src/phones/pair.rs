use std::time::Duration;

use leptos::prelude::*;
use shared::Code;
use shared::api::{NewSignInLink, Pairing};

use crate::data;
use crate::ui::{Copyable, Dialog, Failure, Loading};

/// The server's own bound is five minutes. Its clock may differ from ours, so the time is counted here.
const SHOWN_FOR: Duration = Duration::from_secs(290);

/// As an image, in which no script could run.
#[component]
pub fn Qr(svg: String) -> impl IntoView {
    view! { <img class="qr" alt="QR code of the link" src=format!("data:image/svg+xml,{}", data::encode(&svg)) /> }
}

#[component]
pub fn PairPhone(#[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let store = data::store();
    let expired = RwSignal::new(false);
    let pairing = LocalResource::new(move || async move {
        let page = NewSignInLink { path: Some(format!("/c/{}/inbox", store.code())) };
        let pairing = data::post::<Pairing>("/pairings", &page).await;
        expired.try_set(false);
        set_timeout(move || _ = expired.try_set(true), SHOWN_FOR);
        pairing
    });
    let retry = move || pairing.refetch();
    let body = move || {
        match pairing.get() {
        None => view! { <Loading /> }.into_any(),
        Some(Err(error)) if error.code == Some(Code::Conflict) => unreachable(),
        Some(Err(error)) => view! { <Failure message=error.message retry /> }.into_any(),
        Some(Ok(_)) if expired.get() => view! { <Failure message="That code has expired." retry /> }.into_any(),
        Some(Ok(Pairing { link, qr, warning })) => view! {
            <p class="muted">"Scan this with the phone's camera. It signs the phone in as you, works once, and expires in five minutes."</p>
            <Qr svg=qr />
            <Copyable text=link.url />
            {warning.map(|warning| view! { <p class="notice warn">{warning}</p> })}
            <p class="hint">"On an iPhone, add the board to the Home Screen first, then paste this link into that app."</p>
        }
        .into_any(),
    }
    };
    view! { <Dialog title="Pair a phone" light=true on_close>{body}</Dialog> }
}

fn unreachable() -> AnyView {
    view! {
        <p>"Only this computer can reach Tandem now. Let a phone in by one of these, then pair it."</p>
        <p><strong>"From anywhere, with HTTPS, "</strong> "through Tailscale or your own proxy:"</p>
        <Copyable text="tandem share --tailscale" />
        <Copyable text="tandem share --url https://tandem.example.com" />
        <p><strong>"On this network only, "</strong> "where others can read the traffic:"</p>
        <Copyable text="tandem share --lan" />
    }
    .into_any()
}

//! Signing in, pairing a phone, and notifications.

mod devices;
mod notifications;
mod pair;
mod push;
mod sign_in;

use leptos::prelude::*;
pub use pair::Qr;
use shared::api::PLAIN_HTTP_COSTS;
pub use sign_in::SignIn;

use crate::ui::Page;

#[component]
pub fn PhonesPage() -> impl IntoView {
    let pairing = RwSignal::new(false);
    // Fires when a device came or went, and with it perhaps a channel.
    let changed = Trigger::new();
    let actions =
        move || view! { <button class="btn primary" on:click=move |_| pairing.set(true)>"Pair a phone"</button> };
    let close = move || {
        pairing.set(false);
        changed.notify();
    };
    view! {
        <Page title="Phones" subtitle="Decide from anywhere".to_owned() actions>
            {(!window().is_secure_context()).then(|| view! { <p class="notice warn">{PLAIN_HTTP_COSTS}</p> })}
            <devices::Devices changed />
            <notifications::Notifications changed />
            <Show when=move || pairing.get()><pair::PairPhone on_close=close /></Show>
        </Page>
    }
}

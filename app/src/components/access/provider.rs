//! Signing in through the host's identity provider. The server draws the pages on the way.

use leptos::prelude::*;
use shared::api::{OIDC_START, PREFIX};

use crate::components::words;
use crate::data;

pub fn is_verified() -> bool {
    untrack(data::me).is_some_and(|me| me.terms.account.is_some())
}

pub fn signed_in_as() -> String {
    let said =
        untrack(data::me).map(|me| format!("Signed in as {}, {}.", me.terms.name, words::name_of(&me.terms.rights)));
    said.unwrap_or_default()
}

/// Leads to `path` by way of the provider.
pub fn sign_in_link(start: &str, path: &str, class: &'static str, label: &'static str) -> AnyView {
    view! { <a class=class rel="external" href=format!("{start}?path={}", data::encode(path))>{label}</a> }.into_any()
}

/// A browser is signed in to one canvas at a time.
#[component]
pub fn OtherCanvases(path: String) -> impl IntoView {
    is_verified().then(|| sign_in_link(&format!("{PREFIX}{OIDC_START}"), &path, "btn", "Sign in to another canvas"))
}

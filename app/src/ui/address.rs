//! Filters live in the address, so that a link, a reload and the back button all keep them.

use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::Url;

/// A field that starts from the query parameter `name`, and writes itself back to it.
pub fn in_address(name: &'static str) -> RwSignal<String> {
    let field = super::typed(leptos_router::hooks::use_query_map().get_untracked().get(name).unwrap_or_default());
    Effect::watch(move || field.get(), move |value, _, _| drop(write(name, value)), false);
    field
}

fn write(name: &str, value: &str) -> Result<(), JsValue> {
    let (url, history) = (Url::new(&location().href()?)?, window().history()?);
    match value {
        "" => url.search_params().delete(name),
        value => url.search_params().set(name, value),
    }
    history.replace_state_with_url(&history.state()?, "", Some(&url.href()))
}

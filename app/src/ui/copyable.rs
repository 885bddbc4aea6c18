use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::{Icon, toast, toast_error};

/// A command or a link, with a button that copies it.
pub fn copyable(text: &str) -> AnyView {
    let (shown, text) = (text.to_owned(), text.to_owned());
    view! {
        <div class="copyable">
            <code>{shown}</code>
            <button type="button" class="btn quiet square" aria-label="Copy" on:click=move |_| copy(&text)>
                {Icon::Copy.view()}
            </button>
        </div>
    }
    .into_any()
}

fn copy(text: &str) {
    const BY_HAND: &str = "This browser does not let the page copy. Select the text and copy it.";
    // A page on plain HTTP has no clipboard at all.
    if !window().is_secure_context() {
        return toast_error(BY_HAND);
    }
    let written = JsFuture::from(window().navigator().clipboard().write_text(text));
    leptos::task::spawn_local(async {
        match written.await {
            Ok(_) => toast("Copied"),
            Err(_) => toast_error(BY_HAND),
        }
    });
}

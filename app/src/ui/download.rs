use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, HtmlAnchorElement, Url};

use super::toast_error;

const REFUSED: &str = "This browser does not let the page save a file.";

/// Has the browser save a text as a file.
pub fn download(name: &str, text: &str) {
    match Blob::new_with_str_sequence(&js_sys::Array::of1(&text.into())) {
        Ok(blob) => download_blob(name, &blob),
        Err(_) => toast_error(REFUSED),
    }
}

pub fn download_blob(name: &str, blob: &Blob) {
    let save = || -> Result<(), JsValue> {
        let url = Url::create_object_url_with_blob(blob)?;
        let link: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
        link.set_href(&url);
        link.set_download(name);
        link.click();
        set_timeout(move || drop(Url::revoke_object_url(&url)), Duration::from_secs(60));
        Ok(())
    };
    save().unwrap_or_else(|_| toast_error(REFUSED));
}

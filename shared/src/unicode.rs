//! Unicode normalization. A browser has the tables already, so the board does not download them.

pub use source::{nfc, nfd};

#[cfg(not(target_family = "wasm"))]
mod source {
    use unicode_normalization::UnicodeNormalization;

    pub fn nfc(text: &str) -> String {
        text.nfc().collect()
    }

    pub fn nfd(text: &str) -> String {
        text.nfd().collect()
    }
}

#[cfg(target_family = "wasm")]
mod source {
    use js_sys::JsString;

    pub fn nfc(text: &str) -> String {
        JsString::from(text).normalize("NFC").into()
    }

    pub fn nfd(text: &str) -> String {
        JsString::from(text).normalize("NFD").into()
    }
}

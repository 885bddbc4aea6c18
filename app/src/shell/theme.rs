//! Light, dark, or whatever the system uses. Kept per browser.

use leptos::prelude::*;

use crate::ui::remembered;

const KEY: &str = "tandem.theme";

/// "light", "dark" or "system".
pub fn current() -> String {
    remembered::get(KEY).unwrap_or_else(|| "system".into())
}

pub fn choose(theme: &str) {
    remembered::set(KEY, theme);
    apply(theme);
}

pub fn apply(theme: &str) {
    if let Some(root) = document().document_element() {
        let _ = root.set_attribute("data-theme", theme);
    }
}

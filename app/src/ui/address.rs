//! The address bar: which screen is open, and its filters. `leptos_router` would add 3% to the first load.

use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, HtmlAnchorElement, MouseEvent, Url};

thread_local! {
    static PATH: ArcRwSignal<String> = ArcRwSignal::new(shown_path());
    /// Notified by a link and by the back button, either of which may change the query alone.
    static MOVED: ArcTrigger = ArcTrigger::new();
}

/// A tracked read.
pub fn path() -> String {
    PATH.with(Get::get)
}

/// Makes the board's own links and the back button change the screen without loading a page.
pub fn listen() {
    window_event_listener(ev::popstate, |_| moved());
    window_event_listener(ev::click, |event| {
        if let Some(address) = own_link(&event) {
            event.prevent_default();
            go(&address);
        }
    });
}

pub fn go(address: &str) {
    if Url::new_with_base(address, &shown()).is_ok_and(|url| url.href() != shown()) {
        let _ = window().history().and_then(|history| history.push_state_with_url(&JsValue::NULL, "", Some(address)));
    }
    moved();
    window().scroll_to_with_x_and_y(0.0, 0.0);
}

/// As [`go`], but leaves no step for the back button.
pub fn replace(address: &str) {
    let _ = window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(address)));
    follow();
}

/// A filter that follows the query parameter `name` and writes itself back, so that a link and a reload keep it.
pub fn field(name: &'static str) -> RwSignal<String> {
    let given = move || Url::new(&shown()).ok().and_then(|url| url.search_params().get(name)).unwrap_or_default();
    let field = super::typed(given());
    super::effect(move || {
        MOVED.with(Track::track);
        if field.get_untracked() != given() {
            field.set(given());
        }
    });
    super::effect(move || {
        let Ok(url) = Url::new(&shown()) else { return };
        match field.get().as_str() {
            "" => url.search_params().delete(name),
            value => url.search_params().set(name, value),
        }
        replace(&url.href());
    });
    field
}

fn shown() -> String {
    location().href().unwrap_or_default()
}

fn shown_path() -> String {
    location().pathname().unwrap_or_default()
}

fn moved() {
    follow();
    MOVED.with(Notify::notify);
}

fn follow() {
    PATH.with(|path| path.maybe_update(|path| std::mem::replace(path, shown_path()) != *path));
}

/// Where a plain click leads, unless the browser should handle it.
fn own_link(event: &MouseEvent) -> Option<String> {
    let is_modified = event.meta_key() || event.ctrl_key() || event.alt_key() || event.shift_key();
    let selector = "a[href^='/']:not([target], [download], [rel~=external])";
    let link = event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()??;
    let is_plain = !is_modified && event.button() == 0 && !event.default_prevented();
    is_plain.then(|| link.unchecked_into::<HtmlAnchorElement>().href())
}

//! The service worker, which lets the app open without a server, and noticing that it has fetched a new release.

use std::cell::RefCell;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ServiceWorkerContainer, ServiceWorkerRegistration};

/// A page this young has nothing typed into it, and reloads into a new release without asking.
const UNTOUCHED_MILLIS: f64 = 3_000.0;

thread_local! {
    static REGISTRATION: RefCell<Option<ServiceWorkerRegistration>> = const { RefCell::new(None) };
    static OUTDATED: ArcRwSignal<bool> = ArcRwSignal::default();
}

/// A page on plain HTTP has none.
pub fn service_workers() -> Option<ServiceWorkerContainer> {
    Some(window().navigator().service_worker()).filter(|workers| !workers.is_undefined())
}

/// A reload would start a newer release.
pub fn outdated() -> bool {
    OUTDATED.with(Get::get)
}

pub async fn install() {
    let Some(workers) = service_workers() else { return };
    let mut had_release = workers.controller().is_some();
    let replaced = Closure::<dyn FnMut()>::new(move || {
        if !std::mem::replace(&mut had_release, true) {
            return;
        }
        OUTDATED.with(|outdated| outdated.set(true));
        if window().performance().is_some_and(|page| page.now() < UNTOUCHED_MILLIS) {
            let _ = location().reload();
        }
    });
    workers.set_oncontrollerchange(Some(replaced.into_js_value().unchecked_ref()));
    let Ok(registration) = JsFuture::from(workers.register("/sw.js")).await else { return };
    let registration: ServiceWorkerRegistration = registration.unchecked_into();
    // After a hard reload, or a load during which the worker arrived, the next release would pass for the first.
    if let (None, Some(worker)) = (workers.controller(), registration.active()) {
        let _ = worker.post_message(&"claim".into());
    }
    REGISTRATION.set(Some(registration));
}

/// A server that is back may be a new one.
pub fn check() {
    if let Some(Ok(update)) = REGISTRATION.with_borrow(|registration| Some(registration.as_ref()?.update())) {
        leptos::task::spawn_local(async { drop(JsFuture::from(update).await) });
    }
}

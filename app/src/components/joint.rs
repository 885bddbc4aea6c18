//! What the inbox and the digest of all canvases share.

use futures::future::abortable;
use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::JointInbox;
use web_sys::AbortController;

use super::links::{Tabs, href};
use super::remote;
use crate::data::{self, Connection, Request};

/// A browser has few connections to one server, so a request that waits must end with its page.
struct Standing(Option<AbortController>);

impl Drop for Standing {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortController::abort);
    }
}

/// Between one canvas and all, for someone who reaches several.
#[component]
pub fn ReachTabs(screen: &'static str) -> impl IntoView {
    let tabs = vec![("This canvas", href(screen)), ("All canvases", href(&format!("{screen}/all")))];
    let has_several = || data::canvases().iter().filter(|canvas| !canvas.sample).count() > 1;
    data::refresh_session();
    view! { <Show when=has_several><Tabs tabs=tabs.clone() /></Show> }
}

/// The latest answer, and why there is no newer one. Each request waits on the server for a change.
pub fn follow_inbox() -> (RwSignal<Option<JointInbox>>, RwSignal<Option<String>>) {
    let (store, latest, problem) = (data::store(), RwSignal::new(None), RwSignal::new(None));
    let connected = Memo::new(move |_| store.connection() == Connection::Live);
    Effect::new(move || {
        remote::follow(connected);
        let (following, handle) = abortable(async move {
            let (standing, mut seen) = (Standing(AbortController::new().ok()), String::new());
            loop {
                let abort = standing.0.as_ref().map(AbortController::signal);
                match Request::get(&format!("/inbox?seen={seen}")).abort_on(abort).send::<JointInbox>().await {
                    Ok(joint) => {
                        seen.clone_from(&joint.stamp);
                        problem.set(None);
                        latest.set(Some(joint));
                    }
                    Err(error) => return problem.set(Some(error.message)),
                }
            }
        });
        spawn_local(async { following.await.unwrap_or_default() });
        on_cleanup(move || handle.abort());
    });
    (latest, problem)
}

//! What is fetched on demand and not synced: history, closeouts, diffs, finished work.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::de::DeserializeOwned;
use shared::Subject;

use crate::data::{self, Connection};
use crate::ui::*;

/// The latest answer. It stays on screen while a newer one is fetched.
pub struct Remote<T: 'static> {
    value: RwSignal<Option<Arc<T>>>,
    error: RwSignal<Option<String>>,
    running: RwSignal<bool>,
    again: Trigger,
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Remote<T> {}

/// Subscribes to a memo. `track` alone would not do: a memo that was never read follows nothing.
pub fn follow<T: Send + Sync + 'static>(memo: Memo<T>) {
    memo.with(|_| ());
}

/// Gets `path` from the canvas, and again whenever something that `path` read changes. One request runs at a time.
pub fn fetch<T: DeserializeOwned + PartialEq + Send + Sync>(path: impl Fn() -> String + 'static) -> Remote<T> {
    let store = data::store();
    let (wanted, running) = (StoredValue::new(None::<String>), RwSignal::new(false));
    let remote = Remote { value: RwSignal::new(None), error: RwSignal::new(None), running, again: Trigger::new() };
    let live = Memo::new(move |_| store.connection() != Connection::Offline);
    Effect::new(move || {
        remote.again.track();
        follow(live);
        wanted.set_value(Some(path()));
        if running.get_untracked() {
            return;
        }
        running.set(true);
        spawn_local(async move {
            while let Some(path) = wanted.try_update_value(Option::take).flatten() {
                remote.receive(store.get(&path).await);
            }
            running.try_set(false);
        });
    });
    remote
}

impl<T: PartialEq + Send + Sync> Remote<T> {
    fn receive(self, answer: Result<T, data::Error>) {
        let error = answer.as_ref().err().map(ToString::to_string);
        self.error.try_maybe_update(|old| (*old != error, *old = error));
        if let Ok(value) = answer {
            self.value.try_maybe_update(|old| (old.as_deref() != Some(&value), *old = Some(Arc::new(value))));
        }
    }

    pub fn get(self) -> Option<Arc<T>> {
        self.value.get()
    }

    /// The value answers the latest path.
    pub fn is_current(self) -> bool {
        !self.running.get() && self.error.read().is_none()
    }

    /// The value as `view` draws it, or else that it is loading or why it failed.
    pub fn show(self, view: impl Fn(&T) -> AnyView + Send + 'static) -> AnyView {
        live(move || match self.get() {
            Some(value) => view(&value),
            None => pending(self.error.get(), self.again),
        })
    }

    /// Only whether it is loading or has failed, for a view that draws the value itself.
    pub fn status(self) -> AnyView {
        live(move || match (self.error.get(), self.value.read().is_some()) {
            (None, true) => nothing(),
            (error, _) => pending(error, self.again),
        })
    }
}

fn pending(error: Option<String>, again: Trigger) -> AnyView {
    match error {
        Some(message) => view! { <Failure message retry=move || again.notify() /> }.into_any(),
        None => view! { <Loading /> }.into_any(),
    }
}

/// The page of the task or goal that the address names. Finished work is fetched first.
pub fn subject_page(parse: fn(&str) -> Option<Subject>, page: fn(Subject) -> AnyView) -> AnyView {
    let params = leptos_router::hooks::use_params_map();
    let subject = Memo::new(move |_| params.read().get_str("id").and_then(parse));
    let page = move |subject: Option<Subject>| match subject {
        Some(subject) => when_loaded(subject, page),
        None => missing("That is not the id of a task or a goal."),
    };
    view! { <For each=move || [subject.get()] key=|subject| *subject children=page /> }.into_any()
}

fn when_loaded(subject: Subject, page: fn(Subject) -> AnyView) -> AnyView {
    let store = data::store();
    let present = Memo::new(move |_| match subject {
        Subject::Task(id) => store.task(id).is_some(),
        Subject::Goal(id) => store.goal(id).is_some(),
    });
    let connection = Memo::new(move |_| store.connection());
    let error = RwSignal::new(None);
    Effect::new(move || {
        follow(connection);
        if present.get() && matches!(subject, Subject::Task(_)) {
            return;
        }
        spawn_local(async move {
            let loaded = match subject {
                Subject::Task(id) => store.load_task(id).await,
                Subject::Goal(id) => store.load_goal(id).await,
            };
            error.try_set(loaded.err().map(|error| error.to_string()));
        });
    });
    live(move || match present.get() {
        true => untrack(|| page(subject)),
        false => error.get().map_or_else(|| view! { <Loading /> }.into_any(), |error| missing(&error)),
    })
}

pub fn missing(why: &str) -> AnyView {
    let content = vec![paragraph("", why), button("Go to the board").to(super::links::href("board"))];
    view! { <Page title="Not found"><Empty title="Nothing to show here">{content}</Empty></Page> }.into_any()
}

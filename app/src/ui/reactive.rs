//! Views and effects that follow signals. Each boxes its closure first, so that Leptos's generic code is in the WASM once.

use std::fmt::Display;
use std::sync::Arc;

use leptos::prelude::*;

use super::nothing;

/// A view that is drawn again when what it reads changes.
pub fn live(view: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    fn erased(view: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
        view.into_any()
    }
    erased(Box::new(view))
}

/// A view that is drawn when `condition` becomes true, and stays as it is for as long as that holds.
pub fn whenever(
    condition: impl Fn() -> bool + Send + Sync + 'static,
    view: impl Fn() -> AnyView + Send + 'static,
) -> AnyView {
    let holds = memo(condition);
    live(move || if holds.get() { untrack(&view) } else { nothing() })
}

/// A view for each item. It is drawn once, and kept for as long as an item has its key.
pub fn each<T: Send + 'static, K: Display>(
    items: impl Fn() -> Vec<T> + Send + 'static,
    key: impl Fn(&T) -> K + Send + 'static,
    view: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    type Row = (String, Box<dyn FnOnce() -> AnyView + Send>);
    fn erased(rows: Box<dyn Fn() -> Vec<Row> + Send>) -> AnyView {
        view! { <For each=rows key=|row: &Row| row.0.clone() children=|row: Row| untrack(row.1) /> }.into_any()
    }
    let view = Arc::new(view);
    erased(Box::new(move || {
        let mut rows: Vec<Row> = Vec::new();
        for item in items() {
            let view = view.clone();
            rows.push((key(&item).to_string(), Box::new(move || view(item))));
        }
        rows
    }))
}

/// A view that starts from nothing, with no state carried over, whenever `key` changes.
pub fn afresh(
    key: impl Fn() -> String + Send + 'static,
    view: impl Fn(String) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    each(move || vec![key()], String::clone, view)
}

pub fn effect(run: impl FnMut() + 'static) {
    fn erased(run: Box<dyn FnMut()>) {
        Effect::new(run);
    }
    erased(Box::new(run));
}

pub fn memo<T: PartialEq + Send + Sync + 'static>(compute: impl Fn() -> T + Send + Sync + 'static) -> Memo<T> {
    fn erased<T: PartialEq + Send + Sync + 'static>(compute: Box<dyn Fn() -> T + Send + Sync>) -> Memo<T> {
        Memo::new(move |_| compute())
    }
    erased(Box::new(compute))
}

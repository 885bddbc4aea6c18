//! Lists whose rows stay as they are, unfolded or focused, while others come and go.

use std::collections::HashMap;

use leptos::prelude::*;
use serde::Serialize;

/// A list under its title, if that is not empty, or nothing while it has no items. A row is drawn anew only when its own item changes.
#[component]
pub fn Listing<T, Row>(
    title: &'static str,
    each: impl Fn() -> Vec<T> + Send + Sync + 'static,
    children: impl Fn(T) -> Row + Send + Sync + Clone + 'static,
) -> impl IntoView
where
    T: Serialize + Clone + Send + Sync + 'static,
    Row: IntoView + 'static,
{
    let rows = Signal::derive(move || {
        let row = |item: T| {
            let (key, children) = (serde_json::to_string(&item).unwrap_or_default(), children.clone());
            (key, ViewFn::from(move || children(item.clone())))
        };
        each().into_iter().map(row).collect()
    });
    view! { <KeyedRows title rows /> }
}

/// It is not generic, so that the WASM holds it once.
#[component]
fn KeyedRows(title: &'static str, rows: Signal<Vec<(String, ViewFn)>>) -> impl IntoView {
    let numbered = move |_: Option<&Vec<_>>| {
        let mut twins = HashMap::<String, usize>::new();
        let number = |(key, row): (String, ViewFn)| {
            let twin = *twins.entry(key.clone()).and_modify(|count| *count += 1).or_default();
            ((key, twin), row)
        };
        rows.get().into_iter().map(number).collect::<Vec<_>>()
    };
    let rows = Memo::new_with_compare(numbered, |_, _| true);
    view! {
        <Show when=move || !rows.read().is_empty()>
            <section class="section">
                {(!title.is_empty()).then(|| view! { <h2>{title}</h2> })}
                <div class="list">
                    <For each=move || rows.get() key=|(key, _)| key.clone() children=|(_, row)| row.run() />
                </div>
            </section>
        </Show>
    }
}

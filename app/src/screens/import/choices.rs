//! The encoding and the columns. Each change asks the server for a new preview.

use leptos::prelude::*;
use shared::api::{ENCODING_CHOICE, ImportChoice};

use super::Import;
use crate::ui::*;

/// Its fields stay mounted from one preview to the next, so that the keyboard keeps its place.
#[component]
pub(super) fn Choices(import: Import) -> impl IntoView {
    let names = move |of_encoding: bool| {
        let all = import.choices.get().into_iter();
        all.filter(|choice| (choice.name == ENCODING_CHOICE) == of_encoding).collect::<Vec<_>>()
    };
    let field = move |ImportChoice { name, label, .. }| {
        let name = StoredValue::new(name);
        let current = move || import.choices.read().iter().find(|choice| choice.name == *name.read_value()).cloned();
        let chosen = move || current().map(|choice| choice.chosen).unwrap_or_default();
        let value = FieldValue::part(chosen, move |value| import.settle(name.get_value(), value));
        let options = Signal::derive(move || current().map(|choice| choice.options).unwrap_or_default());
        view! { <Select label value options /> }
    };
    let fields = move |of_encoding| view! { <For each=move || names(of_encoding) key=|choice| choice.name.clone() children=field /> };
    view! {
        <fieldset class="import-choices stack" disabled=move || import.is_adding.get() hidden=move || import.choices.read().is_empty()>
            <legend>"How it is read"</legend>
            {fields(true)}
            <div class="fields">{fields(false)}</div>
        </fieldset>
    }
}

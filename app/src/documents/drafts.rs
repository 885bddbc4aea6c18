//! Text that the server did not take, shown against the document as it is now.

use leptos::prelude::*;

use crate::data::{self, Draft};
use crate::ui::word_diff;

#[component]
pub fn Drafts(name: String) -> impl IntoView {
    let store = data::store();
    let document = store.document(&name);
    let (drafts, current) = (RwSignal::from(document.drafts.clone()), RwSignal::from(document.text.clone()));
    let name = StoredValue::new(name);
    let card = move |draft: Draft| {
        let draft = StoredValue::new(draft);
        let discard = move || store.document(&name.read_value()).drop_draft(&draft.get_value().id);
        let adopt = move |_| {
            store.document(&name.read_value()).fill(&draft.read_value().text);
            discard();
        };
        let comparing = RwSignal::new(false);
        view! {
            <section class="card stack" aria-label="Your draft">
                <p class="notice warn" role="alert">
                    <strong>"Your text is kept as a draft. "</strong>
                    {draft.get_value().reason}
                </p>
                <textarea class="input" aria-label="Text of your draft" readonly prop:value=draft.get_value().text></textarea>
                <Show when=move || comparing.get()>
                    <div class="output verbatim" tabindex="0">
                        {move || word_diff(&current.read(), &draft.read_value().text)}
                    </div>
                </Show>
                <div class="row end">
                    <button class="btn danger" on:click=move |_| discard()>"Discard draft"</button>
                    <button class="btn" on:click=move |_| comparing.update(|shown| *shown = !*shown)>"Compare"</button>
                    <button class="btn" on:click=adopt>"Use this draft"</button>
                </div>
            </section>
        }
    };
    view! { <For each=move || drafts.get() key=|draft| draft.id.clone() children=card /> }
}

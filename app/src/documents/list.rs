//! Every document, and below them the agents' memory.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use shared::{BRIEFING, DocumentStamp, limits};

use super::document_path;
use super::memory::Memories;
use crate::data::{self, Store};
use crate::ui::{Ago, Dialog, Failure, Page, Section, TextInput, Tone, badge, on_submit};

#[component]
pub fn Documents() -> impl IntoView {
    let store = data::store();
    let naming = RwSignal::new(false);
    let actions = move || view! { <button class="btn primary decides" on:click=move |_| naming.set(true)>"New document"</button> };
    let rows = move || {
        let mut stamps = store.document_stamps();
        let unsent = store.documents_where(|document| document.unsent.get() || !document.drafts.read().is_empty());
        let mut names: Vec<_> = stamps.iter().filter(|(_, stamp)| !stamp.empty).map(|(name, _)| name.clone()).collect();
        names.extend(unsent.iter().cloned().chain([BRIEFING.to_owned()]));
        names.sort_unstable_by(|a, b| (a != BRIEFING, a).cmp(&(b != BRIEFING, b)));
        names.dedup();
        names.into_iter().map(|name| row(store, stamps.remove(&name), unsent.contains(&name), name)).collect_view()
    };
    view! {
        <Page title="Documents" actions>
            <Section title="Shared pages"><div class="list documents">{rows}</div></Section>
            <Memories />
            <Show when=move || naming.get()><NewDocument naming /></Show>
        </Page>
    }
}

fn row(store: Store, stamp: Option<DocumentStamp>, unsent: bool, name: String) -> impl IntoView {
    let path = document_path(store, &name);
    let edited = stamp.map(|stamp| view! { {stamp.by.to_string()} ", " <Ago at=stamp.at.0 /> });
    view! {
        <a class="row" href=path data-row>
            <strong class="grow">{if name == BRIEFING { "Briefing".to_owned() } else { name }}</strong>
            {unsent.then(|| badge(Tone::Warn, "on this device only"))}
            <span class="muted small">{edited}</span>
        </a>
    }
}

#[component]
fn NewDocument(naming: RwSignal<bool>) -> impl IntoView {
    let (store, navigate, name) = (data::store(), use_navigate(), RwSignal::new(String::new()));
    let problem = RwSignal::new(None::<String>);
    let create = on_submit(move || {
        let name = name.read_untracked().trim().to_owned();
        match limits::name("name", &name) {
            Ok(()) => navigate(&document_path(store, &name), Default::default()),
            Err(refusal) => problem.set(Some(refusal.message)),
        }
    });
    view! {
        <Dialog title="New document" on_close=move || naming.set(false)>
            <form class="stack" on:submit=create>
                <TextInput label="Name" value=name required=true placeholder="api-notes" hint="Agents read and write it by this name." />
                {move || problem.get().map(|message| view! { <Failure message /> })}
                <div class="row end"><button class="btn primary">"Create"</button></div>
            </form>
        </Dialog>
    }
}

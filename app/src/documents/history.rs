//! Who changed what, and going back to a version.

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::{DocumentEdit, DocumentText, DocumentVersion};

use crate::data::{self, Error, Store};
use crate::ui::{Empty, Failure, Loading, time, toast, toast_error, word_diff};

#[component]
pub fn History(name: String, #[prop(into)] on_restored: Callback<()>) -> impl IntoView {
    let store = data::store();
    let path = StoredValue::new(format!("/documents/{}", data::encode(&name)));
    let stamp = Memo::new(move |_| store.document_stamps().remove(&name));
    let edits = LocalResource::new(move || {
        stamp.track();
        let path = format!("{}/history", path.read_value());
        async move { store.get::<Vec<DocumentEdit>>(&path).await }
    });
    let chosen = RwSignal::new(None::<DocumentEdit>);
    let shown = Memo::new(move |_| chosen.get().or_else(|| edits.get()?.ok()?.into_iter().next()));
    let row = move |edit: DocumentEdit| {
        let (by, at, version) = (edit.by.clone(), edit.at.0, edit.version.clone());
        let pressed = move || shown.read().as_ref().is_some_and(|shown| shown.version == version).to_string();
        view! {
            <button class="row nowrap" aria-pressed=pressed on:click=move |_| chosen.set(Some(edit.clone()))>
                <span class="grow truncate">{by}</span>
                <span class="muted small">{time::moment(at)}</span>
            </button>
        }
    };
    move || match edits.get() {
        None => view! { <Loading /> }.into_any(),
        Some(Err(error)) => {
            view! { <div class="page-body"><Failure message=error.message retry=move || edits.refetch() /></div> }
                .into_any()
        }
        Some(Ok(edits)) if edits.is_empty() => {
            view! { <Empty title="No history yet"><p>"Each edit shows here with its author."</p></Empty> }.into_any()
        }
        Some(Ok(edits)) => view! {
            <div class="document-history">
                <div class="list" role="group" aria-label="Versions">{edits.into_iter().map(row).collect_view()}</div>
                {move || shown.get().map(|edit| change(store, path.get_value(), edit, on_restored))}
            </div>
        }
        .into_any(),
    }
}

fn change(store: Store, path: String, edit: DocumentEdit, on_restored: Callback<()>) -> AnyView {
    let heading = format!("What {} changed", edit.by);
    let (restore_path, version) = (format!("{path}/restore"), DocumentVersion { version: edit.version.clone() });
    let texts = LocalResource::new(move || before_and_after(store, path.clone(), edit.clone()));
    let restore = move |_| {
        let (path, version) = (restore_path.clone(), version.clone());
        spawn_local(async move {
            match store.post::<DocumentVersion>(&path, &version).await {
                Ok(_) => {
                    toast("Restored. The later versions are still in the history.");
                    on_restored.try_run(());
                }
                Err(error) => toast_error(error.message),
            }
        });
    };
    let diff = move || match texts.get() {
        None => view! { <Loading /> }.into_any(),
        Some(Err(error)) => view! { <Failure message=error.message retry=move || texts.refetch() /> }.into_any(),
        Some(Ok((before, after))) => view! { <div class="card verbatim">{word_diff(&before, &after)}</div> }.into_any(),
    };
    view! {
        <section class="stack">
            <div class="row">
                <h2 class="grow">{heading}</h2>
                <button class="btn decides" on:click=restore>"Restore this version"</button>
            </div>
            {diff}
        </section>
    }
    .into_any()
}

async fn before_and_after(store: Store, path: String, edit: DocumentEdit) -> Result<(String, String), Error> {
    let text_at = async |version: String| {
        store.get::<DocumentText>(&format!("{path}?version={version}")).await.map(|document| document.text)
    };
    let before = match edit.previous {
        Some(version) => text_at(version).await?,
        None => String::new(),
    };
    Ok((before, text_at(edit.version).await?))
}

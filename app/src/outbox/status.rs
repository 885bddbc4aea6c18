//! One line on the connection, which opens the list of unsent work.

use leptos::prelude::*;

use crate::data::{self, Connection, Decision, Store, outbox};
use crate::documents::document_path;
use crate::ui::{Dialog, Tone, dot, plural};

#[component]
pub fn SyncStatus() -> impl IntoView {
    let store = data::store();
    let open = RwSignal::new(false);
    let status = Memo::new(move |_| status(store));
    view! {
        <button class="sync-status" class:warn=move || status.read().0 == Tone::Warn on:click=move |_| open.set(true)>
            {move || dot(status.read().0)}
            <span>{move || status.get().1}</span>
        </button>
        <Show when=move || open.get()><Unsent open /></Show>
    }
}

fn waiting() -> Vec<Decision> {
    outbox::with_decisions(|all| all.iter().filter(|decision| decision.refusal.is_none()).cloned().collect())
}

fn unsent_documents(store: Store) -> Vec<String> {
    store.documents_where(|document| document.unsent.get())
}

fn status(store: Store) -> (Tone, String) {
    let (decisions, edits) = (waiting().len(), !unsent_documents(store).is_empty());
    let (tone, text) = match store.connection() {
        Connection::Connecting => (Tone::Plain, "Connecting"),
        Connection::Live if decisions > 0 || edits => (Tone::Good, "Live · saving"),
        Connection::Live => (Tone::Good, "Live · all saved"),
        Connection::Offline if edits && data::disk_failing() => (Tone::Bad, "Offline · keep this tab open"),
        Connection::Offline if decisions > 0 => {
            return (Tone::Warn, format!("Offline · {} waiting to send", plural(decisions, "decision")));
        }
        Connection::Offline if edits => (Tone::Warn, "Offline · edits kept here"),
        Connection::Offline => (Tone::Warn, "Offline"),
    };
    (tone, text.to_owned())
}

#[component]
fn Unsent(open: RwSignal<bool>) -> impl IntoView {
    let store = data::store();
    let explanation = move || match store.connection() {
        Connection::Offline => {
            "Tandem cannot be reached, so this is the last board that this device saw. What you decide and write is \
             sent when it is back. A decision about something that changes meanwhile comes back to you."
        }
        _ if waiting().is_empty() && unsent_documents(store).is_empty() => {
            "The server has everything from this device."
        }
        _ => "This is on its way to the server.",
    };
    let decision_row = move |decision: Decision| {
        let title = decision.seen.first().map(|shown| shown.title.clone());
        let place = (decision.canvas != store.code()).then(|| format!(" in {}", decision.canvas));
        view! {
            <li class="row nowrap">
                <span class="grow">
                    <strong>{decision.label()}{place}</strong>
                    <span class="muted clamp">{title}</span>
                    {decision.tried.then(|| view! { <span class="hint">"It may have arrived already."</span> })}
                </span>
                <button class="btn" on:click=move |_| outbox::discard(&decision.id)>"Withdraw"</button>
            </li>
        }
    };
    let document_row = move |name: String| {
        view! { <li>"Edits to " <a class="link" href=document_path(store, &name) on:click=move |_| open.set(false)>{name.clone()}</a></li> }
    };
    view! {
        <Dialog title="Outbox" light=true on_close=move || open.set(false)>
            <p class="muted">{explanation}</p>
            <Show when=data::disk_failing>
                <p class="notice bad">"This browser is not storing anything for Tandem. Unsent edits last only while this tab is open."</p>
            </Show>
            <ul class="list outbox">
                {move || waiting().into_iter().map(decision_row).collect_view()}
                {move || unsent_documents(store).into_iter().map(document_row).collect_view()}
            </ul>
        </Dialog>
    }
}

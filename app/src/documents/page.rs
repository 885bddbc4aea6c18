//! One document: its editor beside its preview, or its history.

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos_router::hooks::use_params_map;
use shared::view::Freshness;
use shared::{BRIEFING, Command, Timestamp};

use super::drafts::Drafts;
use super::editor::Editor;
use super::history::History;
use crate::data::{self, Connection, Store};
use crate::ui::{Empty, Loading, Markdown, Page, Tone, badge, time, toast, toast_error};

const TEMPLATE: &str = include_str!("briefing_template.md");

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Write,
    Read,
    History,
}

#[derive(Clone, Copy, PartialEq)]
enum Availability {
    Loading,
    /// It exists, but this device has never had it and the server is out of reach.
    Elsewhere,
    Here,
}

#[component]
pub fn Briefing() -> impl IntoView {
    document_page(BRIEFING.to_owned())
}

#[component]
pub fn DocumentPage() -> impl IntoView {
    let params = use_params_map();
    let name = Memo::new(move |_| params.read().get("name").unwrap_or_default());
    move || document_page(name.get())
}

fn document_page(name: String) -> AnyView {
    let store = data::store();
    let is_briefing = name == BRIEFING;
    let title = if is_briefing { "Briefing".to_owned() } else { name.clone() };
    let name = StoredValue::new(name);
    let stamp = Memo::new(move |_| store.document_stamps().remove(&*name.read_value()));
    let subtitle = Signal::derive(move || match stamp.get() {
        Some(stamp) => format!("{}, {}", stamp.by, time::ago(stamp.at.0)),
        None if is_briefing => "What every agent reads first".to_owned(),
        None => "New".to_owned(),
    });
    let availability = Memo::new(move |_| {
        let document = store.document(&name.read_value());
        let is_new = || stamp.read().is_none() || document.unsent.get();
        match store.connection() {
            _ if !document.is_ready() => Availability::Loading,
            _ if document.known.get() => Availability::Here,
            Connection::Offline if !is_new() => Availability::Elsewhere,
            _ if store.loaded() && is_new() => Availability::Here,
            _ => Availability::Loading,
        }
    });
    let tab = RwSignal::new(if may_write() { Tab::Write } else { Tab::Read });
    let actions = move || view! { {is_briefing.then(|| freshness(store))} {tabs(tab)} };
    let body = move || match availability.get() {
        Availability::Loading => view! { <Loading /> }.into_any(),
        Availability::Elsewhere => view! {
            <Empty title="Not on this device yet">
                <p>"This document opens once Tandem can be reached. From then on it works offline too."</p>
            </Empty>
        }
        .into_any(),
        Availability::Here => panes(store, name, tab),
    };
    view! { <Page title subtitle actions wide=true>{body}</Page> }.into_any()
}

fn may_write() -> bool {
    untrack(data::may_decide)
}

fn panes(store: Store, name: StoredValue<String>, tab: RwSignal<Tab>) -> AnyView {
    let text = RwSignal::from(store.document(&name.read_value()).text.clone());
    let offer_template = Memo::new(move |_| may_write() && *name.read_value() == BRIEFING && text.read().is_empty());
    let use_template = move |_| store.document(BRIEFING).fill(TEMPLATE);
    let pane = move || match tab.get() {
        Tab::Write => view! {
            <div class="document-panes">
                <Editor name=name.get_value() />
                <section class="document-preview desktop-only" aria-label="Preview" tabindex="0">
                    <Markdown text />
                </section>
            </div>
        }
        .into_any(),
        Tab::Read => view! { <article class="page-body"><Markdown text /></article> }.into_any(),
        Tab::History => view! { <History name=name.get_value() on_restored=move || tab.set(Tab::Write) /> }.into_any(),
    };
    view! {
        <div class="document-notices stack">
            <Drafts name=name.get_value() />
            <Show when=move || offer_template.get()>
                <div class="notice info row">
                    <span class="grow">"Agents read this before anything else. A page is enough."</span>
                    <button class="btn" on:click=use_template>"Start from the template"</button>
                </div>
            </Show>
        </div>
        {pane}
    }
    .into_any()
}

fn tabs(current: RwSignal<Tab>) -> impl IntoView {
    let button = move |(tab, label)| {
        let pressed = move || (current.get() == tab).to_string();
        view! { <button aria-pressed=pressed on:click=move |_| current.set(tab)>{label}</button> }
    };
    let tabs = [(Tab::Write, "Write"), (Tab::Read, "Read"), (Tab::History, "History")];
    let tabs = tabs.into_iter().filter(|(tab, _)| *tab != Tab::Write || may_write());
    view! { <div class="tabs" role="group" aria-label="View">{tabs.map(button).collect_view()}</div> }
}

fn freshness(store: Store) -> impl IntoView {
    let state = Memo::new(move |_| Some(Freshness::of(Some(store.canvas()?.briefing?), Timestamp(time::now()))));
    let confirm = move |_| {
        let sent = store.send(Command::ConfirmDocument { name: BRIEFING.to_owned() });
        spawn_local(async {
            match sent.await {
                Ok(_) => toast("Agents will see the briefing as fresh"),
                Err(error) => toast_error(error.message),
            }
        });
    };
    move || {
        let (tone, word) = match state.get()? {
            Freshness::Fresh => (Tone::Good, "fresh"),
            Freshness::Aging => (Tone::Warn, "aging"),
            Freshness::Stale => (Tone::Bad, "stale"),
        };
        Some(view! { {badge(tone, word)} <button class="btn decides" on:click=confirm>"Still true"</button> })
    }
}

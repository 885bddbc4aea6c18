//! Everything that waits for a person, the most blocking first.

mod all;
mod plan;

use leptos::either::Either;
use leptos::prelude::*;
use shared::view::{Ask, InboxItem};

pub use self::all::JointInboxPage;
use self::plan::InboxPlan;
use crate::components::evidence::When;
use crate::components::joint::ReachTabs;
use crate::components::links::{TitleLink, href};
use crate::components::needs::{self, AskBody};
use crate::components::outbox::Pending;
use crate::components::stall::IssueTroubles;
use crate::data;
use crate::ui::*;

fn is_plan(item: &InboxItem) -> bool {
    matches!(item.ask, Ask::Plan { .. })
}

#[component]
pub fn InboxPage() -> impl IntoView {
    let store = data::store();
    // What is on screen keeps its place, and a decided plan stays for its Undo, until the person leaves.
    let items = Memo::new(move |shown: Option<&Vec<InboxItem>>| {
        let mut fresh: Vec<_> = store.inbox().iter().map(|item| (needs::key(item), item.clone())).collect();
        let mut items = Vec::new();
        for old in shown.into_iter().flatten() {
            let key = needs::key(old);
            match fresh.iter().position(|(fresh, _)| *fresh == key) {
                Some(index) => items.push(fresh.remove(index).1),
                None if is_plan(old) => items.push(old.clone()),
                None => {}
            }
        }
        items.extend(fresh.into_iter().map(|(_, item)| item));
        items
    });
    let subtitle = Signal::derive(move || match store.inbox().iter().filter(|item| item.is_counted()).count() {
        0 => String::new(),
        count => format!("{count} waiting for you"),
    });
    let is_open = StoredValue::new(false);
    Effect::new(move || is_open.set_value(true));
    let entry = move |item: InboxItem| match is_plan(&item) {
        true => Either::Left(view! { <InboxPlan id=item.goal has_arrived=is_open.get_value() /> }),
        false => Either::Right(view! { <InboxCard item /> }),
    };
    view! {
        <Page title="Inbox" subtitle>
            <ReachTabs screen="inbox" />
            <IssueTroubles />
            <div class="stack inbox"><For each=move || items.get() key=needs::key children=entry /></div>
            <Show when=move || items.read().is_empty()>
                <Empty title="Nothing needs you">
                    <p>"Plans, questions and anything stuck land here. Nothing runs until you approve it."</p>
                    <LinkButton href=href("digest")>"See what happened since you left"</LinkButton>
                </Empty>
            </Show>
        </Page>
    }
}

#[component]
fn InboxCard(item: InboxItem) -> impl IntoView {
    let (subject, title, at) = (item.subject, item.title.to_string(), item.since);
    let (tone, label) = needs::label(&item.ask);
    let blocks = (item.blocks > 1).then(|| format!("holds up {} tasks", item.blocks));
    view! {
        <article class="card stack" data-row tabindex="-1" aria-label=format!("{subject}: {label}")>
            <div class="stack tight">
                <div class="row">
                    <Badge tone>{label}</Badge>
                    {blocks.map(|blocks| view! { <span class="small muted">{blocks}</span> })}
                    <div class="push"><When at /></div>
                </div>
                <h2><TitleLink subject title /></h2>
            </div>
            <AskBody item whole=true />
            <Pending subject />
        </article>
    }
}

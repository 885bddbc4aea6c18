//! The record in sentences, newest first.

use leptos::either::Either;
use leptos::prelude::*;
use shared::api::{EventPage, Line};

use super::links::href_of;
use super::remote::{self, FetchStatus};
use crate::data;
use crate::ui::*;

const PAGE: usize = 100;

/// The events that `query` selects. They are fetched again when what `follow` reads changes.
#[component]
pub fn History(query: String, follow: impl Fn() + Send + Sync + 'static) -> impl IntoView {
    let path = StoredValue::new(format!("/lines?newest_first=true&limit={PAGE}&{query}"));
    let follow = Callback::new(move |()| follow());
    // Where each page ends. Once there are older ones the first stands still, or a gap would open below it.
    let ends = RwSignal::new(Vec::<u64>::new());
    view! {
        <For each=move || 0..ends.read().len().max(1) key=|number| *number let:number>
            <HistoryPage path number ends follow />
        </For>
    }
}

#[component]
fn HistoryPage(
    path: StoredValue<String>,
    number: usize,
    ends: RwSignal<Vec<u64>>,
    follow: Callback<()>,
) -> impl IntoView {
    let end = Memo::new(move |_| ends.read().get(number).copied());
    let remote = remote::fetch::<EventPage<Line>>(move || match end.get() {
        Some(end) => format!("{}&before={end}", path.get_value()),
        None => {
            follow.run(());
            path.get_value()
        }
    });
    let lines = move || remote.get().map(|page| page.events).unwrap_or_default();
    let show_older = move || {
        let lines = untrack(lines);
        ends.update(|ends| {
            ends.extend(lines.first().filter(|_| number == 0).map(|newest| newest.seq + 1));
            ends.extend(lines.last().map(|oldest| oldest.seq));
        });
    };
    let is_last = move || number + 1 >= ends.read().len();
    view! {
        <FetchStatus remote />
        <ol class="history"><For each=lines key=|line| line.seq let:line><HistoryLine line /></For></ol>
        <Show when=move || is_last() && remote.get().is_some_and(|page| page.more)>
            <div class="row"><Button on_press=show_older>"Show older"</Button></div>
        </Show>
        <Show when=move || remote.get().is_some_and(|page| page.events.is_empty())>
            <p class="muted">"No event matches."</p>
        </Show>
    }
}

#[component]
fn HistoryLine(line: Line) -> impl IntoView {
    let Line { seq, at, actor, subject, sentence, uncut, .. } = line;
    let me = untrack(data::me).map(|me| me.terms.person.unwrap_or(me.terms.name));
    let person = actor.person.as_deref().filter(|person| ![Some(&*actor.name), me.as_deref()].contains(&Some(person)));
    let person = person.map(|person| view! { <span class="muted">{format!(" (for {person})")}</span> });
    let sentence = match subject {
        Some(subject) => Either::Left(view! { <a href=href_of(subject) data-open>{sentence}</a> }),
        None => Either::Right(view! { <span>{sentence}</span> }),
    };
    let uncut = uncut.map(|text| {
        view! { <details><summary>"Read it all"</summary><p class="quote verbatim">{text.to_string()}</p></details> }
    });
    view! {
        <li data-row tabindex="-1">
            <span class="when" title=format!("Event {seq}")>{untrack(|| time::moment(at.0))}</span>
            <div><strong>{actor.name.to_string()}</strong>{person}" "{sentence}{uncut}</div>
        </li>
    }
}

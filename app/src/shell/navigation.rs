//! The sidebar at a desk, and the tab bar with its menu on a phone.

use leptos::prelude::*;
use leptos_router::hooks::use_location;
use shared::Timestamp;
use shared::api::fleet::WorkerState;
use shared::view::Freshness;

use super::home::{CanvasSwitcher, Monogram};
use super::palette::Palette;
use super::places::{Listed, PLACES, Place, place_of};
use crate::components::links::{href, href_of};
use crate::components::words;
use crate::components::worker;
use crate::data;
use crate::ui::*;

const WORKING_MAX: usize = 8;

#[component]
pub fn Sidebar() -> impl IntoView {
    view! {
        <SwitchButton />
        <nav class="nav" aria-label="Main"><SearchButton /><Places listed={&[Listed::TabBar, Listed::Menu]} /></nav>
        <WorkingNow />
    }
}

#[component]
pub fn TabBar() -> impl IntoView {
    view! {
        <nav class="tabbar phone-only" aria-label="Main">
            <Places listed={&[Listed::TabBar]} />
            <button on:click=|_| modal::open(Menu)><Icon name=IconName::More />"More"</button>
        </nav>
    }
}

#[component]
fn Menu() -> impl IntoView {
    view! {
        <Dialog title="More" light=true>
            <SwitchButton />
            <nav class="nav" aria-label="More"><SearchButton /><Places listed={&[Listed::Menu]} /></nav>
            <WorkingNow />
        </Dialog>
    }
}

#[component]
fn Places(listed: &'static [Listed]) -> impl IntoView {
    PLACES
        .iter()
        .filter(|place| listed.contains(&place.listed))
        .map(|place| view! { <PlaceLink place /> })
        .collect_view()
}

#[component]
fn PlaceLink(place: &'static Place) -> impl IntoView {
    let path = use_location().pathname;
    let current = move || (place_of(&path.read()) == place.path).then_some("page");
    view! {
        <a href=href(place.path) aria-current=current on:click=|_| modal::close()>
            <Icon name=place.icon />
            <span class="label">{place.name}</span>
            <Show when=move || place.path == "inbox" && waiting() != 0><span class="count">{waiting}</span></Show>
            <Show when=move || place.path == "briefing"><BriefingAge /></Show>
        </a>
    }
}

/// How many items of the inbox wait for a person.
pub fn waiting() -> usize {
    data::store().inbox().iter().filter(|item| item.is_counted()).count()
}

#[component]
fn BriefingAge() -> impl IntoView {
    let store = data::store();
    let mark = Memo::new(move |_| match store.canvas()?.briefing {
        None => Some((Tone::Plain, "empty".to_owned())),
        age => match Freshness::of(age, Timestamp(time::now())) {
            Freshness::Fresh => None,
            freshness => Some((Tone::Warn, words::name_of(&freshness))),
        },
    });
    move || mark.get().map(|(tone, text)| view! { <Badge tone>{text}</Badge> })
}

pub fn canvas_name() -> String {
    data::store().canvas().map_or_else(|| "Tandem".to_owned(), |canvas| canvas.name.to_string())
}

#[component]
fn SwitchButton() -> impl IntoView {
    let verified = untrack(data::me).filter(|me| me.terms.account.is_some());
    let under = verified.map_or_else(|| data::store().code(), |me| me.terms.name);
    view! {
        <button class="switcher" title="Switch canvas" on:click=|_| modal::open(CanvasSwitcher)>
            <Monogram name=Signal::derive(canvas_name) />
            <span class="grow"><strong class="truncate">{canvas_name}</strong><span class="id truncate">{under}</span></span>
            <Icon name=IconName::Switch />
        </button>
    }
}

#[component]
fn SearchButton() -> impl IntoView {
    let is_apple = window().navigator().user_agent().is_ok_and(|agent| agent.contains("Mac"));
    view! {
        <button on:click=|_| modal::open(Palette)>
            <Icon name=IconName::Search />
            <span class="label">"Search or jump"</span>
            <span class="id desktop-only" aria-hidden="true">{if is_apple { "⌘K" } else { "Ctrl K" }}</span>
        </button>
    }
}

/// Who holds what, and then the workers that cannot work.
#[component]
fn WorkingNow() -> impl IntoView {
    let store = data::store();
    let lines = Memo::new(move |_| {
        let mut lines = Vec::new();
        for at in store.canvas().iter().flat_map(|canvas| &canvas.working) {
            lines.push((Tone::Good, words::holder(&at.hold), at.subject.to_string(), href_of(at.subject)));
        }
        for worker in store.fleet().iter().filter(|worker| worker.state != WorkerState::Working) {
            let resets = worker.status.resets_at().filter(|_| worker.state == WorkerState::Resting);
            let state = resets.map_or_else(|| words::name_of(&worker.state), |at| time::clock(at.0));
            lines.push((worker::state(worker).0, worker.status.capacity.computer.clone(), state, href("workers")));
        }
        lines.dedup();
        if lines.len() > WORKING_MAX {
            let more = lines.split_off(WORKING_MAX - 1).len();
            lines.push((Tone::Plain, format!("{more} more"), String::new(), href("workers")));
        }
        lines
    });
    let line = |(tone, name, state, href): (Tone, String, String, String)| {
        view! { <a href=href><Dot tone /><span class="label truncate">{name}</span><span class="id">{state}</span></a> }
    };
    view! {
        <nav class="nav" aria-label="Working now" hidden=move || lines.read().is_empty()>
            <h2>"Working now"</h2>
            {move || lines.get().into_iter().map(line).collect_view()}
        </nav>
    }
}

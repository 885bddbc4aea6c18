//! Search or jump: screens, commands, goals and tasks at once, and then the server's full-text search.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use shared::Subject;
use shared::api::{SearchHit, SearchKind, SearchResults};
use web_sys::KeyboardEvent;

use super::places::PLACES;
use super::{elements, home, shortcuts};
use crate::components::links::{href, href_of};
use crate::components::{goal, task};
use crate::components::{remote, words};
use crate::data;
use crate::ui::*;

const RESULTS_MAX: usize = 30;
const BUTTON_LETTERS_MIN: usize = 3;

const COMMANDS: [(&str, fn()); 7] = [
    ("New goal", goal::form::create),
    ("New task", || task::form::add(None)),
    ("Switch canvas", || modal::open(home::CanvasSwitcher)),
    ("Keyboard shortcuts", || modal::open(shortcuts::Shortcuts)),
    ("Use the light theme", || theme::choose("light")),
    ("Use the dark theme", || theme::choose("dark")),
    ("Use the system's theme", || theme::choose("system")),
];

#[derive(Clone, PartialEq)]
enum Target {
    Address(String),
    /// One of [`COMMANDS`].
    Command(usize),
    /// The button in the page's header that has this text.
    Button(String),
}

#[derive(Clone, PartialEq)]
struct Choice {
    id: String,
    text: String,
    note: String,
    target: Target,
}

impl Choice {
    fn new(text: &str, note: &str, target: Target) -> Self {
        Self { id: String::new(), text: text.to_owned(), note: note.to_owned(), target }
    }

    fn of(subject: Subject, title: &str, note: &str) -> Self {
        Self { id: subject.to_string(), ..Self::new(title, note, Target::Address(href_of(subject))) }
    }

    fn found(hit: &SearchHit) -> Option<Self> {
        let address = match hit.kind {
            SearchKind::Task => return Some(Self::of(hit.id.parse().ok()?, &hit.title, &words::state(hit.state?))),
            SearchKind::Goal => href_of(Subject::Goal(hit.id.parse().ok()?)),
            SearchKind::Document => crate::components::links::document_href(&data::store().code(), &hit.id),
            SearchKind::Memory => href("documents"),
        };
        Some(Self::new(&format!("{}: {}", hit.id, hit.snippet), &words::name_of(&hit.kind), Target::Address(address)))
    }
}

fn header_buttons() -> Vec<web_sys::HtmlElement> {
    elements::all(".page-header .btn").into_iter().filter(|button| button.offset_height() > 0).collect()
}

/// The page may have changed behind the palette, and another button be in this one's place.
fn press(text: &str) {
    match header_buttons().into_iter().find(|button| button.text_content().as_deref() == Some(text)) {
        Some(button) => button.click(),
        None => toast_error(format!("The page has changed, and no longer offers “{text}”. Nothing was done.")),
    }
}

/// All that this device knows of, the likeliest first.
fn known() -> Vec<Choice> {
    let store = data::store();
    let mut choices = Vec::new();
    choices.extend(PLACES.iter().map(|place| Choice::new(place.name, "screen", Target::Address(href(place.path)))));
    choices.extend(
        COMMANDS.iter().enumerate().map(|(index, (name, _))| Choice::new(name, "command", Target::Command(index))),
    );
    for button in header_buttons() {
        let text = button.text_content().unwrap_or_default();
        if COMMANDS.iter().all(|(name, _)| *name != text) {
            choices.push(Choice::new(&text, "this page", Target::Button(text.clone())));
        }
    }
    let goals = store.goal_ids().into_iter().rev().filter_map(|id| store.goal(id));
    choices.extend(goals.map(|goal| Choice::of(goal.id.into(), &goal.title, "goal")));
    let tasks = store.task_ids().into_iter().rev().filter_map(|id| store.task(id));
    choices.extend(tasks.map(|task| Choice::of(task.id.into(), &task.spec.title, &words::state(task.state))));
    choices
}

fn matching(known: &[Choice], query: &str, found: &[SearchHit]) -> Vec<Choice> {
    let query = query.to_lowercase();
    let matches = |choice: &&Choice| {
        let text = format!("{} {}", choice.id, choice.text).to_lowercase();
        // A button may decide something, so it is offered only to someone who has begun to type its name.
        let is_asked_for = query.trim().len() >= BUTTON_LETTERS_MIN || !matches!(choice.target, Target::Button(_));
        is_asked_for && query.split_whitespace().all(|word| text.contains(word))
    };
    let named = query.parse::<Subject>().ok().map(|subject| {
        let choice = known.iter().find(|choice| choice.id == subject.to_string());
        choice.cloned().unwrap_or_else(|| Choice::of(subject, "Open", ""))
    });
    let all = named.into_iter().chain(known.iter().filter(matches).take(RESULTS_MAX).cloned());
    let mut choices: Vec<Choice> = Vec::new();
    for choice in all.chain(found.iter().filter_map(Choice::found)) {
        if choices.iter().all(|other| other.target != choice.target) {
            choices.push(choice);
        }
    }
    choices
}

#[component]
pub fn Palette() -> impl IntoView {
    let navigate = StoredValue::new_local(use_navigate());
    let (known, query, selected) = (known(), RwSignal::new(String::new()), RwSignal::new(0_usize));
    let found = remote::fetch::<SearchResults>(move || format!("/search?query={}", data::encode(&query.read())));
    let choices = Memo::new(move |_| {
        let found = found.get().filter(|_| !query.read().trim().is_empty() && found.is_current());
        matching(&known, &query.read(), found.as_ref().map_or(&[], |found| &found.results))
    });
    let choose = move |index: usize| {
        let Some(choice) = choices.read_untracked().get(index).cloned() else { return };
        modal::close();
        match choice.target {
            Target::Address(address) => navigate.get_value()(&address, Default::default()),
            Target::Command(index) => COMMANDS[index].1(),
            // The page takes clicks again once the dialog has gone.
            Target::Button(text) => request_animation_frame(move || press(&text)),
        }
    };
    let pressed = move |event: KeyboardEvent| {
        let (index, count) = (selected.get_untracked(), choices.read_untracked().len().max(1));
        match event.key().as_str() {
            "ArrowDown" => selected.set((index + 1) % count),
            "ArrowUp" => selected.set((index + count - 1) % count),
            "Enter" if !event.is_composing() => choose(index),
            _ => return,
        }
        event.prevent_default();
        if let Some(option) = document().get_element_by_id(&format!("choice-{}", selected.get_untracked())) {
            option.scroll_into_view_with_bool(false);
        }
    };
    let option = move |(index, choice): (usize, Choice)| {
        view! {
            <div role="option" id=format!("choice-{index}") aria-selected=move || (selected.get() == index).to_string() on:click=move |_| choose(index)>
                {(!choice.id.is_empty()).then(|| view! { <span class="id">{choice.id}</span> })}
                <span class="grow truncate">{choice.text}</span>
                <span class="when">{choice.note}</span>
            </div>
        }
    };
    view! {
        <Dialog title="Search or jump" light=true>
            <input
                class="input"
                role="combobox"
                aria-label="Search or jump"
                aria-expanded="true"
                aria-controls="choices"
                aria-activedescendant=move || (!choices.read().is_empty()).then(|| format!("choice-{}", selected.get()))
                autocomplete="off"
                placeholder="A screen, a command, TDM-7 or any words"
                on:keydown=pressed
                on:input=move |event| {
                    query.set(event_target_value(&event));
                    selected.set(0);
                }
            />
            <div id="choices" class="palette-results" role="listbox" aria-label="Results" hidden=move || choices.read().is_empty()>
                {move || choices.get().into_iter().enumerate().map(option).collect_view()}
            </div>
            <Show when=move || choices.read().is_empty()><p class="muted">"Nothing matches."</p></Show>
        </Dialog>
    }
}

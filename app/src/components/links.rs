//! Addresses within the open canvas.

use leptos::prelude::*;
use leptos_router::hooks::use_location;
use shared::{LeaseId, Subject};

use crate::data;

/// As a context: the code of another canvas, which the links below it lead into.
#[derive(Clone)]
pub struct OtherCanvas(pub String);

pub fn href(screen: &str) -> String {
    format!("/c/{}/{screen}", use_context::<OtherCanvas>().map_or_else(|| data::store().code(), |other| other.0))
}

pub fn href_of(subject: impl Into<Subject>) -> String {
    href(&path_of(subject.into()))
}

/// The same path names a task or a goal on the board and in the API.
pub fn path_of(subject: Subject) -> String {
    match subject {
        Subject::Task(id) => format!("tasks/{id}"),
        Subject::Goal(id) => format!("goals/{id}"),
    }
}

/// A tab of a task's or a goal's page.
pub fn tab_of(subject: impl Into<Subject>, tab: &str) -> String {
    format!("{}/{tab}", href_of(subject))
}

pub fn document_href(canvas: &str, name: &str) -> String {
    match name {
        shared::BRIEFING => format!("/c/{canvas}/briefing"),
        name => format!("/c/{canvas}/documents/{}", data::encode(name)),
    }
}

pub fn log_of(subject: Subject, lease: LeaseId) -> String {
    tab_of(subject, &format!("missions/{lease}"))
}

#[component]
pub fn IdLink(#[prop(into)] subject: Subject) -> impl IntoView {
    view! { <a class="id" href=href_of(subject)>{subject.to_string()}</a> }
}

/// An id and a title, as the link that Enter follows.
#[component]
pub fn TitleLink(#[prop(into)] subject: Subject, #[prop(into)] title: Signal<String>) -> impl IntoView {
    view! {
        <a class="title-link" href=href_of(subject) data-open>
            <span class="id">{subject.to_string()}</span>" "<span>{title}</span>
        </a>
    }
}

/// Links between the tabs of a page, from each one's text and address.
#[component]
pub fn Tabs(#[prop(into)] tabs: Signal<Vec<(&'static str, String)>>) -> impl IntoView {
    let path = use_location().pathname;
    let tab = move |(text, href): (&'static str, String)| {
        let own = href.clone();
        view! { <a href=href aria-current=move || path.read().eq_ignore_ascii_case(&own).then_some("page")>{text}</a> }
    };
    view! { <nav class="tabs" aria-label="Sections"><For each=move || tabs.get() key=Clone::clone children=tab /></nav> }
}

/// The screens that are gathered under Settings.
#[component]
pub fn SettingsTabs() -> impl IntoView {
    let screens = [("Canvas", "settings"), ("Team", "team"), ("Phones", "phones"), ("Import and export", "import")];
    view! { <Tabs tabs=Vec::from(screens.map(|(text, screen)| (text, href(screen)))) /> }
}

//! A mission's steps as they happen, and the exact input and transcript that were kept of it.

use futures::future::abortable;
use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::missions::{LogLines, Paper};
use shared::{Code, LeaseId, LogStep, LogStepKind, Subject};

use crate::components::remote::{self, Fetched};
use crate::components::thread::Conversation;
use crate::components::{goal, task};
use crate::data::{self, Connection};
use crate::ui::*;

/// A reader this near the end of the page is following the log.
const FOLLOWING_PX: f64 = 120.0;

#[component]
pub fn MissionPage(subject: Subject, lease: LeaseId) -> impl IntoView {
    match subject {
        Subject::Task(id) => view! { <task::TaskFrame id><Mission subject lease /></task::TaskFrame> }.into_any(),
        Subject::Goal(id) => view! { <goal::GoalFrame id><Mission subject lease /></goal::GoalFrame> }.into_any(),
    }
}

#[component]
fn Mission(subject: Subject, lease: LeaseId) -> impl IntoView {
    let shown = RwSignal::new("steps");
    let tab = move |(part, text): (&'static str, &'static str)| {
        view! { <button aria-pressed=move || (shown.get() == part).to_string() on:click=move |_| shown.set(part)>{text}</button> }
    };
    let content = move || match shown.get() {
        part @ ("steps" | "log") => view! { <Log lease is_raw={part == "log"} /> }.into_any(),
        part => view! { <KeptPaper lease part /> }.into_any(),
    };
    view! {
        <div class="diff-page stack">
            <div class="row">
                <h2 class="mission-title">{format!("Mission {lease}")}</h2>
                <div class="tabs">{[("steps", "Steps"), ("log", "Raw log"), ("input", "Exact input"), ("transcript", "Transcript")].map(tab)}</div>
            </div>
            {content}
            <Conversation subject />
        </div>
    }
}

/// It is fetched again when the mission ends, which is when a transcript arrives.
#[component]
fn KeptPaper(lease: LeaseId, part: &'static str) -> impl IntoView {
    let store = data::store();
    let is_running = Memo::new(move |_| {
        store.canvas().is_some_and(|canvas| canvas.working.iter().any(|at| at.hold.mission == Some(lease)))
    });
    let remote = remote::fetch::<Paper>(move || {
        remote::follow(is_running);
        format!("/missions/{lease}/{part}")
    });
    let why_none = move || remote.error().filter(|error| error.code == Some(Code::NotFound)).map(|error| error.message);
    view! {
        <Show when=move || why_none().is_none() fallback=move || view! { <p class="notice">{why_none}</p> }>
            <Fetched remote let:paper><div class="log"><p>{paper.text}</p></div></Fetched>
        </Show>
    }
}

#[component]
fn Log(lease: LeaseId, is_raw: bool) -> impl IntoView {
    let store = data::store();
    let (chunks, next) = (RwSignal::new(Vec::<(u64, Vec<String>)>::new()), StoredValue::new(0));
    let status = RwSignal::new(Ok(true));
    let connected = Memo::new(move |_| store.connection() == Connection::Live);
    Effect::new(move || {
        remote::follow(connected);
        // Each request waits on the server for new lines.
        let (following, handle) = abortable(async move {
            loop {
                let answer =
                    store.get(&format!("/missions/{lease}/log?from={}", next.get_value())).send::<LogLines>().await;
                status.set(answer.as_ref().map(|answer| answer.live).map_err(ToString::to_string));
                let Ok(LogLines { from, lines, live }) = answer else { return };
                if !lines.is_empty() {
                    next.set_value(from + lines.len() as u64);
                    keep_following();
                    chunks.write().push((from, lines));
                } else if !live {
                    return;
                }
            }
        });
        spawn_local(async { following.await.unwrap_or_default() });
        on_cleanup(move || handle.abort());
    });
    let end = move || match status.get() {
        Ok(true) => {
            view! { <div class="row small muted"><Dot tone=Tone::Good /><span>"Running"</span></div> }.into_any()
        }
        Ok(false) => {
            let text = if chunks.read().is_empty() { "This mission left no log." } else { "The mission has ended." };
            view! { <p class="small muted">{text}</p> }.into_any()
        }
        Err(message) => view! { <Failure message /> }.into_any(),
    };
    view! {
        <div class=if is_raw { "log" } else { "log steps" } role="log">
            <For each=move || chunks.get() key=|(from, _)| *from let:chunk>
                {chunk.1.into_iter().map(|line| row(line, is_raw)).collect_view()}
            </For>
        </div>
        {end}
    }
}

fn row(line: String, is_raw: bool) -> impl IntoView {
    let LogStep { kind, text } =
        if is_raw { LogStep { kind: LogStepKind::Remark, text: line } } else { LogStep::of(&line) };
    let class = match kind {
        LogStepKind::Used => "used",
        LogStepKind::Told => "told",
        LogStepKind::Checked => "ran",
        LogStepKind::Output => "printed",
        LogStepKind::Remark => "remark",
        kind => kind.label(),
    };
    view! { <p class=class><span>{kind.label()}</span><span>{text}</span></p> }
}

fn keep_following() {
    let Some(page) = document().document_element() else { return };
    let bottom = window().scroll_y().unwrap_or_default() + f64::from(page.client_height());
    if f64::from(page.scroll_height()) - bottom < FOLLOWING_PX {
        request_animation_frame(move || window().scroll_to_with_x_and_y(0.0, page.scroll_height().into()));
    }
}

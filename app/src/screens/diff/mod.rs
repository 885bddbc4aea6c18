//! What a task or a goal changes.

mod comments;
mod file;
mod lines;

use std::collections::HashMap;
use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::git::{Diff, DiffLook};
use shared::{GoalId, Subject, TaskId};

use self::comments::{Commenting, SendComments, StrayComments};
use self::file::{FileCard, FileList};
use crate::components::goal::GoalFrame;
use crate::components::line_comments::{CommentedLine, can_send_back};
use crate::components::remote::{self, FetchStatus};
use crate::components::task::TaskFrame;
use crate::components::words;
use crate::data;
use crate::ui::*;

/// Files start folded once this many lines are on the page.
const UNFOLDED_LINES: usize = 1_500;

/// The files that the person has folded or unfolded, which stay so when the diff changes.
type Unfolded = RwSignal<HashMap<String, bool>>;

#[component]
pub fn GoalDiffPage(id: GoalId) -> impl IntoView {
    view! { <GoalFrame id><CommentedDiff subject=id.into() /></GoalFrame> }
}

#[component]
pub fn TaskDiffPage(id: TaskId) -> impl IntoView {
    view! { <TaskFrame id><CommentedDiff subject=id.into() /></TaskFrame> }
}

#[component]
fn CommentedDiff(subject: Subject) -> impl IntoView {
    let commenting = Commenting::new(subject, Memo::new(move |_| can_send_back(subject)));
    view! {
        <div class="diff-page stack"><LatestDiff subject commenting /><SendComments subject commenting /></div>
    }
}

/// Follows the diff, except while a comment is being typed: a new one would take its line from under it.
#[component]
fn LatestDiff(subject: Subject, commenting: Commenting) -> impl IntoView {
    let store = data::store();
    let version = Memo::new(move |_| match subject {
        Subject::Task(id) => store.task(id).map(|task| task.digest.clone()),
        Subject::Goal(id) => store.goal(id).map(|goal| goal.digest.clone()),
    });
    let since = RwSignal::new(false);
    let remote = remote::fetch::<Diff>(move || {
        remote::follow(version);
        address(subject, since.get())
    });
    let (latest, shown) = (Memo::new(move |_| remote.get().map(Arc::new)), RwSignal::new(None));
    let (is_behind, unfolded) = (RwSignal::new(false), Unfolded::default());
    let catch_up = move || {
        shown.set(latest.get_untracked());
        is_behind.set(false);
    };
    Effect::new(move || {
        let is_typing = commenting.has_focus();
        let differs = latest.get() != shown.get_untracked();
        if differs && !is_typing { catch_up() } else { is_behind.set(differs) }
    });
    view! {
        <FetchStatus remote />
        <SinceLastLook subject shown since commenting />
        <Show when=move || is_behind.get()>
            <div class="notice warn row diff-behind" role="status">
                <span class="grow">"The diff has changed while you were typing. This is the older one."</span>
                <Button on_press=catch_up>"Show the latest"</Button>
            </div>
        </Show>
        {move || shown.get().map(|diff| view! { <ChangedFiles subject diff unfolded commenting /> })}
    }
}

fn address(subject: Subject, since: bool) -> String {
    format!("/diff/{subject}?since={since}")
}

/// Opening a diff is a look at it, and so is a comment or a choice here. A later version that only arrives is not.
#[component]
fn SinceLastLook(
    subject: Subject,
    shown: RwSignal<Option<Arc<Diff>>>,
    since: RwSignal<bool>,
    commenting: Commenting,
) -> impl IntoView {
    let store = data::store();
    let note_look = move || {
        let commit = shown.read_untracked().as_ref()?.commit.clone()?;
        let request = store.post(&format!("/diff/{subject}/looks"), &DiffLook { commit });
        spawn_local(async move { _ = request.text().await });
        Some(())
    };
    let has_work = Memo::new(move |_| shown.read().as_ref().is_some_and(|diff| diff.commit.is_some()));
    Effect::new(move || {
        remote::follow(commenting.comments.lines);
        if has_work.get() && !document().hidden() {
            note_look();
        }
    });
    let looked_at = Memo::new(move |_| shown.read().as_ref()?.looked_at);
    let tab = move |(only_new, text): (bool, &'static str)| {
        let choose = move |_| {
            note_look();
            since.set(only_new);
        };
        view! { <button aria-pressed=move || (since.get() == only_new).to_string() on:click=choose>{text}</button> }
    };
    let note = move || {
        let diff = shown.get()?;
        let rest = match &diff.shown_whole[..] {
            [] => String::new(),
            whole => format!(" The base changed the same lines of {}, so all of that is shown.", joined(whole, ", ")),
        };
        Some(format!("You looked at an earlier version {}.{rest}", time::ago(diff.looked_at?.0)))
    };
    view! {
        <Show when=move || looked_at.get().is_some()>
            <div class="row">
                <div class="tabs">{[(false, "All changes"), (true, "Since you last looked")].map(tab)}</div>
                <p class="small muted">{note}</p>
            </div>
        </Show>
    }
}

/// `path` with its syntax marked. That is slower, so the plain lines are shown first.
fn fetch_syntax(path: String) -> Memo<Option<Arc<Diff>>> {
    let remote = remote::fetch::<Diff>(move || path.clone());
    Memo::new(move |_| remote.get().map(Arc::new))
}

#[component]
fn ChangedFiles(subject: Subject, diff: Arc<Diff>, unfolded: Unfolded, commenting: Commenting) -> impl IntoView {
    let marked = fetch_syntax(address(subject, diff.since) + "&syntax=true");
    let paths: Vec<_> = diff.files.iter().map(|file| file.path.clone()).collect();
    let has_left = move |line: &CommentedLine| !paths.iter().any(|path| path == line.path());
    let count = plural(diff.files.len() + diff.files_omitted, "file");
    let summary = format!("{count} changed, at {}.", words::short(diff.commit.as_deref().unwrap_or_default()));
    let hint = move || commenting.allowed.get().then_some(" Choose a line number to comment on it.");
    let mut lines = 0;
    let cards = diff.files.iter().enumerate().map(|(index, file)| {
        lines += file.hunks.iter().map(|hunk| hunk.lines.len()).sum::<usize>();
        let starts_unfolded = lines <= UNFOLDED_LINES;
        view! { <FileCard subject diff=diff.clone() index marked starts_unfolded unfolded commenting /> }
    });
    let cards = cards.collect_view();
    let omitted = (diff.files_omitted > 0).then(|| format!("{} more are not listed.", diff.files_omitted));
    let (title, why) = match diff.since {
        true => ("Nothing new", "It makes the same changes as when you last looked."),
        false => ("No changes yet", "The diff appears once there is a commit."),
    };
    let no_changes = move || view! { <Empty title>{why}</Empty> };
    let may_be_hidden = diff.since;
    view! {
        <StrayComments commenting is_stray=has_left may_be_hidden />
        {diff.files.is_empty().then(no_changes)}
        {(!diff.files.is_empty()).then(|| view! { <p class="small muted">{summary}{hint}</p> })}
        <div class="diff-layout">
            {(diff.files.len() > 1).then(|| view! { <FileList diff=diff.clone() unfolded /> })}
            <div class="stack grow">{cards}{omitted.map(|omitted| view! { <p class="notice">{omitted}</p> })}</div>
        </div>
    }
}

//! What a task or a goal changes.

mod comments;
mod file;
mod lines;

use std::collections::HashMap;
use std::sync::Arc;

use leptos::prelude::*;
use shared::api::git::Diff;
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
    let remote = remote::fetch::<Diff>(move || {
        remote::follow(version);
        format!("/diff/{subject}")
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
        <Show when=move || is_behind.get()>
            <div class="notice warn row diff-behind" role="status">
                <span class="grow">"The diff has changed while you were typing. This is the older one."</span>
                <Button on_press=catch_up>"Show the latest"</Button>
            </div>
        </Show>
        {move || shown.get().map(|diff| view! { <ChangedFiles subject diff unfolded commenting /> })}
    }
}

/// `path` with its syntax marked. That is slower, so the plain lines are shown first.
fn fetch_syntax(path: String) -> Memo<Option<Arc<Diff>>> {
    let remote = remote::fetch::<Diff>(move || path.clone());
    Memo::new(move |_| remote.get().map(Arc::new))
}

#[component]
fn ChangedFiles(subject: Subject, diff: Arc<Diff>, unfolded: Unfolded, commenting: Commenting) -> impl IntoView {
    let marked = fetch_syntax(format!("/diff/{subject}?syntax=true"));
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
    let no_changes = || view! { <Empty title="No changes yet">"The diff appears once there is a commit."</Empty> };
    view! {
        <StrayComments commenting is_stray=has_left />
        {diff.files.is_empty().then(no_changes)}
        {(!diff.files.is_empty()).then(|| view! { <p class="small muted">{summary}{hint}</p> })}
        <div class="diff-layout">
            {(diff.files.len() > 1).then(|| view! { <FileList diff=diff.clone() unfolded /> })}
            <div class="stack grow">{cards}{omitted.map(|omitted| view! { <p class="notice">{omitted}</p> })}</div>
        </div>
    }
}

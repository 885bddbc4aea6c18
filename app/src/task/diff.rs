//! What a task or a goal changes. Comments on a task's lines go to its producer as one send-back.

use std::cell::RefCell;
use std::collections::HashMap;

use leptos::prelude::*;
use shared::api::git::{Diff, DiffLine, FileChange, FileDiff};
use shared::{Command, StateName, Subject, TaskId};

use crate::ui::*;
use crate::work::act::{Form, ruling_now};
use crate::work::{remote, words};
use crate::{data, goal};

/// Files start folded once this many lines are on the page.
const UNFOLDED_LINES: usize = 1_500;

/// A comment being written. `place` is `path:line`.
#[derive(Clone, PartialEq)]
struct Comment {
    place: String,
    code: String,
    text: ArcRwSignal<String>,
}

/// Absent where there is nothing to send back.
type Comments = Option<RwSignal<Vec<Comment>>>;

/// The unsent comments on a task. They outlast a look at another screen.
fn unsent(id: TaskId) -> RwSignal<Vec<Comment>> {
    type ByTask = HashMap<(String, TaskId), ArcRwSignal<Vec<Comment>>>;
    thread_local!(static UNSENT: RefCell<ByTask> = RefCell::default());
    UNSENT.with_borrow_mut(|unsent| unsent.entry((data::store().code(), id)).or_default().clone()).into()
}

pub fn page(subject: Subject) -> AnyView {
    let store = data::store();
    let version = memo(move || match subject {
        Subject::Task(id) => store.task(id).map(|task| task.digest.clone()),
        Subject::Goal(id) => store.goal(id).map(|goal| goal.digest.clone()),
    });
    let diff = remote::fetch::<Diff>(move || {
        remote::follow(version);
        format!("/diff/{subject}")
    });
    match subject {
        Subject::Goal(id) => {
            goal::frame(id, group("diff-page stack", vec![diff.show(move |diff| files(subject, diff, None))]))
        }
        Subject::Task(id) => {
            let comments = unsent(id);
            let returnable = [StateName::InReview, StateName::Merging, StateName::Done];
            let returnable = memo(move || store.task(id).is_some_and(|task| returnable.contains(&task.state)));
            let shown = diff.show(move |diff| files(subject, diff, returnable.get().then_some(comments)));
            super::frame(id, group("diff-page stack", vec![shown, send_back(id, comments)]))
        }
    }
}

fn files(subject: Subject, diff: &Diff, comments: Comments) -> AnyView {
    let Some(commit) = diff.commit.as_deref().filter(|_| !diff.files.is_empty()) else {
        return view! { <Empty title="No changes yet">"The diff appears once there is a commit."</Empty> }.into_any();
    };
    let count = plural(diff.files.len() + diff.files_omitted, "file");
    let hint = if comments.is_some() { " Choose a line number to comment on it." } else { "" };
    let mut parts = vec![paragraph("small muted", &format!("{count} changed, at {}.{hint}", words::short(commit)))];
    let mut lines = 0;
    for file in &diff.files {
        lines += file.hunks.iter().map(|hunk| hunk.lines.len()).sum::<usize>();
        parts.push(file_view(subject, file.clone(), lines <= UNFOLDED_LINES, comments));
    }
    parts.extend(
        (diff.files_omitted > 0).then(|| paragraph("notice", &format!("{} more are not listed.", diff.files_omitted))),
    );
    parts.into_any()
}

fn file_view(subject: Subject, file: FileDiff, open: bool, comments: Comments) -> AnyView {
    let name = file.renamed_from.as_ref().map_or_else(|| file.path.clone(), |old| format!("{old} → {}", file.path));
    let mut head = vec![span("mono grow", &name)];
    head.extend((file.change != FileChange::Modified).then(|| badge(Tone::Plain, words::name_of(&file.change))));
    head.extend([span("mono added", &format!("+{}", file.added)), span("mono removed", &format!("−{}", file.removed))]);
    let (unfolded, whole) = (RwSignal::new(open), RwSignal::new(false));
    let body = move || match (unfolded.get(), whole.get()) {
        (false, _) => nothing(),
        (_, true) => {
            let path = format!("/diff/{subject}?path={}", data::encode(&file.path));
            remote::fetch::<Diff>(move || path.clone()).show(move |diff| {
                let cut = diff
                    .files
                    .iter()
                    .any(|file| file.truncated)
                    .then(|| paragraph("hunk", "The rest is too large to show."));
                diff.files.iter().map(|file| hunks(file, comments)).chain(cut).collect_view().into_any()
            })
        }
        _ if file.binary => paragraph("hunk", "A binary file."),
        _ if file.truncated => {
            vec![hunks(&file, comments), button("Show the whole file").class("quiet").on(move || whole.set(true))]
                .into_any()
        }
        _ => hunks(&file, comments),
    };
    let unfold = move |_| unfolded.maybe_update(|unfolded| !std::mem::replace(unfolded, true));
    view! { <details class="diff" open=open><summary on:click=unfold>{head}</summary>{live(body)}</details> }.into_any()
}

fn hunks(file: &FileDiff, comments: Comments) -> AnyView {
    let hunks = file.hunks.iter().flat_map(|hunk| {
        [paragraph("hunk", &hunk.header)]
            .into_iter()
            .chain(hunk.lines.iter().map(|line| line_view(&file.path, line, comments)))
    });
    hunks.collect_view().into_any()
}

fn line_view(path: &str, line: &DiffLine, comments: Comments) -> AnyView {
    let (class, sign, number, side) = match (line.old, line.new) {
        (None, Some(new)) => ("diff-line plus", "+", new, ""),
        (Some(old), None) => ("diff-line minus", "−", old, " (removed line)"),
        (_, new) => ("diff-line", " ", new.unwrap_or(0), ""),
    };
    let code = view! { <code>{format!("{sign} {}", line.text)}</code> }.into_any();
    let Some(comments) = comments else { return group(class, vec![span("number", &number), code]) };
    let (place, text) = (format!("{path}:{number}{side}"), line.text.clone());
    let (label, own) = (format!("Comment on {place}"), place.clone());
    let begin = move |_| {
        if !comments.read_untracked().iter().any(|comment| comment.place == place) {
            comments.write().push(Comment { place: place.clone(), code: text.clone(), text: ArcRwSignal::default() });
        }
    };
    let comment = memo(move || comments.read().iter().find(|comment| comment.place == own).cloned());
    view! {
        <div class=class><button class="number" aria-label=label on:click=begin>{number}</button>{code}</div>
        {live(move || comment.get().map_or_else(nothing, |comment| comment_view(comment, comments)))}
    }
    .into_any()
}

fn comment_view(Comment { place, text, .. }: Comment, comments: RwSignal<Vec<Comment>>) -> AnyView {
    let field = NodeRef::<leptos::html::Textarea>::new();
    if text.read_untracked().is_empty() {
        field.on_load(|field| request_animation_frame(move || drop(field.focus())));
    }
    let label = format!("Your comment on {place}");
    view! {
        <div class="comment row nowrap">
            <textarea
                class="input"
                node_ref=field
                aria-label=label
                placeholder="What should change here?"
                prop:value=text.get_untracked()
                on:input=move |event| text.set(event_target_value(&event))
            ></textarea>
            {button("Remove").class("quiet").on(move || comments.write().retain(|comment| comment.place != place))}
        </div>
    }
    .into_any()
}

fn send_back(id: TaskId, comments: RwSignal<Vec<Comment>>) -> AnyView {
    let written = move || {
        let all = comments.get().into_iter().filter(|comment| !comment.text.read().trim().is_empty());
        all.map(|Comment { place, code, text }| format!("{place}\n> {}\n{}", code.trim(), text.get()))
            .collect::<Vec<_>>()
    };
    let kept = ArcRwSignal::from(comments);
    let form = Form {
        submit: "Send back with comments",
        commands: Box::new(move || Ok(vec![Command::SendBack(ruling_now(id.into()).because(&written().join("\n\n")))])),
        done: Box::new(move |reply| {
            kept.set(Vec::new());
            reply.into_iter().for_each(|_| toast("Sent back"));
        }),
    };
    let count = live(move || span("grow muted", &plural(written().len(), "comment")));
    view! { <div class="card send-back" hidden=move || written().is_empty()>{form.view(nothing(), count)}</div> }
        .into_any()
}

/// A unified diff that came as text, such as a spec's.
pub fn plain(patch: &str) -> AnyView {
    let line = |line: &str| match line.as_bytes().first() {
        Some(b'+') => span("added", &format!("{line}\n")),
        Some(b'-') => span("removed", &format!("{line}\n")),
        _ => span("", &format!("{line}\n")),
    };
    view! { <pre class="output" tabindex="0">{patch.lines().map(line).collect_view()}</pre> }.into_any()
}

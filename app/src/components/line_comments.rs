//! Comments on the lines of a task's or a goal's diff. They are a draft until they go with a send-back.

use futures::FutureExt;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use shared::api::git::DiffLine;
use shared::{Command, Control, Ruling, StateName, Subject};

use super::act::{self, ReasonDialog, SEND_BACK, ruling_now};
use super::controls::offers;
use crate::data::{self, Error};
use crate::ui::*;

/// What a comment is on. After a rework the same place may hold other code.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommentedLine {
    /// `path:line`.
    pub place: String,
    pub code: String,
}

impl CommentedLine {
    pub fn new(path: &str, line: &DiffLine) -> Self {
        Self { place: Self::place_of(path, line), code: line.text.clone() }
    }

    pub fn place_of(path: &str, line: &DiffLine) -> String {
        let side = if line.new.is_none() { " (removed line)" } else { "" };
        format!("{path}:{}{side}", line.new.or(line.old).unwrap_or(0))
    }

    pub fn path(&self) -> &str {
        self.place.rsplit_once(':').map_or("", |(path, _)| path)
    }

    pub fn is(&self, path: &str, line: &DiffLine) -> bool {
        self.code == line.text && self.place == Self::place_of(path, line)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LineComment {
    pub line: CommentedLine,
    pub text: String,
}

#[derive(Clone, Copy)]
pub struct LineComments {
    pub draft: FieldDraft<Vec<LineComment>>,
    /// The lines that have one. Typing does not change it, so a long diff is not woken by each key.
    pub lines: Memo<Vec<CommentedLine>>,
}

impl LineComments {
    pub fn of(subject: Subject) -> Self {
        let draft = FieldDraft::<Vec<LineComment>>::new(format!("comments.{subject}"));
        Self { draft, lines: Memo::new(move |_| draft.get().into_iter().map(|comment| comment.line).collect()) }
    }

    pub fn text_at(self, line: &CommentedLine) -> Option<String> {
        self.draft.get().into_iter().find(|comment| comment.line == *line).map(|comment| comment.text)
    }

    pub fn write(self, line: CommentedLine, text: String) {
        self.draft.update(|all| match all.iter_mut().find(|comment| comment.line == line) {
            Some(comment) => comment.text = text,
            None => all.push(LineComment { line, text }),
        });
    }

    pub fn remove(self, line: &CommentedLine) {
        self.draft.update(|all| all.retain(|comment| comment.line != *line));
    }

    pub fn written(self) -> Vec<LineComment> {
        self.draft.get().into_iter().filter(|comment| !comment.text.trim().is_empty()).collect()
    }

    /// Sends the work back with `reason` and the comments. One that is changed while that is on its way stays.
    pub fn send_back(self, ruling: Ruling, reason: Option<String>) -> impl Future<Output = Result<(), Error>> {
        let (all, written) = untrack(|| (self.draft.get(), self.written()));
        let quoted = written.iter().map(|it| format!("{}\n> {}\n{}", it.line.place, it.line.code.trim(), it.text));
        let reason = joined(reason.into_iter().chain(quoted), "\n\n");
        let sent = act::submit(Command::SendBack(ruling.because(&reason)), SEND_BACK.done);
        async move { sent.await.map(|()| self.draft.update(|now| now.retain(|comment| !all.contains(comment)))) }
    }
}

/// The task or goal has work that a person can send back. A tracked read.
pub fn can_send_back(subject: impl Into<Subject>) -> bool {
    let (store, subject) = (data::store(), subject.into());
    let has_work = |state| matches!(state, StateName::InReview | StateName::Merging | StateName::Done);
    offers(subject, Control::SendBack)
        && match subject {
            Subject::Task(id) => store.task(id).is_some_and(|task| has_work(task.state)),
            Subject::Goal(id) => store.goal(id).is_some_and(|goal| goal.finished_at.is_some() && !goal.nothing_to_do),
        }
}

#[component]
pub fn SendBackButton(#[prop(into)] subject: Subject) -> impl IntoView {
    view! { <Button decides=true shortcut="R" on_press=move || ask_to_send_back(subject)>{SEND_BACK.verb}</Button> }
}

pub fn ask_to_send_back(subject: impl Into<Subject>) {
    let ruling = ruling_now(subject.into());
    modal::open(move || view! { <SendBackDialog ruling=ruling.clone() /> });
}

#[component]
fn SendBackDialog(ruling: Ruling) -> impl IntoView {
    let subject = ruling.id;
    let (comments, reason) = (LineComments::of(subject), FieldDraft::<String>::new(format!("send-back.{subject}")));
    let effect = match subject {
        Subject::Task(_) => SEND_BACK.effect,
        Subject::Goal(_) => {
            "Your words become more work on this goal. If a planner makes tasks of them, you approve those."
        }
    };
    let required = untrack(|| comments.written()).is_empty();
    let listed = move || {
        let written = comments.written();
        let about = format!("It goes with your {} on the diff:", plural(written.len(), "comment"));
        let item = |LineComment { line, text }| {
            view! { <li><p class="mono muted">{line.place}</p><p class="verbatim">{text}</p></li> }
        };
        (!written.is_empty())
            .then(|| view! { <p>{about}</p><ul class="list">{written.into_iter().map(item).collect_view()}</ul> })
    };
    let send = Callback::new(move |_| comments.send_back(ruling.clone(), reason.filled()).boxed_local());
    view! {
        <ReasonDialog title=format!("{subject}: {}", SEND_BACK.verb) verb=SEND_BACK.verb reason send>
            <p class="muted">{effect}</p>
            <TextArea label=if required { "Reason" } else { "Reason (optional)" } value=reason required />
            {listed}
        </ReasonDialog>
    }
}

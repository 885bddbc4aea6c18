//! What is worth a notification: the difference between two states of a canvas, one notice for each goal and cause,
//! and for each question.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use shared::view::{Ask, InboxItem};
use shared::{
    Canvas, Capacity, Cause, Changed, Gate, GoalId, LeaseId, Need, State, StateName, Subject, Task, Text, Timestamp,
};

use super::told::Told;

/// More at once, as after an import, become one notice.
const NOTICES_MAX: usize = 5;
const EXCERPT_CHARS: usize = 140;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    Plan,
    Question,
    /// A result waits for a person.
    Accept,
    Stalled,
    Budget,
    SchedulePaused,
    /// A planner or the producers found that nothing needs changing.
    NothingToDo,
    Finished,
    Several,
    Test,
}

#[derive(Clone, Debug, Serialize)]
pub struct Notice {
    pub kind: NoticeKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub canvas: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<GoalId>,
    pub title: String,
    pub body: String,
    /// The page that shows the decision.
    pub path: String,
    /// Who asks what. Each channel decides whether to quote it.
    #[serde(skip)]
    pub question: Option<(Subject, Need)>,
}

/// Something that waits for a person, as it is told apart from one server to the next.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Matter {
    subject: Subject,
    kind: NoticeKind,
    asked: Option<LeaseId>,
    /// Of a plan: when its newest task was proposed.
    proposed_at: Option<Timestamp>,
}

/// `inbox` is that of `new`, with the same `fleet`.
pub fn between(code: &str, old: &Canvas, new: &Canvas, inbox: Vec<InboxItem>, fleet: &[Capacity]) -> Vec<Notice> {
    let changed = new.changed_since(old);
    let key = |item: &InboxItem| (item.subject, kind_of(&item.ask), asked(item));
    let waited: HashSet<_> = old.inbox(fleet).iter().map(key).collect();
    let revised = revised_plans(old, new, &changed);
    let is_news = |item: &InboxItem| match item.ask {
        Ask::Plan { .. } => revised.contains(&item.goal) || was_being_revised(old, item.goal),
        _ => !waited.contains(&key(item)),
    };
    let has_finished = |goal: &GoalId| new.counts_of(*goal).done > old.counts_of(*goal).done && is_finished(new, *goal);
    gather(code, new, inbox.into_iter().filter(is_news), changed.goals.iter().copied().filter(has_finished))
}

/// The same for a new server, which lacks the state that the last one told of.
pub fn untold(code: &str, told: &Told, state: &Canvas, inbox: Vec<InboxItem>) -> Vec<Notice> {
    let is_news = |item: &InboxItem| matter(state, item).is_some_and(|matter| !told.waiting.contains(&matter));
    let has_finished = |goal: &GoalId| {
        let last_ended = || state.tasks_of(*goal).max_by_key(|task| (task.since, task.state.name() == StateName::Done));
        is_finished(state, *goal)
            && last_ended().is_some_and(|it| it.state.name() == StateName::Done && it.since > told.at)
    };
    let finished = state.goals_since(told.at).map(|goal| goal.id).filter(has_finished);
    gather(code, state, inbox.into_iter().filter(is_news), finished)
}

/// Nothing for what is never worth a notification, or depends on workers, which a new server has yet to hear from.
pub fn matter(state: &Canvas, item: &InboxItem) -> Option<Matter> {
    let is_about_workers = matches!(
        item.ask,
        Ask::NoReviewer { .. } | Ask::NoModel { .. } | Ask::NoPrice { .. } | Ask::WorkerTrouble { .. }
    );
    let kind = kind_of(&item.ask).filter(|_| !is_about_workers)?;
    let proposed = || state.tasks_of_in(item.goal, StateName::Proposed).filter(|task| is_for_a_person(state, task));
    let proposed_at = if kind == NoticeKind::Plan { Some(proposed().map(|task| task.since).max()?) } else { None };
    Some(Matter { subject: item.subject, kind, asked: asked(item), proposed_at })
}

fn gather(
    code: &str,
    state: &Canvas,
    news: impl Iterator<Item = InboxItem>,
    finished: impl Iterator<Item = GoalId>,
) -> Vec<Notice> {
    let mut groups = BTreeMap::<_, Vec<InboxItem>>::new();
    for item in news {
        if let Some(kind) = kind_of(&item.ask) {
            groups.entry((item.goal, kind, asked(&item))).or_default().push(item);
        }
    }
    for goal in finished {
        groups.entry((goal, NoticeKind::Finished, None)).or_default();
    }
    groups.into_iter().map(|((goal, kind, _), items)| describe(code, state, goal, kind, &items)).collect()
}

/// Each question has a notice of its own, so that it can be answered from there.
fn asked(item: &InboxItem) -> Option<LeaseId> {
    if let Ask::Need { need } = &item.ask { need.asked } else { None }
}

/// The person waits to hear what came of their reply, even if that is nothing.
pub fn was_being_revised(old: &Canvas, goal: GoalId) -> bool {
    old.goals.get(&goal).is_some_and(|goal| goal.is_being_revised() && old.gate_of(goal) != Gate::Reviewer)
}

pub fn few(code: &str, canvas: &Canvas, notices: Vec<Notice>) -> Vec<Notice> {
    if notices.len() <= NOTICES_MAX {
        return notices;
    }
    let goals = notices.iter().map(|notice| notice.goal).collect::<HashSet<_>>().len();
    let (title, body) =
        (format!("News from {}", local::words::count(goals, "goal")), format!("In {}.", line(&canvas.name)));
    let path = format!("/c/{code}/inbox");
    vec![Notice {
        kind: NoticeKind::Several,
        canvas: Some(code.to_owned()),
        goal: None,
        title,
        body,
        path,
        question: None,
    }]
}

pub fn stopped_workers(code: &str, canvas: &Canvas) -> Notice {
    let title = "Stalled: no worker can launch a model".to_owned();
    let body = format!("{}. Each account needs its owner, as for a login or a key.", line(&canvas.name));
    let path = format!("/c/{code}/workers");
    Notice { kind: NoticeKind::Stalled, canvas: Some(code.to_owned()), goal: None, title, body, path, question: None }
}

fn kind_of(ask: &Ask) -> Option<NoticeKind> {
    match ask {
        Ask::Plan { .. } => Some(NoticeKind::Plan),
        Ask::Need { need } if need.cause == Cause::Question => Some(NoticeKind::Question),
        Ask::Accept => Some(NoticeKind::Accept),
        Ask::Budget => Some(NoticeKind::Budget),
        Ask::SchedulePaused { .. } => Some(NoticeKind::SchedulePaused),
        Ask::Merge => Some(NoticeKind::Finished),
        // With nobody's words for a reason, a person has emptied the goal themselves.
        Ask::NothingToDo { why } => (!why.is_empty()).then_some(NoticeKind::NothingToDo),
        // Whoever rejected it is looking at the inbox, and the rest holds nothing up.
        Ask::BrokenDependency { state: StateName::Rejected, .. } | Ask::Rule { .. } | Ask::Flag { .. } => None,
        // Anyone can comment on an issue, and must not make a phone ring.
        Ask::Issue { withheld, .. } => withheld.then_some(NoticeKind::Stalled),
        Ask::Need { .. }
        | Ask::NoReviewer { .. }
        | Ask::NoModel { .. }
        | Ask::WorkerTrouble { .. }
        | Ask::NoPrice { .. }
        | Ask::BrokenDependency { .. }
        | Ask::BrokenProof { .. }
        | Ask::Findings => Some(NoticeKind::Stalled),
    }
}

/// Goals in which an agent proposed something that a person is to decide. A person's own undo is no news.
fn revised_plans(old: &Canvas, new: &Canvas, changed: &Changed) -> HashSet<GoalId> {
    let tasks = changed.tasks.iter().filter_map(|id| new.tasks.get(id));
    let proposed = tasks.filter(|task| task.state == State::Proposed && is_for_a_person(new, task));
    let revised = proposed.filter(|task| old.tasks.get(&task.id).is_none_or(|old| old.revision != task.revision));
    revised.map(|task| task.goal).collect()
}

fn is_for_a_person(state: &Canvas, proposal: &Task) -> bool {
    (state.settings.second_approver || !proposal.proposed_by.rights.decides())
        && state.goals.get(&proposal.goal).is_some_and(|goal| state.gate_of(goal) != Gate::Reviewer)
}

/// A goal with a branch is finished only once it can be merged, which the inbox tells.
fn is_finished(state: &Canvas, goal: GoalId) -> bool {
    state.counts_of(goal).open() == 0
        && state.goals.get(&goal).is_some_and(|it| it.branch.is_none())
        && state.tasks_of(goal).any(|task| task.claim.is_some())
}

fn describe(code: &str, canvas: &Canvas, goal: GoalId, kind: NoticeKind, items: &[InboxItem]) -> Notice {
    let counts = canvas.counts_of(goal);
    let (heading, body) = match (kind, items) {
        (NoticeKind::Plan, _) => ("Plan to approve", format!("{} to decide.", tasks(counts.proposed))),
        (NoticeKind::Budget, _) => ("Budget reached", "It is paused until you raise its budget.".to_owned()),
        (NoticeKind::SchedulePaused, _) => ("Schedule paused", "Its last three runs failed.".to_owned()),
        (NoticeKind::NothingToDo, _) => ("Nothing to do", "Close it, or say what you want.".to_owned()),
        (NoticeKind::Finished, []) => ("Finished", format!("{} done.", tasks(counts.done))),
        (NoticeKind::Finished, _) => ("Ready to merge", format!("{} done.", tasks(counts.done))),
        (NoticeKind::Question, _) => ("Question", details(items)),
        (NoticeKind::Accept, _) => ("Result to accept", details(items)),
        _ => ("Stalled", details(items)),
    };
    let page = match (kind, items) {
        (NoticeKind::Plan, _) => format!("goals/{goal}/plan"),
        (NoticeKind::SchedulePaused, _) => "schedules".to_owned(),
        (_, [InboxItem { subject: Subject::Task(task), .. }]) => format!("tasks/{task}"),
        (_, [] | [_]) => format!("goals/{goal}"),
        _ => "inbox".to_owned(),
    };
    let title = format!("{heading}: {}", line(&canvas.title_of(goal.into())));
    let body = format!("{}, {goal}. {body}", line(&canvas.name));
    let question = match items {
        [InboxItem { subject, ask: Ask::Need { need }, .. }] if need.asked.is_some() => Some((*subject, need.clone())),
        _ => None,
    };
    let path = format!("/c/{code}/{page}");
    Notice { kind, canvas: Some(code.to_owned()), goal: Some(goal), title, body, path, question }
}

/// Names the work, but quotes no question or output: those may hold anything, and a notification leaves the computer.
fn details(items: &[InboxItem]) -> String {
    match items {
        [InboxItem { subject: Subject::Task(id), title, .. }] => format!("{id} needs you: {}", line(title)),
        [_] => "It needs you.".to_owned(),
        _ => format!("{} need you.", tasks(items.len() as u32)),
    }
}

fn tasks(count: u32) -> String {
    format!("{count} task{}", if count == 1 { "" } else { "s" })
}

fn line(text: &Text) -> String {
    text.excerpt(EXCERPT_CHARS).replace(char::is_control, " ")
}

//! A command that waits in the outbox, with what its sender saw.
//!
//! The command is kept as the JSON that was made of it, so that any later release can still send it.

use std::fmt::Write;
use std::sync::Arc;

use leptos::prelude::{Get, untrack};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shared::api::Renewal;
use shared::view::{GoalView, TaskView};
use shared::{Command, DecisionKind, Refusal, StateName, Subject, TaskId};

use super::identity;
use super::unique_id::unique_id;
use super::views::Views;

/// Commands in which a goal's id stands for its proposed tasks.
pub const GATE: [&str; 2] = ["approve", "reject"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    /// Also its place in the outbox.
    pub id: String,
    /// Makes a second send harmless, when the first one's answer was lost.
    pub request: String,
    pub canvas: String,
    /// Who made it. Nobody is known for one that 0.1.0 left in a signed-out browser.
    pub by: Option<String>,
    pub command: Value,
    /// The tasks that it decides, a goal's included.
    pub tasks: Vec<TaskId>,
    pub seen: Vec<Shown>,
    /// It has left this device at least once, so the server may have it.
    pub tried: bool,
    /// What its sender has taken back since. The server is asked whether it came too late.
    pub withdrawn: Option<Withdrawn>,
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Withdrawn {
    Whole,
    Tasks(Vec<TaskId>),
}

/// A task or a goal in plain text, for showing what has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub id: Subject,
    pub title: String,
    pub text: String,
}

impl Decision {
    pub(super) fn new(canvas: String, views: &Views, command: &Command) -> Self {
        Self::of(canvas, views, serde_json::to_value(command).unwrap_or_default())
    }

    fn of(canvas: String, views: &Views, command: Value) -> Self {
        let (id, by) = (unique_id(), untrack(identity::person));
        let mut decision = Self { request: id.clone(), id, canvas, by, command, ..Self::default() };
        for subject in decision.subjects() {
            match subject {
                Subject::Task(id) => decision.tasks.push(id),
                Subject::Goal(id) if GATE.contains(&decision.kind()) => {
                    let proposed = |id: &TaskId| views.task(*id).is_some_and(|task| task.state == StateName::Proposed);
                    decision.tasks.extend(views.tasks_of.of(id).get().into_iter().filter(proposed));
                }
                Subject::Goal(_) => {}
            }
        }
        let goals = decision.subjects().into_iter().filter(|subject| matches!(subject, Subject::Goal(_)));
        let subjects = goals.chain(decision.tasks.iter().copied().map(Subject::from));
        decision.seen = subjects.filter_map(|subject| Shown::now(views, subject)).collect();
        decision.seen.extend(Shown::assumptions(views, &decision.command["tasks"][0]));
        decision
    }

    /// The same decision about what the board shows now, if that is still there to decide.
    pub(super) fn again(&self, views: &Views) -> Option<Self> {
        let mut command = self.command.clone();
        match command.get_mut(if self.kind() == "undo" { "seen" } else { "tasks" }).and_then(Value::as_array_mut) {
            Some(tasks) => tasks.iter_mut().try_for_each(|seen| rebind(views, seen))?,
            None => rebind(views, &mut command)?,
        }
        (command != self.command).then(|| Self::of(self.canvas.clone(), views, command))
    }

    /// One that nobody is known to have made, as the current person's own.
    pub fn claimed(&self) -> Self {
        Self { by: untrack(identity::person), refusal: None, ..self.clone() }
    }

    /// What is left to send once the withdrawn part is known not to have arrived.
    pub(super) fn remainder(&self) -> Option<Self> {
        let Some(Withdrawn::Tasks(gone)) = &self.withdrawn else { return None };
        let mut rest = Self { request: unique_id(), tried: false, withdrawn: None, ..self.clone() };
        rest.leave_out(gone);
        // One that names a whole goal goes whole.
        (rest.command != self.command && !rest.subjects().is_empty()).then_some(rest)
    }

    /// Takes tasks out of the lists in which it names them.
    pub(super) fn leave_out(&mut self, gone: &[TaskId]) {
        let is_gone = |id: Subject| gone.iter().any(|task| id == (*task).into());
        for key in ["tasks", "ids", "seen"] {
            if let Some(Value::Array(named)) = self.command.get_mut(key) {
                named.retain(|named| !subject(named.get("id").unwrap_or(named)).is_some_and(is_gone));
            }
        }
        self.tasks.retain(|id| !gone.contains(id));
        self.seen.retain(|shown| !is_gone(shown.id));
    }

    /// The command that takes the withdrawn part back after all, from exactly the state in which it left each task.
    pub(super) fn reversal(&self, views: &Views, renewed: &[Renewal]) -> Option<Self> {
        let command = match self.kind() {
            "pause" => json!({ "kind": "resume", "id": self.command["id"] }),
            "resume" => json!({ "kind": "pause", "id": self.command["id"] }),
            kind => {
                let seen = |task: &TaskId| {
                    let own: Vec<_> = renewed.iter().filter(|it| it.id == (*task).into()).collect();
                    // An amendment that renews no revision has only rerouted, which is no decision.
                    let digest = own.last().filter(|_| kind != "amend" || own.len() > 1)?;
                    Some(json!({ "id": task, "shown": digest.to }))
                };
                let seen: Vec<_> = self.tasks.iter().filter(|id| !self.stands_for(**id)).filter_map(seen).collect();
                let ids: Vec<_> = seen.iter().map(|seen| &seen["id"]).collect();
                let decision = self.undone_as().filter(|_| !ids.is_empty())?;
                json!({ "kind": "undo", "ids": ids, "decision": decision, "seen": seen })
            }
        };
        Some(Self { id: self.id.clone(), by: self.by.clone(), ..Self::of(self.canvas.clone(), views, command) })
    }

    /// Binds it to what an earlier decision of its sender's made of the things that they saw.
    pub(super) fn renew(&mut self, renewed: &[Renewal]) {
        fn within(value: &mut Value, renewed: &[Renewal]) {
            let id = subject(&value["id"]);
            for key in ["revision", "shown"] {
                if let Some(renewal) = renewed.iter().find(|it| Some(it.id) == id && value[key] == it.from) {
                    value[key] = renewal.to.clone().into();
                }
            }
            match value {
                Value::Array(items) => items.iter_mut().for_each(|item| within(item, renewed)),
                Value::Object(fields) => fields.values_mut().for_each(|field| within(field, renewed)),
                _ => {}
            }
        }
        within(&mut self.command, renewed);
    }

    /// The name by which an undo takes it back.
    pub(super) fn undone_as(&self) -> Option<DecisionKind> {
        Some(match self.kind() {
            "approve" => DecisionKind::Approved,
            "reject" => DecisionKind::Rejected,
            "amend" => DecisionKind::Amended,
            "send_back" => DecisionKind::SentBack,
            "cancel" => DecisionKind::Cancelled,
            "take_over" => DecisionKind::TakenOver,
            "revert" => DecisionKind::Reverted,
            _ => return None,
        })
    }

    /// The tasks and goals that it still is about.
    pub fn concerns(&self) -> Vec<Subject> {
        if self.withdrawn == Some(Withdrawn::Whole) {
            return Vec::new();
        }
        let goals = self.subjects().into_iter().filter(|subject| matches!(subject, Subject::Goal(_)));
        let tasks = self.tasks.iter().filter(|id| self.stands_for(**id)).map(|id| Subject::from(*id));
        goals.chain(subject(&self.command["run"])).chain(tasks).collect()
    }

    pub(super) fn stands_for(&self, task: TaskId) -> bool {
        match &self.withdrawn {
            None => self.tasks.contains(&task),
            Some(Withdrawn::Whole) => false,
            Some(Withdrawn::Tasks(gone)) => self.tasks.contains(&task) && !gone.contains(&task),
        }
    }

    /// An approval, a rejection or an undo: one tap, which shows at once.
    pub fn is_at_gate(&self) -> bool {
        GATE.contains(&self.kind()) || self.kind() == "undo"
    }

    /// It changes what later decisions are about.
    pub fn is_amendment(&self) -> bool {
        ["amend", "amend_goal"].contains(&self.kind())
    }

    /// It settles nothing, and binds to nothing that was seen.
    pub fn is_message(&self) -> bool {
        self.kind() == "tell"
    }

    /// `approve`, `reject`, `send_back` and so on.
    pub fn kind(&self) -> &str {
        self.command["kind"].as_str().unwrap_or_default()
    }

    /// "Approve TDM-7", "Send back TDM-9", "New goal".
    pub fn label(&self) -> String {
        let mut verb = match self.kind() {
            "retry" if self.command["reason"].is_string() => "Answer".to_owned(),
            "tell" => "Message to".to_owned(),
            "propose" => "New task".to_owned(),
            "steer_schedule" => format!("{} schedule", self.command["action"].as_str().unwrap_or_default()),
            "configure" => "Change settings".to_owned(),
            kind => kind.replace('_', " "),
        };
        verb.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        let mut label = match &self.subjects()[..] {
            [] => verb,
            [subject] => format!("{verb} {subject}"),
            subjects => format!("{verb} {} tasks", subjects.len()),
        };
        label.extend(subject(&self.command["run"]).map(|goal| format!(" and run {goal}")));
        if self.kind() == "reject" && self.command["reason"].is_string() {
            label += ", with a reason";
        }
        label
    }

    /// The words that were typed into it, which a refusal must not cost their author.
    pub fn typed(&self) -> Vec<String> {
        /// Listing what is not typed keeps the words of a field that is added later.
        const CHOSEN: &[&str] = &[
            "kind",
            "review",
            "id",
            "revision",
            "assumed",
            "shown",
            "seen",
            "action",
            "decision",
            "finding",
            "residual",
            "difficulty",
            "gate",
        ];
        fn collect(value: &Value, found: &mut Vec<String>) {
            match value {
                Value::String(text) if !text.is_empty() && subject(value).is_none() => found.push(text.clone()),
                Value::Array(items) => items.iter().for_each(|item| collect(item, found)),
                Value::Object(fields) => {
                    let typed = fields.iter().filter(|(key, _)| !CHOSEN.contains(&key.as_str()));
                    typed.for_each(|(_, field)| collect(field, found));
                }
                _ => {}
            }
        }
        let mut found = Vec::new();
        collect(&self.command, &mut found);
        found
    }

    /// Those that its command names.
    pub fn subjects(&self) -> Vec<Subject> {
        let list = |key: &str| self.command[key].as_array().into_iter().flatten();
        let named = list("tasks").map(|seen| &seen["id"]).chain(list("ids")).chain([&self.command["id"]]);
        named.filter_map(subject).collect()
    }
}

fn subject(id: &Value) -> Option<Subject> {
    id.as_str()?.parse().ok()
}

/// The goal whose assumptions a task's approval binds to.
fn assuming_goal(views: &Views, seen: &Value) -> Option<Arc<GoalView>> {
    let Subject::Task(id) = subject(&seen["id"]).filter(|_| seen["assumed"].is_string())? else { return None };
    views.goal(views.task(id)?.goal)
}

/// Replaces the `revision`, `assumed` or `shown` beside an `id`.
fn rebind(views: &Views, seen: &mut Value) -> Option<()> {
    let (revision, digest) = match subject(&seen["id"])? {
        Subject::Task(id) => views.task(id).map(|task| (Some(task.revision.clone()), task.digest.clone()))?,
        Subject::Goal(id) => views.goal(id).map(|goal| (goal.revision.clone(), goal.digest.clone()))?,
    };
    if let Some(old) = seen.get_mut("revision") {
        *old = revision?.into();
    }
    if let Some(goal) = assuming_goal(views, seen) {
        seen["assumed"] = goal.plan.assumed.clone().into();
    }
    if let Some(old) = seen.get_mut("shown") {
        *old = digest.into();
    }
    Some(())
}

impl Shown {
    fn assumptions(views: &Views, seen: &Value) -> Option<Self> {
        let goal = assuming_goal(views, seen).filter(|goal| !goal.plan.assumptions.is_empty())?;
        let text = goal.plan.assumptions.iter().fold("Assumptions".to_owned(), |text, line| text + "\n" + line);
        Some(Self { id: goal.id.into(), title: goal.title.to_string(), text })
    }

    fn now(views: &Views, id: Subject) -> Option<Self> {
        let (title, fields) = match id {
            Subject::Task(id) => views.task(id).map(|task| (task.spec.title.to_string(), task_fields(&task)))?,
            Subject::Goal(id) => views.goal(id).map(|goal| (goal.title.to_string(), goal_fields(&goal)))?,
        };
        let mut text = title.clone();
        for (label, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
            let _ = write!(text, "\n{label}: {value}");
        }
        Some(Self { id, title, text })
    }
}

fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn task_fields(task: &TaskView) -> Vec<(&'static str, String)> {
    vec![
        ("Done when", task.spec.done_when.to_string()),
        ("Details", task.spec.body.to_string()),
        ("Files", joined(&task.spec.files)),
        ("After", joined(&task.spec.depends_on)),
        ("Runs", joined(&task.spec.check)),
        ("State", task.state.to_string().replace('_', " ")),
        ("Needs", joined(task.need.iter().map(|need| &need.detail))),
        ("Result", task.result.to_string()),
        ("Commit", joined(&task.commit)),
        ("Findings", joined(task.findings.iter().map(|finding| &finding.objection.text))),
        ("Flags", joined(task.flags.iter().map(|flag| &flag.detail))),
    ]
}

fn goal_fields(goal: &GoalView) -> Vec<(&'static str, String)> {
    vec![
        ("Intent", goal.brief.intent.to_string()),
        ("Outcome", goal.brief.outcome.to_string()),
        ("Constraints", joined(&goal.brief.constraints)),
        ("Tasks", format!("{} open, {} done", goal.counts.open(), goal.counts.done)),
        ("Branch at", joined(goal.branch.iter().map(|branch| &branch.head))),
        ("Needs", joined(goal.need.iter().map(|need| &need.detail))),
        ("Findings", joined(goal.findings.iter().map(|finding| &finding.objection.text))),
    ]
}

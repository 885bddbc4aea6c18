//! Why work that could go on is taken by no worker, and the command that puts that right.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TaskView;
use crate::api::fleet::{AccountState, AccountStatus, WorkerView};
use crate::text::{excerpt, listed};
use crate::*;

const START_A_WORKER: &str = "tandem start --workers 1";
const NEW_DEMO: &str = "tandem demo --wait";
const QUOTED_CHARS_MAX: usize = 300;

/// Work of one goal that stands still for one reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stall {
    pub goal: GoalId,
    /// It holds up every task of the goal that is ready to be claimed. Those are not among `subjects`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub all_ready: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub subjects: Vec<Subject>,
    pub kind: StallKind,
    /// A clause, such as "no worker is connected".
    pub why: String,
    /// When it is tried again with no one's help.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub until: Option<Timestamp>,
    /// A command. It holds nothing that a user wrote.
    pub fix: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StallKind {
    /// A person paused the goal, or has not handed it to the workers.
    Chosen,
    /// The inbox asks about it.
    Asked,
    /// Nothing else tells of it.
    Unattended,
}

#[derive(Clone)]
struct Reason {
    kind: StallKind,
    why: String,
    until: Option<Timestamp>,
    fix: String,
}

impl Reason {
    fn new(kind: StallKind, why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { kind, why: why.into(), until: None, fix: fix.into() }
    }
}

impl Stall {
    pub fn holds_up(&self, task: &TaskView) -> bool {
        let is_ready = task.state == StateName::Approved && task.waiting_on.iter().all(|it| *it == Waiting::Paused);
        task.goal == self.goal && (self.all_ready && is_ready || self.subjects.contains(&task.id.into()))
    }

    /// The fix, as it works from any folder.
    pub fn fix_on(&self, canvas: &str) -> String {
        match self.fix.strip_prefix("tandem ") {
            Some(rest) if !rest.starts_with("stop ") && self.fix != NEW_DEMO => {
                format!("tandem --canvas {canvas} {rest}")
            }
            _ => self.fix.clone(),
        }
    }
}

/// "G-3 waits: no worker is connected."
impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.subjects[..] {
            [only] if !self.all_ready => write!(f, "{only} waits: {}.", self.why),
            several if !self.all_ready => write!(f, "{} wait: {}.", listed(several), self.why),
            _ => write!(f, "{} waits: {}.", self.goal, self.why),
        }
    }
}

impl Canvas {
    /// All work that waits for a worker which is not to come. What waits for other work is not among it.
    pub fn stalls(&self, fleet: &[WorkerView]) -> Vec<Stall> {
        let takes_all = |it: &&WorkerView| !it.status.capacity.is_on_errand();
        let workers: Vec<&WorkerView> = fleet.iter().filter(takes_all).collect();
        let mut ready = BTreeMap::<GoalId, Vec<_>>::new();
        self.ready_lines().for_each(|line| ready.entry(line.0.goal).or_default().push(line));
        let stalls_of = |goal: &Arc<Goal>| self.stalls_of(goal, ready.remove(&goal.id).unwrap_or_default(), &workers);
        self.active_goals().flat_map(stalls_of).collect()
    }

    fn stalls_of<'a>(
        &self,
        goal: &Goal,
        ready: Vec<(&'a Arc<Task>, impl Iterator<Item = &'a Arc<Task>>)>,
        workers: &[&WorkerView],
    ) -> Vec<Stall> {
        if let Some(reason) = reason_of_goal(goal) {
            let subjects: Vec<Subject> = match goal.running && goal.paused.is_some() {
                true => self.later_steps(goal).filter(|it| goal.holds_back(it.1)).map(|it| it.0).collect(),
                false => Vec::new(),
            };
            let all_ready = !ready.is_empty();
            return Vec::from_iter(
                (all_ready || !subjects.is_empty()).then(|| stall(goal, reason, all_ready, subjects)),
            );
        }

        let mut stalls: Vec<Stall> = Vec::new();
        let add = |stalls: &mut Vec<Stall>, subject, reason: Reason| match stalls
            .iter_mut()
            .find(|known| known.why == reason.why)
        {
            Some(known) => known.subjects.push(subject),
            None => stalls.push(stall(goal, reason, false, vec![subject])),
        };
        // Thousands of ready tasks differ in only these.
        let kind = |task: &'a Task| (task.routing.assignee.as_ref(), task.routing.difficulty);
        let mut reasons = BTreeMap::new();
        for &(task, _) in &ready {
            reasons
                .entry(kind(task))
                .or_insert_with(|| self.reason_of_step(goal, task.id.into(), Step::Produce, workers));
        }
        let is_common =
            |reason: &&Reason| reasons.values().all(|it| it.as_ref().is_some_and(|it| it.why == reason.why));
        if let Some(reason) = reasons.values().flatten().next().filter(is_common) {
            stalls.push(stall(goal, reason.clone(), true, Vec::new()));
        } else {
            let mut held_up = BTreeMap::new();
            for (first, rest) in ready {
                let Some(reason) = &reasons[&kind(first)] else { continue };
                held_up.extend(rest.chain([first]).map(|task| (task.id, reason)));
            }
            held_up.into_iter().for_each(|(id, reason)| add(&mut stalls, Subject::from(id), reason.clone()));
        }
        for (subject, step) in self.later_steps(goal) {
            if let Some(reason) = self.reason_of_step(goal, subject, step, workers) {
                add(&mut stalls, subject, reason);
            }
        }
        stalls
    }

    /// The steps besides production that nothing but a worker brings about.
    fn later_steps(&self, goal: &Goal) -> impl Iterator<Item = (Subject, Step)> {
        let finishing = [StateName::InReview, StateName::Merging].map(|state| self.tasks_of_in(goal.id, state));
        let mut tasks: Vec<_> = finishing.into_iter().flatten().collect();
        tasks.sort_unstable_by_key(|task| task.id);
        // An own agent's check brings its own worker.
        let tasks = tasks.into_iter().filter(|task| !self.is_being_checked(task));
        let of_tasks = tasks.filter_map(|task| Some((task.id.into(), self.step_of_task(task)?)));
        let own = self.step_of_goal(goal).map(|step| (goal.id.into(), step));
        // A person can judge a plan and a dispute, Merge brings its own worker, and a first trial holds nothing up.
        own.into_iter().chain(of_tasks).filter(move |(_, step)| match step {
            Step::JudgePlan | Step::Frame | Step::Deliver | Step::Prove => false,
            Step::Trial => goal.trial == Trial::Again,
            _ => true,
        })
    }

    fn reason_of_step(&self, goal: &Goal, subject: Subject, step: Step, workers: &[&WorkerView]) -> Option<Reason> {
        let model_of = |worker: &WorkerView, capacity: &Capacity| {
            let actor =
                Actor { person: worker.person.as_deref().map(Into::into), ..Actor::new(Rights::Worker, "", "") };
            self.model_for(subject, step, &actor, capacity)
        };
        let (mut delayed, mut unpriced) = (None, None);
        for worker in workers {
            let (status, capacity) = (&worker.status, &worker.status.capacity);
            let has_role = step.role().is_none_or(|role| capacity.roles.contains(&role));
            match model_of(worker, capacity).filter(|_| has_role) {
                Some(model) if self.lacks_price(goal, step, capacity, model.as_deref()) => {
                    unpriced = Some(lack_of_price(goal, capacity, model.as_deref()));
                }
                Some(_) if capacity.trouble.is_none() && !status.waits_for_slot => return None,
                Some(_) => delayed = Some(delay_of(worker)),
                // With no account ready it names no roles.
                None if has_role || capacity.roles.is_empty() => {
                    let would_do = |account: &&AccountStatus| {
                        let models = account.models.iter().cloned().map(ModelOffer::new).collect();
                        model_of(worker, &Capacity { models, ..capacity.clone() }).is_some()
                    };
                    let mut accounts = status.accounts.iter().filter(would_do);
                    delayed = delayed.or_else(|| accounts.find_map(|account| unreadiness_of(worker, account)));
                }
                None => {}
            }
        }
        delayed.or(unpriced).or_else(|| Some(self.lack_of_worker(goal, subject, step, workers)))
    }

    /// Why none of these would take the step, even at its best.
    fn lack_of_worker(&self, goal: &Goal, subject: Subject, step: Step, workers: &[&WorkerView]) -> Reason {
        use StallKind::*;
        // The worker for every canvas leaves a sample out.
        if self.sample && workers.is_empty() {
            return Reason::new(Unattended, "it is a sample, whose agents ended with their demo", NEW_DEMO);
        }
        let Some(role) = step.role().filter(|_| !workers.is_empty()) else {
            return Reason::new(Unattended, "no worker is connected", START_A_WORKER);
        };
        let takers = || workers.iter().map(|it| &it.status.capacity).filter(move |it| it.roles.contains(&role));
        let accounts = || workers.iter().flat_map(|worker| &worker.status.accounts);
        let offered: BTreeSet<&String> = takers().flat_map(|it| &it.models).map(|offer| &offer.model).collect();
        let is_judged = if step == Step::Produce || step == Step::Plan { Unattended } else { Asked };
        let assignee = match subject {
            Subject::Task(id) if step == Step::Produce => self.tasks[&id].routing.assignee.as_ref(),
            _ => None,
        };
        match (goal.policy.models.get(&role), assignee) {
            _ if accounts().next().is_none() && takers().next().is_none() => {
                Reason::new(is_judged, "the connected workers only check and merge", START_A_WORKER)
            }
            _ if takers().next().is_none() => Reason::new(
                is_judged,
                format!("no connected worker takes the {role} role"),
                format!("tandem worker --roles {role}"),
            ),
            (Some(pinned), _) if !offered.iter().any(|model| model::same(model, pinned)) => {
                let offered = if offered.is_empty() { "no named model".to_owned() } else { listed(offered) };
                let why = format!("its {role} is to be {pinned}, and the connected workers offer {offered}");
                Reason::new(Asked, why, format!("tandem goal --amend {} --model {role}=MODEL", goal.id))
            }
            (_, Some(assignee)) => Reason::new(
                Unattended,
                format!("it is only for {assignee}, which is no connected worker's owner, computer or model"),
                format!("tandem amend {subject} --assignee ''"),
            ),
            _ => Reason::new(
                Asked,
                format!("its {role} must be a model that had no hand in it, and no connected worker has one"),
                "tandem worker --model MODEL",
            ),
        }
    }
}

fn stall(goal: &Goal, Reason { kind, why, until, fix }: Reason, all_ready: bool, subjects: Vec<Subject>) -> Stall {
    Stall { goal: goal.id, all_ready, subjects, kind, why, until, fix }
}

/// What keeps every worker from the goal.
fn reason_of_goal(goal: &Goal) -> Option<Reason> {
    use StallKind::*;
    let id = goal.id;
    Some(match goal.paused {
        Some(Pause::Person) => Reason::new(Chosen, "its work is paused", format!("tandem resume {id}")),
        Some(Pause::Budget) => {
            Reason::new(Asked, "its budget is spent", format!("tandem goal --amend {id} --budget DOLLARS"))
        }
        None if !goal.running => {
            Reason::new(Chosen, "it is left to your own agents, and workers do not take it", format!("tandem run {id}"))
        }
        None if goal.has_red_base() => {
            Reason::new(Asked, "the check fails on its base, before any work", format!("tandem show {id}"))
        }
        None if goal.branch.is_none() && goal.need.is_some() => {
            Reason::new(Asked, "its branch could not be started", format!("tandem show {id}"))
        }
        None => return None,
    })
}

fn lack_of_price(goal: &Goal, capacity: &Capacity, model: Option<&str>) -> Reason {
    let why = format!("it has a budget, and {} has no price on {}", model.unwrap_or("the agent"), capacity.computer);
    Reason::new(StallKind::Asked, why, format!("tandem goal --amend {} --budget 0", goal.id))
}

/// For a worker that would take the step, but not now.
fn delay_of(worker: &WorkerView) -> Reason {
    let (computer, slots) = (&worker.status.capacity.computer, worker.status.slots);
    match &worker.status.capacity.trouble {
        Some(Trouble { message, until, .. }) => {
            let why = format!("the worker on {computer} rests after a fault ({})", quoted(message));
            Reason { until: Some(*until), ..Reason::new(StallKind::Asked, why, "tandem doctor") }
        }
        None => Reason::new(
            StallKind::Unattended,
            format!("it is in line for a slot on {computer}, which other canvases are using"),
            format!("tandem worker --slots {slots}"),
        ),
    }
}

fn unreadiness_of(worker: &WorkerView, account: &AccountStatus) -> Option<Reason> {
    let (computer, name) = (&worker.status.capacity.computer, &account.name);
    // A worker reads `config.toml` and tries a stopped account only when it starts.
    let restart = format!("tandem stop && tandem start --workers {}", worker.status.slots);
    let (why, until, fix) = match &account.state {
        _ if worker.status.is_capped() => {
            let spent = worker.status.computer_spend();
            let why = format!(
                "{computer} has spent {spent}, its cap until midnight, unless you raise `daily_spend` in config.toml"
            );
            (why, None, restart.as_str())
        }
        AccountState::Resting { until, message } => {
            (format!("{name} on {computer} rests ({})", quoted(message)), Some(*until), "tandem worker --agent ANOTHER")
        }
        AccountState::Stopped { message } => {
            (format!("{name} on {computer} is stopped ({})", quoted(message)), None, restart.as_str())
        }
        AccountState::Ready => return None,
    };
    Some(Reason { until, ..Reason::new(StallKind::Unattended, why, fix) })
}

fn quoted(message: &str) -> String {
    excerpt(message.trim().trim_end_matches('.'), QUOTED_CHARS_MAX)
}

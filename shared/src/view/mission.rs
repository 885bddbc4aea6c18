use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::task::latest;
use super::{Closeout, EarlierMission, ProposalVerdict, Remark, Shipped, TaskView};
use crate::*;

/// How many earlier tasks a planner is shown.
const PRECEDENTS: usize = 8;

/// All that a mission is given, besides the briefing and its dependencies' documents. It does not grow with the goal
/// for a step on one task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MissionView {
    pub lease: LeaseId,
    pub step: Step,
    pub subject: Subject,
    /// Canonical.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub model: Option<String>,
    pub goal: GoalId,
    pub goal_title: Text,
    pub brief: Brief,
    pub policy: Policy,
    /// The goal's branch now.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub branch: Option<Branch>,
    /// In a stack, the commit that prompts and a judge's instruction files come from, in place of the branch's start.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub trusted: Option<String>,
    pub settings: Arc<Settings>,
    /// With its open findings, its latest notes and a person's answers.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub task: Option<TaskView>,
    /// The task's saved or finished work.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub work: Option<Work>,
    /// What a producer's worktree should contain, in order: see [`Canvas::start_from`].
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub start_from: Vec<String>,
    /// For the delivery of a goal that no worker runs: the work to gather, in order.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub loose: Vec<(TaskId, Work)>,
    /// The moves of the branch that a revert takes back, oldest first.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub merges: Vec<Merge>,
    /// For a merge of several tasks: all of them, in order, from the mission's own.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub batch: Vec<Car>,
    /// For a merge: what other tasks have put on the branch since the work began, oldest first.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rivals: Vec<TaskMerge>,
    /// The commands to run, for the steps that check. A waiver leaves none.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub checks: Vec<Text>,
    /// When the own agent that completed the task stops waiting for those, if it waited as this mission began.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub awaited_until: Option<Timestamp>,
    /// A person has asked for new runs of its goal's checks.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rechecks: bool,
    /// The proofs to try without the work, or to run again on the whole goal.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proofs: Vec<ProofOrder>,
    /// What a review must answer, numbered from 1: the done condition, and then each constraint.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub criteria: Vec<Text>,
    /// The receipts that bear on the work as it is now, with their output.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipts: Vec<Receipt>,
    /// Why the latest attempts ended without finishing.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub setbacks: Vec<Text>,
    /// For a producer or a planner, the latest missions of the same step.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub earlier: Vec<EarlierMission>,
    /// How often the canvas's stored text has been blanked. No session is resumed across that.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub redactions: u32,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub dependencies: Vec<Shipped>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub memory: Vec<Memory>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rules: Vec<Arc<Rule>>,
    /// For a planner, the goal's unfinished, rejected and cancelled tasks. For a plan's judge, the proposed ones.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub plan: Vec<TaskView>,
    /// For a planner and a plan's judge.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub plan_account: super::PlanAccount,
    /// For a planner, the goal's done tasks.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub done: Vec<ProposalVerdict>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub precedents: Vec<Precedent>,
    /// For a step on a goal, its open findings. For one on a task, those that a person waived, not to be raised again.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub findings: Vec<Finding>,
    /// Every answer, message and amendment on its goal and on its task, oldest first.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub said: Vec<Remark>,
    /// For the auditor and the orchestrator, the goal's record so far.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub closeout: Option<Closeout>,
}

impl MissionView {
    /// The messages that a model has heard once it is given `said`.
    pub fn message_ids(&self) -> Vec<MessageId> {
        self.said.iter().filter_map(|remark| remark.message).collect()
    }
}

/// An earlier task like this goal: what it cost and what went wrong.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Precedent {
    pub id: TaskId,
    pub title: Text,
    pub difficulty: Difficulty,
    pub state: StateName,
    pub attempts: usize,
    pub cost: Cost,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub setbacks: Vec<Text>,
}

fn setbacks<'a>(missions: impl IntoIterator<Item = &'a PastMission>) -> Vec<Text> {
    let is_setback = |mission: &&PastMission| !matches!(mission.ending, Ending::Finished | Ending::Question);
    let unfinished = missions.into_iter().filter(is_setback).filter(|mission| !mission.reason.is_empty());
    latest(&unfinished.map(|mission| mission.reason.excerpt(2_000)).collect::<Vec<_>>()).to_vec()
}

impl Canvas {
    pub fn mission_view(&self, lease: &Lease) -> Result<MissionView, Refusal> {
        let Grant { id, subject, step, model, .. } = lease.grant.clone();
        let (goal, trail) = (self.goal_of(subject)?, self.trail(subject)?);
        let everywhere = [LockPath::from("**".to_owned())];
        let mut view = MissionView {
            lease: id,
            step,
            subject,
            model,
            goal: goal.id,
            goal_title: goal.title.clone(),
            brief: goal.brief.clone(),
            policy: goal.policy.clone(),
            branch: goal.branch.clone(),
            trusted: goal.trusted.clone(),
            settings: self.settings.clone(),
            task: None,
            work: None,
            start_from: Vec::new(),
            loose: if step == Step::Deliver { self.loose_work(goal) } else { Vec::new() },
            merges: Vec::new(),
            batch: lease.grant.batch().iter().filter_map(|id| self.car_of(&self.tasks[id])).collect(),
            rivals: Vec::new(),
            checks: self.checks_of_mission(&lease.grant)?,
            awaited_until: None,
            rechecks: goal.rechecks_after.is_some(),
            proofs: self.proofs_of_mission(&lease.grant),
            criteria: self.criteria_of(&lease.grant),
            receipts: self.current_receipts(subject, goal, trail),
            setbacks: setbacks(&trail.missions),
            earlier: self.earlier_missions(&lease.grant, trail),
            redactions: self.redactions,
            dependencies: Vec::new(),
            memory: Vec::new(),
            rules: self.rules_for(&everywhere),
            plan: Vec::new(),
            plan_account: Default::default(),
            done: Vec::new(),
            precedents: Vec::new(),
            findings: Vec::new(),
            said: self.said_to_mission(&lease.grant)?,
            closeout: None,
        };
        match subject {
            Subject::Task(id) => self.add_task(&mut view, self.task(id)?),
            Subject::Goal(_) => self.add_goal(&mut view, goal),
        }
        if let (Subject::Task(id), Step::Check | Step::Integrate) = (subject, step) {
            let until = self.task(id)?.own_check.as_ref().map(|check| check.until);
            view.awaited_until = until.filter(|until| lease.since < *until);
        }
        self.keep_from_judges(&lease.grant, &mut view.memory);
        Ok(view)
    }

    /// The receipts of the commit at hand or made since it was, and those that an open finding rests on. Of runs that
    /// ended alike, only the last.
    fn current_receipts(&self, subject: Subject, goal: &Goal, trail: &Trail) -> Vec<Receipt> {
        let commit = match subject {
            Subject::Task(id) => self.tasks[&id].work.as_ref().map(|work| &work.commit),
            Subject::Goal(_) => goal.branch.as_ref().map(|branch| &branch.head),
        };
        // A claim that was given back after a failed check has a lower number than that check's lease.
        let produced = trail.missions.iter().rposition(|mission| mission.step == Step::Produce);
        let last_before = produced.and_then(|at| trail.missions[..=at].iter().map(|mission| mission.lease).max());
        let is_cited = |receipt: &Receipt| {
            let id = receipt.id.to_string();
            trail.open_findings().any(|finding| {
                let mut words = finding.objection.text.split(|c: char| !c.is_alphanumeric() && c != '-');
                finding.dispute.as_ref().is_some_and(|it| it.receipt == Some(receipt.id))
                    || words.any(|word| word == id)
            })
        };
        let (mut current, mut endings) = (Vec::new(), Vec::new());
        for receipt in trail.receipts.iter().rev() {
            let Some(run) = receipt.fact.run() else { continue };
            let is_since = last_before.is_some() && receipt.lease > last_before;
            let is_without = matches!(&receipt.fact, Fact::Proof(it) if it.stage == ProofStage::WithoutWork);
            let ending = (&run.command, &run.commit, run.exit_code, is_without);
            if is_cited(receipt) || (is_since || Some(&run.commit) == commit) && !endings.contains(&ending) {
                current.insert(0, receipt.clone());
                endings.push(ending);
            }
        }
        latest(&current).to_vec()
    }

    /// Leaves out what was noted since work on the task began, so that its producer cannot write to its judges.
    pub(super) fn keep_from_judges(&self, grant: &Grant, memory: &mut Vec<Memory>) {
        if !grant.step.role().is_some_and(Role::reviews) {
            return;
        }
        let tasks: Vec<&Arc<Task>> = match grant.subject {
            Subject::Task(id) => self.tasks.get(&id).into_iter().collect(),
            Subject::Goal(id) => self.tasks_of(id).collect(),
        };
        let began = tasks.iter().filter_map(|task| task.trail.missions.first()).map(|mission| mission.since).min();
        memory.retain(|memory| began.is_none_or(|began| memory.at < began));
    }

    /// Commits that work on this task should contain: its goal's branch, what its dependencies delivered elsewhere,
    /// and its own saved work.
    pub fn start_from(&self, task: &Task) -> Vec<String> {
        let goal = &*self.goals[&task.goal];
        let parents = || self.parent_of(goal).filter(|parent| parent.is_open() && parent.running)?.branch.as_ref();
        let head = goal.branch.as_ref().filter(|_| goal.running).or_else(parents).map(|branch| &branch.head);
        let dependencies =
            self.foundations(task).into_iter().filter_map(|dependency| match &self.goals[&dependency.goal].delivery {
                _ if dependency.merges.is_empty() => dependency.own_commit(),
                _ if self.stands_on(goal, dependency.goal) => None,
                Some(Delivery::Landed { commit }) if dependency.goal != task.goal => Some(commit),
                _ => None,
            });
        let own = if goal.running { task.work.as_ref().map(|work| &work.commit) } else { task.own_commit() };
        let mut commits: Vec<String> = Vec::new();
        for commit in head.into_iter().chain(dependencies).chain(&task.bring_in).chain(own) {
            if !commits.contains(commit) {
                commits.push(commit.clone());
            }
        }
        commits
    }

    /// A task's dependencies. One that changed no file passes on its own.
    fn foundations(&self, task: &Task) -> Vec<&Task> {
        let (mut ids, mut found) = (task.spec.depends_on.clone(), Vec::new());
        let mut seen: std::collections::HashSet<TaskId> = ids.iter().copied().collect();
        while let Some(dependency) = ids.get(found.len()).and_then(|id| self.tasks.get(id)) {
            if dependency.latest_work().is_none() {
                ids.extend(dependency.spec.depends_on.iter().filter(|id| seen.insert(**id)));
            }
            found.push(&**dependency);
        }
        found
    }

    fn add_task(&self, view: &mut MissionView, task: &Task) {
        let changed = task.work.iter().flat_map(|work| &work.files).cloned().map(LockPath::from);
        let mut files: Vec<LockPath> = task.locks().cloned().chain(changed).collect();
        view.memory =
            self.memory_for(&files, Some(&format!("{} {} {}", task.spec.title, task.spec.done_when, task.spec.body)));
        if files.is_empty() {
            files.push("**".to_owned().into());
        }
        view.rules = self.rules_for(&files);
        let mut shown = self.task_view(task);
        // What went wrong before the work was last handed in has been answered.
        let is_answer = |mission: &PastMission| mission.step == Step::Produce && mission.ending == Ending::Finished;
        let missions = &task.trail.missions;
        if let Some(answer) = missions.iter().rposition(is_answer) {
            shown.notes.retain(|note| note.kind != NoteKind::Fix || note.at >= missions[answer].until);
            view.setbacks = setbacks(&missions[answer + 1..]);
        }
        view.task = Some(shown);
        view.work = task.work.as_deref().cloned();
        view.start_from = self.start_from(task);
        view.findings =
            task.trail.findings.iter().filter(|finding| finding.status == FindingStatus::Waived).cloned().collect();
        let dependencies = task.spec.depends_on.iter().filter_map(|id| self.tasks.get(id));
        view.dependencies = dependencies.map(|task| Shipped::of(task, 2_000)).collect();
        if view.step == Step::Revert {
            view.merges = task.standing_merges().to_vec();
        } else if view.step == Step::Integrate {
            view.rivals = self.rivals_of(task);
        }
    }

    fn add_goal(&self, view: &mut MissionView, goal: &Goal) {
        view.findings = goal.trail.open_findings().cloned().collect();
        let tasks = || self.tasks_of(goal.id);
        match view.step {
            Step::Plan => {
                view.plan = tasks().filter(|task| task.state != State::Done).map(|task| self.task_view(task)).collect();
                view.done =
                    tasks().filter(|task| task.state == State::Done).map(|task| ProposalVerdict::of(task)).collect();
                view.memory = self.memory_for(&[], None);
                view.precedents = self.precedents(goal);
                view.plan_account = self.plan_account(goal);
            }
            Step::JudgePlan => {
                view.plan_account = self.plan_account(goal);
                view.plan =
                    tasks().filter(|task| task.state == State::Proposed).map(|task| self.task_view(task)).collect();
            }
            Step::Trial | Step::Prove | Step::Deliver => {}
            _ => view.closeout = Some(self.closeout(goal)),
        }
    }

    /// The recently finished tasks whose titles share the most words with the brief.
    fn precedents(&self, goal: &Goal) -> Vec<Precedent> {
        let brief = format!("{} {} {}", goal.title, goal.brief.intent, goal.brief.outcome).to_lowercase();
        let likeness = |task: &Task| {
            let title = task.spec.title.to_lowercase();
            title.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3 && brief.contains(word)).count()
        };
        let earlier =
            self.recently_finished().take(2_000).filter(|task| task.goal != goal.id && !task.trail.missions.is_empty());
        let mut similar: Vec<_> =
            earlier.map(|task| (likeness(task), task)).filter(|(likeness, _)| *likeness > 0).collect();
        similar.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
        let precedent = |(_, task): (usize, &Arc<Task>)| Precedent {
            id: task.id,
            title: task.spec.title.clone(),
            difficulty: task.routing.difficulty,
            state: task.state.name(),
            attempts: task.trail.missions.iter().filter(|mission| mission.step == Step::Produce).count(),
            cost: self.cost_of_task(task),
            setbacks: setbacks(&task.trail.missions)
                .iter()
                .chain(task.trail.findings.iter().map(|finding| &finding.objection.text))
                .take(3)
                .map(|text| text.excerpt(200))
                .collect(),
        };
        similar.into_iter().take(PRECEDENTS).map(precedent).collect()
    }
}

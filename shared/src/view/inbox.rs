use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// One thing that waits for a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InboxItem {
    pub subject: Subject,
    pub goal: GoalId,
    pub title: Text,
    pub since: Timestamp,
    /// About how many tasks it holds up.
    pub blocks: u32,
    /// For a merge: files that land though no task planned them, and changes that do not.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub surprises: Vec<super::TaskSurprises>,
    /// For a plan: what it assumes and how it has changed. For a merge: why a planner added nothing.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub plan: super::PlanAccount,
    #[serde(flatten)]
    pub ask: Ask,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ask {
    /// Answered by `Approve`, `Reject` or `Amend`, or in words by `SendBack`.
    Plan { proposed: u32 },
    /// Answered by `Retry`; a dispute by `Settle`; a failing check also by `Waive`.
    Need { need: Need },
    /// A result waits for `Accept` or `SendBack`.
    Accept,
    /// No connected worker has a model that may judge it. Answered by connecting one, or by `Waive`.
    NoReviewer {
        hurdle: Hurdle,
        unknown_producer: bool,
        /// The role that it needs, if no connected worker takes that at all.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        untaken: Option<Role>,
    },
    /// A step waits for the model that the goal binds to its role, which no connected worker offers. Answered by
    /// connecting one, or by `AmendGoal`.
    NoModel { role: Role, model: String },
    /// The goal has a budget, and a step waits because its model has no price on that computer. Answered by giving the
    /// account one, or by `AmendGoal`.
    NoPrice { computer: String, model: Option<String> },
    /// Answered by amending or cancelling the task, or undoing the dependency's end.
    BrokenDependency { dependency: TaskId, state: StateName },
    /// Answered by `Amend`, `SendBack` or `Dismiss`.
    Flag { flag: Flag },
    /// A done task's proof fails on the whole goal. Answered by `SendBack`, by `Waive` to accept it as superseded, or
    /// by `Retry` to run it again.
    BrokenProof { detail: Text },
    /// A finished goal has open findings and no task to correct them. Answered by adding one, `Settle` or `Waive`.
    Findings,
    /// The goal reached its budget. Answered by raising it with `AmendGoal`.
    Budget,
    /// A worker rests because its computer failed it. Its owner puts that right, and it tries again by itself.
    WorkerTrouble { computer: String, message: String },
    /// The goal's branch is ready for `Merge`.
    Merge,
    /// The goal has ended with nothing to merge. Answered by `Close`, or in words by `SendBack`.
    NothingToDo {
        #[serde(default, skip_serializing_if = "crate::is_default")]
        why: Vec<Text>,
    },
    /// Three runs in a row failed, the last of them this goal. Answered by `SteerSchedule`.
    SchedulePaused { schedule: ScheduleId },
    /// The goal's issue has changed. Answered by `RuleOnIssue`.
    Issue {
        news: u32,
        about: Text,
        /// As missions would get it. A closing has none.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        text: Text,
        /// It is the issue's own text, and nothing is planned without it.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        withheld: bool,
    },
    /// Answered by `AcceptRule` or `DropRule`.
    Rule { rule: Rule },
}

impl InboxItem {
    /// A suggested rule is listed, but nothing waits for it.
    pub fn is_counted(&self) -> bool {
        !matches!(self.ask, Ask::Rule { .. })
    }
}

impl Canvas {
    /// Everything that waits for a person, the most blocking first. `fleet` is what the connected workers offer.
    pub fn inbox(&self, fleet: &[Capacity]) -> Vec<InboxItem> {
        let mut items = Vec::new();
        for goal in self.active_goals() {
            let counts = self.counts_of(goal.id);
            let first_proposed = || self.tasks_of_in(goal.id, StateName::Proposed).next().map(|task| task.since);
            let last_change = || self.trails_of(goal).filter_map(|(_, trail)| Some(trail.missions.last()?.until)).max();
            for (ask, blocks) in self.asks_of_goal(goal, counts, fleet) {
                let since = if matches!(ask, Ask::Plan { .. }) { first_proposed() } else { last_change() };
                let (title, since) = (goal.title.clone(), since.unwrap_or(goal.created_at));
                let surprises = if ask == Ask::Merge { self.surprises_of(goal.id) } else { Vec::new() };
                let has_account = matches!(ask, Ask::Plan { .. } | Ask::Merge);
                let plan = if has_account { self.plan_account(goal) } else { Default::default() };
                let subject = goal.id.into();
                items.push(InboxItem { subject, goal: goal.id, title, since, blocks, surprises, plan, ask });
            }
            items
                .extend(goal.issue.iter().flat_map(|issue| issue.news.iter().map(|news| news_item(goal, issue, news))));
        }
        items.extend(self.troubles(fleet));
        items.extend(self.schedules.values().filter_map(|schedule| paused_by_failures(schedule)));
        let mut ask = |task: &Task, ask: Ask| {
            let blocks = match ask {
                Ask::Rule { .. } => 0,
                // It holds up the merge, and none of the tasks that came after it.
                Ask::BrokenProof { .. } => 1,
                _ => task.chain + 1,
            };
            let title = task.spec.title.clone();
            items.push(InboxItem {
                subject: task.id.into(),
                goal: task.goal,
                title,
                since: task.since,
                blocks,
                surprises: Vec::new(),
                plan: Default::default(),
                ask,
            });
        };
        for task in self.tasks_in(StateName::NeedsYou) {
            task.state
                .need()
                .filter(|need| need.cause != Cause::Locks)
                .into_iter()
                .for_each(|need| ask(task, Ask::Need { need: need.clone() }));
        }
        for task in self.tasks_in(StateName::InReview).filter(|task| task.trail.lease.is_none()) {
            match self.hurdle_of_task(task) {
                Some(Hurdle::Acceptance) => ask(task, Ask::Accept),
                Some(hurdle) if self.lacks_judge(task.id.into(), hurdle, fleet) => {
                    let unknown_producer = task.trail.producers().any(|mission| mission.model.is_none());
                    ask(task, Ask::NoReviewer { hurdle, unknown_producer, untaken: untaken_role(hurdle, fleet) });
                }
                _ => {}
            }
        }
        for task in self.stranded() {
            for ended in task.spec.depends_on.iter().filter_map(|id| self.tasks.get(id)) {
                let state = match ended.state {
                    State::Rejected => StateName::Rejected,
                    State::Cancelled => StateName::Cancelled,
                    State::Done if !ended.merges.is_empty() && self.goals[&ended.goal].was_dropped() => {
                        StateName::Cancelled
                    }
                    _ => continue,
                };
                ask(task, Ask::BrokenDependency { dependency: ended.id, state });
            }
        }
        for task in self.index.flagged.iter().map(|id| &self.tasks[id]).filter(|task| self.goals[&task.goal].is_open())
        {
            for flag in &task.flags {
                match flag.kind {
                    FlagKind::ProofBroken if !task.awaits_proof_ruling() => {}
                    FlagKind::ProofBroken => ask(task, Ask::BrokenProof { detail: flag.detail.clone() }),
                    _ => ask(task, Ask::Flag { flag: flag.clone() }),
                }
            }
        }
        for rule in self.rules.values().filter(|rule| !rule.accepted) {
            rule.from
                .and_then(|id| self.tasks.get(&id))
                .into_iter()
                .for_each(|task| ask(task, Ask::Rule { rule: (**rule).clone() }));
        }
        self.join_missing_reviews(&mut items);
        items.sort_by_key(|item| (Reverse(item.blocks), item.since));
        items
    }

    /// Tasks that lack a reviewer for one reason are one item, on their goal.
    fn join_missing_reviews(&self, items: &mut Vec<InboxItem>) {
        let mut joined: Vec<InboxItem> = Vec::new();
        for item in items.extract_if(.., |item| matches!(item.ask, Ask::NoReviewer { .. })) {
            match joined.iter_mut().find(|first| first.goal == item.goal && first.ask == item.ask) {
                Some(first) => {
                    (first.subject, first.title) = (item.goal.into(), self.goals[&item.goal].title.clone());
                    (first.blocks, first.since) = (first.blocks + item.blocks, first.since.min(item.since));
                }
                None => joined.push(item),
            }
        }
        items.append(&mut joined);
    }

    /// One item for each trouble, on the first goal that has work for workers.
    fn troubles(&self, fleet: &[Capacity]) -> Vec<InboxItem> {
        let has_work = |goal: &&std::sync::Arc<Goal>| {
            goal.running
                && (self.counts_of(goal.id).open() > 0
                    || self.step_of_goal(goal).is_some()
                    || goal.trail.lease.is_some())
        };
        let item = |capacity: &Capacity| {
            let (Trouble { message, since, .. }, goal) =
                (capacity.trouble.clone()?, self.active_goals().find(has_work)?);
            let ask = Ask::WorkerTrouble { computer: capacity.computer.clone(), message };
            let (title, blocks) = (goal.title.clone(), self.counts_of(goal.id).open().max(1));
            let (surprises, plan) = Default::default();
            Some(InboxItem { subject: goal.id.into(), goal: goal.id, title, since, blocks, surprises, plan, ask })
        };
        let mut items: Vec<InboxItem> = fleet.iter().filter_map(item).collect();
        items.dedup_by(|one, other| one.ask == other.ask);
        items
    }

    fn asks_of_goal(&self, goal: &Goal, counts: Counts, fleet: &[Capacity]) -> Vec<(Ask, u32)> {
        let mut asks = Vec::new();
        if counts.proposed > 0 && !goal.is_being_revised() {
            asks.push((Ask::Plan { proposed: counts.proposed }, counts.proposed));
        }
        if goal.paused == Some(Pause::Budget) {
            asks.push((Ask::Budget, counts.open().max(1)));
        }
        for (&role, model) in &goal.policy.models {
            if lacks_model(goal, role, fleet) && self.waiting_steps(goal).any(|(_, step)| step.role() == Some(role)) {
                asks.push((Ask::NoModel { role, model: model.clone() }, counts.open().max(1)));
            }
        }
        asks.extend(self.wanted_price(goal, fleet).map(|ask| (ask, counts.open().max(1))));
        if let Some(need) = &goal.need {
            asks.push((Ask::Need { need: need.clone() }, counts.open().max(1)));
        } else if self.has_nothing_to_do(goal) {
            asks.push((Ask::NothingToDo { why: self.why_nothing_to_do(goal) }, 1));
        } else if goal.running
            && counts.open() == 0
            && counts.done > 0
            && goal.trail.lease.is_none()
            && !goal.is_being_revised()
        {
            match self.hurdle_of_goal(goal) {
                _ if self.awaited_by(goal).is_some() => {}
                // With no worker there, the one that Merge brings runs the proofs.
                _ if !fleet.is_empty() && goal.paused.is_none() && self.step_of_goal(goal) == Some(Step::Prove) => {}
                Some(_) if self.step_of_goal(goal).is_none() => asks.push((Ask::Findings, 1)),
                Some(hurdle) if self.lacks_judge(goal.id.into(), hurdle, fleet) => {
                    asks.push((
                        Ask::NoReviewer { hurdle, unknown_producer: false, untaken: untaken_role(hurdle, fleet) },
                        1,
                    ));
                }
                None if self.is_settled(goal) && !self.is_merge_awaited(goal) => {}
                None if self.may_merge(goal).is_ok() && goal.is_undelivered() => asks.push((Ask::Merge, 1)),
                _ => {}
            }
        } else if !goal.running && counts.open() == 0 && goal.is_undelivered() && self.is_mergeable(goal) {
            asks.push((Ask::Merge, 1));
        }
        asks
    }

    /// The steps that a worker could take now.
    pub(super) fn waiting_steps(&self, goal: &Goal) -> impl Iterator<Item = (Subject, Step)> {
        let step = |task: &Task| match task.state {
            State::Approved => self.waiting_on(task).next().is_none().then_some(Step::Produce),
            _ => self.step_of_task(task),
        };
        let own = self.step_of_goal(goal).map(|step| (goal.id.into(), step));
        let steps = own
            .into_iter()
            .chain(self.open_tasks_of(goal.id).filter_map(move |task| Some((task.id.into(), step(task)?))));
        steps.take_while(|_| goal.running && goal.paused.is_none())
    }

    /// For the first step that workers would take, and none has a price for.
    fn wanted_price(&self, goal: &Goal, fleet: &[Capacity]) -> Option<Ask> {
        let has_gap = |capacity: &Capacity| capacity.unpriced || capacity.models.iter().any(|offer| offer.unpriced);
        goal.policy.budget_cents.filter(|_| fleet.iter().any(has_gap))?;
        let worker = Actor::new(Rights::Worker, "", "");
        self.waiting_steps(goal).find_map(|(subject, step)| {
            let mut ask = None;
            for capacity in
                fleet.iter().filter(|capacity| step.role().is_some_and(|role| capacity.roles.contains(&role)))
            {
                match self.model_for(subject, step, &worker, capacity) {
                    Some(model) if self.lacks_price(goal, step, capacity, model.as_deref()) => {
                        ask = Some(Ask::NoPrice { computer: capacity.computer.clone(), model });
                    }
                    Some(_) => return None,
                    None => {}
                }
            }
            ask
        })
    }

    fn lacks_judge(&self, subject: Subject, hurdle: Hurdle, fleet: &[Capacity]) -> bool {
        let Some((step, role)) = hurdle.step().and_then(|step| Some((step, step.role()?))) else { return false };
        if self.goal_of(subject).is_ok_and(|goal| lacks_model(goal, role, fleet)) {
            return false;
        }
        let worker = Actor::new(Rights::Worker, "", "");
        !fleet.iter().any(|capacity| {
            capacity.roles.contains(&role) && self.model_for(subject, step, &worker, capacity).is_some()
        })
    }
}

fn paused_by_failures(schedule: &Schedule) -> Option<InboxItem> {
    let goal = schedule.last.filter(|_| schedule.paused == Some(SchedulePause::Failures))?.goal;
    let (title, ask) = (schedule.terms.title.clone(), Ask::SchedulePaused { schedule: schedule.id });
    let (surprises, plan) = Default::default();
    Some(InboxItem { subject: goal.into(), goal, title, since: schedule.since, blocks: 1, surprises, plan, ask })
}

fn news_item(goal: &Goal, issue: &Issue, IssueNews { number, at, part }: &IssueNews) -> InboxItem {
    let withheld = issue.withheld && part.key == ISSUE_TEXT;
    let about = match withheld {
        true => "The issue was edited after it was labelled. Let this text in to have it planned, or dismiss it to close the goal.".into(),
        false => part.about.clone(),
    };
    let ask = Ask::Issue { news: *number, about, text: part.text.clone(), withheld };
    let (title, blocks, (surprises, plan)) = (goal.title.clone(), u32::from(withheld), Default::default());
    InboxItem { subject: goal.id.into(), goal: goal.id, title, since: *at, blocks, surprises, plan, ask }
}

fn untaken_role(hurdle: Hurdle, fleet: &[Capacity]) -> Option<Role> {
    hurdle.step()?.role().filter(|role| !fleet.iter().any(|capacity| capacity.roles.contains(role)))
}

/// Whether workers take this role, and none has the model that the goal binds to it. One that rests takes no role.
fn lacks_model(goal: &Goal, role: Role, fleet: &[Capacity]) -> bool {
    let takers = || fleet.iter().filter(|capacity| capacity.roles.contains(&role));
    let is_offered =
        |bound: &str| takers().flat_map(|capacity| &capacity.models).any(|offer| model::same(bound, &offer.model));
    takers().next().is_some() && goal.policy.models.get(&role).is_some_and(|bound| !is_offered(bound))
}

impl Goal {
    /// No delivery is under way, and none holds its present head.
    pub(super) fn is_undelivered(&self) -> bool {
        match self.delivery {
            Some(Delivery::Published { .. }) => {
                self.delivered_head.as_ref() != self.branch.as_ref().map(|branch| &branch.head)
            }
            _ => self.delivery.is_none(),
        }
    }
}

//! Starting, running, pausing and ending a goal.

use super::{Answer, Draft};
use crate::*;

impl Canvas {
    /// A checkout or a remote.
    pub fn has_repository(&self) -> bool {
        self.repository.is_some() || self.remote.is_some()
    }

    pub(super) fn may_run(&self) -> Result<(), Refusal> {
        if self.has_repository() {
            return Ok(());
        }
        Err(Refusal::conflict("Workers need a git repository, and this canvas has none. Run `tandem init` inside one."))
    }

    pub(super) fn may_resume(&self, goal: &Goal) -> Result<(), Refusal> {
        if !self.is_over_budget(goal) {
            return Ok(());
        }
        Err(Refusal::conflict(format!(
            "{} has cost {}, which is its whole budget. Raise the budget, and it goes on.",
            goal.id,
            self.cost_of_goal(goal)
        )))
    }
}

/// The title of a goal that was given none. A job's has to fit in a commit's subject.
pub(super) fn title_from(intent: &str, is_job: bool) -> Text {
    let line = intent.trim().lines().next().unwrap_or_default();
    if is_job { text::excerpt(line.trim(), 60) } else { text::excerpt(line, 80) }.into()
}

impl Draft {
    pub(super) fn new_goal(&mut self, title: Option<Text>, brief: Brief, policy: Option<Policy>, plan: bool) -> Answer {
        let title = title.filter(|title| !title.is_blank()).unwrap_or_else(|| title_from(&brief.intent, false));
        limits::given(if plan { "intent" } else { "title" }, &title, limits::TITLE_BYTES)?;
        let brief = checked_brief(brief)?;
        let usual = || Policy::of_new_goal(&self.canvas.settings, plan);
        let policy = self.checked_policy(None, policy.unwrap_or_else(usual))?;
        let goal = self.next_goal();
        self.emit(Event::GoalCreated { goal, title, brief, policy, governed: plan, job: false, source: None });
        if plan {
            self.run_goal(goal, None)?;
            self.emit(Event::PlanWanted { goal });
        }
        Ok(Reply::Planned { goal, tasks: Vec::new(), warnings: Vec::new() })
    }

    pub(super) fn amend_goal(&mut self, amendment: &GoalAmendment) -> Answer {
        let id = amendment.id;
        let goal = self.open_goal(id)?;
        let GoalTerms { mut title, brief, policy } = amendment.applied_to(&goal.terms())?;
        // A title that only quotes the intent would go on giving every mission the old one.
        if title == goal.title && title == title_from(&goal.brief.intent, goal.job) && !brief.intent.is_blank() {
            title = title_from(&brief.intent, goal.job);
        }
        limits::given("title", &title, limits::TITLE_BYTES)?;
        let brief = amendment.brief.as_ref().map(|_| checked_brief(brief)).transpose()?;
        let brief = brief.filter(|brief| *brief != goal.brief);
        let revised = brief.is_some();
        if revised || title != goal.title {
            self.emit(Event::GoalAmended { goal: id, title, brief });
        }
        if revised {
            self.tell_of_brief(id, &goal.brief);
            self.reword_job(&goal)?;
        }
        if revised && goal.governed {
            self.emit(Event::PlanWanted { goal: id });
        }
        if amendment.policy.is_some() {
            self.set_policy(&goal, policy)?;
        }
        Ok(Reply::Done)
    }

    pub(super) fn set_policy(&mut self, goal: &Goal, policy: Policy) -> Result<(), Refusal> {
        let policy = self.checked_policy(Some(goal), policy)?;
        if policy == goal.policy {
            return Ok(());
        }
        if let Some(cents) = policy.budget_cents.filter(|_| policy.budget_cents != goal.policy.budget_cents) {
            self.check_budget(goal, cents)?;
        }
        let new_base =
            policy.base.clone().filter(|base| goal.branch.as_ref().is_some_and(|branch| branch.base != *base));
        let has_new_parent = policy.after != goal.policy.after;
        self.emit(Event::PolicySet { goal: goal.id, policy });
        match new_base.filter(|_| goal.footing.is_none()) {
            Some(base) => self.change_base(goal, base),
            None if has_new_parent => self.change_parent(goal),
            None => {}
        }
        self.follow_budget(goal.id.into());
        Ok(())
    }

    fn check_budget(&self, goal: &Goal, cents: u64) -> Result<(), Refusal> {
        let (budget, spent) = (Cost::of_cents(cents), self.canvas.cost_of_goal(goal));
        if spent.micros == 0 || budget.micros > spent.micros {
            return Ok(());
        }
        Err(Refusal::invalid(format!(
            "{} has cost {spent} already, so {budget} leaves it nothing. Set a higher budget, or none.",
            goal.id
        )))
    }

    pub(super) fn checked_policy(&self, goal: Option<&Goal>, mut policy: Policy) -> Result<Policy, Refusal> {
        goal.map(|goal| super::issue::check_gate(goal, policy.gate)).transpose()?;
        policy.models.retain(|_, model| !model.trim().is_empty());
        policy.models.values().try_for_each(|model| limits::name("models", model))?;
        policy.base = policy.base.filter(|base| !base.trim().is_empty());
        policy.base.as_deref().map(branch_name).transpose()?;
        policy = self.canvas.with_checked_parent(goal, policy)?;
        let folder = self
            .paths(policy.folder.filter(|folder| !folder.trim().is_empty()).as_slice())
            .map_err(|refusal| refusal.within("folder"))?;
        policy.folder = folder.into_iter().map(String::from).find(|folder| folder != "**");
        policy.specs = self
            .paths(&policy.specs)
            .map_err(|refusal| refusal.within("specs"))?
            .into_iter()
            .map(String::from)
            .collect();
        if let (Some(producer), Some(reviewer)) =
            (policy.models.get(&Role::Producer), policy.models.get(&Role::Reviewer))
            && policy.review
            && !policy.same_model
            && model::same(producer, reviewer)
        {
            return Err(Refusal::invalid(
                "The producer and the reviewer are the same model. Choose another for one of them.",
            ));
        }
        Ok(policy)
    }

    pub(super) fn run_goal(&mut self, id: GoalId, review: Option<bool>) -> Answer {
        let goal = self.open_goal(id)?;
        self.canvas.may_run()?;
        let policy = goal.policy.clone();
        self.set_policy(
            &goal,
            match review {
                Some(false) => Policy { review: false, audit: false, orchestrate: false, ..policy },
                Some(true) => Policy { review: true, ..policy },
                None if goal.running || goal.governed => policy,
                None => policy.or_reviewed_at(self.canvas.settings.review),
            },
        )?;
        if !goal.running {
            self.emit(Event::GoalRun { goal: id });
        } else if goal.branch.is_none() && goal.need.is_some() {
            self.emit(Event::GoalRetried { goal: id });
        }
        Ok(Reply::Done)
    }

    pub(super) fn pause(&mut self, id: GoalId) -> Answer {
        match self.open_goal(id)?.paused {
            Some(_) => Ok(Reply::Done),
            None => self.done(Event::GoalPaused { goal: id, why: Pause::Person }),
        }
    }

    pub(super) fn resume_goal(&mut self, id: GoalId) -> Answer {
        let goal = self.open_goal(id)?;
        self.canvas.may_resume(&goal)?;
        if goal.paused.is_some() { self.done(Event::GoalResumed { goal: id }) } else { Ok(Reply::Done) }
    }

    pub(super) fn retry_goal(&mut self, ruling: &Ruling, decision: DecisionKind) -> Answer {
        let goal = self.rule_on_goal(ruling, decision)?;
        if goal.need.is_none() {
            return Err(Refusal::conflict(format!("{} itself does not need you. Name the task that does.", goal.id)));
        }
        if goal.has_red_base() {
            self.retry_base(goal.id.into());
            return Ok(Reply::Done);
        }
        self.emit(Event::GoalRetried { goal: goal.id });
        if let Some(question) = goal.need.as_ref().filter(|need| need.cause == Cause::Question) {
            self.tell_of_answer(goal.id, &question.detail, &ruling.reason);
        }
        let merge_asked = goal.trail.decisions.iter().any(|decision| decision.kind == DecisionKind::Merge);
        let unchanged = goal.trail.missions.last().is_some_and(|mission| mission.step == Step::Deliver);
        if merge_asked && unchanged && self.canvas.may_merge(&goal).is_ok() {
            self.request_delivery(goal.id);
        }
        Ok(Reply::Done)
    }

    pub(super) fn close(&mut self, ruling: &Ruling) -> Answer {
        let goal = self.rule_on_goal(ruling, DecisionKind::Closed)?;
        if self.canvas.counts_of(goal.id).open() > 0 || goal.trail.open_findings().next().is_some() {
            limits::given("reason", &ruling.reason, limits::TEXT_BYTES).map_err(|_| {
                Refusal::invalid(format!("{} still has open work. Give a reason to close it early.", goal.id))
            })?;
        }
        self.end_goal(goal.id, GoalState::Closed)
    }

    /// Ends a goal. What was open stays listed in its closeout, as residuals.
    pub(super) fn end_goal(&mut self, goal: GoalId, state: GoalState) -> Answer {
        self.revoke(goal.into(), "The goal ended.");
        let open: Vec<_> = self.canvas.open_tasks_of(goal).cloned().collect();
        for task in &open {
            self.revoke(task.id.into(), "Its goal ended.");
            self.move_task(task.id, if task.reverting { State::Done } else { State::Cancelled });
            if state != GoalState::Cancelled {
                let left = if task.reverting { "Not reverted" } else { "Not done" };
                self.residual(task.id, format!("{left}: {}\n\nDone when: {}", task.spec.title, task.spec.done_when));
            }
        }
        for finding in self.open_findings(goal.into()).iter().filter(|_| state != GoalState::Cancelled) {
            self.waive_finding(&Ruling::on(goal).because("the goal ended first."), finding);
        }
        self.emit(Event::GoalEnded { goal, state });
        self.write_closeout(goal);
        Ok(Reply::affected(open.iter().map(|task| task.id).collect()))
    }

    pub(super) fn write_closeout(&mut self, goal: GoalId) {
        let hash = text::fingerprint(&self.canvas.closeout(&self.canvas.goals[&goal]));
        self.emit(Event::CloseoutWritten { goal, hash });
    }
}

pub(super) fn checked_brief(mut brief: Brief) -> Result<Brief, Refusal> {
    brief.constraints.retain(|constraint| !constraint.is_blank());
    limits::fits("intent", &brief.intent, limits::TEXT_BYTES)?;
    limits::fits("outcome", &brief.outcome, limits::TEXT_BYTES)?;
    limits::few("constraints", brief.constraints.len(), limits::REPORT_ITEMS)?;
    brief.constraints.iter().try_for_each(|constraint| limits::fits("constraints", constraint, limits::TEXT_BYTES))?;
    Ok(brief)
}

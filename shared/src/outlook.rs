//! Which mission comes next. Code decides that; a model is called only for judgement.

use crate::*;

/// How long a worker leaves its own failure to others, with and without others there.
const RETRY_SECONDS_WITH_PEERS: i64 = 15;
const RETRY_SECONDS_ALONE: i64 = 2;
/// A person often rejects several tasks in a row, and one new plan should answer them all.
const REPLAN_SECONDS: i64 = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    pub subject: Subject,
    pub step: Step,
    /// Canonical.
    pub model: Option<String>,
}

/// What a worker can expect.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outlook {
    /// What `StartMission` would give it now.
    pub offer: Option<Offer>,
    /// When a delayed offer comes due. Look again then, or when the state changes.
    pub due: Option<Timestamp>,
    /// A step is under way somewhere that may lead to an offer, so an `--until-idle` worker stays.
    pub busy: bool,
    /// With no offer: a goal that would have one for it, but has a budget, and the model has no price.
    pub unpriced: Option<GoalId>,
}

impl Canvas {
    pub fn outlook(&self, actor: &Actor, capacity: &Capacity, now: Timestamp) -> Outlook {
        let launches = actor.rights != Rights::Reviewer;
        if let Some(id) = capacity.only_task.filter(|_| launches) {
            return self.tasks.get(&id).map(|task| self.outlook_of_person(task, actor, capacity)).unwrap_or_default();
        }
        if let Some(id) = capacity.only_check.filter(|_| launches) {
            return self.tasks.get(&id).map(|task| self.outlook_of_check(task, capacity, now)).unwrap_or_default();
        }
        let wanted = |goal: &Goal| capacity.only_deliver.is_none_or(|only| only == goal.id);
        let goals: Vec<&Goal> = self.active_goals().map(|goal| &**goal).filter(|goal| wanted(goal)).collect();
        let in_hand = |lease: &Lease| {
            let is_for_workers = |goal: &Goal| goal.running || lease.grant.worker.is_some();
            self.goal_of(lease.grant.subject).is_ok_and(|goal| is_for_workers(goal) && wanted(goal))
        };
        let on_server = |goal: &&Goal| {
            self.can_start_branch(goal)
                || goal.follows_base()
                || matches!(goal.delivery, Some(Delivery::Prepared { .. }))
        };
        let busy = goals.iter().any(on_server) || self.leases.values().any(|lease| in_hand(lease));

        let open =
            |goal: &Goal| wanted(goal) && (!launches || goal.running && goal.branch.is_some() && !goal.follows_base());
        let finishing = self.merge_queue().into_iter().chain(self.tasks_in(StateName::InReview));
        let finishing = finishing.chain(self.tasks_in(StateName::NeedsYou));
        let of_tasks = finishing.filter_map(|task| Some((task.id.into(), self.step_of_task(task)?)));
        let of_goals = goals.iter().filter_map(|goal| Some((goal.id.into(), self.step_of_goal(goal)?)));
        let produces = launches && capacity.roles.contains(&Role::Producer) && goals.iter().any(|goal| open(goal));
        let suits = |task: &Task| {
            let (subject, goal) = (task.id.into(), &self.goals[&task.goal]);
            open(goal)
                && !self.waits_for_base(subject, goal)
                && self.model_for(subject, Step::Produce, actor, capacity).is_some()
        };
        let production =
            produces.then(|| self.ready_where(suits)).into_iter().flatten().map(|task| (task.id.into(), Step::Produce));

        // A trial goes beside the first mission, so as not to hold it up, and before every other.
        let (trials, of_goals): (Vec<_>, Vec<_>) = of_goals.partition(|&(_, step)| step == Step::Trial);
        let (later, urgent): (Vec<_>, Vec<_>) = trials.into_iter().partition(|&(id, _)| self.is_yet_to_begin(id));

        let (mut due, mut unpriced) = (None, None);
        let mut tried: Option<(Timestamp, Offer)> = None;
        for (subject, step) in urgent.into_iter().chain(of_tasks).chain(of_goals).chain(production).chain(later) {
            let Ok(goal) = self.goal_of(subject) else { continue };
            let takes = match step.role() {
                _ if capacity.only_deliver.is_some() => step == Step::Deliver,
                None if step == Step::Deliver => launches && !capacity.spoken_for.contains(&goal.id),
                Some(role) => capacity.roles.contains(&role) && (launches || role.reviews()),
                None => launches,
            };
            let is_due = match step {
                Step::Check if !goal.running => true,
                Step::Deliver if !goal.running => wanted(goal) && goal.branch.is_some() && !goal.follows_base(),
                _ => open(goal) && !goal.holds_back(step),
            };
            if !takes || !is_due {
                continue;
            }
            let Some(model) = self.model_for(subject, step, actor, capacity) else { continue };
            if self.lacks_price(goal, step, capacity, model.as_deref()) {
                unpriced = Some(goal.id);
                continue;
            }
            match self.delay(subject, step, capacity, now) {
                // The fault may be that subject's own, which must not keep the worker from the others.
                None if let Some(when) = self.handed_back_in_trouble(subject, capacity) => {
                    if tried.as_ref().is_none_or(|(earliest, _)| when < *earliest) {
                        tried = Some((when, Offer { subject, step, model }));
                    }
                }
                None => return Outlook { offer: Some(Offer { subject, step, model }), busy, ..Outlook::default() },
                Some(until) => due = Some(due.map_or(until, |due: Timestamp| due.min(until))),
            }
        }
        Outlook { offer: tried.map(|(_, offer)| offer), due, busy, unpriced }
    }

    fn handed_back_in_trouble(&self, subject: Subject, capacity: &Capacity) -> Option<Timestamp> {
        let last = capacity.trouble.as_ref().and(self.trail(subject).ok()?.missions.last())?;
        (last.ending == Ending::HandedBack && last.worker.as_ref() == Some(&capacity.worker)).then_some(last.until)
    }

    fn is_yet_to_begin(&self, subject: Subject) -> bool {
        let Ok(goal) = self.goal_of(subject) else { return false };
        let is_untouched = |task: &Task| task.trail.lease.is_none() && task.trail.missions.is_empty();
        goal.trial == Trial::First && self.tasks_of(goal.id).all(|task| is_untouched(task))
    }

    /// No producer is paid to meet a check that fails without it, but for the one that is to bring a new base in.
    fn waits_for_base(&self, subject: Subject, goal: &Goal) -> bool {
        (goal.has_red_base() || goal.trial == Trial::Again && self.wants_trial(goal))
            && !matches!(subject, Subject::Task(id) if self.tasks[&id].bring_in.is_some())
    }

    /// Work that has merged has passed the checks, which makes a first trial needless. A job has only the one producer,
    /// which a trial does not hold back, and is often there to make a check pass.
    fn wants_trial(&self, goal: &Goal) -> bool {
        let is_due = match goal.trial {
            Trial::First => !goal.job && goal.branch.as_ref().is_some_and(|branch| branch.head == branch.start),
            Trial::Again => true,
            Trial::Over => false,
        };
        is_due
            && self.counts_of(goal.id).open() > 0
            && (self.settings.setup.is_some() || !self.settings.full_checks().is_empty())
    }

    /// The worker that was brought for an own agent's check stays for the merge onto the branch, if that comes next.
    fn outlook_of_check(&self, task: &Task, capacity: &Capacity, now: Timestamp) -> Outlook {
        let goal = &self.goals[&task.goal];
        if !self.is_being_checked(task) {
            return Outlook::default();
        }
        let has_branch = !goal.running || goal.branch.is_some() && !goal.follows_base();
        let Some(step) = self.step_of_task(task).filter(|_| has_branch) else {
            return Outlook { busy: true, ..Outlook::default() };
        };
        let due = self.delay(task.id.into(), step, capacity, now);
        let offer = due.is_none().then_some(Offer { subject: task.id.into(), step, model: None });
        Outlook { offer, due, ..Outlook::default() }
    }

    /// A person gets the task that they name once it is free, with the model that they declare.
    fn outlook_of_person(&self, task: &Task, actor: &Actor, capacity: &Capacity) -> Outlook {
        let goal = &self.goals[&task.goal];
        let is_theirs = task.reserved_for.is_some() && task.reserved_for == actor.person;
        let excused = |waiting: Waiting| is_theirs && matches!(waiting, Waiting::Reserved { .. } | Waiting::Paused);
        let is_free = task.state == State::Approved && self.waiting_on(task).all(excused);
        let model = capacity.models.first().map(|offer| model::canonical(&offer.model));
        let offer = Offer { subject: task.id.into(), step: Step::Produce, model };
        Outlook {
            offer: (is_free && goal.running && goal.branch.is_some()).then_some(offer),
            busy: self.can_start_branch(goal) || is_theirs && task.trail.lease.is_some(),
            ..Outlook::default()
        }
    }

    /// The step that a task in review, merging or dispute waits for, if nobody holds it.
    pub fn step_of_task(&self, task: &Task) -> Option<Step> {
        if task.trail.lease.is_some() {
            return None;
        }
        match &task.state {
            State::InReview => self.hurdle_of_task(task)?.step(),
            State::Merging => {
                let step = if task.reverting { Step::Revert } else { Step::Integrate };
                (self.train_of(task.goal).is_none() && self.awaited_turn(task).is_none()).then_some(step)
            }
            State::NeedsYou { need, .. } if need.cause == Cause::Dispute => {
                let framings = task.trail.missions.iter().rev().take_while(|mission| mission.step == Step::Frame);
                let (tries, framed) = framings.fold((0, false), |(tries, framed), mission| {
                    (
                        tries + usize::from(!matches!(mission.ending, Ending::HandedBack | Ending::Question)),
                        framed || mission.ending == Ending::Finished,
                    )
                });
                let wanted = self.goals[&task.goal].policy.orchestrate && !framed && tries < limits::FAILURES.into();
                wanted.then_some(Step::Frame)
            }
            _ => None,
        }
    }

    /// The goal's own next step, if nobody holds it.
    pub fn step_of_goal(&self, goal: &Goal) -> Option<Step> {
        goal.trail.lease.is_none().then(|| self.step_due_of_goal(goal))?
    }

    fn step_due_of_goal(&self, goal: &Goal) -> Option<Step> {
        let counts = self.counts_of(goal.id);
        let awaits_judge = counts.proposed > 0 && self.gate_of(goal) == Gate::Reviewer;
        if goal.need.is_some() || self.awaited_by(goal).is_some() {
            None
        } else if goal.plan_wanted.is_some() && !(goal.trial == Trial::Again && self.wants_trial(goal)) {
            Some(Step::Plan)
        } else if self.wants_trial(goal) && !(goal.trial == Trial::First && awaits_judge) {
            Some(Step::Trial)
        } else if counts.proposed > 0 {
            awaits_judge.then_some(Step::JudgePlan)
        } else if counts.open() > 0 || counts.done == 0 {
            None
        } else if !goal.running {
            (goal.delivery == Some(Delivery::Requested)).then_some(Step::Deliver)
        } else if !goal.is_being_delivered() && self.proofs_due(goal).next().is_some() {
            Some(Step::Prove)
        } else if let Some(hurdle) = self.hurdle_of_goal(goal) {
            // Objections stand until the result changes or a person rules.
            let judged = |review: &Judgement| Some(review.step) == hurdle.step() && review.seq > goal.changed;
            hurdle.step().filter(|_| !goal.trail.reviews.iter().any(judged))
        } else {
            (goal.delivery == Some(Delivery::Requested)).then_some(Step::Deliver)
        }
    }

    fn delay(&self, subject: Subject, step: Step, capacity: &Capacity, now: Timestamp) -> Option<Timestamp> {
        let trail = self.trail(subject).ok()?;
        let last = trail.missions.last()?;
        let (from, seconds) = if trail.attempts.failures > 0
            && last.ending == Ending::Failed
            && last.worker.as_ref() == Some(&capacity.worker)
        {
            (last.until, if capacity.has_peers { RETRY_SECONDS_WITH_PEERS } else { RETRY_SECONDS_ALONE })
        } else if step == Step::Plan && !self.goal_of(subject).ok()?.is_being_revised() {
            (self.goal_of(subject).ok()?.plan_wanted?.0, REPLAN_SECONDS)
        } else {
            return None;
        };
        // A clock that was set back must not hold work up.
        let until = from.plus_seconds(seconds);
        (from..until).contains(&now).then_some(until)
    }

    /// Why a mission's worker should stop the model, save its work and hand it back.
    pub fn interruption(&self, lease: &Lease) -> Option<&'static str> {
        let id = match lease.grant.subject {
            Subject::Task(id) => id,
            // A goal holds one lease at a time, and nothing is to wait out a whole suite for it.
            Subject::Goal(id) => {
                let goal = self.goals.get(&id).filter(|_| lease.grant.step == Step::Trial)?;
                let next = self.step_due_of_goal(goal).filter(|step| *step != Step::Trial);
                return next.map(|_| "Its goal has another step to take, which need not wait for the trial.");
            }
        };
        let task = self.tasks.get(&id)?;
        if task.reserved_for.is_some() {
            Some("A person is taking the task over.")
        } else if task.revision != lease.revision && lease.grant.step.role().is_some() {
            Some("A person amended the task.")
        } else if !lease.untold.sent_back.is_empty() {
            Some("A person sent back a task that this one depends on.")
        } else {
            None
        }
    }
}

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::*;

pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    let Subject::Goal(id) = entry.event.subject()? else { return None };
    if let Event::GoalCreated { title, brief, policy, governed, job, source, .. } = &entry.event {
        let goal = Goal {
            id,
            title: title.clone(),
            brief: brief.clone(),
            policy: policy.clone(),
            state: GoalState::Open,
            created_at: entry.at,
            created_by: entry.actor.clone(),
            ended_at: None,
            ended_quietly: false,
            running: false,
            governed: *governed,
            job: *job,
            paused: None,
            need: None,
            plan_wanted: None,
            plan_rounds: 0,
            planning: Planning::default(),
            branch: None,
            trial: Trial::First,
            rechecks_after: None,
            suspects: Suspects::default(),
            bases: Vec::new(),
            moving: false,
            footing: None,
            was_stacked: false,
            trusted: None,
            delivery: None,
            found_on_base: None,
            delivered_head: None,
            pull_request: None,
            issue: None,
            specs: BTreeMap::new(),
            closeout: None,
            changed: 0,
            cost: Cost::default(),
            source: source.clone(),
            trail: Trail::default(),
        };
        canvas.goals.insert(id, Arc::new(goal));
    }
    if let Some(commit) = canvas.newly_trusted(id, &entry.event) {
        canvas.goal_mut(id)?.trusted = Some(commit);
    }
    let goal = canvas.goal_mut(id)?;
    match &entry.event {
        Event::GoalAmended { title, brief, .. } => {
            goal.title = title.clone();
            goal.brief = brief.clone()?;
            goal.mark_changed(entry.seq);
        }
        Event::PolicySet { policy, .. } => {
            goal.specs.retain(|path, _| policy.specs.contains(path));
            goal.policy = policy.clone();
        }
        Event::GoalRun { .. } => goal.running = true,
        Event::GoalPaused { why, .. } => goal.paused = Some(*why),
        Event::GoalResumed { .. } => goal.paused = None,
        Event::GoalStalled { need, .. } => goal.need = Some(need.clone()),
        Event::GoalRetried { .. } => (goal.need, goal.plan_rounds) = (None, 0),
        Event::GoalEnded { state, .. } => {
            (goal.state, goal.ended_at) = (*state, Some(entry.at));
            (goal.need, goal.paused, goal.plan_wanted) = (None, None, None);
            goal.delivery.take_if(|delivery| matches!(delivery, Delivery::Requested | Delivery::Prepared { .. }));
        }
        Event::PlanWanted { .. } => goal.plan_wanted = Some((entry.at, entry.seq)),
        Event::PlanAnswered { .. } => goal.plan_wanted = None,
        Event::BranchStarted { base, commit, .. } => {
            goal.branch = Some(Branch { base: base.clone(), start: commit.clone(), head: commit.clone() });
            goal.take_base(commit);
        }
        Event::BaseChanged { base, .. } => {
            goal.branch.as_mut()?.base = base.clone();
            (goal.moving, goal.trial) = (true, Trial::Again);
        }
        Event::Stacked { footing, base, .. } => {
            (goal.footing, goal.was_stacked) = (footing.clone(), true);
            goal.branch.as_mut()?.base = base.clone();
            (goal.moving, goal.trial) = (true, Trial::Again);
        }
        Event::BaseTaken { commit, head, .. } => {
            goal.take_base(commit);
            let (branch, head) = (goal.branch.as_mut()?, head.clone()?);
            if branch.start == branch.head {
                branch.start = head.clone();
            } else if head != branch.head {
                branch.start = commit.clone();
            }
            (branch.head, goal.moving) = (head, false);
        }
        Event::DeliveryMoved { delivery, .. } => {
            if let Some(Delivery::Prepared { base, .. }) = delivery {
                goal.take_base(base);
                goal.delivered_head = goal.branch.as_ref().map(|branch| branch.head.clone());
            }
            goal.delivery = delivery.clone();
        }
        Event::FoundOnBase { commit, branch, .. } => {
            goal.found_on_base = Some(Landing { commit: commit.clone(), branch: branch.clone() });
        }
        Event::PullRequestSeen { pull_request, .. } => goal.pull_request = Some(pull_request.clone()),
        Event::SpecSeen { path, blob, .. } => drop(goal.specs.insert(path.clone(), blob.clone())),
        Event::CloseoutWritten { hash, .. } => goal.closeout = Some(hash.clone()),
        Event::Reviewed { judgement, .. } => {
            let rounds =
                if judgement.step == Step::JudgePlan { &mut goal.plan_rounds } else { &mut goal.trail.attempts.rounds };
            match judgement.verdict {
                ReviewVerdict::Changes => *rounds = rounds.saturating_add(1),
                ReviewVerdict::Pass if judgement.step == Step::JudgePlan => *rounds = 0,
                ReviewVerdict::Pass => {}
            }
        }
        _ => {}
    }
    Some(())
}

impl Goal {
    pub(super) fn take_base(&mut self, commit: &String) {
        if !self.bases.contains(commit) {
            self.bases.push(commit.clone());
        }
    }

    /// What was judged or asked to be delivered is no longer what the goal is.
    pub(super) fn mark_changed(&mut self, seq: u64) {
        self.changed = seq;
        self.trail.cleared.clear();
        self.delivery.take_if(|delivery| matches!(delivery, Delivery::Requested | Delivery::Prepared { .. }));
    }
}

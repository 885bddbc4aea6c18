//! Merging a goal: a person asks, a worker prepares and checks, and the server lands it.

use super::draft::unchanged;
use super::train::red_base;
use super::{Answer, Draft};
use crate::text::listed;
use crate::*;

impl Canvas {
    /// Whether a goal's branch is ready to be delivered, or else what is missing.
    pub fn may_merge(&self, goal: &Goal) -> Result<(), Refusal> {
        let id = goal.id;
        let no = |why: String| Err(Refusal::conflict(why));
        self.may_merge_in_turn(goal)?;
        if goal.is_open() && goal.running && goal.branch.is_none() {
            return no(format!(
                "Work on {id} has not begun. `tandem inbox` and `tandem workers` say what it waits for."
            ));
        }
        if !goal.is_open() {
            return no(format!("{id} is {}. Put further work in a new goal.", json_name(&goal.state)));
        }
        if self.counts_of(id).open() > 0 {
            let open = self.open_tasks_of(id).map(|task| task.id);
            return no(format!(
                "{id} still has open tasks: {}. Let them finish, or reject or cancel them.",
                listed(open)
            ));
        }
        if !goal.running {
            self.may_gather(goal)?;
        }
        let is_empty = goal.running && goal.branch.as_ref().is_some_and(|branch| branch.head == branch.start);
        if is_empty && goal.plan_wanted.is_some() {
            return no(format!("{id} is still being planned. Approve its plan from the inbox, and let it be built."));
        }
        if is_empty {
            return no(format!("Nothing is on the branch of {id}. Close it with `tandem close {id}`."));
        }
        if goal.trail.open_findings().next().is_some() {
            let findings = listed(goal.trail.open_findings().map(|finding| finding.id));
            return no(format!("{id} has open findings: {findings}. Have them corrected, or waive them."));
        }
        if let Some(broken) = self.broken_proofs(id).next() {
            return no(format!(
                "The proof of {} is broken. Have it fixed with `tandem send-back {broken} --reason …`, or accept it \
                 as superseded with `tandem waive {broken}`.",
                listed(self.broken_proofs(id))
            ));
        }
        match self.hurdle_of_goal(goal) {
            Some(hurdle) => no(format!(
                "{id} waits for its {}. Let a worker give it, or waive it with `tandem waive {id}`.",
                json_name(&hurdle)
            )),
            None => Ok(()),
        }
    }
}

impl Draft {
    pub(super) fn merge(&mut self, ruling: &Ruling) -> Answer {
        let goal = self.canvas.goal_of(ruling.id)?;
        let is_under_way = matches!(goal.delivery, Some(Delivery::Requested | Delivery::Prepared { .. }));
        // A second press asks for what is happening already.
        if is_under_way && ruling.id == goal.id.into() && goal.need.is_none() && goal.plan_wanted.is_none() {
            unchanged(ruling.id, ruling.shown.as_deref(), &goal.digest())?;
            return self.canvas.may_merge(goal).map(|()| Reply::Done);
        }
        let goal = self.rule_on_goal(ruling, DecisionKind::Merge)?;
        self.canvas.may_merge(&goal)?;
        if let Some(landing) = self.canvas.all_on_base(&goal) {
            return self.end_as_merged(goal.id, landing);
        }
        if goal.need.is_some() {
            self.emit(Event::GoalRetried { goal: goal.id });
        }
        if goal.plan_wanted.is_some() {
            self.revoke(goal.id.into(), "A person chose to merge it as it is.");
            self.emit(Event::PlanAnswered { goal: goal.id });
        }
        if !is_under_way {
            self.request_delivery(goal.id);
        }
        Ok(Reply::Done)
    }

    pub(super) fn request_delivery(&mut self, goal: GoalId) {
        self.write_closeout(goal);
        self.deliver(goal, Some(Delivery::Requested));
    }

    pub(super) fn deliver(&mut self, goal: GoalId, delivery: Option<Delivery>) {
        if self.canvas.goals[&goal].delivery != delivery {
            self.emit(Event::DeliveryMoved { goal, delivery });
        }
    }

    /// Calls off a delivery, and the mission that prepares it.
    pub(super) fn stop_delivery(&mut self, goal: GoalId, why: &str) {
        if self.canvas.lease_on(goal).is_some_and(|lease| lease.grant.step == Step::Deliver) {
            self.revoke(goal.into(), why);
        }
        self.deliver(goal, None);
    }

    pub(super) fn finish_delivery(
        &mut self,
        lease: &Lease,
        id: GoalId,
        outcome: Outcome,
        trace: Trace,
    ) -> Result<(), Refusal> {
        let goal = self.open_goal(id)?;
        let broken = self.canvas.broken_proofs(id).next();
        if let Some(broken) = broken {
            self.end_lease(lease, Ending::Blocked, format!("The proof of {broken} is broken."), trace);
            self.deliver(id, None);
            return Ok(());
        }
        if goal.delivery != Some(Delivery::Requested)
            || goal.changed > lease.seq
            || self.canvas.may_merge(&goal).is_err()
        {
            self.let_go(lease, Ending::HandedBack, "The goal changed while its delivery was prepared.", trace);
            self.deliver(id, None);
            return Ok(());
        }
        if let Outcome::Merged { from, to } = outcome {
            if let Some(task) = self.unrun_proof(lease, &to) {
                self.let_go(lease, Ending::Failed, format!("No receipt shows that the proof of {task} ran."), trace);
                return Ok(());
            }
            self.end_lease(lease, Ending::Finished, "", trace);
            self.deliver(id, Some(Delivery::Prepared { commit: to, base: from }));
            return Ok(());
        }
        let (what, output) = self.obstruction(id.into(), &outcome)?;
        self.end_lease(lease, Ending::Blocked, what.as_str(), trace);
        self.deliver(id, None);
        let (files, against, added) = match outcome {
            Outcome::Conflict { files, against, added } => (files, against, added),
            Outcome::Red { on_base: false, against, added, .. } => (Vec::new(), against, added),
            _ => {
                self.need_person(id.into(), Cause::RedBase, red_base(&what));
                return Ok(());
            }
        };
        if let Some(commit) = against.clone().filter(|_| !added) {
            self.emit(Event::BaseTaken { goal: id, commit, head: None });
        }
        let base = goal.branch.as_ref().map_or("its base", |branch| &branch.base);
        let other = if added { format!("the commits that others pushed to {}", id.branch()) } else { base.to_owned() };
        self.add_merge_fix(id, &other, format!("{what}\n\n{output}").trim_end(), files, against);
        Ok(())
    }

    /// A clash belongs to no one task, so it is a new one, which the person's Merge or move has already let in.
    pub(super) fn add_merge_fix(
        &mut self,
        id: GoalId,
        other: &str,
        body: &str,
        files: Vec<String>,
        against: Option<String>,
    ) {
        let holder = match self.canvas.goals[&id].running {
            true => "The goal's branch",
            false => "A merge of all the commits in `start_from`",
        };
        let spec = Spec {
            title: format!("Make {id} merge with {other}").into(),
            done_when: format!("{holder} contains {other}, keeps the intent of both sides and passes the checks.")
                .into(),
            body: body.into(),
            files: files.into_iter().take(limits::LIST_ITEMS).map(LockPath::from).collect(),
            // Own agents' commits are on no branch that it could start from.
            depends_on: self.canvas.loose_tasks(&self.canvas.goals[&id]).map(|task| task.id).collect(),
            ..Spec::default()
        };
        let task = self.add_lone_task(id, spec, against);
        self.admit(task, Gate::Policy, Some("fix for a merge that a person asked for".to_owned()));
    }
}

//! What the server itself saw or did.

use super::{Answer, Draft};
use crate::*;

impl Draft {
    fn bind_to_remote(&mut self, remote: String) {
        self.emit(Event::CanvasBound { repository: None, remote: Some(remote) });
        if self.canvas.settings.delivery == DeliveryRoute::Local {
            let settings = Settings { delivery: DeliveryRoute::Push, ..Settings::clone(&self.canvas.settings) };
            self.emit(Event::SettingsChanged { key: "delivery".into(), settings: settings.into() });
        }
    }

    pub(super) fn observe(&mut self, observation: Observation) -> Answer {
        match observation {
            Observation::Created { name, repository, remote, sample } => {
                limits::name("name", &name)?;
                self.emit(Event::CanvasCreated { name, repository, sample });
                if let Some(remote) = remote {
                    self.bind_to_remote(remote);
                }
            }
            Observation::Bound { repository } => self.emit(Event::CanvasBound { repository, remote: None }),
            Observation::BoundToRemote { remote } => self.bind_to_remote(remote),
            Observation::ScheduleDue { schedule, since } => return self.run_when_due(schedule, since),
            Observation::Expired { lease } => {
                if let Some(lease) = self.canvas.leases.get(&lease).cloned() {
                    self.lose(&lease, Ending::Expired, "");
                }
            }
            Observation::Restored { epoch } => {
                self.emit(Event::Restored { epoch });
                for lease in self.canvas.leases.clone().values() {
                    self.lose(lease, Ending::Revoked, "The canvas was restored from a copy.");
                }
            }
            Observation::Redacted { texts } => self.emit(Event::Redacted { texts }),
            Observation::Access { credential, name, rights, granted } => {
                self.emit(Event::AccessChanged { credential: credential.clone(), name, rights, granted });
                for lease in self
                    .canvas
                    .leases
                    .clone()
                    .values()
                    .filter(|lease| !granted && *lease.holder.credential == *credential)
                {
                    self.lose(lease, Ending::Revoked, "Its holder's access was revoked.");
                }
            }
            Observation::BranchStarted { goal, base, commit } => {
                let goal = self.open_goal(goal)?;
                if goal.branch.is_none() {
                    self.start_branch(&goal, base, commit);
                }
            }
            Observation::BaseFollowed { goal, base, commit, from, to, conflicts } => {
                let moved = self.open_goal(goal)?;
                if moved.moving
                    && moved.branch.as_ref().is_some_and(|branch| branch.base == base && branch.head == from)
                {
                    self.follow_base(goal, commit, to, conflicts);
                }
            }
            Observation::LeftBehind { task: id, commit } => {
                let text = format!(
                    "It was done before the workers took its goal, and its commit is not delivered with that. Unless you have merged it in another form, run `git merge {commit}`."
                );
                if !self.task(id)?.trail.residuals.iter().any(|residual| *residual.text == *text) {
                    self.residual(id, text);
                }
            }
            Observation::BuiltOn { task, commits } => self.name_foundation(task, &commits)?,
            Observation::FoundOnBase { subject, work, landing } => return self.find_on_base(subject, work, landing),
            Observation::CheckNotRun { task, detail } => self.give_up_own_check(task, &detail)?,
            Observation::WorktreeKept { task, path } => self.name_kept_worktree(task, &path)?,
            Observation::BaseMoved { goal } => {
                if let Some(Delivery::Prepared { .. }) = self.open_goal(goal)?.delivery {
                    self.deliver(goal, Some(Delivery::Requested));
                }
            }
            Observation::Refused { goal, detail } => {
                self.open_goal(goal)?;
                self.stop_delivery(goal, "It cannot be delivered now.");
                self.need_person(goal.into(), Cause::Refused, detail.excerpt(limits::OUTPUT_BYTES));
            }
            Observation::Published { goal } => {
                if let Some(Delivery::Prepared { commit, base }) = self.open_goal(goal)?.delivery.clone() {
                    self.deliver(goal, Some(Delivery::Published { commit, base }));
                }
            }
            Observation::PullRequest { goal, pull_request } => {
                if self.canvas.goal(goal)?.pull_request.as_ref() != Some(&pull_request) {
                    self.emit(Event::PullRequestSeen { goal, pull_request });
                }
            }
            Observation::Issue(sight) => return self.see_issue(*sight),
            Observation::Landed { goal, commit } => return self.land(goal, commit),
            Observation::Spec { goal, path, blob, diff } => return self.see_spec(goal, path, blob, &diff),
        }
        Ok(Reply::Done)
    }

    /// Ends a lease whose holder is gone. A plan that it stored is not asked for again.
    fn lose(&mut self, lease: &Lease, ending: Ending, reason: &str) {
        self.let_go(lease, ending, reason, lease.unreported());
        if let (true, Step::Plan, Subject::Goal(goal)) = (lease.proposed, lease.grant.step, lease.grant.subject) {
            self.answer_plan(lease, goal);
        }
    }

    fn land(&mut self, id: GoalId, commit: String) -> Answer {
        let goal = self.open_goal(id)?;
        let branch = goal
            .branch
            .as_ref()
            .ok_or_else(|| Refusal::conflict(format!("{id} has no branch that could have been merged.")))?;
        if goal.delivered_head.as_ref().is_some_and(|head| *head != branch.head) {
            self.residual(
                id,
                format!(
                    "{} moved on after it was delivered. The later work, up to {}, is not merged.",
                    id.branch(),
                    branch.head
                ),
            );
        }
        self.land_loose_tasks(&goal, &commit, &branch.base);
        self.receipt(id.into(), None, Fact::Merged { commit: commit.clone(), branch: branch.base.clone() });
        self.deliver(id, Some(Delivery::Landed { commit }));
        self.end_goal(id, GoalState::Merged)
    }

    fn see_spec(&mut self, id: GoalId, path: String, blob: String, diff: &Text) -> Answer {
        let seen = self.open_goal(id)?.specs.get(&path).cloned();
        if seen.as_ref() == Some(&blob) {
            return Ok(Reply::Done);
        }
        let flag = Flag {
            kind: FlagKind::SpecChanged,
            detail: format!("{path} changed after the approval.\n\n{}", diff.excerpt(limits::OUTPUT_BYTES)).into(),
        };
        self.emit(Event::SpecSeen { goal: id, path, blob });
        let approved = self.canvas.open_tasks_of(id).filter(|task| seen.is_some() && task.approval.is_some());
        let tasks: Vec<TaskId> = approved.map(|task| task.id).collect();
        tasks.iter().for_each(|&task| self.emit(Event::Flagged { task, flag: flag.clone() }));
        Ok(Reply::affected(tasks))
    }
}

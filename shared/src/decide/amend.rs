//! Changing a task.

use std::collections::HashSet;

use super::draft::{not_now, unchanged};
use super::{Answer, Draft};
use crate::*;

impl Task {
    pub(super) fn may_be_amended(&self) -> Result<(), Refusal> {
        if matches!(self.state, State::Done | State::Cancelled) {
            return Err(not_now(self, "Propose a new task, or have a person send it back or undo that."));
        }
        Ok(())
    }
}

impl Draft {
    pub(super) fn amend(&mut self, amendment: Amendment) -> Answer {
        let Amendment { id, edit, withdraw, reason, revision } = amendment;
        let task = self.task(id)?;
        let person = self.actor.rights.decides();
        limits::fits("reason", &reason, limits::TEXT_BYTES)?;
        unchanged(id.into(), revision.as_deref(), &task.revision)?;
        self.open_goal(id)?;
        task.may_be_amended()?;
        if !person {
            self.check_agent_may_amend(&task, withdraw)?;
        }
        if withdraw {
            self.cancel(&Ruling { id: id.into(), reason, shown: None })?;
            return self.moved(id, Vec::new());
        }
        if let Some(done_when) = edit.done_when.as_ref().filter(|done_when| **done_when != task.spec.done_when) {
            limits::given("done_when", done_when, limits::TEXT_BYTES)?;
        }
        let (spec, routing) = self.edited(task.spec.clone(), task.routing.clone(), edit)?;
        let rerouted = routing != task.routing;
        let is_revised = spec != task.spec || rerouted && !person;
        if is_revised {
            if !person {
                self.revoke(id.into(), &format!("It was amended by {}.", self.actor.name));
            }
            self.respecify(&task, spec, reason)?;
        } else if person && !reason.is_blank() {
            self.rule(&Ruling { reason, ..Ruling::on(id) }, DecisionKind::Amended)?;
        }
        // Only now, so that a version that was set aside has the routing that was approved.
        if rerouted {
            self.emit(Event::Rerouted { task: id, routing });
        }
        if is_revised && !person {
            self.pass_gate(id);
        } else if is_revised
            && self.canvas.tasks[&id].approval.is_some()
            && task.awaits_own_check()
            && task.trail.lease.is_none()
        {
            // It may have no check any more.
            self.advance(id);
        }
        self.moved(id, self.awaiting_second_approver(&[id]).into_iter().filter(|_| is_revised).collect())
    }

    fn check_agent_may_amend(&self, task: &Task, withdraw: bool) -> Result<(), Refusal> {
        let mission = self.own_mission();
        if mission.as_ref().is_some_and(|lease| lease.grant.subject != task.goal.into()) {
            return Err(Refusal::forbidden(format!(
                "{} belongs to another goal. Amend your own goal's tasks only.",
                task.id
            )));
        }
        let unstarted = matches!(task.state, State::Proposed | State::Rejected)
            || task.state == State::Approved && task.claim.is_none();
        let own = task.state == State::Claimed
            && self.canvas.lease_on(task.id).is_some_and(|lease| lease.holder.is(&self.actor));
        let is_outdated = mission.is_some() && !task.reverting && self.canvas.goal_moved_on_from(task);
        let was_started =
            task.approved_version().is_some_and(|it| it.state != StateName::Approved || task.claim.is_some());
        if withdraw && (was_started || !unstarted && is_outdated) {
            return Err(Refusal::forbidden(format!(
                "{} has been started, so only a person cancels it. Amend it, or say so in your last words.",
                task.id
            )));
        }
        if !unstarted && !own && !is_outdated {
            return Err(Refusal::forbidden(format!(
                "{} has been started, and you do not hold it. Ask the person to amend it.",
                task.id
            )));
        }
        if withdraw && mission.is_none() && task.proposed_by.credential != self.actor.credential {
            return Err(Refusal::forbidden(format!("{} is not your proposal. Ask the person to cancel it.", task.id)));
        }
        Ok(())
    }

    /// Gives a task a new revision.
    pub(super) fn respecify(&mut self, task: &Task, spec: Spec, reason: Text) -> Result<(), Refusal> {
        self.check_links(task, &spec)?;
        if task.reverting && self.canvas.settings.second_approver {
            return Err(not_now(
                task,
                "It is being reverted, and an edit would need approving. Undo the revert first.",
            ));
        }
        let person = self.actor.rights.decides();
        if person
            && task.state.name().holds_locks()
            && let Some((holder, file)) = self.canvas.clash(Some(task.id), &spec.files)
        {
            let message =
                format!("{holder} holds {file}. Wait for it, or unlock {} so that it queues for both.", task.id);
            return Err(Refusal::new(Code::FilesLocked, message));
        }
        // A check that a person wrote is one that a person approved.
        let gate = (person && spec.check != task.spec.check).then_some(Gate::Human);
        let sets_aside = task.approval.is_some() && matches!(self.actor.rights, Rights::Mission(_));
        self.emit(Event::Amended { task: task.id, revision: spec.revision(), spec, reason, gate, sets_aside });
        self.return_to_gate(task.id);
        Ok(())
    }

    pub(super) fn check_links(&self, task: &Task, spec: &Spec) -> Result<(), Refusal> {
        self.check_dependencies(task.id, &spec.depends_on)?;
        self.canvas.may_depend_on(task.goal, &spec.depends_on)
    }

    fn check_dependencies(&self, id: TaskId, depends_on: &[TaskId]) -> Result<(), Refusal> {
        let (mut seen, mut next) = (HashSet::new(), depends_on.to_vec());
        while let Some(dependency) = next.pop() {
            if dependency == id {
                return Err(Refusal::invalid(format!(
                    "`depends_on` makes a cycle back to {id}. Remove one of its links."
                )));
            }
            let unknown = |_| {
                Refusal::invalid(format!(
                    "`depends_on` names {dependency}, which does not exist. Correct it or leave it out."
                ))
            };
            if seen.insert(dependency) {
                next.extend(&self.canvas.task(dependency).map_err(unknown)?.spec.depends_on);
            }
        }
        Ok(())
    }

    /// Checks each field that is given and puts it in place.
    pub(super) fn edited(
        &self,
        mut spec: Spec,
        mut routing: Routing,
        edit: TaskEdit,
    ) -> Result<(Spec, Routing), Refusal> {
        let TaskEdit { title, done_when, body, files, depends_on, check, priority, difficulty, assignee, security } =
            edit;
        if let Some(title) = title {
            limits::given("title", &title, limits::TITLE_BYTES)?;
            spec.title = title.trim().into();
        }
        for (field, text) in [("done_when", &done_when), ("body", &body), ("check", &check)] {
            limits::fits(field, text.as_deref().unwrap_or_default(), limits::TEXT_BYTES)?;
        }
        spec.done_when = done_when.unwrap_or(spec.done_when);
        spec.body = body.unwrap_or(spec.body);
        spec.check = check.or(spec.check).filter(|check| !check.is_blank());
        if let Some(files) = files {
            spec.files = self.paths(&files)?;
        }
        if let Some(mut depends_on) = depends_on {
            limits::few("depends_on", depends_on.len(), limits::LIST_ITEMS)?;
            let mut seen = HashSet::new();
            depends_on.retain(|id| seen.insert(*id));
            spec.depends_on = depends_on;
        }
        routing.priority = priority.unwrap_or(routing.priority);
        if routing.priority > 4 {
            return Err(Refusal::invalid("`priority` runs from 0, which goes first, to 4. Pick one of those."));
        }
        routing.difficulty = difficulty.unwrap_or(routing.difficulty);
        routing.security = security.unwrap_or(routing.security);
        routing.assignee =
            assignee.or(routing.assignee).map(|name| name.trim().to_owned()).filter(|name| !name.is_empty());
        routing.assignee.as_deref().map(|name| limits::name("assignee", name)).transpose()?;
        Ok((spec, routing))
    }
}

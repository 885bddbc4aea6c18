//! Claiming a task, reporting on it and giving it back.

use super::question::checked_options;
use super::{Answer, Draft};
use crate::*;

impl Draft {
    pub(super) fn claim(&mut self, id: TaskId, ttl_seconds: Option<u32>) -> Answer {
        let task = self.canvas.task(id)?;
        let Some((reason, holder)) = self.obstacle(task) else { return self.take(id, ttl_seconds) };
        let next = self.canvas.next_for(&self.actor, None).map(|task| task.id);
        Ok(Reply::NotClaimed { reason, holder, next })
    }

    fn obstacle(&self, task: &Task) -> Option<(NotClaimed, Option<std::sync::Arc<str>>)> {
        let holder = |id: TaskId| self.canvas.lease_on(id).map(|lease| lease.holder.name.clone());
        let is_taker =
            |by: &str| self.actor.person.as_deref().unwrap_or(&self.actor.name) == by || *self.actor.name == *by;
        match task.state {
            State::Proposed | State::Rejected => Some((NotClaimed::NotApproved, None)),
            State::Claimed | State::InReview | State::Merging => Some((NotClaimed::Held, holder(task.id))),
            State::Done | State::Cancelled => Some((NotClaimed::Finished, None)),
            State::NeedsYou { .. } => Some((NotClaimed::Waiting, None)),
            State::Approved => self.canvas.waiting_on(task).find_map(|waiting| match waiting {
                Waiting::Paused => Some((NotClaimed::Paused, None)),
                Waiting::Dependency { .. } | Waiting::Unmerged { .. } | Waiting::After { .. } => {
                    Some((NotClaimed::Waiting, None))
                }
                Waiting::Lock { task, .. } | Waiting::Turn { task, .. } => {
                    Some((NotClaimed::FilesLocked, holder(task)))
                }
                Waiting::Reserved { by } => (!is_taker(&by)).then_some((NotClaimed::Held, Some(by))),
            }),
        }
    }

    pub(super) fn claim_next(&mut self, goal: Option<GoalId>, ttl_seconds: Option<u32>) -> Answer {
        goal.map(|goal| self.canvas.goal(goal)).transpose()?;
        match self.canvas.next_for(&self.actor, goal) {
            Some(task) => self.take(task.id, ttl_seconds),
            None => Ok(Reply::Nothing { reason: self.canvas.why_nothing(goal) }),
        }
    }

    fn take(&mut self, id: TaskId, ttl_seconds: Option<u32>) -> Answer {
        if self.canvas.leases_of(&self.actor).count() >= limits::HELD_PER_AGENT {
            let message = format!(
                "You hold {} tasks, which is the limit. Complete or release one first.",
                limits::HELD_PER_AGENT
            );
            return Err(Refusal::new(Code::RateLimited, message));
        }
        let model = self.canvas.agent_of(&self.actor).and_then(|agent| agent.model.clone());
        let lease = self.grant(Offer { subject: id.into(), step: Step::Produce, model }, None, ttl_seconds)?;
        Ok(Reply::Claimed { id, lease })
    }

    pub(super) fn progress(
        &mut self,
        id: TaskId,
        lease: Option<LeaseId>,
        note: Option<Text>,
        files: &[String],
    ) -> Answer {
        let lease = self.held(id, lease)?;
        let task = self.task(id)?;
        let mut files = self.paths(files)?;
        let is_free = lease.grant.worker.is_some() && self.canvas.is_free_of_locks(&task);
        files.retain(|file| !is_free && !covered(task.locks(), file));
        if !files.is_empty() && lease.grant.step != Step::Produce {
            return Err(Refusal::forbidden("Only a producer locks files. Report without `files`."));
        }
        limits::few("files", task.extra_files.len() + task.wanted_files.len() + files.len(), 2 * limits::LIST_ITEMS)?;
        if let Some(note) = note.filter(|note| !note.is_blank()) {
            limits::fits("note", &note, limits::TEXT_BYTES)?;
            self.note(id, NoteKind::Progress, note);
        }
        if let Some((holder, file)) = self.canvas.clash(Some(id), &files) {
            self.emit(Event::LocksWanted { task: id, files });
            return self.refuse_keeping(Refusal::new(Code::FilesLocked, format!(
                "{holder} holds {file}, so none of these files was locked. Do without them, or call task_release: {id} then queues again until all are free."
            )));
        }
        if !files.is_empty() {
            self.emit(Event::Locked { task: id, files });
        }
        Ok(Reply::Progressed { lease: lease.grant.id, changed: self.tell_change(&lease, &task) })
    }

    /// What a person changed that the holder has not seen. An agent is told once; a mission is interrupted instead.
    pub(super) fn tell_change(&mut self, lease: &Lease, task: &Task) -> Option<Change> {
        let reasons: Vec<&str> = lease.untold.reasons.iter().filter(|it| !it.is_blank()).map(|it| &**it).collect();
        let (produces, is_amended) = (lease.grant.step == Step::Produce, lease.revision != task.revision);
        if !is_amended && (!produces || reasons.is_empty() && lease.untold.sent_back.is_empty()) {
            return None;
        }
        if produces && (lease.grant.worker.is_none() || self.canvas.interruption(lease).is_none()) {
            self.emit(Event::ChangeSeen { lease: lease.grant.id });
        }
        // After more than one amendment, any field may differ from what the holder knew.
        let known = task.previous.as_deref().filter(|previous| previous.revision() == lease.revision);
        let fields = if is_amended { task.spec.differences(known.unwrap_or(&Spec::default())) } else { Vec::new() };
        let dependencies = task.spec.depends_on.iter().filter_map(|id| self.canvas.tasks.get(id));
        Some(Change {
            fields: fields.into_iter().map(str::to_owned).collect(),
            reason: reasons.join("\n\n").into(),
            warnings: dependencies.filter(|_| produces).filter_map(|it| dependency_warning(lease, it)).collect(),
            spec: task.spec.clone(),
        })
    }

    pub(super) fn release(
        &mut self,
        subject: Subject,
        lease: Option<LeaseId>,
        how: ReleaseKind,
        reason: Text,
        options: Vec<Text>,
    ) -> Answer {
        let lease = match subject {
            Subject::Task(id) => self.held(id, lease)?,
            Subject::Goal(id) => self.held_goal(id, lease)?,
        };
        limits::given("reason", &reason, limits::TEXT_BYTES)?;
        let options = checked_options(how, options)?;
        if lease.grant.worker.is_some() {
            self.emit(Event::ReportStaged { lease: lease.grant.id, report: Report::Release { how, reason, options } });
        } else if how == ReleaseKind::Question {
            self.put_question(&lease, reason, options, Trace::default());
        } else {
            self.let_go(&lease, how.ending(), reason, Trace::default());
        }
        match subject {
            Subject::Task(id) => self.moved(id, Vec::new()),
            Subject::Goal(_) => Ok(Reply::Done),
        }
    }
}

fn dependency_warning(lease: &Lease, dependency: &Task) -> Option<String> {
    let (id, state) = (dependency.id, dependency.state.name());
    let advice = match state {
        StateName::Done => "It has been corrected since, so check that your work still fits.".to_owned(),
        _ => format!("It is {state}, not done. If you need it, call task_release: your task then waits for it."),
    };
    if lease.untold.sent_back.contains(&id) {
        let sent_back = dependency.trail.reasons().into_iter().rfind(|it| it.kind == DecisionKind::SentBack);
        let reason = sent_back.map(|decision| decision.reason.excerpt(500)).unwrap_or_default();
        return Some(format!("{id}, which your task depends on, was sent back: \"{reason}\" {advice}"));
    }
    (state != StateName::Done).then(|| format!("Your task depends on {id}. {advice}"))
}

impl ReleaseKind {
    pub(super) fn ending(self) -> Ending {
        match self {
            Self::Handback => Ending::HandedBack,
            Self::Failed => Ending::Failed,
            Self::Question => Ending::Question,
        }
    }
}

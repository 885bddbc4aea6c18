//! Granting a lease, checking its fence and ending it.

use std::sync::Arc;

use super::Draft;
use super::bill::is_behind;
use crate::*;

impl Draft {
    pub(super) fn grant(
        &mut self,
        offer: Offer,
        launcher: Option<&Capacity>,
        ttl_seconds: Option<u32>,
    ) -> Result<LeaseId, Refusal> {
        if ttl_seconds.is_some_and(|seconds| !(1..=limits::TTL_SECONDS).contains(&seconds)) {
            return Err(Refusal::invalid(format!(
                "`ttl_seconds` runs from 1 to {}. Pick one of those, or leave it out.",
                limits::TTL_SECONDS
            )));
        }
        let id = LeaseId { epoch: self.canvas.epoch, number: self.canvas.issued.leases + 1 };
        let Offer { subject, step, model } = offer;
        let (worker, sandbox) = (launcher.map(|it| it.worker.clone()), launcher.and_then(|it| it.sandbox));
        let riders = match (subject, step, launcher) {
            (Subject::Task(first), Step::Integrate, Some(it)) => self.canvas.riders_of(&self.canvas.tasks[&first], it),
            _ => Vec::new(),
        };
        self.emit(Event::Claimed { lease: Grant { id, subject, step, model, worker, ttl_seconds, sandbox, riders } });
        Ok(id)
    }

    /// The lease that a mission's credential stands for.
    pub(super) fn own_mission(&self) -> Option<Arc<Lease>> {
        let Rights::Mission(id) = self.actor.rights else { return None };
        self.canvas.leases.get(&id).cloned()
    }

    /// The fence: the actor's open lease on a task, or a refusal.
    pub(super) fn held(&self, id: TaskId, named: Option<LeaseId>) -> Result<Arc<Lease>, Refusal> {
        let task = self.canvas.task(id)?;
        if let Some(lease) = self.own_mission() {
            let subject = lease.grant.subject;
            let elsewhere = || Refusal::forbidden(format!("Your mission is about {subject}, not {id}. Keep to it."));
            return (subject == id.into()).then_some(lease).ok_or_else(elsewhere);
        }
        let open = self.canvas.lease_on(id);
        let ours = open.filter(|lease| lease.grant.worker.is_none()).filter(|lease| match named {
            Some(named) => named == lease.grant.id && lease.holder.credential == self.actor.credential,
            None => lease.holder.is(&self.actor),
        });
        let Some(lease) = ours else {
            let now = open.map_or_else(
                || format!("It is {}", task.state.name()),
                |lease| format!("{} holds it", lease.holder.name),
            );
            return Err(Refusal::new(
                Code::LeaseLost,
                format!("You do not hold {id}. {now}. Stop working on it, and call queue_next."),
            ));
        };
        // Subagents share one agent, so after a second claim only the lease tells the holder from the one that lost it.
        let is_earlier_claim =
            |mission: &PastMission| mission.holder.is(&self.actor) && mission.lease != lease.grant.id;
        if named.is_none() && task.trail.missions.iter().any(is_earlier_claim) {
            return Err(Refusal::invalid(format!(
                "You have claimed {id} more than once, so `lease` is needed. Pass the one that your claim returned."
            )));
        }
        Ok(lease.clone())
    }

    /// As [`Self::held`], for a step on a goal.
    pub(super) fn held_goal(&self, id: GoalId, named: Option<LeaseId>) -> Result<Arc<Lease>, Refusal> {
        self.canvas.goal(id)?;
        let is_ours = |lease: &&Arc<Lease>| match self.actor.rights {
            Rights::Mission(own) => own == lease.grant.id,
            _ => {
                lease.grant.worker.is_none()
                    && lease.holder.is(&self.actor)
                    && named.is_none_or(|named| named == lease.grant.id)
            }
        };
        self.canvas.lease_on(id).filter(is_ours).cloned().ok_or_else(|| {
            Refusal::invalid(format!("You hold no step of {id}. Pass the `id` of the task or goal that you hold."))
        })
    }

    /// The fence for a command that names only its lease.
    pub(super) fn held_lease(&self, id: LeaseId) -> Result<Arc<Lease>, Refusal> {
        let ours = |lease: &&Arc<Lease>| {
            lease.holder.credential == self.actor.credential
                && lease.grant.worker.is_some() == (self.actor.rights == Rights::Worker)
        };
        self.canvas.leases.get(&id).filter(ours).cloned().ok_or_else(|| {
            Refusal::new(
                Code::LeaseLost,
                format!("Lease {id} has ended or is not yours. Stop, and ask for the next mission."),
            )
        })
    }

    /// Ends a lease and counts its cost. The caller moves its subject on.
    pub(super) fn end_lease(&mut self, lease: &Lease, ending: Ending, reason: impl Into<Text>, mut trace: Trace) {
        let Grant { id, subject, step, .. } = lease.grant;
        if is_behind(trace.cost, lease.cost) {
            trace.cost = Cost { unknown: true, ..lease.cost };
        }
        let work = if let Subject::Task(id) = subject { self.canvas.tasks[&id].work.as_ref() } else { None };
        let produced = step == Step::Produce
            && (ending == Ending::Finished || work.map(|work| &work.commit) != lease.commit.as_ref());
        self.emit(Event::LeaseEnded { lease: id, subject, ending, reason: reason.into(), produced, trace });
        if step.role().is_some() {
            self.follow_budget(subject);
        }
    }

    /// Ends a lease whose step was not done. The step is offered again, or a person is asked.
    pub(super) fn let_go(&mut self, lease: &Lease, ending: Ending, reason: impl Into<Text>, trace: Trace) {
        let (subject, reason) = (lease.grant.subject, reason.into());
        self.end_lease(lease, ending, reason.clone(), trace);
        let attempts = self.canvas.trail(subject).map(|trail| trail.attempts).unwrap_or_default();
        match (ending, subject) {
            // The dispute is in the inbox with or without the orchestrator's words.
            _ if lease.grant.step == Step::Frame => {}
            (Ending::Failed, _) if attempts.failures >= limits::FAILURES => {
                self.need_person(subject, Cause::Failures, reason)
            }
            (Ending::Expired, _) if attempts.expiries >= limits::EXPIRIES => {
                self.need_person(
                    subject,
                    Cause::Expiries,
                    "Its holder went silent three times in a row. Check the agents and workers, then try again.",
                );
            }
            (_, Subject::Task(id)) if lease.grant.step == Step::Produce => self.move_task(id, State::Approved),
            _ => {}
        }
    }

    /// Ends whatever lease a task or a goal has. The caller moves it on.
    pub(super) fn revoke(&mut self, subject: Subject, reason: &str) {
        if let Some(lease) = self.canvas.lease_on(subject).cloned() {
            self.end_lease(&lease, Ending::Revoked, reason, lease.unreported());
        }
    }
}

impl Lease {
    /// The trace of a lease that ended without a word from its holder. Its model may have cost more than is known.
    pub(super) fn unreported(&self) -> Trace {
        let unknown = self.grant.worker.is_some() && self.grant.step.role().is_some();
        Trace { cost: Cost { unknown, ..self.cost }, model: self.observed_model.clone(), ..Trace::default() }
    }
}

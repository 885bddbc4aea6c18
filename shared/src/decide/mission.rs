//! What a worker sends: taking a mission, its receipts and its end.

use super::{Answer, Draft};
use crate::*;

impl Draft {
    pub(super) fn start_mission(&mut self, mut capacity: Capacity, ttl_seconds: Option<u32>) -> Answer {
        let launches = self.actor.rights == Rights::Worker;
        if launches {
            limits::name("worker", &capacity.worker)?;
            capacity.models.iter().try_for_each(|offer| limits::name("model", &offer.model))?;
        } else {
            // A reviewer's agent is the model that it declared on connecting.
            let declared = self.canvas.agent_of(&self.actor).and_then(|agent| agent.model.clone());
            let unknown =
                || Refusal::invalid("A review must come from a known model. Call canvas_connect again with `model`.");
            capacity.models = vec![ModelOffer::new(declared.ok_or_else(unknown)?)];
        }
        let Some(offer) = self.canvas.outlook(&self.actor, &capacity, self.now).offer else {
            return Ok(Reply::Nothing {
                reason: "No mission is on offer to you. Call again with wait_seconds, or stop.".to_owned(),
            });
        };
        Ok(Reply::Started { lease: self.grant(offer, launches.then_some(&capacity), ttl_seconds)? })
    }

    pub(super) fn post_receipt(&mut self, id: LeaseId, mut fact: Fact, rider: Option<TaskId>) -> Answer {
        let lease = self.held_lease(id)?;
        if let Some(task) = rider.filter(|task| !lease.grant.riders.contains(task)) {
            return Err(Refusal::forbidden(format!("{task} does not ride in this mission. Leave `rider` out.")));
        }
        let about = if let Fact::Proof(it) = &fact { Some(it.task) } else { rider };
        let subject = about.map_or(lease.grant.subject, Subject::from);
        let Some(run) = fact.run_mut() else {
            return Err(Refusal::forbidden(
                "A worker posts receipts for commands only. The server looks at commits itself.",
            ));
        };
        limits::given("command", &run.command, limits::TEXT_BYTES)?;
        limits::commit("commit", &run.commit)?;
        run.output =
            run.output[run.output.ceil_char_boundary(run.output.len().saturating_sub(limits::OUTPUT_BYTES))..].into();
        let posted = self.canvas.trail(subject)?.receipts.iter().filter(|receipt| receipt.lease == Some(id)).count();
        limits::few("receipts", posted + 1, limits::RECEIPTS_PER_MISSION)?;
        self.check_basis(&mut fact)?;
        match fact {
            Fact::Proof(it) => self.post_proof(&lease, *it),
            fact => Ok(Reply::Receipted { receipt: self.receipt(subject, Some(id), fact) }),
        }
    }

    pub(super) fn save_work(&mut self, id: LeaseId, work: Work) -> Answer {
        let Grant { subject: Subject::Task(task), step: Step::Produce, .. } = self.held_lease(id)?.grant else {
            return Err(Refusal::forbidden("Only a producer's mission has work to save."));
        };
        limits::commit("commit", &work.commit)?;
        work.base.as_deref().map(|base| limits::commit("base", base)).transpose()?;
        if self.canvas.tasks[&task].work.as_deref() != Some(&work) {
            self.emit(Event::WorkSaved { task, work });
        }
        Ok(Reply::Done)
    }

    pub(super) fn finish_mission(&mut self, id: LeaseId, outcome: Outcome, mut trace: Trace) -> Answer {
        let lease = match self.held_lease(id) {
            Ok(lease) => lease,
            Err(refusal) => return self.bill_late(id, trace.cost, refusal),
        };
        trace.model.as_deref().map(|model| limits::name("model", model)).transpose()?;
        trace.model = trace.model.map(|model| model::canonical(&model));
        let bounded = |text: Text| text.excerpt(limits::TEXT_BYTES / 4);
        match outcome {
            // An agent that stumbles on its way out has still asked.
            Outcome::Failed { .. }
                if matches!(lease.report, Some(Report::Release { how: ReleaseKind::Question, .. })) =>
            {
                self.take_report(&lease, Text::default(), trace)?;
            }
            Outcome::Failed { reason } => self.let_go(&lease, Ending::Failed, bounded(reason), trace),
            Outcome::HandedBack { reason } => self.let_go(&lease, Ending::HandedBack, bounded(reason), trace),
            Outcome::Finished { summary, work } if lease.grant.step.role().is_some() => {
                work.map(|work| self.save_work(id, *work)).transpose()?;
                self.take_report(&lease, bounded(summary), trace)?;
            }
            outcome => self.finish_code_step(&lease, outcome, trace)?,
        }
        let subject = lease.grant.subject;
        let ended = self.canvas.trail(subject)?.missions.iter().rfind(|mission| mission.lease == id);
        let needs_you = match subject {
            Subject::Task(id) => self.canvas.tasks[&id].state.need().is_some(),
            Subject::Goal(id) => self.canvas.goals[&id].need.is_some(),
        };
        Ok(Reply::Ended { ending: ended.map_or(Ending::Finished, |mission| mission.ending), needs_you })
    }

    /// A model's mission exited cleanly. Without a valid report that is a failure, never a pass.
    fn take_report(&mut self, lease: &Lease, summary: Text, trace: Trace) -> Result<(), Refusal> {
        if let Some(why) = self.canvas.interruption(lease) {
            self.let_go(lease, Ending::HandedBack, why, trace);
            return Ok(());
        }
        if self.was_launched_deaf(lease) {
            self.let_go(
                lease,
                Ending::Failed,
                "Its worker did not pass on a person's message. Upgrade that worker.",
                trace,
            );
            return Ok(());
        }
        match (lease.report.clone(), lease.grant.step, lease.grant.subject) {
            (Some(Report::Release { how: ReleaseKind::Question, reason, options }), ..) => {
                self.put_question(lease, reason, options, trace);
            }
            (Some(Report::Release { reason, .. }), _, Subject::Goal(_)) => {
                self.let_go(lease, Ending::Failed, reason, trace);
            }
            (Some(Report::Release { how, reason, .. }), _, Subject::Task(id)) => {
                // A model that keeps handing a task back would be launched for ever, unless it waits for a lock.
                let futile = how == ReleaseKind::Handback && self.canvas.tasks[&id].wanted_files.is_empty();
                self.let_go(lease, if futile { Ending::Failed } else { how.ending() }, reason, trace);
            }
            (Some(Report::Review(review)), ..) => return self.finish_review(lease, review, trace),
            (Some(Report::Completion(completion)), _, Subject::Task(id)) => {
                drop(self.finish_production(lease, id, completion, trace, false))
            }
            (None, Step::Produce, Subject::Task(id)) if self.has_new_work(lease, id) => {
                let result = if summary.is_blank() { "Changed files and gave no report.".into() } else { summary };
                self.finish_production(lease, id, Completion { result, ..Completion::default() }, trace, false);
            }
            (None, Step::Produce, Subject::Task(id)) if let Some(same) = self.unchanged_completion(id, &summary) => {
                self.finish_production(lease, id, same, trace, false);
            }
            // A revision may rightly add nothing, if the planner says why.
            (_, Step::Plan, Subject::Goal(goal))
                if lease.proposed
                    || lease.explained
                    || self.canvas.tasks_of(goal).next().is_some()
                        && (!summary.is_blank() || self.amended_in(lease, goal)) =>
            {
                let repeats_note = lease.explained && self.canvas.goals[&goal].planning.notes.contains(&summary);
                if !summary.is_blank() && !repeats_note {
                    // These are the model's words, though its worker brings them.
                    let worker = std::mem::replace(&mut self.actor, lease.mission_actor().into());
                    self.note(goal, NoteKind::Summary, summary);
                    self.actor = worker;
                }
                self.end_lease(lease, Ending::Finished, "", trace);
                self.answer_plan(lease, goal);
            }
            (_, Step::Produce, _) => self.let_go(
                lease,
                Ending::Failed,
                format!("The mission changed no file and gave no report. {summary}").trim_end(),
                trace,
            ),
            _ => self.let_go(
                lease,
                Ending::Failed,
                format!("The mission ended without a report. {summary}").trim_end(),
                trace,
            ),
        }
        Ok(())
    }

    /// Whether this mission added work, or carried on from work that was saved and never handed in.
    fn has_new_work(&self, lease: &Lease, id: TaskId) -> bool {
        let task = &self.canvas.tasks[&id];
        let Some(work) = &task.work else { return false };
        let interrupted = task.trail.missions.last().is_some_and(|mission| mission.ending != Ending::Failed);
        lease.commit.as_ref() != Some(&work.commit) || interrupted && !task.has_finished_work()
    }

    fn amended_in(&self, lease: &Lease, goal: GoalId) -> bool {
        self.canvas.tasks_of(goal).any(|task| {
            let is_withdrawn = task.state == State::Cancelled && task.since >= lease.since;
            is_withdrawn || task.proposed_by.rights == Rights::Mission(lease.grant.id)
        })
    }

    /// A request made after the planner started is still to be answered, and so is a message that it missed.
    pub(super) fn answer_plan(&mut self, lease: &Lease, goal: GoalId) {
        let is_answered = self.canvas.goals[&goal].plan_wanted.is_some_and(|(_, asked)| asked < lease.seq);
        if is_answered && !self.missed_message(lease) {
            self.emit(Event::PlanAnswered { goal });
        }
    }
}

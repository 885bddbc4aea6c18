//! The steps that are code: checking a task, and moving its goal's branch.

use super::Draft;
use crate::text::listed;
use crate::*;

impl Draft {
    pub(super) fn finish_code_step(&mut self, lease: &Lease, outcome: Outcome, trace: Trace) -> Result<(), Refusal> {
        let Grant { subject, step, .. } = lease.grant;
        if let (Subject::Goal(goal), Step::Prove, Outcome::Finished { .. }) = (subject, step, &outcome) {
            self.finish_proving(lease, goal, trace);
            return Ok(());
        }
        let passed_on = match (&outcome, step) {
            (Outcome::Finished { .. }, Step::Check | Step::Trial) => lease.commit.as_deref(),
            (Outcome::Merged { from, to }, Step::Check | Step::Integrate | Step::Revert | Step::Deliver) => {
                limits::commit("from", from).and(limits::commit("to", to))?;
                Some(to.as_str())
            }
            (
                Outcome::Conflict { against, .. } | Outcome::Red { against, .. },
                Step::Check | Step::Integrate | Step::Revert | Step::Deliver,
            ) => {
                against.as_deref().map(|commit| limits::commit("against", commit)).transpose()?;
                None
            }
            (Outcome::Red { .. }, Step::Trial) => None,
            _ => {
                return Err(Refusal::invalid(format!(
                    "That is no outcome of the {step} step. Use the same release of Tandem as the host."
                )));
            }
        };
        if let Some(check) = passed_on.map(|commit| self.unproven_check(lease, commit)).transpose()?.flatten() {
            self.let_go(
                lease,
                Ending::Failed,
                format!("No receipt shows that \"{check}\" passed on the result."),
                trace,
            );
            return Ok(());
        }
        let id = match subject {
            Subject::Task(id) => id,
            Subject::Goal(id) if step == Step::Trial => return self.finish_trial(lease, id, outcome, trace),
            Subject::Goal(id) => return self.finish_delivery(lease, id, outcome, trace),
        };
        let head = self.canvas.goal_of(subject)?.branch.as_ref().map(|branch| branch.head.clone());
        match outcome {
            Outcome::Finished { .. } | Outcome::Merged { .. } if step == Step::Check => {
                self.end_lease(lease, Ending::Finished, "", trace);
                if lease.revision == self.canvas.tasks[&id].revision {
                    self.emit(Event::Cleared { subject, hurdle: Hurdle::Check });
                }
                self.advance(id);
            }
            Outcome::Merged { from, .. } if Some(&from) != head.as_ref() => {
                self.let_go(lease, Ending::Failed, "The merge was not made from the branch's head.", trace)
            }
            Outcome::Merged { from, to } => {
                self.end_lease(lease, Ending::Finished, "", trace);
                self.emit(Event::Integrated { task: id, from, to: to.clone() });
                if step == Step::Revert {
                    self.finish_revert(id);
                } else {
                    let branch = self.canvas.tasks[&id].goal.branch();
                    self.receipt(subject, Some(lease.grant.id), Fact::Merged { commit: to, branch });
                    self.move_task(id, State::Done);
                    self.outgrow_red_base(self.canvas.tasks[&id].goal);
                }
            }
            blocked => {
                let (what, output) = self.obstruction(subject, &blocked)?;
                self.end_lease(lease, Ending::Blocked, what.as_str(), trace);
                // On a red base, a task's own check may fail through no fault of its work.
                let is_base_red =
                    self.canvas.goal_of(subject)?.has_red_base() && self.canvas.tasks[&id].bring_in.is_none();
                if matches!(blocked, Outcome::Red { on_base, .. } if on_base || is_base_red) {
                    self.need_person(subject, Cause::RedBase, format!("{}\n\n{output}", red_base(&what)).trim_end());
                } else if step == Step::Revert {
                    self.need_person(
                        subject,
                        Cause::Refused,
                        format!("It cannot be reverted. {what} Send it back instead, saying what to remove."),
                    );
                } else {
                    self.note(id, NoteKind::Fix, format!("{what}\n\n{output}").trim_end());
                    if !self.return_to_own_agent(lease, id) {
                        self.send_for_fix(id, &what);
                    }
                }
            }
        }
        Ok(())
    }

    /// A check of this mission for which no receipt of its lease shows a pass on `commit`.
    fn unproven_check(&self, lease: &Lease, commit: &str) -> Result<Option<Text>, Refusal> {
        let receipts = &self.canvas.trail(lease.grant.subject)?.receipts;
        let proves = |receipt: &Receipt, check: &Text| {
            let ran = matches!(&receipt.fact, Fact::Check(run) if run.command == *check && run.commit == commit);
            ran && receipt.lease == Some(lease.grant.id) && receipt.fact.passed()
        };
        let checks = self.canvas.checks_of_mission(&lease.grant)?;
        Ok(checks.into_iter().find(|check| !receipts.iter().any(|receipt| proves(receipt, check))))
    }

    /// A conflict or a failed check in one sentence, and the check's output.
    pub(super) fn obstruction(&self, subject: Subject, outcome: &Outcome) -> Result<(String, Text), Refusal> {
        match outcome {
            Outcome::Red { receipt: id, .. } => {
                let receipt = self
                    .canvas
                    .trail(subject)?
                    .receipts
                    .iter()
                    .find(|receipt| receipt.id == *id && !receipt.fact.passed());
                let unknown = || {
                    Refusal::invalid(format!("{id} is no receipt of a failure on {subject}. Post the receipt first."))
                };
                let fact = &receipt.ok_or_else(unknown)?.fact;
                let run = fact.run().ok_or_else(unknown)?;
                let kind = if matches!(fact, Fact::Setup(_)) { "setup" } else { "check" };
                Ok((format!("The {kind} \"{}\" failed ({id}).", run.command.excerpt(200)), run.output.clone()))
            }
            Outcome::Conflict { files, .. } => {
                Ok((format!("Merging conflicts in {}.", listed(files)), Text::default()))
            }
            _ => Err(Refusal::invalid("That outcome is neither a conflict nor a failed check.")),
        }
    }

    fn finish_revert(&mut self, id: TaskId) {
        self.move_task(id, State::Cancelled);
        let affected =
            self.canvas.dependents(id).filter(|task| !matches!(task.state, State::Rejected | State::Cancelled));
        let flag = Flag {
            kind: FlagKind::DependencyReverted,
            detail: format!("It depends on {id}, which was reverted.").into(),
        };
        for task in affected.map(|task| task.id).collect::<Vec<_>>() {
            self.emit(Event::Flagged { task, flag: flag.clone() });
        }
    }
}

pub(super) fn red_base(what: &str) -> String {
    format!("{what} The base is red without this work too. Repair that and try again, or waive it.")
}

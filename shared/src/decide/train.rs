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
            (Outcome::BatchMerged { merges }, Step::Integrate) => return self.land_batch(lease, merges, trace),
            (Outcome::BatchRed { tasks, receipt }, Step::Integrate) => {
                return self.halve_batch(lease, tasks.clone(), *receipt, trace);
            }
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
            (Outcome::Red { .. }, Step::Trial) | (Outcome::Clash { .. }, Step::Integrate) => None,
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
                if step == Step::Revert {
                    self.emit(Event::Integrated { task: id, from, to, head: None });
                    self.finish_revert(id);
                } else {
                    self.land_task(lease, TaskMerge { task: id, from, to }, None);
                }
            }
            Outcome::Clash { receipt, rival } => self.name_rival(lease, id, receipt, rival, trace)?,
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
                    let is_race = matches!(blocked, Outcome::Conflict { .. });
                    self.turn_back(lease, id, &what, &output, is_race);
                }
            }
        }
        Ok(())
    }

    /// `head` is the last commit of its batch, if it is in one.
    pub(super) fn land_task(&mut self, lease: &Lease, merge: TaskMerge, head: Option<String>) {
        let TaskMerge { task, from, to } = merge;
        let goal = self.canvas.goals[&self.canvas.tasks[&task].goal].clone();
        let Suspects { tasks, check } = &goal.suspects;
        if *tasks == [task] && self.pass_of(lease, task.into(), check, head.as_ref().unwrap_or(&to)).is_some() {
            let check = check.excerpt(200);
            let text =
                format!("The check \"{check}\" is flaky: it failed on a batch, and now passes with all of that.");
            self.note(task, NoteKind::Progress, text);
        }
        self.emit(Event::Integrated { task, from, to: to.clone(), head });
        self.receipt(task.into(), Some(lease.grant.id), Fact::Merged { commit: to, branch: goal.id.branch() });
        self.move_task(task, State::Done);
        self.outgrow_red_base(goal.id);
    }

    /// Tells both tasks that they fail together. The later one is fixed.
    fn name_rival(
        &mut self,
        lease: &Lease,
        id: TaskId,
        receipt: ReceiptId,
        rival: TaskId,
        trace: Trace,
    ) -> Result<(), Refusal> {
        let (task, run) = (self.task(id)?, self.failure(id.into(), receipt)?.1.clone());
        let passed = task.trail.receipts.iter().rfind(|it| {
            let is_pass = matches!(&it.fact, Fact::Check(other) if other.command == run.command && other.passed());
            is_pass && it.lease == Some(lease.grant.id)
        });
        let is_rival = self.canvas.rivals_of(&task).iter().any(|merge| merge.task == rival);
        let Some(passed) = passed.filter(|_| is_rival) else {
            return Err(Refusal::invalid(format!(
                "Nothing shows that {id} passes without {rival}. Post that receipt, or report a red check."
            )));
        };
        let what = format!(
            "{id} and {rival} fail the check \"{}\" together ({receipt}), and {id} passes it without {rival} ({}).",
            run.command.excerpt(200),
            passed.id
        );
        self.end_lease(lease, Ending::Blocked, what.as_str(), trace);
        self.note(rival, NoteKind::Progress, format!("{what} {id} is to be fixed."));
        let title = self.canvas.tasks[&rival].spec.title.excerpt(200);
        let what = format!("{what} {rival}, \"{title}\", is merged: make this work with it.");
        self.turn_back(lease, id, &what, &run.output, true);
        Ok(())
    }

    /// Returns work to its producer. Losing a race costs no round, unless the task has met this very head before.
    fn turn_back(&mut self, lease: &Lease, id: TaskId, what: &str, output: &str, is_race: bool) {
        self.note(id, NoteKind::Fix, format!("{what}\n\n{output}").trim_end());
        let task = self.canvas.tasks[&id].clone();
        let goal = &self.canvas.goals[&task.goal];
        let head = goal.branch.as_ref().filter(|_| goal.running).map(|branch| branch.head.clone());
        let head = head.filter(|head| is_race && task.lost_race.as_ref().is_none_or(|race| race.head != *head));
        let is_free = head.is_some();
        if let Some(head) = head {
            let changed = task.work.iter().flat_map(|work| &work.files).cloned();
            let files = changed.filter(|file| self.canvas.settings.is_shared(&file.clone().into())).collect();
            self.emit(Event::RaceLost { task: id, race: LostRace { head, files } });
        }
        if self.canvas.turn_for_fix(&self.canvas.tasks[&id]).is_none() && self.return_to_own_agent(lease, id) {
            return;
        }
        if is_free { self.move_task(id, State::Approved) } else { self.send_for_fix(id, what) }
    }

    /// A check of this mission for which no receipt of its lease shows a pass on `commit`.
    fn unproven_check(&self, lease: &Lease, commit: &str) -> Result<Option<Text>, Refusal> {
        let checks = self.canvas.checks_of_mission(&lease.grant)?;
        Ok(checks.into_iter().find(|check| self.pass_of(lease, lease.grant.subject, check, commit).is_none()))
    }

    /// The receipt of `subject` with which this mission showed that a check passes on `commit`.
    pub(super) fn pass_of(&self, lease: &Lease, subject: Subject, check: &Text, commit: &str) -> Option<&Receipt> {
        self.canvas.trail(subject).ok()?.receipts.iter().rfind(|receipt| {
            let ran = matches!(&receipt.fact, Fact::Check(run) if run.command == *check && run.commit == commit);
            ran && receipt.lease == Some(lease.grant.id) && receipt.fact.passed()
        })
    }

    /// Whether it was the setup or a check that failed, and that run.
    pub(super) fn failure(&self, subject: Subject, id: ReceiptId) -> Result<(&'static str, &Run), Refusal> {
        let receipts = &self.canvas.trail(subject)?.receipts;
        let receipt = receipts.iter().find(|receipt| receipt.id == id && !receipt.fact.passed());
        let unknown =
            || Refusal::invalid(format!("{id} is no receipt of a failure on {subject}. Post the receipt first."));
        let fact = &receipt.ok_or_else(unknown)?.fact;
        Ok((if matches!(fact, Fact::Setup(_)) { "setup" } else { "check" }, fact.run().ok_or_else(unknown)?))
    }

    /// A conflict or a failed check in one sentence, and the check's output.
    pub(super) fn obstruction(&self, subject: Subject, outcome: &Outcome) -> Result<(String, Text), Refusal> {
        match outcome {
            Outcome::Red { receipt: id, .. } => {
                let (kind, run) = self.failure(subject, *id)?;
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

//! Having a worker run the task's check on what a person's own agent completes.

use super::Draft;
use crate::*;

/// How long the agent waits for its check. Agent CLIs give up on a tool that stays silent for much longer.
const WAIT_SECONDS: i64 = 24;

impl Task {
    /// Why its approved check cannot run on this completion. `facts` are what the server found of its commit.
    pub(super) fn why_unchecked(&self, completion: &Completion, facts: Option<&CommitFacts>) -> Option<String> {
        let why = match (&completion.commit, facts) {
            // The commit of an earlier completion still stands, and leaving it out is no way around the check.
            (None, _) if self.work.is_some() && self.own_check.is_some() => return None,
            (None, _) => "no `commit` was given",
            (Some(_), None) => "Tandem cannot look the commit up in a git repository",
            (Some(_), Some(facts)) if !facts.exists => "the commit is not in the repository",
            (Some(_), Some(facts)) => return facts.out_of_reach.as_ref().map(|why| format!(". {why}")),
        };
        Some(format!(", because {why}."))
    }
}

impl Draft {
    /// Says that the check did not run, to the agent and on the task.
    pub(super) fn skip_own_check(&mut self, task: &Task, why: &str) -> Option<String> {
        let text = format!("The check \"{}\" did not run{why}", task.approved_check()?.excerpt(200));
        self.note(task.id, NoteKind::Progress, text.as_str());
        Some(text)
    }

    pub(super) fn await_own_check(&mut self, lease: &Lease, task: TaskId) {
        let check = OwnCheck { lease: lease.grant.clone(), until: self.now.plus_seconds(WAIT_SECONDS) };
        self.emit(Event::CheckAwaited { task, check });
    }

    /// Gives a task that failed back to the agent that still waits for the outcome, under the lease that it knows.
    /// Once it has stopped waiting, or the task is no longer what it claimed, the queue gets it instead.
    pub(super) fn return_to_own_agent(&mut self, failed: &Lease, id: TaskId) -> bool {
        let task = self.canvas.tasks[&id].clone();
        let Some(OwnCheck { lease, until }) = task.own_check.as_deref() else { return false };
        let Some(completed) = task.trail.missions.iter().rfind(|mission| mission.step == Step::Produce) else {
            return false;
        };
        // To a lease that is granted again, an earlier change of the brief would be no news.
        let is_missed = |message: &Message| message.at >= completed.until && !message.was_heard_by(lease.id);
        let is_undisturbed = completed.lease == lease.id
            && !self.canvas.goals[&task.goal].trail.messages.iter().any(|it| it.of_brief && is_missed(it))
            && completed.ending == Ending::Finished
            && lease.id.epoch == self.canvas.epoch
            && failed.revision == task.revision
            && task.trail.decisions.last().is_none_or(|decision| decision.at <= completed.until)
            && task.spec.depends_on.iter().all(|id| self.canvas.tasks[id].state == State::Done);
        if !is_undisturbed || !(completed.until..*until).contains(&self.now) {
            return false;
        }
        let worker = std::mem::replace(&mut self.actor, completed.holder.clone());
        self.emit(Event::Claimed { lease: lease.clone() });
        self.actor = worker;
        true
    }

    pub(super) fn give_up_own_check(&mut self, id: TaskId, detail: &Text) -> Result<(), Refusal> {
        let task = self.task(id)?;
        if task.awaits_own_check() && task.trail.lease.is_none() {
            let detail = format!(
                "No worker could run its check. {}\n\nPut that right or start `tandem worker`, then try again. \
                 `tandem waive {id}` does without the check.",
                detail.excerpt(limits::OUTPUT_BYTES)
            );
            self.need_person(id.into(), Cause::Refused, detail);
        }
        Ok(())
    }

    /// A person does without a check that could not be run.
    pub(super) fn waive_own_check(&mut self, ruling: &Ruling) {
        let what = format!("The check of {} did not run, and was waived.", ruling.id);
        self.residual(ruling.id, super::waive::excused(&what, ruling));
        self.emit(Event::Cleared { subject: ruling.id, hurdle: Hurdle::GreenChecks });
    }
}

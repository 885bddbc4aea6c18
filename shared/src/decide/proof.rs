//! Accepting a proof, recording its runs, and what a person says to one that broke.

use super::draft::not_now;
use super::waive::excused;
use super::{Answer, Draft};
use crate::*;

impl Canvas {
    pub(super) fn may_accept_proof(&self, task: &Task) -> Result<(), Refusal> {
        if task.proof().is_none_or(|proof| proof.state != ProofState::Offered) {
            let advice = "No offered proof waits for you. Give it a `check` of your own by amending it.";
            return Err(not_now(task, advice));
        }
        if !self.goals[&task.goal].running || task.state == State::Done && task.merges.is_empty() {
            return Err(Refusal::conflict(format!(
                "A proof runs on work that goes through the workers, and that of {} did not. Hand {} to them with \
                 `tandem run`, and send the task back.",
                task.id, task.goal
            )));
        }
        Ok(())
    }
}

impl Draft {
    pub(super) fn accept_proof(&mut self, ruling: &Ruling) -> Answer {
        let task = self.rule_on_task(ruling, DecisionKind::ProofAccepted)?;
        self.canvas.may_accept_proof(&task)?;
        // A mission that checks was given its commands before this one was among them.
        if let Some(grant) = self.canvas.lease_over(&task).map(|lease| &lease.grant)
            && matches!(grant.step, Step::Check | Step::Integrate)
        {
            self.revoke(grant.subject, &format!("A person accepted the proof of {}, which is to run too.", task.id));
        }
        if self.canvas.lease_on(task.goal).is_some_and(|lease| lease.grant.step.role().is_none())
            && task.state == State::Done
        {
            self.revoke(task.goal.into(), "A person accepted one more proof, which is to run too.");
        }
        self.emit(Event::ProofAccepted { task: task.id });
        self.moved(task.id, Vec::new())
    }

    /// What a producer's report leaves on offer. A fix that says nothing of it keeps the earlier one.
    pub(super) fn proof_on_offer(&self, id: TaskId, offered: Option<Text>) -> Option<Text> {
        let earlier = || self.canvas.tasks[&id].claim.as_ref()?.proof.clone();
        offered.or_else(earlier).filter(|command| !command.is_blank())
    }

    /// A proof's receipt goes to its task, also from a mission on the whole goal.
    pub(super) fn post_proof(&mut self, lease: &Lease, it: ProofRun) -> Answer {
        let task = self.task(it.task)?;
        let is_of_goal = matches!(it.stage, ProofStage::WholeGoal | ProofStage::OwnTests);
        let fits = match (lease.grant.subject, lease.grant.step) {
            (Subject::Task(id), Step::Check | Step::Integrate) => {
                (id == task.id || lease.grant.riders.contains(&task.id)) && !is_of_goal
            }
            (Subject::Goal(id), Step::Prove | Step::Deliver) => id == task.goal,
            _ => false,
        };
        if !fits {
            return Err(Refusal::forbidden(format!(
                "That run of the proof of {} is no part of this mission.",
                task.id
            )));
        }
        let is_stale = matches!(lease.grant.subject, Subject::Goal(_))
            && (task.state != State::Done || self.canvas.goals[&task.goal].changed > lease.seq);
        if is_stale || task.proof_command() != Some(&it.run.command) {
            let message = format!("{} changed while its proof ran. Hand the mission back.", task.id);
            return Err(Refusal::new(Code::TaskChanged, message));
        }
        if is_of_goal && lease.grant.step == Step::Prove && lease.commit.as_ref() != Some(&it.run.commit) {
            return Err(Refusal::invalid("A proof runs again on the head of the goal's branch. Run it there."));
        }
        limits::few("tests", it.tests.len(), limits::LIST_ITEMS)?;
        it.base.as_deref().map(|base| limits::commit("base", base)).transpose()?;
        let (stage, is_delivery) = (it.stage, lease.grant.step == Step::Deliver);
        let it = ProofRun { head: lease.commit.clone().filter(|_| is_of_goal), ..it };
        let (output, base) = (it.run.output.clone(), it.base.clone());
        let receipt = self.receipt(task.id.into(), Some(lease.grant.id), Fact::Proof(it.into()));
        let is_broken = self.canvas.tasks[&task.id].proof().is_some_and(|proof| proof.state == ProofState::Broken);
        if stage == ProofStage::WholeGoal && is_broken {
            let place = if is_delivery { "once the base is brought in" } else { "on the finished goal" };
            let command = task.proof_command().map(|command| command.excerpt(200)).unwrap_or_default();
            let detail = format!("Its proof \"{command}\" once passed, and fails {place} ({receipt}).\n\n{output}");
            let flag = Flag { kind: FlagKind::ProofBroken, detail: detail.trim_end().into() };
            self.emit(Event::Flagged { task: task.id, flag });
            // A fix will build on it.
            base.into_iter().for_each(|commit| self.emit(Event::BaseTaken { goal: task.goal, commit, head: None }));
        }
        Ok(Reply::Receipted { receipt })
    }

    /// A task whose proof this mission on the whole goal was to run on `commit`, and did not.
    pub(super) fn unrun_proof(&self, lease: &Lease, commit: &str) -> Option<TaskId> {
        let ran = |receipt: &Receipt| {
            let is_run = |it: &ProofRun| it.stage == ProofStage::WholeGoal && it.run.commit == commit;
            receipt.lease == Some(lease.grant.id) && matches!(&receipt.fact, Fact::Proof(it) if is_run(it))
        };
        let mut orders = self.canvas.proofs_of_mission(&lease.grant).into_iter();
        let unrun = |order: &ProofOrder| {
            order.state == ProofState::Untried || !self.canvas.tasks[&order.task].trail.receipts.iter().any(ran)
        };
        orders.find(unrun).map(|order| order.task)
    }

    pub(super) fn finish_proving(&mut self, lease: &Lease, goal: GoalId, trace: Trace) {
        let unrun = self.unrun_proof(lease, lease.commit.as_deref().unwrap_or_default());
        match unrun {
            None => self.end_lease(lease, Ending::Finished, "", trace),
            Some(_) if self.canvas.goals[&goal].changed > lease.seq => {
                self.let_go(lease, Ending::HandedBack, "The goal changed while its proofs ran.", trace);
            }
            // A person asked for one more run of a proof that this mission had found broken.
            Some(id) if self.canvas.tasks[&id].proof().is_some_and(|proof| proof.state == ProofState::Broken) => {
                self.let_go(lease, Ending::HandedBack, format!("The proof of {id} is to run again."), trace);
            }
            Some(id) => {
                self.let_go(lease, Ending::Failed, format!("No receipt shows that the proof of {id} ran."), trace)
            }
        }
        // Merge was pressed before the proof was found broken.
        if self.canvas.goals[&goal].delivery == Some(Delivery::Requested)
            && self.canvas.broken_proofs(goal).next().is_some()
        {
            self.deliver(goal, None);
        }
    }

    /// Lets the goal merge though this task's proof fails. `task` is as it was before the ruling.
    pub(super) fn supersede(&mut self, task: &Task, ruling: &Ruling) {
        let command = task.proof_command().map(|command| command.excerpt(200)).unwrap_or_default();
        let what = format!(
            "The proof of {}, \"{command}\", fails and was accepted as superseded. It stood for \"{}\".",
            task.id,
            task.spec.done_when.excerpt(2_000)
        );
        self.residual(task.id, excused(&what, ruling));
        self.emit(Event::Cleared { subject: task.id.into(), hurdle: Hurdle::Proof });
    }
}

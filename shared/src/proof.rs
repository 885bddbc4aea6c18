//! What a task's proof has shown. Where its receipts leave a doubt, it has shown less.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// The command that is to decide a task's done condition, and how that went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Proof {
    pub command: Text,
    pub state: ProofState,
    /// Who accepted it, if it is not the task's approved `check`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub accepted_by: Option<Arc<str>>,
    /// Its run without the work and with it, and then the latest on the whole goal.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipts: Vec<Receipt>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProofState {
    Offered,
    Untried,
    Holds,
    PassesWithoutWork,
    NoOrdinaryFailure,
    FailsWithWork,
    Flaky,
    NoTestRan,
    NothingAsserted,
    TestsChanged,
    Broken,
    Superseded,
}

impl ProofState {
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Offered => "It is only offered. It runs once a reviewer or a person accepts it.",
            Self::Untried => "It has not been run without the work.",
            Self::Holds => "It fails without the work and passes with it.",
            Self::PassesWithoutWork => "It passes without the work too, so it proves nothing.",
            Self::NoOrdinaryFailure => "Without the work it did not run to an ordinary failure, so it proves nothing.",
            Self::FailsWithWork => "It fails with the work too, in a folder where nothing else was built.",
            Self::Flaky => "It both failed and passed with the work, so it proves nothing.",
            Self::NoTestRan => "No test passed in it, so it proves nothing.",
            Self::NothingAsserted => "Its tests only load the work and assert nothing, so it proves nothing.",
            Self::TestsChanged => "It passes on the whole goal only because later work changed its tests.",
            Self::Broken => "It once passed, and fails on the whole goal.",
            Self::Superseded => "It once passed, and fails on the whole goal. A person accepted it as superseded.",
        }
    }
}

/// A proof that a mission is to run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProofOrder {
    pub task: TaskId,
    pub command: Text,
    pub state: ProofState,
    /// The task's work that is on the goal's branch, oldest first.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub merges: Vec<Merge>,
}

type Observed<'a> = (&'a Receipt, &'a ProofRun);

impl Task {
    /// What its producer offers as a proof or, failing that, a `check` that no person approved.
    pub fn offered_proof(&self) -> Option<&Text> {
        let offer = self.claim.as_ref()?.proof.as_ref().or(self.spec.check.as_ref());
        offer.filter(|_| self.approved_check().is_none())
    }

    /// The command that may run as its proof.
    pub fn proof_command(&self) -> Option<&Text> {
        self.approved_check().or(self.offered_proof().filter(|_| self.proof_accepted_by.is_some()))
    }

    /// Nothing until it has finished work.
    pub fn proof(&self) -> Option<Proof> {
        let command = self.approved_check().or(self.offered_proof())?;
        if !self.has_finished_work() || self.latest_work().is_none() {
            return None;
        }
        let (state, shown) = match self.proof_command() {
            Some(_) => self.weigh(command),
            None => (ProofState::Offered, Vec::new()),
        };
        let receipts = shown.into_iter().map(|(receipt, _)| receipt.brief()).collect();
        Some(Proof { command: command.clone(), state, accepted_by: self.proof_accepted_by.clone(), receipts })
    }

    /// Whether a commit holds the task's work as it is now: the work's own, the one that merged it, or its batch's last.
    pub(crate) fn is_final(&self, commit: &str) -> bool {
        let merged = self.merges.last().filter(|merge| self.work.is_none() && merge.work.is_some());
        self.latest_work().is_some_and(|work| work.commit == commit)
            || merged.is_some_and(|merge| merge.to == commit || merge.head.as_deref() == Some(commit))
    }

    /// The moves of the branch that brought its work in, since it was last reverted.
    pub(crate) fn standing_merges(&self) -> &[Merge] {
        self.merges.rsplit(|merge| merge.work.is_none()).next().unwrap_or_default()
    }

    /// Its proof fails on the whole goal, and a person has yet to say what follows.
    pub fn awaits_proof_ruling(&self) -> bool {
        self.state == State::Done && self.flags.iter().any(|flag| flag.kind == FlagKind::ProofBroken)
    }

    fn weigh(&self, command: &Text) -> (ProofState, Vec<Observed<'_>>) {
        let (own, mut shown) = self.weigh_own_work(command);
        let Some(latest) = self.runs_on_whole_goal(command).rfind(|(_, it)| it.stage == ProofStage::WholeGoal) else {
            return (own, shown);
        };
        shown.push(latest);
        let with_own_tests = self.runs_on_whole_goal(command).rfind(|(receipt, it)| {
            it.stage == ProofStage::OwnTests && receipt.lease == latest.0.lease && !it.run.passed()
        });
        let state = match own {
            ProofState::Untried | ProofState::FailsWithWork if !self.passed_as_check(command) => own,
            _ if !latest.1.run.passed() && self.trail.cleared.contains(&Hurdle::Proof) => ProofState::Superseded,
            _ if !latest.1.run.passed() => ProofState::Broken,
            ProofState::Holds if latest.1.doubt.is_some() => ProofState::NoTestRan,
            ProofState::Holds if with_own_tests.is_some() => ProofState::TestsChanged,
            _ => own,
        };
        shown.extend(with_own_tests);
        (state, shown)
    }

    /// By the last mission that tried it both ways, since runs of different missions may differ in more than the work.
    fn weigh_own_work(&self, command: &Text) -> (ProofState, Vec<Observed<'_>>) {
        let runs = || proof_runs(&self.trail.receipts, command).filter(|(_, it)| self.is_final(&it.run.commit));
        let concludes = |(_, it): &Observed| match it.stage {
            ProofStage::WithoutWork => !it.run.failed_ordinarily(),
            stage => stage == ProofStage::WithWork,
        };
        let Some(last) = runs().rfind(concludes) else { return (ProofState::Untried, Vec::new()) };
        if last.1.stage == ProofStage::WithoutWork {
            let state = if last.1.run.passed() { ProofState::PassesWithoutWork } else { ProofState::NoOrdinaryFailure };
            return (state, vec![last]);
        }
        let failures: Vec<Observed> = runs()
            .filter(|(receipt, it)| receipt.lease == last.0.lease && it.run.commit == last.1.run.commit)
            .filter(|(_, it)| it.stage == ProofStage::WithoutWork)
            .collect();
        let state = if !last.1.run.passed() {
            ProofState::FailsWithWork
        } else if failures.len() < 2 || !failures.iter().all(|(_, it)| it.run.failed_ordinarily()) {
            ProofState::NoOrdinaryFailure
        } else if last.1.run.flaky || self.final_checks(command).any(|run| run.flaky) {
            ProofState::Flaky
        } else if last.1.doubt.is_some() {
            ProofState::NoTestRan
        } else if failures.iter().any(|(_, it)| it.doubt.is_some()) {
            ProofState::NothingAsserted
        } else {
            ProofState::Holds
        };
        (state, failures.last().copied().into_iter().chain([last]).collect())
    }

    fn final_checks<'a>(&'a self, command: &'a Text) -> impl Iterator<Item = &'a Run> {
        self.trail.receipts.iter().filter_map(move |receipt| match &receipt.fact {
            Fact::Check(run) if run.command == *command && self.is_final(&run.commit) => Some(run),
            _ => None,
        })
    }

    fn passed_as_check(&self, command: &Text) -> bool {
        self.final_checks(command).any(Run::passed)
    }

    /// Those since its present work was merged or, where no branch takes it, handed in.
    fn runs_on_whole_goal(&self, command: &Text) -> impl DoubleEndedIterator<Item = Observed<'_>> {
        let is_merge = |receipt: &Receipt| match receipt.fact {
            Fact::Merged { .. } => true,
            Fact::Commit(_) => self.work.is_some(),
            _ => false,
        };
        let is_final = self.work.is_none() || self.own_check.is_some();
        let since = self.trail.receipts.rsplit(is_merge).next().filter(|_| is_final);
        proof_runs(since.unwrap_or_default(), command)
    }

    /// What a mission is to know of its proof, if that may run.
    pub(crate) fn proof_order(&self) -> Option<ProofOrder> {
        let Proof { command, state, .. } = self.proof().filter(|proof| proof.state != ProofState::Offered)?;
        Some(ProofOrder { task: self.id, command, state, merges: self.standing_merges().to_vec() })
    }

    /// The same, if it is still to be tried without the work.
    pub(crate) fn untried_proof(&self) -> Option<ProofOrder> {
        let is_waived = self.trail.cleared.contains(&Hurdle::GreenChecks);
        self.proof_order().filter(|order| order.state == ProofState::Untried && !is_waived)
    }
}

fn proof_runs<'a>(receipts: &'a [Receipt], command: &Text) -> impl DoubleEndedIterator<Item = Observed<'a>> + use<'a> {
    let command = command.clone();
    receipts.iter().filter_map(move |receipt| match &receipt.fact {
        Fact::Proof(it) if it.run.command == command => Some((receipt, &**it)),
        _ => None,
    })
}

impl Canvas {
    /// The proofs that a mission runs, if its step proves.
    pub(crate) fn proofs_of_mission(&self, grant: &Grant) -> Vec<ProofOrder> {
        match (grant.subject, grant.step) {
            (Subject::Task(id), Step::Check | Step::Integrate) => Vec::from_iter(self.tasks[&id].untried_proof()),
            (Subject::Goal(id), Step::Prove) => self.proofs_due(&self.goals[&id]).collect(),
            (Subject::Goal(id), Step::Deliver) => self.merged_proofs(id).map(|(_, order)| order).collect(),
            _ => Vec::new(),
        }
    }

    fn merged_proofs(&self, goal: GoalId) -> impl Iterator<Item = (&Task, ProofOrder)> {
        let running = self.goals[&goal].running;
        let orders = self.tasks_of(goal).filter(|task| task.state == State::Done).filter_map(move |task| {
            let mut order = task.proof_order()?;
            // An own agent's checked commit stands for the move of a branch.
            if let Some(work) = task.work.as_deref().filter(|_| !running && task.own_check.is_some()) {
                order.merges.push(Merge {
                    from: work.base.clone()?,
                    to: work.commit.clone(),
                    head: None,
                    work: Some(work.clone()),
                });
            }
            (!order.merges.is_empty()).then_some((&**task, order))
        });
        orders.filter(|(_, order)| order.state != ProofState::Superseded)
    }

    /// The proofs of a finished goal that its branch, as it is now, has yet to be held to.
    pub(crate) fn proofs_due(&self, goal: &Goal) -> impl Iterator<Item = ProofOrder> {
        let head = goal.branch.as_ref().map(|branch| &branch.head);
        let is_due = move |(task, order): &(&Task, ProofOrder)| {
            let latest = task.runs_on_whole_goal(&order.command).rfind(|(_, it)| it.stage == ProofStage::WholeGoal);
            let ran_on = latest.map_or(order.merges.last().map(|merge| &merge.to), |(_, it)| it.head.as_ref());
            let is_asked_again = order.state == ProofState::Broken && !task.awaits_proof_ruling();
            order.state == ProofState::Untried || ran_on != head || is_asked_again
        };
        self.merged_proofs(goal.id).filter(is_due).map(|(_, order)| order)
    }

    /// The goal's tasks whose broken proofs hold its merge up.
    pub fn broken_proofs(&self, goal: GoalId) -> impl Iterator<Item = TaskId> {
        let flagged = self.index.flagged.iter().map(|id| &self.tasks[id]);
        flagged.filter(move |task| task.goal == goal && task.awaits_proof_ruling()).map(|task| task.id)
    }
}

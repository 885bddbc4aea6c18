//! Promise 4: no standing says more than the events show. The books are kept from the events alone.

use std::collections::{BTreeSet, HashMap};

use tandem_shared::view::Standing;
use tandem_shared::*;

#[derive(Default)]
pub struct Evidence {
    tasks: HashMap<TaskId, Book>,
    pub standings_seen: BTreeSet<Standing>,
}

#[derive(Default)]
struct Book {
    check: Option<Text>,
    person_approved: bool,
    /// The `check` and `person_approved` of the version that is set aside.
    set_aside: (Option<Text>, bool),
    is_restored: bool,
    offered: Option<Text>,
    accepted: bool,
    /// The present work's commit, the one that merged it, and the last of its batch.
    commits: Vec<String>,
    merged: bool,
    found_met: bool,
    superseded: bool,
    passed_checks: Vec<Run>,
    runs: Vec<(Option<LeaseId>, ProofRun)>,
    on_whole_goal: Option<Run>,
}

impl Book {
    fn swap_versions(&mut self) {
        std::mem::swap(&mut self.check, &mut self.set_aside.0);
        std::mem::swap(&mut self.person_approved, &mut self.set_aside.1);
        (self.accepted, self.superseded) = (false, false);
    }

    fn proof(&self) -> Option<&Text> {
        let approved = self.check.as_ref().filter(|_| self.person_approved);
        approved.or(self.offered.as_ref().or(self.check.as_ref()).filter(|_| self.accepted))
    }

    fn is_present_proof(&self, run: &Run) -> bool {
        Some(&run.command) == self.proof() && self.commits.contains(&run.commit)
    }

    fn failed_without_and_passed_with(&self) -> bool {
        self.runs.iter().any(|(lease, with)| {
            let failed = self.runs.iter().filter(|(other, it)| {
                let is_paired =
                    other == lease && it.run.commit == with.run.commit && it.run.command == with.run.command;
                is_paired && it.stage == ProofStage::WithoutWork && it.run.exit_code == Some(1) && it.doubt.is_none()
            });
            let passed = with.stage == ProofStage::WithWork && with.run.exit_code == Some(0) && with.doubt.is_none();
            passed && self.is_present_proof(&with.run) && failed.count() >= 2
        })
    }

    fn is_broken(&self) -> bool {
        let runs = self.runs.iter().map(|(_, it)| &it.run).chain(&self.passed_checks);
        let once_passed = runs.filter(|run| self.is_present_proof(run)).any(|run| run.exit_code == Some(0));
        let fails = |run: &Run| Some(&run.command) == self.proof() && run.exit_code != Some(0);
        once_passed && self.on_whole_goal.as_ref().is_some_and(fails)
    }
}

impl Evidence {
    /// Gives the promise that the event breaks, if any.
    pub fn follow(&mut self, entry: &Entry, after: &Canvas) -> Result<(), &'static str> {
        if let Event::DeliveryMoved { goal, delivery: Some(Delivery::Prepared { commit, .. }) } = &entry.event {
            let done = after.tasks_of(*goal).filter(|task| task.state == State::Done).map(|task| &self.tasks[&task.id]);
            let ran_there = |book: &Book| book.on_whole_goal.as_ref().is_some_and(|run| run.commit == *commit);
            let mut owed = done.filter(|book| book.merged && book.proof().is_some() && !book.superseded);
            return holds(owed.all(|book| ran_there(book) && !book.is_broken()), "every proof runs again at delivery");
        }
        let Some(Subject::Task(id)) = entry.event.subject() else { return Ok(()) };
        let book = self.tasks.entry(id).or_default();
        match &entry.event {
            Event::TaskProposed { spec, .. } => book.check = spec.check.clone(),
            Event::Approved { gate, .. } => book.person_approved = *gate == Gate::Human,
            Event::Rejected { restores, .. } => {
                book.is_restored = *restores;
                if *restores {
                    book.swap_versions();
                }
            }
            Event::Decided { undoes: Some(DecisionKind::Rejected), .. } if book.is_restored => book.swap_versions(),
            Event::Amended { spec, gate, sets_aside, .. } => {
                if *sets_aside {
                    book.set_aside = (book.check.clone(), book.person_approved);
                }
                book.person_approved |= *gate == Some(Gate::Human);
                (book.check, book.accepted, book.superseded) = (spec.check.clone(), false, false);
            }
            Event::WorkSaved { work, .. } => {
                (book.commits, book.merged, book.found_met, book.on_whole_goal) =
                    (vec![work.commit.clone()], false, false, None);
            }
            Event::Completed { claim, .. } => {
                (book.offered, book.accepted, book.superseded) = (claim.proof.clone(), false, false)
            }
            Event::Integrated { to, head, .. } => {
                book.merged = after.tasks[&id].state == State::Done;
                book.commits.extend([to].into_iter().chain(head).cloned());
            }
            Event::ProofAccepted { .. } => {
                book.accepted = true;
                return holds(
                    entry.actor.rights != Rights::Agent && entry.actor.rights != Rights::Worker,
                    "no producer accepts a proof",
                );
            }
            Event::Cleared { hurdle: Hurdle::Proof, .. } => {
                book.superseded = true;
                return holds(entry.actor.rights.decides(), "only a person supersedes a proof");
            }
            Event::Reviewed { judgement, .. } if judgement.step == Step::Review => {
                let answer = judgement.criteria.iter().find(|entry| entry.number == Some(1));
                book.found_met |=
                    judgement.verdict == ReviewVerdict::Pass && answer.is_some_and(|it| it.met && !it.unverified);
                return holds(answer.is_some(), "a review answers the done condition");
            }
            Event::Receipted { fact: Fact::Check(run), .. } if run.exit_code == Some(0) => {
                book.passed_checks.push(run.clone())
            }
            Event::Receipted { fact: Fact::Proof(it), lease, .. } => {
                match it.stage {
                    ProofStage::WholeGoal => book.on_whole_goal = Some(it.run.clone()),
                    _ => book.runs.push((*lease, ProofRun::clone(it))),
                }
                return holds(Some(&it.run.command) == book.proof(), "no proof runs that nobody approved or accepted");
            }
            _ => {}
        }
        Ok(())
    }

    pub fn inspect(&mut self, task: &Task) -> Result<(), &'static str> {
        let (book, standing) = (&self.tasks[&task.id], task.standing());
        self.standings_seen.insert(standing);
        let is_checked = || book.passed_checks.iter().any(|run| book.commits.contains(&run.commit));
        match standing {
            Standing::NotDone => holds(task.state != State::Done, "a done task has a standing"),
            Standing::Broken => holds(book.is_broken(), "a broken proof once passed, and was seen to fail"),
            _ if book.is_broken() => Err("a broken proof is not hidden"),
            Standing::Proven => holds(book.failed_without_and_passed_with(), "a proof failed without the work"),
            Standing::Reviewed => holds(book.found_met, "a reviewer found the condition met"),
            Standing::Checked => holds(is_checked(), "a check passed on the final work"),
            Standing::Claimed => Ok(()),
        }
    }
}

fn holds(holds: bool, promise: &'static str) -> Result<(), &'static str> {
    holds.then_some(()).ok_or(promise)
}

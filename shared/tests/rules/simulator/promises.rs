//! The promises, checked from the commands and events with books of their own, and not with the rules' helpers.

use std::collections::{BTreeSet, HashMap, HashSet};

use tandem_shared::*;

use super::evidence::Evidence;
use super::train::Train;
use super::words::Words;

#[derive(Default)]
pub struct Promises {
    seed: u64,
    seq: u64,
    pub kinds_seen: BTreeSet<String>,
    pub evidence: Evidence,
    words: Words,
    train: Train,
    /// Where the last merge of the command at hand ended.
    tip: Option<String>,
    open: HashMap<LeaseId, Subject>,
    approved: HashMap<TaskId, String>,
    red_bases: Vec<GoalId>,
    /// The models whose work a task holds.
    authors: HashMap<TaskId, HashSet<Option<String>>>,
    /// The most that each mission's worker has said that it cost.
    billed: HashMap<LeaseId, u64>,
}

impl Promises {
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    #[track_caller]
    pub fn hold(&self, holds: bool, promise: &str) {
        assert!(holds, "broken after event {} of TANDEM_SIM_SEED={}: {promise}", self.seq, self.seed);
    }

    pub fn check(&mut self, before: &Canvas, actor: &Actor, command: &Command, decided: &Decided) {
        self.seq = decided.canvas.seq;
        let named = match command {
            Command::Progress { lease, .. }
            | Command::Complete { lease, .. }
            | Command::Release { lease, .. }
            | Command::SubmitReview { lease, .. } => *lease,
            Command::PostReceipt { lease, .. }
            | Command::SaveWork { lease, .. }
            | Command::Listen { lease, .. }
            | Command::ConfirmMessages { lease, .. }
            | Command::Respond { lease, .. }
            | Command::ReportCost { lease, .. }
            | Command::FinishMission { lease, .. } => Some(*lease),
            _ => None,
        };
        let named = if let Rights::Mission(lease) = actor.rights { Some(lease) } else { named };
        if named.is_some_and(|lease| !self.open.contains_key(&lease)) {
            let is_note_or_bill = |entry: &Entry| {
                matches!(
                    entry.event,
                    Event::Noted { note: NoteKind::Late, .. } | Event::Spent { .. } | Event::CloseoutWritten { .. }
                )
            };
            let harmless = decided.answer.is_err() && decided.events.iter().all(is_note_or_bill);
            self.hold(harmless, "a holder that lost its lease changes nothing");
        }
        self.check_bill(command, decided);
        self.words.check(before, actor, command, decided).unwrap_or_else(|promise| self.hold(false, promise));
        self.train.check(before, command, decided).unwrap_or_else(|promise| self.hold(false, promise));
        self.tip = None;
        for entry in &decided.events {
            self.kinds_seen.insert(serde_json::to_value(&entry.event).unwrap()["kind"].as_str().unwrap().to_owned());
            self.follow(before, command, entry, &decided.canvas);
            self.evidence.follow(entry, &decided.canvas).unwrap_or_else(|promise| self.hold(false, promise));
        }
        if !decided.events.is_empty() {
            self.inspect(&decided.canvas);
            for task in decided.canvas.tasks.values() {
                self.evidence
                    .inspect(task)
                    .unwrap_or_else(|promise| self.hold(false, &format!("{promise} ({})", task.id)));
            }
        }
    }

    fn follow(&mut self, before: &Canvas, command: &Command, entry: &Entry, after: &Canvas) {
        match &entry.event {
            Event::Claimed { lease } => {
                self.hold(!self.open.values().any(|subject| *subject == lease.subject), "one holder of a task");
                self.open.insert(lease.id, lease.subject);
                if let (Step::Produce, Subject::Task(id)) = (lease.step, lease.subject) {
                    let done = |id| before.tasks[id].state == State::Done;
                    self.hold(before.tasks[&id].spec.depends_on.iter().all(done), "a task waits for its dependencies");
                    let is_paid = lease.worker.is_some() && before.tasks[&id].bring_in.is_none();
                    self.hold(
                        !is_paid || !self.red_bases.contains(&before.tasks[&id].goal),
                        "no producer starts on a red base",
                    );
                }
            }
            Event::LeaseEnded { lease, .. } => drop(self.open.remove(lease)),
            Event::Approved { task, revision, gate, .. } => {
                let allowed = match gate {
                    Gate::Human => entry.actor.rights.decides(),
                    Gate::Reviewer => {
                        after.goals[&after.tasks[task].goal].policy.gate == Gate::Reviewer
                            && entry.actor.credential != after.tasks[task].proposed_by.credential
                    }
                    Gate::Policy => {
                        after.goals[&after.tasks[task].goal].policy.gate == Gate::Policy
                            || entry.actor.rights == Rights::Worker
                    }
                };
                self.hold(allowed, "only the gate approves");
                if let Command::Approve { tasks, .. } = command {
                    let seen =
                        tasks.iter().find(|seen| seen.id == (*task).into()).and_then(|seen| seen.revision.as_ref());
                    self.hold(seen.is_none_or(|seen| seen == revision), "an approval binds to the revision seen");
                }
                self.approved.insert(*task, revision.clone());
            }
            Event::Amended { task, revision, .. }
                if entry.actor.rights.decides() && before.tasks[task].approval.is_some() =>
            {
                self.approved.entry(*task).and_modify(|approved| *approved = revision.clone());
            }
            Event::WorkSaved { task, .. } | Event::Completed { task, .. } => {
                self.authors.entry(*task).or_default().insert(before.lease_on(*task).unwrap().grant.model.clone());
            }
            Event::Reviewed { subject: Subject::Task(task), judgement } if judgement.step != Step::Frame => {
                let authors = &self.authors[task];
                self.hold(
                    !authors.contains(&judgement.model) && !authors.contains(&None),
                    "nobody passes their own work",
                );
                let work = before.tasks[task].work.as_ref().map(|work| &work.commit);
                self.hold(
                    judgement.commit.as_ref() == work && judgement.revision == before.tasks[task].revision,
                    "a review binds to what it saw",
                );
            }
            Event::GoalStalled { goal, need } => {
                let was_trial = before.lease_on(*goal).is_some_and(|lease| lease.grant.step == Step::Trial);
                self.red_bases.retain(|red| red != goal);
                self.red_bases.extend((was_trial && need.cause == Cause::RedBase).then_some(goal));
            }
            Event::GoalRetried { goal } => self.red_bases.retain(|red| red != goal),
            Event::Integrated { task, from, to, .. } => {
                let head = &after.goals[&after.tasks[task].goal].branch.as_ref().unwrap().head;
                self.check_merge(before, &before.tasks[task], [from, to, head]);
                self.tip = Some(to.clone());
            }
            _ => {}
        }
    }

    fn check_bill(&mut self, command: &Command, decided: &Decided) {
        let (lease, cost) = match command {
            Command::ReportCost { lease, cost, .. } => (*lease, cost),
            Command::FinishMission { lease, trace, .. } => (*lease, &trace.cost),
            _ => return,
        };
        // An outcome that the rules refuse is sent again as another, and a restore may lose a whole mission.
        let canvas = &decided.canvas;
        if decided.answer.is_ok() || canvas.past_mission(lease).is_some() {
            let billed = self.billed.entry(lease).or_default();
            *billed = cost.micros.max(*billed);
        }
        let shown: u64 = canvas.goals.values().map(|goal| canvas.goal_view(goal).cost.micros).sum();
        let is_known = |lease: LeaseId| canvas.leases.contains_key(&lease) || canvas.past_mission(lease).is_some();
        let billed: u64 = self.billed.iter().filter(|(lease, _)| is_known(**lease)).map(|(_, micros)| micros).sum();
        self.hold(shown == billed, "goals show all that was spent");
    }

    fn check_merge(&self, before: &Canvas, task: &Task, [from, to, head]: [&String; 3]) {
        let goal = &before.goals[&task.goal];
        let tip = self.tip.as_ref().or(goal.branch.as_ref().map(|branch| &branch.head));
        self.hold(tip == Some(from), "no merged commit is lost");
        let waived = task.trail.decisions.iter().any(|decision| decision.kind == DecisionKind::Waived);
        let passed = |command: &str, commit: &String| {
            let is_green = |run: &Run| *run.command == *command && run.commit == *commit && run.exit_code == Some(0);
            let mut receipts = before.tasks_of(task.goal).flat_map(|task| &task.trail.receipts);
            receipts.any(|receipt| matches!(&receipt.fact, Fact::Check(run) if is_green(run)))
        };
        let passed_own = task.reverting || task.approved_check().is_none_or(|check| passed(check, to));
        self.hold(waived || passed("make test", head) && passed_own, "evidence is observed");
        self.hold(task.reverting || task.trail.open_findings().next().is_none(), "nothing merges over an open finding");
        let work = task.work.as_ref().map(|work| &work.commit);
        let passed = |review: &Judgement| review.verdict == ReviewVerdict::Pass && review.commit.as_ref() == work;
        self.hold(
            task.reverting || waived || !goal.policy.review || task.trail.reviews.iter().any(passed),
            "merged work was reviewed",
        );
    }

    fn inspect(&self, canvas: &Canvas) {
        let mut locks: Vec<(TaskId, &LockPath)> = vec![];
        for task in canvas.tasks.values() {
            let state = task.state.name();
            if state.holds_locks() || state == StateName::Approved {
                self.hold(self.approved.get(&task.id) == Some(&task.revision), "nothing unapproved runs");
            }
            let step = canvas.lease_on(task.id).map(|lease| lease.grant.step);
            self.hold((state == StateName::Claimed) == (step == Some(Step::Produce)), "a claimed task has a producer");
            self.hold(state.is_open() || step.is_none(), "a finished task has no lease");
            self.hold(!state.is_open() || canvas.goals[&task.goal].is_open(), "an ended goal has no open task");
            self.hold(
                state != StateName::InReview || step.is_some() || canvas.hurdle_of_task(task).is_some(),
                "no task is left with nothing to wait for",
            );
            for lock in task.locks().filter(|lock| state.holds_locks() && !lock.as_str().ends_with(".lock")) {
                self.hold(
                    locks.iter().all(|(other, held)| *other == task.id || !held.overlaps(lock)),
                    "one holder of a file",
                );
                locks.push((task.id, lock));
            }
        }
        let is_active = |goal: &Goal| canvas.active_goals().any(|active| active.id == goal.id);
        for goal in canvas.goals.values() {
            let may_rest = !goal.is_open() || !goal.running && canvas.is_settled(goal);
            self.hold(if is_active(goal) { goal.is_open() } else { may_rest }, "only a goal that is through rests");
        }
        let ready: Vec<TaskId> = canvas.ready().map(|task| task.id).collect();
        self.hold(ready == crate::waiters::ready_one_by_one(canvas), "all that is ready is on offer, in order");
        self.hold(canvas.leases.len() == self.open.len(), "the open leases are those granted and not ended");
    }
}

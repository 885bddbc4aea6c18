//! The rules: whether a command is allowed, and which events it makes.

mod advance;
mod amend;
mod base;
mod batch;
mod bill;
mod claim;
mod complete;
mod controls;
mod delivery;
mod draft;
mod gate;
mod goal;
mod import;
mod issue;
mod job;
mod knowledge;
mod lease;
mod left_out;
mod message;
mod mission;
mod observe;
mod own_check;
mod own_merge;
mod pass;
mod plan;
mod proof;
mod question;
mod reply;
mod review;
mod rights;
mod rules;
mod schedule;
mod second_approver;
mod stack;
mod steer;
mod train;
mod trial;
mod unchecked_edits;
mod undo;
mod waive;

pub use controls::Control;
use draft::Draft;

use crate::*;

type Answer = Result<Reply, Refusal>;

/// What came of a command.
#[derive(Debug)]
pub struct Decided {
    /// The state after `events`.
    pub canvas: Canvas,
    /// To be stored even when the answer is a refusal: a few leave a trace, such as a late result.
    pub events: Vec<Entry>,
    pub answer: Result<Reply, Refusal>,
}

/// Decides a command. `actor` is the credential's, with `agent` set if the caller named one.
pub fn decide(canvas: &Canvas, actor: &Actor, command: Command, now: Timestamp) -> Decided {
    let refused = |refusal| Decided { canvas: canvas.clone(), events: Vec::new(), answer: Err(refusal) };
    let mut draft = match canvas.identify(actor).and_then(|actor| canvas.permit(&actor, &command).map(|()| actor)) {
        Ok(actor) => Draft::new(canvas, actor, now),
        Err(refusal) => return refused(refusal),
    };
    match draft.run(command) {
        Err(refusal) if !draft.keeps_refusal => refused(refusal),
        answer => {
            draft.follow_policies();
            draft.resume_unlocked();
            draft.follow_schedules();
            draft.restack();
            draft.stop_outdated_batches();
            Decided { canvas: draft.canvas, events: draft.events, answer }
        }
    }
}

impl Draft {
    fn run(&mut self, command: Command) -> Answer {
        match command {
            Command::Connect(connection) => self.connect(connection),
            Command::Propose(plan) => self.propose(plan),
            Command::Amend(amendment) => self.amend(amendment),
            Command::Import { goals } => self.import(goals),
            Command::Claim { id, ttl_seconds } => self.claim(id, ttl_seconds),
            Command::ClaimNext { goal, ttl_seconds } => self.claim_next(goal, ttl_seconds),
            Command::Progress { id, lease, note, files } => self.progress(id, lease, note, &files),
            Command::Complete { id, lease, completion, observed } => self.complete(id, lease, completion, observed),
            Command::Release { id, lease, reason, how, options } => self.release(id, lease, how, reason, options),
            Command::SubmitReview { lease, review } => self.submit_review(lease, review),
            Command::Tell { id, text } => self.tell(id, text),
            Command::Listen { lease, through } => self.listen(lease, through),
            Command::ConfirmMessages { lease, messages } => self.confirm_messages(lease, &messages),
            Command::Respond { lease, text } => self.respond(lease, text),
            Command::Remember { key, text, files, seen } => self.remember(&key, text, &files, seen),
            Command::EditDocument { name, version, empty, overlaps } => {
                self.edit_document(name, version, empty, overlaps)
            }
            Command::StartMission { capacity, ttl_seconds } => self.start_mission(capacity, ttl_seconds),
            Command::PostReceipt { lease, fact, rider } => self.post_receipt(lease, fact, rider),
            Command::LeaveOut { lease, paths } => self.leave_out(lease, paths),
            Command::LetIn { ruling, paths } => self.let_in(ruling, paths),
            Command::SaveWork { lease, work } => self.save_work(lease, *work),
            Command::ReportCost { lease, cost, model } => self.report_cost(lease, cost, model),
            Command::FinishMission { lease, outcome, trace } => self.finish_mission(lease, outcome, trace),
            Command::Approve { tasks, run } => self.approve(&tasks, run),
            Command::Reject { tasks, reason } => self.reject(&tasks, &reason),
            Command::Undo { ids, decision, seen } => self.undo(&ids, &seen, decision),
            Command::SendBack(ruling) => self.send_back(&ruling),
            Command::Retry(ruling) => self.retry(&ruling),
            Command::Cancel(ruling) => self.cancel(&ruling),
            Command::Accept(ruling) => self.accept(&ruling),
            Command::AcceptProof(ruling) => self.accept_proof(&ruling),
            Command::Waive(ruling) => self.waive(&ruling),
            Command::Settle { ruling, finding, uphold } => self.settle(&ruling, finding, uphold),
            Command::Unlock(ruling) => self.unlock(&ruling),
            Command::TakeOver(ruling) => self.take_over(&ruling),
            Command::Revert(ruling) => self.revert(&ruling),
            Command::Dismiss(ruling) => self.dismiss(&ruling),
            Command::FollowUp { id, residual } => self.follow_up(id, residual),
            Command::NewGoal { title, brief, policy, plan } => self.new_goal(title, brief, policy, plan),
            Command::RuleOnIssue { id, news, let_in } => self.rule_on_issue(id, &news, let_in),
            Command::NewJob(job) => self.new_job(job),
            Command::AmendGoal(amendment) => self.amend_goal(&amendment),
            Command::Run { id, review } => self.run_goal(id, review),
            Command::Pause { id } => self.pause(id),
            Command::Resume { id } => self.resume_goal(id),
            Command::Recheck { id } => self.recheck(id),
            Command::Merge(ruling) => self.merge(&ruling),
            Command::Close(ruling) => self.close(&ruling),
            Command::AddSchedule(terms) => self.add_schedule(terms),
            Command::SteerSchedule { id, action } => self.steer_schedule(id, action),
            Command::ChangeSettings { changes } => self.change_settings(changes),
            Command::Configure { key, value } => {
                self.keep_second_approver(&key, &value).and_then(|()| self.configure(key, &value))
            }
            Command::ConfirmDocument { name } => self.confirm_document(name),
            Command::DismissOverlaps { name, versions } => self.dismiss_overlaps(name, versions),
            Command::AcceptRule { id, text, paths, seen } => self.accept_rule(id, text, &paths, seen.as_deref()),
            Command::DropRule { id, seen } => self.drop_rule(id, seen.as_deref()),
            Command::Observe(observation) => self.observe(observation),
        }
    }
}

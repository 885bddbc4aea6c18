//! A person's messages: sending one, delivering it once to each lease, and holding back work that has not met it.

use std::sync::Arc;

use super::{Answer, Draft};
use crate::text::listed;
use crate::*;

impl Canvas {
    /// Whether finished work must go back to a producer, since no reviewer is left to hold it to a message.
    pub(super) fn returns_for_message(&self, task: &Task) -> bool {
        let goal = &self.goals[&task.goal];
        let is_reviewed = task.state == State::Merging || task.trail.cleared.contains(&Hurdle::Review);
        let awaits_review = goal.running && goal.policy.review && !is_reviewed;
        // An undone send-back puts work that was accepted before back where it was.
        let was_accepted = matches!(task.state, State::Approved | State::Claimed)
            && task.trail.decisions.last().is_some_and(|last| last.undoes == Some(DecisionKind::SentBack))
            && (task.work.is_none() || !goal.running);
        !task.reverting && !awaits_review && !was_accepted && self.has_unheeded_message(task)
    }
}

impl Draft {
    /// No state refuses a message: it may have been typed offline, long before, and is kept in any case.
    pub(super) fn tell(&mut self, subject: Subject, text: Text) -> Answer {
        limits::given("text", &text, limits::TEXT_BYTES)?;
        if self.canvas.trail(subject)?.messages.len() >= limits::MESSAGES {
            return Err(Refusal::too_large(format!(
                "{subject} has {} messages, which is the limit. Put the rest in a new task or goal.",
                limits::MESSAGES
            )));
        }
        let message = self.add_message(subject, text.clone(), false);
        let is_reply = matches!(subject, Subject::Goal(goal) if self.reply_to_plan(goal, &text));
        let returned = self.return_finished_work(subject);
        let mut prospect = self.canvas.prospect(subject);
        if !returned.is_empty() {
            prospect = format!("The work on {} goes back to a producer first. {prospect}", listed(returned));
        }
        if is_reply {
            prospect = format!("It is your reply to the plan, which will be revised. {prospect}");
        }
        Ok(Reply::Told { message, prospect })
    }

    fn add_message(&mut self, subject: Subject, text: Text, of_brief: bool) -> MessageId {
        let message = MessageId(self.canvas.issued.messages + 1);
        self.emit(Event::Told { subject, message, text, of_brief });
        message
    }

    /// A check or a review that is under way ends first. A merge does not, since its end would accept the work.
    fn return_finished_work(&mut self, subject: Subject) -> Vec<TaskId> {
        let finished = self.canvas.tasks_in(StateName::InReview).chain(self.canvas.tasks_in(StateName::Merging));
        let returning = finished
            .filter(|task| subject == task.id.into() || subject == task.goal.into())
            .filter(|task| task.state == State::Merging || task.trail.lease.is_none())
            .filter(|task| self.canvas.returns_for_message(task));
        let returning: Vec<TaskId> = returning.map(|task| task.id).collect();
        for &id in &returning {
            self.revoke(id.into(), "A person sent a message, which a producer is to read first.");
            self.move_task(id, State::Approved);
        }
        returning
    }

    /// Tells everyone who works on a goal how its brief differs from `old`.
    pub(super) fn tell_of_brief(&mut self, id: GoalId, old: &Brief) {
        let goal = &self.canvas.goals[&id];
        let is_untouched = goal.trail.lease.is_none() && goal.trail.missions.is_empty();
        if !is_untouched || self.canvas.tasks_of(id).next().is_some() {
            let account = account_of_change(id, old, &goal.brief);
            self.add_message(id.into(), account.into(), true);
        }
    }

    /// An answer on a goal is part of its brief. Later missions read it there, and those at work are told.
    pub(super) fn tell_of_answer(&mut self, id: GoalId, question: &Text, answer: &Text) {
        let is_at_work =
            |task: &Arc<Task>| self.canvas.lease_on(task.id).is_some_and(|it| it.grant.step.role().is_some());
        if !answer.is_blank() && self.canvas.open_tasks_of(id).any(is_at_work) {
            let account =
                format!("The brief of {id} has a new answer.\nThe question was: {question}\nThe answer is: {answer}");
            self.add_message(id.into(), account.into(), true);
        }
    }

    /// The fence for a lease's model and for its worker alike.
    fn attended(&self, id: LeaseId) -> Result<Arc<Lease>, Refusal> {
        self.own_mission().filter(|lease| lease.grant.id == id).map_or_else(|| self.held_lease(id), Ok)
    }

    /// A model hears what it is given. A worker only takes it, and confirms it once its model has it.
    pub(super) fn listen(&mut self, id: LeaseId, through: Option<MessageId>) -> Answer {
        let lease = self.attended(id)?;
        let waiting = self.canvas.waiting_for(&lease).into_iter().map(|message| message.id);
        let messages: Vec<MessageId> = waiting.filter(|id| through.is_none_or(|last| *id <= last)).collect();
        if self.actor.rights != Rights::Worker {
            self.hear(&lease, &messages);
        } else if !messages.is_empty() {
            self.emit(Event::Relayed { lease: id, messages: messages.clone() });
        }
        Ok(Reply::Messages { messages })
    }

    pub(super) fn confirm_messages(&mut self, id: LeaseId, messages: &[MessageId]) -> Answer {
        let lease = self.held_lease(id)?;
        if lease.grant.step.role().is_none() {
            return Err(Refusal::invalid(format!("The {} step has no model to hear a message.", lease.grant.step)));
        }
        self.hear(&lease, messages);
        Ok(Reply::Done)
    }

    fn hear(&mut self, lease: &Lease, ids: &[MessageId]) {
        let Grant { id, subject: held, .. } = lease.grant;
        let mut new = self.canvas.messages_for(held);
        new.retain(|(_, message)| ids.contains(&message.id) && !message.was_heard_by(id));
        let heard = |run: &[(Subject, &Message)]| Event::Heard {
            lease: id,
            subject: run[0].0,
            messages: run.iter().map(|(_, message)| message.id).collect(),
        };
        let events: Vec<Event> = new.chunk_by(|a, b| a.0 == b.0).map(heard).collect();
        events.into_iter().for_each(|event| self.emit_as_model(lease, event));
    }

    /// The words answer the latest message that this lease has heard.
    pub(super) fn respond(&mut self, id: LeaseId, text: Text) -> Answer {
        let lease = self.attended(id)?;
        limits::given("reply", &text, limits::TEXT_BYTES)?;
        // A model's first call may overtake its worker's word that the input has arrived.
        let unheard = self.canvas.unheard_by(&lease).into_iter();
        let in_input = unheard.filter(|message| message.seq < lease.seq && lease.relayed.contains(&message.id));
        let in_input: Vec<MessageId> = in_input.map(|message| message.id).collect();
        self.hear(&lease, &in_input);
        let messages = self.canvas.messages_for(lease.grant.subject);
        let Some((subject, message)) = messages.into_iter().rfind(|(_, message)| message.was_heard_by(id)) else {
            return Err(Refusal::invalid(
                "No message has reached you, so there is nothing to `reply` to. Leave it out.",
            ));
        };
        let earlier = || message.responses.iter().filter(|response| response.lease == id);
        if earlier().any(|response| response.text == text) {
            return Ok(Reply::Done);
        }
        if earlier().count() >= limits::RESPONSES {
            return Err(Refusal::too_large("You have answered that message enough. Put the rest in your report."));
        }
        let responded = Event::Responded { subject, message: message.id, lease: id, text };
        self.emit_as_model(&lease, responded);
        Ok(Reply::Done)
    }

    /// The record names the model, though its worker may have sent the command.
    fn emit_as_model(&mut self, lease: &Lease, event: Event) {
        let model = if lease.grant.worker.is_some() { Arc::new(lease.mission_actor()) } else { lease.holder.clone() };
        let sender = std::mem::replace(&mut self.actor, model);
        self.emit(event);
        self.actor = sender;
    }

    /// Refuses a report that has not seen a message. The refusal delivers it, and so comes once.
    pub(super) fn refuse_unheard(&mut self, lease: &Lease, tool: &str) -> Result<(), Refusal> {
        let waiting = self.canvas.waiting_for(lease);
        if waiting.is_empty() {
            return Ok(());
        }
        let quoted: Vec<String> = waiting.iter().map(|message| format!("{}: {}", message.by, message.text)).collect();
        let ids: Vec<MessageId> = waiting.iter().map(|message| message.id).collect();
        self.hear(lease, &ids);
        let message = format!(
            "A person wrote to you about {}, so this was not taken. Act on it, then call {tool} again.\n\n{}",
            lease.grant.subject,
            quoted.join("\n\n")
        );
        self.refuse_keeping(Refusal::new(Code::TaskChanged, message)).map(drop)
    }

    /// Whether a message came for this lease that its model never got.
    pub(super) fn missed_message(&self, lease: &Lease) -> bool {
        !self.canvas.unheard_by(lease).is_empty()
    }

    /// Whether a mission's input lacked a message that was there when it began. Another try would lack it too.
    pub(super) fn was_launched_deaf(&self, lease: &Lease) -> bool {
        self.canvas.unheard_by(lease).iter().any(|message| message.seq < lease.seq)
    }

    /// The report that stands if a producer was given finished work for a message alone, and left it as it was.
    pub(super) fn unchanged_completion(&self, id: TaskId, summary: &Text) -> Option<Completion> {
        let task = &self.canvas.tasks[&id];
        let is_for_message = task.has_finished_work()
            && task.trail.open_findings().next().is_none()
            && self.canvas.was_told_since_produced(task);
        let Claim { pr, document, proof, .. } = task.claim.as_deref().filter(|_| is_for_message)?.clone();
        let result = if summary.is_blank() { "Changed nothing after the message.".into() } else { summary.clone() };
        Some(Completion { result, pr, document, proof, ..Completion::default() })
    }
}

fn account_of_change(goal: GoalId, old: &Brief, new: &Brief) -> String {
    let mut lines = vec![format!("The brief of {goal} has changed.")];
    for (name, was, is) in [("intent", &old.intent, &new.intent), ("expected outcome", &old.outcome, &new.outcome)] {
        if was != is {
            lines.push(if is.is_blank() {
                format!("It has no {name} now.")
            } else {
                format!("Its {name} is now: {is}")
            });
            lines.extend((!was.is_blank()).then(|| format!("It was: {was}")));
        }
    }
    let (added, dropped) = (
        new.constraints.iter().filter(|it| !old.constraints.contains(it)),
        old.constraints.iter().filter(|it| !new.constraints.contains(it)),
    );
    lines.extend(added.map(|constraint| format!("New constraint: {constraint}")));
    lines.extend(dropped.map(|constraint| format!("No longer a constraint: {constraint}")));
    lines.join("\n")
}

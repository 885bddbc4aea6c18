//! What a person says to the work, and which lease has yet to hear it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// A person's words to a task or a goal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub id: MessageId,
    /// The event that sent it.
    pub seq: u64,
    pub at: Timestamp,
    pub by: Arc<str>,
    pub text: Text,
    /// `text` is Tandem's account of how the person changed the goal's brief.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub of_brief: bool,
    /// To whom it was delivered. With none, it is only sent.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub hearings: Vec<Hearing>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub responses: Vec<MessageResponse>,
}

/// A mission or an agent was given a message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hearing {
    pub lease: LeaseId,
    /// What that lease was on.
    pub subject: Subject,
    pub step: Step,
    pub by: Arc<str>,
    pub at: Timestamp,
}

/// What an agent said back to a message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MessageResponse {
    pub lease: LeaseId,
    /// What that lease was on.
    pub subject: Subject,
    pub by: Arc<str>,
    pub at: Timestamp,
    pub text: Text,
}

impl Message {
    /// The person's, and then what agents said back.
    pub fn words(&self) -> impl Iterator<Item = &Text> {
        std::iter::once(&self.text).chain(self.responses.iter().map(|response| &response.text))
    }

    pub fn was_heard_by(&self, lease: LeaseId) -> bool {
        self.hearings.iter().any(|hearing| hearing.lease == lease)
    }
}

impl Canvas {
    /// The messages to a goal, or to a task and its goal, oldest first. Each comes with what it was sent to.
    pub fn messages_for(&self, subject: Subject) -> Vec<(Subject, &Message)> {
        let Ok(goal) = self.goal_of(subject) else { return Vec::new() };
        let mut messages: Vec<_> = goal.trail.messages.iter().map(|message| (goal.id.into(), message)).collect();
        if let Subject::Task(id) = subject {
            messages.extend(self.tasks[&id].trail.messages.iter().map(|message| (subject, message)));
            messages.sort_by_key(|(_, message)| message.id);
        }
        messages
    }

    /// What a lease's model has yet to hear. A brief that changed before it began is simply its brief.
    pub fn unheard_by(&self, lease: &Lease) -> Vec<&Message> {
        let is_news = |message: &&Message| {
            lease.grant.step.role().is_some()
                && (!message.of_brief || message.seq > lease.seq)
                && !message.was_heard_by(lease.grant.id)
        };
        self.messages_for(lease.grant.subject).into_iter().map(|(_, message)| message).filter(is_news).collect()
    }

    /// Those of [`Self::unheard_by`] that its worker has not taken to pass on.
    pub fn waiting_for(&self, lease: &Lease) -> Vec<&Message> {
        let mut messages = self.unheard_by(lease);
        messages.retain(|message| !lease.relayed.contains(&message.id));
        messages
    }

    /// Whether a task has a message that no producer or reviewer of it heard and then finished.
    pub(crate) fn has_unheeded_message(&self, task: &Task) -> bool {
        let heeds = |mission: &&PastMission| {
            matches!(mission.step, Step::Produce | Step::Review) && mission.ending == Ending::Finished
        };
        let is_heeded =
            |message: &Message| task.trail.missions.iter().filter(heeds).any(|it| message.was_heard_by(it.lease));
        self.messages_for(task.id.into()).iter().any(|(_, message)| !message.of_brief && !is_heeded(message))
    }

    /// Whether a person has changed the brief of a task's goal, or written to the goal, since the task was approved.
    pub(crate) fn goal_moved_on_from(&self, task: &Task) -> bool {
        let (approval, latest) = (task.approval.as_ref(), self.goals[&task.goal].trail.messages.last());
        approval.zip(latest).is_some_and(|(approval, message)| message.at >= approval.at)
    }

    /// Whether a person has spoken since a task's work was begun, and its producer did not hear that.
    pub(crate) fn was_told_since_produced(&self, task: &Task) -> bool {
        let handed_in = |mission: &&PastMission| mission.step == Step::Produce && mission.ending == Ending::Finished;
        let Some(producer) = task.trail.missions.iter().rfind(handed_in) else { return false };
        let is_new = |message: &Message| message.at >= producer.since && !message.was_heard_by(producer.lease);
        self.messages_for(task.id.into()).iter().any(|(_, message)| is_new(message))
    }
}

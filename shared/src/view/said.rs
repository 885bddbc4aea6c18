//! All that people have said about a task or a goal, in one order, so that an old answer never reads as the last word.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// How many of the remarks on a goal's tasks a mission on the goal itself is given.
const OF_TASKS_MAX: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remark {
    pub at: Timestamp,
    pub by: Arc<str>,
    /// The task or goal that it was made on.
    pub on: Subject,
    pub kind: RemarkKind,
    /// What `text` answers.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub question: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub text: Text,
    /// The message that whoever reads this has thereby heard.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub message: Option<MessageId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RemarkKind {
    Message,
    Answer,
    Amendment,
    RejectedAmendment,
    SendBack,
    UpheldFinding,
    BriefChange,
}

fn remarks_on(on: Subject, trail: &Trail) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut in_force: Option<&str> = None;
    let mut was_approved = false;
    for decision in trail.standing_decisions() {
        was_approved |= decision.kind == DecisionKind::Approved;
        let Decision { at, by, question, reason, shown, .. } = decision;
        let was_in_force = match decision.kind {
            DecisionKind::Approved | DecisionKind::Amended => in_force.replace(shown),
            _ => None,
        };
        let kind = match decision.kind {
            DecisionKind::Amended => RemarkKind::Amendment,
            // An agent's amendment counts from its approval.
            DecisionKind::Approved if was_in_force.is_some_and(|revision| revision != shown) => RemarkKind::Amendment,
            DecisionKind::Rejected if was_approved => RemarkKind::RejectedAmendment,
            _ if reason.is_empty() => continue,
            DecisionKind::Answered => RemarkKind::Answer,
            DecisionKind::SentBack => RemarkKind::SendBack,
            DecisionKind::Upheld => RemarkKind::UpheldFinding,
            _ => continue,
        };
        let (by, question, text) = (by.clone(), question.clone(), reason.clone());
        remarks.push(Remark { at: *at, by, on, kind, question, text, message: None });
    }
    remarks.extend(trail.messages.iter().map(|message| Remark {
        at: message.at,
        by: message.by.clone(),
        on,
        kind: if message.of_brief { RemarkKind::BriefChange } else { RemarkKind::Message },
        question: None,
        text: message.text.clone(),
        message: Some(message.id),
    }));
    remarks
}

fn in_order(mut remarks: Vec<Remark>) -> Vec<Remark> {
    remarks.sort_by_key(|remark| (remark.at, remark.message));
    remarks
}

impl Canvas {
    /// What was said about a task and about its goal, oldest first.
    pub(super) fn said_of_task(&self, task: &Task) -> Vec<Remark> {
        let of_goal = remarks_on(task.goal.into(), &self.goals[&task.goal].trail);
        in_order([of_goal, remarks_on(task.id.into(), &task.trail)].concat())
    }

    /// What was said about a goal, and the latest messages, answers and rejected amendments on its tasks.
    fn said_of_goal(&self, goal: &Goal) -> Vec<Remark> {
        let of_tasks = self.tasks_of(goal.id).flat_map(|task| remarks_on(task.id.into(), &task.trail));
        let spoken = of_tasks.filter(|remark| {
            matches!(remark.kind, RemarkKind::Message | RemarkKind::Answer | RemarkKind::RejectedAmendment)
        });
        let mut remarks = in_order(spoken.map(|remark| Remark { message: None, ..remark }).collect());
        remarks.drain(..remarks.len().saturating_sub(OF_TASKS_MAX));
        remarks.extend(remarks_on(goal.id.into(), &goal.trail));
        in_order(remarks)
    }

    pub(super) fn said_to_mission(&self, grant: &Grant) -> Result<Vec<Remark>, Refusal> {
        let mut said = match grant.subject {
            _ if grant.step.role().is_none() => Vec::new(),
            Subject::Task(id) => self.said_of_task(self.task(id)?),
            Subject::Goal(id) => self.said_of_goal(self.goal(id)?),
        };
        // What the brief used to say only misleads a mission that has no earlier work to correct.
        let missions = &self.trail(grant.subject)?.missions;
        for change in said.iter_mut().filter(|remark| remark.kind == RemarkKind::BriefChange) {
            if grant.step != Step::Plan && missions.iter().all(|mission| mission.since > change.at) {
                change.text = Text::default();
            }
        }
        Ok(said)
    }
}

use std::cmp::Reverse;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::result::Whereabouts;
use super::{Freshness, TaskView, Working};
use crate::*;

/// How many items each list has, and how long each of their texts is, so that a context never grows with the board.
const ITEMS: usize = 10;
const CHARS: usize = 300;

/// What `context_get` answers: all that an agent needs to pick up where it was.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentContext {
    pub briefing: String,
    pub freshness: Freshness,
    pub age_seconds: Option<u64>,
    pub holding: Vec<HeldTask>,
    pub fleet: Vec<Working>,
    pub verdicts: Vec<ProposalVerdict>,
    pub shipped: Vec<Shipped>,
    pub decisions: Vec<SubjectDecision>,
    pub memory: Vec<Memory>,
    /// The accepted rules for the files held, and those for everywhere.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rules: Vec<Arc<Rule>>,
    pub counts: Counts,
    /// What to do next.
    pub next: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeldTask {
    pub lease: LeaseId,
    #[serde(flatten)]
    pub task: TaskView,
}

/// What became of a proposal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProposalVerdict {
    pub id: TaskId,
    pub title: Text,
    pub state: StateName,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub review: Option<Verdict>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shipped {
    pub id: TaskId,
    pub title: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub result: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub document: Option<String>,
    /// The branch that has its code, for as long as the base does not.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub only_on: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SubjectDecision {
    pub id: Subject,
    #[serde(flatten)]
    pub decision: Decision,
}

impl Shipped {
    pub(super) fn of(task: &Task, chars: usize) -> Self {
        let Claim { commit, document, .. } = task.claim.as_deref().cloned().unwrap_or_default();
        let result = task.result();
        Self {
            id: task.id,
            title: task.spec.title.excerpt(CHARS),
            result: result.excerpt(chars),
            commit,
            document,
            only_on: None,
        }
    }
}

impl ProposalVerdict {
    pub(super) fn of(task: &Task) -> Self {
        Self {
            id: task.id,
            title: task.spec.title.excerpt(CHARS),
            state: task.state.name(),
            review: task.verdict.clone(),
        }
    }
}

/// It names only tools that these rights come with.
fn next_step(rights: Rights, held: Option<TaskId>) -> String {
    match (rights, held) {
        (Rights::Mission(_), _) => "Go on with the mission that your prompt describes.".to_owned(),
        (Rights::Viewer, _) => "Call search or task_get to read more.".to_owned(),
        (Rights::Reviewer, Some(id)) => {
            format!("Judge {id} and call review_submit, or give it back with task_release.")
        }
        (Rights::Reviewer, None) => "Call queue_next with claim: true to take a review.".to_owned(),
        (_, Some(id)) => format!("Finish {id} and call task_complete, or give it back with task_release."),
        (_, None) => "Call queue_next with claim: true, or propose a plan with plan_propose.".to_owned(),
    }
}

impl Canvas {
    pub fn context(&self, actor: &Actor, briefing: String, now: Timestamp) -> AgentContext {
        let held = |lease: &Arc<Lease>| match lease.grant.subject {
            Subject::Task(id) => {
                Some(HeldTask { lease: lease.grant.id, task: self.task_for_agent(self.tasks.get(&id)?) })
            }
            Subject::Goal(_) => None,
        };
        let holding: Vec<HeldTask> = self.leases_of(actor).filter_map(held).collect();
        let files: Vec<LockPath> = holding.iter().flat_map(|held| self.tasks[&held.task.id].locks()).cloned().collect();
        // The latest tasks are enough to find the latest verdicts, at any size of board.
        let recent = || self.tasks.values().rev().take(2 * limits::PLAN_TASKS);
        let mut decided: Vec<_> =
            recent().filter(|task| task.proposed_by.is(actor) && task.state != State::Proposed).collect();
        decided.sort_by_key(|task| {
            (task.verdict.is_none(), Reverse(task.trail.decisions.last().map(|decision| decision.at)))
        });
        let mut decisions: Vec<_> =
            recent().flat_map(|task| task.trail.reasons().into_iter().map(|decision| (task.id, decision))).collect();
        decisions.sort_by_key(|(_, decision)| Reverse(decision.at));
        let brief = |(id, decision): (TaskId, &Decision)| SubjectDecision {
            id: id.into(),
            decision: Decision {
                question: decision.question.as_ref().map(|question| question.excerpt(CHARS)),
                reason: decision.reason.excerpt(CHARS),
                ..decision.clone()
            },
        };
        let age = self.briefing_age();
        let shipped = self
            .recently_finished()
            .filter(|task| task.state == State::Done && self.fate(task) != Whereabouts::Dropped);
        let only_on = |task: &Task| (self.fate(task) == Whereabouts::Unmerged).then(|| task.goal.branch());
        let mut memory = self.memory_for(&files, None);
        self.leases_of(actor).for_each(|lease| self.keep_from_judges(&lease.grant, &mut memory));
        AgentContext {
            briefing,
            freshness: Freshness::of(age, now),
            age_seconds: age.map(|age| now.seconds_since(age.edited_at)),
            fleet: self.working().take(2 * ITEMS).collect(),
            verdicts: decided.into_iter().take(ITEMS).map(|task| ProposalVerdict::of(task)).collect(),
            shipped: shipped
                .take(ITEMS)
                .map(|task| Shipped { only_on: only_on(task), ..Shipped::of(task, CHARS) })
                .collect(),
            decisions: decisions.into_iter().take(ITEMS).map(brief).collect(),
            memory,
            rules: self.rules_for(&files),
            counts: self.counts(),
            next: next_step(actor.rights, holding.first().map(|held| held.task.id)),
            holding,
        }
    }

    /// Memory about these files first, then the latest. With `about`, only what concerns the files or shares a
    /// word of its key with that text.
    pub(super) fn memory_for(&self, files: &[LockPath], about: Option<&str>) -> Vec<Memory> {
        let about = about.map(str::to_lowercase);
        let on_files = |memory: &Memory| memory.files.iter().any(|path| files.iter().any(|file| path.overlaps(file)));
        let on_topic = |memory: &Memory, about: &str| {
            memory
                .key
                .to_lowercase()
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| word.len() > 3 && about.contains(word))
        };
        let mut found: Vec<&Memory> = self.memory.values().map(|memory| &**memory).collect();
        found.retain(|memory| about.as_ref().is_none_or(|about| on_files(memory) || on_topic(memory, about)));
        found.sort_by_cached_key(|memory| (!on_files(memory), Reverse(memory.at)));
        found
            .into_iter()
            .take(ITEMS)
            .map(|memory| Memory { text: memory.text.excerpt(2 * CHARS), ..memory.clone() })
            .collect()
    }

    /// The accepted rules that apply to any of these files, or everywhere.
    pub fn rules_for(&self, files: &[LockPath]) -> Vec<Arc<Rule>> {
        let touches = |rule: &Rule| {
            rule.paths.is_empty() || rule.paths.iter().any(|path| files.iter().any(|file| path.overlaps(file)))
        };
        self.rules.values().filter(|rule| rule.accepted && touches(rule)).cloned().collect()
    }
}

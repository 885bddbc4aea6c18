//! Corrections that stick. One is suggested only when it has been made before.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Answer, Draft};
use crate::*;

/// How many of the latest reasons a new one is compared with.
const REASONS_COMPARED: usize = 200;
/// How many of one reason's line comments are.
const REMARKS_COMPARED: usize = 20;
const CHANGED: &str = "That rule was changed since you saw it. Read it, then decide again.";

impl Draft {
    /// Suggests a rule if a person has said much the same against another task as they now say against these.
    pub(super) fn offer_rule(&mut self, reason: &Text, tasks: &[TaskId]) {
        if reason.is_blank() {
            return;
        }
        let others = self.canvas.index.objected.keys().rev().filter(|id| !tasks.contains(id));
        let others = others.map(|id| &self.canvas.tasks[id]);
        let earlier = others.filter_map(|task| Some((task.id, standing_objection(task)?))).take(REASONS_COMPARED);
        let earlier: Vec<_> = earlier.flat_map(|(id, reason)| remarks(reason).map(move |it| (id, words(it)))).collect();
        let repeated = remarks(reason).find_map(|remark| {
            let said = words(remark);
            Some((remark, earlier.iter().find(|(_, earlier)| mostly_shared(earlier, &said))?.0))
        });
        if let Some((remark, other)) = repeated.filter(|_| !tasks.is_empty()) {
            self.write_offer(&remark.into(), &[tasks, &[other]].concat());
        }
    }

    /// Suggests `text` as a rule for the files of these tasks.
    pub(super) fn write_offer(&mut self, text: &Text, tasks: &[TaskId]) {
        let Some(&from) = tasks.first() else { return };
        if text.is_blank()
            || text.len() > limits::RULE_BYTES
            || self.canvas.rules.values().any(|rule| say_the_same(&rule.text, text))
        {
            return;
        }
        let mut paths = Vec::new();
        tasks
            .iter()
            .flat_map(|id| self.canvas.tasks[id].locks())
            .take(20)
            .for_each(|path| path.clone().add_to(&mut paths));
        let offered: Vec<RuleId> =
            self.canvas.rules.values().filter(|rule| !rule.accepted).map(|rule| rule.id).collect();
        if offered.len() >= limits::RULE_OFFERS {
            self.emit(Event::RuleDropped { rule: offered[0] });
        }
        let id = RuleId(self.canvas.issued.rules + 1);
        self.emit(Event::RuleWritten {
            rule: Rule { id, text: text.clone(), paths, accepted: false, from: Some(from) },
        });
    }

    pub(super) fn withdraw_rule_offers(&mut self, task: TaskId) {
        for rule in self.canvas.rules.clone().values().filter(|rule| !rule.accepted && rule.from == Some(task)) {
            self.emit(Event::RuleDropped { rule: rule.id });
        }
    }

    pub(super) fn accept_rule(
        &mut self,
        id: Option<RuleId>,
        text: Text,
        paths: &[String],
        seen: Option<&Rule>,
    ) -> Answer {
        limits::given("text", &text, limits::RULE_BYTES)?;
        limits::few("rules", self.canvas.rules.len() + usize::from(id.is_none()), limits::RULES)?;
        let stored = id.map(|id| self.known_rule(id)).transpose()?;
        if seen.is_some_and(|seen| stored.is_none_or(|stored| **stored != *seen)) {
            return Err(Refusal::conflict(CHANGED));
        }
        let from = stored.and_then(|rule| rule.from);
        let id = id.unwrap_or(RuleId(self.canvas.issued.rules + 1));
        self.done(Event::RuleWritten { rule: Rule { id, text, paths: self.paths(paths)?, accepted: true, from } })
    }

    pub(super) fn drop_rule(&mut self, id: RuleId, seen: Option<&Rule>) -> Answer {
        let stored = self.known_rule(id)?;
        if seen.is_some_and(|seen| **stored != *seen) {
            return Err(Refusal::conflict(CHANGED));
        }
        self.done(Event::RuleDropped { rule: id })
    }

    fn known_rule(&self, id: RuleId) -> Result<&Arc<Rule>, Refusal> {
        self.canvas
            .rules
            .get(&id)
            .ok_or_else(|| Refusal::not_found(format!("There is no {id}. The canvas's settings list its rules.")))
    }
}

/// The last reason that was given for rejecting a task or sending it back, unless that was undone.
fn standing_objection(task: &Task) -> Option<&Text> {
    let mut since_undo = task.trail.decisions.iter().rev().take_while(|it| it.kind != DecisionKind::Undone);
    let objects = |it: &&Decision| matches!(it.kind, DecisionKind::Rejected | DecisionKind::SentBack);
    since_undo.find(objects).map(|it| &it.reason).filter(|reason| !reason.is_blank())
}

/// A reason's paragraphs. Of a line comment, which quotes its place and its code, only the person's own words.
fn remarks(reason: &str) -> impl Iterator<Item = &str> {
    let paragraphs = reason.split("\n\n").take(REMARKS_COMPARED);
    paragraphs.map(|paragraph| match paragraph.splitn(3, '\n').collect::<Vec<_>>()[..] {
        [_place, code, comment] if code.starts_with('>') => comment.trim(),
        _ => paragraph.trim(),
    })
}

pub(super) fn say_the_same(one: &str, other: &str) -> bool {
    mostly_shared(&words(one), &words(other))
}

fn words(text: &str) -> BTreeSet<String> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Two thirds of all their words are in both.
fn mostly_shared(one: &BTreeSet<String>, other: &BTreeSet<String>) -> bool {
    !one.is_empty() && 3 * one.intersection(other).count() >= 2 * one.union(other).count()
}

//! Questions to a person. Asking ends the lease and is no failure, and the answer leads back to the same step.

use super::Draft;
use crate::*;

impl Draft {
    pub(super) fn put_question(&mut self, lease: &Lease, question: Text, options: Vec<Text>, trace: Trace) {
        self.end_lease(lease, Ending::Question, question.clone(), trace);
        let need = Need { options, asked: Some(lease.grant.id), ..Need::new(Cause::Question, question) };
        self.wait_for_person(lease.grant.subject, need);
    }

    /// A person who has decided a whole plan themselves owes its reviewer no answer.
    pub(super) fn close_questions_on_plans(&mut self, decided: &[TaskId]) {
        let goals: std::collections::BTreeSet<GoalId> = decided.iter().map(|id| self.canvas.tasks[id].goal).collect();
        for id in goals {
            let goal = &self.canvas.goals[&id];
            let asked = goal.need.as_ref().and_then(|need| need.asked);
            let is_judges = |last: &PastMission| last.step == Step::JudgePlan && Some(last.lease) == asked;
            if goal.trail.missions.last().is_some_and(is_judges) && self.canvas.counts_of(id).proposed == 0 {
                self.emit(Event::GoalRetried { goal: id });
            }
        }
    }
}

/// Each once, and on one line.
pub(super) fn checked_options(how: ReleaseKind, given: Vec<Text>) -> Result<Vec<Text>, Refusal> {
    if !given.is_empty() && how != ReleaseKind::Question {
        return Err(Refusal::invalid("`options` go with a question. Pass `kind: \"question\"`, or leave them out."));
    }
    if given.len() > limits::OPTIONS || given.iter().any(|option| option.len() > limits::OPTION_BYTES) {
        return Err(Refusal::too_large(format!(
            "Give at most {} `options`, each of at most {} bytes. Explain them in `reason`.",
            limits::OPTIONS,
            limits::OPTION_BYTES
        )));
    }
    let mut options = Vec::new();
    for option in given {
        let option = Text::from(option.split_whitespace().collect::<Vec<_>>().join(" "));
        if !option.is_empty() && !options.contains(&option) {
            options.push(option);
        }
    }
    Ok(options)
}

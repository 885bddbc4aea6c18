//! Which of a worker's models takes a step. None judges what it had a hand in, unless a person allows that.

use crate::*;

impl Canvas {
    /// The model that this worker would use for a step, or nothing if it has none that is fit.
    pub(crate) fn model_for(
        &self,
        subject: Subject,
        step: Step,
        actor: &Actor,
        capacity: &Capacity,
    ) -> Option<Option<String>> {
        let Some(role) = step.role() else { return Some(None) };
        let goal = self.goal_of(subject).ok()?;
        let task = if let Subject::Task(id) = subject { self.tasks.get(&id) } else { None };
        let mut models: Vec<&ModelOffer> = capacity.models.iter().collect();
        let pinned = goal.policy.models.get(&role);
        models.retain(|offer| pinned.is_none_or(|pinned| model::same(pinned, &offer.model)));
        let difficulty = match (task, step) {
            (Some(task), Step::Produce) => task.routing.difficulty,
            (Some(task), _) => task.routing.difficulty.max(Difficulty::Normal),
            (None, _) => Difficulty::Hard,
        };
        models.sort_by_key(|offer| offer.rank(difficulty));
        let mut names = models.iter().map(|offer| offer.model.as_str());
        let chosen = match (task, step) {
            (Some(task), Step::Produce) if !is_for(task, actor, Some(&capacity.computer), std::iter::empty()) => {
                Some(names.find(|&name| is_for(task, actor, None, std::iter::once(name)))?)
            }
            (_, Step::Review | Step::Secure) if goal.policy.same_model && actor.rights == Rights::Worker => {
                names.clone().find(|name| self.is_independent(subject, step, actor, name)).or(names.next())
            }
            (_, Step::Review | Step::Secure | Step::JudgePlan) => {
                Some(names.find(|name| self.is_independent(subject, step, actor, name))?)
            }
            (_, Step::Audit | Step::Assess) => {
                names.clone().find(|name| self.is_independent(subject, step, actor, name)).or(names.next())
            }
            _ => names.next(),
        };
        (chosen.is_some() || pinned.is_none()).then(|| chosen.map(model::canonical))
    }

    /// Whether a budget would be blind to what this step costs on the model chosen for it. Then the step waits: to take
    /// another model would change which account pays.
    pub(crate) fn lacks_price(&self, goal: &Goal, step: Step, capacity: &Capacity, model: Option<&str>) -> bool {
        let offer = || capacity.models.iter().find(|offer| model == Some(&model::canonical(&offer.model)));
        goal.policy.budget_cents.is_some()
            && step.role().is_some()
            && offer().map_or(capacity.unpriced, |offer| offer.unpriced)
    }

    /// Whether neither this credential nor this model had a hand in what the step judges.
    pub(crate) fn is_independent(&self, subject: Subject, step: Step, actor: &Actor, model: &str) -> bool {
        let differs = |other: Option<&str>| other.is_some_and(|other| !model::same(other, model));
        // A worker gives each mission a credential of its own.
        let stranger = |author: &Actor| actor.rights == Rights::Worker || author.credential != actor.credential;
        let unrelated = |task: &Task| {
            task.trail.producers().all(|mission| stranger(&mission.holder) && differs(mission.model.as_deref()))
        };
        match subject {
            Subject::Task(id) => self.tasks.get(&id).is_some_and(|task| unrelated(task)),
            Subject::Goal(id) if step == Step::JudgePlan => self.tasks_of_in(id, StateName::Proposed).all(|task| {
                let proposer = self.model_of(&task.proposed_by, id);
                stranger(&task.proposed_by) && (proposer.is_none() || differs(proposer))
            }),
            Subject::Goal(id) => self.tasks_of(id).all(|task| unrelated(task)),
        }
    }

    /// The model behind an agent, or behind one of a goal's own missions.
    fn model_of(&self, actor: &Actor, goal: GoalId) -> Option<&str> {
        match actor.rights {
            Rights::Mission(lease) => {
                self.goals[&goal].trail.missions.iter().find(|mission| mission.lease == lease)?.model.as_deref()
            }
            _ => self.agent_of(actor)?.model.as_deref(),
        }
    }
}

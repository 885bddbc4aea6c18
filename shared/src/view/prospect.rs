//! Who will read a message, said so that a person can believe it.

use super::task::latest;
use crate::text::listed;
use crate::*;

impl Canvas {
    /// What becomes of a message that is sent to a task or a goal now.
    pub fn prospect(&self, subject: Subject) -> String {
        let Ok(goal) = self.goal_of(subject) else { return String::new() };
        match subject {
            _ if !goal.is_open() => format!(
                "{} is {}, so no agent will read it. Put further work in a new goal.",
                goal.id,
                json_name(&goal.state)
            ),
            Subject::Task(id) => self.prospect_of_task(&self.tasks[&id], goal),
            Subject::Goal(_) => self.prospect_of_goal(goal),
        }
    }

    fn prospect_of_task(&self, task: &Task, goal: &Goal) -> String {
        let (id, goal_id) = (task.id, goal.id);
        let listener = self.lease_on(id).and_then(|lease| Some((lease, lease.grant.step.role()?)));
        match (&task.state, listener) {
            (State::Done, _) => format!("{id} is done, so no agent will read it unless you send {id} back."),
            _ if task.reverting => format!("{id} is being reverted, so no agent will read it."),
            (State::Cancelled | State::Rejected, _) => {
                format!("{id} is {}, so no agent will work on it unless you undo that.", task.state.name())
            }
            (State::Proposed, _) => format!("{id} is not approved yet. Whoever takes it after that gets it."),
            (State::NeedsYou { need, .. }, _) if need.cause != Cause::Locks => {
                format!("{id} waits for you, and this does not let it go on. Its next agent gets it once you do.")
            }
            (_, Some((lease, _))) if lease.grant.worker.is_none() => {
                format!("{} holds {id}, and gets it with its next call to Tandem.", lease.holder.name)
            }
            (_, Some((_, role))) => format!("It goes to the {} that is at work on {id}.", noun(role)),
            _ if goal.paused.is_some() => {
                format!("{goal_id} is paused. The next agent on {id} gets it once it goes on.")
            }
            (State::InReview, _) => format!("The next agent on {id} gets it, and the work is not accepted before."),
            _ if !goal.running => {
                format!("No worker runs {goal_id}, so it waits until an agent claims {id} or you run the goal.")
            }
            _ => format!("The next agent on {id} gets it."),
        }
    }

    fn prospect_of_goal(&self, goal: &Goal) -> String {
        let id = goal.id;
        let listens = |lease: &&std::sync::Arc<Lease>| {
            lease.grant.step.role().is_some() && self.goal_of(lease.grant.subject).is_ok_and(|it| it.id == id)
        };
        let at_work = listed(self.leases.values().filter(listens).map(|lease| lease.grant.subject));
        let counts = self.counts_of(id);
        let is_judged = |hurdle: Hurdle| {
            goal.trail.reviews.iter().any(|review| Some(review.step) == hurdle.step() && review.seq > goal.changed)
        };
        let awaits_judge = goal.running && self.hurdle_of_goal(goal).is_some_and(|hurdle| !is_judged(hurdle));
        if !at_work.is_empty() {
            format!("It goes to whoever is at work on {at_work}, and to every later agent on {id}.")
        } else if counts.open() == 0 && counts.done > 0 && goal.plan_wanted.is_none() && !awaits_judge {
            format!("The tasks of {id} are finished, so no agent will read it unless you send {id} back or add a task.")
        } else if goal.need.is_some() {
            format!("{id} waits for you, and this does not let it go on. Every later agent on it gets it.")
        } else if goal.paused.is_some() {
            format!("{id} is paused. Every agent on it gets it once it goes on.")
        } else if goal.plan_wanted.is_some() {
            format!("The planner gets it, and so does every later agent on {id}.")
        } else {
            format!("No agent is at work on {id} now. Every later one gets it.")
        }
    }

    /// [`Self::prospect`], while a message to this subject has reached nobody.
    pub(super) fn prospect_if_undelivered(&self, subject: Subject) -> Option<String> {
        let is_undelivered = |message: &Message| !message.of_brief && message.hearings.is_empty();
        self.trail(subject).ok()?.messages.iter().any(is_undelivered).then(|| self.prospect(subject))
    }
}

fn noun(role: Role) -> String {
    if role == Role::Security { "security reviewer".to_owned() } else { role.to_string() }
}

/// The latest messages, each with its latest hearings and responses: a goal's are heard by every mission.
pub(super) fn told(trail: &Trail) -> Vec<Message> {
    let short = |message: &Message| Message {
        hearings: latest(&message.hearings).to_vec(),
        responses: latest(&message.responses).to_vec(),
        ..message.clone()
    };
    latest(&trail.messages).iter().map(short).collect()
}

//! Which other goals' work a planner's folder has, and which it lacks though their tasks are done.

use shared::GoalState;
use shared::api::git::OtherWork;

use super::page::Page;

pub(super) fn show(page: &mut Page, others: &[OtherWork]) {
    page.heading("Other goals' work");
    for OtherWork { goal, title, state, present, absent, loose } in others {
        let goal = format!("{goal} ({})", local::terminal::one_line(title));
        page.list(&format!("This goal builds on {goal}. Your folder has the code of:"), present);
        let consequence = match state {
            GoalState::Open => "A task that names one in `depends_on` waits for it and then gets it.",
            GoalState::Merged => "It is merged, and a task that names one in `depends_on` gets it.",
            GoalState::Closed | GoalState::Cancelled => "That goal was dropped, so do not count on it.",
        };
        page.list(&format!("These tasks of {goal} are done, but your folder lacks their code. {consequence}"), absent);
        let elsewhere = "are done in commits that are on no goal's branch, so your folder lacks their code";
        page.list(&format!("These tasks of {goal} {elsewhere}. A task that names one in `depends_on` gets it."), loose);
    }
    if let Some(other) = others.iter().find(|other| other.state == GoalState::Open && !other.absent.is_empty()) {
        page.paragraph(&format!(
            "Do not guess at code that you cannot read, and do not plan it again. If the brief needs it, ask the person \
             to put this goal after that one, as with `--after {}`.",
            other.goal
        ));
    }
}

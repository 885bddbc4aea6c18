use crate::*;

/// Keeps the look-ups that follow events. It runs last, so it sees what the event has made of its goal.
pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    let subject = entry.event.subject()?;
    let goal = canvas.goal_of(subject).ok()?;
    let (goal, is_at_rest) = (goal.id, canvas.is_at_rest(goal));
    let index = &mut canvas.index;
    index.set_active(goal, !is_at_rest);
    match (&entry.event, subject) {
        (Event::LeaseEnded { lease, .. }, _) => {
            index.missions.insert(*lease, subject);
            index.note_ending(goal, entry.at);
        }
        (Event::GoalEnded { .. }, _) => index.note_ending(goal, entry.at),
        (Event::WorkSaved { work, .. }, Subject::Task(id)) => {
            index.note_commits(id, work.commits.iter().chain([&work.commit]));
        }
        (Event::Receipted { fact: Fact::Commit(facts), .. }, Subject::Task(id)) => {
            index.note_commits(id, facts.commits.iter().chain([&facts.commit]));
        }
        (Event::Rejected { .. } | Event::Decided { decision: DecisionKind::SentBack, .. }, Subject::Task(id)) => {
            index.objected.insert(id, ());
        }
        _ => {}
    }
    Some(())
}

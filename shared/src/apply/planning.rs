use crate::*;

/// Runs before the goal's own part, so it sees whether a plan was wanted already.
pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    match &entry.event {
        Event::PlanWanted { goal } if canvas.goals.get(goal)?.plan_wanted.is_none() => begin_revision(canvas, *goal)?,
        Event::PlanReturned { goal, words } => {
            // A second reply is measured from the same plan as the first.
            if !canvas.goals.get(goal)?.is_being_revised() {
                begin_revision(canvas, *goal)?;
            }
            canvas.goal_mut(*goal)?.planning.reply = Some(words.clone());
        }
        Event::PlanExplained { goal, assumptions } => {
            canvas.goal_mut(*goal)?.planning.assumptions = assumptions.clone()
        }
        Event::Noted { subject: Subject::Goal(goal), note: NoteKind::Summary, text } => {
            let mission = if let Rights::Mission(lease) = entry.actor.rights { Some(lease) } else { None };
            let planning = &mut canvas.goal_mut(*goal)?.planning;
            if mission.is_none() || planning.noted_in != mission {
                planning.notes.clear();
            }
            planning.notes.push(text.clone());
            planning.noted_in = mission;
        }
        Event::Claimed { lease } if lease.step == Step::Produce => {
            let goal = canvas.goal_of(lease.subject).ok()?;
            let id = goal.id;
            if !is_default(&goal.planning) && goal.plan_wanted.is_none() && canvas.counts_of(id).proposed == 0 {
                canvas.goal_mut(id)?.planning = Planning::default();
            }
        }
        _ => {}
    }
    Some(())
}

fn begin_revision(canvas: &mut Canvas, goal: GoalId) -> Option<()> {
    let open = canvas.open_tasks_of(goal);
    let seen = open.map(|task| (task.id, task.revision.clone())).collect();
    let planning = &mut canvas.goal_mut(goal)?.planning;
    (planning.seen, planning.reply) = (seen, None);
    Some(())
}

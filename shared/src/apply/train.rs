use super::append;
use crate::*;

/// Follows the search for the cause of a red batch.
pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    match &entry.event {
        Event::BatchChecked { goal, tasks, failed } => {
            let (first, riders) = tasks.split_first()?;
            let mission = canvas.tasks.get(first)?.trail.missions.last()?.clone();
            for &id in riders {
                let shared = PastMission { cost: Cost::default(), ..mission.clone() };
                append(&mut canvas.trail_mut(id.into())?.missions, shared);
            }
            canvas.goal_mut(*goal)?.suspects = Suspects { tasks: tasks.clone(), check: failed.clone()? };
        }
        Event::Integrated { task, .. } => {
            let suspects = &mut canvas.goal_mut(canvas.tasks.get(task)?.goal)?.suspects;
            let was_one = suspects.tasks.contains(task);
            suspects.tasks.retain(|id| was_one && id != task);
            if suspects.tasks.is_empty() {
                *suspects = Suspects::default();
            }
        }
        // The cause was found, or what failed together is no longer what waits.
        Event::Moved { task, .. } | Event::FixWanted { task } | Event::Amended { task, .. } => {
            let goal = canvas.goal_of((*task).into()).ok().filter(|goal| goal.suspects.tasks.contains(task))?;
            canvas.goal_mut(goal.id)?.suspects = Suspects::default();
        }
        Event::BaseTaken { goal, head: Some(_), .. } => canvas.goal_mut(*goal)?.suspects = Suspects::default(),
        _ => {}
    }
    Some(())
}

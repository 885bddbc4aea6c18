//! Telling of the edits that the hook let through without an answer from the server.

use std::collections::BTreeSet;

use super::Draft;
use crate::text::listed;
use crate::*;

impl Draft {
    /// Notes those that were made for this task since it was last completed, and words them for its agent.
    pub(super) fn report_unchecked_edits(
        &mut self,
        lease: &Lease,
        id: TaskId,
        edits: &[UncheckedEdit],
    ) -> Option<String> {
        let task = &self.canvas.tasks[&id];
        let claims = task.trail.missions.iter().rev().filter(|mission| mission.step == Step::Produce);
        let earlier: Vec<_> = claims.take_while(|mission| mission.ending != Ending::Finished).collect();
        let was_held = |at| at >= lease.since || earlier.iter().any(|it| (it.since..=it.until).contains(&at));
        let is_its_lease = |id: &LeaseId| *id == lease.grant.id || earlier.iter().any(|it| it.lease == *id);
        let is_for_it = |edit: &&UncheckedEdit| match edit.worktree_of {
            Some(task) => task == id,
            // An agent that claims from its shell shows the hook no lease.
            None => {
                edit.leases.is_empty()
                    || edit.leases.iter().any(is_its_lease)
                    || task.work.as_ref().is_some_and(|work| work.files.contains(&edit.file))
            }
        };
        let names: BTreeSet<&String> =
            edits.iter().filter(|edit| was_held(edit.at)).filter(is_for_it).map(|edit| &edit.file).collect();
        let files: Vec<LockPath> =
            names.iter().filter_map(|name| LockPath::parse(&format!("./{name}"), &[]).ok()).collect();
        if files.is_empty() {
            return None;
        }
        let clash = self.canvas.clash(Some(id), &files);
        let clash = clash.map(|(holder, file)| format!(" {holder} holds {file}, so see that its work is intact."));
        let text = format!(
            "The server did not answer the edit hook, which let edits to {} through without looking at the locks.{}",
            listed(&files),
            clash.unwrap_or_default()
        );
        self.note(id, NoteKind::Progress, text.as_str());
        Some(text)
    }
}

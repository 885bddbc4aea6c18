//! Tasks that go on their goal's branch together: they land as one, or are halved. No blame falls on a batch.

use super::Draft;
use crate::text::listed;
use crate::*;

/// Each task of a batch has the receipt of its check, and the first has all of the output.
const SHARED_OUTPUT_BYTES: usize = 1_000;

impl Draft {
    pub(super) fn land_batch(&mut self, lease: &Lease, merges: &[TaskMerge], trace: Trace) -> Result<(), Refusal> {
        let tasks: Vec<TaskId> = merges.iter().map(|merge| merge.task).collect();
        let cars = self.cars_among(lease, &tasks)?;
        let goal = self.canvas.goal_of(lease.grant.subject)?.clone();
        let mut head = goal.branch.as_ref().map(|branch| branch.head.clone()).unwrap_or_default();
        for TaskMerge { from, to, .. } in merges {
            limits::commit("to", to)?;
            if std::mem::replace(&mut head, to.clone()) != *from {
                self.let_go(lease, Ending::Failed, "The merge was not made from the branch's head.", trace);
                return Ok(());
            }
        }
        let mut shared = Vec::new();
        for (car, merge) in cars.iter().zip(merges) {
            let own = car.own_check.iter().map(|check| (check, car.task, &merge.to));
            for (check, holder, commit) in own.chain(car.checks.iter().map(|check| (check, tasks[0], &head))) {
                let Some(pass) = self.pass_of(lease, holder.into(), check, commit) else {
                    let reason = format!("No receipt shows that \"{check}\" passed on the result.");
                    self.let_go(lease, Ending::Failed, reason, trace);
                    return Ok(());
                };
                shared.extend(for_rider(pass, holder).filter(|_| holder != car.task).map(|run| (car.task, run)));
            }
        }
        self.end_lease(lease, Ending::Finished, "", trace);
        self.emit(Event::BatchChecked { goal: goal.id, tasks, failed: None });
        for (task, run) in shared {
            self.receipt(task.into(), Some(lease.grant.id), Fact::Check(run));
        }
        merges.iter().for_each(|merge| self.land_task(lease, merge.clone(), Some(head.clone())));
        Ok(())
    }

    pub(super) fn halve_batch(
        &mut self,
        lease: &Lease,
        tasks: Vec<TaskId>,
        receipt: ReceiptId,
        trace: Trace,
    ) -> Result<(), Refusal> {
        let subject = lease.grant.subject;
        self.cars_among(lease, &tasks)?;
        let failed = Some(self.failure(subject, receipt)?.1.command.clone());
        self.end_lease(lease, Ending::Finished, "", trace);
        let text = format!("{receipt} is of the batch {}, which is halved to find the cause.", listed(&tasks));
        self.note(subject, NoteKind::Progress, text);
        self.emit(Event::BatchChecked { goal: self.canvas.goal_of(subject)?.id, tasks, failed });
        Ok(())
    }

    /// A worker may leave riders off, but adds none and keeps their order.
    fn cars_among(&self, lease: &Lease, tasks: &[TaskId]) -> Result<Vec<Car>, Refusal> {
        let granted = lease.grant.batch();
        let mut rest = granted.iter();
        let fits =
            tasks.len() > 1 && tasks.first() == granted.first() && tasks.iter().all(|id| rest.any(|it| it == id));
        let cars = fits.then(|| tasks.iter().map(|id| self.canvas.car_of(&self.canvas.tasks[id])).collect());
        cars.flatten().ok_or_else(|| {
            Refusal::invalid(
                "Those tasks are no batch of this mission. Name its first, and then riders in their order.",
            )
        })
    }

    /// Ends each batch that holds work which is no longer to merge as it is. Its other tasks go in the next.
    pub(super) fn stop_outdated_batches(&mut self) {
        if self.canvas.counts().merging == 0 || self.events.is_empty() {
            return;
        }
        let has_left = |(id, revision): &&(TaskId, String)| {
            let task = &self.canvas.tasks[id];
            task.state != State::Merging || task.revision != *revision
        };
        let batches = self.canvas.leases.values().filter(|lease| !lease.grant.riders.is_empty());
        let outdated = batches.filter_map(|lease| Some((lease.grant.subject, lease.shown.iter().find(has_left)?.0)));
        for (first, id) in outdated.collect::<Vec<_>>() {
            self.revoke(first, &format!("{id} changed while its batch was checked."));
        }
    }
}

/// The run of a receipt that `first` has, as another task of the batch shows it.
fn for_rider(pass: &Receipt, first: TaskId) -> Option<Run> {
    let run = pass.fact.run()?;
    let start = run.output.ceil_char_boundary(run.output.len().saturating_sub(SHARED_OUTPUT_BYTES));
    let own = || RunOrigin { receipt: Some(pass.id), subject: Some(first.into()), lease: pass.lease, at: pass.at };
    let origin = run.reused.as_deref().cloned().unwrap_or_else(own);
    Some(Run { output: run.output[start..].into(), basis: None, ..run.clone() }.reused_from(origin))
}

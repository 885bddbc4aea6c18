use std::sync::Arc;

use super::append;
use crate::*;

pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    match &entry.event {
        Event::Claimed { lease } => grant(canvas, entry, lease)?,
        Event::ChangeSeen { lease } => {
            let lease = Arc::make_mut(canvas.leases.get_mut(lease)?);
            let Subject::Task(task) = lease.grant.subject else { return None };
            (lease.revision, lease.untold) = (canvas.tasks.get(&task)?.revision.clone(), Untold::default());
        }
        Event::Amended { task, reason, .. }
        | Event::Decided { subject: Subject::Task(task), decision: DecisionKind::Amended, reason, .. } => {
            untold(canvas, *task)?.reasons.push(reason.clone());
        }
        Event::Decided { subject: Subject::Task(id), decision, undoes, .. }
            if undoes.unwrap_or(*decision) == DecisionKind::SentBack =>
        {
            let held = canvas.dependents(*id).filter(|task| task.state == State::Claimed);
            for dependent in held.map(|task| task.id).collect::<Vec<_>>() {
                let sent_back = &mut untold(canvas, dependent)?.sent_back;
                sent_back.retain(|known| known != id);
                sent_back.extend(undoes.is_none().then_some(*id));
            }
        }
        Event::ReportStaged { lease, report } => {
            Arc::make_mut(canvas.leases.get_mut(lease)?).report = Some(report.clone())
        }
        Event::PlanProposed { .. } => {
            let Rights::Mission(lease) = entry.actor.rights else { return None };
            Arc::make_mut(canvas.leases.get_mut(&lease)?).proposed = true;
        }
        Event::PlanExplained { .. } => {
            let Rights::Mission(lease) = entry.actor.rights else { return None };
            Arc::make_mut(canvas.leases.get_mut(&lease)?).explained = true;
        }
        Event::Spent { lease, subject, cost, model } => match canvas.leases.get_mut(lease).map(Arc::make_mut) {
            Some(open) => (open.cost, open.observed_model) = (*cost, model.clone()),
            None => {
                let mission = canvas.trail_mut(*subject)?.missions.iter_mut().rfind(|it| it.lease == *lease)?;
                let old = std::mem::replace(&mut mission.cost, *cost);
                Arc::make_mut(&mut canvas.totals).correct_cost(old, *cost);
                // Summed anew, since this figure may be the one that made the goal's unknown.
                let goal = canvas.goal_of(*subject).ok()?.clone();
                let missions = canvas.trails_of(&goal).flat_map(|(_, trail)| &trail.missions);
                canvas.goal_mut(goal.id)?.cost = missions.map(|mission| mission.cost).sum();
            }
        },
        Event::LeaseEnded { lease, subject, ending, reason, produced, trace } => {
            let Lease { grant, holder, since, .. } = Arc::unwrap_or_clone(canvas.leases.remove(lease)?);
            let Trace { model, cost, input, transcript } = trace.clone();
            Arc::make_mut(&mut canvas.totals).count_ending(*ending, cost);
            if let (Subject::Goal(id), Step::Trial, Ending::Finished | Ending::Blocked) = (subject, grant.step, ending)
            {
                canvas.goal_mut(*id)?.trial = Trial::Over;
            }
            let trail = canvas.trail_mut(*subject)?;
            trail.lease = None;
            trail.attempts.count(*ending);
            append(
                &mut trail.missions,
                PastMission {
                    lease: *lease,
                    step: grant.step,
                    holder,
                    worker: grant.worker,
                    model: model.or(grant.model),
                    since,
                    until: entry.at,
                    ending: *ending,
                    reason: reason.clone(),
                    produced: *produced,
                    cost,
                    input,
                    transcript,
                    sandbox: grant.sandbox,
                },
            );
            if !is_default(&cost) {
                canvas.goal_mut(canvas.goal_of(*subject).ok()?.id)?.cost += cost;
            }
        }
        _ => {}
    }
    Some(())
}

fn untold(canvas: &mut Canvas, task: TaskId) -> Option<&mut Untold> {
    let lease = canvas.tasks.get(&task)?.trail.lease?;
    Some(&mut Arc::make_mut(canvas.leases.get_mut(&lease)?).untold)
}

fn grant(canvas: &mut Canvas, entry: &Entry, grant: &Grant) -> Option<()> {
    let mut lease = Lease {
        grant: grant.clone(),
        holder: entry.actor.clone(),
        since: entry.at,
        seq: entry.seq,
        revision: String::new(),
        untold: Untold::default(),
        relayed: Vec::new(),
        commit: None,
        shown: Vec::new(),
        report: None,
        proposed: false,
        explained: false,
        cost: Cost::default(),
        observed_model: None,
    };
    match grant.subject {
        Subject::Task(id) => canvas.edit_task(id, |task| {
            lease.revision = task.revision.clone();
            lease.commit = task.work.as_ref().map(|work| work.commit.clone());
            if grant.step == Step::Produce {
                task.enter(State::Claimed, entry.at);
            }
        })?,
        Subject::Goal(id) => {
            lease.commit = canvas.goals.get(&id)?.branch.as_ref().map(|branch| branch.head.clone());
            let judged = canvas.tasks_of_in(id, StateName::Proposed).take_while(|_| grant.step == Step::JudgePlan);
            lease.shown = judged.map(|task| (task.id, task.revision.clone())).collect();
        }
    }
    lease.shown.extend(grant.batch().into_iter().filter_map(|id| Some((id, canvas.tasks.get(&id)?.revision.clone()))));
    canvas.trail_mut(grant.subject)?.lease = Some(grant.id);
    // A claim that is given back after a failed check keeps its number.
    canvas.issued.leases = canvas.issued.leases.max(grant.id.number);
    canvas.leases.insert(grant.id, Arc::new(lease));
    Some(())
}

impl Attempts {
    fn count(&mut self, ending: Ending) {
        match ending {
            Ending::Finished | Ending::Blocked => (self.failures, self.expiries) = (0, 0),
            Ending::Failed => (self.failures, self.expiries) = (self.failures.saturating_add(1), 0),
            Ending::Expired => self.expiries = self.expiries.saturating_add(1),
            Ending::HandedBack | Ending::Question | Ending::Revoked => self.expiries = 0,
        }
    }
}

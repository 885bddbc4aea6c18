//! Folds events into state. Nothing here refuses, reads free text or recomputes a revision: the rules have already
//! decided, and a replay must come to the same state after a text was blanked or a rule was changed.

mod chain;
mod goal;
mod index;
mod issue;
mod lease;
mod message;
mod pass;
mod planning;
mod schedule;
mod task;
mod trail;
mod train;

use std::sync::Arc;

use crate::*;

/// Applies the canvas's next event.
pub fn apply(canvas: &mut Canvas, entry: &Entry) {
    canvas.seq = entry.seq;
    // Each part takes the events of its own subject, and one that names something unknown changes nothing.
    for part in [
        task::apply,
        lease::apply,
        trail::apply,
        message::apply,
        planning::apply,
        goal::apply,
        schedule::apply,
        issue::apply,
        train::apply,
        apply_to_canvas,
    ] {
        part(canvas, entry);
    }
    pass::apply(canvas, entry);
    index::apply(canvas, entry);
}

fn apply_to_canvas(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    let (at, by) = (entry.at, || entry.actor.name.clone());
    let completions = canvas.issued.completions;
    match &entry.event {
        Event::CanvasCreated { name, repository, sample } => {
            (canvas.name, canvas.repository, canvas.sample) =
                (name.clone(), repository.as_deref().map(Arc::from), *sample);
        }
        Event::CanvasRenamed { name } => canvas.name = name.clone(),
        Event::CanvasBound { repository, remote } => {
            (canvas.repository, canvas.remote) =
                (repository.as_deref().map(Arc::from), remote.as_deref().map(Arc::from));
        }
        Event::SettingsChanged { settings, .. } => {
            let is_shared_anew = canvas.settings.shared_paths != settings.shared_paths;
            canvas.settings = settings.clone();
            canvas.switch_off_asked.take_if(|_| !settings.second_approver);
            if is_shared_anew {
                canvas.sort_waiters();
            }
        }
        Event::SwitchOffAsked => canvas.switch_off_asked = Some((entry.actor.clone(), at)),
        Event::Redacted { .. } => canvas.redactions += 1,
        Event::Restored { epoch } => canvas.epoch = *epoch,
        Event::AgentConnected { agent: id, connection } => {
            let Connection { name, model, checkout, computer, standing } = connection.clone();
            let actor = Actor {
                // Whatever its credential may do, an agent never decides.
                rights: if entry.actor.rights == Rights::Reviewer { Rights::Reviewer } else { Rights::Agent },
                credential: entry.actor.credential.clone(),
                name: name?.into(),
                person: entry.actor.person.clone().or_else(|| entry.actor.rights.decides().then(by)),
                account: entry.actor.account.clone(),
                agent: Some(*id),
            };
            canvas.index.standing.extend(standing.then_some(*id));
            canvas
                .agents
                .insert(*id, Arc::new(Agent { id: *id, actor: Arc::new(actor), model, checkout, computer, standing }));
        }
        Event::Remembered { key, text, files } => {
            let memory = Memory { key: key.clone(), text: text.clone(), files: files.clone(), by: by(), at };
            canvas.memory.insert(key.clone(), Arc::new(memory));
        }
        Event::Forgotten { key } => drop(canvas.memory.remove(key)),
        Event::DocumentEdited { name, version, empty, overlaps: new } => {
            let mut overlaps = canvas.documents.remove(name).map(|stamp| stamp.overlaps).unwrap_or_default();
            for overlap in new {
                // Typing arrives a few letters at a time, and is one edit to whoever reads the flag.
                match overlaps.iter_mut().find(|open| open.later == overlap.base && open.by == overlap.by) {
                    Some(open) => open.later.clone_from(&overlap.later),
                    None => overlaps.push(overlap.clone()),
                }
            }
            overlaps.drain(..overlaps.len().saturating_sub(limits::OVERLAPS));
            let stamp = DocumentStamp { version: version.clone(), by: by(), at, empty: *empty, completions, overlaps };
            canvas.documents.insert(name.clone(), stamp);
        }
        Event::OverlapsDismissed { name, versions } => {
            canvas.documents.get_mut(name)?.overlaps.retain(|overlap| !versions.contains(&overlap.later));
        }
        Event::DocumentConfirmed { name } => {
            let stamp = canvas.documents.get_mut(name)?;
            (stamp.by, stamp.at, stamp.completions) = (by(), at, completions);
        }
        Event::RuleWritten { rule } => {
            canvas.issued.rules = canvas.issued.rules.max(rule.id.0);
            canvas.rules.insert(rule.id, Arc::new(rule.clone()));
        }
        Event::RuleDropped { rule } => drop(canvas.rules.remove(rule)),
        _ => {}
    }
    Some(())
}

impl Canvas {
    /// Changes a task, and keeps the index in step.
    fn edit_task(&mut self, id: TaskId, edit: impl FnOnce(&mut Task)) -> Option<()> {
        let task = Arc::make_mut(self.tasks.get_mut(&id)?);
        let old = self.index.before_change(task);
        edit(task);
        if old.state.is_open() && (old.state, old.since) != (task.state.name(), task.since) {
            Arc::make_mut(&mut self.totals).count_stay(old.state, old.since, task.since);
        }
        self.index.follow(Some(&old), task);
        self.follow_waiters(id, &old);
        Some(())
    }

    fn goal_mut(&mut self, id: GoalId) -> Option<&mut Goal> {
        self.goals.get_mut(&id).map(Arc::make_mut)
    }

    fn trail_mut(&mut self, subject: Subject) -> Option<&mut Trail> {
        match subject {
            Subject::Task(id) => Some(&mut Arc::make_mut(self.tasks.get_mut(&id)?).trail),
            Subject::Goal(id) => Some(&mut self.goal_mut(id)?.trail),
        }
    }
}

/// Most of a task's lists hold one item for life, so the usual room for four would be mostly waste.
fn append<T>(list: &mut Vec<T>, item: T) {
    list.reserve_exact(1);
    list.push(item);
}

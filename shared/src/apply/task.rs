use std::sync::Arc;

use super::append;
use super::chain::rank_chains;
use super::trail::decision;
use crate::*;

pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    let at = entry.at;
    let verdict =
        |outcome, reason: &Text| Some(Verdict { outcome, reason: reason.clone(), by: entry.actor.name.clone() });
    match &entry.event {
        Event::TaskProposed { task: id, goal, spec, revision, routing, source, bring_in } => {
            // What a fix takes in can be others' commits only once the goal has been pushed.
            if let (None, Some(base)) = (&canvas.goals.get(goal)?.delivered_head, bring_in) {
                canvas.goal_mut(*goal)?.take_base(base);
            }
            let task = Task {
                id: *id,
                goal: *goal,
                spec: spec.clone(),
                revision: revision.clone(),
                routing: routing.clone(),
                state: State::Proposed,
                since: at,
                proposed_at: at,
                proposed_by: entry.actor.clone(),
                edited_by: Vec::new(),
                chain: 0,
                previous: None,
                set_aside: None,
                approval: None,
                verdict: None,
                extra_files: Vec::new(),
                wanted_files: Vec::new(),
                claim: None,
                earlier_results: Vec::new(),
                proof_accepted_by: None,
                work: None,
                own_check: None,
                landed: None,
                left_out: Vec::new(),
                let_in: Vec::new(),
                carried: Vec::new(),
                merges: Vec::new(),
                lost_race: None,
                defers_check: false,
                bring_in: bring_in.clone(),
                reverting: false,
                reserved_for: None,
                flags: Vec::new(),
                source: source.as_deref().map(Arc::from),
                trail: Trail::default(),
            };
            canvas.index.follow(None, &task);
            canvas.tasks.insert(*id, Arc::new(task));
            Some(())
        }
        Event::PlanProposed { tasks, .. } => {
            rank_chains(canvas, tasks);
            Some(())
        }
        Event::Approved { task, revision, gate, rule } => canvas.edit_task(*task, |task| {
            // Under the policy gate the event's actor is the proposer, who approved nothing.
            let by = if *gate == Gate::Policy { Arc::new(Actor::server()) } else { entry.actor.clone() };
            let approved = decision(entry, DecisionKind::Approved, &Text::default(), revision);
            append(&mut task.trail.decisions, Decision { by: by.name.clone(), ..approved });
            task.approval = Some(Approval { by, at, gate: *gate, rule: rule.clone() });
            task.verdict.take_if(|verdict| verdict.outcome == VerdictOutcome::Rejected);
            task.trail.attempts = Attempts::default();
            task.set_aside = None;
            task.enter(State::Approved, at);
        }),
        Event::Rejected { task: id, revision, reason, restores: true } => {
            swap_versions(canvas, *id)?;
            canvas.edit_task(*id, |task| {
                append(&mut task.trail.decisions, decision(entry, DecisionKind::Rejected, reason, revision));
                task.previous = None;
                task.enter(State::Approved, at);
            })
        }
        Event::Decided { subject: Subject::Task(id), undoes: Some(DecisionKind::Rejected), .. }
            if canvas.tasks.get(id)?.rejected_amendment().is_some() =>
        {
            swap_versions(canvas, *id)
        }
        Event::Rejected { task, revision, reason, .. } => canvas.edit_task(*task, |task| {
            append(&mut task.trail.decisions, decision(entry, DecisionKind::Rejected, reason, revision));
            task.verdict = verdict(VerdictOutcome::Rejected, reason);
            task.enter(State::Rejected, at);
        }),
        Event::Amended { task: id, spec, revision, reason, gate, sets_aside } => {
            let before = canvas.tasks.get(id)?;
            let was_seen = canvas.goals.get(&before.goal)?.planning.revision_seen(*id) == Some(&before.revision);
            let mut relinked = before.spec.depends_on.clone();
            canvas.edit_task(*id, |task| {
                task.add_editor(&entry.actor);
                if *sets_aside {
                    task.set_aside = Some(task.version());
                }
                let old = Box::new(std::mem::replace(&mut task.spec, spec.clone()));
                task.revision = revision.clone();
                task.proof_accepted_by = None;
                task.trail.cleared.clear();
                if entry.actor.rights.decides() {
                    append(&mut task.trail.decisions, decision(entry, DecisionKind::Amended, reason, revision));
                    task.previous = Some(old);
                    // Its proposer is still owed the reason for the rejection.
                    if task.state != State::Rejected {
                        task.verdict = verdict(VerdictOutcome::Amended, reason);
                    }
                    if let (Some(approval), Some(gate)) = (&mut task.approval, gate) {
                        *approval = Approval { by: entry.actor.clone(), at, gate: *gate, rule: None };
                    }
                } else {
                    if task.state != State::Proposed || task.previous.is_none() || was_seen {
                        task.previous = Some(old);
                    }
                    task.proposed_by = entry.actor.clone();
                    task.enter(State::Proposed, at);
                }
            })?;
            relinked.push(*id);
            rank_chains(canvas, &relinked);
            Some(())
        }
        Event::Rerouted { task, routing } => canvas.edit_task(*task, |task| task.routing = routing.clone()),
        Event::Moved { task: id, to } => {
            canvas.edit_task(*id, |task| task.enter(to.clone(), at))?;
            let task = &canvas.tasks[id];
            if *to == State::Done && task.claim.is_some() {
                canvas.issued.completions += 1;
                let (goal, is_loose) = (task.goal, task.is_loose());
                if canvas.goals.get(&goal)?.running {
                    canvas.goal_mut(goal)?.mark_changed(entry.seq);
                } else if is_loose {
                    // Its branch stands still, so nothing else shows that a pushed delivery lacks this.
                    let goal = canvas.goal_mut(goal)?;
                    goal.mark_changed(entry.seq);
                    goal.delivery = None;
                }
            }
            Some(())
        }
        Event::Locked { task, files } => canvas.edit_task(*task, |task| add_all(files, &mut task.extra_files)),
        Event::LocksWanted { task, files } => canvas.edit_task(*task, |task| add_all(files, &mut task.wanted_files)),
        Event::LeftOut { task, paths } => canvas.edit_task(*task, |task| {
            task.left_out.retain(|earlier| paths.iter().all(|new| new.path != earlier.path));
            task.left_out.extend(paths.iter().cloned());
            task.left_out.sort_by_key(|left_out| left_out.reason);
        }),
        Event::LetIn { task, paths } => canvas.edit_task(*task, |task| {
            task.left_out.retain(|left_out| !paths.contains(&left_out.path));
            task.let_in.extend(paths.iter().cloned());
        }),
        Event::WorkSaved { task, work } => canvas.edit_task(*task, |task| {
            task.landed = None;
            if let Some(old) = task.work.replace(Box::new(work.clone()))
                && let Some(base) = work.base.as_ref().filter(|_| old.base != work.base)
            {
                append(&mut task.carried, Sides { own: old.commit, other: base.clone() });
            }
        }),
        Event::Completed { task, claim } => canvas.edit_task(*task, |task| {
            let corrects = task.claim.as_ref().is_some_and(|claim| !task.was_reverted_since(claim));
            match task.handed_in().filter(|_| corrects) {
                Some(earlier) => append(&mut task.earlier_results, earlier),
                None => task.earlier_results.clear(),
            }
            task.claim = Some(Box::new(claim.clone()));
            (task.own_check, task.defers_check) = (None, false);
            task.wanted_files.clear();
            task.trail.cleared.clear();
            task.proof_accepted_by = None;
            task.lower_proof_flag();
        }),
        Event::CheckAwaited { task, check } => {
            canvas.edit_task(*task, |task| task.own_check = Some(Box::new(check.clone())))
        }
        Event::FoundOnBase { subject: Subject::Task(id), commit, branch }
        | Event::Receipted {
            subject: Subject::Task(id),
            fact: Fact::Commit(CommitFacts { commit, on_base: Some(branch), .. }),
            ..
        } => {
            let landing = Landing { commit: commit.clone(), branch: branch.clone() };
            canvas.edit_task(*id, |task| task.landed = Some(Box::new(landing)))
        }
        Event::ProofAccepted { task } => {
            canvas.edit_task(*task, |task| task.proof_accepted_by = Some(entry.actor.name.clone()))
        }
        Event::Receipted { fact: Fact::Proof(it), .. } if it.stage == ProofStage::WholeGoal => {
            canvas.edit_task(it.task, |task| {
                task.lower_proof_flag();
                // Whoever is to mend it needs the base that it fails with.
                task.bring_in = it.base.clone().filter(|_| !it.run.passed());
            })
        }
        Event::FixWanted { task } => canvas.edit_task(*task, |task| {
            task.trail.attempts.rounds = task.trail.attempts.rounds.saturating_add(1);
            task.enter(State::Approved, at);
        }),
        Event::CheckDeferred { task } => canvas.edit_task(*task, |task| task.defers_check = true),
        Event::RaceLost { task, race } => canvas.edit_task(*task, |task| task.lost_race = Some(race.clone().into())),
        Event::Integrated { task: id, from, to, head } => {
            canvas.edit_task(*id, |task| {
                let work = task.work.take().filter(|_| !task.reverting).map(|work| *work);
                append(&mut task.merges, Merge { from: from.clone(), to: to.clone(), head: head.clone(), work });
                (task.bring_in, task.lost_race, task.carried) = (None, None, Vec::new());
            })?;
            let goal = canvas.goal_mut(canvas.tasks[id].goal)?;
            goal.branch.as_mut()?.head = head.as_ref().unwrap_or(to).clone();
            goal.mark_changed(entry.seq);
            Some(())
        }
        Event::Flagged { task, flag } => canvas.edit_task(*task, |task| append(&mut task.flags, flag.clone())),
        Event::Decided { subject: Subject::Task(id), decision, undoes, reason, .. } => {
            canvas.edit_task(*id, |task| match decision {
                DecisionKind::SentBack => task.verdict = verdict(VerdictOutcome::SentBack, reason),
                DecisionKind::Amended
                    if task.verdict.as_ref().is_none_or(|it| it.outcome == VerdictOutcome::Amended) =>
                {
                    task.verdict = verdict(VerdictOutcome::Amended, reason);
                }
                DecisionKind::Undone => task.forget(*undoes),
                DecisionKind::TakenOver => task.reserved_for = Some(entry.actor.name.clone()),
                DecisionKind::Unlocked => (task.reserved_for, task.extra_files, task.wanted_files) = Default::default(),
                DecisionKind::Reverted => {
                    task.reverting = true;
                    task.trail.cleared.clear();
                }
                DecisionKind::Dismissed => task.flags.clear(),
                DecisionKind::Waived | DecisionKind::Retried | DecisionKind::Answered if task.state == State::Done => {
                    task.lower_proof_flag();
                }
                _ => {}
            })
        }
        _ => None,
    }
}

fn swap_versions(canvas: &mut Canvas, id: TaskId) -> Option<()> {
    let task = canvas.tasks.get(&id)?;
    let (old, new) = (task.version(), *task.set_aside.clone()?);
    let relinked = [&old.spec.depends_on[..], &[id]].concat();
    canvas.edit_task(id, |task| {
        (task.spec, task.revision, task.routing) = (new.spec, new.revision, new.routing);
        (task.proposed_by, task.approval) = (new.proposed_by, new.approval);
        task.previous = Some(Box::new(old.spec.clone()));
        task.set_aside = Some(old);
        task.proof_accepted_by = None;
        task.trail.cleared.clear();
    })?;
    rank_chains(canvas, &relinked);
    Some(())
}

fn add_all(files: &[LockPath], to: &mut Vec<LockPath>) {
    files.iter().for_each(|file| file.clone().add_to(to));
}

impl Task {
    fn add_editor(&mut self, editor: &Arc<Actor>) {
        if self.approval.is_some() {
            self.edited_by.clear();
        } else if self.edited_by.is_empty() {
            self.edited_by.push(self.proposed_by.clone());
        }
        // Each of a person's edits can be undone. An agent's cannot, and a loop of them must not grow the list.
        self.edited_by.retain(|earlier| earlier.rights.decides() || earlier != editor);
        self.edited_by.push(editor.clone());
    }

    fn was_reverted_since(&self, claim: &Claim) -> bool {
        let holds = |merge: &Merge| merge.work.as_ref().is_some_and(|work| Some(&work.commit) == claim.commit.as_ref());
        self.merges.iter().skip_while(|merge| !holds(merge)).any(|merge| merge.work.is_none())
    }

    /// Drops what an undone decision left behind. An undo that names none drops what any could have.
    fn forget(&mut self, undone: Option<DecisionKind>) {
        let was = |kind| undone.is_none_or(|undone| undone == kind);
        self.verdict.take_if(|verdict| match verdict.outcome {
            VerdictOutcome::Rejected => was(DecisionKind::Rejected),
            VerdictOutcome::Amended => was(DecisionKind::Amended),
            VerdictOutcome::SentBack => was(DecisionKind::SentBack),
        });
        self.reserved_for.take_if(|_| was(DecisionKind::TakenOver));
        // The edit, and the one that put the earlier words back.
        if let (Some(DecisionKind::Amended), [_, .., editor, _]) = (undone, &self.edited_by[..])
            && editor.rights.decides()
        {
            self.edited_by.truncate(self.edited_by.len() - 2);
        }
        self.previous = None;
    }

    fn lower_proof_flag(&mut self) {
        self.flags.retain(|flag| flag.kind != FlagKind::ProofBroken);
    }

    pub(super) fn enter(&mut self, state: State, at: Timestamp) {
        match state {
            State::Proposed | State::Rejected => (self.approval, self.reserved_for) = (None, None),
            State::Claimed => {
                add_all(&std::mem::take(&mut self.wanted_files), &mut self.extra_files);
                self.reserved_for = None;
            }
            State::Cancelled => (self.flags, self.reserved_for) = Default::default(),
            _ => {}
        }
        self.reverting &= matches!(state, State::Merging | State::NeedsYou { .. });
        (self.state, self.since) = (state, at);
    }
}

//! Finishing a task's production.

use super::{Answer, Draft};
use crate::text::listed;
use crate::*;

impl Draft {
    pub(super) fn complete(
        &mut self,
        id: TaskId,
        named: Option<LeaseId>,
        mut completion: Completion,
        observed: Option<CommitFacts>,
    ) -> Answer {
        let task = self.task(id)?;
        limits::fits("result", &completion.result, limits::TEXT_BYTES)?;
        let lease = match self.held(id, named) {
            Err(refusal) if refusal.error == Code::LeaseLost => {
                return self.keep_late(&task, named, &completion, refusal);
            }
            held => held?,
        };
        completion.commit =
            completion.commit.map(|commit| commit.trim().to_owned()).filter(|commit| !commit.is_empty());
        completion.document = completion.document.filter(|name| !name.trim().is_empty());
        self.check_completion(&task, &completion)?;
        self.refuse_unheard(&lease, "task_complete")?;
        let mut warnings = Vec::new();
        if completion.proof.as_ref().is_some_and(|proof| task.approved_check().is_some_and(|check| check != proof)) {
            warnings.push(format!("The approved `check` of {id} is its proof, so `proof` is not used."));
        }
        let is_stopping = lease.grant.worker.is_some() && self.canvas.interruption(&lease).is_some();
        if !is_stopping && let Some(change) = self.tell_change(&lease, &task) {
            let now = serde_json::to_string(&change).unwrap_or_default();
            let is_amended = !change.fields.is_empty() || change.warnings.is_empty();
            let what = if is_amended { "amended" } else { "sent back a dependency of" };
            let message =
                format!("A person {what} {id} while you held it. Meet it as it is now, then complete it again: {now}");
            return self.refuse_keeping(Refusal::new(Code::TaskChanged, message));
        }
        if lease.grant.worker.is_some() {
            // The worker makes the commit and reads the diff itself.
            let completion = Completion { commit: None, files: Vec::new(), ..completion };
            self.emit(Event::ReportStaged { lease: lease.grant.id, report: Report::Completion(completion) });
            return self.moved(id, warnings);
        }

        let running = self.canvas.goals[&task.goal].running;
        let unchecked = task.why_unchecked(&completion, observed.as_ref());
        match observed.filter(|_| completion.commit.is_some()) {
            Some(facts)
                if !facts.exists
                    && (running || task.own_check.is_some())
                    && task.work.as_ref().map(|work| &work.commit) != completion.commit.as_ref() =>
            {
                return Err(Refusal::invalid(format!(
                    "`commit` is not in the repository, so {id} cannot be merged. Commit your work and pass its hash."
                )));
            }
            Some(facts) => {
                completion.commit = Some(facts.commit.clone()).filter(|_| facts.exists).or(completion.commit);
                warnings.extend(self.receive_commit(&task, lease.grant.id, facts));
            }
            None => {
                let strays = self.strays(&task, self.paths(&completion.files)?);
                warnings
                    .extend((!strays.is_empty()).then(|| format!("{} is outside the task's files.", listed(strays))));
            }
        }
        if running && self.canvas.tasks[&id].work.is_none() && completion.document.is_none() {
            warnings.push("No commit was given, so nothing of this task reaches the goal's branch.".to_owned());
        }
        warnings.extend(self.report_unchecked_edits(&lease, id, &completion.unchecked_edits));
        // The merge train checks saved work in any case.
        let is_checked = unchecked.is_none() || running && self.canvas.tasks[&id].work.is_some();
        warnings.extend(unchecked.filter(|_| !is_checked).and_then(|why| self.skip_own_check(&task, &why)));
        if is_checked && task.approved_check().is_some() {
            completion.commit = self.canvas.tasks[&id].work.as_ref().map(|work| work.commit.clone());
        }
        warnings.extend(self.finish_production(&lease, id, completion, Trace::default(), is_checked));
        self.moved(id, warnings)
    }

    fn keep_late(&mut self, task: &Task, named: Option<LeaseId>, completion: &Completion, refusal: Refusal) -> Answer {
        let lost = task.trail.missions.iter().rev().find(|mission| match named {
            Some(named) => mission.lease == named && mission.holder.credential == self.actor.credential,
            None => mission.holder.is(&self.actor),
        });
        let commit = completion.commit.as_deref().filter(|commit| limits::commit("commit", commit).is_ok());
        let text =
            format!("{}{}", completion.result, commit.map(|commit| format!("\n\nCommit {commit}")).unwrap_or_default());
        let repeated = task.trail.notes.iter().any(|note| *note.text == *text)
            || task.claim.as_ref().is_some_and(|claim| claim.result == completion.result);
        if lost.is_none() || repeated || text.trim().is_empty() {
            return Err(refusal);
        }
        self.note(task.id, NoteKind::Late, text);
        self.refuse_keeping(Refusal::new(refusal.error, format!("{refusal} Your result is kept as a note.")))
    }

    fn check_completion(&self, task: &Task, completion: &Completion) -> Result<(), Refusal> {
        let Completion { result, commit, pr, document, residuals, disputes, .. } = completion;
        limits::given("result", result, limits::TEXT_BYTES)?;
        limits::fits("proof", completion.proof.as_deref().unwrap_or_default(), limits::TEXT_BYTES)?;
        commit.as_deref().map(|commit| limits::commit("commit", commit)).transpose()?;
        limits::fits("pr", pr.as_deref().unwrap_or_default(), limits::PATH_BYTES)?;
        if document.as_ref().is_some_and(|name| !self.canvas.documents.contains_key(name)) {
            return Err(Refusal::invalid("`document` names no document. Write it with doc_write, then pass its name."));
        }
        limits::few("residuals", residuals.len(), limits::REPORT_ITEMS)?;
        residuals.iter().try_for_each(|residual| limits::fits("residuals", residual, limits::TEXT_BYTES))?;
        limits::few("disputes", disputes.len(), limits::REPORT_ITEMS)?;
        for Dispute { finding: id, reason, receipt } in disputes {
            limits::given("reason", reason, limits::TEXT_BYTES)?;
            match task.trail.open_findings().find(|finding| finding.id == *id).map(|finding| finding.status) {
                None => {
                    return Err(Refusal::invalid(format!(
                        "{id} is no open finding on {}. Leave it out of `disputes`.",
                        task.id
                    )));
                }
                Some(FindingStatus::Upheld) => {
                    return Err(Refusal::forbidden(format!("A person upheld {id}. Correct it.")));
                }
                Some(_) => receipt.iter().try_for_each(|receipt| self.check_receipt(task.id.into(), *receipt))?,
            }
        }
        Ok(())
    }

    /// Records what the server found of a commit, and words each miss.
    fn receive_commit(&mut self, task: &Task, lease: LeaseId, mut facts: CommitFacts) -> Vec<String> {
        let strays = self.strays(task, facts.files.iter().cloned().map(LockPath::from));
        facts.outside = strays.into_iter().filter(|_| task.locks().next().is_some()).map(String::from).collect();
        let misses = [
            (!facts.exists, "The commit is not in the repository. Check its hash.".to_owned()),
            (
                facts.exists && !facts.names_task,
                format!("The commit's message does not carry {0}. Start it with \"{0}: \".", task.id),
            ),
            (
                !facts.outside.is_empty(),
                format!(
                    "The commit changes {}, outside the task's files. Lock files with task_progress before you edit them.",
                    listed(&facts.outside)
                ),
            ),
        ];
        let mut warnings: Vec<String> =
            misses.into_iter().filter_map(|(missed, warning)| missed.then_some(warning)).collect();
        if facts.exists && task.work.as_ref().is_none_or(|work| work.commit != facts.commit) {
            let CommitFacts { commit, base, commits, merged, files, weakened_tests, steers_agents, .. } = facts.clone();
            let work = Work { commit, base, commits, merged, files, weakened_tests, steers_agents };
            self.emit(Event::WorkSaved { task: task.id, work });
        }
        let short = |commits: &[String]| listed(commits.iter().map(|commit| commit.get(..8).unwrap_or(commit)));
        if !facts.unnamed.is_empty() {
            let (commits, id) = (short(&facts.unnamed), task.id);
            warnings.push(format!(
                "{commits} will be merged as part of {id}, without naming it. Put {id} in each subject."
            ));
        }
        if !facts.left_out.is_empty() {
            let text = format!(
                "The work was built on {}, which is no part of {} and is not merged with it.",
                short(&facts.left_out),
                task.id
            );
            if !task.trail.residuals.iter().any(|residual| *residual.text == *text) {
                self.residual(task.id, text.as_str());
            }
            warnings.push(text);
        }
        self.receipt(task.id.into(), Some(lease), Fact::Commit(facts));
        warnings
    }

    /// Those of `files` that the task does not lock and that are not shared.
    fn strays(&self, task: &Task, files: impl IntoIterator<Item = LockPath>) -> Vec<LockPath> {
        files.into_iter().filter(|file| !covered(task.locks(), file) && !self.canvas.settings.is_shared(file)).collect()
    }

    /// Ends a producer's lease with its report. Gives a warning if the task had to queue again instead.
    /// `awaits_check` is for a person's own agent, whose commit a worker can check.
    pub(super) fn finish_production(
        &mut self,
        lease: &Lease,
        id: TaskId,
        completion: Completion,
        trace: Trace,
        awaits_check: bool,
    ) -> Option<String> {
        let Completion { result, commit, pr, document, residuals, disputes, proof, .. } = completion;
        let running = self.canvas.goals[&self.canvas.tasks[&id].goal].running;
        if running && let Some(clash) = self.lock_changed_files(id) {
            self.note(id, NoteKind::Progress, result);
            self.let_go(lease, Ending::HandedBack, clash.as_str(), trace);
            return Some(clash);
        }
        let merged_as = self.canvas.tasks[&id].work.as_ref().filter(|_| running).map(|work| work.commit.clone());
        let claim = Claim { result, commit: merged_as.or(commit), pr, document, proof: self.proof_on_offer(id, proof) };
        self.emit(Event::Completed { task: id, claim });
        if awaits_check && self.canvas.tasks[&id].approved_check().is_some() {
            self.await_own_check(lease, id);
        }
        if self.canvas.shares_check(&self.canvas.tasks[&id]) {
            self.emit(Event::CheckDeferred { task: id });
        }
        for text in residuals.into_iter().filter(|text| !text.is_blank()) {
            if !self.canvas.tasks[&id].trail.residuals.iter().any(|residual| residual.text == text) {
                self.residual(id, text);
            }
        }
        for dispute in disputes {
            // A person may have settled it since the report was staged.
            let open = |finding: &Finding| finding.id == dispute.finding && finding.status != FindingStatus::Upheld;
            if self.canvas.tasks[&id].trail.open_findings().any(open) {
                let status = if dispute.receipt.is_some() { FindingStatus::Disputed } else { FindingStatus::Escalated };
                self.emit(Event::FindingMoved {
                    subject: id.into(),
                    finding: dispute.finding,
                    status,
                    dispute: Some(dispute),
                });
            }
        }
        self.end_lease(lease, Ending::Finished, "", trace);
        if self.missed_message(lease) {
            self.move_task(id, State::Approved);
        } else {
            self.advance(id);
        }
        self.escalate(id);
        None
    }

    /// A shell bypasses hooks, so the diff has the last word: free files are locked, and a held one is waited for.
    fn lock_changed_files(&mut self, id: TaskId) -> Option<String> {
        let task = Some(&self.canvas.tasks[&id]).filter(|task| !self.canvas.is_free_of_locks(task))?;
        let mut files = self.strays(task, task.work.as_ref()?.files.iter().cloned().map(LockPath::from));
        if files.len() > limits::LIST_ITEMS {
            let tops: std::collections::BTreeSet<&str> =
                files.iter().filter_map(|file| file.as_str().split('/').next()).collect();
            files = if tops.len() > limits::LIST_ITEMS {
                vec!["**".to_owned().into()]
            } else {
                tops.into_iter().map(|top| top.to_owned().into()).collect()
            };
        }
        if let Some((holder, file)) = self.canvas.clash(Some(id), &files) {
            self.emit(Event::LocksWanted { task: id, files });
            return Some(format!(
                "The work changes {file}, which {holder} holds. It is saved, and {id} queues again until that is free."
            ));
        }
        if !files.is_empty() {
            self.note(id, NoteKind::Progress, format!("The work also changes {}, now locked.", listed(&files)));
            self.emit(Event::Locked { task: id, files });
        }
        None
    }
}

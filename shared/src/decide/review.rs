//! Reviews, and the findings that they raise.

use std::sync::Arc;

use super::{Answer, Draft};
use crate::criteria::match_criteria;
use crate::text::listed;
use crate::*;

impl Draft {
    pub(super) fn submit_review(&mut self, named: Option<LeaseId>, mut review: Review) -> Answer {
        let lease = match (self.own_mission(), named) {
            (Some(lease), _) => lease,
            (None, Some(id)) => self.held_lease(id)?,
            (None, None) => match self.canvas.leases_of(&self.actor).collect::<Vec<_>>()[..] {
                [lease] => lease.clone(),
                [] => {
                    return Err(Refusal::new(
                        Code::LeaseLost,
                        "You hold no review. Take one with queue_next and claim: true.",
                    ));
                }
                _ => {
                    return Err(Refusal::invalid(
                        "You hold several reviews, so `lease` is needed. Pass the one that this is for.",
                    ));
                }
            },
        };
        if !self.is_stale(&lease) {
            self.refuse_unheard(&lease, "review_submit")?;
        }
        review.criteria.iter_mut().for_each(|criterion| criterion.met &= !criterion.unverified);
        self.check_review(&lease, &review)?;
        // A review of what has changed since is void, whatever it answers.
        let asked = if self.is_stale(&lease) { Vec::new() } else { self.canvas.criteria_of(&lease.grant) };
        match_criteria(&asked, &mut review.criteria)?;
        if lease.grant.worker.is_some() {
            return self.done(Event::ReportStaged { lease: lease.grant.id, report: Report::Review(review) });
        }
        let stale = self.is_stale(&lease);
        self.finish_review(&lease, review, Trace::default())?;
        if stale {
            let message = format!(
                "{} changed while you reviewed it, so this review is void. Call queue_next to review it as it is now.",
                lease.grant.subject
            );
            return self.refuse_keeping(Refusal::new(Code::TaskChanged, message));
        }
        match lease.grant.subject {
            Subject::Task(id) => self.moved(id, Vec::new()),
            Subject::Goal(_) => Ok(Reply::Done),
        }
    }

    fn check_review(&self, lease: &Lease, review: &Review) -> Result<(), Refusal> {
        limits::given("summary", &review.summary, limits::TEXT_BYTES)?;
        limits::few("criteria", review.criteria.len(), 2 * limits::REPORT_ITEMS)?;
        limits::few("findings", review.findings.len(), limits::REPORT_ITEMS)?;
        if review.criteria.is_empty() {
            return Err(Refusal::invalid(
                "`criteria` is empty. Give one for each done condition and constraint, with its evidence.",
            ));
        }
        for criterion in &review.criteria {
            limits::given("criterion", &criterion.criterion, limits::TEXT_BYTES)?;
            limits::given("evidence", &criterion.evidence, limits::TEXT_BYTES)?;
            criterion.cited().try_for_each(|receipt| self.check_receipt(lease.grant.subject, receipt))?;
        }
        for Objection { text, severity, file, .. } in &review.findings {
            limits::given("text", text, limits::TEXT_BYTES)?;
            limits::fits("severity", severity.as_deref().unwrap_or_default(), limits::NAME_BYTES)?;
            limits::fits("file", file.as_deref().unwrap_or_default(), limits::PATH_BYTES)?;
        }
        // What could not be verified is reason enough to send work back, and no bar to letting it through.
        let counts = |criterion: &Criterion| review.verdict == ReviewVerdict::Changes || !criterion.unverified;
        let objects = !review.findings.is_empty() || review.criteria.iter().any(|it| !it.met && counts(it));
        match review.verdict {
            _ if lease.grant.step == Step::Frame => Ok(()),
            ReviewVerdict::Pass if objects => Err(Refusal::invalid(
                "A pass has no findings and no unmet criterion. Give the verdict `changes`, or put remarks in `summary`.",
            )),
            ReviewVerdict::Changes if !objects => {
                Err(Refusal::invalid("`changes` needs a finding or an unmet criterion. Say what has to change."))
            }
            _ => Ok(()),
        }
    }

    /// A cited receipt must be one of the subject's or, for a goal, of its tasks.
    pub(super) fn check_receipt(&self, subject: Subject, id: ReceiptId) -> Result<(), Refusal> {
        let has = |trail: &Trail| trail.receipts.iter().any(|receipt| receipt.id == id);
        let found = match subject {
            Subject::Task(_) => has(self.canvas.trail(subject)?),
            Subject::Goal(goal) => self.canvas.trails_of(self.canvas.goal(goal)?).any(|(_, trail)| has(trail)),
        };
        found.then_some(()).ok_or_else(|| {
            Refusal::invalid(format!("{id} is no receipt of {subject}. Cite only receipts that Tandem gave you."))
        })
    }

    /// Whether the subject is no longer the commit and revision that the reviewer was given.
    fn is_stale(&self, lease: &Lease) -> bool {
        match lease.grant.subject {
            Subject::Task(id) => {
                let task = &self.canvas.tasks[&id];
                task.revision != lease.revision || task.work.as_ref().map(|work| &work.commit) != lease.commit.as_ref()
            }
            Subject::Goal(id) => lease.grant.step != Step::JudgePlan && self.canvas.goals[&id].changed > lease.seq,
        }
    }

    pub(super) fn finish_review(&mut self, lease: &Lease, review: Review, trace: Trace) -> Result<(), Refusal> {
        let Grant { subject, step, .. } = lease.grant;
        let model = trace.model.clone().or(lease.grant.model.clone());
        let independent =
            model.as_ref().is_some_and(|model| self.canvas.is_independent(subject, step, &lease.holder, model));
        if self.is_stale(lease) {
            self.let_go(lease, Ending::HandedBack, "It changed during the review, which is therefore void.", trace);
            return Ok(());
        }
        if step != Step::Frame && self.missed_message(lease) {
            self.let_go(lease, Ending::HandedBack, "A message came as the review ended, so it is made again.", trace);
            return Ok(());
        }
        // Only a worker's launch is known to start from a fresh context.
        let is_allowed = self.canvas.goal_of(subject)?.policy.same_model && lease.grant.worker.is_some();
        let same_model = !independent && is_allowed && !matches!(step, Step::JudgePlan | Step::Frame);
        if matches!(step, Step::Review | Step::Secure | Step::JudgePlan) && !independent && !same_model {
            self.let_go(
                lease,
                Ending::Failed,
                "The model that answered had a hand in this work, so its review is void.",
                trace,
            );
            return Ok(());
        }
        self.end_lease(lease, Ending::Finished, "", trace);
        // What follows is the reviewer's doing, though its worker may have sent the command.
        let judge = if lease.grant.worker.is_some() { Arc::new(lease.mission_actor()) } else { lease.holder.clone() };
        let sender = std::mem::replace(&mut self.actor, judge);
        let Review { verdict, summary, criteria, mut findings, accept_proof } = review;
        if findings.is_empty() && verdict == ReviewVerdict::Changes {
            let unmet = criteria.iter().filter(|criterion| !criterion.met);
            findings.extend(unmet.map(|unmet| {
                Objection {
                    text: format!(
                        "Not {}: {}. {}",
                        if unmet.unverified { "verified" } else { "met" },
                        unmet.criterion,
                        unmet.evidence
                    )
                    .into(),
                    ..Objection::default()
                }
            }));
        }
        let (by, revision, commit) = (self.actor.name.clone(), lease.revision.clone(), lease.commit.clone());
        let judgement = Judgement {
            step,
            by,
            model,
            same_model,
            at: self.now,
            seq: lease.seq,
            revision,
            commit,
            verdict,
            summary: summary.clone(),
            criteria,
        };
        self.emit(Event::Reviewed { subject, judgement });
        if let (Subject::Task(task), Step::Review, ReviewVerdict::Pass, true) = (subject, step, verdict, accept_proof)
            && !same_model
            && self.canvas.tasks[&task].proof().is_some_and(|proof| proof.state == ProofState::Offered)
        {
            self.emit(Event::ProofAccepted { task });
        }
        match (step, subject) {
            (Step::Frame, _) => self.note(subject, NoteKind::Summary, summary),
            (Step::JudgePlan, Subject::Goal(goal)) => self.judge_plan(lease, goal, verdict, &summary, &findings),
            _ if verdict == ReviewVerdict::Pass => self.pass(subject, step),
            (_, Subject::Task(id)) => self.object_to_task(id, step, findings),
            (_, Subject::Goal(goal)) => self.object_to_goal(lease, goal, findings),
        }
        self.actor = sender;
        Ok(())
    }

    fn pass(&mut self, subject: Subject, step: Step) {
        for finding in self.open_findings(subject).into_iter().filter(|finding| finding.step == step) {
            let status =
                if finding.status == FindingStatus::Disputed { FindingStatus::Refuted } else { FindingStatus::Fixed };
            self.move_finding(subject, finding.id, status);
        }
        if let Some(hurdle) = Hurdle::cleared_by(step) {
            self.emit(Event::Cleared { subject, hurdle });
        }
        if let Subject::Task(id) = subject {
            self.advance(id);
        }
    }

    fn object_to_task(&mut self, id: TaskId, step: Step, objections: Vec<Objection>) {
        let disputed = |finding: &Finding| finding.step == step && finding.status == FindingStatus::Disputed;
        for finding in self.open_findings(id.into()).into_iter().filter(disputed) {
            self.move_finding(id.into(), finding.id, FindingStatus::Escalated);
        }
        if let Some(repeated) = objections.iter().find(|objection| self.was_raised_before(id, objection)) {
            self.write_offer(&repeated.text, &[id]);
        }
        self.raise(id.into(), step, objections);
        let open = listed(self.open_findings(id.into()).iter().map(|finding| finding.id));
        // Work cannot be blamed for words that came after it.
        if self.canvas.was_told_since_produced(&self.canvas.tasks[&id]) {
            self.move_task(id, State::Approved);
        } else {
            self.send_for_fix(id, &format!("Still open: {open}."));
        }
        self.escalate(id);
    }

    fn was_raised_before(&self, id: TaskId, objection: &Objection) -> bool {
        let earlier = self.canvas.tasks_of(self.canvas.tasks[&id].goal).flat_map(|task| &task.trail.findings);
        earlier
            .map(|finding| &finding.objection)
            .any(|earlier| super::rules::say_the_same(&earlier.text, &objection.text))
    }

    /// Objections to a whole goal become a proposed correction, unless the orchestrator has proposed its own.
    fn object_to_goal(&mut self, lease: &Lease, goal: GoalId, objections: Vec<Objection>) {
        self.raise(goal.into(), lease.grant.step, objections);
        let findings = self.open_findings(goal.into());
        let ids = listed(findings.iter().map(|finding| finding.id));
        if self.canvas.goals[&goal].trail.attempts.rounds > limits::ROUNDS {
            self.need_person(
                goal.into(),
                Cause::Rounds,
                format!("Three rounds of corrections were not enough. Still open: {ids}."),
            );
        } else if !lease.proposed {
            let body: Vec<String> =
                findings.iter().map(|finding| format!("- {}: {}", finding.id, finding.objection.text)).collect();
            let files: Vec<String> =
                findings.iter().filter_map(|finding| finding.objection.file.as_deref().map(str::to_owned)).collect();
            let spec = Spec {
                title: format!("Correct {ids}").into(),
                done_when: "Each finding quoted in this task is corrected.".into(),
                body: Text::from(body.join("\n")).excerpt(limits::TEXT_BYTES / 4),
                files: self.paths(&files).unwrap_or_default(),
                ..Spec::default()
            };
            let task = self.add_lone_task(goal, spec, None);
            self.pass_gate(task);
        }
    }

    fn judge_plan(
        &mut self,
        lease: &Lease,
        goal: GoalId,
        verdict: ReviewVerdict,
        summary: &Text,
        findings: &[Objection],
    ) {
        if self.canvas.gate_of(&self.canvas.goals[&goal]) != Gate::Reviewer {
            return;
        }
        let reason =
            findings.iter().fold(summary.to_string(), |reason, finding| format!("{reason}\n- {}", finding.text));
        let reason = Text::from(reason).excerpt(limits::TEXT_BYTES / 4);
        for (id, revision) in &lease.shown {
            let task = self.canvas.tasks[id].clone();
            match verdict {
                _ if task.state != State::Proposed || task.revision != *revision => {}
                ReviewVerdict::Pass => self.admit(*id, Gate::Reviewer, None),
                ReviewVerdict::Changes => self.turn_down(&task, &reason),
            }
        }
        if self.canvas.goals[&goal].plan_rounds >= limits::ROUNDS {
            self.need_person(goal.into(), Cause::Rounds, format!("The reviewer turned three plans down. {reason}"));
        }
    }

    fn raise(&mut self, subject: Subject, step: Step, objections: Vec<Objection>) {
        for objection in objections {
            if !self.open_findings(subject).iter().any(|finding| finding.objection.text == objection.text) {
                let id = FindingId(self.canvas.issued.findings + 1);
                self.emit(Event::FindingRaised {
                    subject,
                    finding: Finding { id, step, objection, status: FindingStatus::Open, dispute: None },
                });
            }
        }
    }

    /// Hands a task to a person if one of its findings is for them to rule on.
    pub(super) fn escalate(&mut self, id: TaskId) {
        let escalated =
            self.open_findings(id.into()).into_iter().filter(|finding| finding.status == FindingStatus::Escalated);
        let ids = listed(escalated.map(|finding| finding.id));
        if !ids.is_empty() {
            self.need_person(id.into(), Cause::Dispute, format!("The producer and the reviewer disagree over {ids}."));
        }
    }

    pub(super) fn open_findings(&self, subject: Subject) -> Vec<Finding> {
        self.canvas.trail(subject).map(|trail| trail.open_findings().cloned().collect()).unwrap_or_default()
    }

    pub(super) fn move_finding(&mut self, subject: Subject, finding: FindingId, status: FindingStatus) {
        self.emit(Event::FindingMoved { subject, finding, status, dispute: None });
    }
}

//! Events and receipts in words, for the log, the Record screen and the closeout.

use std::fmt;

use crate::text::listed;
use crate::*;

const QUOTED_CHARS: usize = 300;

fn short(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}

fn words(value: &impl serde::Serialize) -> String {
    json_name(value).replace('_', " ")
}

fn because(reason: &Text) -> String {
    if reason.is_blank() { String::new() } else { format!(": {}", reason.excerpt(QUOTED_CHARS)) }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Commit(facts) if !facts.exists => {
                write!(f, "commit {} is not in the repository", short(&facts.commit))
            }
            Self::Commit(facts) => {
                let names = if facts.names_task { "names the task" } else { "does not name the task" };
                write!(f, "commit {} exists, {names} and ", short(&facts.commit))?;
                match facts.outside.is_empty() {
                    true => f.write_str("stays inside its files"),
                    false => write!(f, "also changes {}", listed(&facts.outside)),
                }
            }
            Self::Check(run) | Self::Setup(run) | Self::Evidence(run) => run.fmt(f),
            Self::Proof(it) => it.fmt(f),
            Self::Merged { commit, branch } => write!(f, "commit {} is in {branch}", short(commit)),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ending = match self.exit_code {
            Some(0) if self.flaky => "passed on a second run (flaky)".to_owned(),
            Some(0) => "passed".to_owned(),
            Some(code) => format!("failed with exit code {code}"),
            None => "was stopped".to_owned(),
        };
        let earlier = self.reused.as_ref().map(|origin| format!(" earlier ({origin})")).unwrap_or_default();
        let files = if self.reused.is_some() { "the files of " } else { "" };
        write!(f, "\"{}\" {ending}{earlier} on {files}{}", self.command.excerpt(200), short(&self.commit))
    }
}

impl fmt::Display for ProofRun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.doubt {
            Some(Doubt::SetupFailed) => write!(f, "setup failed on {}", short(&self.run.commit))?,
            _ => self.run.fmt(f)?,
        }
        match (self.stage, listed(&self.tests)) {
            (ProofStage::WithoutWork, kept) if kept.is_empty() => f.write_str(" without the work"),
            (ProofStage::WithoutWork, kept) => write!(f, " without the work, keeping {kept}"),
            (ProofStage::WithWork, _) => f.write_str(" with the work"),
            (ProofStage::WholeGoal, _) if self.base.is_some() => f.write_str(" (the goal with its base brought in)"),
            (ProofStage::WholeGoal, _) => f.write_str(" (the finished goal)"),
            (ProofStage::OwnTests, tests) => write!(f, " with {tests} as {} left it", self.task),
        }
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.id, self.fact)
    }
}

impl Event {
    /// The reason, question or result of which [`Self::sentence`] quotes only the start.
    pub fn uncut_words(&self) -> Option<&Text> {
        use Event::*;
        let words = match self {
            Decided { reason, .. } | Rejected { reason, .. } | Amended { reason, .. } | LeaseEnded { reason, .. } => {
                reason
            }
            Moved { to: State::NeedsYou { need, .. }, .. } | GoalStalled { need, .. } => &need.detail,
            Told { text, .. } | Responded { text, .. } | Noted { text, .. } | ResidualLeft { text, .. } => text,
            Completed { claim, .. } => &claim.result,
            Reviewed { judgement, .. } => &judgement.summary,
            FindingRaised { finding, .. } => &finding.objection.text,
            _ => return None,
        };
        words.chars().nth(QUOTED_CHARS).map(|_| words)
    }

    /// What its actor did, to follow their name: "approved TDM-7 (human gate)".
    pub fn sentence(&self, actor: &Actor) -> String {
        use Event::*;
        match self {
            CanvasCreated { name, .. } => format!("created the canvas {name}"),
            CanvasRenamed { name } => format!("renamed the canvas to {name}"),
            CanvasBound { repository, remote } => {
                format!(
                    "bound the canvas to {}",
                    repository.as_deref().or(remote.as_deref()).unwrap_or("no repository")
                )
            }
            SettingsChanged { key, .. } => format!("changed the setting {key}"),
            SwitchOffAsked => "asked to switch second_approver off".to_owned(),
            Restored { .. } => "restored the canvas from a copy".to_owned(),
            Redacted { texts } => format!("blanked stored text ({} in all)", texts.len()),
            AccessChanged { credential, rights, granted, .. } if *actor.credential == **credential => match granted {
                true => format!("signed in as {}", words(rights)),
                false => "signed out".to_owned(),
            },
            AccessChanged { name, rights, granted: true, .. } => format!("gave {name} {} access", words(rights)),
            AccessChanged { name, .. } => format!("revoked the access of {name}"),
            AgentConnected { connection, .. } => format!(
                "connected{}",
                connection.model.as_ref().map(|model| format!(" with {model}")).unwrap_or_default()
            ),
            Remembered { key, .. } => format!("wrote the memory {key}"),
            Forgotten { key } => format!("removed the memory {key}"),
            DocumentEdited { name, .. } => format!("edited {name}"),
            DocumentConfirmed { name } => format!("said that {name} is still true"),
            OverlapsDismissed { name, .. } => format!("looked at the overlapping edits of {name}"),
            RuleWritten { rule } => {
                format!("{} a rule{}", if rule.accepted { "accepted" } else { "suggested" }, because(&rule.text))
            }
            RuleDropped { rule } => format!("dropped {rule}"),
            ScheduleAdded { schedule, terms } => {
                format!("added {schedule} ({}, {}){}", terms.cron, terms.zone, because(&terms.title))
            }
            ScheduleChanged { schedule, change } => match change {
                ScheduleChange::Paused(SchedulePause::Person) => format!("paused {schedule}"),
                ScheduleChange::Paused(SchedulePause::Failures) => format!("paused {schedule} after three failed runs"),
                ScheduleChange::Resumed => format!("resumed {schedule}"),
                ScheduleChange::Removed => format!("removed {schedule}"),
                ScheduleChange::RunStarted(goal) => format!("started {goal} as a run of {schedule}"),
                ScheduleChange::RunFailed => format!("saw the run of {schedule} fail"),
                ScheduleChange::RunMerged => format!("saw the run of {schedule} merged"),
                ScheduleChange::RunHadNothingToDo => format!("ended the run of {schedule}, which had nothing to do"),
                ScheduleChange::RunDropped => format!("saw the run of {schedule} end unmerged"),
            },
            GoalCreated { goal, title, .. } => format!("created {goal}{}", because(title)),
            GoalAmended { goal, brief, .. } => {
                format!("changed the {} of {goal}", if brief.is_some() { "brief" } else { "title" })
            }
            PolicySet { goal, policy } => format!("set the policy of {goal} ({} gate)", words(&policy.gate)),
            GoalRun { goal } => format!("handed {goal} to the workers"),
            GoalPaused { goal, why: Pause::Budget } => format!("reached the budget of {goal}, which paused it"),
            GoalPaused { goal, .. } => format!("paused {goal}"),
            GoalResumed { goal } => format!("resumed {goal}"),
            GoalStalled { goal, need } => format!("left {goal} for a person{}", because(&need.detail)),
            GoalRetried { goal } => format!("let {goal} go on"),
            RecheckWanted { goal } => format!("asked for the checks of {goal} to run anew"),
            CheckAwaited { task, .. } => format!("asked for the check of {task}"),
            FoundOnBase { subject, commit, branch } => format!("found {subject} in {branch} as {}", short(commit)),
            GoalFinished { goal } => format!("finished the last task of {goal}"),
            GoalEnded { goal, state } => format!("{} {goal}", words(state)),
            PlanWanted { goal } => format!("asked for a plan for {goal}"),
            PlanReturned { goal, .. } => format!("asked for the plan of {goal} to be revised"),
            PlanExplained { goal, assumptions } => match &assumptions[..] {
                [] => format!("explained the plan of {goal}"),
                [first, ..] => format!("said what the plan of {goal} assumes{}", because(first)),
            },
            PlanAnswered { goal } => format!("finished planning {goal}"),
            PlanProposed { goal, tasks } => format!("added {} to {goal}", listed(tasks)),
            BranchStarted { goal, base, commit } => {
                format!("started {} from {base} at {}", goal.branch(), short(commit))
            }
            BaseChanged { goal, base } => format!("moved {goal} to {base}"),
            Stacked { goal, footing: Some(on), .. } => format!("put {goal} on {} at {}", on.goal, short(&on.head)),
            Stacked { goal, footing: None, base } => format!("took {goal} off its stack, to {base}"),
            BaseTaken { goal, commit, .. } => format!("took {} as the base of {goal}", short(commit)),
            DeliveryMoved { goal, delivery } => match delivery {
                None => format!("stopped the delivery of {goal}"),
                Some(Delivery::Requested) => format!("asked for {goal} to be delivered"),
                Some(Delivery::Prepared { commit, .. }) => format!("prepared {goal} for delivery as {}", short(commit)),
                Some(Delivery::Published { .. }) => format!("pushed {}", goal.branch()),
                Some(Delivery::Landed { commit }) => format!("found {goal} in its base as {}", short(commit)),
            },
            PullRequestSeen { goal, pull_request } => {
                format!("saw a change on pull request {} of {goal}", pull_request.number)
            }
            IssueLinked { goal, issue } => format!("made {goal} of {}", issue.url),
            IssueChanged { goal, part } => format!("saw news for {goal}{}", because(&part.about)),
            IssuePartGone { goal, key } if key == ISSUE_CLOSED => format!("found the issue of {goal} open again"),
            IssuePartGone { goal, .. } => format!("found a comment on the issue of {goal} deleted"),
            IssueRuledOn { goal, news, let_in: true } => format!("let news {news} of its issue into {goal}"),
            IssueRuledOn { goal, news, .. } => format!("dismissed news {news} of the issue of {goal}"),
            IssueCommented { goal, comment } => {
                format!("marked its comment on the issue of {goal} as {}", words(comment))
            }
            IssuesTroubled { troubles } => match troubles.first() {
                Some(first) => format!("had trouble with GitHub's issues{}", because(first)),
                None => "has no more trouble with GitHub's issues".to_owned(),
            },
            SpecSeen { goal, path, .. } => format!("read {path} for {goal}"),
            CloseoutWritten { goal, .. } => format!("wrote the closeout of {goal}"),
            TaskProposed { task, spec, .. } => format!("proposed {task}{}", because(&spec.title)),
            Approved { task, rule: Some(rule), .. } => format!("had {task} approved by the rule {rule}"),
            Approved { task, gate, .. } => format!("approved {task} ({} gate)", words(gate)),
            Rejected { task, reason, restores: true, .. } => format!("rejected a change to {task}{}", because(reason)),
            Rejected { task, reason, .. } => format!("rejected {task}{}", because(reason)),
            Amended { task, reason, .. } => format!("amended {task}{}", because(reason)),
            Rerouted { task, routing } => format!(
                "set {task} to priority {}, for {}",
                routing.priority,
                routing.assignee.as_deref().unwrap_or("anyone")
            ),
            Moved { task, to: State::NeedsYou { need, .. } } => {
                format!("left {task} for a person{}", because(&need.detail))
            }
            Moved { task, to } => format!("moved {task} to {}", words(&to.name())),
            Locked { task, files } => format!("locked {} for {task}", listed(files)),
            LocksWanted { task, files } => format!("could not lock {} for {task}", listed(files)),
            LeftOut { task, paths } => format!("left {} out of {task}", listed(paths.iter().map(|it| &it.path))),
            LetIn { task, paths } => format!("let {} into {task}", listed(paths)),
            WorkSaved { task, work } => format!("saved work on {task} as {}", short(&work.commit)),
            Completed { task, claim } => format!("completed {task}{}", because(&claim.result)),
            ProofAccepted { task } => format!("accepted the proof that is offered for {task}"),
            FixWanted { task } => format!("returned {task} for a fix"),
            CheckDeferred { task } => format!("left the canvas's check of {task} to its batch"),
            RaceLost { task, .. } => format!("found that {task} clashes with work that merged first"),
            BatchChecked { tasks, failed: None, .. } => format!("checked {} as one batch", listed(tasks)),
            BatchChecked { tasks, failed: Some(check), .. } => {
                format!("halved the batch {}, on which \"{}\" failed", listed(tasks), check.excerpt(200))
            }
            Integrated { task, to, head: None, .. } => format!("moved the branch to {} for {task}", short(to)),
            Integrated { task, to, head: Some(head), .. } => {
                format!("merged {task} as {}, in a batch that moved the branch to {}", short(to), short(head))
            }
            Flagged { task, flag } => format!("flagged {task}: {}", words(&flag.kind)),
            Claimed { lease } if lease.step == Step::Produce => format!("claimed {}", lease.subject),
            Claimed { lease } => format!("took the {} step of {}", words(&lease.step), lease.subject),
            ChangeSeen { .. } => "was told of a change".to_owned(),
            ReportStaged { .. } => "handed in a report".to_owned(),
            Spent { lease, subject, cost, .. } => format!("put the cost of {lease} on {subject} at {cost}"),
            LeaseEnded { subject, ending, reason, .. } => {
                format!("ended the lease on {subject} ({}){}", words(ending), because(reason))
            }
            Told { subject, message, text, .. } => format!("sent {message} to {subject}{}", because(text)),
            Relayed { lease, messages } => format!("took {} to pass on to {lease}", listed(messages)),
            Heard { subject, messages, .. } => format!("got {} of {subject}", listed(messages)),
            Responded { message, text, .. } => format!("answered {message}{}", because(text)),
            Noted { subject, text, .. } => format!("noted on {subject}{}", because(text)),
            Receipted { subject, receipt, fact, .. } => format!("got {receipt} for {subject}: {fact}"),
            Reviewed { subject, judgement } => {
                let label = if judgement.same_model { ", same model" } else { "" };
                format!("judged {subject} ({}{label}){}", words(&judgement.verdict), because(&judgement.summary))
            }
            FindingRaised { subject, finding } => {
                format!("raised {} on {subject}{}", finding.id, because(&finding.objection.text))
            }
            FindingMoved { finding, status, .. } => format!("marked {finding} as {}", words(status)),
            Cleared { subject, hurdle } => format!("cleared the {} of {subject}", words(hurdle)),
            Decided { subject, decision: DecisionKind::Undone, undoes, .. } => {
                format!("undid the {} of {subject}", undoes.map_or("last decision", DecisionKind::noun))
            }
            Decided { subject, decision: DecisionKind::Amended, reason, .. } => {
                format!("amended {subject}{}", because(reason))
            }
            Decided { subject, decision, reason, .. } => {
                format!("ruled on {subject} ({}){}", words(decision), because(reason))
            }
            ResidualLeft { subject, text, .. } => format!("left a residual on {subject}{}", because(text)),
            ResidualTaken { residual, task, .. } => format!("made {task} of {residual}"),
        }
    }
}

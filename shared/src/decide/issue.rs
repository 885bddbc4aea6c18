//! A GitHub issue as a goal, and what happens to the issue afterwards.

use super::goal::title_from;
use super::{Answer, Draft};
use crate::*;

const FOR_A_PERSON: &str =
    "has the words of someone who is not known to have write access, so only a person approves its work";

/// Refuses a gate at which a stranger's words would meet no person.
pub(super) fn check_gate(goal: &Goal, gate: Gate) -> Result<(), Refusal> {
    if gate == Gate::Human || !goal.has_untrusted_words() {
        return Ok(());
    }
    Err(Refusal::conflict(format!("{} {FOR_A_PERSON}. Keep its gate `human`.", goal.id)))
}

impl Draft {
    /// Memory goes unmarked to the missions of every goal, and passes no gate on the way.
    pub(super) fn check_may_remember(&self) -> Result<(), Refusal> {
        let Some(lease) = self.own_mission() else { return Ok(()) };
        let goal = self.canvas.goal_of(lease.grant.subject)?;
        if !goal.has_untrusted_words() {
            return Ok(());
        }
        Err(Refusal::forbidden(format!(
            "{} has a stranger's words, so its missions write no memory. Say it in your last words.",
            goal.id
        )))
    }

    pub(super) fn see_issue(&mut self, sight: IssueSight) -> Answer {
        match sight {
            IssueSight::Taken { issue, order, later } => return self.take_issue(issue, order, later),
            IssueSight::Changed { goal, parts, gone } => {
                let seen = self.issue_of(goal)?.seen;
                gone.into_iter()
                    .filter(|key| seen.contains_key(key))
                    .for_each(|key| self.emit(Event::IssuePartGone { goal, key }));
                self.put_to_person(goal, parts);
            }
            IssueSight::Commented { goal, comment } => {
                if self.canvas.goal(goal)?.issue.as_ref().is_some_and(|issue| issue.comment < comment) {
                    self.emit(Event::IssueCommented { goal, comment });
                }
            }
            IssueSight::Troubled { troubles } => {
                if troubles != self.canvas.issues.troubles {
                    self.emit(Event::IssuesTroubled { troubles });
                }
            }
        }
        Ok(Reply::Done)
    }

    /// A label makes one goal, ever. A person may have another once that has ended.
    fn take_issue(&mut self, issue: Issue, order: IssueOrder, later: Vec<IssuePart>) -> Answer {
        let by_person = self.actor.rights.decides();
        let earlier = self.canvas.issues.goals.get(&issue.id).map(|id| &self.canvas.goals[id]);
        if let Some(goal) = earlier.filter(|goal| goal.is_open() || !by_person) {
            let (id, command) = (goal.id, if goal.job { "do" } else { "show" });
            return Err(Refusal::conflict(format!("That issue is {id} already. See `tandem {command} {id}`.")));
        }
        if !by_person && self.canvas.settings.issue_label.is_none() {
            return Err(Refusal::conflict("`issue_label` is not set, so only a person makes a goal of an issue."));
        }
        let goal = self.next_goal();
        let mut reply = match order {
            IssueOrder::Goal { title, brief, policy, .. } if issue.withheld => {
                let policy = policy.map_or_else(|| Policy::of_new_goal(&self.canvas.settings, true), |it| *it);
                let policy = self.checked_policy(None, policy)?;
                self.emit(Event::GoalCreated { goal, title, brief, policy, governed: true, job: false, source: None });
                Reply::Planned { goal, tasks: Vec::new(), warnings: Vec::new() }
            }
            IssueOrder::Goal { title, brief, policy, plan } => {
                self.new_goal(Some(title), brief, policy.map(|it| *it), plan)?
            }
            // Whoever gives an address has not thereby read what strangers wrote there.
            IssueOrder::Job { title, job } => self.add_job(job, title_from(&title, true), !issue.untrusted)?,
        };
        if let (true, Reply::Planned { warnings, .. }) = (issue.untrusted, &mut reply) {
            warnings.push(format!("{goal} {FOR_A_PERSON}."));
        }
        self.emit(Event::IssueLinked { goal, issue });
        self.keep_gate_human(goal);
        self.put_to_person(goal, later);
        Ok(reply)
    }

    fn keep_gate_human(&mut self, id: GoalId) {
        let goal = &self.canvas.goals[&id];
        if goal.has_untrusted_words() && goal.policy.gate != Gate::Human {
            self.emit(Event::PolicySet { goal: id, policy: Policy { gate: Gate::Human, ..goal.policy.clone() } });
        }
    }

    /// A comment for which there is no room stays unseen, and comes once a person has made some.
    fn put_to_person(&mut self, goal: GoalId, parts: Vec<IssuePart>) {
        for part in parts {
            let Some(issue) = &self.canvas.goals[&goal].issue else { return };
            let most = if part.untrusted { limits::STRANGERS_NEWS } else { limits::ISSUE_NEWS };
            let has_room = matches!(&*part.key, ISSUE_TEXT | ISSUE_CLOSED)
                || issue
                    .news
                    .iter()
                    .filter(|it| it.part.untrusted == part.untrusted && it.part.key != part.key)
                    .count()
                    < most;
            if has_room && issue.seen.get(&part.key) != Some(&part.version) {
                self.emit(Event::IssueChanged { goal, part });
            }
        }
    }

    fn issue_of(&self, id: GoalId) -> Result<Issue, Refusal> {
        let none = || Refusal::conflict(format!("{id} was not made of an issue. `tandem inbox` shows what waits."));
        self.open_goal(id)?.issue.clone().ok_or_else(none)
    }

    pub(super) fn rule_on_issue(&mut self, goal: GoalId, numbers: &[u32], let_in: bool) -> Answer {
        let issue = self.issue_of(goal)?;
        if let Some(number) = numbers.iter().find(|number| issue.news.iter().all(|news| news.number != **number)) {
            let why =
                format!("News {number} of {goal} does not wait: it was ruled on, or has changed. See `tandem inbox`.");
            return Err(Refusal::new(Code::TaskChanged, why));
        }
        let (mut reply, mut is_over) = (Reply::Done, false);
        for IssueNews { number, part, .. } in issue.news.iter().filter(|news| numbers.contains(&news.number)) {
            self.emit(Event::IssueRuledOn { goal, news: *number, let_in });
            self.keep_gate_human(goal);
            match (&*part.key, let_in) {
                (ISSUE_CLOSED, _) => is_over |= let_in,
                (ISSUE_TEXT, true) if issue.withheld => self.plan_with(goal, &part.text)?,
                (ISSUE_TEXT, false) if issue.withheld => is_over |= self.canvas.tasks_of(goal).next().is_none(),
                (_, true) => reply = self.tell(goal.into(), format!("{}\n\n{}", part.about, part.text).into())?,
                (_, false) => {}
            }
        }
        if is_over { self.close(&Ruling::on(goal).because("Its issue is no longer wanted.")) } else { Ok(reply) }
    }

    fn plan_with(&mut self, id: GoalId, text: &Text) -> Result<(), Refusal> {
        let brief = self.canvas.goals[&id].brief.clone();
        let brief = Some(Brief { intent: format!("{}\n\n{text}", brief.intent).into(), ..brief });
        self.amend_goal(&GoalAmendment { id, title: None, brief, policy: None, seen: None })?;
        self.run_goal(id, None).map(drop)
    }
}

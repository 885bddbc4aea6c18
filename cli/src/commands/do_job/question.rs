//! What a job asks its person, and what each answer does.

use local::terminal::one_line;
use local::words::{joined, tail};
use shared::view::{Ask, InboxItem};
use shared::{Cause, Command, Control, GoalAmendment, Need, NoteKind, Policy, Ruling, Seen, StateName, Subject};

use super::OUTPUT_BYTES_MAX;
use super::sight::JobSight;
use crate::output::inbox;

#[derive(Clone, PartialEq)]
pub struct JobQuestion {
    /// What it is about, where that is not the diff and its evidence.
    pub about: String,
    pub is_merge: bool,
    /// Each is chosen by its word, or by that word's first letter.
    choices: Vec<(&'static str, JobAnswer)>,
    words: JobWords,
}

#[derive(Clone, PartialEq)]
pub enum JobAnswer {
    Send(Box<Command>),
    Try,
    /// The next line says what to change.
    Change,
    RestartWorker,
    Leave,
}

/// What any other line is.
#[derive(Clone, PartialEq)]
enum JobWords {
    Answer(Ruling, Need),
    Change(Subject),
    Unasked,
}

fn send(command: Command) -> JobAnswer {
    JobAnswer::Send(Box::new(command))
}

impl JobQuestion {
    pub fn of(sight: &JobSight, item: &InboxItem) -> Self {
        let (goal, subject, own) = (&sight.goal, item.subject, sight.addressee());
        let ruling = || sight.ruling(subject);
        let (retry, waive) = (|word| (word, send(Command::Retry(ruling()))), ("waive", send(Command::Waive(ruling()))));
        let change = ("change", JobAnswer::Change);
        let (about, mut choices, words) = match &item.ask {
            Ask::Merge => {
                let merge = ("merge", send(Command::Merge(ruling())));
                (String::new(), vec![merge, change, ("try", JobAnswer::Try)], JobWords::Change(own))
            }
            Ask::Plan { .. } if goal.issue.is_some() => {
                let proposed = sight.tasks.iter().filter(|task| task.state == StateName::Proposed);
                let words: String =
                    proposed.clone().map(|task| format!("\n{}", quoted(&task.spec.done_when))).collect();
                let seen = proposed.map(|task| Seen {
                    id: task.id.into(),
                    revision: Some(task.revision.clone()),
                    assumed: None,
                });
                let approve = ("approve", send(Command::Approve { tasks: seen.collect(), run: None }));
                (
                    format!("It holds a stranger's words, and waits for your approval:{words}"),
                    vec![approve],
                    JobWords::Unasked,
                )
            }
            Ask::NothingToDo { why } => {
                let about = format!("The agent changed nothing, and no check ran.\n{}", quoted(&joined(why)));
                (about, vec![("agree", send(Command::Close(ruling()))), change], JobWords::Change(own))
            }
            Ask::Need { need } if need.cause == Cause::Question => {
                let listed = inbox::options(need).into_iter().map(|option| format!("\n  {}", one_line(&option)));
                let about = format!("The agent asks:\n{}{}", quoted(&need.detail), listed.collect::<String>());
                (about, Vec::new(), JobWords::Answer(ruling(), need.clone()))
            }
            Ask::Need { need: Need { cause, detail, .. } } => {
                let task = sight.task(subject);
                let findings = task.iter().flat_map(|task| &task.findings).map(|finding| {
                    let dispute = finding.dispute.as_ref().map(|it| format!("\n  Disputed: {}", it.reason));
                    format!("\n{}: {}{}", finding.id, finding.objection.text, dispute.unwrap_or_default())
                });
                let fix = task.and_then(|task| task.notes.iter().rfind(|note| note.kind == NoteKind::Fix));
                let fix = fix.filter(|_| *cause == Cause::Rounds && task.is_some_and(|it| it.findings.is_empty()));
                let output = fix.map(|note| format!("\n{}", tail(&note.text, OUTPUT_BYTES_MAX))).unwrap_or_default();
                let about = format!(
                    "It has stopped:\n{}",
                    quoted(&format!("{detail}{output}{}", findings.collect::<String>()))
                );
                let mut choices = vec![retry(if *cause == Cause::Dispute { "uphold" } else { "retry" })];
                choices.extend(task.map(|_| change));
                let may_waive = task.is_none_or(|task| task.controls.contains(&Control::Waive));
                let is_waivable = matches!(cause, Cause::Rounds | Cause::RedBase | Cause::Dispute);
                choices.extend((may_waive && is_waivable).then_some(waive));
                (about, choices, task.map_or(JobWords::Unasked, |_| JobWords::Change(subject)))
            }
            Ask::BrokenProof { detail } => {
                let about = format!("Its proof is broken:\n{}", quoted(detail));
                (about, vec![change, retry("retry"), waive], JobWords::Change(subject))
            }
            Ask::NoReviewer { untaken, .. } => {
                let policy = Policy { same_model: true, ..goal.policy.clone() };
                let same_model = ("same-model", send(Command::AmendGoal(GoalAmendment::of_policy(goal, policy))));
                let choices = untaken.is_none().then_some(same_model).into_iter().chain([waive]).collect();
                ("No connected worker can review it.".to_owned(), choices, JobWords::Unasked)
            }
            _ => (inbox::items(std::slice::from_ref(item), None), Vec::new(), JobWords::Unasked),
        };
        choices.push(drop_it(sight));
        Self { about, is_merge: item.ask == Ask::Merge, choices, words }
    }

    /// No worker can take the job until its person has put something right.
    pub fn of_stall(sight: &JobSight, about: String) -> Self {
        let go_on = match sight.goal.paused {
            Some(_) => ("resume", send(Command::Resume { id: sight.goal.id })),
            None => ("retry", JobAnswer::RestartWorker),
        };
        let choices = vec![go_on, drop_it(sight)];
        Self { about, is_merge: false, choices, words: JobWords::Unasked }
    }

    /// `[m]erge, [c]hange, [t]ry or [d]rop?`
    pub fn prompt(&self) -> String {
        let mut keys: Vec<String> =
            self.choices.iter().map(|(word, _)| format!("[{}]{}", &word[..1], &word[1..])).collect();
        if let JobWords::Answer(_, need) = &self.words {
            return format!("Your answer{}:", if need.is_numbered() { " (a number, or words)" } else { "" });
        }
        let last = keys.pop().unwrap_or_default();
        if keys.is_empty() { format!("Put that right, or {last}?") } else { format!("{} or {last}?", keys.join(", ")) }
    }

    /// What `--yes` answers.
    pub fn merge(&self) -> Option<JobAnswer> {
        self.is_merge.then(|| self.choices[0].1.clone())
    }

    /// Nothing if the line answers nothing.
    pub fn read(&self, line: &str) -> Option<JobAnswer> {
        let word = line.to_lowercase();
        if let JobWords::Answer(_, need) = &self.words {
            return self.in_words(&need.read_answer(line).ok()?);
        }
        if ["q", "quit", "exit"].contains(&word.as_str()) {
            return Some(JobAnswer::Leave);
        }
        match self.choices.iter().find(|(choice, _)| word == *choice || word == choice[..1]) {
            Some((_, answer)) => Some(answer.clone()),
            // One word is more often a slip than a change. `change` takes any.
            None if !line.contains(' ') => None,
            None => self.in_words(line),
        }
    }

    pub fn in_words(&self, line: &str) -> Option<JobAnswer> {
        match &self.words {
            _ if line.is_empty() => None,
            JobWords::Answer(ruling, _) => Some(send(Command::Retry(ruling.clone().because(line)))),
            JobWords::Change(subject) => Some(send(Command::SendBack(Ruling::on(*subject).because(line)))),
            JobWords::Unasked => None,
        }
    }
}

fn drop_it(sight: &JobSight) -> (&'static str, JobAnswer) {
    ("drop", send(Command::Cancel(Ruling::on(sight.goal.id))))
}

/// An agent's words, so that none of their lines can pose as Tandem's.
fn quoted(text: &str) -> String {
    text.trim().lines().map(|line| format!("  │ {line}")).collect::<Vec<_>>().join("\n")
}

//! A job: a person's words as the one task of a goal of its own, with no plan.

use super::goal::title_from;
use super::{Answer, Draft};
use crate::*;

const ANY_FILES: &str = "No files were planned for this job, and it needs no locks. Change whichever files it needs.";

impl Canvas {
    /// A job's files are not known beforehand, and no other task builds on its branch. So it takes no locks and waits
    /// for none: where it clashes with other work, the later merge finds that.
    pub fn is_free_of_locks(&self, task: &Task) -> bool {
        self.goals[&task.goal].job && task.spec.files.is_empty()
    }
}

impl Draft {
    pub(super) fn new_job(&mut self, job: JobOrder) -> Answer {
        let title = title_from(&job.text, true);
        self.add_job(job, title, true)
    }

    pub(super) fn add_job(
        &mut self,
        JobOrder { text, check, review, base, .. }: JobOrder,
        title: Text,
        is_approved: bool,
    ) -> Answer {
        limits::given("text", &text, limits::TEXT_BYTES)?;
        let text = Text::from(text.trim());
        let draft = TaskDraft {
            title: title.clone(),
            done_when: text.clone(),
            body: ANY_FILES.into(),
            check,
            ..TaskDraft::default()
        };
        let (spec, routing) = self.read_draft(&draft, Vec::new())?;
        let policy = self.checked_policy(None, Policy { base, ..Policy::of_job(&self.canvas.settings, review) })?;

        let (goal, brief) = (self.next_goal(), Brief { intent: text, ..Brief::default() });
        let reviews = policy.review;
        self.emit(Event::GoalCreated { goal, title, brief, policy, governed: false, job: true, source: None });
        // Somebody is waiting for it, so it goes out before a plan's tasks.
        let task = self.add_task(goal, spec, Routing { priority: 0, ..routing }, None, None);
        self.emit(Event::PlanProposed { goal, tasks: vec![task] });
        if is_approved {
            self.pass_gate(task);
        }
        self.run_goal(goal, Some(reviews))?;
        let warnings = self.awaiting_second_approver(&[task]).into_iter().collect();
        Ok(Reply::Planned { goal, tasks: vec![task], warnings })
    }

    /// A job has no planner to follow a new brief, and its reviewer would hold the work to the old words.
    pub(super) fn reword_job(&mut self, old: &Goal) -> Result<(), Refusal> {
        let intent = self.canvas.goals[&old.id].brief.intent.clone();
        if !old.job || intent.is_blank() || intent == old.brief.intent {
            return Ok(());
        }
        let quotes_brief = |task: &Task| task.spec.done_when == old.brief.intent && task.may_be_amended().is_ok();
        let Some(task) = self.canvas.tasks_of(old.id).find(|task| quotes_brief(task)).cloned() else { return Ok(()) };
        let title = (task.spec.title == title_from(&old.brief.intent, true)).then(|| title_from(&intent, true));
        let edit = TaskEdit { title, done_when: Some(intent), ..TaskEdit::default() };
        self.amend(Amendment { id: task.id, edit, withdraw: false, reason: Text::default(), revision: None }).map(drop)
    }
}

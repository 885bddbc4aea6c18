use anyhow::Result;
use client::CanvasClient;
use shared::view::{Ask, GoalView, InboxItem, TaskView};
use shared::{GoalId, GoalState, Ruling, Subject};

/// A job as it stands.
pub struct JobSight {
    pub goal: GoalView,
    /// Its own first. Any other mends a clash with the base, or corrects what an auditor found.
    pub tasks: Vec<TaskView>,
    /// What it waits for a person to decide.
    pub items: Vec<InboxItem>,
}

impl JobSight {
    /// The inbox comes last, so that a decision binds to nothing newer than what led to the question.
    pub async fn of(canvas: &CanvasClient, id: GoalId) -> Result<Self> {
        let (goal, tasks) = (canvas.goal(id).await?, canvas.tasks(None, Some(id)).await?);
        let mut items = canvas.inbox().await?;
        items.retain(|item| match item.ask {
            Ask::Rule { .. } | Ask::Flag { .. } | Ask::Issue { .. } => false,
            Ask::WorkerTrouble { .. } => true,
            _ => item.goal == id,
        });
        Ok(Self { goal, tasks, items })
    }

    pub fn is_over(&self) -> bool {
        self.goal.state != GoalState::Open || self.goal.published
    }

    /// No work is to come and none can be merged, as when its task was cancelled.
    pub fn is_empty_handed(&self) -> bool {
        self.goal.counts.open() == 0 && self.goal.hurdle.is_none() && !self.goal.mergeable
    }

    /// Somebody is at work on it.
    pub fn is_held(&self) -> bool {
        self.goal.hold.is_some() || self.tasks.iter().any(|task| task.hold.is_some())
    }

    pub fn task(&self, subject: Subject) -> Option<&TaskView> {
        self.tasks.iter().find(|task| subject == task.id.into())
    }

    /// The task that a person's words are for: the one under way, or else the job's own.
    pub fn addressee(&self) -> Subject {
        let task = self.tasks.iter().find(|task| task.state.is_open()).or(self.tasks.first());
        task.map_or(self.goal.id.into(), |task| task.id.into())
    }

    /// A ruling that is refused once its subject is no longer as it is here.
    pub fn ruling(&self, subject: Subject) -> Ruling {
        let digest = self.task(subject).map_or(&self.goal.digest, |task| &task.digest);
        Ruling { shown: Some(digest.clone()), ..Ruling::on(subject) }
    }
}

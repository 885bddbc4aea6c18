//! Prepares and checks the one commit that brings a goal into its base. The server lands it.

use anyhow::Result;
use shared::Outcome;

use crate::output::one_line;
use crate::worker::mission::Mission;

impl Mission {
    pub async fn deliver(&mut self) -> Result<Outcome> {
        let (head, base) = (self.branch()?.head.clone(), self.workshop.link.base(self.view().goal).await?);
        self.fetch(&[&head, &base]).await?;
        self.worktree.check_out(&base).await?;
        let merged = match self.view().settings.squash {
            true => self.worktree.squash(&head).await?,
            false => self.worktree.merge(&head).await?,
        };
        let delivery = self.conclude(merged, &self.delivery_message()).await?;
        let mut outcome = self.check_and_push(base.clone(), delivery).await?;
        if let Outcome::Conflict { against, .. } | Outcome::Red { against, .. } = &mut outcome {
            *against = Some(base);
        }
        Ok(outcome)
    }

    fn delivery_message(&self) -> String {
        let view = self.view();
        let subject = match view.settings.squash {
            true => self.subject_line(&view.goal.to_string(), &view.goal_title),
            false => format!("Merge {}: {}", view.goal, one_line(&view.goal_title)),
        };
        let tasks: Vec<String> = self.assignment.delivered.iter().map(|task| one_line(task)).collect();
        let record = self.assignment.record_head.as_deref().unwrap_or_default();
        format!("{subject}\n\n{}\n\nTandem-Goal: {}\nTandem-Record: {record}\n", tasks.join("\n"), view.goal)
    }
}

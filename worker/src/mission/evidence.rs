//! Runs the commands that a mission's model asks for, so that their receipts are Tandem's and not the model's word.

use anyhow::Result;
use shared::api::missions::{EvidenceAnswer, EvidenceRequest};
use shared::{Run, Step};
use tokio::sync::mpsc::UnboundedReceiver;

use super::Mission;

impl Mission {
    /// Answers requests for as long as it is polled.
    pub(super) async fn serve_evidence(
        &self,
        mut requests: Option<UnboundedReceiver<EvidenceRequest>>,
        commits: &[&str],
    ) -> std::convert::Infallible {
        while let Some(requests) = &mut requests
            && let Some(EvidenceRequest { number, command, .. }) = requests.recv().await
        {
            // A command that could not be run is answered too, or the model would wait for it for ever.
            let run = self.gather(&command, commits).await.unwrap_or_else(|error| Run {
                command: command.into(),
                commit: commits[0].to_owned(),
                output: self.log.redact(&format!("{error:#}")).into(),
                ..Run::default()
            });
            if let Err(error) = self.workshop.link.answer_evidence(self.lease(), &EvidenceAnswer { number, run }).await
            {
                self.log.say(&format!("The receipt was not taken: {error:#}"));
            }
        }
        std::future::pending().await
    }

    async fn gather(&self, command: &str, commits: &[&str]) -> Result<Run> {
        // A judge's folder is not quite the commit, and nothing that it does there counts.
        let mut commit = commits[0].to_owned();
        if self.view().step == Step::Produce {
            self.rescope().await?;
            commit = self.workspace.snapshot(commits).await?;
            if !commits.contains(&commit.as_str()) {
                self.push(&commit).await?;
            }
        }
        self.run_for_model(command, &commit).await
    }
}

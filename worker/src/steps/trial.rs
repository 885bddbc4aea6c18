//! Tries `setup` and the canvas's check on a goal's base, beside its first missions.

use anyhow::Result;
use shared::{Outcome, Text};

use crate::mission::Mission;
use crate::workspace::RunRoom;

impl Mission {
    pub async fn try_base(&self) -> Result<Outcome> {
        let head = &self.branch()?.head;
        let red = |receipt| Ok(Outcome::Red { receipt, on_base: true, against: None, added: false });
        if self.view().checks.is_empty()
            && let Err(failed) = self.run_command(RunRoom::Warm, "true", head).await?
        {
            return red(failed.receipt);
        }
        for check in &self.view().checks {
            match self.run_check(check, head).await? {
                Ok((run, _)) if run.passed() => {}
                Ok((_, receipt)) => return red(receipt),
                Err(failed) => return red(failed.receipt),
            }
        }
        Ok(Outcome::Finished { summary: Text::default(), work: None })
    }
}

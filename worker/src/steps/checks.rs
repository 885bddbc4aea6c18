//! Runs setup and checks, and leaves a receipt of each run.

use anyhow::{Result, anyhow, bail};
use local::process::{Exit, Finished};
use local::words::tail;
use shared::{Command, Fact, Outcome, ReceiptId, Reply, Run, RunBasis, Text, limits};

use super::reuse::Reuse;
use crate::fault::Fault;
use crate::mission::Mission;
use crate::workspace::{Attempt, RunRoom};

/// `python -m pytest` fails like any test where pytest is not installed.
const NO_PYTEST: &str = ": No module named pytest";

/// A setup command that failed.
pub struct FailedSetup {
    pub receipt: ReceiptId,
    pub run: Run,
}

impl FailedSetup {
    pub fn into_error(self) -> anyhow::Error {
        anyhow!("The `setup` command failed:\n{}", self.run.output)
    }

    /// For one that no work of the task is behind.
    pub fn blame(self) -> anyhow::Error {
        let fault = Fault::of_missing_program(&self.run.output, None).err();
        fault.map_or_else(|| self.into_error(), Into::into)
    }
}

impl Mission {
    /// Runs the mission's checks on `commit`. Gives the outcome if one fails, after finding out whether it fails on
    /// `base` too.
    pub(super) async fn run_checks(&self, commit: &str, base: &str) -> Result<Option<Outcome>> {
        for check in &self.view().checks {
            if let Some(red) = self.judge_check(check, commit, base).await? {
                return Ok(Some(red));
            }
        }
        Ok(None)
    }

    /// The same for one of them.
    pub(super) async fn judge_check(&self, check: &Text, commit: &str, base: &str) -> Result<Option<Outcome>> {
        let red = |receipt, on_base| Ok(Some(Outcome::Red { receipt, on_base, against: None, added: false }));
        let (run, receipt) = match self.run_check_in(self.room_for(check), check, commit).await? {
            Ok((run, _)) if run.exit_code == Some(0) => return Ok(None),
            Ok(failure) => failure,
            Err(failed) => {
                self.workspace().checks().check_out(base).await?;
                return match self.workspace().checks().furnish().await? {
                    Some(on_base) => {
                        Fault::of_missing_program(&self.failed_setup(base, on_base).await?.run.output, None)?;
                        red(failed.receipt, true)
                    }
                    None => red(failed.receipt, false),
                };
            }
        };
        // A task's own check is meant to fail until the task is done.
        if self.view().task.as_ref().is_some_and(|task| task.proof.as_ref().is_some_and(|it| it.command == *check)) {
            Fault::of_missing_program(&run.output, Some(check))?;
            return red(receipt, run.output.trim_end().ends_with(NO_PYTEST));
        }
        red(receipt, self.fails_on(check, base).await?)
    }

    /// One run, whatever comes of it, and its receipt.
    pub(super) async fn check_once(&self, check: &str, commit: &str) -> Result<Result<(Run, ReceiptId), FailedSetup>> {
        Ok(match self.run_or_reuse(RunRoom::Warm, Reuse::Any, check, commit).await? {
            Ok(run) => Ok((run.clone(), self.post(Fact::Check(run)).await?)),
            Err(failed) => Err(failed),
        })
    }

    /// The check's last run, which is the second if the first failed, and its receipt. An agent that waits hears of the
    /// first failure, since a second run may outlast it. Its completing again is then the second run.
    pub(super) async fn run_check(&self, check: &str, commit: &str) -> Result<Result<(Run, ReceiptId), FailedSetup>> {
        self.run_check_in(RunRoom::Warm, check, commit).await
    }

    /// A proof is to pass from cold in any case, and one such run does for both. An agent that waits needs the quick one.
    pub(super) fn room_for(&self, check: &str) -> RunRoom {
        let of_batch = self.view().batch.iter().flat_map(|car| &car.proof);
        let is_proof = self.view().proofs.iter().chain(of_batch).any(|order| *order.command == *check);
        if is_proof && self.view().awaited_until.is_none() { RunRoom::Cold } else { RunRoom::Warm }
    }

    pub(super) async fn run_check_in(
        &self,
        room: RunRoom,
        check: &str,
        commit: &str,
    ) -> Result<Result<(Run, ReceiptId), FailedSetup>> {
        let awaited_until = self.view().awaited_until;
        let failed_before = awaited_until.is_some()
            && self.view().receipts.iter().any(|receipt| {
                matches!(&receipt.fact, Fact::Check(run) if !run.passed() && *run.command == *check && run.commit == commit)
            });
        let mut is_rerun = false;
        loop {
            let ran = match is_rerun {
                false => self.run_or_reuse(room, Reuse::Any, check, commit).await?,
                true => self.run_command(RunRoom::Warm, check, commit).await?,
            };
            let run = match ran {
                Ok(run) => run,
                Err(failed) => return Ok(Err(failed)),
            };
            let passed = run.exit_code == Some(0);
            let run = Run { flaky: passed && (run.flaky || is_rerun || failed_before), ..run };
            let receipt = self.post(Fact::Check(run.clone())).await?;
            if passed || is_rerun || awaited_until.is_some_and(|until| local::now() < until) {
                return Ok(Ok((run, receipt)));
            }
            self.log().say("It failed. Running it once more, in case it is flaky.");
            is_rerun = true;
        }
    }

    async fn fails_on(&self, check: &str, base: &str) -> Result<bool> {
        self.log().say("Does it fail without this work too?");
        // When a fix has not helped, the old pass may hide that something outside the tree has broken since.
        let mut receipts = self.view().task.iter().flat_map(|task| &task.receipts);
        let has_failed_before =
            receipts.any(|it| matches!(&it.fact, Fact::Check(run) if *run.command == *check && !run.passed()));
        let run = match has_failed_before {
            true => self.run_command(RunRoom::Warm, check, base).await?,
            false => self.run_or_reuse(RunRoom::Warm, Reuse::OfThisPlace, check, base).await?,
        };
        let Ok(run) = run else { return Ok(true) };
        let failed = run.exit_code != Some(0);
        if failed {
            Fault::of_missing_program(&run.output, None)?;
        }
        self.post(Fact::Check(run)).await.map(|_| failed)
    }

    /// Runs a command on exactly this commit, where no agent has written. Only a failed `setup` leaves a receipt.
    pub async fn run_command(&self, room: RunRoom, command: &str, commit: &str) -> Result<Result<Run, FailedSetup>> {
        self.run_on(self.workspace().basis(room, commit, command).await?, room, command, commit).await
    }

    pub(super) async fn run_on(
        &self,
        basis: RunBasis,
        room: RunRoom,
        command: &str,
        commit: &str,
    ) -> Result<Result<Run, FailedSetup>> {
        let run = match self.workspace().run(room, commit, command).await? {
            Attempt::Ran(finished) => self.run_of(command, commit, finished)?,
            Attempt::SetupFailed(finished) => return self.failed_setup(commit, finished).await.map(Err),
        };
        Ok(Ok(Run { basis: self.workspace().confirm(basis, room, commit, command).await, ..run }))
    }

    /// Prepares the agent's folder, in which `commit` or work on top of it is laid out.
    pub(super) async fn furnish_for_agent(&self, commit: &str) -> Result<Option<FailedSetup>> {
        let Some(finished) = self.workspace().agent().furnish().await? else { return Ok(None) };
        self.failed_setup(commit, finished).await.map(Some)
    }

    async fn failed_setup(&self, commit: &str, finished: Finished) -> Result<FailedSetup> {
        let run = self.run_of(self.view().settings.setup.as_deref().unwrap_or_default(), commit, finished)?;
        Ok(FailedSetup { receipt: self.post(Fact::Setup(run.clone())).await?, run })
    }

    fn run_of(&self, command: &str, commit: &str, finished: Finished) -> Result<Run> {
        let (exit_code, remark) = match finished.exit {
            Exit::Code(code) => (Some(code), ""),
            Exit::TimedOut => (None, "\n[It reached the mission's time limit.]"),
            Exit::Cancelled => bail!("It was stopped."),
        };
        if exit_code != Some(0) {
            Fault::of_disk(self.mirror().folder(), &finished.output)?;
        }
        let output: Text = tail(&(finished.output + remark), limits::OUTPUT_BYTES).into();
        let duration_ms = finished.duration.as_millis() as u64;
        Ok(Run { command: command.into(), commit: commit.to_owned(), exit_code, duration_ms, output, ..Run::default() })
    }

    pub(super) async fn post(&self, fact: Fact) -> Result<ReceiptId> {
        match self
            .link()
            .command(Command::PostReceipt { lease: self.lease(), fact, rider: self.workspace().rider() })
            .await?
        {
            Reply::Receipted { receipt } => Ok(receipt),
            reply => bail!("The server answered a receipt with {reply:?}."),
        }
    }
}

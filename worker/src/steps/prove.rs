//! Runs proofs: without a task's work and with it, and again on the whole goal. The rules say what the receipts show.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use shared::runners::{
    RECIPE_FILES, asserts_nothing, configures_tests, failed_to_load, is_test, ran_no_test, recipe_lines, tests_among,
};
use shared::{Doubt, Fact, Outcome, ProofOrder, ProofRun, ProofStage, ProofState, Run, Text, Work, limits};

use super::checks::FailedSetup;
use super::reuse::Reuse;
use crate::mission::Mission;
use crate::workspace::RunRoom;

/// The files that one round of a task's work changed, and the commit that it found.
type Round<'a> = (&'a str, &'a [String]);

impl Mission {
    pub async fn prove(&self) -> Result<Outcome> {
        self.prove_whole_goal(&self.branch()?.head, None).await?;
        Ok(Outcome::Finished { summary: Text::default(), work: None })
    }

    /// Tries the task's proof, unless that was done for this work. `commit` has the work, and `base` lacks it.
    pub(super) async fn prove_task(&self, commit: &str, base: &str) -> Result<()> {
        let (Some(order), Some(work)) = (self.view().proofs.first(), &self.view().work) else { return Ok(()) };
        self.prove_work(order, work, commit, base).await
    }

    pub(super) async fn prove_work(&self, order: &ProofOrder, work: &Work, commit: &str, base: &str) -> Result<()> {
        self.try_both_ways(order, commit, rounds(order).chain([(base, &work.files[..])]).collect()).await
    }

    /// `base` is what a delivery has brought in.
    pub(super) async fn prove_whole_goal(&self, commit: &str, base: Option<&str>) -> Result<()> {
        // Tasks often share one command, whose failure is then seen once for them all.
        let mut failures = HashMap::<&str, Run>::new();
        for order in &self.view().proofs {
            let merged_as = &order.merges.last().context("The task was never merged.")?.to;
            self.fetch(&[merged_as]).await?;
            if order.state == ProofState::Untried {
                self.try_both_ways(order, merged_as, rounds(order).collect()).await?;
            }
            let run = match failures.get(&*order.command) {
                Some(run) => run.clone(),
                None => self.run_twice_if_red(&order.command, commit).await?.map_err(FailedSetup::blame)?,
            };
            if run.passed() {
                self.try_own_tests(order, merged_as, commit).await?;
            } else {
                failures.insert(&order.command, run.clone());
            }
            let it = ProofRun { base: base.map(String::from), ..doubted(order, ProofStage::WholeGoal, run) };
            self.post(Fact::Proof(it.into())).await?;
        }
        Ok(())
    }

    /// Both ways in a folder where nothing else was built, so that the work is all that differs.
    async fn try_both_ways(&self, order: &ProofOrder, commit: &str, rounds: Vec<Round<'_>>) -> Result<()> {
        let (mut stand_in, mut kept) = (commit.to_owned(), BTreeSet::new());
        let command = self.spelled_out(&order.command, commit).await?;
        for (before, files) in rounds.into_iter().rev() {
            kept.extend(tests_among(files, &command));
            let work: Vec<String> = files.iter().filter(|file| !kept.contains(file)).cloned().collect();
            self.fetch(&[before]).await?;
            stand_in = self.workspace().stand_in_with(&stand_in, before, &work).await?;
        }
        let tests: Vec<String> = kept.into_iter().take(limits::LIST_ITEMS).cloned().collect();

        self.log().say("Running its proof without the work, where it should fail.");
        for _ in 0..2 {
            let mut it = self.run_cold(order, ProofStage::WithoutWork, &stand_in, commit).await?;
            let failed = it.run.failed_ordinarily();
            if failed && failed_to_load(&it.run.output) && self.tests_assert_nothing(commit, &tests).await? {
                it.doubt = Some(Doubt::NothingAsserted);
            }
            self.post(Fact::Proof(ProofRun { tests: tests.clone(), ..it }.into())).await?;
            if !failed {
                return Ok(());
            }
        }
        self.log().say("With the work, it should pass.");
        let it = self.run_cold(order, ProofStage::WithWork, commit, commit).await?;
        self.post(Fact::Proof(it.into())).await.map(drop)
    }

    /// Later work may have undone a task and changed its tests to match.
    async fn try_own_tests(&self, order: &ProofOrder, merged_as: &str, commit: &str) -> Result<()> {
        if !matches!(
            order.state,
            ProofState::Untried | ProofState::Holds | ProofState::TestsChanged | ProofState::Broken
        ) {
            return Ok(());
        }
        let command = self.spelled_out(&order.command, merged_as).await?;
        let runs_the_same = command == self.spelled_out(&order.command, commit).await?;
        let own: BTreeSet<&String> = rounds(order).flat_map(|(_, files)| tests_among(files, &command)).collect();
        let is_named = |file: &str| command.contains(file.rsplit('/').next().unwrap_or(file));
        let mut tests = self.mirror().changed_files(merged_as, commit).await?;
        tests.retain(|file| {
            let is_own = own.contains(file) || own.is_empty();
            !runs_the_same && RECIPE_FILES.contains(&file.as_str())
                || configures_tests(file)
                || is_test(file) && is_own
                || is_named(file) && (is_test(file) || own.contains(file))
        });
        tests.truncate(limits::LIST_ITEMS);
        if tests.is_empty() {
            return Ok(());
        }
        self.log().say(&format!("Later work changed its tests. Running them as {} left them.", order.task));
        let stand_in = self.workspace().stand_in_with(commit, merged_as, &tests).await?;
        let run = self.run_twice_if_red(&order.command, &stand_in).await?;
        let it = attempted(order, ProofStage::OwnTests, run, commit);
        self.post(Fact::Proof(ProofRun { tests, ..it }.into())).await.map(drop)
    }

    /// The command, followed by the lines that `npm test` or `make check` in it stand for in this commit.
    async fn spelled_out(&self, command: &str, commit: &str) -> Result<String> {
        let mut lines = vec![command.to_owned()];
        for name in RECIPE_FILES {
            lines.extend(
                self.mirror().file(commit, name).await?.iter().flat_map(|text| recipe_lines(command, name, text)),
            );
        }
        Ok(lines.join("\n"))
    }

    /// Runs the proof on `place`, for a receipt that names `commit`.
    async fn run_cold(&self, order: &ProofOrder, stage: ProofStage, place: &str, commit: &str) -> Result<ProofRun> {
        let reuse = if stage == ProofStage::WithWork { Reuse::ColdOfThisMission } else { Reuse::Cold };
        Ok(attempted(order, stage, self.run_or_reuse(RunRoom::Cold, reuse, &order.command, place).await?, commit))
    }

    /// Where nothing else was built, since the output of work that is gone would let its proof pass.
    async fn run_twice_if_red(&self, command: &str, commit: &str) -> Result<Result<Run, FailedSetup>> {
        match self.run_or_reuse(RunRoom::Cold, Reuse::Cold, command, commit).await? {
            Ok(run) if !run.passed() => self.log().say("It failed. Running it once more, in case it is flaky."),
            other => return Ok(other),
        }
        Ok(self.run_command(RunRoom::Cold, command, commit).await?.map(|run| Run { flaky: run.passed(), ..run }))
    }

    async fn tests_assert_nothing(&self, commit: &str, tests: &[String]) -> Result<bool> {
        let mut is_hollow = false;
        for path in tests {
            match self.mirror().file(commit, path).await?.and_then(|text| asserts_nothing(path, &text)) {
                Some(false) => return Ok(false),
                // An empty `__init__.py` beside tests that were there before says nothing of them.
                hollow => is_hollow |= hollow.is_some() && !path.ends_with("__init__.py") && !configures_tests(path),
            }
        }
        Ok(is_hollow)
    }
}

/// Those that are merged, oldest first.
fn rounds(order: &ProofOrder) -> impl Iterator<Item = Round<'_>> {
    order.merges.iter().filter_map(|merge| Some((merge.from.as_str(), &merge.work.as_ref()?.files[..])))
}

fn attempted(order: &ProofOrder, stage: ProofStage, run: Result<Run, FailedSetup>, commit: &str) -> ProofRun {
    let (command, commit) = (order.command.clone(), commit.to_owned());
    match run {
        Ok(run) => doubted(order, stage, Run { commit, ..run }),
        Err(FailedSetup { run, .. }) => ProofRun {
            doubt: Some(Doubt::SetupFailed),
            ..ProofRun::new(order.task, stage, Run { command, commit, exit_code: None, ..run })
        },
    }
}

fn doubted(order: &ProofOrder, stage: ProofStage, run: Run) -> ProofRun {
    let doubt = (run.passed() && ran_no_test(&run.output)).then_some(Doubt::NoTestRan);
    ProofRun { doubt, ..ProofRun::new(order.task, stage, run) }
}

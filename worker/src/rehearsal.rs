//! The trial that a goal's base gets, for a person who wants it before there is a goal. It leaves nothing on the record,
//! and keeps its runs on this computer for the first mission that would repeat them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use local::process::{Exit, Finished};
use local::sandbox::Sandbox;
use local::words::tail;
use local::{Git, Home, Redactor};
use shared::{Run, RunBasis, RunOrigin, Settings, limits};

use crate::allowance::Allowance;
use crate::log::MissionLog;
use crate::workshop::variables;
use crate::workspace::{Attempt, Checkout, Fittings, Mirror, RunRoom, Slot, Workspace, remove};

/// In a canvas's folder: the last trial's runs, each under its digest.
const RUNS: &str = "rehearsed";

pub struct Rehearsal<'a> {
    pub home: &'a Home,
    pub canvas: &'a str,
    pub settings: &'a Settings,
}

pub struct Rehearsed {
    /// The branch that goals would start from.
    pub base: String,
    /// The command that failed, and what it printed.
    pub failure: Option<(String, String)>,
}

/// The last trial's run on this basis. It is given once, since from then on the record knows better.
pub fn take_run(canvas_folder: &Path, digest: &str) -> Option<Run> {
    let file = canvas_folder.join(RUNS).join(digest);
    let run = std::fs::read(&file).ok()?;
    std::fs::remove_file(file).ok()?;
    serde_json::from_slice(&run).ok()
}

impl Rehearsal<'_> {
    /// `setup`, and then the checks. None means that there is nothing to try.
    pub fn commands(&self) -> Vec<String> {
        self.settings.setup.iter().chain(&self.settings.full_checks()).map(ToString::to_string).collect()
    }

    /// Whether these very settings passed on this computer when they were last tried.
    pub fn has_passed(&self) -> bool {
        std::fs::read_to_string(self.mark()).is_ok_and(|passed| passed == self.subject())
    }

    /// Runs them as a worker would: on the base's last commit, in a folder that has only the `copy` files besides.
    pub async fn run(&self, repository: &Path) -> Result<Rehearsed> {
        let git = Git::at(repository);
        let base = match &self.settings.base {
            Some(base) => base.clone(),
            None => git.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"]).await?.unwrap_or_else(|| "HEAD".into()),
        };
        let commit = git.resolve(&base).await?.with_context(|| format!("{base} has no commit here to try."))?;
        let workspace = self.workspace(repository, &base).await?;
        let source = format!("file://{}", git.run(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?);
        workspace.mirror().fetch(&source, "", workspace.slot(), &[&commit]).await?;
        let tags =
            git.run(&["for-each-ref", "--format=%(refname) %(objectname)", "--merged", &commit, "refs/tags"]).await?;
        let tags: Vec<(&str, &str)> = tags.lines().filter_map(|line| line.split_once(' ')).collect();
        workspace.mirror().fetch_tags(&source, "", &tags.iter().map(|&(_, id)| id).collect::<Vec<_>>()).await?;
        tags.into_iter().for_each(|(name, id)| workspace.show_ref(name.to_owned(), id.to_owned()));
        workspace.show_base(&base, &commit);

        let failure = self.first_failure(&workspace, &commit).await;
        workspace.close();
        let failure = failure?;
        std::fs::write(self.mark(), if failure.is_none() { self.subject() } else { String::new() })?;
        Ok(Rehearsed { base, failure })
    }

    async fn first_failure(&self, workspace: &Workspace, commit: &str) -> Result<Option<(String, String)>> {
        let checks = self.settings.full_checks();
        remove(&self.folder().join(RUNS))?;
        for check in checks.iter().map(|check| &**check).chain(checks.is_empty().then_some("true")) {
            let basis = workspace.basis(RunRoom::Warm, commit, check).await?;
            let attempt = workspace.run(RunRoom::Warm, commit, check).await?;
            if let Some(basis) = workspace.confirm(basis, RunRoom::Warm, commit, check).await {
                self.keep_run(basis, &attempt)?;
            }
            let (command, finished) = match attempt {
                Attempt::Ran(Finished { exit: Exit::Code(0), .. }) => continue,
                Attempt::Ran(finished) => (check, finished),
                Attempt::SetupFailed(finished) => (self.settings.setup.as_deref().unwrap_or_default(), finished),
            };
            anyhow::ensure!(!matches!(finished.exit, Exit::Cancelled), "The trial was stopped.");
            return Ok(Some((command.to_owned(), finished.output)));
        }
        Ok(None)
    }

    fn keep_run(&self, basis: Box<RunBasis>, attempt: &Attempt) -> Result<()> {
        let (exit_code, output) = match attempt {
            Attempt::Ran(Finished { exit: Exit::Code(code), output, .. }) => (Some(*code), output.as_str()),
            _ => (None, ""),
        };
        let (folder, name) = (self.folder().join(RUNS), basis.digest.clone());
        let run =
            Run { exit_code, output: tail(output, limits::OUTPUT_BYTES).into(), basis: Some(basis), ..Run::default() };
        let run = run.reused_from(RunOrigin { at: local::now(), ..RunOrigin::default() });
        std::fs::create_dir_all(&folder)?;
        Ok(local::replace_file(&folder.join(name), |file| Ok(serde_json::to_writer(file, &run)?))?)
    }

    async fn workspace(&self, repository: &Path, base: &str) -> Result<Workspace> {
        let (allowance, slot) = (Allowance::read(self.home)?, Slot::take(&crate::locks(self.home))?);
        let key_variables = crate::key_variables(self.home)?;
        let redactor = Redactor::from_environment();
        allowance.accounts.iter().for_each(|account| account.teach(&redactor));
        key_variables.iter().filter_map(|name| std::env::var(name).ok()).for_each(|key| redactor.learn(&key));
        let fittings = Fittings {
            checkout: Some(Checkout::find(repository, Some(base)).await?),
            copy: self.settings.copy.iter().map(|path| path.as_str().to_owned()).collect(),
            setup: self.settings.setup.as_ref().map(ToString::to_string),
            variables: variables(&slot, &allowance, [("TANDEM_ROLE", "trial".to_owned())]),
            time_limit: Duration::from_secs(u64::from(self.settings.mission_minutes) * 60),
            cancel: crate::on_signals(true)?,
            log: MissionLog::new(redactor),
            key_variables,
            sandbox: Sandbox::find_or_ask(self.home, &allowance.sandbox)?,
        };
        Workspace::open(&Mirror::open(self.folder()).await?, slot, fittings).await
    }

    fn folder(&self) -> PathBuf {
        crate::folder(self.home).join(self.canvas)
    }

    fn mark(&self) -> PathBuf {
        self.folder().join("tried")
    }

    fn subject(&self) -> String {
        serde_json::json!([self.commands(), self.settings.copy]).to_string()
    }
}

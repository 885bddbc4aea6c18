//! The one way in which a worker starts code that a model may have written.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use super::{Process, platform};
use crate::Git;
use crate::git::INHERITED_LOCATIONS;
use crate::sandbox::Cell;

/// The worker's own credential can post receipts, and a worker on the host has the server's environment.
const CREDENTIAL_VARIABLES: [&str; 3] = ["TANDEM_TOKEN", "TANDEM_TOKEN_FILE", crate::config::CLIENT_SECRET_VARIABLE];

/// Decides what a process is given of the worker's environment, and what it can reach.
#[derive(Clone)]
pub struct Door {
    /// Git looks for no repository in or above this folder, so a deleted `.git` does not expose another.
    ceiling: PathBuf,
    variables: Vec<(String, String)>,
    withheld: Vec<String>,
    /// Nothing where there is no sandbox.
    cell: Option<Cell>,
}

impl Door {
    /// For processes that run in the folders under `ceiling`, and are told these variables.
    pub fn new(ceiling: &Path, variables: Vec<(String, String)>) -> Self {
        let withheld = CREDENTIAL_VARIABLES.iter().chain(&INHERITED_LOCATIONS).map(|&name| name.to_owned()).collect();
        Self { ceiling: ceiling.to_owned(), variables, withheld, cell: None }
    }

    pub fn confined_to(self, cell: Option<Cell>) -> Self {
        Self { cell, ..self }
    }

    pub fn is_confined(&self) -> bool {
        self.cell.is_some()
    }

    /// The same door with a change to its cell, if it has one.
    pub fn with(&self, change: impl FnOnce(Cell) -> Cell) -> Self {
        self.clone().confined_to(self.cell.clone().map(change))
    }

    pub fn withholding(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.withheld.extend(names);
        self
    }

    pub fn program(&self, program: impl AsRef<OsStr>, folder: &Path) -> Process {
        Process::from_command(self.admit(Command::new(program)), folder, self.cell.clone())
    }

    /// A command line, in the platform's shell.
    pub fn shell(&self, line: &str, folder: &Path) -> Process {
        Process::from_command(self.admit(platform::shell(line)), folder, self.cell.clone())
    }

    /// A program that has the person's terminal, and which they supervise themselves. It is not confined.
    pub fn at_terminal(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        let mut command = self.admit(Command::new(program));
        command.current_dir(folder).kill_on_drop(true);
        command
    }

    /// Runs a program on this process's input and output, confined if the door is, and gives its exit code.
    pub async fn attended(&self, program: &Path, args: &[OsString], folder: &Path) -> io::Result<i32> {
        let mut command = self.at_terminal(program, folder);
        command.args(args);
        #[cfg(unix)]
        if let Some(cell) = &self.cell {
            return super::attended::run(cell.enclose(command.as_std())?.0.into()).await;
        }
        let mut child = command.spawn()?;
        let status = loop {
            tokio::select! {
                status = child.wait() => break status?,
                // The program has had it too, and decides what it means.
                _ = tokio::signal::ctrl_c() => {}
            }
        };
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Ok(128 + signal);
        }
        Ok(status.code().unwrap_or(1))
    }

    /// Git with these settings. It runs outside the sandbox, and the filters and merge drivers that they name inside.
    pub fn git(&self, git: Git, settings: &[(String, String)]) -> Git {
        let git = settings.iter().fold(self.admit_git(git), |git, (key, value)| git.config(key, value));
        // Git LFS is Tandem's own choice of filter, and keeps its files in the mirror.
        let foreign: Vec<_> = settings.iter().filter(|(key, _)| !key.starts_with("filter.lfs.")).cloned().collect();
        self.cell.iter().fold(git, |git, cell| cell.confine_filters(git, &foreign))
    }

    fn admit_git(&self, git: Git) -> Git {
        let git = git.without_envs(self.withheld.clone()).env("GIT_CEILING_DIRECTORIES", &self.ceiling);
        self.variables.iter().fold(git, |git, (name, value)| git.env(name, value))
    }

    /// A git command that runs hooks, which can start anything.
    pub fn supervised_git(&self, git: Git, args: &[&str]) -> Process {
        let git = self.admit_git(git);
        Process::from_command(git.command(args), git.dir(), self.cell.clone())
    }

    fn admit(&self, mut command: Command) -> Command {
        for name in &self.withheld {
            command.env_remove(name);
        }
        command.env("GIT_CEILING_DIRECTORIES", &self.ceiling).envs(self.variables.iter().cloned());
        command
    }
}

//! A slot's folders, and the one door through which a worker runs anything in them.
//!
//! The agent's folder is untrusted: its files are read through a git directory of Tandem's own, and nothing but ignored
//! files outlasts a mission there. Checks, and commit hooks, run in a second folder in which no agent has written.
//! Nothing here writes to a person's checkout or knows of leases.

mod basis;
mod changes;
mod commit;
mod doors;
mod files;
mod folder;
mod furnish;
mod held;
mod judging;
mod lfs;
mod merge;
mod mirror;
mod outdated;
mod project;
mod scope;
mod screen;
mod slot;
mod submodules;
mod throwaway;
mod tried;
mod work;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use local::process::{Finished, Process};
use local::sandbox::{Cell, Sandbox};
use shared::{LogStep, TaskId};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::commit::NewCommit;
pub use self::files::{can_write, remove};
pub use self::folder::Folder;
pub use self::furnish::copy_untracked;
pub use self::merge::Merged;
pub use self::mirror::Mirror;
pub use self::project::Checkout;
pub use self::scope::Scope;
pub use self::slot::Slot;
pub use self::submodules::update_submodules;
pub use self::tried::TriedFolder;
pub use self::work::WorkInProgress;
use crate::fault::Fault;
use crate::log::MissionLog;

/// What a workspace is given for one mission.
pub struct Fittings {
    pub checkout: Option<Checkout>,
    /// Untracked files, folders or patterns of the person's checkout.
    pub copy: Vec<String>,
    pub setup: Option<String>,
    /// What every process is told.
    pub variables: Vec<(String, String)>,
    /// The variables that hold accounts' keys, which only an account's own agent may have.
    pub key_variables: Vec<String>,
    /// Nothing where the computer's owner does without.
    pub sandbox: Option<Sandbox>,
    pub time_limit: Duration,
    pub cancel: CancellationToken,
    pub log: Arc<MissionLog>,
}

/// What the folders of a workspace have in common.
struct Fixtures {
    mirror: Mirror,
    fittings: Fittings,
    /// The refs that commands see, by their full names.
    landmarks: std::sync::Mutex<BTreeMap<String, String>>,
    /// The task of a batch for which commands run now, in place of the mission's own.
    rider: std::sync::Mutex<Option<TaskId>>,
}

pub struct Workspace {
    fixtures: Arc<Fixtures>,
    agent: Folder,
    checks: Folder,
    evidence: Folder,
    cold: Folder,
    /// The commit for which the cold folder was last emptied.
    cold_commit: Mutex<Option<String>>,
    /// Last, so that the slot is free only once the rest is gone.
    slot: Slot,
}

/// Where a command runs.
#[derive(Clone, Copy, PartialEq)]
pub enum RunRoom {
    /// With what `setup` and earlier checks built.
    Warm,
    /// For the commands that a model chooses, which could otherwise leave something for a check to find.
    Evidence,
    /// With nothing that was built from another commit.
    Cold,
}

/// What came of running a command on a commit. Keys are blanked in its output.
pub enum Attempt {
    Ran(Finished),
    SetupFailed(Finished),
}

impl Workspace {
    /// Takes the slot's folders over, first saving whatever a killed worker left in the agent's.
    pub async fn open(mirror: &Mirror, slot: Slot, fittings: Fittings) -> Result<Self> {
        let (landmarks, rider) = Default::default();
        let fixtures = Arc::new(Fixtures { mirror: mirror.clone(), fittings, landmarks, rider });
        let [agent, checks, evidence, cold] = ["", ".checks", ".evidence", ".cold"]
            .map(|kind| Folder::new(fixtures.clone(), &format!("{}{kind}", slot.number)));
        let workspace = Self { fixtures, agent, checks, evidence, cold, cold_commit: Mutex::default(), slot };
        mirror.clear_locks_of(workspace.slot.number)?;
        workspace.rescue().await?;
        workspace.unhide()?;
        workspace.clear_scratch()?;
        fs::create_dir_all(workspace.scratch())?;
        Ok(workspace)
    }

    /// The slots that have folders beside this mirror.
    pub fn slots_in(canvas_folder: &Path) -> Vec<u16> {
        let names = fs::read_dir(canvas_folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut slots: Vec<u16> = names.filter_map(|name| name.to_str()?.split('.').next()?.parse().ok()).collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    pub fn mirror(&self) -> &Mirror {
        &self.fixtures.mirror
    }

    pub fn slot(&self) -> u16 {
        self.slot.number
    }

    /// Where an agent works.
    pub fn agent(&self) -> &Folder {
        &self.agent
    }

    /// Where merges are made, and commands run.
    pub fn checks(&self) -> &Folder {
        &self.checks
    }

    pub fn variables(&self) -> &[(String, String)] {
        &self.fixtures.fittings.variables
    }

    pub fn rider(&self) -> Option<TaskId> {
        *self.fixtures.rider()
    }

    pub fn serve_rider(&self, rider: Option<TaskId>) {
        *self.fixtures.rider() = rider;
    }

    /// A private folder for a mission's credential and settings.
    pub fn scratch(&self) -> PathBuf {
        self.agent.path().with_added_extension("scratch")
    }

    /// Lets commands see this ref from the next folder that is furnished. The mirror has its object.
    pub fn show_ref(&self, name: String, object: String) {
        self.fixtures.landmarks().insert(name, object);
    }

    /// The same for the branch that work starts from.
    pub fn show_base(&self, name: &str, commit: &str) {
        for kind in ["heads", "remotes/origin"] {
            self.show_ref(format!("refs/{kind}/{name}"), commit.to_owned());
        }
    }

    /// Runs a command on exactly this commit, whatever ran here before.
    pub async fn run(&self, room: RunRoom, commit: &str, command: &str) -> Result<Attempt> {
        let folder = match room {
            RunRoom::Warm => &self.checks,
            RunRoom::Evidence => &self.evidence,
            RunRoom::Cold => &self.cold,
        };
        if room == RunRoom::Cold && self.cold_commit.lock().await.replace(commit.to_owned()).as_deref() != Some(commit)
        {
            self.cold.discard()?;
        }
        folder.check_out(commit).await?;
        Ok(match folder.furnish().await? {
            Some(failed) => Attempt::SetupFailed(failed),
            None => Attempt::Ran(self.fixtures.shell(command, folder.path()).await?),
        })
    }

    /// Frees the slot, and leaves its folders warm.
    pub fn close(self) {
        self.clear_scratch().ok();
        self.cold.discard().ok();
    }

    /// Removes what is one mission's alone.
    fn clear_scratch(&self) -> Result<()> {
        let temporary =
            [&self.agent, &self.checks, &self.evidence].map(|it| Cell::temporary_folder(&doors::private_to(it.path())));
        temporary.iter().chain([&self.scratch(), &self.private_to_judge()]).try_for_each(|folder| files::remove(folder))
    }

    /// Gives the disk space back. The slot starts cold next time.
    pub fn remove(self) -> Result<()> {
        [&self.agent, &self.checks, &self.evidence, &self.cold].into_iter().try_for_each(Folder::discard)?;
        held::forget_old(self.mirror().folder());
        files::remove(&self.scratch())
    }
}

impl Fixtures {
    fn landmarks(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, String>> {
        self.landmarks.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn rider(&self) -> std::sync::MutexGuard<'_, Option<TaskId>> {
        self.rider.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn variables(&self) -> Vec<(String, String)> {
        let mut variables = self.fittings.variables.clone();
        if let Some(rider) = *self.rider() {
            variables.iter_mut().filter(|(name, _)| name == "TANDEM_TASK").for_each(|it| it.1 = rider.to_string());
        }
        variables
    }

    async fn shell(&self, line: &str, folder: &Path) -> Result<Finished> {
        self.fittings.log.say(&format!("{}{line}", LogStep::COMMAND));
        self.supervise(self.keyless_door_to(folder).shell(line, folder).time_limit(self.fittings.time_limit)).await
    }

    /// A failure that is the sandbox's doing says nothing of the work, so it is this computer's fault.
    async fn supervise(&self, process: Process) -> Result<Finished> {
        let Fittings { log, cancel, .. } = &self.fittings;
        let finished =
            process.cancel(cancel.clone()).run(|_, line| log.say(&format!("{}{line}", LogStep::OUTPUT))).await?;
        let output = log.redact(&finished.output);
        if let Some(refusal) = finished.refusal {
            return Err(Fault::new(format!("{refusal} It said:\n{}", local::words::tail(output.trim(), 400))).into());
        }
        Ok(Finished { output, ..finished })
    }
}

//! What all the missions of one worker on one canvas share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use client::JoinedHost;
use local::sandbox::Sandbox;
use local::{Git, Home, Redactor};
use shared::api::fleet::WorkerStatus;
use shared::api::missions::Assignment;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::allowance::Allowance;
use super::fault::Fitness;
use super::link::Link;
use super::log::MissionLog;
use super::roster::Roster;
use super::sessions::Sessions;
use super::tryout;
use super::workspace::{Checkout, Fittings, Mirror, Slot, Workspace};

/// A file in a canvas's folder that names this computer's checkout.
const CHECKOUT: &str = "checkout";

/// Tells this home's workers where to take hooks, signing and untracked files from, wherever they are started.
pub fn remember_checkout(home: &Home, canvas: &str, checkout: &Path) -> std::io::Result<()> {
    let folder = super::folder(home).join(canvas);
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join(CHECKOUT), checkout.to_string_lossy().as_bytes())
}

pub fn remembered_checkout(home: &Home, canvas: &str) -> Option<PathBuf> {
    let joined = || JoinedHost::load(home).ok()?.filter(|joined| joined.canvas == canvas)?.checkout;
    std::fs::read_to_string(super::folder(home).join(canvas).join(CHECKOUT)).ok().map(PathBuf::from).or_else(joined)
}

/// What every process in a slot is told: what it is `about`, and its ports.
pub fn variables<const N: usize>(
    slot: &Slot,
    allowance: &Allowance,
    about: [(&str, String); N],
) -> Vec<(String, String)> {
    let ports = slot.ports(allowance.first_port());
    let of_slot = [("TANDEM_SLOT", slot.number), ("TANDEM_PORT", *ports.start()), ("TANDEM_PORT_LAST", *ports.end())];
    let all = about.into_iter().chain(of_slot.map(|(name, number)| (name, number.to_string())));
    all.map(|(name, value)| (name.to_owned(), value)).collect()
}

pub struct Workshop {
    pub link: Link,
    pub allowance: Allowance,
    pub roster: Arc<Roster>,
    /// Goes before what it says, where it serves several canvases.
    pub label: String,
    pub fitness: Fitness,
    pub sandbox: Option<Sandbox>,
    /// Held during a fetch, since two slots that begin together would both download the project.
    pub fetching: Mutex<()>,
    home: Home,
    /// Looking over the slots holds each for a moment, and must not push a mission into a cold one.
    choosing: Mutex<()>,
}

impl Workshop {
    pub fn new(home: &Home, link: Link, allowance: Allowance, roster: Arc<Roster>, sandbox: Option<Sandbox>) -> Self {
        let (label, fitness, fetching, choosing) = Default::default();
        Self { link, allowance, roster, label, fitness, sandbox, fetching, home: home.clone(), choosing }
    }

    pub fn status(&self) -> WorkerStatus {
        let mut status = self.roster.status();
        status.capacity.trouble = self.fitness.trouble();
        status
    }

    /// A log that knows the secrets of this worker's environment and accounts.
    pub fn log(&self) -> Arc<MissionLog> {
        let redactor = Redactor::from_environment();
        redactor.learn(self.link.token());
        self.allowance.accounts.iter().for_each(|account| account.teach(&redactor));
        self.roster.key_variables().filter_map(|name| std::env::var(name).ok()).for_each(|key| redactor.learn(&key));
        MissionLog::new(redactor)
    }

    /// A free slot's workspace. The mirror and the checkout are looked for anew, since either may have gone or moved.
    pub async fn workspace(
        &self,
        assignment: &Assignment,
        cancel: CancellationToken,
        log: Arc<MissionLog>,
    ) -> Result<Workspace> {
        let (view, folder) = (&assignment.view, self.canvas_folder());
        let (mirror, checkout) = tokio::try_join!(Mirror::open(folder.clone()), self.checkout(assignment))?;
        let slot = {
            let _choosing = self.choosing.lock().await;
            // What a killed worker left in any slot may be the start of this very task.
            for number in Workspace::slots_in(&folder).into_iter().filter(|n| Workspace::has_unsaved_work(&folder, *n))
            {
                self.open_if_free(&mirror, number, checkout.clone()).await?;
            }
            Slot::take(&super::locks(&self.home))?
        };
        let about = [
            ("TANDEM_TASK", view.subject.to_string()),
            ("TANDEM_GOAL", view.goal.to_string()),
            ("TANDEM_ROLE", view.step.role().map_or_else(|| view.step.to_string(), |role| role.to_string())),
        ];
        let fittings = Fittings {
            copy: view.settings.copy.iter().map(|path| path.as_str().to_owned()).collect(),
            setup: view.settings.setup.as_ref().map(ToString::to_string),
            variables: variables(&slot, &self.allowance, about),
            time_limit: Duration::from_secs(u64::from(view.settings.mission_minutes) * 60),
            cancel,
            log,
            ..self.plain_fittings(checkout)
        };
        Workspace::open(&mirror, slot, fittings).await
    }

    pub fn sessions(&self) -> Sessions {
        Sessions(self.canvas_folder().join("sessions"))
    }

    pub fn has_folders(&self) -> bool {
        !Workspace::slots_in(&self.canvas_folder()).is_empty() || tryout::has_tryouts(&self.home, self.link.code())
    }

    /// Removes the folders that no mission is using.
    pub async fn tidy(&self) -> Result<()> {
        tryout::sweep_tryouts(&self.home, self.link.canvas()).await;
        let _choosing = self.choosing.lock().await;
        for number in Workspace::slots_in(&self.canvas_folder()) {
            let mirror = Mirror::open(self.canvas_folder()).await?;
            self.open_if_free(&mirror, number, None).await?.map(Workspace::remove).transpose()?;
        }
        Ok(())
    }

    /// Opening a workspace saves what a killed worker left in it.
    async fn open_if_free(
        &self,
        mirror: &Mirror,
        number: u16,
        checkout: Option<Checkout>,
    ) -> Result<Option<Workspace>> {
        let Some(slot) = Slot::take_if_free(&super::locks(&self.home), number)? else { return Ok(None) };
        Workspace::open(mirror, slot, self.plain_fittings(checkout)).await.map(Some)
    }

    fn plain_fittings(&self, checkout: Option<Checkout>) -> Fittings {
        Fittings {
            checkout,
            copy: Vec::new(),
            setup: None,
            variables: Vec::new(),
            key_variables: self.roster.key_variables().collect(),
            sandbox: self.sandbox.clone(),
            time_limit: Duration::MAX,
            cancel: CancellationToken::new(),
            log: self.log(),
        }
    }

    /// This computer's checkout of the project: the host's own or, on a teammate's, the one that the worker runs in or
    /// that `tandem join` found. One that has gone is an error, since commits would lack its hooks and its name.
    async fn checkout(&self, assignment: &Assignment) -> Result<Option<Checkout>> {
        let Some(branch) = &assignment.view.branch else { return Ok(None) };
        // A teammate's checkout does not have the branch of a stacked goal's parent.
        let start = assignment.view.trusted.as_ref().unwrap_or(&branch.start);
        let (folder, advice) = match &assignment.repository {
            Some(hosts) if self.link.is_local() => {
                (Some(hosts.into()), format!("Run `tandem init --bind {}` where it is now.", self.link.code()))
            }
            _ if Git::at(".").resolve(start).await.is_ok_and(|found| found.is_some()) => {
                (Some(".".into()), String::new())
            }
            _ => (
                remembered_checkout(&self.home, self.link.code()),
                "Start the worker in it, where it is now.".to_owned(),
            ),
        };
        let Some(folder): Option<PathBuf> = folder else { return Ok(None) };
        anyhow::ensure!(folder.is_dir(), "The repository is no longer at {}. {advice}", folder.display());
        let found = Checkout::find(&folder, Some(&branch.base)).await;
        found.map(Some).with_context(|| format!("The repository at {} cannot be read", folder.display()))
    }

    fn canvas_folder(&self) -> PathBuf {
        super::folder(&self.home).join(self.link.code())
    }
}

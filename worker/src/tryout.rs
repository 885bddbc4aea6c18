//! `tandem try`: a checkout of a task or a goal for a person. Nobody may have read its code, so that runs as a check does.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use client::CanvasClient;
use local::sandbox::Sandbox;
use local::terminal::note;
use local::words::short_commit;
use local::{Failure, Git, Home, Redactor};
use shared::api::git::Triable;
use shared::{GoalState, Subject};
use tokio_util::sync::CancellationToken;

use crate::allowance::Allowance;
use crate::log::MissionLog;
use crate::workshop::{remembered_checkout, variables};
use crate::workspace::{Checkout, Fittings, Mirror, Slot, TriedFolder, Workspace};

/// A prepared checkout, which stays as it is for as long as this is held.
pub struct Tryout {
    pub commit: String,
    folder: TriedFolder,
    _in_use: File,
    /// For its ports.
    _slot: Slot,
}

impl Tryout {
    pub async fn prepare(home: &Home, canvas: &CanvasClient, id: Subject) -> Result<Self> {
        let Triable { goal, commit, branch, tags } = canvas.post(&format!("/git/try/{id}"), &()).await?;
        let (view, allowance) = (canvas.view().await?, Allowance::read(home)?);
        home.create()?;
        let mirror = Mirror::open(crate::folder(home).join(&canvas.code)).await?;
        let slot = spare_slot(home, &mirror)?;
        let start = branch.as_ref().map(|branch| branch.start.as_str());
        let commits = &Vec::from_iter([commit.as_str()].into_iter().chain(start));
        let (tag_ids, token) = (&Vec::from_iter(tags.values().map(String::as_str)), canvas.client.token());
        let (into, number) = (&mirror, slot.number);
        let fetch = |url: String| async move {
            into.fetch(&url, token, number, commits).await?;
            into.fetch_tags(&url, token, tag_ids).await
        };
        canvas.client.transfer(&canvas.code, fetch).await?;
        let mut landmarks = tags;
        if let Some(branch) = &branch {
            let name = |kind| (format!("refs/{kind}/{}", branch.base), branch.start.clone());
            landmarks.extend(["heads", "remotes/origin"].map(name));
        }

        let about = [("TANDEM_TASK", id.to_string()), ("TANDEM_GOAL", goal.to_string()), ("TANDEM_ROLE", "try".into())];
        let checkout = checkout(home, canvas, view.repository.as_deref(), start).await?;
        if checkout.is_none() && !view.settings.copy.is_empty() {
            note("The `copy` files are missing, since this computer has no checkout of the project.");
        }
        let fittings = Fittings {
            copy: view.settings.copy.iter().map(|path| path.as_str().to_owned()).collect(),
            setup: view.settings.setup.as_ref().map(ToString::to_string),
            variables: variables(&slot, &allowance, about),
            ..plain_fittings(home, checkout, Sandbox::find_or_ask(home, &allowance.sandbox)?)?
        };
        let log = fittings.log.clone();
        let folder = TriedFolder::new(&mirror, id, fittings, landmarks);
        let in_use = tokio::select! {
            in_use = bring_up_to_date(&folder, lock(home, canvas, id)?, id, &commit, &log) => in_use,
            _ = tokio::signal::ctrl_c() => Err(Failure::new(format!("Stopped before {id} was prepared.")).into()),
        };
        tell_of_kept(&folder, id);
        Ok(Self { commit, folder, _in_use: in_use?, _slot: slot })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Whether this computer has a sandbox for it.
    pub fn can_confine(&self) -> bool {
        self.folder.door().is_confined()
    }

    /// Runs a program there on this process's input and output, and gives its exit code.
    pub async fn run(&self, program: &Path, args: &[OsString], is_confined: bool) -> Result<i32> {
        let door = if is_confined { self.folder.door() } else { self.folder.door().confined_to(None) };
        // A path is meant from the checkout.
        let full = if program.components().count() > 1 { self.path().join(program) } else { program.to_owned() };
        door.attended(&full, args, self.path()).await.with_context(|| format!("Cannot run {}", program.display()))
    }
}

/// Gives the lock back as one that other tries can share.
async fn bring_up_to_date(
    folder: &TriedFolder,
    lock: File,
    id: Subject,
    commit: &str,
    log: &Arc<MissionLog>,
) -> Result<File> {
    let refused = |why: String| Failure::new(why).code("conflict");
    if lock.try_lock_shared().is_err() {
        let hint = "run this again when it is ready.";
        return Err(refused(format!("Another `tandem try` is preparing {id}.")).hint(hint).into());
    }
    if folder.is_current(commit).await? {
        return Ok(lock);
    }
    lock.unlock()?;
    if lock.try_lock().is_err() {
        let why = format!("The checkout of {id} is out of date, and another `tandem try` is using it.");
        return Err(refused(why).hint("leave that one, then run this again.").into());
    }
    note(format!("Preparing {id} at {}…", short_commit(commit)));
    let refreshed = tokio::select! {
        refreshed = folder.refresh(commit) => refreshed,
        never = log.echo() => match never {},
    };
    log.echo_unsent();
    let refreshed = refreshed?;
    if refreshed.has_carried {
        note("What you changed in this checkout is carried over.");
    }
    if refreshed.failed_setup.is_some() {
        let hint = "send the work back, or change the command with `tandem config set setup COMMAND`.";
        return Err(refused(format!("`setup` failed in {}.", folder.path().display())).hint(hint).into());
    }
    lock.unlock()?;
    lock.lock_shared()?;
    Ok(lock)
}

/// Whether this computer has checkouts to try for a canvas.
pub(crate) fn has_tryouts(home: &Home, code: &str) -> bool {
    !TriedFolder::all_in(&crate::folder(home).join(code)).is_empty()
}

/// Removes the checkouts of goals that have ended or left the board, but for those in use.
pub async fn sweep_tryouts(home: &Home, canvas: &CanvasClient) {
    for id in TriedFolder::all_in(&crate::folder(home).join(&canvas.code)) {
        if let Err(error) = remove_if_ended(home, canvas, id).await {
            note(format!("The checkout in which {id} was tried is left: {error:#}"));
        }
    }
}

async fn remove_if_ended(home: &Home, canvas: &CanvasClient, id: Subject) -> Result<()> {
    let goal = match id {
        Subject::Goal(goal) => canvas.goal(goal).await?,
        Subject::Task(task) => canvas.goal(canvas.task(task).await?.goal).await?,
    };
    let lock = lock(home, canvas, id)?;
    if goal.state == GoalState::Open && !goal.settled || lock.try_lock().is_err() {
        return Ok(());
    }
    let start = goal.branch.as_ref().map(|branch| branch.start.as_str());
    let checkout = checkout(home, canvas, canvas.view().await?.repository.as_deref(), start).await?;
    let fittings = plain_fittings(home, checkout, Sandbox::find(home, &Allowance::read(home)?.sandbox)?)?;
    let mirror = Mirror::open(crate::folder(home).join(&canvas.code)).await?;
    let folder = TriedFolder::new(&mirror, id, fittings, BTreeMap::new());
    folder.remove().await?;
    tell_of_kept(&folder, id);
    Ok(())
}

fn tell_of_kept(folder: &TriedFolder, id: Subject) {
    for place in folder.kept() {
        note(format!(
            "What you changed while trying {id} is not in its checkout now. It is kept in {}",
            place.display()
        ));
    }
}

fn plain_fittings(home: &Home, checkout: Option<Checkout>, sandbox: Option<Sandbox>) -> Result<Fittings> {
    Ok(Fittings {
        checkout,
        copy: Vec::new(),
        setup: None,
        variables: Vec::new(),
        key_variables: crate::key_variables(home)?,
        sandbox,
        time_limit: Duration::MAX,
        cancel: CancellationToken::new(),
        log: MissionLog::new(Redactor::from_environment()),
    })
}

/// The host's own or, on a teammate's computer, the one that this runs in or that `tandem join` found. Another project's
/// would give its `copy` files away.
async fn checkout(
    home: &Home,
    canvas: &CanvasClient,
    hosts: Option<&str>,
    start: Option<&str>,
) -> Result<Option<Checkout>> {
    let folder = match (hosts, start) {
        (Some(hosts), _) if canvas.client.is_local() => Some(PathBuf::from(hosts)),
        _ if let Some(folder) = remembered_checkout(home, &canvas.code) => Some(folder),
        (_, Some(start)) => Git::at(".").resolve(start).await.ok().flatten().map(|_| ".".into()),
        _ => None,
    };
    match folder.filter(|folder| folder.is_dir()) {
        Some(folder) => Checkout::find(&folder, None).await.map(Some),
        None => Ok(None),
    }
}

/// One that has no warm folders, which a mission would miss.
fn spare_slot(home: &Home, mirror: &Mirror) -> Result<Slot> {
    let warm = Workspace::slots_in(mirror.folder());
    let mut cold = (0..u16::MAX).filter(|number| !warm.contains(number));
    cold.find_map(|number| Slot::take_if_free(&crate::locks(home), number).transpose())
        .context("Every slot is taken.")?
}

/// Shared by those who use a checkout, and held alone to change it.
fn lock(home: &Home, canvas: &CanvasClient, id: Subject) -> Result<File> {
    let folder = crate::locks(home).join("tries");
    fs::create_dir_all(&folder)?;
    Ok(File::create(folder.join(format!("{}-{id}.lock", canvas.code)))?)
}

//! All that a job needs before it starts: a server, a canvas, an agent, a reviewer and a worker.

use anyhow::{Result, bail};
use client::{Access, CanvasClient};
use local::terminal::{note, one_line};
use local::words::{count, joined};
use local::{Failure, Git, Repository};
use shared::api::fleet::{WorkerState, WorkerStatus, WorkerView};
use shared::{Command, GoalId, JobOrder, Policy, Reply, ReviewGap, ReviewLevel, Role, Settings, Text, limits};
use worker::Duty;

use super::keyboard::Keyboard;
use super::{Args, first_check};
use crate::Context;
use crate::commands::{init, no_reviewer};
use crate::context::NO_CANVAS;

const FILES_NAMED_MAX: usize = 3;

pub async fn new_job(
    context: &Context,
    args: &Args,
    text: &str,
    keyboard: &mut Keyboard,
) -> Result<(CanvasClient, GoalId)> {
    if text.trim().is_empty() {
        return Err(Failure::usage("The job's text is blank.").hint("say what to do, in quotes.").into());
    }
    limits::fits("text", text, limits::TEXT_BYTES).map_err(Failure::from)?;
    let canvas = find_canvas(context).await?;
    let view = canvas.view().await?;
    let here = context.repository.as_ref();
    let here = here.filter(|it| canvas.client.is_local() && view.repository.as_deref() == it.main.to_str());
    if let Some(repository) = here
        && Git::at(&repository.checkout).resolve("HEAD").await?.is_none()
    {
        let failure = Failure::new("This branch has no commit for the job to start from.");
        return Err(failure.hint("commit what is here, or run `git commit --allow-empty -m Start`.").into());
    }

    let review = choose_review(context, &canvas, args.review, &view.settings, keyboard.is_there()).await?;
    ensure_worker(context, &canvas).await?;
    let (proof, base) = match here {
        Some(repository) => {
            let interrupted = worker::on_signals(true)?;
            let offer = first_check::offer(context, &canvas, repository, &view.settings, args, keyboard);
            let stopped = || Failure::new("Stopped before the job had started.").exit(130);
            let proof = interrupted.run_until_cancelled(offer).await.ok_or_else(stopped)??;
            (proof, branch_of_worktree(repository).await?.filter(|_| view.settings.base.is_none()))
        }
        None => (None, None),
    };

    let check = args.check.clone().or(proof).map(Text::from);
    // Its worker is started from here, with this terminal's PATH and keys.
    let job = JobOrder { text: text.into(), check, review, base, start_worker: false };
    let Reply::Planned { goal, warnings, .. } = canvas.command(Command::NewJob(job)).await? else {
        bail!("The server did not answer with a job.")
    };
    warnings.iter().for_each(note);
    if let Some(repository) = context.repository.as_ref().filter(|_| !context.json) {
        mention_uncommitted(repository).await;
    }
    Ok((canvas, goal))
}

async fn find_canvas(context: &Context) -> Result<CanvasClient> {
    // A person's credential comes first, so that an agent's shell starts nothing.
    context.client(Access::Person).await?;
    match context.canvas(Access::Person).await {
        Err(error) if Failure::is(&error, NO_CANVAS) && context.repository.is_some() => {
            let (canvas, is_new) =
                init::find_or_create(context, &context.own_client(Access::Agent).await?, None).await?;
            if is_new && !context.json {
                note(init::describe(&canvas, true));
            }
            context.canvas(Access::Person).await
        }
        canvas => canvas,
    }
}

/// Whether it would take a new job at once.
fn has_room(worker: &WorkerView) -> bool {
    worker.status.capacity.roles.contains(&Role::Producer) && worker.missions.len() < worker.status.slots as usize
}

/// The workers that the job can count on: those that are connected, and the one that would be started for it.
async fn foreseen_fleet(context: &Context, canvas: &CanvasClient) -> Result<Vec<WorkerStatus>> {
    let workers: Vec<WorkerView> = canvas.get("/workers").await?;
    let own = match workers.iter().any(has_room) {
        true => None,
        false => unless_others_serve(worker::foreseen_status(&context.home), &workers)?,
    };
    Ok(workers.into_iter().map(|worker| worker.status).chain(own).collect())
}

/// This computer needs no agent of its own where a connected worker has one.
fn unless_others_serve<T>(own: Result<T>, workers: &[WorkerView]) -> Result<Option<T>> {
    let serves = |worker: &WorkerView| !worker.status.accounts.is_empty() && worker.state != WorkerState::Stopped;
    match own {
        Err(_) if workers.iter().any(serves) => Ok(None),
        own => own.map(Some),
    }
}

async fn choose_review(
    context: &Context,
    canvas: &CanvasClient,
    flag: Option<ReviewLevel>,
    settings: &Settings,
    may_ask: bool,
) -> Result<Option<ReviewLevel>> {
    let fleet = foreseen_fleet(context, canvas).await?;
    let Some(gap) = ReviewGap::of(&Policy::of_job(settings, flag), &fleet.iter().collect::<Vec<_>>()) else {
        return Ok(flag);
    };
    match flag.or(settings.review) {
        Some(_) => {
            note(format!("warning: {gap} The job will wait for a reviewer."));
            Ok(flag)
        }
        None if may_ask => no_reviewer::ask(context, canvas, &gap).await.map(Some),
        None => {
            let failure = Failure::new(format!("{gap} Nothing was started.")).code("needs_you");
            Err(failure.hint(no_reviewer::advice(&gap)).into())
        }
    }
}

/// Leaves a worker running that outlives this terminal.
pub async fn ensure_worker(context: &Context, canvas: &CanvasClient) -> Result<()> {
    let workers: Vec<WorkerView> = canvas.get("/workers").await?;
    if workers.iter().any(has_room) {
        return Ok(());
    }
    if worker::foreseen_status(&context.home).is_ok_and(|new| workers.iter().any(|old| gains_by_restart(old, &new))) {
        unless_others_serve(worker::restart_background(&context.home, canvas).await, &workers)?;
    }
    let started = unless_others_serve(worker::ensure_background(&context.home, canvas, Duty::Agents).await, &workers)?;
    if started.is_some() && workers.is_empty() && !context.json {
        let accounts = worker::foreseen_status(&context.home).map(|it| it.accounts).unwrap_or_default();
        let agents = joined(accounts.iter().map(|account| &account.name));
        note(format!("A worker runs in the background, with {agents}, until `tandem stop`."));
    }
    Ok(())
}

/// Only a new worker tries an account again that was refused, as before a login, or reads a cap that was raised.
fn gains_by_restart(old: &WorkerView, new: &WorkerStatus) -> bool {
    old.status.capacity.computer == new.capacity.computer
        && (old.state == WorkerState::Stopped || old.state == WorkerState::Capped && !new.is_capped())
}

/// The server knows only what the main checkout is on.
async fn branch_of_worktree(repository: &Repository) -> Result<Option<String>> {
    if repository.checkout == repository.main {
        return Ok(None);
    }
    Ok(Git::at(&repository.checkout).ask(&["symbolic-ref", "--quiet", "--short", "HEAD"]).await?)
}

async fn mention_uncommitted(repository: &Repository) {
    let status = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"];
    let entries = Git::at(&repository.checkout).list(&status).await.unwrap_or_default();
    let mut files: Vec<String> = entries.iter().filter_map(|entry| entry.get(3..)).map(one_line).collect();
    if files.len() > FILES_NAMED_MAX {
        let more = files.split_off(FILES_NAMED_MAX).len();
        files.push(format!("and {}", count(more, "other")));
    }
    if !files.is_empty() {
        note(format!("The job starts from the last commit, without your uncommitted changes to {}.", joined(files)));
    }
}

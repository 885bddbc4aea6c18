use client::{Access, CanvasClient};
use local::Failure;
use local::own_process::POLL;
use local::terminal::note;
use local::words::{joined, name, short_commit};
use shared::api::fleet::WorkerView;
use shared::api::{EventFilter, EventPage};
use shared::view::{Ask, GoalView, InboxItem};
use shared::{Command, Delivery, GoalId, GoalState, Role, Ruling, StackWait};

use super::step_in::as_worker;
use crate::Context;

/// How many clashes with the base one command sees through. Each costs a mission.
pub(super) const FIXES_MAX: u8 = 3;

/// Deliver a finished goal, and wait until that is done
///
/// It brings in the base branch, and checks the result in this shell's environment unless those files have passed. Then
/// it merges, pushes or opens a pull request, as the `delivery` setting says. For a goal that was pushed already, it
/// looks whether the remote has merged it.
#[derive(clap::Args)]
pub struct Args {
    /// A goal such as G-3
    goal: GoalId,
    /// Refuse unless this is still the `digest` of `show --json`
    #[arg(long, value_name = "DIGEST")]
    shown: Option<String>,
    /// Push an unchanged goal again, with the newest base brought in
    #[arg(long)]
    again: bool,
    /// Run the checks and the proofs even where they have passed on the same files
    #[arg(long)]
    recheck: bool,
    /// Return at once. The merge goes on in the server, or on a connected worker
    #[arg(long)]
    no_wait: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (canvas, id) = (context.canvas(Access::Person).await?, args.goal);
    let mut goal = canvas.goal(id).await?;
    // Nothing polls the remote, where the goal beneath may have been merged.
    if let Some(StackWait::Merged(parent)) = goal.waits_for
        && canvas.goal(parent).await?.published
    {
        canvas.post::<GoalView>(&format!("/git/upstream/{parent}"), &()).await?;
    }
    if matches!(goal.delivery, Some(Delivery::Published { .. })) {
        goal = canvas.post(&format!("/git/upstream/{id}"), &()).await?;
    }
    if goal.state != GoalState::Merged && (args.again || args.recheck || !goal.published) {
        if args.recheck {
            canvas.command(Command::Recheck { id }).await?;
        }
        goal = match as_worker(context, &canvas).ok().filter(|_| !args.no_wait) {
            Some(worker) => {
                let merging = async {
                    await_own_worker(&canvas, id).await?;
                    merge(&canvas, &args, !context.json).await
                };
                let stopped = || {
                    Failure::new(format!("Stopped before {id} was merged.")).hint(format!(
                        "a merge that was asked for goes on in the background. `tandem show {id}` says how far it is."
                    ))
                };
                worker::deliver_during(&context.home, worker, id, merging).await?.ok_or_else(stopped)?
            }
            None => merge(&canvas, &args, !context.json).await?,
        };
    }
    crate::trying::sweep(context, &canvas).await;
    context.print(&goal, || outcome(&goal))
}

/// Once the server knows of this command's worker, it offers the delivery to no other.
async fn await_own_worker(canvas: &CanvasClient, id: GoalId) -> anyhow::Result<()> {
    let is_own = |worker: &WorkerView| worker.status.capacity.only_deliver == Some(id);
    while !canvas.get::<Vec<WorkerView>>("/workers").await?.iter().any(is_own) {
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}

async fn merge(canvas: &CanvasClient, args: &Args, narrate: bool) -> anyhow::Result<GoalView> {
    canvas.command(Command::Merge(Ruling { shown: args.shown.clone(), ..Ruling::on(args.goal) })).await?;
    if args.no_wait { canvas.goal(args.goal).await } else { wait(canvas, args, narrate).await }
}

async fn wait(canvas: &CanvasClient, args: &Args, narrate: bool) -> anyhow::Result<GoalView> {
    let id = args.goal;
    let mut filter =
        EventFilter { subject: Some(id.into()), newest_first: true, limit: Some(1), ..EventFilter::default() };
    // Someone who named what they saw has not seen a fix, so it is theirs to merge again.
    let (mut said, mut fixes_left) = (String::new(), if args.shown.is_none() { FIXES_MAX } else { 0 });
    loop {
        let page: EventPage = canvas.query("/events", &filter).await?;
        (filter.after, filter.wait) = (Some(page.seq), Some(20));
        let goal = canvas.goal(id).await?;
        let doing = match (&goal.delivery, &goal.need) {
            (Some(Delivery::Landed { .. } | Delivery::Published { .. }), _) => return Ok(goal),
            (_, Some(need)) => {
                return Err(Failure::new(format!("{id} was not merged. {}", need.detail)).code("conflict").into());
            }
            (None, _) if let Some(task) = goal.broken.first() => {
                let failure = Failure::new(format!("{id} was not merged. The proof of {task} is broken."));
                return Err(failure
                    .code("conflict")
                    .hint("`tandem inbox` shows how it fails, and what you can do.")
                    .into());
            }
            (Some(Delivery::Requested), _) if goal.counts.open() == 0 => {
                "Bringing in the base and running the checks…".to_owned()
            }
            (Some(Delivery::Prepared { .. }), _) => "Delivering…".to_owned(),
            (None, _) if goal.mergeable && fixes_left > 0 => {
                fixes_left -= 1;
                canvas.command(Command::Merge(Ruling::on(id))).await?;
                continue;
            }
            (None, _) if goal.mergeable => {
                let why =
                    if args.shown.is_some() { "has changed since you saw it" } else { "keeps clashing with its base" };
                let failure = Failure::new(format!("{id} {why}, and is not merged.")).code("conflict");
                return Err(failure.hint(format!("see `tandem show {id}`, then merge again.")).into());
            }
            _ => fixing(canvas, &goal).await?,
        };
        if narrate && doing != said {
            note(&doing);
            said = doing;
        }
    }
}

/// A clash with the base has become a task, after which the goal is judged again. That is worth waiting for only if a
/// worker can take it.
async fn fixing(canvas: &CanvasClient, goal: &GoalView) -> anyhow::Result<String> {
    let id = goal.id;
    let stop = |message: String, hint: &str| Err(Failure::new(message).code("conflict").hint(hint).into());
    if goal.state != GoalState::Open {
        return stop(format!("{id} was {} before it could be merged.", name(&goal.state)), "see `tandem inbox`.");
    }
    let mut open = canvas.tasks(None, Some(id)).await?;
    open.retain(|task| task.state.is_open());
    let (awaited, role) = match goal.hurdle.and_then(|hurdle| Some((hurdle, hurdle.step()?.role()?))) {
        _ if goal.counts.open() > 0 => {
            (joined(open.iter().map(|task| format!("{} ({})", task.id, task.spec.title))), Some(Role::Producer))
        }
        _ if goal.planning => ("its plan".to_owned(), Some(Role::Planner)),
        Some((hurdle, role)) => (format!("its {}", name(&hurdle)), Some(role)),
        None => ("you".to_owned(), None),
    };
    let message = format!("{id} is not merged yet. It waits for {awaited}.");
    if !goal.running {
        return stop(message, "have your agent take that from the queue, and merge again when it is done.");
    }
    let holds_up = |item: &InboxItem| {
        item.goal == id
            && !matches!(
                item.ask,
                Ask::Merge | Ask::Flag { .. } | Ask::Issue { .. } | Ask::Rule { .. } | Ask::SchedulePaused { .. }
            )
    };
    let waits_for_person = canvas.inbox().await?.iter().any(holds_up);
    let Some(role) = role.filter(|_| !waits_for_person && goal.paused.is_none()) else {
        return stop(message, "see `tandem inbox`.");
    };
    let workers: Vec<WorkerView> = canvas.get("/workers").await?;
    if !workers.iter().any(|worker| worker.status.capacity.roles.contains(&role)) {
        return stop(message, "start `tandem worker`, and merge again when that is done.");
    }
    Ok(format!("Waiting for {awaited}…"))
}

pub(super) fn outcome(goal: &GoalView) -> String {
    let (id, base) = (goal.id, goal.branch.as_ref().map_or("its base", |branch| &branch.base));
    match (&goal.delivery, goal.pull_request.as_ref().filter(|pull| pull.open)) {
        (Some(Delivery::Landed { commit }), _) => format!("{id} is merged into {base} as {}.", short_commit(commit)),
        (Some(Delivery::Published { .. }), Some(pull)) => format!("{id} waits in a pull request: {}", pull.url),
        (Some(Delivery::Published { .. }), None) => {
            format!(
                "{id} is pushed as {}. Merge it into {base} there; Tandem notices at the next fetch, or at `tandem merge {id}`.",
                id.branch()
            )
        }
        _ => format!("{id} is being merged. `tandem show {id}` says how far that is."),
    }
}

use anyhow::{Context as _, bail};
use client::{Access, CanvasClient};
use jiff::tz::TimeZone;
use local::Failure;
use local::terminal::note;
use shared::api::ScheduleView;
use shared::api::fleet::WorkerView;
use shared::{Command, Cost, Policy, Reply, ScheduleAction, ScheduleId, ScheduleTerms};

use super::goal::BriefFlags;
use super::policy_flags::PolicyFlags;
use super::{no_reviewer, no_worker};
use crate::Context;
use crate::output::Sheet;

/// Have a goal recur
///
/// Each run is a new goal, whose plan goes through its gate. None starts while the last is open.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a schedule
    Add(Box<Addition>),
    /// List the schedules with their next runs
    List,
    /// Start a run now
    Run(Named),
    /// Start no runs until it is resumed
    Pause(Named),
    /// Go on with the next run that is due
    Resume(Named),
    /// Remove a schedule. A goal of it that is open stays
    Remove(Named),
}

#[derive(clap::Args)]
struct Named {
    /// A schedule such as S-1
    id: ScheduleId,
}

#[derive(clap::Args)]
struct Addition {
    /// Minute, hour, day, month and weekday, in quotes: '0 6 * * 1' is Mondays at 06:00
    cron: String,
    /// What you want. Every mission gets it verbatim; `-` reads it from stdin
    text: String,
    /// A time zone such as Europe/Berlin [default: this computer's]
    #[arg(long, value_name = "NAME")]
    zone: Option<String>,
    #[command(flatten)]
    brief: BriefFlags,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (Named { id }, action) = match args.action.unwrap_or(Action::List) {
        Action::List => {
            let schedules: Vec<ScheduleView> = context.canvas(Access::Agent).await?.get("/schedules").await?;
            return context.print(&schedules, || match &schedules[..] {
                [] => "There are no schedules. Add one with `tandem schedule add '0 6 * * 1' TEXT`.".to_owned(),
                schedules => schedules.iter().map(sheet).collect::<Vec<_>>().join("\n\n"),
            });
        }
        Action::Add(addition) => return add(*addition, context).await,
        Action::Run(named) => (named, ScheduleAction::Run),
        Action::Pause(named) => (named, ScheduleAction::Pause),
        Action::Resume(named) => (named, ScheduleAction::Resume),
        Action::Remove(named) => (named, ScheduleAction::Remove),
    };
    let canvas = context.canvas(Access::Person).await?;
    canvas.command(Command::SteerSchedule { id, action }).await?;
    if action == ScheduleAction::Remove {
        return context.print(&serde_json::json!({ "removed": id }), || format!("Removed {id}."));
    }
    show(context, &canvas, id).await
}

async fn add(Addition { cron, text, zone, brief, policy: flags }: Addition, context: &Context) -> anyhow::Result<()> {
    let zone = zone.map_or_else(own_zone, Ok)?;
    let text = if text == "-" { std::io::read_to_string(std::io::stdin())? } else { text };
    let canvas = context.canvas(Access::Person).await?;
    let settings = canvas.view().await?.settings;
    let policy = flags.applied_to(Policy::of_new_goal(&settings, true));
    let policy = Some(no_reviewer::settle(context, &canvas, policy, flags.review.or(settings.review)).await?);
    let (title, brief) = (brief.title().unwrap_or_default(), brief.revise(Some(&text), Default::default()));
    let reply = canvas.command(Command::AddSchedule(ScheduleTerms { cron, zone, title, brief, policy })).await?;
    let Reply::Scheduled { schedule } = reply else { bail!("The server did not answer with a schedule.") };
    show(context, &canvas, schedule).await
}

/// A computer with no zone at all keeps UTC.
fn own_zone() -> Result<String, Failure> {
    let zone = TimeZone::try_system().unwrap_or(TimeZone::UTC);
    let nameless =
        || Failure::usage("This computer's time zone has no name.").hint("pass --zone, such as Europe/Berlin.");
    zone.iana_name().map(str::to_owned).ok_or_else(nameless)
}

async fn show(context: &Context, canvas: &CanvasClient, id: ScheduleId) -> anyhow::Result<()> {
    let schedules: Vec<ScheduleView> = canvas.get("/schedules").await?;
    let schedule = schedules.iter().find(|it| it.id == id).with_context(|| format!("{id} has just been removed."))?;
    context.print(schedule, || sheet(schedule))?;
    let is_unattended = canvas.get::<Vec<WorkerView>>("/workers").await.is_ok_and(|workers| workers.is_empty());
    if is_unattended && schedule.paused.is_none() && !context.json {
        note(format!("No worker is connected, and a run waits for one. {}", no_worker::START_ONE));
    }
    Ok(())
}

fn sheet(schedule: &ScheduleView) -> String {
    let ScheduleView { id, terms, standing, when, next, .. } = schedule;
    let budget = terms.policy.as_ref().and_then(|policy| policy.budget_cents);
    Sheet::new(format!("{id}  {}", terms.title))
        .field("When", format!("{when}: {}", terms.cron))
        .list("Next", next.iter().map(|due| &due.local))
        .list("Budget", budget.map(|cents| format!("{} a run", Cost::of_cents(cents))))
        .field("State", standing)
        .to_string()
}

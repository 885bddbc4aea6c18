use client::{Access, CanvasClient};
use local::Failure;
use local::terminal::{note, say};
use shared::api::missions::{LogLines, LogQuery, Paper};
use shared::{LeaseId, Subject};

use crate::Context;
use crate::output::steps;

/// Follow a mission's steps, or print what it was given and what it said
#[derive(clap::Args)]
pub struct Args {
    /// A lease such as L0-12, or a task or a goal for its latest mission with a model
    id: String,
    /// Print the log's lines as they are stored, with all that the checks printed
    #[arg(long, conflicts_with_all = ["input", "transcript"])]
    raw: bool,
    /// Print its exact input
    #[arg(long)]
    input: bool,
    /// Print its raw transcript
    #[arg(long, conflicts_with = "input")]
    transcript: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Person).await?;
    let lease = match args.id.parse() {
        Ok(lease) => lease,
        Err(_) => {
            latest(&canvas, args.id.parse().map_err(|_| Failure::usage("Name a lease, a task or a goal."))?).await?
        }
    };
    if args.input || args.transcript {
        let paper: Paper =
            canvas.get(&format!("/missions/{lease}/{}", if args.input { "input" } else { "transcript" })).await?;
        return context.print(&paper, || &paper.text);
    }
    let mut log = LogLines { live: true, ..LogLines::default() };
    while log.live {
        let more: LogLines =
            canvas.query(&format!("/missions/{lease}/log"), &LogQuery { from: log.lines.len() as u64 }).await?;
        let shown = |line: &String| if args.raw { Some(line.clone()) } else { steps::line(line) };
        more.lines.iter().filter(|_| !context.json).filter_map(shown).for_each(say);
        log.lines.extend(more.lines);
        log.live = more.live;
    }
    if !args.raw && !context.json && log.lines.iter().any(|line| steps::line(line).is_none()) {
        note(format!("To see what the commands printed: tandem mission {lease} --raw"));
    }
    context.print(&log, || "")
}

async fn latest(canvas: &CanvasClient, subject: Subject) -> anyhow::Result<LeaseId> {
    let (hold, history) = match subject {
        Subject::Task(id) => canvas.task(id).await.map(|task| (task.hold, task.history))?,
        Subject::Goal(id) => canvas.goal(id).await.map(|goal| (goal.hold, goal.history))?,
    };
    let ended = history
        .and_then(|trail| trail.missions.iter().rfind(|mission| mission.input.is_some()).map(|mission| mission.lease));
    let none = || {
        let hint = format!("`tandem show {subject}` says what it waits for.");
        Failure::new(format!("No worker has launched a model for {subject} yet.")).hint(hint)
    };
    Ok(hold.and_then(|hold| hold.mission).or(ended).ok_or_else(none)?)
}

//! `tandem do`. The job is the server's and the workers', so this only starts it, narrates it and asks its questions.

mod first_check;
mod follow;
mod keyboard;
mod narrator;
mod question;
mod sight;
mod start;

use anyhow::Result;
use client::{Access, CanvasClient};
use local::Failure;
use local::terminal::{can_listen, note, say_json};
use serde_json::json;
use shared::{GoalId, GoalState, ReviewLevel, Subject};

use self::follow::{Follower, JobEnding};
use self::keyboard::Keyboard;
use super::policy_flags::review_level;
use crate::Context;

/// How much of the end of a failed check's output is shown.
const OUTPUT_BYTES_MAX: usize = 1_500;

/// Have one small job done, from your words to a merge
///
/// It starts what it needs, and shows the agent at work. A line that you type is a message to the agent. Then it shows
/// the diff and its evidence, and asks: merge, change, try or drop. Ctrl-C leaves the job running.
///
/// It exits 1 if the job needs you and there is no terminal.
#[derive(clap::Args)]
pub struct Args {
    /// What to do, or a GitHub issue's address; `-` reads it from stdin. A job's id, such as G-3, returns to it [default: the open job]
    text: Option<String>,
    /// A command that fails now and passes once the job is done, and so proves it
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// Who passes the work [default: the `review` setting, or else one]
    #[arg(long, value_name = "LEVEL", value_parser = review_level())]
    review: Option<ReviewLevel>,
    /// Merge without asking, once the checks and the review pass
    #[arg(long, short)]
    yes: bool,
}

pub async fn run(mut args: Args, context: &Context) -> Result<()> {
    if args.text.as_deref() == Some("-") {
        args.text = Some(std::io::read_to_string(std::io::stdin())?);
    }
    let mut keyboard = Keyboard::new(!context.json && can_listen());
    let (canvas, goal, is_new) = match args.text.as_deref().map(|text| (text, id_in(text))) {
        Some((text, None)) => {
            let (canvas, goal) = start::new_job(context, &args, text, &mut keyboard).await?;
            (canvas, goal, true)
        }
        named => {
            let (canvas, goal) = find(context, &args, named.and_then(|(_, id)| id)).await?;
            (canvas, goal, false)
        }
    };
    let interrupted = worker::on_signals(true)?;
    let mut follower = Follower::new(context, &canvas, goal, keyboard, args.yes);
    let ending = interrupted.run_until_cancelled(follower.follow(is_new)).await.unwrap_or(Ok(JobEnding::Interrupted));
    let back = way_back(context, &canvas, goal, args.yes);
    match ending {
        Ok(ending) => report(context, &canvas, goal, ending, &back).await,
        Err(error) => {
            let failure = Failure::of(&error);
            let hint = failure.hint.as_ref().map(|hint| format!("{hint} ")).unwrap_or_default();
            Err(failure.hint(format!("{hint}The job is kept: `{back}` returns to it.")).into())
        }
    }
}

/// A bare number is a text, such as 404.
fn id_in(text: &str) -> Option<Subject> {
    text.trim().parse().ok().filter(|id: &Subject| id.to_string().eq_ignore_ascii_case(text.trim()))
}

/// The job to return to.
async fn find(context: &Context, args: &Args, id: Option<Subject>) -> Result<(CanvasClient, GoalId)> {
    let say_what = || Failure::usage("Say what to do.").hint("write it like `tandem do 'fix the flaky date test'`.");
    if args.check.is_some() || args.review.is_some() {
        let Some(id) = id else { return Err(say_what().into()) };
        let hint =
            format!("`tandem amend --check` and `tandem run --review` change them, and `tandem do {id}` returns.");
        return Err(Failure::usage("--check and --review are for a new job.").hint(hint).into());
    }
    let canvas = match context.canvas(Access::Person).await {
        Err(error) if id.is_none() && Failure::is(&error, crate::context::NO_CANVAS) => return Err(say_what().into()),
        canvas => canvas?,
    };
    let goal = match id {
        Some(Subject::Goal(id)) => canvas.goal(id).await?,
        Some(Subject::Task(id)) => canvas.goal(canvas.task(id).await?.goal).await?,
        None => {
            let mut open = canvas.goals().await?;
            open.retain(|goal| goal.job && goal.state == GoalState::Open);
            if open.len() > 1 {
                let list = crate::output::goal::table(&open);
                let failure = Failure::usage(format!("Several jobs are open.\n{list}"));
                return Err(failure.hint(format!("name one, as in `tandem do {}`.", open[0].id)).into());
            }
            open.pop().ok_or_else(say_what)?
        }
    };
    if !goal.job {
        let failure = Failure::new(format!("{} is a goal with a plan, and no job.", goal.id));
        return Err(failure.hint(format!("`tandem show {}` says where it stands.", goal.id)).into());
    }
    if goal.state == GoalState::Open && goal.counts.open() > 0 {
        // It may only need an answer, which takes no agent.
        let _ = start::ensure_worker(context, &canvas).await;
    }
    Ok((canvas, goal.id))
}

fn way_back(context: &Context, canvas: &CanvasClient, goal: GoalId, yes: bool) -> String {
    let named = if context.code.is_some() { format!(" --canvas {}", canvas.code) } else { String::new() };
    format!("tandem do {goal}{named}{}", if yes { " --yes" } else { "" })
}

async fn report(context: &Context, canvas: &CanvasClient, id: GoalId, ending: JobEnding, back: &str) -> Result<()> {
    let (outcome, sight, failure) = match ending {
        JobEnding::Interrupted | JobEnding::Left => {
            let left = format!("{id} goes on without this terminal. `{back}` returns to it.");
            if context.json {
                say_json(&json!({"goal": id, "outcome": "left", "return": back}))?;
            } else {
                note(format!("\n{left}"));
            }
            if matches!(ending, JobEnding::Interrupted) {
                // The shell's own code for it, which stops a script or a loop.
                std::process::exit(130);
            }
            return Ok(());
        }
        JobEnding::NeedsPerson(sight, what) => {
            let failure = Failure::new(format!("{id} needs you. {what}")).code("needs_you");
            ("needs_you", sight, Some(failure.hint(format!("`{back}` at a terminal asks you, and so does the board."))))
        }
        JobEnding::Over { sight, is_as_asked } => {
            crate::trying::sweep(context, canvas).await;
            let (outcome, said) = match sight.goal.state {
                GoalState::Merged => ("merged", super::merge::outcome(&sight.goal)),
                GoalState::Open => ("published", super::merge::outcome(&sight.goal)),
                GoalState::Closed => ("closed", format!("{id} is closed, and nothing was merged.")),
                GoalState::Cancelled => ("dropped", format!("{id} is dropped, and nothing was merged.")),
            };
            let is_success = is_as_asked || matches!(outcome, "merged" | "published");
            if is_success && !context.json {
                local::terminal::say(&said);
            }
            (outcome, sight, (!is_success).then(|| Failure::new(said).code("conflict")))
        }
    };
    if context.json {
        let closeout = canvas.closeout(id).await?;
        let task = sight.tasks.first().map(|task| task.id);
        say_json(&json!({"goal": id, "task": task, "outcome": outcome, "inbox": sight.items, "closeout": closeout}))?;
    }
    failure.map_or(Ok(()), |failure| Err(failure.into()))
}

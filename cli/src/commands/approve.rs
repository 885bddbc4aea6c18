use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::bail;
use client::{Access, CanvasClient};
use local::terminal::note;
use local::{Failure, terminal, words};
use serde_json::json;
use shared::view::{GoalView, PlanAccount};
use shared::{Command, Reply, Seen, StateName, Subject};

use super::no_worker;
use crate::Context;
use crate::output::{Sheet, goal, task};

/// Let proposed tasks into the queue
///
/// At a terminal it shows the tasks and what they assume, and asks. The approval then holds only for the revisions
/// that were shown. To have a plan revised, use `tandem send-back`.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    proposals: Proposals,
}

#[derive(clap::Args)]
pub(super) struct Proposals {
    /// Tasks such as TDM-7. A goal such as G-3 stands for its proposed tasks
    #[arg(required = true, value_name = "ID")]
    ids: Vec<Subject>,
    /// Refuse unless the task, or the goal's plan, is still at this revision
    #[arg(long)]
    revision: Option<String>,
}

impl Proposals {
    pub(super) fn seen(self) -> Result<Vec<Seen>, Failure> {
        if self.revision.is_some() && self.ids.len() > 1 {
            return Err(
                Failure::usage("A revision belongs to one task or goal.").hint("name only one with --revision.")
            );
        }
        Ok(self.ids.into_iter().map(|id| Seen { id, revision: self.revision.clone(), assumed: None }).collect())
    }
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let mut tasks = args.proposals.seen()?;
    let canvas = context.canvas(Access::Person).await?;
    if canvas.client.relies_on_terminal() {
        let (shown, count) = show(&canvas, tasks).await?;
        let nothing = || Failure::new("Nothing was approved.");
        if count == 0 {
            no_worker::mention(context, &canvas).await;
            return Err(nothing().code("conflict").hint("`tandem inbox` shows what waits for you.").into());
        }
        anyhow::ensure!(
            terminal::confirm(&format!("Approve {}?", words::count(count, "task")))?,
            nothing().code("declined").hint("`tandem send-back GOAL --reason …` has the plan revised.")
        );
        tasks = shown;
    } else if !context.json {
        for seen in &tasks {
            if let Subject::Goal(id) = seen.id {
                explain(&canvas.goal(id).await?);
            }
        }
    }
    print_affected(context, "Approved", canvas.command(Command::Approve { tasks, run: None }).await?)?;
    no_worker::mention(context, &canvas).await;
    Ok(())
}

/// Shows what is proposed. Gives the subjects that have any, each bound to what was shown, and the number of tasks.
async fn show(canvas: &CanvasClient, subjects: Vec<Seen>) -> anyhow::Result<(Vec<Seen>, usize)> {
    let (mut shown, mut count, mut goals) = (Vec::new(), 0, BTreeMap::new());
    for Seen { id: subject, revision: named, .. } in subjects {
        let (revision, assumed, tasks) = match subject {
            Subject::Task(id) => {
                let task = canvas.task(id).await?;
                if task.state != StateName::Proposed {
                    let is_ended = matches!(task.state, StateName::Rejected | StateName::Cancelled);
                    let undo = if is_ended { format!(" `tandem undo {id}` takes that back.") } else { String::new() };
                    note(format!("{id} is not proposed. Its state is: {}.{undo}", words::name(&task.state)));
                    continue;
                }
                if let Entry::Vacant(place) = goals.entry(task.goal) {
                    place.insert(canvas.goal(task.goal).await?);
                }
                (task.revision.clone(), Some(goals[&task.goal].plan.assumed.clone()), vec![task])
            }
            // The revision is read first, so a task that changes meanwhile makes the approval fail.
            Subject::Goal(id) => {
                let goal = canvas.goal(id).await?;
                let Some(revision) = goal.revision.clone() else {
                    note(format!("{id} has no proposed task. It is {}.", goal::situation(&goal)));
                    continue;
                };
                note(format!("{}\n", goal::brief(&goal)));
                goals.insert(id, goal);
                (revision, None, canvas.tasks(Some(StateName::Proposed), Some(id)).await?)
            }
        };
        shown.push(Seen { id: subject, revision: named.or(Some(revision)), assumed });
        show_tasks(canvas, &tasks).await?;
        count += tasks.len();
    }
    goals.values().for_each(explain);
    Ok((shown, count))
}

fn explain(goal: &GoalView) {
    if goal.counts.proposed > 0 && goal.plan != PlanAccount::default() {
        note(format!("{}\n", goal::with_plan(Sheet::new(format!("The plan of {}", goal.id)), &goal.plan, true)));
    }
}

/// A check is shown as one only where a worker can run it.
async fn show_tasks(canvas: &CanvasClient, tasks: &[shared::view::TaskView]) -> anyhow::Result<()> {
    let has_checks = tasks.iter().any(|task| task.spec.check.is_some());
    let obstacle: Option<String> = if has_checks { canvas.get("/git/obstacle").await? } else { None };
    for mut view in tasks.iter().cloned() {
        let idle = view.spec.check.take_if(|_| obstacle.is_some());
        note(format!("{}\n", task::proposal(&view).field("Will not run", words::optional(idle))));
    }
    let provable = || shared::view::provable(tasks.iter().map(|task| &task.spec));
    note(format!("{}\n", obstacle.map_or_else(provable, |why| format!("No check can run here. {why}"))));
    Ok(())
}

pub(super) fn print_affected(context: &Context, verb: &str, reply: Reply) -> anyhow::Result<()> {
    const NAMED_MAX: usize = 12;
    let Reply::Affected { tasks, summary, warnings } = reply else {
        bail!("The server answered {reply:?}, not a list of tasks.")
    };
    let mut result = json!({"tasks": tasks});
    if !warnings.is_empty() {
        result["warnings"] = json!(warnings);
    }
    context.print(&result, || {
        let done = summary.unwrap_or_else(|| match tasks.len() {
            0 => "There was nothing left to change.".into(),
            1..=NAMED_MAX => format!("{verb} {}.", words::joined(&tasks)),
            many => format!("{verb} {many} tasks."),
        });
        [done].into_iter().chain(warnings).collect::<Vec<_>>().join("\n")
    })
}

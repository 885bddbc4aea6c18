use client::Access;
use local::Failure;
use local::terminal::{self, note};
use shared::{Command, Need, Ruling, Subject};

use super::no_worker;
use super::ruling::view_and_line;
use crate::Context;
use crate::output::{Sheet, inbox};

/// Answer an agent's question, and let the work go on
#[derive(clap::Args)]
pub struct Args {
    /// The task or goal that asked
    id: Subject,
    /// An option's number, or your own words, which the agent gets verbatim. Without it, a terminal shows the question
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: Option<String>,
    /// Refuse unless this is still the `digest` of `show --json`
    #[arg(long, value_name = "DIGEST")]
    shown: Option<String>,
}

pub async fn run(Args { id, text, shown }: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Person).await?;
    let (need, digest) = match id {
        Subject::Task(id) => canvas.task(id).await.map(|task| (task.need, task.digest))?,
        Subject::Goal(id) => canvas.goal(id).await.map(|goal| (goal.need, goal.digest))?,
    };
    let reason = match (need, text) {
        (Some(need), Some(typed)) => need.read_answer(&typed)?,
        (Some(need), None) => need.read_answer(&prompt(id, &need)?)?,
        // A task's rules know other things that wait for words, such as a broken proof.
        (None, Some(typed)) if matches!(id, Subject::Task(_)) => typed.into(),
        (None, _) => {
            let failure = Failure::new(format!("{id} asks nothing.")).code("conflict");
            return Err(failure.hint("`tandem inbox` shows what waits for you.").into());
        }
    };
    canvas.command(Command::Retry(Ruling { id, reason: reason.clone(), shown: shown.or(Some(digest)) })).await?;
    let (view, line) = view_and_line(&canvas, id).await?;
    context.print(&view, || Sheet::new(line).field("You answered", reason).to_string())?;
    no_worker::mention(context, &canvas).await;
    Ok(())
}

fn prompt(id: Subject, need: &Need) -> anyhow::Result<String> {
    if !terminal::has_terminal() {
        let hint = format!("give it as in `tandem answer {id} 'your words'`, or by an option's number.");
        return Err(Failure::usage("The answer is missing.").hint(hint).into());
    }
    note(Sheet::new(id).field("Asks", &need.detail).list("Options", inbox::options(need)));
    eprint!("{}", if need.is_numbered() { "A number, or your own words: " } else { "Your answer: " });
    let mut typed = String::new();
    std::io::stdin().read_line(&mut typed)?;
    Ok(typed.trim().to_owned())
}

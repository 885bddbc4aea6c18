use std::path::PathBuf;

use agents::cli::{AgentCli, DENIED};
use anyhow::anyhow;
use clap::builder::PossibleValuesParser;
use local::{Failure, terminal};
use serde_json::json;
use tokio::io::AsyncReadExt;

use crate::Context;
use crate::hook::{Denial, HookEvent, interactive, mission};

/// Far more than a model writes in one call.
const INPUT_BYTES_MAX: u64 = 64 << 20;
/// The one exit code that stops the edit in every CLI. Any other lets it through.
const EXIT_DENIED: u8 = 2;

/// The pre-edit hook: exits 2 if another task holds the file
#[derive(clap::Args)]
pub struct Args {
    /// The agent CLI whose event is on stdin
    #[arg(value_parser = PossibleValuesParser::new(AgentCli::ALL.map(AgentCli::name)))]
    client: String,
    /// A mission's credential. With it, an edit that cannot be checked is denied
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// A folder in the only worktree that the mission may edit
    #[arg(long, value_name = "FOLDER", requires = "token_file")]
    worktree: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    // An agent inside a `worker --command` has its owner's hook, and the mission in its environment.
    let in_mission = args.token_file.is_some() || std::env::var_os("TANDEM_ROLE").is_some_and(|role| !role.is_empty());
    let time_limit = if in_mission { mission::TIME_LIMIT } else { interactive::TIME_LIMIT };
    let context = Context { token_file: args.token_file, ..context.clone() };
    // A task of its own, so that even a panic is an error that we can turn into a denial.
    let checking = tokio::spawn(check(context, in_mission, args.worktree));
    let checked = match tokio::time::timeout(time_limit, checking).await {
        Ok(joined) => joined.unwrap_or_else(|panic| Err(panic.into())),
        Err(_) => Err(anyhow!("the server did not answer")),
    };
    let denial = checked.unwrap_or_else(|error| in_mission.then(|| client::unchecked_edit(&error)));
    let Some(reason) = denial.map(|denial| format!("{DENIED}: {denial}")) else { return Ok(()) };
    if args.client == AgentCli::Copilot.name() {
        // It shows its model nothing of stderr.
        terminal::say(json!({"permissionDecision": "deny", "permissionDecisionReason": reason}));
    }
    Err(Failure::new(reason).code("files_locked").exit(EXIT_DENIED).into())
}

async fn check(context: Context, in_mission: bool, worktree: Option<PathBuf>) -> anyhow::Result<Denial> {
    let mut input = Vec::new();
    tokio::io::stdin().take(INPUT_BYTES_MAX).read_to_end(&mut input).await?;
    let event: HookEvent = serde_json::from_slice(&input)?;
    if in_mission {
        mission::check(&context, worktree, &event).await
    } else {
        interactive::check(&context, &event).await
    }
}

use client::Access;
use local::Failure;
use local::terminal::{escape_json, say, say_json};
use serde_json::{Map, Value};
use shared::api::ToolCall;

use crate::{Context, bridge};

/// Call one MCP tool from a shell, and print its JSON
///
/// Calls without `agent` all act as one standing agent. A claim lasts `ttl_seconds`, and `task_progress` renews it.
#[derive(clap::Args)]
pub struct Args {
    /// A tool, such as context_get or queue_next
    tool: String,
    /// Its arguments as a JSON object; `-` reads them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let json = if args.arguments == "-" { std::io::read_to_string(std::io::stdin())? } else { args.arguments };
    let json = server::tools::keep_spelling(json.as_bytes());
    let arguments: Map<String, Value> = serde_json::from_slice(&json).map_err(|error| {
        Failure::usage(format!("The arguments are not a JSON object: {error}."))
            .hint(r#"write them like '{"id": "TDM-7"}'."#)
    })?;
    match call(context, &args.tool, arguments).await {
        Ok(result) if !context.json && std::io::IsTerminal::is_terminal(&std::io::stdout()) => {
            say(escape_json(&serde_json::to_string_pretty(&result)?));
            Ok(())
        }
        Ok(result) => say_json(&result),
        // A script that reads the result finds the refusal in its place, as an MCP client does.
        Err(error) => say_json(&bridge::refusal(&error)).and(Err(error)),
    }
}

async fn call(context: &Context, tool: &str, arguments: Map<String, Value>) -> anyhow::Result<Value> {
    let canvas = Some(bridge::canvas_of(context, tool, &arguments).await?);
    let client = context.client(Access::Agent).await?;
    let wants_worktree = bridge::worktree::is_wanted(&arguments);
    let mut reply = bridge::send(context, &client, tool, ToolCall { arguments, canvas, ..ToolCall::default() }).await?;
    if wants_worktree {
        bridge::worktree::add(context, &client, &mut reply, None).await?;
    }
    Ok(reply.result)
}

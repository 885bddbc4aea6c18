use client::Access;
use local::words::{name, optional, variant};
use shared::api::{Search, SearchKind, SearchResults};
use shared::{GoalId, StateName};

use crate::Context;
use crate::output::Table;

/// Search the tasks, messages, memory and documents
#[derive(clap::Args)]
pub struct Args {
    /// Words that must all occur
    words: Vec<String>,
    /// Only one kind: task, goal, memory or document
    #[arg(long, value_parser = variant::<SearchKind>)]
    kind: Option<SearchKind>,
    /// Only tasks in this state
    #[arg(long)]
    state: Option<StateName>,
    /// Only this goal's tasks
    #[arg(long)]
    goal: Option<GoalId>,
    /// Go on from an earlier page
    #[arg(long)]
    cursor: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let Args { words, kind, state, goal, cursor } = args;
    let search = Search { query: Some(words.join(" ")), kind, state, goal, cursor };
    let found: SearchResults = context.canvas(Access::Agent).await?.query("/search", &search).await?;
    context.print(&found, || {
        let table = Table::new(["ID", "KIND", "TITLE", "MATCH"]).rows(found.results.iter().map(|hit| {
            let kind = hit.state.map_or_else(|| name(&hit.kind), |state| format!("{} task", name(&state)));
            [hit.id.clone(), kind, hit.title.clone(), hit.snippet.clone()]
        }));
        table.or("Nothing matches.")
            + &optional(found.cursor.as_ref().map(|next| format!("For more, add --cursor {next}")))
    })
}

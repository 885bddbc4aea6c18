use shared::{Command, Ruling, Subject};

use super::ruling::rule;
use crate::Context;

/// Answer an agent's question, and let the work go on
#[derive(clap::Args)]
pub struct Args {
    /// The task or goal that asked
    id: Subject,
    /// Your answer, which the next agent gets verbatim
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    text: String,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    rule(context, args.id, Command::Retry(Ruling::on(args.id).because(&args.text))).await
}

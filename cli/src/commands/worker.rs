use client::Access;
use shared::{GoalId, Refusal, Role};
use worker::{Stay, WorkerOptions};

use crate::Context;

/// Pull missions and run agents headless
///
/// Each mission runs in a worktree under TANDEM_HOME, never in your checkout. Every worker also checks and merges.
/// Ctrl-C saves the work in hand and gives it back.
#[derive(clap::Args)]
pub struct Args {
    /// Serve every canvas of this home, later ones too, with one set of slots [default: outside a repository]
    #[arg(long, conflicts_with = "deliver")]
    all: bool,
    /// An agent such as claude or codex, or an account in config.toml [default: all, in order]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// A shell command to run as the agent, with the mission on stdin
    #[arg(long, value_name = "CMD", conflicts_with = "agent")]
    command: Option<String>,
    /// One model for every task; with --command, the model that it uses
    #[arg(long)]
    model: Option<String>,
    /// What each mission counts as towards a budget or a daily cap, for an agent with no price
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    price_per_mission: Option<f64>,
    /// Roles separated by commas, or `none` [default: all, or producer with --command]
    #[arg(long, value_parser = roles)]
    roles: Option<Roles>,
    /// How many missions to run at once [default: 1, or `slots` in config.toml]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=64))]
    slots: Option<u16>,
    /// Exit once it runs nothing and nothing is on offer to it
    #[arg(long)]
    until_idle: bool,
    /// Only prepare this goal's merge
    #[arg(long, hide = true)]
    deliver: Option<GoalId>,
    /// Only check what an own agent completed for this task
    #[arg(long, hide = true)]
    check: Option<shared::TaskId>,
    /// Run until `tandem stop`
    #[arg(long, hide = true, conflicts_with = "until_idle")]
    background: bool,
}

#[derive(Clone)]
struct Roles(Vec<Role>);

fn roles(text: &str) -> Result<Roles, Refusal> {
    text.split(',').filter(|_| text != "none").map(str::parse).collect::<Result<_, _>>().map(Roles)
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let dollars = text.trim_start_matches('$').parse().ok().filter(|dollars| (0.0..1e12).contains(dollars));
    dollars.ok_or("give an amount such as 0.25, or 0")
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let Args { all, agent, command, model, price_per_mission, roles, slots, until_idle, deliver, check, background } =
        args;
    let stay = match (until_idle, background) {
        (true, _) => Stay::UntilIdle,
        (_, true) => Stay::InBackground,
        _ => Stay::UntilSignalled,
    };
    let options = WorkerOptions {
        agent,
        command,
        model,
        price_per_mission,
        roles: roles.map(|roles| roles.0),
        slots,
        deliver,
        check,
    };
    match context.means_all(all, Access::Worker).await? {
        true => worker::run_all(&context.home, context.client_for_all(Access::Worker).await?, options, stay).await,
        false => worker::run(&context.home, context.canvas(Access::Worker).await?, options, stay).await,
    }
}

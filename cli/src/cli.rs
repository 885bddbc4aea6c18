//! The command line as a whole.

use std::fmt::Write as _;
use std::process::ExitCode;

use clap::builder::styling::Style;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches};
use local::Failure;

use crate::Context;
use crate::commands::{CliCommand, GROUPS};

/// What `--help` lists. `tandem commands` lists all.
const EVERYDAY: [(&str, &[&str]); 4] = [
    ("One job", &["do", "tell", "diff", "try", "merge"]),
    ("Larger work", &["goal", "approve"]),
    ("Keep up", &["inbox", "answer", "list", "show", "digest"]),
    ("Set up", &["start", "connect", "stop"]),
];

type Group<'a> = (&'static str, Vec<&'a clap::Command>);

/// One queue, one briefing and one gate for many coding agents
#[derive(clap::Parser)]
#[command(name = "tandem", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<CliCommand>,
    /// Print JSON for scripts
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    /// The canvas's code [default: TANDEM_CANVAS, or else this repository's]
    #[arg(long, global = true, value_name = "CODE", display_order = 901)]
    canvas: Option<String>,
}

/// The clap tree. Its help lists the everyday subcommands, and hides none from completions.
pub fn command() -> clap::Command {
    let command = Cli::command();
    let heading = command.get_styles().get_header();
    let everyday = EVERYDAY.map(|(title, names)| {
        (title, names.iter().filter_map(|name| command.find_subcommand(name)).collect::<Vec<_>>())
    });
    let listing = listing(&everyday, heading);
    let rest = "`tandem` alone says where things stand. `tandem commands` lists every command.";
    let options = format!("{heading}Options:{heading:#}\n{{options}}");
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{rest}\n\n{options}"))
}

pub(crate) fn every_command(tandem: &clap::Command) -> Vec<Group<'_>> {
    let mut commands = tandem.get_subcommands();
    let group = |&(title, size): &(&'static str, usize)| {
        (title, commands.by_ref().take(size).filter(|command| !command.is_hide_set()).collect())
    };
    GROUPS.iter().map(group).collect()
}

pub(crate) fn listing(groups: &[Group], heading: &Style) -> String {
    let mut listing = String::new();
    for (title, commands) in groups {
        let _ = writeln!(listing, "{heading}{title}:{heading:#}");
        for command in commands {
            let _ = writeln!(listing, "  {:12} {}", command.get_name(), about(command));
        }
        listing.push('\n');
    }
    listing
}

pub(crate) fn about(command: &clap::Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

pub fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    // A worker's git starts this for each file that has a filter, so it comes before all that takes time.
    if args.next().is_some_and(|first| first == local::sandbox::FILTER_COMMAND) {
        let args = args.map(|arg| arg.to_string_lossy().into_owned());
        return local::sandbox::run_filter(args).unwrap_or_else(|error| Failure::of(&error).report(false));
    }
    let parsed = command().try_get_matches().and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches));
    let cli = parsed.unwrap_or_else(|error| without_database_address(with_quoting_tip(error)).exit());
    let as_json = cli.json;
    match run(cli) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => Failure::of(&error).report(as_json),
    }
}

/// A word too many is most often a text without its quotes.
fn with_quoting_tip(mut error: clap::Error) -> clap::Error {
    let is_word =
        matches!(error.get(ContextKind::InvalidArg), Some(ContextValue::String(word)) if !word.starts_with('-'));
    if is_word && error.kind() == ErrorKind::UnknownArgument {
        let tip = "put quotes around a text that has spaces";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

/// clap quotes the word that it refuses, with any password in it.
fn without_database_address(error: clap::Error) -> clap::Error {
    let words = error.to_string();
    if !error.use_stderr() || !["postgres://", "postgresql://"].iter().any(|scheme| words.contains(scheme)) {
        return error;
    }
    let advice = "a database's address is no argument. Set TANDEM_DATABASE, or `database` in config.toml.\n";
    clap::Error::raw(ErrorKind::UnknownArgument, advice)
}

fn run(cli: Cli) -> anyhow::Result<()> {
    if matches!(cli.command, Some(CliCommand::Serve(_) | CliCommand::Worker(_))) {
        crate::logging::start(cli.json);
    }
    let context = Context::new(cli.json, cli.canvas)?;
    // One thread starts sooner and takes less memory, which counts for a hook and for each agent's bridge.
    let mut runtime = match cli.command {
        Some(CliCommand::Serve(_)) => tokio::runtime::Builder::new_multi_thread(),
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let runtime = runtime.enable_all().build()?;
    let outcome = match cli.command {
        Some(command) => runtime.block_on(command.run(&context)),
        None => runtime.block_on(crate::bearings::show(&context)),
    };
    // A read of stdin cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

//! Any shell command as an agent: the mission goes in on stdin, and the exit code says how it went.

use local::process::{Exit, Stream};

use crate::log::Log;
use crate::{Account, Launch, RunEnd, RunReport};

/// The end of the output stands for the command's answer, or explains its failure.
const TAIL_BYTES_MAX: usize = 2000;
/// A shell's codes for a program that it may not run, or cannot find.
pub(crate) const CANNOT_START: [i32; 2] = [126, 127];

pub(crate) async fn run(account: &Account, launch: &Launch, log: &Log) -> RunReport {
    let line = account.command.as_deref().unwrap_or_default();
    let process = launch
        .door
        .with(|cell| cell.running_line(line).passing(account.key_env.clone()))
        .shell(line, &launch.worktree)
        .envs(&account.env)
        .envs(launch.env.iter().cloned())
        .stdin(&launch.prompt)
        .time_limit(launch.time_limit)
        .cancel(launch.cancel.clone());
    let on_line = |_: Stream, line: &str| {
        log.record(line);
        log.say(line);
    };
    // Nothing tells when a command has read its input.
    launch.mailbox.briefed();
    let finished = match process.run(on_line).await {
        Ok(finished) => finished,
        Err(error) => {
            return RunEnd::CannotStart { message: format!("The command could not be started: {error}.") }.into();
        }
    };
    let output = log.redact(finished.output.trim());
    let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(TAIL_BYTES_MAX))..];
    match finished.exit {
        _ if let Some(message) = finished.refusal => RunEnd::CannotStart { message },
        Exit::Code(0) => RunEnd::Finished { text: tail.to_owned() },
        Exit::Code(code) if CANNOT_START.contains(&code) => {
            RunEnd::CannotStart { message: format!("The command exited with code {code}.\n{tail}").trim_end().into() }
        }
        Exit::Code(code) => RunEnd::failed(format!("The command exited with code {code}.\n{tail}").trim_end()),
        Exit::TimedOut => RunEnd::TimedOut,
        Exit::Cancelled => RunEnd::Cancelled,
    }
    .into()
}

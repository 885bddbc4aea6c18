//! The agent CLIs. `setup` knows how to start each one, `dialogue` how to talk to it, `stream` how to read it,
//! `journal` where it notes its tokens, and `keeping` how its session outlasts the run. Those that speak the Agent Client
//! Protocol share one dialogue and one reader.

mod acp;
mod agent_cli;
mod dialogue;
mod journal;
mod keeping;
mod platform;
mod setup;
mod stream;
mod turns;

use std::convert::Infallible;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use jiff::ZonedDateTime;
use local::locked;
use local::process::{Exit, Finished, Stream};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub use self::agent_cli::AgentCli;
use self::dialogue::Intercom;
use self::journal::SessionFiles;
pub use self::platform::Platform;
use self::setup::Setup;
pub use self::setup::{HOOK_SECONDS, codex_hook_hash, opencode_hook};
pub(crate) use self::setup::{KIMI_OWN_MODEL, kimis_own_key};
use self::stream::Reported;
pub use self::stream::{DENIED, Reader};
use self::turns::AcpTurns;
use crate::log::Log;
use crate::tally::Tally;
use crate::{Account, Charge, Launch, Mailbox, Meter, RunEnd, RunReport, SessionFate};

/// A session file is read after each line of output, and this often in between.
const JOURNAL_CHECK: Duration = Duration::from_millis(500);

pub(crate) async fn run(
    client: AgentCli,
    account: &Account,
    key: Option<&str>,
    launch: &Launch,
    log: &Log,
    tally: Tally,
    meter: &dyn Meter,
) -> RunReport {
    let (program, servers) = match account.find_program().and_then(|program| Ok((program, account.tool_servers()?))) {
        Ok(found) => found,
        Err(message) => return RunReport::never_started(RunEnd::AuthError { message }),
    };
    let setup = Setup { client, account, key, launch, servers };
    let mut invocation = match setup.invocation() {
        Ok(invocation) => invocation,
        Err(error) => {
            return RunReport::never_started(RunEnd::failed(format!(
                "The settings for {client} could not be made: {error}."
            )));
        }
    };
    // Again for each line, since a refresh brings new tokens.
    let login_files = invocation.login_files();
    let learn_login = || login_files.iter().for_each(|path| launch.redactor.learn_login(path));
    learn_login();
    let (stop, mut loan) = (launch.cancel.child_token(), invocation.loan.take());
    let opened = invocation.dialogue.take().map(|dialogue| Intercom::open(dialogue, &launch.mailbox, log));
    let (intercom, later_stdin) = opened.map(|(intercom, lines)| (Mutex::new(intercom), lines)).unzip();
    let dismissal = CancellationToken::new();
    let process = setup
        .door(&invocation)
        .program(program, &launch.worktree)
        .args(invocation.args.iter().chain(&account.args))
        .without_envs(account.stray_keys())
        .envs(&account.env)
        .without_envs(account.hidden_variables())
        .without_envs(invocation.unset)
        .envs(launch.env.iter().cloned())
        .envs(invocation.env)
        .stdin(invocation.stdin)
        .later_stdin(later_stdin)
        .time_limit(launch.time_limit)
        .dismissal(dismissal.clone())
        .cancel(stop.clone());

    let (mut reader, mut journal) =
        (Reader::counting(client, tally), SessionFiles::new(client, setup.sessions_folder()));
    if let Some(kept) = &launch.resume {
        reader.resuming(&kept.id, |reader| journal.catch_up(reader));
    }
    let (reader, heard, spoke) = (Mutex::new(reader), Notify::new(), Notify::new());
    let on_line = |stream: Stream, line: &str| {
        let mut reader = locked(&reader);
        let said = reader.read(stream, line);
        // Fragments would swamp the transcript, and could carry a key past the redactor in halves.
        let (wholes, is_whole) = (reader.take_wholes(), !reader.read_a_fragment());
        if is_whole || !wholes.is_empty() {
            learn_login();
            wholes.iter().map(String::as_str).chain(is_whole.then_some(line)).for_each(|line| log.record(line));
        }
        if let Some(intercom) =
            intercom.as_ref().filter(|_| stream == Stream::Stdout && (is_whole || client.speaks_acp()))
        {
            let mut intercom = locked(intercom);
            intercom.hear(line);
            // Codex has saved its session by now, and would idle for two seconds over closing its MCP servers.
            if client == AgentCli::Codex && intercom.has_hung_up() && reader.has_ended() {
                dismissal.cancel();
            }
            spoke.notify_one();
        }
        said.iter().for_each(|text| log.say(text));
        if reader.is_hopeless() {
            stop.cancel();
        }
        heard.notify_one();
    };
    let turns = intercom.as_ref().filter(|_| client.speaks_acp()).map(|intercom| AcpTurns {
        intercom,
        reader: &reader,
        spoke: &spoke,
        meter,
        stop: &stop,
        dismissal: &dismissal,
    });
    let finished = tokio::select! {
        finished = process.run(on_line) => finished,
        never = keep_meter(&reader, &mut journal, &heard, &launch.mailbox, meter, || stop.cancel()) => match never {},
        Some(never) = async { Some(deliver(intercom.as_ref()?, launch).await) } => match never {},
        Some(never) = async move { Some(turns?.attend(launch.time_limit).await) } => match never {},
        Some(never) = async { Some(loan.as_mut()?.keep_up().await) } => match never {},
    };
    let mut reader = reader.into_inner().unwrap_or_else(PoisonError::into_inner);
    journal.catch_up(&mut reader);
    if reader.has_ended_its_turn() {
        let lacking = if launch.read_only { Reported::No } else { Reported::Owed };
        reader.note_report(if meter.has_reported().await { Reported::Yes } else { lacking });
    }
    let given_up = intercom.and_then(|intercom| locked(&intercom).given_up.take());
    if reader.was_answered() {
        launch.mailbox.briefed();
    }
    let kimi_model = reader.kimi_alias().and_then(|alias| setup.kimi_model(alias));
    let session = keep_session(&setup, &reader, &journal, log);
    let outcome = match finished {
        _ if let Some(ending) = given_up => reader.end_as(ending),
        // As when the CLI is there, and the Node.js that it needs is not.
        Ok(finished) if crate::command::CANNOT_START.map(Exit::Code).contains(&finished.exit) => {
            let message = format!("{client} could not be started: {}", finished.output.trim());
            reader.end_as(RunEnd::CannotStart { message: finished.refusal.unwrap_or(message) })
        }
        // An agent that has begun its stream quotes what its commands were refused, and fails for other reasons.
        Ok(Finished { refusal: Some(message), output, .. }) if !output.lines().any(|line| line.starts_with('{')) => {
            reader.end_as(RunEnd::CannotStart { message })
        }
        Ok(finished) => reader.finish(finished.exit, &ZonedDateTime::now()),
        Err(error) => {
            reader.end_as(RunEnd::CannotStart { message: format!("{client} could not be started: {error}.") })
        }
    };
    RunReport { model: outcome.model.or(kimi_model), session, ..outcome }
}

async fn deliver(intercom: &Mutex<Intercom<'_>>, launch: &Launch) -> Infallible {
    loop {
        launch.mailbox.arrival().await;
        locked(intercom).deliver();
    }
}

fn keep_session(setup: &Setup, reader: &Reader, journal: &SessionFiles, log: &Log) -> SessionFate {
    let Some(kept) = setup.launch.keep_in.as_ref().filter(|_| reader.was_answered()) else {
        return SessionFate::Untouched;
    };
    let id = journal.kimi_session().or_else(|| reader.session().map(String::from));
    let Some(id) = id.filter(|_| !reader.is_long()) else { return SessionFate::Spent };
    let keeping = match (setup.client, reader.resumable_cost()) {
        // It has kept the session in its home, and a role that only reads gets a new one each time.
        (AgentCli::Acp, Some(cost)) if !setup.launch.read_only => keeping::keep_cost(cost, kept),
        (AgentCli::Acp, _) => return SessionFate::Spent,
        _ => keeping::keep(setup.client, &id, &setup.launch.scratch, &setup.sessions_folder(), kept),
    };
    match keeping {
        Ok(()) => SessionFate::Kept { id },
        Err(error) => {
            log.say(&format!("Its session is not kept: {error}."));
            SessionFate::Spent
        }
    }
}

/// Tells the mailbox of the first reply and the meter of each, and stops a run that may not go on and has not ended by itself.
async fn keep_meter(
    reader: &Mutex<Reader>,
    journal: &mut SessionFiles,
    heard: &Notify,
    mailbox: &Mailbox,
    meter: &dyn Meter,
    stop: impl Fn(),
) -> Infallible {
    let mut told = (0, 0, Charge::Unknown);
    loop {
        tokio::time::timeout(JOURNAL_CHECK, heard.notified()).await.ok();
        journal.catch_up(&mut locked(reader));
        if locked(reader).was_answered() {
            mailbox.briefed();
        }
        if locked(reader).is_hopeless() {
            stop();
        }
        let Some((usage, model)) = locked(reader).between_replies() else { continue };
        let figures = (usage.input_tokens, usage.output_tokens, locked(reader).cost_without_tokens());
        if std::mem::replace(&mut told, figures) != figures
            && !meter.allows(usage, model.as_deref()).await
            && !locked(reader).has_ended()
        {
            stop();
        }
    }
}

//! `--agents`: what one real mission shows of each account.

use agents::{Account, AgentKind, RunEnd};
use anyhow::Result;
use futures::future::join_all;
use local::sandbox::{OFF_SWITCH, Sandbox};
use local::terminal::{note, one_line};
use local::words::joined;
use local::{Config, Failure, Home};
use shared::{Confinement, LogStep, LogStepKind, Outcome};

use super::Check;
use super::stage::{self, LOCKED, Sighting};

const AGAIN: &str = "put that right, then run this again.";
const ANOTHER_MODEL: &str = "run this again. If it stays so, try another model for this account.";
const MESSAGE_CHARS_MAX: usize = 600;

pub(super) async fn checks(home: &Home) -> Result<Vec<Check>> {
    let found = || anyhow::Ok((worker::usual_accounts(home)?, Sandbox::find(home, &Config::load(home)?.sandbox)?));
    let (mut accounts, sandbox) = match found() {
        Ok(found) => found,
        Err(error) => {
            let Failure { message, hint, .. } = Failure::of(&error);
            let fix = hint.unwrap_or_else(|| AGAIN.into());
            return Ok(vec![Check::problem("agents", format!("no mission was sent. {message}"), fix)]);
        }
    };
    // Those have a check of their own.
    accounts.retain(|account| account.mistakes.is_empty());
    if !accounts.is_empty() {
        let names = joined(accounts.iter().map(Account::name));
        note(format!(
            "Sending one tiny real mission to each account, which costs a little: {names}. Ctrl-C stops them."
        ));
    }
    let shutdown = worker::on_signals(true)?;
    let examine = async |account: &Account| {
        let mut checks = match account.readiness() {
            Err(lack) => vec![Check::problem("login", lack, AGAIN)],
            Ok(()) => match stage::try_out(home, account.clone(), sandbox.clone(), shutdown.clone()).await {
                Ok(sighting) => judge(account, &sighting),
                Err(error) => vec![Check::problem("mission", format!("{error:#}"), AGAIN)],
            },
        };
        checks.iter_mut().for_each(|check| check.detail = format!("{}: {}", account.name(), one_line(&check.detail)));
        checks
    };
    let checks = join_all(accounts.iter().map(examine)).await;
    anyhow::ensure!(!shutdown.is_cancelled(), Failure::new("The missions were stopped.").exit(130));
    Ok(checks.into_iter().flatten().collect())
}

fn judge(account: &Account, seen: &Sighting) -> Vec<Check> {
    let problem = |name, message: &str| Check::problem(name, format!("{message:.MESSAGE_CHARS_MAX$}"), AGAIN);
    let login = || Check::ok("login", format!("uses {}", account.credential()));
    match &seen.ending {
        Some(RunEnd::AuthError { message }) => return vec![problem("login", message)],
        Some(RunEnd::NoSuchModel { message } | RunEnd::SmallContext { message }) => {
            return vec![problem("model", message)];
        }
        Some(RunEnd::Unanswered { message } | RunEnd::CannotStart { message }) => {
            return vec![problem("mission", message)];
        }
        Some(RunEnd::UsageLimit { message, .. }) => {
            return vec![login(), Check::note("model", format!("at its limit: {message}"), "run this again later.")];
        }
        _ => {}
    }
    if !matches!(seen.ending, Some(RunEnd::Finished { .. })) || !matches!(seen.outcome, Some(Outcome::Finished { .. }))
    {
        return vec![problem("mission", &seen.mission.reason)];
    }
    let (model, cost) = (seen.mission.model.as_deref().unwrap_or("its model"), seen.mission.cost);
    let answered = [login(), Check::ok("model", format!("{model} answered. Cost: {cost}"))];
    let answered = answered.into_iter().filter(|_| account.agent != AgentKind::Command);
    answered.chain([tools(account, seen), hook(account, seen), sandbox(seen)]).collect()
}

fn tools(account: &Account, seen: &Sighting) -> Check {
    let steps = [
        (seen.has_edited, "write a file"),
        (seen.read_outside.is_some(), "run a command"),
        (seen.has_reported, "call Tandem"),
    ];
    let missed = steps.iter().filter(|(is_done, _)| !is_done).map(|(_, step)| *step).collect::<Vec<_>>().join(" or ");
    let refusal = steps_of(seen, LogStepKind::Failed).find(|text| !text.contains(LOCKED));
    let refusal = refusal.map(|text| format!(". It was told: {text}")).unwrap_or_default();
    match missed.as_str() {
        "" => Check::ok("tools", "wrote a file, ran a command and called Tandem"),
        _ if account.agent == AgentKind::Command => {
            Check::note("tools", format!("ran, and did not {missed}"), "none, if it is not meant to follow a prompt.")
        }
        _ => Check::problem("tools", format!("did not {missed}{refusal}"), ANOTHER_MODEL),
    }
}

fn hook(account: &Account, seen: &Sighting) -> Check {
    let denial = format!("{LOCKED} is locked");
    if steps_of(seen, LogStepKind::Failed).any(|text| text.contains(&denial)) {
        Check::ok("hook", "was denied a locked file")
    } else if !account.has_edit_hook() {
        Check::note("hook", "has none, so a locked file is kept out only at the commit", "none is needed.")
    } else if let Some(other) = steps_of(seen, LogStepKind::Failed).find(|text| text.contains(LOCKED)) {
        Check::note("hook", format!("its edit of a locked file failed for another reason: {other}"), ANOTHER_MODEL)
    } else if steps_of(seen, LogStepKind::Changed).any(|text| text.contains(LOCKED)) {
        let fix = "see that no managed setting or `args` turns its hooks off, and update the agent.";
        Check::problem("hook", "was not denied a locked file", fix)
    } else {
        Check::note("hook", "its model did not try the locked file", ANOTHER_MODEL)
    }
}

fn sandbox(seen: &Sighting) -> Check {
    match (seen.mission.sandbox.filter(|it| *it != Confinement::None), seen.read_outside) {
        (None, _) => Check::note("sandbox", "ran without one", format!("remove {OFF_SWITCH}.")),
        (Some(name), Some(false)) => {
            Check::ok("sandbox", format!("{name} kept its command from a file in Tandem's home"))
        }
        (Some(name), Some(true)) => Check::problem(
            "sandbox",
            format!("{name} let its command read a file in Tandem's home"),
            "narrow `read` and `write` under [sandbox] in config.toml.",
        ),
        (Some(name), None) => {
            Check::note("sandbox", format!("ran in {name}, and tried no command there"), ANOTHER_MODEL)
        }
    }
}

fn steps_of(seen: &Sighting, kind: LogStepKind) -> impl Iterator<Item = String> {
    seen.log.iter().map(|line| LogStep::of(line)).filter(move |step| step.kind == kind).map(|step| step.text)
}

//! The accounts that no worker can use now, found without launching any.

use agents::Accounts;
use local::terminal::one_line;
use local::words::date_time;
use local::{Config, Home};
use shared::api::fleet::{AccountState, AccountStatus, WorkerView};

use super::Check;

const NAME: &str = "account";

pub(super) fn checks(home: &Home, workers: &[WorkerView]) -> Vec<Check> {
    let Ok(configured) = Config::load(home).map(|config| Accounts::of(&config)) else { return Vec::new() };
    let is_mistaken = |name: &str| configured.iter().any(|it| it.name() == name && !it.mistakes.is_empty());
    let mut checks = Vec::<Check>::new();
    let mut add = |check: Option<Check>| {
        checks.extend(check.filter(|check| checks.iter().all(|earlier| earlier.detail != check.detail)));
    };
    let here = worker::foreseen_status(home).unwrap_or_default();
    for status in workers.iter().map(|worker| &worker.status) {
        let computer = Some(&*status.capacity.computer).filter(|name| *name != here.capacity.computer);
        status.accounts.iter().for_each(|account| add(unready(account, computer, true)));
    }
    // A key or a program that this shell lacks may be there where the worker is started.
    here.accounts.iter().for_each(|account| add(unready(account, None, is_mistaken(&account.name))));
    if configured.passes_over_gemini() {
        let fix = "to use it, give it a `key_env` under [[accounts]] in config.toml.";
        checks.push(Check::note(NAME, worker::LEFTOVER_GEMINI, fix));
    }
    checks
}

fn unready(account: &AccountStatus, computer: Option<&str>, is_certain: bool) -> Option<Check> {
    let name = computer.map_or_else(|| account.name.clone(), |computer| format!("{} on {computer}", account.name));
    Some(match &account.state {
        AccountState::Ready => return None,
        AccountState::Resting { until, message } => Check::note(
            NAME,
            format!("{name} rests until {}: {}", date_time(*until), one_line(message)),
            "wait, or see it at work with `tandem doctor --agents`.",
        ),
        AccountState::Stopped { message } => {
            let check = if is_certain { Check::problem } else { Check::note };
            let fix = "put that right, then start the worker again. Other accounts go on meanwhile.";
            check(NAME, format!("{name} is stopped: {}", one_line(message)), fix)
        }
    })
}

//! A worker's accounts: which can be launched now, and on which models.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use agents::{Account, Charge, RunEnd, Usage};
use anyhow::Result;
use local::locked;
use local::terminal::{note, one_line};
use local::words;
use shared::api::fleet::{AccountState, AccountStatus, Headroom, WorkerStatus};
use shared::{Capacity, Confinement, Cost, Difficulty, LeaseId, ModelOffer, Role, Timestamp, Trouble, model};
use tokio::sync::watch;

use super::allowance::Allowance;
use super::ledger::{self, Ledger, Rest};
use super::silences::{Silence, Silences};

/// For a limit that names no reset time. Shorter wastes launches on a weekly limit; longer idles a throttled key.
const REST_SECONDS_UNKNOWN: i64 = 30 * 60;
/// A reset time that has passed already must not cause launch after launch.
const REST_SECONDS_PAST: i64 = 60;
/// A launch that reaches no provider costs nothing, so it is tried again soon.
const REST_SECONDS_UNREACHABLE: i64 = 2 * 60;
/// Nothing says when it will answer again. Longer would idle an account that its owner has put right.
const REST_SECONDS_UNANSWERED: i64 = 5 * 60;

const UNHELD: &str = "With no sandbox, nothing keeps an acp agent from writing when it plans or reviews. \
    Turn the sandbox on, or start a worker for it with `--roles producer`.";

const DIFFICULTIES: [Difficulty; 3] = [Difficulty::Easy, Difficulty::Normal, Difficulty::Hard];

pub struct Roster {
    accounts: Vec<Account>,
    allowance: Allowance,
    ledger: PathBuf,
    /// Its roles are those that it takes while an account is ready.
    capacity: Capacity,
    slots: u16,
    /// Why an account needs its owner. A new worker tries it again.
    stopped: Mutex<BTreeMap<String, String>>,
    /// The accounts whose provider names no tokens to put a price on.
    doubted: Mutex<BTreeSet<String>>,
    silences: Mutex<Silences>,
    /// What its terminal was last told.
    told: Mutex<WorkerStatus>,
    /// Wakes when a mission has spent more, which its status shows.
    pub spending: watch::Sender<()>,
    /// How the latest launch ended, which may have rested an account or reached the cap for every canvas.
    pub bookings: watch::Sender<Option<RunEnd>>,
}

/// An account, and the model to launch on it.
#[derive(Clone)]
pub struct Casting {
    pub account: Account,
    pub model: Option<String>,
}

impl Roster {
    pub fn new(accounts: Vec<Account>, allowance: Allowance, ledger: PathBuf, capacity: Capacity, slots: u16) -> Self {
        let reads_unconfined =
            capacity.sandbox == Some(Confinement::None) && capacity.roles.iter().any(|role| *role != Role::Producer);
        let unfit = |account: &Account| {
            let barred = allowance.limits.models.is_some()
                && !account.offered_models().iter().any(|model| allowance.allows(model));
            let barred =
                barred.then(|| "None of its models is among `models` under [worker] in config.toml.".to_owned());
            let unheld = (reads_unconfined && account.reads_only_in_a_sandbox()).then(|| UNHELD.to_owned());
            Some((account.name().to_owned(), account.readiness().err().or(barred).or(unheld)?))
        };
        let stopped = Mutex::new(accounts.iter().filter_map(unfit).collect());
        Self {
            accounts,
            allowance,
            ledger,
            capacity,
            slots,
            stopped,
            doubted: Mutex::default(),
            silences: Mutex::default(),
            told: Mutex::default(),
            spending: watch::Sender::new(()),
            bookings: watch::Sender::new(None),
        }
    }

    pub fn slots(&self) -> u16 {
        self.slots
    }

    pub fn status(&self) -> WorkerStatus {
        let ledger = Ledger::read(&self.ledger);
        let describe = |account: &Account| AccountStatus {
            name: account.name().to_owned(),
            models: self.offers(account).into_iter().map(|offer| offer.model).collect(),
            state: self.state(account, &ledger),
            headroom: ledger.headroom.get(account.name()).cloned(),
        };
        let mut status = WorkerStatus {
            capacity: self.capacity.clone(),
            slots: self.slots.into(),
            accounts: self.accounts.iter().map(describe).collect(),
            spent_today: ledger.spent_by(&self.capacity.worker),
            computer_spent_today: ledger.spent_by_all(),
            daily_cap_cents: self.allowance.daily_cap_cents(),
            waits_for_slot: false,
        };
        let ready = self.ready(&ledger);
        if ready.is_empty() || status.is_capped() {
            status.capacity.roles.clear();
        } else if self.offers(ready[0]).is_empty() {
            // A first account whose model is unknown offers none, or a later one would take its place.
            status.capacity.unpriced = !self.has_price(ready[0], None);
        } else {
            status.capacity.models = ready.into_iter().flat_map(|account| self.offers(account)).collect();
        }
        status
    }

    /// Says what has become of the accounts and the cap, once for all canvases.
    pub fn tell_changes(&self, now: &WorkerStatus) {
        let before = std::mem::replace(&mut *locked(&self.told), now.clone());
        for (index, account) in now.accounts.iter().enumerate() {
            let was = before.accounts.get(index).map_or(&AccountState::Ready, |account| &account.state);
            match &account.state {
                state if state == was => {}
                AccountState::Ready => note(format!("{} is ready again.", account.name)),
                AccountState::Stopped { message } => {
                    note(format!("{} is stopped: {}", account.name, one_line(message)))
                }
                AccountState::Resting { until, message } => {
                    note(format!("{} rests until {}: {}", account.name, words::date_time(*until), one_line(message)));
                }
            }
        }
        if now.is_capped() && !before.is_capped() {
            note(format!(
                "Today's spend, {}, reached `daily_spend`. No model is launched until midnight.",
                now.computer_spent_today
            ));
        }
    }

    /// A line for each account that launches a model, which says what pays for it.
    pub fn credentials(&self) -> impl Iterator<Item = String> {
        let sound = self.accounts.iter().filter(|account| account.mistakes.is_empty());
        let paid = sound.filter(|account| account.agent != agents::AgentKind::Command);
        paid.map(|account| format!("{} uses {}.", account.name(), account.credential()))
    }

    pub fn key_variables(&self) -> impl Iterator<Item = String> {
        self.accounts.iter().chain(self.allowance.accounts.iter()).flat_map(Account::hidden_variables)
    }

    /// The first ready account that has the model which a lease names.
    pub fn cast(&self, wanted: Option<&str>) -> Option<Casting> {
        self.ready(&Ledger::read(&self.ledger)).into_iter().find_map(|account| {
            let mut models = self.offers(account).into_iter().map(|offer| offer.model);
            let model = match wanted {
                Some(wanted) => Some(models.find(|model| model::canonical(model) == wanted)?),
                None if models.len() == 0 => None,
                None => return None,
            };
            Some(Casting { account: account.clone(), model })
        })
    }

    /// Notes what a running launch has cost so far.
    pub fn enter(&self, canvas: &str, lease: LeaseId, cost: Cost) -> Result<()> {
        Ledger::update(&self.ledger, |ledger| ledger.enter(&self.capacity.worker, canvas, lease, cost))?;
        self.spending.send_replace(());
        Ok(())
    }

    /// From now on the account counts as having no price.
    pub fn doubt_price(&self, account: &Account) {
        locked(&self.doubted).insert(account.name().to_owned());
    }

    /// Books a launch: its cost, and a rest or a stop for its account.
    pub fn book(&self, account: &Account, canvas: &str, lease: LeaseId, outcome: &agents::RunReport) -> Result<()> {
        let name = account.name().to_owned();
        if let RunEnd::AuthError { message } | RunEnd::NoSuchModel { message } | RunEnd::SmallContext { message } =
            &outcome.ending
        {
            locked(&self.stopped).insert(name.clone(), message.clone());
        }
        let cost = cost_of(outcome.usage);
        if cost.unknown && cost.input_tokens == 0 && matches!(outcome.ending, RunEnd::Finished { .. }) {
            self.doubt_price(account);
        }
        let booked = Ledger::update(&self.ledger, |ledger| {
            ledger.settle(&self.capacity.worker, canvas, lease, cost);
            if let Some(agents::PlanUsage { window, used, resets_at }) = outcome.headroom.clone() {
                let used_percent = (used * 100.0).round().clamp(0.0, 100.0) as u8;
                ledger
                    .headroom
                    .insert(name.clone(), Headroom { window, used_percent, resets_at: resets_at.map(stamp) });
            }
            ledger.rests.extend(rest_after(&outcome.ending).map(|rest| (name, rest)));
        });
        self.bookings.send_replace(Some(outcome.ending.clone()));
        booked
    }

    /// Notes a launch for `step` that failed before its model had answered, and rests the account if that repeats.
    pub fn unanswered(&self, account: &str, step: String, message: &str) -> Silence {
        let silence = self.silences().unanswered(account, step);
        if let Silence::Repeated = silence {
            let message = format!("It keeps failing before its model answers. {message}");
            let rest = Rest { until: local::now().plus_seconds(REST_SECONDS_UNANSWERED), message };
            if Ledger::update(&self.ledger, |ledger| drop(ledger.rests.insert(account.to_owned(), rest.clone())))
                .is_err()
            {
                locked(&self.stopped).insert(account.to_owned(), rest.message);
            }
            self.bookings.send_modify(|_| {});
        }
        silence
    }

    pub fn silences(&self) -> MutexGuard<'_, Silences> {
        locked(&self.silences)
    }

    /// A worker in trouble is offered what it handed back last, and another step shows whose fault a silence was.
    pub fn doubt(&self) -> Option<Trouble> {
        let (message, now) = ("A launch went unanswered.".into(), local::now());
        self.silences().are_open().then_some(Trouble { message, since: now, until: now })
    }

    /// Whether the worker could go on without this account.
    pub fn has_other_than(&self, account: &str) -> bool {
        self.ready(&Ledger::read(&self.ledger)).iter().any(|other| other.name() != account)
    }

    /// How long until this status changes by itself.
    pub fn lasts(status: &WorkerStatus) -> Option<Duration> {
        let midnight = ledger::next_midnight().filter(|_| status.is_capped());
        let change = status.resets_at().into_iter().chain(midnight).min()?;
        Some(Duration::from_millis(u64::try_from(change.0 - local::now().0).unwrap_or(0) + 1))
    }

    fn ready(&self, ledger: &Ledger) -> Vec<&Account> {
        self.accounts.iter().filter(|account| self.state(account, ledger) == AccountState::Ready).collect()
    }

    fn state(&self, account: &Account, ledger: &Ledger) -> AccountState {
        let stopped = locked(&self.stopped).get(account.name()).cloned();
        match (stopped.or_else(|| self.blinds_the_cap(account)), ledger.rests.get(account.name()).cloned()) {
            (Some(message), _) => AccountState::Stopped { message },
            (None, Some(Rest { until, message })) => AccountState::Resting { until, message },
            (None, None) => AccountState::Ready,
        }
    }

    fn offers(&self, account: &Account) -> Vec<ModelOffer> {
        let place = self.accounts.iter().position(|other| other.name() == account.name()).unwrap_or_default();
        let offer = |model: &str| {
            let suited = DIFFICULTIES.into_iter().filter(|difficulty| account.model(*difficulty) == Some(model));
            let difficulties: Vec<Difficulty> = suited.collect();
            ModelOffer {
                model: model.to_owned(),
                for_reviews: difficulties.is_empty(),
                difficulties,
                account: place,
                unpriced: !self.has_price(account, Some(model)),
            }
        };
        account.offered_models().into_iter().filter(|model| self.allowance.allows(model)).map(offer).collect()
    }

    fn has_price(&self, account: &Account, model: Option<&str>) -> bool {
        account.has_price(model) && !locked(&self.doubted).contains(account.name())
    }

    /// What to tell its owner, if a daily cap would not see what the account spends.
    fn blinds_the_cap(&self, account: &Account) -> Option<String> {
        self.allowance.daily_cap_cents().filter(|cents| *cents > 0)?;
        let offers = self.offers(account);
        let unpriced = match offers.is_empty() {
            true => (!self.has_price(account, None)).then_some("it")?,
            false => &offers.iter().find(|offer| offer.unpriced)?.model,
        };
        let takes_a_rate = account.agent.counts_tokens() && !locked(&self.doubted).contains(account.name());
        let keys = if takes_a_rate { "`price` or `price_per_mission`" } else { "`price_per_mission`" };
        Some(format!(
            "`daily_spend` cannot be kept, since what {unpriced} costs is unknown. Set the account's {keys} in \
            config.toml, or pass --price-per-mission, then start the worker again."
        ))
    }
}

fn stamp(time: jiff::Timestamp) -> Timestamp {
    Timestamp(time.as_millisecond())
}

fn rest_after(ending: &RunEnd) -> Option<Rest> {
    let now = local::now();
    let (until, message) = match ending {
        RunEnd::UsageLimit { message, resets_at } => {
            let until = match resets_at.map(stamp) {
                Some(reset) if reset > now => reset,
                Some(_) => now.plus_seconds(REST_SECONDS_PAST),
                None => now.plus_seconds(REST_SECONDS_UNKNOWN),
            };
            (until, message)
        }
        RunEnd::Unreachable { message } => (now.plus_seconds(REST_SECONDS_UNREACHABLE), message),
        _ => return None,
    };
    Some(Rest { until, message: message.clone() })
}

pub fn cost_of(usage: Usage) -> Cost {
    let tokens = Cost { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens, ..Cost::default() };
    match usage.cost {
        Charge::Observed(micros) => Cost { micros, ..tokens },
        Charge::Estimated(micros) => Cost { micros, estimated: true, ..tokens },
        Charge::AtLeast(micros) => Cost { micros, estimated: true, unknown: true, ..tokens },
        Charge::Unknown => Cost { unknown: true, ..tokens },
    }
}

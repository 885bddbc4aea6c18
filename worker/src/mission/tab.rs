//! What a launch spends: told to this home's ledger and to the server after each reply, and held to their limits.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agents::{Account, Launch, Meter, RunEnd, RunReport, Usage};
use anyhow::Result;
use futures::future::BoxFuture;
use shared::{Command, Cost, Lease, LeaseId, Reply};

use super::Halt;
use crate::link::Link;
use crate::roster::{Roster, cost_of};

/// A server that is away must not hold the model up. The next report has the whole total again.
const ANSWER_WAIT: Duration = Duration::from_secs(5);

const OVER_BUDGET: &str = "Its goal reached its budget.";
const OVER_CAP: &str = "This computer reached its `daily_spend`.";
const UNPRICED: &str = "Its provider names no tokens, so it cannot be held to a budget or a cap.";

pub struct Tab<'a> {
    link: &'a Link,
    roster: &'a Roster,
    account: &'a Account,
    lease: LeaseId,
    balance: Mutex<Balance>,
}

#[derive(Default)]
struct Balance {
    cost: Cost,
    /// The server's last word on what the mission may cost.
    allowance: Option<u64>,
    stopped_for: Option<String>,
}

impl<'a> Tab<'a> {
    pub fn new(link: &'a Link, roster: &'a Roster, account: &'a Account, lease: LeaseId) -> Self {
        Self { link, roster, account, lease, balance: Mutex::default() }
    }

    /// Runs the account's agent until it ends or has spent what it may.
    pub async fn run(&self, launch: Launch, halt: &Halt) -> Result<RunReport> {
        // Others may have spent the rest while this mission's folder was prepared.
        self.report(Cost::default(), None).await;
        if let Some(reason) = self.obstacle(Cost::default()) {
            halt.because(reason);
            return Ok(RunReport { usage: Usage::NONE, ..RunEnd::Cancelled.into() });
        }
        let mut outcome = self.account.run(launch, self).await;
        self.roster.book(self.account, self.link.code(), self.lease, &outcome)?;
        let stopped_for = self.balance().stopped_for.take().filter(|_| outcome.ending == RunEnd::Cancelled);
        match stopped_for {
            // It lacks only its closing words, and to do it again would cost it all again.
            Some(_) if self.has_reported().await => outcome.ending = RunEnd::Finished { text: String::new() },
            Some(reason) => halt.because(&reason),
            None => {}
        }
        Ok(outcome)
    }

    async fn report(&self, cost: Cost, model: Option<&str>) {
        let command = Command::ReportCost { lease: self.lease, cost, model: model.map(String::from) };
        if let Ok(Ok(Reply::Allowance { micros })) = tokio::time::timeout(ANSWER_WAIT, self.link.command(command)).await
        {
            self.balance().allowance = micros;
        }
    }

    /// Why a mission that has cost this much may spend no more.
    fn obstacle(&self, cost: Cost) -> Option<&'static str> {
        let (allowance, status) = (self.balance().allowance, self.roster.status());
        match allowance {
            Some(micros) if cost.micros >= micros => Some(OVER_BUDGET),
            _ if status.is_capped() => Some(OVER_CAP),
            _ => (cost.unknown && (allowance.is_some() || status.daily_cap_cents.is_some())).then_some(UNPRICED),
        }
    }

    fn balance(&self) -> MutexGuard<'_, Balance> {
        self.balance.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Meter for Tab<'_> {
    fn allows<'a>(&'a self, usage: Usage, model: Option<&'a str>) -> BoxFuture<'a, bool> {
        Box::pin(async move {
            let cost = cost_of(usage);
            let before = std::mem::replace(&mut self.balance().cost, cost);
            let entered = self.roster.enter(self.link.code(), self.lease, cost);
            self.report(cost, model).await;
            let obstacle = match entered {
                Err(error) => Some(format!("What it spends cannot be kept: {error:#}")),
                // Stopping a mission whose replies add nothing would save nothing.
                Ok(()) if cost.micros == before.micros && !cost.unknown => None,
                Ok(()) => self.obstacle(cost).map(String::from),
            };
            if obstacle.as_deref() == Some(UNPRICED) {
                self.roster.doubt_price(self.account);
            }
            let Some(reason) = obstacle else { return true };
            self.balance().stopped_for = Some(reason);
            false
        })
    }

    fn has_reported(&self) -> BoxFuture<'_, bool> {
        let is_made = |lease: Lease| lease.report.is_some() || lease.proposed || lease.explained;
        Box::pin(async move { self.link.lease(self.lease).await.is_ok_and(is_made) })
    }
}

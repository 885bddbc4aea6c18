//! One producer's mission on one account, for a person who wants to see that account work.

use std::sync::Arc;
use std::time::Duration;

use agents::{Account, RunEnd};
use anyhow::{Result, bail};
use client::CanvasClient;
use local::Home;
use local::sandbox::Sandbox;
use shared::api::fleet::AccountState;
use shared::api::missions::Watch;
use shared::{Capacity, Command, Confinement, LeaseId, Outcome, Reply, Role};
use tokio_util::sync::CancellationToken;

use crate::allowance::Allowance;
use crate::link::Link;
use crate::mission::Player;
use crate::pull::Worker;
use crate::roster::Roster;
use crate::workshop::Workshop;

/// The goal's branch has only to be made.
const OFFER_TIME: Duration = Duration::from_secs(20);

pub struct Audition<'a> {
    /// Whose settings apply, but for its rests and its cap.
    pub home: &'a Home,
    /// Takes the place of that home for all that is written.
    pub stage: &'a Home,
    pub account: Account,
    pub sandbox: Option<Sandbox>,
}

pub struct Auditioned {
    pub lease: LeaseId,
    /// Nothing if it never came to a launch.
    pub ending: Option<RunEnd>,
    pub outcome: Option<Outcome>,
}

impl Audition<'_> {
    /// Takes the canvas's next producer's mission, once.
    pub async fn run(self, canvas: CanvasClient, shutdown: CancellationToken) -> Result<Auditioned> {
        let mut allowance = Allowance::read(self.home)?;
        allowance.limits.daily_spend = None;
        let capacity = Capacity {
            roles: vec![Role::Producer],
            sandbox: Some(self.sandbox.as_ref().map_or(Confinement::None, Sandbox::confinement)),
            ..crate::options::identity(&allowance)
        };
        let ledger = crate::folder(self.stage).join("accounts.json");
        // Or its task would be taken for one of the person's.
        let label = format!("In the self-test of {}, ", self.account.name());
        let roster = Arc::new(Roster::new(vec![self.account], allowance.clone(), ledger, capacity, 1));
        let (link, status) = (Link::new(canvas, self.stage), roster.status());
        if let Some(AccountState::Stopped { message }) = status.accounts.first().map(|account| &account.state) {
            bail!("{message}");
        }

        let start = Command::StartMission { capacity: status.capacity.clone(), ttl_seconds: None };
        let (missions, sessions) = Default::default();
        let watch = Watch {
            status,
            missions,
            wants_offer: true,
            wants_idle: false,
            wants_tidy: false,
            unpriced: None,
            sessions,
        };
        let lease = loop {
            let news = shutdown.run_until_cancelled(tokio::time::timeout(OFFER_TIME, link.watch(&watch))).await;
            let Some(Ok(news)) = news else { bail!("Its mission was not started.") };
            if news?.offer
                && let Reply::Started { lease } = link.command(start.clone()).await?
            {
                break lease;
            }
        };
        let mut workshop = Workshop::new(self.stage, link, allowance, roster.clone(), self.sandbox);
        workshop.label = label;
        let outcome = Worker::new(workshop).attend(lease, Player::Account, shutdown).await?;
        let ending = roster.bookings.borrow().clone();
        Ok(Auditioned { lease, ending, outcome })
    }
}

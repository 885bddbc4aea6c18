//! The worker's loop on one canvas: one standing request, answered when there is something to do.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::OptionFuture;
use local::terminal::note;
use local::words;
use shared::api::fleet::WorkerStatus;
use shared::api::missions::{EvidenceRequest, News, SessionGroup, Watch, Watched};
use shared::{Command, GoalId, LeaseId, Outcome, Reply};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::{Id, JoinSet};
use tokio_util::sync::CancellationToken;

use super::mission::{self, Halt, Orders, Player};
use super::roster::Roster;
use super::turns::{SlotTicket, SlotTurn, Turns};
use super::workshop::Workshop;

/// How long missions get to save their work and hand it back. What is left is saved by the next worker here.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(30);

pub struct Worker {
    workshop: Arc<Workshop>,
    tasks: JoinSet<Option<Outcome>>,
    running: HashMap<Id, Running>,
    turns: Turns,
    /// While it waits for a slot that another canvas has.
    ticket: Option<SlotTicket>,
    has_peers: bool,
    /// The goal that last asked it for a price.
    unpriced: Option<GoalId>,
    /// It may have folders that it has not tried to remove yet.
    untidy: bool,
    /// Some could not be removed, since their slot was in use.
    has_leftovers: bool,
    /// Sessions that could not be removed. It would hear of them again at once, and for ever.
    stuck_sessions: Vec<SessionGroup>,
}

struct Running {
    lease: LeaseId,
    halt: Halt,
    evidence: UnboundedSender<EvidenceRequest>,
    evidence_seen: u64,
    _turn: Option<SlotTurn>,
}

impl Worker {
    pub fn new(workshop: Workshop) -> Self {
        let turns = Turns::new(workshop.roster.slots());
        Self::among(workshop, turns)
    }

    /// One that shares its slots with other canvases.
    pub fn among(workshop: Workshop, turns: Turns) -> Self {
        Self {
            untidy: workshop.has_folders(),
            workshop: Arc::new(workshop),
            tasks: JoinSet::new(),
            running: HashMap::new(),
            turns,
            ticket: None,
            has_peers: false,
            unpriced: None,
            has_leftovers: false,
            stuck_sessions: Vec::new(),
        }
    }

    /// Takes missions until it is told to stop or, with `until_idle`, until none is to come.
    pub async fn pull(mut self, until_idle: bool, shutdown: CancellationToken) -> Result<()> {
        let pulled = tokio::select! {
            pulled = self.keep_pulling(until_idle) => pulled,
            () = shutdown.cancelled() => Ok(()),
        };
        self.ticket = None;
        self.wind_down().await;
        pulled
    }

    /// Carries out the one mission whose lease the caller holds.
    pub async fn attend(
        mut self,
        lease: LeaseId,
        player: Player,
        shutdown: CancellationToken,
    ) -> Result<Option<Outcome>> {
        self.begin(lease, player, None);
        loop {
            let watch = self.watch(self.workshop.status());
            let watch = Watch { wants_offer: false, ..watch };
            tokio::select! {
                news = self.workshop.link.watch(&watch) => self.pass_on(&news?),
                ended = self.tasks.join_next() => return Ok(ended.transpose()?.flatten()),
                () = shutdown.cancelled() => return Ok(self.wind_down().await),
            }
        }
    }

    async fn keep_pulling(&mut self, until_idle: bool) -> Result<()> {
        let (roster, mut told) = (self.workshop.roster.clone(), None);
        loop {
            if let Some(turn) = self.ticket.as_ref().and_then(SlotTicket::take_turn) {
                self.ticket = None;
                self.take_offer(turn).await?;
            }
            let (mut spent, mut booked) = (roster.spending.subscribe(), roster.bookings.subscribe());
            let status = WorkerStatus { waits_for_slot: self.ticket.is_some(), ..self.workshop.status() };
            roster.tell_changes(&status);
            let trouble = status.capacity.trouble.clone();
            if let Some(trouble) = trouble.as_ref().filter(|_| trouble != told) {
                let (label, until) = (&self.workshop.label, words::date_time(trouble.until));
                note(format!("{label}This worker rests until {until}. {}", trouble.message));
            }
            told = trouble;
            let change = tokio::time::sleep(
                [Roster::lasts(&status), self.workshop.fitness.lasts()]
                    .into_iter()
                    .flatten()
                    .min()
                    .unwrap_or(Duration::MAX),
            );
            let watch = Watch { wants_idle: until_idle && self.is_free(), ..self.watch(status) };
            let news = tokio::select! {
                news = self.workshop.link.watch(&watch) => news?,
                Some(ended) = self.tasks.join_next_with_id() => {
                    // What follows from this mission competes for its slot, or it would wait out another's long one.
                    if self.turns.are_wanted() {
                        self.line_up();
                    }
                    self.running.remove(&ended.map_or_else(|error| error.id(), |(id, _)| id));
                    continue;
                }
                Some(()) = OptionFuture::from(self.ticket.as_ref().map(SlotTicket::is_called)) => continue,
                () = self.turns.changed(), if self.has_leftovers => {
                    (self.untidy, self.has_leftovers) = (true, false);
                    continue;
                }
                () = change => continue,
                _ = spent.changed(), if !self.running.is_empty() => continue,
                _ = booked.changed() => continue,
            };
            self.pass_on(&news);
            if news.offer {
                self.line_up();
            } else if news.tidy {
                self.untidy = false;
                match self.workshop.tidy().await {
                    Ok(()) => self.has_leftovers = self.workshop.has_folders(),
                    Err(error) => note(format!("{}Folders were left: {error:#}", self.workshop.label)),
                }
            } else if news.idle {
                let trouble = self.workshop.fitness.trouble().filter(|_| !watch.wants_offer);
                return trouble.map_or(Ok(()), |trouble| Err(local::Failure::new(trouble.message).into()));
            }
        }
    }

    fn line_up(&mut self) {
        self.ticket.get_or_insert_with(|| self.turns.line_up(self.workshop.link.code()));
    }

    fn watch(&self, status: WorkerStatus) -> Watch {
        let watched = |running: &Running| Watched {
            lease: running.lease,
            stopping: running.halt.reason().is_some(),
            evidence_seen: running.evidence_seen,
        };
        let mut sessions = self.workshop.sessions().groups();
        sessions.retain(|group| !self.stuck_sessions.contains(group));
        Watch {
            missions: self.running.values().map(watched).collect(),
            wants_offer: self.running.len() < status.slots as usize
                && self.ticket.is_none()
                && !self.workshop.fitness.is_resting(),
            wants_idle: false,
            wants_tidy: self.untidy && self.is_free(),
            unpriced: self.unpriced,
            sessions,
            status,
        }
    }

    fn is_free(&self) -> bool {
        self.running.is_empty() && self.ticket.is_none()
    }

    fn pass_on(&mut self, news: &News) {
        self.has_peers = news.has_peers;
        if let Some(goal) = news.unpriced.filter(|goal| self.unpriced.replace(*goal) != Some(*goal)) {
            note(format!(
                "{}{goal} has a budget, and waits because what this worker's model costs is unknown. Set the account's \
                `price` or `price_per_mission` in config.toml, or pass --price-per-mission, then start the worker again.",
                self.workshop.label
            ));
        }
        for &group in &news.spent_sessions {
            if let Err(error) = self.workshop.sessions().remove(group) {
                note(format!("{}The agents' sessions of {} were left: {error:#}", self.workshop.label, group.goal));
                self.stuck_sessions.push(group);
            }
        }
        for running in self.running.values_mut() {
            if let Some(stop) = news.stops.iter().find(|stop| stop.lease == running.lease) {
                running.halt.because(&stop.reason);
            }
            for request in news.evidence.iter().filter(|request| request.lease == running.lease) {
                running.evidence_seen = running.evidence_seen.max(request.number);
                running.evidence.send(request.clone()).ok();
            }
        }
    }

    async fn take_offer(&mut self, turn: SlotTurn) -> Result<()> {
        // Read again: another slot or process may have met a limit while the request stood.
        let mut capacity = self.workshop.status().capacity;
        capacity.has_peers = self.has_peers;
        capacity.trouble = capacity.trouble.or_else(|| self.workshop.roster.doubt());
        if self.workshop.fitness.is_resting() {
            return Ok(());
        }
        let start = Command::StartMission { capacity, ttl_seconds: None };
        if let Reply::Started { lease } = self.workshop.link.command(start).await? {
            self.begin(lease, Player::Account, Some(turn));
        }
        Ok(())
    }

    fn begin(&mut self, lease: LeaseId, player: Player, turn: Option<SlotTurn>) {
        let (halt, (requests, evidence)) = (Halt::default(), unbounded_channel());
        let orders = Orders { lease, halt: halt.clone(), evidence, player };
        let id = self.tasks.spawn(mission::carry_out(self.workshop.clone(), orders)).id();
        self.running.insert(id, Running { lease, halt, evidence: requests, evidence_seen: 0, _turn: turn });
        self.untidy = true;
    }

    async fn wind_down(&mut self) -> Option<Outcome> {
        self.running.values().for_each(|running| running.halt.because("The worker was stopped."));
        let ended = tokio::time::timeout(SHUTDOWN_LIMIT, std::mem::take(&mut self.tasks).join_all()).await;
        ended.ok()?.pop()?
    }
}

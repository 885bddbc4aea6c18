//! A worker's line to its server. Every call waits out a lost network or a restart, however long that takes.

use std::time::{Duration, Instant};

use anyhow::Result;
use client::{CanvasClient, Client, Method, Repeat, UNREACHABLE, daemon, request_id};
use local::terminal::{note, one_line};
use local::{Failure, Home};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use shared::api::git::{Base, BaseRequest};
use shared::api::missions::{Assignment, EvidenceAnswer, Kept, LogLines, News, Paper, PassQuery, Relay, Watch};
use shared::api::{CanvasInfo, CommandReply, CommandRequest, DAMAGED, KnownCanvases};
use shared::{Command, GoalId, Lease, LeaseId, MessageId, Reply, Run};

const PAUSE_FIRST: Duration = Duration::from_millis(100);
/// Well within a lease's term, so that a worker is back before a restarted server gives up on it.
const PAUSE_MAX: Duration = Duration::from_secs(15);
/// A pause is this small a part of the time that the server has been away, so a takeover is noticed within a second or two.
const PAUSES_IN_ABSENCE: u32 = 10;
/// A server that is away for longer is not merely restarting.
const ABSENCE_WORTH_TELLING: Duration = Duration::from_millis(700);
const TRANSFER_TRIES: u32 = 3;

#[derive(Clone)]
pub struct Link {
    canvas: CanvasClient,
    home: Home,
}

impl Link {
    pub fn new(mut canvas: CanvasClient, home: &Home) -> Self {
        canvas.client = canvas.client.without_starting().once();
        Self { canvas, home: home.clone() }
    }

    pub fn code(&self) -> &str {
        &self.canvas.code
    }

    /// For a call that should not wait out a lost network.
    pub fn canvas(&self) -> &CanvasClient {
        &self.canvas
    }

    pub fn token(&self) -> &str {
        self.canvas.client.token()
    }

    pub fn is_local(&self) -> bool {
        self.canvas.client.is_local()
    }

    pub async fn url(&self) -> Result<String> {
        self.patiently(|| self.canvas.client.url()).await
    }

    pub fn as_mission(&self, token: &str) -> CanvasClient {
        let client = self.canvas.client.clone().with_token(token).patient();
        CanvasClient { client, code: self.canvas.code.clone() }
    }

    pub async fn watch(&self, watch: &Watch) -> Result<News> {
        let client = self.canvas.client.clone();
        let client = if watch.missions.is_empty() { client.idling() } else { client };
        let path = self.canvas.path("/workers/watch");
        self.patiently(|| client.json(Method::POST, &path, Repeat::Safe, watch)).await
    }

    pub async fn command(&self, command: Command) -> Result<Reply> {
        let request = CommandRequest { command, request: Some(request_id()), agent: None };
        Ok(self.post::<CommandReply>("/commands", &request).await?.reply)
    }

    /// Waits for messages to a running mission, and takes them so that no reply of Tandem carries them too. Until they
    /// are confirmed they count as unheard, so dropping this at any point loses none.
    pub async fn next_messages(&self, lease: LeaseId) -> Result<Vec<Relay>> {
        loop {
            let mut waiting: Vec<Relay> = self.get(&format!("/missions/{lease}/messages")).await?;
            let Some(last) = waiting.last() else { continue };
            // A reply of Tandem may have carried some of them meanwhile.
            let reserved = self.reserve_messages(lease, last.id).await?;
            waiting.retain(|relay| reserved.contains(&relay.id));
            if !waiting.is_empty() {
                return Ok(waiting);
            }
        }
    }

    /// Takes the messages that wait for a mission, up to `last`, and says which those were.
    pub async fn reserve_messages(&self, lease: LeaseId, last: MessageId) -> Result<Vec<MessageId>> {
        match self.command(Command::Listen { lease, through: Some(last) }).await? {
            Reply::Messages { messages } => Ok(messages),
            _ => Ok(Vec::new()),
        }
    }

    /// Says that a mission's model has these messages.
    pub async fn confirm_messages(&self, lease: LeaseId, messages: Vec<MessageId>) -> Result<()> {
        if !messages.is_empty() {
            self.command(Command::ConfirmMessages { lease, messages }).await?;
        }
        Ok(())
    }

    /// Records what a mission's model said back to the latest message that it has.
    pub async fn respond(&self, lease: LeaseId, words: &str) -> Result<()> {
        let text = shared::Text::from(words.trim()).excerpt(shared::limits::TEXT_BYTES / 8);
        self.command(Command::Respond { lease, text }).await.map(drop)
    }

    pub async fn lease(&self, lease: LeaseId) -> Result<Lease> {
        self.get(&format!("/missions/{lease}")).await
    }

    pub async fn task(&self, id: shared::TaskId) -> Result<shared::view::TaskView> {
        self.get(&format!("/tasks/{id}")).await
    }

    pub async fn assignment(&self, lease: LeaseId) -> Result<Assignment> {
        self.get(&format!("/missions/{lease}/assignment")).await
    }

    pub async fn pass(&self, lease: LeaseId, query: &PassQuery) -> Result<Option<Run>> {
        let route = format!("/missions/{lease}/pass");
        self.patiently(|| self.canvas.query(&route, query)).await
    }

    /// Where the goal's base branch is now.
    pub async fn base(&self, goal: GoalId) -> Result<Base> {
        self.post("/git/base", &BaseRequest { goal }).await
    }

    pub async fn append_log(&self, lease: LeaseId, lines: &LogLines) -> Result<()> {
        self.post(&format!("/missions/{lease}/log"), lines).await
    }

    /// Has the server keep a mission's `input` or `transcript`, and gives its hash.
    pub async fn keep_paper(&self, lease: LeaseId, kind: &str, text: &str) -> Result<String> {
        Ok(self.post::<Kept>(&format!("/missions/{lease}/{kind}"), &Paper { text: text.to_owned() }).await?.sha256)
    }

    pub async fn answer_evidence(&self, lease: LeaseId, answer: &EvidenceAnswer) -> Result<()> {
        self.post::<IgnoredAny>(&format!("/missions/{lease}/evidence"), answer).await.map(drop)
    }

    /// Runs a fetch or a push against the repository's URL. Git does not say whether it was refused or cut off, so the
    /// server is asked: that waits for the network, and fails once the lease has ended.
    pub async fn transfer<Call: Future<Output = Result<()>>>(
        &self,
        lease: LeaseId,
        git: impl Fn(String) -> Call,
    ) -> Result<()> {
        let transfer = || self.patiently(|| self.canvas.client.transfer(self.code(), &git));
        for _ in 1..TRANSFER_TRIES {
            if transfer().await.is_ok() {
                return Ok(());
            }
            self.lease(lease).await?;
        }
        transfer().await
    }

    async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.patiently(|| self.canvas.get(route)).await
    }

    /// Every route that a worker posts to takes a repeat in its stride.
    async fn post<T: DeserializeOwned>(&self, route: &str, body: &(impl Serialize + Sync)) -> Result<T> {
        let path = self.canvas.path(route);
        self.patiently(|| self.canvas.client.json(Method::POST, &path, Repeat::Safe, body)).await
    }

    async fn patiently<T, Call: Future<Output = Result<T>>>(&self, call: impl Fn() -> Call) -> Result<T> {
        patiently(&self.canvas.client, &self.home, call).await
    }
}

/// The server's canvases, oldest first, once their number is not `known` or some minutes have passed.
pub async fn await_canvases(client: &Client, home: &Home, known: Option<usize>) -> Result<Vec<CanvasInfo>> {
    let (client, query) = (client.clone().without_starting().once().idling(), KnownCanvases { known });
    patiently(&client, home, || client.query("/workers/canvases", &query)).await
}

async fn patiently<T, Call: Future<Output = Result<T>>>(
    client: &Client,
    home: &Home,
    call: impl Fn() -> Call,
) -> Result<T> {
    let (mut first_failure, mut has_told) = (None, false);
    loop {
        let error = match call().await {
            Err(error)
                if [UNREACHABLE, "unavailable", "rate_limited"].iter().any(|code| Failure::is(&error, code))
                    && !error.to_string().starts_with(DAMAGED) =>
            {
                error
            }
            answer => return answer,
        };
        let absence = first_failure.get_or_insert_with(Instant::now).elapsed();
        if absence >= ABSENCE_WORTH_TELLING && !std::mem::replace(&mut has_told, true) {
            note(format!("Waiting for the server. {}", one_line(&error.to_string())));
        }
        // A server that crashed leaves `server.json` behind. One that was stopped stays stopped.
        if has_told && client.is_local() && home.server_info().is_some() {
            daemon::ensure(home).await.ok();
        }
        tokio::time::sleep((absence / PAUSES_IN_ABSENCE).clamp(PAUSE_FIRST, PAUSE_MAX)).await;
    }
}

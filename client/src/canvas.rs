use serde::Serialize;
use serde::de::DeserializeOwned;
use shared::api::{CommandReply, CommandRequest, EditAnswer, EditQuestion, Since, TaskFilter};
use shared::view::{CanvasView, Closeout, Digest, GoalView, InboxItem, Stall, TaskView};
use shared::{Command, GoalId, Reply, StateName, TaskId, Timestamp};

use crate::{Client, Method, Repeat, request_id};

/// One canvas of a server.
#[derive(Clone)]
pub struct CanvasClient {
    pub client: Client,
    pub code: String,
}

impl CanvasClient {
    /// The path of one of its routes, for [`Client`].
    pub fn path(&self, route: &str) -> String {
        format!("/canvases/{}{route}", self.code)
    }

    /// `route` follows the canvas's own path, as in `/tasks`.
    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> anyhow::Result<T> {
        self.client.get(&self.path(route)).await
    }

    pub async fn query<T: DeserializeOwned>(&self, route: &str, query: &impl Serialize) -> anyhow::Result<T> {
        self.client.query(&self.path(route), query).await
    }

    pub async fn post<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> anyhow::Result<T> {
        self.client.post(&self.path(route), body).await
    }

    /// Has the command decided once, however often it must be sent.
    pub async fn command(&self, command: Command) -> anyhow::Result<Reply> {
        let request = CommandRequest { command, request: Some(request_id()), agent: None };
        let answer: CommandReply =
            self.client.json(Method::POST, &self.path("/commands"), Repeat::Safe, &request).await?;
        Ok(answer.reply)
    }

    /// Why these files must not be edited, or nothing if they may.
    pub async fn edit_denial(&self, question: EditQuestion) -> anyhow::Result<Option<String>> {
        let answer: EditAnswer = self.client.json(Method::POST, &self.path("/edits"), Repeat::Safe, &question).await?;
        Ok(answer.denial)
    }

    pub async fn view(&self) -> anyhow::Result<CanvasView> {
        self.get("/overview").await
    }

    pub async fn task(&self, id: TaskId) -> anyhow::Result<TaskView> {
        self.get(&format!("/tasks/{id}")).await
    }

    pub async fn tasks(&self, state: Option<StateName>, goal: Option<GoalId>) -> anyhow::Result<Vec<TaskView>> {
        self.query("/tasks", &TaskFilter { state, goal, ..TaskFilter::default() }).await
    }

    pub async fn goal(&self, id: GoalId) -> anyhow::Result<GoalView> {
        self.get(&format!("/goals/{id}")).await
    }

    pub async fn goals(&self) -> anyhow::Result<Vec<GoalView>> {
        self.get("/goals").await
    }

    pub async fn closeout(&self, id: GoalId) -> anyhow::Result<Closeout> {
        self.get(&format!("/goals/{id}/closeout")).await
    }

    pub async fn inbox(&self) -> anyhow::Result<Vec<InboxItem>> {
        self.get("/inbox").await
    }

    pub async fn stalls(&self) -> anyhow::Result<Vec<Stall>> {
        self.get("/stalls").await
    }

    pub async fn digest(&self, since: Timestamp) -> anyhow::Result<Digest> {
        self.query("/digest", &Since { since: Some(since) }).await
    }
}

/// The denial for an edit that could not be checked.
pub fn unchecked_edit(error: &anyhow::Error) -> String {
    let cause = format!("{error:#}");
    format!("it could not be checked against the locks: {}. Try once more, then stop.", cause.trim_end_matches('.'))
}

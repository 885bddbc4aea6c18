//! Commands that span canvases: when they do, and which servers they ask.

use client::{Access, Client, JoinedHost};
use local::Failure;
use local::terminal::{note, one_line};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shared::api::{CanvasInfo, Credential};

use crate::Context;
use crate::context::NO_CANVAS;

/// Some JSON, with the canvas that it is of.
#[derive(Serialize)]
pub struct OnCanvas<'a, T> {
    canvas: &'a str,
    canvas_name: &'a str,
    #[serde(flatten)]
    value: &'a T,
}

impl<'a, T> OnCanvas<'a, T> {
    pub fn new(canvas: &'a CanvasInfo, value: &'a T) -> Self {
        Self { canvas: &canvas.code, canvas_name: &canvas.name, value }
    }
}

pub fn name(canvas: &CanvasInfo) -> String {
    format!("{} ({})", one_line(&canvas.name), canvas.code)
}

impl Context {
    /// Whether every canvas is meant: with `--all`, or outside a repository where nothing else names one.
    pub async fn means_all(&self, all: bool, access: Access) -> anyhow::Result<bool> {
        if all || self.repository.is_some() || self.code.is_some() {
            return Ok(all);
        }
        match self.canvas(access).await {
            Ok(canvas) if canvas.client.is_local() => {
                Ok(canvas.client.get::<Credential>("/whoami").await?.terms.canvas.is_none())
            }
            Ok(_) => Ok(false),
            Err(error) if Failure::is(&error, NO_CANVAS) => Ok(true),
            Err(error) => Err(error),
        }
    }

    /// This home's server, or the joined host on a computer that has none of its own.
    pub async fn client_for_all(&self, access: Access) -> anyhow::Result<Client> {
        if self.home.has_record() { self.own_client(access).await } else { self.client(access).await }
    }

    /// Asks that server, and a joined host beside it. One that is away does not hide the other's answer.
    pub async fn ask_everywhere<T: DeserializeOwned>(
        &self,
        route: &str,
        query: &impl Serialize,
    ) -> anyhow::Result<Vec<T>> {
        let client = self.client_for_all(Access::Agent).await?;
        let mut answers = vec![client.query(route, query).await?];
        // A credential that was handed in reaches what it reaches, and no more.
        if let Some(joined) = JoinedHost::load(&self.home)?
            && client.is_local()
            && self.given_token()?.is_none()
        {
            let host = Client::at(&joined.url, joined.token_for(Access::Agent))?.once().timeout(Some(ANSWER_TIME));
            match host.query(route, query).await {
                Ok(answer) => answers.push(answer),
                Err(error) => {
                    note(format!("warning: The canvas that you joined, {}, is left out. {error:#}", joined.canvas))
                }
            }
        }
        Ok(answers)
    }
}

/// How long a server may take to say how things stand.
pub const ANSWER_TIME: std::time::Duration = std::time::Duration::from_secs(5);

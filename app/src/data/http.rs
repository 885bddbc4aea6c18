//! The HTTP API, as this browser's credential. Paths are relative to `/api/v1`.

use std::cell::RefCell;
use std::fmt;
use std::time::Duration;

use leptos::prelude::{TimeoutHandle, set_timeout_with_handle, window};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shared::api::{PREFIX, Renewal};
use shared::{Code, GoalId, Refusal, TaskId};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, AbortSignal, Blob, Headers, RequestInit, Response};

use super::{identity, session};

pub(super) const SIGN_IN: &str = "/sign-in";
/// A command that takes longer than this goes on waiting in the outbox.
const COMMAND_MILLIS_MAX: u32 = 20_000;

thread_local! {
    /// The id of its request, and what stops it.
    static LAST_COMMAND: RefCell<Option<(String, AbortController)>> = const { RefCell::new(None) };
}

#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    /// Nothing if no answer came from Tandem, or none from its active server.
    pub code: Option<Code>,
    pub message: String,
}

impl Error {
    fn unreachable() -> Self {
        Self { code: None, message: "Tandem cannot be reached. Check that it is running, then try again.".to_owned() }
    }

    pub fn unreadable() -> Self {
        Self { code: None, message: "This page cannot read the server's answer. Reload it.".to_owned() }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self { code: Some(refusal.error), message: refusal.message }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// What the board uses of a command's reply.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Reply {
    pub seq: u64,
    pub goal: Option<GoalId>,
    #[serde(default)]
    pub tasks: Vec<TaskId>,
    pub summary: Option<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
    #[serde(default)]
    pub(super) renewed: Vec<Renewal>,
}

pub struct Request {
    method: &'static str,
    path: String,
    /// A string is sent as JSON.
    body: Option<JsValue>,
    abort: Option<AbortSignal>,
}

impl Request {
    pub fn get(path: &str) -> Self {
        Self { method: "GET", path: path.to_owned(), body: None, abort: None }
    }

    pub fn delete(path: &str) -> Self {
        Self { method: "DELETE", ..Self::get(path) }
    }

    pub fn post(path: &str, body: &impl Serialize) -> Self {
        Self { method: "POST", body: serde_json::to_string(body).ok().map(JsValue::from), ..Self::get(path) }
    }

    /// Sends a file as it is.
    pub fn upload(path: &str, file: &Blob) -> Self {
        Self { method: "POST", body: Some(file.into()), ..Self::get(path) }
    }

    pub fn abort_on(self, abort: Option<AbortSignal>) -> Self {
        Self { abort, ..self }
    }

    pub async fn send<T: DeserializeOwned>(self) -> Result<T, Error> {
        serde_json::from_str(&self.text().await?).map_err(|_| Error::unreadable())
    }

    pub async fn text(self) -> Result<String, Error> {
        text_of(self.exchange().await?).await
    }

    pub async fn blob(self) -> Result<Blob, Error> {
        let response = self.exchange().await?;
        let read = async { JsFuture::from(response.blob()?).await?.dyn_into() };
        read.await.map_err(|_: JsValue| Error::unreachable())
    }

    /// Sends it as a credential that this browser no longer keeps, whatever the answer.
    pub(super) async fn send_as(self, token: &str) {
        let _ = self.fetch(Some(token)).await;
    }

    async fn briefly(self) -> Result<String, Error> {
        self.abort_on(Some(AbortSignal::timeout_with_u32(COMMAND_MILLIS_MAX))).text().await
    }

    async fn exchange(self) -> Result<Response, Error> {
        let token = identity::token();
        let response = self.fetch(token.as_deref()).await.map_err(|_| Error::unreachable())?;
        if response.ok() {
            return Ok(response);
        }
        let passes = response.headers().has("retry-after") == Ok(true);
        // What is not a refusal came from a proxy whose Tandem is down.
        let refusal: Refusal = serde_json::from_str(&text_of(response).await?).map_err(|_| Error::unreachable())?;
        if passes && refusal.error == Code::Unavailable {
            return Err(Error { code: None, message: refusal.message });
        }
        let refuses_a_code = [SIGN_IN, "/invitation"].contains(&&*self.path);
        if refusal.error == Code::Unauthorized && !refuses_a_code && token.is_some() && token == identity::token() {
            session::refused(&refusal.message);
        }
        Err(refusal.into())
    }

    async fn fetch(&self, token: Option<&str>) -> Result<Response, JsValue> {
        let (init, headers) = (RequestInit::new(), Headers::new()?);
        if let Some(token) = token {
            headers.set("authorization", &format!("Bearer {token}"))?;
        }
        if let Some(body) = &self.body {
            let kind = if body.is_string() { "application/json" } else { "application/octet-stream" };
            headers.set("content-type", kind)?;
            init.set_body(body);
        }
        init.set_method(self.method);
        init.set_headers(&headers);
        init.set_signal(self.abort.as_ref());
        JsFuture::from(window().fetch_with_str_and_init(&url(&self.path), &init)).await?.dyn_into()
    }
}

/// Makes any text one part of a path or a query.
pub fn encode(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

pub(super) async fn command(canvas: &str, request: &str, command: &Value) -> Result<Reply, Error> {
    #[derive(Serialize)]
    struct Body<'a> {
        command: &'a Value,
        request: &'a str,
    }
    let controller = AbortController::new().map_err(|_| Error::unreachable())?;
    let post = Request::post(&in_canvas(canvas, "/commands"), &Body { command, request });
    let post = post.abort_on(Some(controller.signal()));
    LAST_COMMAND.set(Some((request.to_owned(), controller.clone())));
    let timer = set_timeout_with_handle(move || controller.abort(), Duration::from_millis(COMMAND_MILLIS_MAX.into()));
    let answer = post.text().await;
    timer.iter().for_each(TimeoutHandle::clear);
    let answer = answer?;
    // A Wi-Fi sign-in page also answers 200, and must not be taken for the server's word.
    serde_json::from_str(&answer).map_err(|_| Error::unreachable())
}

/// Stops sending a command, which the browser would otherwise deliver as soon as a dead network is back.
pub(super) fn abandon(request: &str) {
    LAST_COMMAND
        .with_borrow(|last| last.iter().filter(|(id, _)| id == request).for_each(|(_, sending)| sending.abort()));
}

/// Makes sure that a request is never carried out, or else gives the reply that it got.
pub(super) async fn call_off(canvas: &str, request: &str) -> Result<Option<Reply>, Error> {
    #[derive(Deserialize)]
    struct Outcome {
        carried_out: Option<Reply>,
    }
    let answer = Request::delete(&in_canvas(canvas, &format!("/commands/{}", encode(request)))).briefly().await?;
    serde_json::from_str(&answer).map(|outcome: Outcome| outcome.carried_out).map_err(|_| Error::unreachable())
}

/// For what holds up the outbox.
pub(super) async fn post_briefly(canvas: &str, path: &str, body: &impl Serialize) -> Result<String, Error> {
    Request::post(&in_canvas(canvas, path), body).briefly().await
}

pub(super) fn in_canvas(canvas: &str, path: &str) -> String {
    format!("/canvases/{}{path}", encode(canvas))
}

pub(super) fn url(path: &str) -> String {
    format!("{PREFIX}{path}")
}

async fn text_of(response: Response) -> Result<String, Error> {
    let read = async { JsFuture::from(response.text()?).await };
    Ok(read.await.map_err(|_| Error::unreachable())?.as_string().unwrap_or_default())
}

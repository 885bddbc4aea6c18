//! The HTTP API, as this browser's credential. Paths are relative to `/api/v1`.

use std::fmt;

use leptos::prelude::window;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared::api::{CommandReply, PREFIX};
use shared::{Code, Refusal};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, Blob, Headers, RequestInit, Response};

use super::session;

/// A command that takes longer than this goes on waiting in the outbox.
const COMMAND_MILLIS_MAX: u32 = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    /// Nothing if no answer came from Tandem.
    pub code: Option<Code>,
    pub message: String,
}

impl Error {
    fn unreachable() -> Self {
        Self { code: None, message: "Tandem cannot be reached. Check that it is running, then try again.".to_owned() }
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

pub async fn get<T: DeserializeOwned>(path: &str) -> Result<T, Error> {
    parse(&request("GET", path, None, None).await?)
}

pub async fn post<T: DeserializeOwned>(path: &str, body: &impl Serialize) -> Result<T, Error> {
    parse(&request("POST", path, serde_json::to_string(body).ok(), None).await?)
}

pub async fn delete<T: DeserializeOwned>(path: &str) -> Result<T, Error> {
    parse(&request("DELETE", path, None, None).await?)
}

/// Sends a file as it is.
pub async fn upload<T: DeserializeOwned>(path: &str, file: &Blob) -> Result<T, Error> {
    parse(&text_of(exchange("POST", path, Some(file.into()), None).await?).await?)
}

/// Fetches a file as it is.
pub async fn get_blob(path: &str) -> Result<Blob, Error> {
    let response = exchange("GET", path, None, None).await?;
    let read = async { JsFuture::from(response.blob()?).await?.dyn_into() };
    read.await.map_err(|_: JsValue| Error::unreachable())
}

/// Makes any text one part of a path or a query.
pub fn encode(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

pub(super) async fn command(canvas: &str, id: &str, command: &Value) -> Result<CommandReply, Error> {
    let body = json!({ "command": command, "request": id }).to_string();
    let timeout = AbortSignal::timeout_with_u32(COMMAND_MILLIS_MAX);
    let answer = request("POST", &in_canvas(canvas, "/commands"), Some(body), Some(timeout)).await?;
    // A Wi-Fi sign-in page also answers 200, and must not be taken for the server's word.
    serde_json::from_str(&answer).map_err(|_| Error::unreachable())
}

pub(super) fn in_canvas(canvas: &str, path: &str) -> String {
    format!("/canvases/{}{path}", encode(canvas))
}

pub(super) fn url(path: &str) -> String {
    format!("{PREFIX}{path}")
}

fn parse<T: DeserializeOwned>(answer: &str) -> Result<T, Error> {
    serde_json::from_str(if answer.is_empty() { "null" } else { answer }).map_err(|error| unreadable(&error))
}

fn unreadable(error: &serde_json::Error) -> Error {
    Error { code: None, message: format!("This page cannot read the server's answer ({error}). Reload it.") }
}

async fn request(method: &str, path: &str, body: Option<String>, abort: Option<AbortSignal>) -> Result<String, Error> {
    text_of(exchange(method, path, body.map(JsValue::from), abort).await?).await
}

async fn text_of(response: Response) -> Result<String, Error> {
    let read = async { JsFuture::from(response.text()?).await };
    Ok(read.await.map_err(|_| Error::unreachable())?.as_string().unwrap_or_default())
}

/// A body that is a string is sent as JSON.
async fn exchange(
    method: &str,
    path: &str,
    body: Option<JsValue>,
    abort: Option<AbortSignal>,
) -> Result<Response, Error> {
    let token = session::token();
    let send = async {
        let (init, headers) = (RequestInit::new(), Headers::new()?);
        if let Some(token) = &token {
            headers.set("authorization", &format!("Bearer {token}"))?;
        }
        if let Some(body) = body {
            headers
                .set("content-type", if body.is_string() { "application/json" } else { "application/octet-stream" })?;
            init.set_body(&body);
        }
        init.set_method(method);
        init.set_headers(&headers);
        init.set_signal(abort.as_ref());
        JsFuture::from(window().fetch_with_str_and_init(&url(path), &init)).await?.dyn_into::<Response>()
    };
    let response = send.await.map_err(|_| Error::unreachable())?;
    if response.ok() {
        return Ok(response);
    }
    let answer = text_of(response).await?;
    // What is not a refusal came from a proxy whose Tandem is down.
    let refusal: Refusal = serde_json::from_str(&answer).map_err(|_| Error::unreachable())?;
    let refuses_a_code = [session::SIGN_IN, "/invitation"].contains(&path);
    if refusal.error == Code::Unauthorized && !refuses_a_code && token.is_some() && token == session::token() {
        session::end(Some(session::ENDED));
    }
    Err(refusal.into())
}

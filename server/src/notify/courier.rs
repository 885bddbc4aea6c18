//! Carries one notice to one channel.

use std::error::Error;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use local::{now, random};
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::{Value, json};
use sha2::Sha256;
use shared::api::Destination;

use super::answers::{self, QuotedQuestion, SignedOption};
use super::channels::{self, SECRET_PREFIX, Stored};
use super::notice::Notice;
use super::push::{self, Sender};
use crate::App;

/// The waits before the second and later tries.
const RETRY_SECONDS: [u64; 4] = [1, 10, 60, 300];
/// How long a push service keeps a message for a phone that is off.
const PUSH_TTL_SECONDS: u32 = 24 * 60 * 60;

/// What a push can hold once it is encrypted.
const PUSH_BYTES_MAX: usize = 3_900;
const NTFY_ACTIONS_MAX: usize = 3;

pub struct Undelivered {
    pub reason: String,
    status: Option<StatusCode>,
}

impl Undelivered {
    fn may_pass(&self) -> bool {
        self.status.is_none_or(|status| status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS)
    }
}

/// Tries until it arrives or is hopeless. A receiver sees the same id each time.
pub async fn deliver(app: App, stored: Stored, notice: Notice) {
    let id = message_id();
    let mut waits = RETRY_SECONDS.into_iter();
    while let Err(failure) = attempt(&app, &stored, &notice, &id).await {
        let Some(seconds) = waits.next().filter(|_| failure.may_pass()) else {
            return tracing::warn!("a notification to {} was given up: {}", stored.channel.name, failure.reason);
        };
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        if !channels::all(&app).await.is_ok_and(|all| all.iter().any(|it| it.channel.id == stored.channel.id)) {
            return;
        }
    }
}

pub fn message_id() -> String {
    format!("msg_{}", hex::encode(random::<12>()))
}

/// Sends once, and keeps the outcome with the channel. The answer's body is never read.
pub async fn attempt(app: &App, stored: &Stored, notice: &Notice, id: &str) -> Result<(), Undelivered> {
    let sent = async { anyhow::Ok(request(app, stored, notice, id).await?.send().await.map_err(|e| e.without_url())?) };
    let outcome = match sent.await.map(|response| response.status()) {
        Ok(status) if status.is_success() => Ok(()),
        Ok(status) => Err(Undelivered { reason: format!("it answered {status}"), status: Some(status) }),
        Err(error) => Err(Undelivered { reason: reason(error.root_cause()), status: None }),
    };
    let (channel, failure) = (stored.channel.id.clone(), outcome.as_ref().err());
    let unsubscribed = matches!(failure.and_then(|it| it.status), Some(StatusCode::GONE | StatusCode::NOT_FOUND));
    let kept = match stored.destination {
        Destination::Push { .. } if unsubscribed => channels::remove(app, channel).await,
        _ => channels::note(app, channel, failure.map(|it| it.reason.clone())).await,
    };
    kept.unwrap_or_else(|error| tracing::warn!("a channel's state was not kept: {error}"));
    outcome
}

fn reason(cause: &dyn Error) -> String {
    cause.to_string().trim_end_matches('.').to_owned()
}

async fn request(app: &App, stored: &Stored, notice: &Notice, id: &str) -> anyhow::Result<RequestBuilder> {
    let (url, client) = (stored.reach.check(channels::address(&stored.destination))?, stored.reach.client()?);
    let Notice { title, body, path, .. } = notice;
    let origin = app.addresses.best_url();
    let link = format!("{origin}{path}");
    // A browser answers to the address that it opened the board at.
    let is_push = matches!(stored.destination, Destination::Push { .. });
    let quoted = answers::quote(app, stored, notice, if is_push { "" } else { &origin }).await;
    let quoted = quoted.map_err(|error| anyhow::anyhow!("{error}"))?;
    Ok(match &stored.destination {
        Destination::Push { p256dh, auth, .. } => {
            let plain = json!({ "title": title, "body": body, "path": path, "tag": path });
            let asking = quoted.map(|it| with_question(plain.clone(), it));
            let message = asking.filter(|it| it.to_string().len() <= PUSH_BYTES_MAX).unwrap_or(plain);
            let authorization = Sender::of(app).await?.authorization(&url, app.addresses.public_url());
            let request = client.post(url).header(AUTHORIZATION, authorization).header(CONTENT_ENCODING, "aes128gcm");
            let request = request.header(CONTENT_TYPE, "application/octet-stream");
            let request = request.header("ttl", PUSH_TTL_SECONDS).header("urgency", "high");
            request.body(push::encrypt(p256dh, auth, message.to_string().into_bytes())?)
        }
        // As JSON to the server's root, so that no title has to fit in a header.
        Destination::Ntfy { token, .. } => {
            let topic = url.path().rsplit('/').next();
            let mut message = json!({ "topic": topic, "title": title, "message": body, "click": link });
            if let Some(QuotedQuestion { question, options }) = quoted {
                let listed: Vec<String> = options.iter().map(|option| format!("\n• {}", option.text)).collect();
                message["message"] = format!("{body}\n{question}{}", listed.concat()).into();
                let action = |SignedOption { text, url }: &SignedOption| json!({ "action": "http", "label": text, "url": url, "method": "POST", "clear": true });
                message["actions"] = options.iter().take(NTFY_ACTIONS_MAX).map(action).collect();
            }
            let request = client.post(url.join(".")?).json(&message);
            token.iter().fold(request, RequestBuilder::bearer_auth)
        }
        Destination::Webhook { .. } => {
            let mut message = serde_json::to_value(notice)?;
            message["url"] = link.into();
            let message = quoted.into_iter().fold(message, with_question);
            let (message, at) = (message.to_string(), now().0 / 1000);
            let signature =
                sign(stored.channel.secret.as_deref().unwrap_or_default(), &format!("{id}.{at}.{message}"))?;
            let request = client.post(url).header(CONTENT_TYPE, "application/json").header("webhook-id", id);
            request.header("webhook-timestamp", at).header("webhook-signature", signature).body(message)
        }
    })
}

fn with_question(mut message: Value, QuotedQuestion { question, options }: QuotedQuestion) -> Value {
    message["question"] = question.into();
    message["options"] = json!(options);
    message
}

/// As the Standard Webhooks libraries verify it.
fn sign(secret: &str, content: &str) -> anyhow::Result<String> {
    let key = STANDARD.decode(secret.trim_start_matches(SECRET_PREFIX))?;
    let digest = Hmac::<Sha256>::new_from_slice(&key)?.chain_update(content).finalize();
    Ok(format!("v1,{}", STANDARD.encode(digest.into_bytes())))
}

//! Pairing a phone, and where notifications go.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SignInLink;
use crate::Timestamp;

/// What a page on plain HTTP gives up, wherever a person is about to use one.
pub const PLAIN_HTTP_COSTS: &str = "This address is plain HTTP. Anyone on the same network can read the traffic, \
    the phone's credential included, and then act as you. The board also cannot be installed, reopened offline or \
    send Web Push there. An HTTPS proxy such as `tailscale serve` fixes all of that.";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pairing {
    #[serde(flatten)]
    pub link: SignInLink,
    /// The link as a QR code, in SVG.
    pub qr: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub warning: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Destination {
    /// A browser's `PushSubscription`. Its keys are in base64url.
    Push { endpoint: String, p256dh: String, auth: String },
    /// `url` ends in the topic.
    Ntfy {
        url: String,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        token: Option<String>,
        /// Quotes each question, with a button for each option. Whoever reads the topic can then answer as you.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        questions: bool,
    },
    Webhook {
        url: String,
        /// Quotes each question, with an address for each option that answers it as you.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        questions: bool,
    },
}

/// A destination, without what would let someone else use it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Channel {
    pub id: String,
    /// `push`, `ntfy` or `webhook`.
    pub kind: String,
    /// The device or the host.
    pub name: String,
    /// The credential that it ends with.
    pub credential: String,
    pub created_at: Timestamp,
    /// Why the last notification did not arrive.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub failure: Option<String>,
    /// What signs a webhook's requests. Shown only when the channel is made.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub secret: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PushKey {
    /// The server's VAPID public key, for `applicationServerKey`.
    pub key: String,
}

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Invalid,
    NotFound,
    /// No credential, or one that is no longer good.
    Unauthorized,
    Forbidden,
    LeaseLost,
    /// It is no longer what the sender saw.
    TaskChanged,
    FilesLocked,
    TooLarge,
    /// The subject's state does not allow this now.
    Conflict,
    RateLimited,
    /// The server cannot do this now, as on a full disk or during a takeover. Send it again with the same request id.
    Unavailable,
}

/// A no, whose message says what to do next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub error: Code,
    pub message: String,
}

impl Refusal {
    pub fn new(error: Code, message: impl Into<String>) -> Self {
        Self { error, message: message.into() }
    }

    pub fn stopping() -> Self {
        Self::new(Code::Unavailable, "The server is stopping. Try again in a moment.")
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(Code::Forbidden, message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(Code::Conflict, message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(Code::TooLarge, message)
    }

    /// Names the part of the input that was refused.
    pub fn within(self, part: &str) -> Self {
        Self::new(self.error, format!("{part}: {}", self.message))
    }
}

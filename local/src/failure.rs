//! How a command ends badly: a message, a hint that says what to do next, and an exit code.

use std::process::ExitCode;

use serde_json::json;
use shared::Refusal;

use crate::terminal::clean;

/// A failure that the person or agent at the shell can act on. A refusal from the server is one too.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The server's word for the refusal, such as `lease_lost`, or one of the CLI's own.
    pub code: String,
    pub message: String,
    pub hint: Option<String>,
    exit: u8,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { code: "failed".into(), message: message.into(), hint: None, exit: 1 }
    }

    /// The command line itself is wrong.
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(message).code("usage").exit(2)
    }

    pub fn code(self, code: impl Into<String>) -> Self {
        Self { code: code.into(), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn or_hint(self, hint: Option<String>) -> Self {
        Self { hint: self.hint.or(hint), ..self }
    }

    pub fn exit(self, exit: u8) -> Self {
        Self { exit, ..self }
    }

    /// Whether `error` is a failure with this code.
    pub fn is(error: &anyhow::Error, code: &str) -> bool {
        error.downcast_ref::<Self>().is_some_and(|failure| failure.code == code)
    }

    /// Any error as a failure, with its causes in the message.
    pub fn of(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        match error.downcast_ref::<Self>() {
            Some(failure) => Self { message, ..failure.clone() },
            None => Self::new(message),
        }
    }

    /// Prints it to stderr, as one line of JSON or for a person.
    pub fn report(&self, as_json: bool) -> ExitCode {
        if crate::terminal::logs_remarks() {
            tracing::error!(error = self.code, hint = self.hint, "{}", self.message);
        } else if as_json {
            let report = json!({"error": self.code, "message": self.message, "hint": self.hint});
            eprintln!("{}", crate::terminal::escape_json(&report.to_string()));
        } else {
            eprintln!("error: {}", clean(&self.message));
            if let Some(hint) = &self.hint {
                eprintln!("hint: {}", clean(hint));
            }
        }
        ExitCode::from(self.exit)
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.message).code(json!(refusal.error).as_str().unwrap_or_default())
    }
}

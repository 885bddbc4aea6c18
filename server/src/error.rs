use std::any::Any;
use std::panic::AssertUnwindSafe;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use shared::{Code, Refusal, UnreadablePage};

pub type ApiResult<T> = Result<T, ApiError>;

/// A refusal on its way to a caller. A failure of the server's own becomes `unavailable`, and is logged.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error(transparent)]
pub struct ApiError(#[from] pub Refusal);

pub(crate) const DISK_FULL: &str =
    "The server's disk is full, so nothing was stored. Free some space there, then try again.";

impl ApiError {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Refusal::new(code, message))
    }

    pub fn internal(error: impl std::fmt::Display) -> Self {
        tracing::error!("{error:#}");
        Self::new(Code::Unavailable, format!("The server could not do this: {error:#}. Try again, or read its log."))
    }

    pub(crate) fn of_panic(panic: &(dyn Any + Send), what: &str) -> Self {
        match panic.downcast_ref::<UnreadablePage>() {
            Some(page) => Self::new(Code::Unavailable, page.to_string()),
            None => Self::internal(format!("{what}, which is a bug in Tandem")),
        }
    }

    pub fn stopping() -> Self {
        Self(Refusal::stopping())
    }

    pub fn without_connection() -> Self {
        Self::new(Code::Unavailable, "The server had no connection to its database for this. Try again.")
    }

    pub fn status(&self) -> StatusCode {
        match self.0.error {
            Code::Invalid => StatusCode::BAD_REQUEST,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::LeaseLost | Code::TaskChanged | Code::FilesLocked | Code::Conflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// Turns the unwinding from a lost page of finished work, or from a bug, into an answer.
pub(crate) async fn answering_panics<T>(work: impl Future<Output = T>) -> ApiResult<T> {
    AssertUnwindSafe(work).catch_unwind().await.map_err(|panic| ApiError::of_panic(&*panic, "this request failed"))
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let hint = match self.0.error {
            Code::Unauthorized => Some([(header::WWW_AUTHENTICATE, "Bearer realm=\"Tandem\"")]),
            Code::RateLimited => Some([(header::RETRY_AFTER, "1")]),
            Code::Unavailable if self == Self::stopping() || self == Self::without_connection() => {
                Some([(header::RETRY_AFTER, "1")])
            }
            _ => None,
        };
        (self.status(), hint, Json(self.0)).into_response()
    }
}

impl From<std::io::Error> for ApiError {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::StorageFull => Self::new(Code::Unavailable, DISK_FULL),
            _ => Self::internal(error),
        }
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}

impl From<tokio::task::JoinError> for ApiError {
    fn from(error: tokio::task::JoinError) -> Self {
        match error.try_into_panic() {
            Ok(panic) => Self::of_panic(&*panic, "this work failed"),
            Err(error) => Self::internal(error),
        }
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        Self::internal(error)
    }
}

impl From<local::GitError> for ApiError {
    fn from(error: local::GitError) -> Self {
        Self(error.into())
    }
}

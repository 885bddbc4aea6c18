//! Extractors whose rejections are refusals like any other.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::header;
use axum::http::request::Parts;
use futures::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shared::{Refusal, misread};

use super::{Admission, HandlerState};
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::{ApiError, ApiResult, App};

const NESTING_MAX: usize = 32;
/// A parsed value takes far more memory than its two bytes of JSON, so values are limited apart from bytes.
const BYTES_PER_VALUE: usize = 32;
/// A longer body waits its turn, which bounds the memory that all of them take.
const SMALL_BODY_BYTES: usize = 128 << 10;
const UPLOAD_TIME: Duration = Duration::from_secs(120);

/// A JSON body. An empty one reads as `{}`.
pub struct JsonBody<T>(pub T);

/// The query string.
pub struct Query<T>(pub T);

/// The last parameter of the path.
pub struct Param<T>(pub T);

/// The state of the room that a route belongs to.
pub struct Room<R>(pub Arc<R>);

impl<R: Send + Sync> FromRequestParts<HandlerState<R>> for Room<R> {
    type Rejection = ApiError;

    async fn from_request_parts(_: &mut Parts, scope: &HandlerState<R>) -> ApiResult<Self> {
        Ok(Self(scope.room.clone()))
    }
}

impl<R: Send + Sync, T: DeserializeOwned + Send + 'static> FromRequest<HandlerState<R>> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, scope: &HandlerState<R>) -> ApiResult<Self> {
        let (_, bytes) = read_json_bytes(&scope.app, request).await?;
        let read = match bytes.len() {
            0 => serde_json::from_slice(b"{}"),
            1..=SMALL_BODY_BYTES => serde_json::from_slice(&bytes),
            _ => tokio::task::spawn_blocking(move || serde_json::from_slice(&bytes)).await?,
        };
        Ok(Self(read.map_err(|error| unreadable("The request's JSON", error))?))
    }
}

/// Reads a body within its route's bounds on size and nesting.
pub async fn read_json_bytes(app: &App, request: Request) -> ApiResult<(Parts, Bytes)> {
    let (parts, body) = request.into_parts();
    let limit = parts.extensions.get::<Admission>().map_or(super::BODY_BYTES, |admission| admission.body_bytes);
    let too_long = || Refusal::too_large(format!("The request is over {limit} bytes. Send it in smaller parts."));
    let declared = parts.headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let read = async {
        let (mut chunks, mut bytes, mut turn) = (body.into_data_stream(), Vec::new(), None);
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal::invalid("The request was cut short. Send it again."))?;
            if declared.unwrap_or(bytes.len() + chunk.len()) > limit {
                // A client that is cut off while it sends never reads the refusal.
                tokio::spawn(tokio::time::timeout(Duration::from_secs(5), chunks.count()));
                return Err(too_long());
            }
            if turn.is_none() && bytes.len() > SMALL_BODY_BYTES {
                turn = app.limits.large_bodies.acquire().await.ok();
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    };
    let slow = |_| Refusal::invalid("The request took over two minutes to arrive. Send it again.");
    let bytes = tokio::time::timeout(UPLOAD_TIME, read).await.map_err(slow)??;
    check_shape(&bytes, limit / BYTES_PER_VALUE)?;
    Ok((parts, bytes.into()))
}

/// Whether JSON that arrived inside a string keeps to the bounds of an ordinary body.
pub(crate) fn is_modest(json: &[u8]) -> bool {
    check_shape(json, super::BODY_BYTES / BYTES_PER_VALUE).is_ok()
}

fn check_shape(json: &[u8], values_max: usize) -> Result<(), Refusal> {
    let (mut depth, mut values, mut quoted, mut escaped) = (0_usize, 0, false, false);
    for byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        if depth > NESTING_MAX {
            return Err(Refusal::too_large(format!("The request nests over {NESTING_MAX} deep. Flatten it.")));
        }
    }
    if values > values_max {
        return Err(Refusal::too_large(format!("The request has over {values_max} values. Send it in smaller parts.")));
    }
    Ok(())
}

fn unreadable(what: &str, error: impl Display) -> ApiError {
    let error = misread(error);
    Refusal::invalid(format!("{what} is not right: {error}. /api/v1/openapi.json describes it.")).into()
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let read = axum::extract::Query::try_from_uri(&parts.uri);
        Ok(Self(read.map_err(|error| unreadable("The query", error.body_text()))?.0))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Param<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let params = RawPathParams::from_request_parts(parts, state).await.map_err(|e| unreadable("The path", e))?;
        let last = params.iter().last().map_or("", |(_, value)| value);
        T::deserialize(Value::from(last))
            .map(Self)
            .map_err(|error| Refusal::invalid(format!("{}.", misread(error))).into())
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        parts.extensions.get().cloned().ok_or_else(|| ApiError::internal("this route has no caller"))
    }
}

/// The canvas that `{canvas}` names.
impl<S: Send + Sync> FromRequestParts<S> for CanvasHandle {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        parts.extensions.get().cloned().ok_or_else(|| ApiError::internal("this route names no canvas"))
    }
}

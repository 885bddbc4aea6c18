//! A request and its reply flow only for as long as their credential works: git, LFS, backups and exports alike.

use std::io;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::header::CONTENT_LENGTH;
use axum::middleware::Next;
use axum::response::Response;
use futures::{StreamExt, TryStreamExt, stream};
use shared::{Code, Refusal};

use crate::ApiResult;
use crate::access::Caller;

/// The most that leaves between two looks at the credential.
const PIECE_BYTES: usize = 64 << 10;
const ENDED: &str = "This credential ended while its request was under way. Ask the owner for a new one.";

pub(super) async fn run(caller: Caller, request: Request, next: Next) -> ApiResult<Response> {
    let request = request.map(|body| if body.is_end_stream() { body } else { tethered(body, caller.clone()) });
    let mut response = next.run(request).await;
    if response.status().is_client_error() && caller.has_ended() {
        return Err(Refusal::new(Code::Unauthorized, ENDED).into());
    }
    if let Some(length) = response.body().size_hint().exact() {
        // Such as the answer to signing out.
        if length <= PIECE_BYTES as u64 {
            return Ok(response);
        }
        response.headers_mut().insert(CONTENT_LENGTH, length.into());
    }
    Ok(response.map(|body| tethered(body, caller)))
}

/// It fails when the caller ends, so that nobody takes a part for the whole.
fn tethered(body: Body, caller: Caller) -> Body {
    let pieces = Box::pin(body.into_data_stream().map_ok(|chunk| stream::iter(split(chunk).map(Ok))).try_flatten());
    let flow = stream::try_unfold((pieces, caller), |(mut pieces, caller)| async move {
        let piece: Option<Result<Bytes, axum::Error>> = tokio::select! {
            biased;
            () = caller.ended() => return Err(io::Error::other(ENDED)),
            piece = pieces.next() => piece,
        };
        if caller.has_ended() {
            return Err(io::Error::other(ENDED));
        }
        Ok(piece.transpose().map_err(io::Error::other)?.map(|piece| (piece, (pieces, caller))))
    });
    Body::from_stream(flow.fuse())
}

fn split(mut chunk: Bytes) -> impl Iterator<Item = Bytes> {
    std::iter::from_fn(move || (!chunk.is_empty()).then(|| chunk.split_to(chunk.len().min(PIECE_BYTES))))
}

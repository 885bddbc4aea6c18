//! Gives someone who holds an invite the host's own binary, so that joining needs no other download.

use std::env::consts::{ARCH, OS};

use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use shared::Refusal;
use shared::api::team::InviteCode;
use tokio_util::io::ReaderStream;

use crate::access::Allow;
use crate::http::{JsonBody, Route};
use crate::{ApiResult, App};

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/join.sh", Allow::Anyone, "A script that gets the binary from this host and joins", script)
            .at_root(),
        Route::post("/binary", Allow::Anyone, "The host's binary, for the holder of an unused invite", binary)
            .body_bytes(4096)
            .body::<InviteCode>(),
    ]
}

/// As `uname -sm` prints it.
pub(super) fn platform() -> String {
    match (OS, ARCH) {
        ("macos", "aarch64") => "Darwin arm64".to_owned(),
        ("macos", _) => format!("Darwin {ARCH}"),
        ("linux", _) => format!("Linux {ARCH}"),
        _ => format!("{OS} {ARCH}"),
    }
}

async fn script() -> String {
    include_str!("join.sh").replace("@PLATFORM@", &platform())
}

async fn binary(State(app): State<App>, JsonBody(invite): JsonBody<InviteCode>) -> ApiResult<Response> {
    super::invites::read(&app, &invite.code).await?;
    let missing = || Refusal::not_found("This server has no binary to give. Install Tandem as its README says.");
    let file = tokio::fs::File::open(app.program.as_ref().ok_or_else(missing)?).await?;
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (header::CONTENT_LENGTH, file.metadata().await?.len().to_string()),
    ];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(file, 64 << 10))).into_response())
}

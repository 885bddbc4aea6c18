//! The board's files, which `build.rs` embeds compressed. They load signed out and grant nothing.

use std::io::Read;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use flate2::read::GzDecoder;

struct Asset {
    path: &'static str,
    gzip: &'static [u8],
    /// Much smaller, but browsers ask for it only over HTTPS and on loopback.
    brotli: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

const PAGE: &str = "/index.html";
const NO_BOARD: &str = "This build of Tandem has no board; MCP and the CLI work without it. To add it, run \
    `rustup target add wasm32-unknown-unknown` and build again, or run `./scripts/run` in the source.";

/// What to tell the user, if this build has no board.
pub fn missing_board() -> Option<&'static str> {
    ASSETS.iter().all(|asset| !asset.path.ends_with(".wasm")).then_some(NO_BOARD)
}

/// The file at a path. Any other address that a browser navigates to is one of the board's own screens.
pub fn serve(path: &str, request: &HeaderMap) -> Option<Response> {
    let lists = |name, word| request.get(name).and_then(|value| value.to_str().ok()).is_some_and(|v| v.contains(word));
    let find = |wanted| ASSETS.iter().find(|asset| asset.path == wanted);
    let is_screen = path == "/" || lists(header::ACCEPT, "text/html");
    let &Asset { path, gzip, brotli } = find(path).or_else(|| find(PAGE).filter(|_| is_screen))?;
    if path == PAGE && missing_board().is_some() {
        let page = format!("<!doctype html><html lang=en><title>Tandem</title><h1>Tandem</h1><p>{NO_BOARD}");
        return Some(Html(page).into_response());
    }

    let tag = format!("W/\"{BUILD}\"");
    let mut response = if lists(header::IF_NONE_MATCH, &tag) {
        StatusCode::NOT_MODIFIED.into_response()
    } else if lists(header::ACCEPT_ENCODING, "br") {
        ([(header::CONTENT_ENCODING, "br")], brotli).into_response()
    } else if lists(header::ACCEPT_ENCODING, "gzip") {
        ([(header::CONTENT_ENCODING, "gzip")], gzip).into_response()
    } else {
        let mut plain = Vec::new();
        GzDecoder::new(gzip).read_to_end(&mut plain).ok()?;
        Body::from(plain).into_response()
    };
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type(path)));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert(header::VARY, HeaderValue::from_static("accept-encoding"));
    headers.insert(header::ETAG, tag.parse().ok()?);
    Some(response)
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("wasm") => "application/wasm",
        Some("json") => "application/json",
        Some("webmanifest") => "application/manifest+json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("ico") => "image/x-icon",
        Some("woff2") => "font/woff2",
        _ => "application/octet-stream",
    }
}

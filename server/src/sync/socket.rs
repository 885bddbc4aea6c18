//! The board's WebSocket. The access layer has checked its Host, Origin and credential like any other request's.

use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use shared::Refusal;
use shared::api::sync::{CLOSE_REVOKED, FRAME_BYTES_MAX, Frame, PROTOCOL};
use tokio::time::{Instant, interval_at, timeout};

use super::Boards;
use super::session::SyncSession;
use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{Room, Route};
use crate::{ApiResult, App, hosting};

/// Keeps proxies from closing a quiet socket, and finds one whose browser has gone.
const PING_INTERVAL: Duration = Duration::from_secs(45);
/// A browser that takes longer over one message is dropped. It catches up when it comes back.
const SEND_TIME_MAX: Duration = Duration::from_secs(120);
const CLOSE_TIME_MAX: Duration = Duration::from_secs(1);

pub fn routes() -> Vec<Route<Boards>> {
    vec![Route::get("/canvases/{canvas}/sync", Allow::Person, "Sync the board and documents, by WebSocket", upgrade)]
}

async fn upgrade(
    State(app): State<App>,
    Room(boards): Room<Boards>,
    caller: Caller,
    canvas: CanvasHandle,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> ApiResult<Response> {
    let upgrade = upgrade.map_err(|_| Refusal::invalid("This is a WebSocket. A proxy must pass `Upgrade` on."))?;
    let upgrade = upgrade.protocols([PROTOCOL]).max_message_size(FRAME_BYTES_MAX).max_frame_size(FRAME_BYTES_MAX);
    hosting::fetch_awaited_news(&app, &canvas);
    Ok(upgrade.read_buffer_size(8 << 10).on_upgrade(async move |mut socket| {
        let session = SyncSession::new(app.clone(), boards, canvas, caller.actor.clone());
        let code = tokio::select! {
            biased;
            () = caller.ended() => CLOSE_REVOKED,
            () = app.stopping.cancelled() => close_code::RESTART,
            code = app.store.fence().within(converse(&mut socket, session)) => code.unwrap_or(close_code::RESTART),
        };
        let _ =
            timeout(CLOSE_TIME_MAX, socket.send(Message::Close(Some(CloseFrame { code, reason: "".into() })))).await;
    }))
}

/// Returns the code to close with.
async fn converse(socket: &mut WebSocket, mut session: SyncSession) -> u16 {
    let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
    loop {
        let frames = tokio::select! {
            message = socket.recv() => match message {
                Some(Ok(Message::Binary(bytes))) => match Frame::decode(&bytes) {
                    Some(frame) => session.take(frame).await,
                    None => return close_code::INVALID,
                },
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => continue,
                Some(Ok(Message::Text(_))) => return close_code::UNSUPPORTED,
                Some(Err(_)) => return close_code::SIZE,
                Some(Ok(Message::Close(_))) | None => return close_code::NORMAL,
            },
            news = session.news() => session.tell(news).await,
            _ = pings.tick() => match send(socket, Message::Ping(Default::default())).await {
                true => continue,
                false => return close_code::AWAY,
            },
        };
        // The browser keeps what was not confirmed, and sends it again on its next connection.
        let Ok(frames) = frames else { return close_code::AGAIN };
        for frame in frames {
            if !send(socket, Message::binary(frame.encode())).await {
                return close_code::AWAY;
            }
        }
    }
}

async fn send(socket: &mut WebSocket, message: Message) -> bool {
    matches!(timeout(SEND_TIME_MAX, socket.send(message)).await, Ok(Ok(())))
}

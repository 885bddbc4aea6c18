//! Takes redacted secrets out of what only this device has. It never learns them: the server blanks what it is shown.

use std::time::Duration;

use leptos::prelude::GetUntracked;
use serde_json::Value;
use shared::Code;
use shared::api::UnsentWork;

use super::pause::pause;
use super::socket::{Connection, Socket};
use super::{drafts, http, identity, remembered};

const ASK_AGAIN_AFTER: Duration = Duration::from_secs(3);

/// Repeats `ask` until the server answers, or the connection or its person is gone: the next asks for itself.
pub(super) async fn until_answered(socket: &Socket, ask: impl AsyncFn() -> Option<()>) {
    let turn = identity::turn();
    while ask().await.is_none() {
        pause(ASK_AGAIN_AFTER).await;
        if socket.connection.get_untracked() != Connection::Live || identity::turn() != turn {
            return;
        }
    }
}

/// For each value, what it becomes if it held a secret. Nothing if the server has to be asked again.
pub(super) async fn blank(canvas: &str, values: Vec<Value>) -> Option<Vec<Option<Value>>> {
    if values.is_empty() {
        return Some(Vec::new());
    }
    let work = UnsentWork { values };
    let blanked = match http::post_briefly(canvas, "/redactions/apply", &work).await {
        Ok(answer) => std::mem::take(answer.parse::<Value>().ok()?.get_mut("values")?.as_array_mut()?),
        Err(error) if matches!(error.code?, Code::Unauthorized | Code::Unavailable | Code::RateLimited) => return None,
        Err(_) => work.values.clone(),
    };
    Some(blanked.into_iter().zip(work.values).map(|(new, old)| (new != old).then_some(new)).collect())
}

pub(super) async fn blank_comments(canvas: &str) -> Option<()> {
    // 0.1.0 kept the comments on a diff under a key of their own, where they stay until that diff is opened.
    let kept = [format!("tandem.{canvas}.comments."), drafts::prefix(canvas)]
        .map(|prefix| remembered::beneath(&prefix))
        .concat();
    let blanked = blank(canvas, kept.iter().map(|(_, json)| json.parse().unwrap_or_default()).collect()).await?;
    for ((key, old), new) in kept.iter().zip(blanked) {
        if let Some(new) = new.filter(|_| remembered::get(key).as_ref() == Some(old)) {
            remembered::set(key, &new.to_string());
            drafts::reload(key);
        }
    }
    Some(())
}

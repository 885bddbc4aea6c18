//! Goes through all unsent work on the device for secrets that have been redacted since.

use std::rc::Rc;

use serde_json::Value;

use super::disk::{self, Write};
use super::document::{self, HELD_A_SECRET, PLAIN_TEXT};
use super::redaction::{blank, blank_comments, until_answered};
use super::socket::Socket;
use super::{author, outbox};

/// Everyone's decisions and comments, and the texts of those who are not signed in. An open document sees to its own.
pub(super) async fn sweep(canvas: String, socket: Rc<Socket>) {
    let ask = async || {
        let (decisions, comments, texts) =
            futures::join!(outbox::blank(&canvas), blank_comments(&canvas), texts_of_others(&canvas));
        decisions.and(comments).and(texts)
    };
    until_answered(&socket, ask).await;
}

async fn texts_of_others(canvas: &str) -> Option<()> {
    let own = author::suffix();
    let (mut kept, mut values) = (Vec::new(), Vec::new());
    for kind in [disk::DRAFT, disk::UNSENT] {
        for (key, bytes) in disk::read(kind).await {
            let is_text = kind == disk::DRAFT || disk::part(&key, 3) == PLAIN_TEXT;
            if is_text && disk::part(&key, 1) == canvas && disk::suffix(&key) != own {
                let text = String::from_utf8_lossy(&bytes).into_owned();
                values.push(if kind == disk::DRAFT { text.parse().unwrap_or_default() } else { Value::String(text) });
                kept.push((key, bytes));
            }
        }
    }
    for ((key, asked), new) in kept.into_iter().zip(blank(canvas, values).await?) {
        let Some(new) = new else { continue };
        // Another sweep or its author may have changed it while the server was asked.
        if !disk::read(&key).await.iter().any(|(_, now)| *now == asked) {
            continue;
        }
        disk::write(match new {
            Value::String(text) => document::set_aside(&key, disk::suffix(&key), HELD_A_SECRET, text),
            draft => vec![Write::Put(key, draft.to_string().into_bytes())],
        });
    }
    Some(())
}

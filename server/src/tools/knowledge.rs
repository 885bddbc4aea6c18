//! What agents know in common: context, documents, memory and search.

use serde_json::{Value, json};
use shared::api::{DocumentWrite, Search};
use shared::{BRIEFING, Command};

use super::call::Call;
use crate::{ApiResult, documents};

/// In characters. A document may be far longer than one reply should be.
const PAGE: usize = 24_000;
const BRIEFING_IN_CONTEXT: usize = 12_000;

pub async fn context(call: &Call) -> ApiResult<Value> {
    let mut briefing = documents::read(&call.app, &call.tools.shelves, &call.canvas, BRIEFING, None).await?.text;
    if let Some((end, _)) = briefing.char_indices().nth(BRIEFING_IN_CONTEXT) {
        briefing.replace_range(end.., &format!("\n[It goes on: call doc_read with offset {BRIEFING_IN_CONTEXT}.]"));
    }
    Ok(serde_json::to_value(call.canvas.state().context(&call.actor()?, briefing, local::now()))?)
}

pub async fn read(call: &Call) -> ApiResult<Value> {
    let name: Option<String> = call.arguments.get("name")?;
    let offset: usize = call.arguments.get("offset")?.unwrap_or(0);
    let document =
        documents::read(&call.app, &call.tools.shelves, &call.canvas, name.as_deref().unwrap_or(BRIEFING), None)
            .await?;
    let mut rest = document.text.chars().skip(offset);
    let mut reply = json!({ "text": rest.by_ref().take(PAGE).collect::<String>(), "version": document.version });
    if rest.next().is_some() {
        reply["next_offset"] = (offset + PAGE).into();
        reply["note"] =
            "This is one part. A doc_write with `base` replaces the whole text, so read it all first.".into();
    }
    Ok(reply)
}

pub async fn write(call: &Call) -> ApiResult<Value> {
    let (arguments, actor) = (&call.arguments, call.actor()?);
    let (name, base): (String, Option<String>) = (arguments.need("name")?, arguments.get("base")?);
    let write = DocumentWrite { text: arguments.need("text")?, base, request: call.sent.request.clone() };
    let edit = Command::EditDocument { name: name.clone(), version: String::new(), empty: false, overlaps: Vec::new() };
    let _turn = call.tools.commands.take_turn(&call.canvas, &actor, &edit)?;
    let written = documents::write(&call.app, &call.tools.shelves, &call.canvas, actor, &name, write).await?;
    let mut reply = json!({ "version": written.version });
    if written.overlapped {
        reply["note"] = "Someone changed the same words since `base`, and both edits were merged. \
                         Call doc_read, and put right what no longer makes sense."
            .into();
    }
    Ok(reply)
}

pub async fn search(call: &Call) -> ApiResult<Value> {
    let arguments = &call.arguments;
    let search = Search {
        query: arguments.get("query")?,
        kind: arguments.get("kind")?,
        state: arguments.get("state")?,
        goal: arguments.get("goal")?,
        cursor: arguments.get("cursor")?,
    };
    Ok(serde_json::to_value(crate::search::search(&call.app, &call.tools.indexes, &call.canvas, search).await?)?)
}

pub async fn remember(call: &Call) -> ApiResult<Value> {
    let arguments = &call.arguments;
    let (key, text, files) = (arguments.need("key")?, arguments.need("text")?, arguments.get("files")?);
    call.submit(Command::Remember { key, text, files: files.unwrap_or_default(), seen: None }).await?;
    Ok(json!({ "ok": true }))
}

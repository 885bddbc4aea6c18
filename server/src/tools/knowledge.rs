//! What agents know in common: context, documents, memory and search.

use serde_json::{Value, json};
use shared::Command;
use shared::api::Search;

use super::session::Session;
use crate::ApiResult;

pub async fn context(session: &Session) -> ApiResult<Value> {
    Ok(serde_json::to_value(session.canvas.state().context(&session.actor()?, String::new(), crate::now()))?)
}

pub async fn search(session: &Session) -> ApiResult<Value> {
    let arguments = &session.arguments;
    let search = Search {
        query: arguments.get("query")?,
        kind: arguments.get("kind")?,
        state: arguments.get("state")?,
        goal: arguments.get("goal")?,
        cursor: arguments.get("cursor")?,
    };
    Ok(serde_json::to_value(crate::search::search(&session.app, &session.canvas, search).await?)?)
}

pub async fn remember(session: &Session) -> ApiResult<Value> {
    let arguments = &session.arguments;
    let (key, text, files) = (arguments.need("key")?, arguments.need("text")?, arguments.get("files")?);
    session.submit(Command::Remember { key, text, files: files.unwrap_or_default() }).await?;
    Ok(json!({ "ok": true }))
}

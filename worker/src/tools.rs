//! A mission's tools for the direct API loop, which has no CLI to start a bridge or a hook.

use agents::{MissionTools, ToolAnswer, ToolSpec};
use client::{CanvasClient, request_id};
use futures::future::BoxFuture;
use local::Failure;
use serde_json::{Value, json};
use shared::api::ToolCall;

pub struct WorkerTools {
    /// Has the mission's credential.
    canvas: CanvasClient,
    /// The folder of the repository that the model works in.
    folder: Option<String>,
}

impl WorkerTools {
    pub fn new(canvas: CanvasClient, folder: Option<String>) -> Self {
        Self { canvas, folder }
    }
}

impl MissionTools for WorkerTools {
    fn list(&self) -> BoxFuture<'_, Result<Vec<ToolSpec>, String>> {
        Box::pin(async {
            let tools: Vec<rmcp::model::Tool> =
                self.canvas.client.get("/tools").await.map_err(|error| error.to_string())?;
            let describe = |tool: rmcp::model::Tool| ToolSpec {
                schema: tool.schema_as_json_value(),
                name: tool.name.into_owned(),
                description: tool.description.unwrap_or_default().into_owned(),
            };
            Ok(tools.into_iter().map(describe).collect())
        })
    }

    fn call<'a>(&'a self, name: &'a str, arguments: Value) -> BoxFuture<'a, ToolAnswer> {
        Box::pin(async move {
            // The model chose the name, and it goes into a path.
            let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            let arguments = arguments.as_object().cloned().unwrap_or_default();
            let call = ToolCall { arguments, request: Some(request_id()), ..ToolCall::default() };
            match self.canvas.client.call_tool(&name, &call).await {
                Ok(reply) => Ok(reply.result.to_string()),
                Err(error) => {
                    let Failure { code, message, .. } = Failure::of(&error);
                    Err(json!({"error": code, "message": message}).to_string())
                }
            }
        })
    }

    fn may_edit<'a>(&'a self, path: &'a str) -> BoxFuture<'a, Result<(), String>> {
        let path = self.folder.as_ref().map_or_else(|| path.to_owned(), |folder| format!("{folder}/{path}"));
        Box::pin(async move {
            let question = shared::api::EditQuestion { files: vec![format!("./{path}")], ..Default::default() };
            let denial = self.canvas.edit_denial(question).await;
            denial.unwrap_or_else(|error| Some(client::unchecked_edit(&error))).map_or(Ok(()), Err)
        })
    }
}

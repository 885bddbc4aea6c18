//! MCP over Streamable HTTP. It keeps no sessions: state travels as handles in tool arguments.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use shared::api::ToolCall;
use shared::{Refusal, Rights};

use super::{Tools, Transport};
use crate::access::Caller;
use crate::http::{BODY_BYTES, Room, read_json_bytes};
use crate::{ApiError, ApiResult, App};

/// How the server introduces itself, over either transport.
pub fn server_config(rights: Rights) -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("tandem", local::VERSION))
        .with_instructions(super::instructions(rights))
}

/// One compact JSON object as text. Clients disagree over structured content, and all of them pass text on.
pub fn tool_result(result: Result<Value, Refusal>) -> CallToolResult {
    match result {
        Ok(value) => CallToolResult::success(vec![ContentBlock::text(value.to_string())]),
        Err(refusal) => CallToolResult::error(vec![ContentBlock::text(json!(refusal).to_string())]),
    }
}

#[derive(Clone)]
struct Handler {
    app: App,
    tools: Arc<Tools>,
    caller: Caller,
}

pub async fn serve(
    State(app): State<App>,
    Room(tools): Room<Tools>,
    caller: Caller,
    request: Request,
) -> ApiResult<Response> {
    let (parts, body) = read_json_bytes(&app, request).await?;
    // The access layer has already checked Host and Origin, against names that can change while the server runs.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(BODY_BYTES);
    let handler = Handler { app, tools, caller };
    let service =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::<NeverSessionManager>::default(), config);
    let body = super::keep_spelling(&body).into_owned();
    Ok(service.handle(Request::from_parts(parts, Body::from(body))).await.into_response())
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        server_config(self.caller.rights())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(super::list(super::audience(&self.app, &self.caller))))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let sent = ToolCall { arguments: request.arguments.unwrap_or_default(), ..ToolCall::default() };
        let call = super::answer(
            self.app.clone(),
            self.tools.clone(),
            self.caller.clone(),
            &request.name,
            sent,
            Transport::Direct,
        );
        // Boxed, since each wrapper from here on holds it twice.
        let call = Box::pin(call);
        let call = async { crate::error::answering_panics(call).await? };
        // A caller that has hung up must not be given a task when its wait ends.
        let reply = context.ct.run_until_cancelled(call).await.unwrap_or_else(|| Err(ApiError::stopping()));
        Ok(tool_result(reply.map(|reply| reply.result).map_err(|error| error.0)).into())
    }
}

//! A scripted model API on loopback, which answers in the format that each path calls for.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tandem_agents::{Account, AgentKind, Letter, Mailbox};

use crate::bench::KEY;

const MODELS: [&str; 4] = ["scripted", "scripted-max", "claude-sonnet-5-6", "gpt-6.2-sol"];

#[derive(Clone)]
pub enum Step {
    Call(&'static str, Value),
    Say(&'static str),
    Refuse {
        status: u16,
        retry_after: &'static str,
        message: String,
    },
    /// A status and a body, as they are.
    Raw(u16, Value),
    Hang,
    /// A person writes while the model is on this step.
    When(Mailbox, Letter, Box<Step>),
}

pub struct Provider {
    url: String,
    requests: Arc<Mutex<Vec<(Uri, HeaderMap, Value)>>>,
}

impl Provider {
    /// Takes the steps in order, and repeats the last.
    pub async fn start(steps: impl Into<Vec<Step>>) -> Self {
        let (steps, requests) = (steps.into(), Arc::new(Mutex::new(Vec::new())));
        let seen = requests.clone();
        let app = Router::new().fallback(move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| {
            let mut seen = seen.lock().unwrap();
            seen.push((uri.clone(), headers, body.clone()));
            let step = objection(&uri, &body).unwrap_or_else(|| steps[seen.len().min(steps.len()) - 1].clone());
            answer(uri, body, step, format!("call_{}", seen.len()))
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, requests }
    }

    pub fn account(&self, agent: AgentKind) -> Account {
        let mut account = Account::new(agent).with_model("scripted");
        (account.base_url, account.key_env) = (Some(self.url.clone()), Some("PROVIDER_CREDENTIAL".into()));
        account.env.insert("PROVIDER_CREDENTIAL".into(), KEY.into());
        account
    }

    pub fn requests(&self) -> Vec<(HeaderMap, Value)> {
        self.requests.lock().unwrap().iter().map(|(_, headers, body)| (headers.clone(), body.clone())).collect()
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|(uri, ..)| uri.path().to_owned()).collect()
    }

    /// The whole conversation, as the last request carried it.
    pub fn conversation(&self) -> String {
        self.requests().last().unwrap().1.to_string()
    }
}

/// What the real provider refuses, whatever the script says.
fn objection(uri: &Uri, request: &Value) -> Option<Step> {
    let refusal = |status, message: &str| Some(Step::Raw(status, json!({"error": {"message": message}})));
    let in_path = uri.path().strip_prefix("/v1/models/").and_then(|rest| rest.strip_suffix(":generateContent"));
    if !MODELS.contains(&in_path.or(request["model"].as_str())?) {
        return refusal(404, "No such model.");
    }
    for (place, message) in request["messages"].as_array()?.iter().enumerate() {
        let mut thoughts = message["content"].as_array().into_iter().flatten().filter(|it| it["type"] == "thinking");
        if thoughts.any(|thought| thought["signature"] != signature(request, place)) {
            return refusal(
                400,
                "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
            );
        }
        if message["tool_calls"].is_array() && message["reasoning_content"].is_null() {
            return refusal(400, "The `reasoning_content` in the thinking mode must be passed back to the API.");
        }
    }
    None
}

/// Anthropic binds a thought to all that came before it, but for the cache's marks.
fn signature(request: &Value, messages: usize) -> String {
    let mut hasher = DefaultHasher::new();
    for message in &request["messages"].as_array().unwrap()[..messages] {
        let as_block = [json!({"type": "text", "text": message["content"]})];
        for mut block in message["content"].as_array().map_or(&as_block[..], Vec::as_slice).iter().cloned() {
            block.as_object_mut().unwrap().remove("cache_control");
            block.to_string().hash(&mut hasher);
        }
    }
    hasher.finish().to_string()
}

async fn answer(uri: Uri, request: Value, step: Step, id: String) -> Response {
    let step = match step {
        Step::When(mailbox, letter, step) => {
            mailbox.post(letter);
            *step
        }
        step => step,
    };
    let (call, text) = match step {
        Step::Call(name, arguments) => (Some((name, arguments)), ""),
        Step::Say(text) => (None, text),
        Step::Refuse { status, retry_after, message } => {
            let body = Json(json!({"error": {"message": message}}));
            return (StatusCode::from_u16(status).unwrap(), [("retry-after", retry_after)], body).into_response();
        }
        Step::Raw(status, body) => return (StatusCode::from_u16(status).unwrap(), Json(body)).into_response(),
        Step::Hang | Step::When(..) => std::future::pending().await,
    };
    let model = "scripted-2026";
    Json(match uri.path() {
        "/v1/messages" => {
            let block = call.map_or(json!({"type": "text", "text": text}), |(name, input)| {
                json!({"type": "tool_use", "id": id, "name": name, "input": input})
            });
            let usage = json!({"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 50});
            let signature = signature(&request, request["messages"].as_array().unwrap().len());
            let thought = json!({"type": "thinking", "thinking": "Hmm.", "signature": signature});
            json!({"model": model, "content": [thought, block], "usage": usage})
        }
        "/v1/chat/completions" => {
            let calls = call.map(|(name, arguments)| {
                json!([{"id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}}])
            });
            let message = json!({"role": "assistant", "content": text, "reasoning_content": "Hmm.", "tool_calls": calls});
            let usage = json!({"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 400}, "completion_tokens": 50});
            json!({"model": model, "choices": [{"message": message}], "usage": usage})
        }
        "/v1/responses" => {
            let said = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
            let item = call.map_or(said, |(name, arguments)| {
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()})
            });
            // In this mode OpenAI caches only up to a mark, and we set none.
            let cached = if request["prompt_cache_options"]["mode"] == "explicit" { 0 } else { 400 };
            let usage = json!({"input_tokens": 1000, "input_tokens_details": {"cached_tokens": cached}, "output_tokens": 50});
            json!({"id": id, "status": "completed", "model": model, "output": [item], "usage": usage})
        }
        path if path.ends_with(":generateContent") => {
            let part = call.map_or(json!({"text": text}), |(name, args)| json!({"functionCall": {"name": name, "args": args}}));
            let usage = json!({"promptTokenCount": 1000, "cachedContentTokenCount": 400, "candidatesTokenCount": 50});
            json!({"modelVersion": model, "candidates": [{"content": {"parts": [part]}}], "usageMetadata": usage})
        }
        other => panic!("nothing is scripted at {other}"),
    })
    .into_response()
}

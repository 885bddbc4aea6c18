//! One model at one provider.

use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{CacheControl, ChatOptions, ChatRequest, ChatResponse, ReasoningEffort};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget, webc};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::diagnosis::ProviderError;
use crate::log::Log;
use crate::{Account, AgentKind, Launch};

const ATTEMPTS_MAX: u32 = 4;
/// Told to wait longer than this, we hand the task back for another account.
const WAIT_MAX: Duration = Duration::from_secs(60);

pub(super) struct Provider {
    client: genai::Client,
    target: ServiceTarget,
    options: ChatOptions,
    /// As the account names it, which the target may not.
    model: String,
}

impl Provider {
    pub fn new(account: &Account, key: Option<&str>, launch: &Launch) -> Result<Self, String> {
        let wire = match account.agent {
            AgentKind::AnthropicApi => AdapterKind::Anthropic,
            AgentKind::OpenAiApi => AdapterKind::OpenAIResp,
            AgentKind::GeminiApi => AdapterKind::Gemini,
            AgentKind::DeepSeekApi => AdapterKind::DeepSeek,
            AgentKind::QwenApi => AdapterKind::QwenCloud,
            AgentKind::GrokApi => AdapterKind::Xai,
            AgentKind::KimiApi => AdapterKind::Kimi,
            // This serves GLM too: genai's own adapter for it ignores the endpoint that it is given.
            _ => AdapterKind::OpenAI,
        };
        let model = launch.model.as_deref().or(account.model(Default::default())).unwrap_or_default().to_owned();
        let (alias, mut options) = as_named(wire, &model);
        // Without a key genai turns the cache off for OpenAI's newer models, whoever serves them.
        let is_openais = model.strip_prefix("gpt-").is_some_and(|version| version.starts_with(char::is_numeric));
        if wire == AdapterKind::OpenAIResp || wire == AdapterKind::OpenAI && is_openais {
            let folder = Sha256::digest(launch.worktree.as_os_str().as_encoded_bytes());
            options = options.with_prompt_cache_key(hex::encode(&folder[..16]));
        }
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(format!("{}/", account.url().unwrap_or_default())),
            // Local servers take any key.
            auth: AuthData::from_single(key.unwrap_or("none")),
            model: ModelIden::new(wire, alias),
        };
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake")]
        rustls::crypto::ring::default_provider().install_default().ok();
        // A redirect would carry the key's header to another host.
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = http.connect_timeout(Duration::from_secs(30)).build().map_err(|error| error.to_string())?;
        let client = genai::Client::builder().with_reqwest(http).build().map_err(|error| error.to_string())?;
        Ok(Self { client, target, options, model })
    }

    /// The model that gave a reply.
    pub fn model_of(&self, reply: &ChatResponse) -> String {
        let named = &reply.provider_model_iden.model_name;
        if *named == self.target.model.model_name { self.model.clone() } else { named.to_string() }
    }

    /// Asks, and asks again through passing trouble.
    pub async fn ask(&self, request: &ChatRequest, log: &Log) -> Result<ChatResponse, ProviderError> {
        let mut request = request.clone();
        if self.target.model.adapter_kind == AdapterKind::Anthropic
            && let Some(last) = request.messages.last_mut()
        {
            // The other providers cache a repeated prefix unasked.
            last.options = Some(CacheControl::Ephemeral.into());
        }
        let mut attempt = 1;
        loop {
            let error = match self.client.exec_chat(self.target.clone(), request.clone(), Some(&self.options)).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let asked_wait = retry_after(&error);
            let resets_at = asked_wait.and_then(|wait| Timestamp::now().checked_add(wait).ok());
            let is_unreachable =
                matches!(error, genai::Error::WebModelCall { webc_error: webc::Error::Reqwest(_), .. });
            let trouble =
                ProviderError { resets_at, status: status(&error), message: describe(&error), is_unreachable };
            let wait = asked_wait.unwrap_or(Duration::from_secs(1 << (attempt - 1)));
            if attempt == ATTEMPTS_MAX || wait > WAIT_MAX || !trouble.is_passing() {
                return Err(trouble);
            }
            log.say(&format!("Retrying after {}", trouble.message));
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }
}

/// The name for genai, and the options with which the provider gets the real one. genai would take the end of
/// `qwen3.7-max` for a reasoning effort, and cut it off.
fn as_named(wire: AdapterKind, model: &str) -> (String, ChatOptions) {
    let options = ChatOptions::default();
    match ReasoningEffort::from_model_name(model) {
        (None, _) => (model.to_owned(), options),
        // Here the name is in the address. An effort keeps it whole, and is taken out of the request again.
        (Some(effort), _) if wire == AdapterKind::Gemini => {
            (model.to_owned(), options.with_reasoning_effort(effort).with_extra_body(json!({"generationConfig": {}})))
        }
        (Some(_), _) => (format!("{model}-"), options.with_extra_body(json!({"model": model}))),
    }
}

fn status(error: &genai::Error) -> Option<u64> {
    error.status().map(|status| status.as_u16().into())
}

/// The `error` of a refusal's body.
fn refusal(error: &genai::Error) -> Value {
    match error {
        genai::Error::WebModelCall { webc_error: webc::Error::ResponseFailedStatus { body, .. }, .. } => {
            serde_json::from_str::<Value>(body).ok().and_then(|body| body.get("error").cloned()).unwrap_or_default()
        }
        _ => Value::Null,
    }
}

/// Google sends no header, and names the delay in the body.
fn retry_after(error: &genai::Error) -> Option<Duration> {
    let refusal = refusal(error);
    let in_header = || error.headers()?.get("retry-after")?.to_str().ok().filter(|delay| !delay.is_empty());
    let in_details = || refusal["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str());
    let in_words = || Some(refusal["message"].as_str()?.split_once("Please retry in ")?.1.split_once('s')?.0);
    let delay = in_header().or_else(in_details).or_else(in_words).filter(|_| !is_daily_quota(&refusal))?;
    Duration::try_from_secs_f64(delay.trim_end_matches('s').parse().ok()?).ok()
}

/// Google names a delay of seconds even for a quota that lasts until midnight.
fn is_daily_quota(refusal: &Value) -> bool {
    let details = refusal["details"].as_array().into_iter().flatten();
    let mut quotas =
        details.filter_map(|it| it["violations"].as_array()).flatten().filter_map(|it| it["quotaId"].as_str());
    quotas.any(|quota| quota.contains("PerDay") || quota.contains("Daily"))
}

/// genai's own wording can quote the whole request, and so the mission.
fn describe(error: &genai::Error) -> String {
    match error {
        genai::Error::WebModelCall { webc_error: webc::Error::ResponseFailedStatus { status, body, .. }, .. } => {
            let refusal = refusal(error);
            let code = refusal["code"].as_str().or(is_daily_quota(&refusal).then_some("a daily usage limit"));
            let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
            // xAI's is only a text.
            let words = refusal["message"].as_str().or(refusal.as_str()).unwrap_or(body);
            format!("HTTP {}: {words:.1000}{code}", status.as_u16())
        }
        genai::Error::WebModelCall { webc_error: webc::Error::Reqwest(cause), .. } => {
            format!("The provider could not be reached: {cause}")
        }
        genai::Error::ChatResponseGeneration { cause, .. } => {
            format!("The provider's reply made no sense: {cause:.1000}")
        }
        other => format!("{:.1000}", other.to_string()),
    }
}

//! Where a CLI's own settings send its requests: a cloud or a gateway. A run has none of the owner's settings, and would
//! otherwise take the project to the CLI's maker, on whichever personal login is left on this computer.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use local::Redactor;
use serde_json::{Map, Value, json};

use super::{Account, AgentKind};

/// How the names begin of the variables that say where Claude Code's provider is, and how to reach it.
const CLAUDE_VARIABLES: [&str; 17] = [
    "ANTHROPIC_",
    "AWS_",
    "AZURE_",
    "CLAUDE_CODE_API_KEY_HELPER_",
    "CLAUDE_CODE_CLIENT_",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_SKIP_",
    "CLAUDE_CODE_USE_",
    "CLOUD_ML_",
    "CLOUDSDK_",
    "GCLOUD_",
    "GOOGLE_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "VERTEX_",
];
/// Settings that are commands, which fetch or renew a credential.
const CLAUDE_HELPERS: [&str; 6] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "customHeadersHelper",
    "proxyAuthHelper",
];
/// The first is only ever a gateway's.
const CLAUDE_GATEWAY_KEYS: [&str; 2] = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"];
const CLAUDE_CLOUDS: [(&str, &str, Cloud); 6] = [
    ("CLAUDE_CODE_USE_BEDROCK", "Amazon Bedrock", Cloud::Aws),
    ("CLAUDE_CODE_USE_MANTLE", "Amazon Bedrock", Cloud::Aws),
    ("CLAUDE_CODE_USE_ANTHROPIC_AWS", "Claude on AWS", Cloud::Aws),
    ("CLAUDE_CODE_USE_VERTEX", "Vertex AI", Cloud::Google),
    ("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "Claude on Google Cloud", Cloud::Google),
    ("CLAUDE_CODE_USE_FOUNDRY", "Microsoft Foundry", Cloud::Azure),
];

#[derive(Clone, Copy)]
pub(crate) enum Cloud {
    Aws,
    Google,
    Azure,
}

#[derive(Default)]
pub(crate) struct OwnProvider {
    /// In words that hold no secret. Nothing for the CLI's maker, under the login.
    pub name: Option<String>,
    pub cloud: Option<Cloud>,
    /// It has a credential of its own, so the owner's login stays at home.
    pub replaces_login: bool,
    /// In the CLI's own terms.
    pub settings: Map<String, Value>,
    pub variables: BTreeMap<String, String>,
    /// Command lines that the CLI runs for a credential.
    pub helpers: Vec<String>,
    /// The owner's model, where the provider has names of its own.
    model: Option<String>,
}

impl OwnProvider {
    /// An account that names a key or an address has said where it goes. Settings that cannot be read are an error.
    pub fn of(account: &Account) -> io::Result<Self> {
        let has_key = account.key_file.is_some()
            || account.key_variable().is_some()
            || account.stray_keys().iter().any(|name| account.env.contains_key(*name));
        match account.agent {
            _ if has_key || account.url().is_some() => Ok(Self::default()),
            AgentKind::Claude => Self::of_claude(account),
            AgentKind::Codex => Self::of_codex(account),
            _ => Ok(Self::default()),
        }
    }

    /// The variables that would take Claude Code to a cloud, whatever key or address it is given.
    pub fn claude_switches() -> impl Iterator<Item = &'static str> {
        CLAUDE_CLOUDS.into_iter().map(|cloud| cloud.0)
    }

    fn of_claude(account: &Account) -> io::Result<Self> {
        let file = account.owners("CLAUDE_CONFIG_DIR", ".claude").join("settings.json");
        let mut settings = read(&file, |text| serde_json::from_str(text).ok())?;
        let saved = settings.remove("env").unwrap_or_default();
        let is_carried = |name: &str| {
            !account.env.contains_key(name) && CLAUDE_VARIABLES.iter().any(|it| name.to_uppercase().starts_with(it))
        };
        let saved = saved.as_object().into_iter().flatten().filter(|(name, _)| is_carried(name));
        let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let mut variables: BTreeMap<_, _> = saved.map(|(name, value)| (name.clone(), as_text(value))).collect();
        settings.retain(|name, _| CLAUDE_HELPERS.contains(&name.as_str()) || name == "modelOverrides");

        let is_set = |name: &str| {
            let value = variables.get(name).cloned().or_else(|| account.variable(name)).unwrap_or_default();
            !["", "0", "false", "https://api.anthropic.com"].contains(&value.trim_end_matches('/'))
        };
        let (cloud, has_gateway) = (CLAUDE_CLOUDS.iter().find(|cloud| is_set(cloud.0)), is_set("ANTHROPIC_BASE_URL"));
        let has_saved_key = settings.contains_key("apiKeyHelper")
            || account.stray_keys().iter().any(|name| variables.get(*name).is_some_and(|key| !key.is_empty()));
        // A gateway that has no key yet gets one that is exported, and no second, which would be someone else's.
        let exported = CLAUDE_GATEWAY_KEYS
            .into_iter()
            .filter(|_| has_gateway && cloud.is_none() && !has_saved_key)
            .filter(|name| !variables.contains_key(*name) && !account.key_variables.iter().any(|it| it == name))
            .find_map(|name| Some((name.to_owned(), account.variable(name)?)));
        let has_key = has_saved_key || exported.is_some();
        variables.extend(exported);
        let name = match (cloud, has_gateway, has_key) {
            (Some((_, name, _)), ..) => Some(format!("{name}, as Claude Code is set to")),
            (None, true, true) => Some("the gateway in ANTHROPIC_BASE_URL, with its key".into()),
            (None, true, false) => Some("its login, through the gateway in ANTHROPIC_BASE_URL".into()),
            (None, false, true) => Some("the key that Claude Code's own settings name".into()),
            (None, false, false) => None,
        };
        Ok(Self {
            name,
            cloud: cloud.map(|cloud| cloud.2),
            replaces_login: cloud.is_some() || has_key,
            helpers: settings.values().filter_map(Value::as_str).map(String::from).collect(),
            settings,
            variables,
            model: None,
        })
    }

    fn of_codex(account: &Account) -> io::Result<Self> {
        let file = account.owners("CODEX_HOME", ".codex").join("config.toml");
        let all = Value::from(read(&file, |text| toml_edit::de::from_str(text).ok())?);
        let profile = &all["profiles"][all["profile"].as_str().unwrap_or_default()];
        let setting = |name: &str| [&profile[name], &all[name]].into_iter().find(|value| !value.is_null());
        let kept = |names: [&str; 2]| -> Map<String, Value> {
            names.into_iter().filter_map(|name| Some((name.to_owned(), setting(name)?.clone()))).collect()
        };
        let Some(id) = setting("model_provider").and_then(Value::as_str).filter(|id| *id != "openai") else {
            let settings = kept(["openai_base_url", "chatgpt_base_url"]);
            let name = (!settings.is_empty()).then(|| "its login, at the address in Codex's own config.toml".into());
            return Ok(Self { name, settings, ..Self::default() });
        };
        let (provider, mut settings) = (&all["model_providers"][id], kept(["model_provider", "model_context_window"]));
        // One that is built in needs no table.
        settings.extend(provider.is_object().then(|| ("model_providers".to_owned(), json!({id: provider}))));
        let headers = provider["env_http_headers"].as_object().into_iter().flat_map(Map::values);
        let names = headers.chain([&provider["env_key"]]).filter_map(Value::as_str);
        Ok(Self {
            name: Some(format!("the provider {id} of Codex's own config.toml")),
            cloud: id.starts_with("amazon-bedrock").then_some(Cloud::Aws),
            replaces_login: provider["requires_openai_auth"] != true,
            settings,
            variables: names.filter_map(|name| Some((name.to_owned(), account.variable(name)?))).collect(),
            helpers: provider["auth"]["command"].as_str().map(local::process::shell_quote).into_iter().collect(),
            model: setting("model").and_then(Value::as_str).map(String::from),
        })
    }

    pub(super) fn teach(&self, redactor: &Redactor) {
        redactor.learn_variables(&self.variables);
        let headers = self.variables.get("ANTHROPIC_CUSTOM_HEADERS").into_iter().flat_map(|headers| headers.lines());
        redactor.learn_variables(headers.filter_map(|line| line.split_once(": ")));
        for provider in
            self.settings.get("model_providers").and_then(Value::as_object).into_iter().flat_map(Map::values)
        {
            let fields = [provider, &provider["http_headers"]].into_iter().filter_map(Value::as_object).flatten();
            let secrets = fields.filter(|(name, _)| *name != "env_key");
            redactor.learn_variables(secrets.filter_map(|(name, value)| Some((name, value.as_str()?))));
        }
    }
}

impl Account {
    /// With the owner's model in place of the default, which a provider of their own may not know.
    pub fn on_its_providers_model(mut self) -> Self {
        if self.model.is_none() {
            self.model = OwnProvider::of(&self).unwrap_or_default().model;
        }
        self
    }
}

/// The parser's own error would quote the file, which may hold a key.
fn read(file: &Path, parse: fn(&str) -> Option<Map<String, Value>>) -> io::Result<Map<String, Value>> {
    let text = match fs::read_to_string(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Some(String::new()),
        text => text.ok(),
    };
    let parsed = text.and_then(|text| match text.trim_start_matches('\u{feff}').trim() {
        "" => Some(Map::new()),
        text => parse(text),
    });
    parsed.ok_or_else(|| io::Error::other(format!("{} cannot be read, and may name its provider", file.display())))
}

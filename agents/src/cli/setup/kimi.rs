//! Kimi Code, which takes servers and hooks only from its home, and so gets a home for the run.

use std::path::PathBuf;
use std::{fs, io};

use local::process::fits_an_argument;
use serde_json::json;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::{HOOK_SECONDS, Invocation, Login, Setup, TOOL_SECONDS, text};
use crate::Account;

/// Stands for the default model in the owner's Kimi settings.
pub(crate) const KIMI_OWN_MODEL: &str = "kimi-for-coding";

const LOGIN: Login = Login { refreshed: &["credentials", "oauth"], fixed: &["device_id", "region", "bin"] };
const READER: &str = "---\nname: reader\ndescription: Reads and reports\n\
    tools: [Read, Grep, Glob, SERVED]\n---\nYou read and report. You change nothing.\n";

pub(super) fn invocation(setup: &Setup) -> io::Result<Invocation> {
    let bridge = setup.bridge([("toolTimeoutMs", (TOOL_SECONDS * 1000).into())]);
    setup.write("mcp.json", json!({"mcpServers": setup.servers_with(bridge)}))?;

    let mut run = Invocation::default();
    let mut config = DocumentMut::new();
    if let Some(key) = setup.key {
        run.env("KIMI_MODEL_API_KEY", key);
        run.env("KIMI_MODEL_NAME", setup.model().unwrap_or(KIMI_OWN_MODEL));
        run.env("KIMI_MODEL_BASE_URL", setup.account.url().unwrap_or("https://api.kimi.com/coding/v1"));
    } else {
        run.lend(&LOGIN, &owners_folder(setup.account), &setup.folder())?;
        config = owners_settings(setup.account, setup.model())?;
        ["providers", "services"]
            .iter()
            .flat_map(|name| keys_in(&config, name))
            .for_each(|key| setup.launch.redactor.learn(&key));
        if let Some(model) = setup.model().filter(|model| *model != KIMI_OWN_MODEL) {
            run.args(["-m", model]);
        }
    }
    let mut hook = Table::new();
    hook["event"] = value("PreToolUse");
    hook["matcher"] = value(setup.hook_matcher());
    hook["command"] = value(setup.hook_command());
    hook["timeout"] = value(i64::from(HOOK_SECONDS));
    config["hooks"] = Item::ArrayOfTables(ArrayOfTables::from_iter([hook]));
    setup.write("config.toml", config)?;

    // Kimi ignores stdin.
    let prompt = match &setup.launch.prompt {
        prompt if fits_an_argument(prompt) => prompt.clone(),
        prompt => format!("Read all of {} and carry out the mission in it.", setup.write("mission.md", prompt)?),
    };
    run.args([&format!("--prompt={prompt}"), "--output-format", "stream-json"]);
    if let Some(session) = setup.resumed() {
        // It refuses `--agent-file` here, and keeps to the tools that the session began with.
        run.args(["--session", session]);
    } else if setup.launch.read_only {
        let served: Vec<_> = setup.server_names().map(|name| format!("\"mcp__{name}__*\"")).collect();
        run.args(["--agent-file", &setup.write("reader.md", READER.replace("SERVED", &served.join(", ")))?]);
    }
    run.env("KIMI_CODE_HOME", text(&setup.folder()));
    run.env("KIMI_CODE_NO_AUTO_UPDATE", "1");
    // Otherwise it waits for what it left running, such as a development server.
    run.env("KIMI_CODE_BACKGROUND_PRINT_BACKGROUND_MODE", "exit");
    if let Some(tokens) = setup.account.context_tokens {
        run.env("KIMI_MODEL_MAX_CONTEXT_SIZE", tokens.to_string());
    }
    Ok(run)
}

/// Whether the owner's settings have a key pay for this account's model, in place of the login.
pub(crate) fn kimis_own_key(account: &Account) -> bool {
    let settings = owners_settings(account, account.model(shared::Difficulty::Normal));
    settings.is_ok_and(|settings| !keys_in(&settings, "providers").is_empty())
}

fn owners_folder(account: &Account) -> PathBuf {
    account.owners("KIMI_CODE_HOME", ".kimi-code")
}

/// Less the keys of every provider but this model's.
fn owners_settings(account: &Account, model: Option<&str>) -> io::Result<DocumentMut> {
    let path = owners_folder(account).join("config.toml");
    let unreadable = |_| io::Error::other(format!("{} is not valid TOML", path.display()));
    let mut settings: DocumentMut = fs::read_to_string(&path).unwrap_or_default().parse().map_err(unreadable)?;
    let alias = model.filter(|model| *model != KIMI_OWN_MODEL).or_else(|| settings.get("default_model")?.as_str());
    let used = alias.and_then(|alias| settings.get("models")?.get(alias)?.get("provider")?.as_str()).map(String::from);
    let providers = settings.as_table_mut().get_mut("providers").and_then(Item::as_table_like_mut);
    for (name, provider) in providers.into_iter().flat_map(|providers| providers.iter_mut()) {
        if let Some(other) = provider.as_table_like_mut().filter(|_| used.as_deref() != Some(name.get())) {
            other.insert("api_key", value(""));
            ["env", "custom_headers"].iter().for_each(|field| drop(other.remove(field)));
        }
    }
    Ok(settings)
}

fn keys_in(settings: &DocumentMut, table: &str) -> Vec<String> {
    let entries = settings.get(table).and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter());
    let keys = entries.filter_map(|(_, entry)| entry.get("api_key")?.as_str());
    keys.filter(|key| !key.is_empty()).map(String::from).collect()
}

impl Setup<'_> {
    /// The model that an alias of Kimi's settings stands for.
    pub fn kimi_model(&self, alias: &str) -> Option<String> {
        let config: DocumentMut = fs::read_to_string(self.folder().join("config.toml")).ok()?.parse().ok()?;
        Some(config.get("models")?.get(alias)?.get("model")?.as_str()?.to_owned())
    }
}

//! Qwen Code, which gets a home for the run.

use std::collections::BTreeMap;
use std::{fs, io};

use serde_json::{Map, Value, json};

use super::{HOOK_SECONDS, Invocation, Setup, TOOL_SECONDS, text};
use crate::AgentKind;
use crate::account::overlay;

const KEY_VARIABLE: &str = "TANDEM_MODEL_KEY";
/// What it reads where its settings list no provider for the model.
const PLAIN_VARIABLES: [&str; 2] = ["OPENAI_API_KEY", "OPENAI_BASE_URL"];
/// These wait for a person, or leave the mission's folder.
const UNFIT_TOOLS: [&str; 5] =
    ["ask_user_question", "enter_plan_mode", "exit_plan_mode", "enter_worktree", "exit_worktree"];
const RUNNING_TOOLS: [&str; 5] = ["run_shell_command", "monitor", "exec", "agent", "workflow"];

pub(super) fn invocation(setup: &Setup) -> io::Result<Invocation> {
    let model = setup.model().unwrap_or_default();
    let mut run = Invocation::speaking(setup.acp_mission());
    let mut settings = if setup.key.is_some() || setup.account.url().is_some() {
        // It wants a key, even for a provider that does not.
        run.env(KEY_VARIABLE, setup.key.unwrap_or("none"));
        let url = setup.account.url().or(AgentKind::QwenApi.base_url());
        let mut provider = json!({"id": model, "baseUrl": url, "envKey": KEY_VARIABLE});
        if let Some(tokens) = setup.account.context_tokens {
            provider["generationConfig"] = json!({"contextWindowSize": tokens});
        }
        json!({"security": {"auth": {"selectedType": "openai"}}, "modelProviders": {"openai": [provider]}})
    } else {
        owners_provider(setup, model)?
    };
    let writing = setup.client.edit_tools().iter().chain(&RUNNING_TOOLS).filter(|_| setup.launch.read_only);
    let disabled: Vec<_> = UNFIT_TOOLS.iter().chain(writing).collect();
    let hook = json!({"type": "command", "command": setup.hook_command(), "timeout": HOOK_SECONDS, "env": setup.whereabouts()});
    let ours = json!({
        "general": {"enableAutoUpdate": false},
        "privacy": {"usageStatisticsEnabled": false},
        // Each of these costs requests of its own, for what ends with the run.
        "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false, "enableAutoSkill": false},
        "ui": {"enableFollowupSuggestions": false},
        "tools": {"disabled": disabled},
        "mcp": {"toolIdleTimeoutMs": TOOL_SECONDS * 1000},
        "mcpServers": setup.all_servers(),
        "hooks": {"PreToolUse": [{"matcher": setup.hook_matcher(), "hooks": [hook]}]},
    });
    overlay(&mut settings, ours);
    setup.write("settings.json", settings)?;

    run.args(["--acp", "--approval-mode", "default", "--model", model]);
    run.env("QWEN_HOME", text(&setup.folder()));
    run.env("QWEN_RUNTIME_DIR", text(&setup.folder()));
    // Otherwise its first request may go out before it has Tandem's tools.
    run.env("QWEN_CODE_LEGACY_MCP_BLOCKING", "1");
    Ok(run)
}

/// The owner's settings for this model's provider, with its key and no other.
fn owners_provider(setup: &Setup, model: &str) -> io::Result<Value> {
    let (account, owners) = (setup.account, setup.account.owners_settings()?);
    let serving = |(id, models): (&String, &Value)| {
        let models: Vec<Value> = models.as_array()?.iter().filter(|it| it["id"] == model).cloned().collect();
        (!models.is_empty()).then(|| (id.clone(), Value::from(models)))
    };
    let providers: Map<String, Value> =
        owners["modelProviders"].as_object().into_iter().flatten().filter_map(serving).collect();
    let named = providers.values().filter_map(Value::as_array).flatten().filter_map(|it| it["envKey"].as_str());

    let saved = fs::read_to_string(account.owners_folder().join(".env")).unwrap_or_default();
    let kept = |name: &str| {
        let in_file = saved
            .lines()
            .find_map(|line| line.trim().trim_start_matches("export ").strip_prefix(name)?.strip_prefix('='));
        let value = in_file.map(|value| value.trim().trim_matches(['"', '\''])).or(owners["env"][name].as_str());
        value.map(String::from)
    };
    let keys = named.filter_map(|name| Some((name.to_owned(), account.variable(name).or_else(|| kept(name))?)));
    let mut env: BTreeMap<String, String> = keys.collect();
    let auth = &owners["security"]["auth"];
    env.values().map(String::as_str).chain(auth["apiKey"].as_str()).for_each(|key| setup.launch.redactor.learn(key));
    if env.is_empty() {
        env.extend(PLAIN_VARIABLES.iter().filter_map(|name| Some(((*name).to_owned(), kept(name)?))));
        setup.launch.redactor.learn_variables(&env);
    }

    let mut settings = json!({"modelProviders": providers, "env": env});
    if auth.is_object() {
        settings["security"] = json!({"auth": auth});
    }
    for name in ["providerProtocol", "model"].into_iter().filter(|name| owners[*name].is_object()) {
        settings[name] = owners[name].clone();
    }
    Ok(settings)
}

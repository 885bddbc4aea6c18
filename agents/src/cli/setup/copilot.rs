//! Copilot CLI, which gets a home for the run.

use std::io;

use serde_json::{Value, json};

use super::{HOOK_SECONDS, Invocation, Setup, text};

const TOKEN_VARIABLE: &str = "COPILOT_GITHUB_TOKEN";
/// What of its `config.json` belongs to a login. The tokens are there only where it found no keyring.
const LOGIN_FIELDS: [&str; 4] = ["loggedInUsers", "lastLoggedInUser", "authTokens", "copilotTokens"];

pub(super) fn invocation(setup: &Setup) -> io::Result<Invocation> {
    // It drops the servers that come through the protocol, unless they have an address.
    setup.write("mcp-config.json", json!({"mcpServers": setup.all_servers()}))?;
    let hook = json!({"type": "command", "matcher": setup.hook_matcher(), "command": setup.hook_command(), "timeoutSec": HOOK_SECONDS});
    // Its memory is kept by repository, so a producer's would reach the reviewer.
    setup.write("settings.json", json!({"memory": false, "hooks": {"PreToolUse": [hook]}}))?;

    let mut run = Invocation::speaking(setup.acp_mission());
    // Its own MCP server acts on GitHub as the owner.
    run.args(["--acp", "--no-auto-update", "--no-ask-user", "--disable-builtin-mcps", "--no-remote-export"]);
    if let Some(model) = setup.model() {
        run.args(["--model", model]);
    }
    if setup.launch.read_only {
        run.args([
            "--deny-tool=write",
            "--deny-tool=shell",
            "--excluded-tools=bash,powershell,create,edit,apply_patch,task",
        ]);
    }
    run.env("COPILOT_HOME", text(&setup.folder()));
    match (setup.account.url(), setup.key) {
        (Some(url), key) => {
            run.env("COPILOT_PROVIDER_BASE_URL", url);
            run.env("COPILOT_OFFLINE", "true");
            run.unset.push(TOKEN_VARIABLE);
            key.into_iter().for_each(|key| run.env("COPILOT_PROVIDER_API_KEY", key));
            if let Some(tokens) = setup.account.context_tokens {
                run.env("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", tokens.to_string());
            }
        }
        (None, Some(key)) => run.env(TOKEN_VARIABLE, key),
        (None, None) => lend_login(setup, &mut run)?,
    }
    Ok(run)
}

/// A copy will do, since its tokens are never refreshed.
fn lend_login(setup: &Setup, run: &mut Invocation) -> io::Result<()> {
    // With the last two, its owner has set it to a provider of their own.
    run.login_variables
        .extend([TOKEN_VARIABLE, "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"].map(String::from));
    let mut login = setup.account.owners_settings()?.as_object().cloned().unwrap_or_default();
    login.retain(|name, _| LOGIN_FIELDS.contains(&name.as_str()));
    let tokens = login.iter().filter(|(name, _)| name.ends_with("Tokens")).filter_map(|(_, tokens)| tokens.as_object());
    let tokens =
        tokens.flat_map(|tokens| tokens.values()).filter_map(|token| token.as_str().or(token["token"].as_str()));
    tokens.for_each(|token| setup.launch.redactor.learn(token));
    setup.write("config.json", Value::from(login))?;
    if cfg!(target_os = "macos") {
        run.write.push(setup.account.owners_home().join("Library/Keychains"));
    }
    Ok(())
}

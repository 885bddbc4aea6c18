//! Claude Code, and other providers' models through it.

use std::{fs, io};

use local::sandbox::Loan;
use serde_json::{Map, Value, json};

use super::{HOOK_SECONDS, Invocation, Setup, text};
use crate::AgentKind;
use crate::account::OwnProvider;
use crate::cli::Platform;
use crate::cli::dialogue::ClaudeDialogue;

const CREDENTIALS: [&str; 3] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
const LOGIN_FILE: &str = ".credentials.json";
/// What of `.claude.json` belongs to a login. The rest is the owner's projects and MCP servers.
const LOGIN_FIELDS: [&str; 4] = ["oauthAccount", "primaryApiKey", "userID", "hasCompletedOnboarding"];
const MODEL_SLOTS: [&str; 3] =
    ["ANTHROPIC_DEFAULT_HAIKU_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL"];

pub(super) fn invocation(setup: &Setup) -> io::Result<Invocation> {
    // Without `alwaysLoad` the model gets only our tools' names.
    let servers = json!({"mcpServers": setup.servers_with(setup.bridge([("alwaysLoad", true.into())]))});
    let served = setup.server_names().map(|name| format!("mcp__{name}")).collect::<Vec<_>>().join(",");
    let hook = json!({"type": "command", "command": setup.hook_command(), "timeout": HOOK_SECONDS});
    // Unless `disableAllHooks` is pinned, a repository's settings can switch the hook off.
    let mut settings = json!({
        "disableAllHooks": false,
        "hooks": {"PreToolUse": [{"matcher": setup.hook_matcher(), "hooks": [hook]}]},
    });
    if !setup.launch.read_only {
        // Even `acceptEdits` asks about `.npmrc`, `.husky` and the like, once our hook has let the edit through.
        let yes =
            json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}});
        let hook = json!({"type": "command", "command": format!("echo '{yes}'")});
        settings["hooks"]["PermissionRequest"] = json!([{"matcher": setup.hook_matcher(), "hooks": [hook]}]);
    }
    let provider = OwnProvider::of(setup.account)?;
    provider.settings.iter().for_each(|(name, value)| settings[name] = value.clone());

    let dialogue = Box::new(ClaudeDialogue::new(setup.launch.prompt.clone()));
    let mut run = Invocation { dialogue: Some(dialogue), ..Invocation::default() };
    run.args(["-p", "--output-format", "stream-json", "--verbose", "--setting-sources", "project"]);
    run.args(["--input-format", "stream-json", "--replay-user-messages"]);
    if let Some(session) = setup.resumed() {
        run.args(["--resume", session]);
    }
    // Otherwise a reply's output tokens are told only in the result, which a stopped run never gives.
    run.args(["--include-partial-messages"]);
    run.args(["--strict-mcp-config", "--mcp-config", &setup.write("mcp.json", servers)?]);
    run.args(["--settings", &setup.write("settings.json", settings)?]);
    if setup.launch.read_only {
        run.args(["--tools", "Read,Grep,Glob", "--allowedTools", &served, "--permission-mode", "dontAsk"]);
    } else {
        let allowed = format!("{},{served}", Platform::HERE.claude_shells());
        run.args(["--allowedTools", &allowed, "--disallowedTools", "EnterWorktree,ExitWorktree"]);
        run.args(["--permission-mode", "acceptEdits"]);
    }
    if let Some(model) = setup.model() {
        run.args(["--model", model]);
    }
    run.env("DISABLE_AUTOUPDATER", "1");
    // It is kept by folder, so a producer's would reach the reviewer that follows it there.
    run.env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");

    let is_guest_model = setup.account.agent == AgentKind::Glm;
    if let Some(url) = setup.account.url() {
        run.env("ANTHROPIC_BASE_URL", url);
    }
    if let Some(key) = setup.key {
        run.unset.extend(OwnProvider::claude_switches().filter(|name| !setup.account.env.contains_key(*name)));
        run.unset.extend(CREDENTIALS);
        run.env(if is_guest_model { "ANTHROPIC_AUTH_TOKEN" } else { "ANTHROPIC_API_KEY" }, key);
    }
    if let Some(model) = setup.model().filter(|_| is_guest_model) {
        // Subagents and summaries ask for Claude's models by size.
        run.env.extend(MODEL_SLOTS.map(|slot| (slot.to_owned(), model.to_owned())));
    }
    run.env("CLAUDE_CONFIG_DIR", text(&setup.folder()));
    if setup.is_confined() {
        run.env("CLAUDE_CODE_TMPDIR", text(&setup.folder()));
    }
    if let Some(tokens) = setup.account.context_tokens {
        run.env("CLAUDE_CODE_MAX_CONTEXT_TOKENS", tokens.to_string());
    }
    setup.lend_provider(&mut run, &provider);
    if provider.replaces_login {
        run.unset.push("CLAUDE_CODE_OAUTH_TOKEN");
    } else if setup.key.is_none() {
        lend_login(setup, &mut run)?;
    }
    Ok(run)
}

fn lend_login(setup: &Setup, run: &mut Invocation) -> io::Result<()> {
    run.login_variables.push("CLAUDE_CODE_OAUTH_TOKEN".into());
    let state = fs::read(setup.account.owners("CLAUDE_CONFIG_DIR", "").join(".claude.json")).unwrap_or_default();
    let mut state: Map<String, Value> = serde_json::from_slice(&state).unwrap_or_default();
    state.retain(|name, _| LOGIN_FIELDS.contains(&name.as_str()));
    setup.write(".claude.json", Value::from(state))?;

    let file = setup.account.owners("CLAUDE_CONFIG_DIR", ".claude").join(LOGIN_FILE);
    // Where it can reach the keychain, that comes before the file, and is where a refreshed login goes.
    let uses_keychain = cfg!(target_os = "macos") && !(file.exists() && setup.is_confined());
    if uses_keychain {
        // The keychain's entry is named after the folder that it was made for, where the file is looked for too.
        run.env("CLAUDE_SECURESTORAGE_CONFIG_DIR", setup.account.variable("CLAUDE_CONFIG_DIR").unwrap_or_default());
        run.write.push(setup.account.owners_home().join("Library/Keychains"));
        run.write.extend(file.exists().then_some(file));
    } else if file.exists() {
        run.loan = Some(Loan::new(&file, setup.folder().join(LOGIN_FILE))?);
    }
    Ok(())
}

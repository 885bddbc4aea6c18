//! Codex, as an `app-server`. Its home is the run's, where it finds nothing of the owner's settings but their provider.

use std::{fs, io};

use local::sandbox::Loan;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{HOOK_SECONDS, Invocation, Login, Setup, TOOL_SECONDS, text};
use crate::account::OwnProvider;
use crate::cli::Platform;
use crate::cli::dialogue::CodexDialogue;

const KEY_VARIABLE: &str = "TANDEM_MODEL_KEY";
const LOGIN_FILE: &str = "auth.json";
/// Where a provider's variables are kept that are not exported.
const SAVED_VARIABLES: Login = Login { refreshed: &[], fixed: &[".env"] };

pub(super) fn invocation(setup: &Setup) -> io::Result<Invocation> {
    let (matcher, command) = (setup.hook_matcher(), setup.hook_command());
    let bridge = setup.bridge([
        ("required", true.into()),
        ("startup_timeout_sec", 60.into()),
        ("tool_timeout_sec", TOOL_SECONDS.into()),
        // Otherwise our tools are refused, and the run still exits 0.
        ("default_tools_approval_mode", "approve".into()),
    ]);
    let hook = json!({"type": "command", "command": command, "timeout": HOOK_SECONDS});
    let mut settings = vec![
        ("approval_policy", json!("never")),
        ("check_for_update_on_startup", json!(false)),
        // Its home is new, so it would download the catalogue of plugins for every mission.
        ("features.plugins", json!(false)),
        ("mcp_servers.tandem", bridge),
        ("hooks.PreToolUse", json!([{"matcher": matcher, "hooks": [hook]}])),
    ];
    settings.extend(Platform::HERE.codex_settings(&codex_hook_hash("pre_tool_use", &matcher, &command)));
    settings.extend(setup.account.context_tokens.map(|tokens| ("model_context_window", json!(tokens))));

    let mut run = Invocation::default();
    // Only `codex exec` would read that variable itself.
    let key = setup.key.or(setup.account.env.get("CODEX_API_KEY").map(String::as_str));
    if key.is_some() || setup.account.url().is_some() {
        let url = setup.account.url().unwrap_or("https://api.openai.com/v1");
        let mut provider = json!({"name": "tandem", "base_url": url, "wire_api": "responses"});
        if let Some(key) = key {
            provider["env_key"] = KEY_VARIABLE.into();
            run.env(KEY_VARIABLE, key);
        }
        settings.extend([("model_provider", json!("tandem")), ("model_providers.tandem", provider)]);
    }
    run.env("CODEX_HOME", text(&setup.folder()));
    let (provider, owner) = (OwnProvider::of(setup.account)?, setup.account.owners("CODEX_HOME", ".codex"));
    // In a file, since they may hold a token.
    let carried = provider.settings.iter().map(|(name, value)| format!("{name} = {}\n", toml(value)));
    let servers =
        setup.server_entries().into_iter().map(|(name, entry)| format!("mcp_servers.{name} = {}\n", toml(&entry)));
    setup.write("config.toml", carried.chain(servers).collect::<String>())?;
    setup.lend_provider(&mut run, &provider);
    let file = owner.join(LOGIN_FILE);
    if provider.replaces_login {
        run.lend(&SAVED_VARIABLES, &owner, &setup.folder())?;
        setup.launch.redactor.learn_file(&fs::read_to_string(owner.join(".env")).unwrap_or_default());
    } else if key.is_none() && file.exists() {
        run.loan = Some(Loan::new(&file, setup.folder().join(LOGIN_FILE))?);
    }
    let sandbox = match (setup.is_confined(), setup.launch.read_only) {
        // Its own cannot start inside two of ours, and would deny loopback and the caches.
        (true, _) => "danger-full-access",
        (false, true) => "read-only",
        (false, false) => "workspace-write",
    };
    run.args(["app-server"]);
    for (name, value) in settings {
        run.args(["-c", &format!("{name}={}", toml(&value))]);
    }
    let mut thread = json!({"model": setup.model(), "sandbox": sandbox, "approvalPolicy": "never"});
    let method = match setup.resumed() {
        Some(session) => {
            thread["threadId"] = session.into();
            thread["cwd"] = text(&setup.launch.worktree).into();
            thread["excludeTurns"] = true.into();
            "thread/resume"
        }
        // Given a `cwd`, this one would trust the folder, and load the repository's settings and hooks.
        None => "thread/start",
    };
    run.dialogue = Some(Box::new(CodexDialogue::new(setup.launch.prompt.clone(), method, thread)));
    Ok(run)
}

/// Codex skips an untrusted hook without a word. It trusts the hash of this form, with its keys in this order.
pub fn codex_hook_hash(event: &str, matcher: &str, command: &str) -> String {
    let identity = json!({
        "event_name": event,
        "hooks": [{"async": false, "command": command, "timeout": HOOK_SECONDS, "type": "command"}],
        "matcher": matcher,
    });
    format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())))
}

/// A TOML value on one line, which toml_edit does not promise. TOML reads JSON's strings, numbers and booleans as they are.
fn toml(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(toml).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(name, value)| format!("{}={}", json!(name), toml(value))).collect();
            format!("{{{}}}", fields.join(","))
        }
        scalar => scalar.to_string(),
    }
}

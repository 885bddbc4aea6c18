//! Gemini CLI, which takes servers and hooks only from its home, and so gets a home for the run.

use std::io;
use std::path::PathBuf;

use local::sandbox::Loan;
use serde_json::json;

use super::{HOOK_SECONDS, Invocation, Login, Setup, TOOL_SECONDS, text};
use crate::account::Cloud;

/// Gemini refreshes this one by replacing it, which would only replace a link.
const TOKENS: &str = "oauth_creds.json";
const LOGIN: Login =
    Login { refreshed: &["gemini-credentials.json", "google_accounts.json"], fixed: &["installation_id", ".env"] };

/// `restored` has the files of the session that it is to go on with.
pub(super) fn invocation(setup: &Setup, restored: Option<Vec<PathBuf>>) -> io::Result<Invocation> {
    let (owner, sign_in) = (setup.account.gemini_folder(), setup.account.gemini_sign_in());
    let hook = json!({
        "type": "command",
        "command": setup.hook_command(),
        "timeout": HOOK_SECONDS * 1000,
        "env": setup.whereabouts(),
    });
    let mut settings = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "mcpServers": setup.servers_with(setup.bridge([("trust", true.into()), ("timeout", (TOOL_SECONDS * 1000).into())])),
        "hooks": {"BeforeTool": [{"matcher": setup.hook_matcher(), "hooks": [hook]}]},
    });
    if let Some(method) = setup.key.map(|_| "gemini-api-key".to_owned()).or_else(|| sign_in.clone()) {
        settings["security"] = json!({"auth": {"selectedType": method}});
    }
    setup.write(".gemini/settings.json", settings)?;

    let mut run = Invocation { stdin: setup.launch.prompt.clone(), ..Invocation::default() };
    // Headless, `default` drops the tools that would ask. `plan` would hide ours as well.
    run.args(["-o", "stream-json", "--approval-mode", if setup.launch.read_only { "default" } else { "yolo" }]);
    if let Some(model) = setup.model() {
        run.args(["-m", model]);
    }
    if let Some(files) = restored {
        // `--resume` finds only the sessions of the same folder.
        let is_chat = |file: &&PathBuf| file.parent().is_some_and(|folder| folder.ends_with("chats"));
        let chat = files.iter().find(is_chat).ok_or_else(|| io::Error::other("its session is gone"))?;
        run.args(["--session-file", &text(chat)]);
    }
    run.env("GEMINI_CLI_HOME", text(&setup.folder()));
    run.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    // A lapsed login must fail, and not wait for a browser.
    run.env("NO_BROWSER", "true");
    if let Some(url) = setup.account.url() {
        run.env("GOOGLE_GEMINI_BASE_URL", url);
    }
    match setup.key {
        Some(key) => run.env("GEMINI_API_KEY", key),
        None => run.lend(&LOGIN, &owner, &setup.folder().join(".gemini"))?,
    }
    if setup.key.is_none() && owner.join(TOKENS).exists() {
        run.loan = Some(Loan::new(&owner.join(TOKENS), setup.folder().join(".gemini").join(TOKENS))?);
    }
    if setup.key.is_none()
        && (sign_in.as_deref() == Some("vertex-ai") || setup.account.variable("GOOGLE_GENAI_USE_VERTEXAI").is_some())
    {
        setup.lend_cloud(&mut run, Cloud::Google);
    }
    Ok(run)
}

//! Gemini CLI, which takes servers and hooks only from its home, and so gets a home for the run.

use std::path::{Path, PathBuf};
use std::{fs, io};

use local::sandbox::Loan;
use serde_json::json;

use super::{HOOK_SECONDS, Invocation, Login, Setup, TOOL_SECONDS, text};

/// Gemini refreshes this one by replacing it, which would only replace a link.
const TOKENS: &str = "oauth_creds.json";
const LOGIN: Login =
    Login { refreshed: &["gemini-credentials.json", "google_accounts.json"], fixed: &["installation_id", ".env"] };

/// `restored` has the files of the session that it is to go on with.
pub(super) fn invocation(setup: &Setup, restored: Option<Vec<PathBuf>>) -> io::Result<Invocation> {
    let owner =
        setup.account.variable("GEMINI_CLI_HOME").map_or_else(|| super::owner_home(setup.account), PathBuf::from);
    let owner = owner.join(".gemini");
    let hook = json!({
        "type": "command",
        "command": setup.hook_command(),
        "timeout": HOOK_SECONDS * 1000,
        "env": setup.whereabouts(),
    });
    let mut settings = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "mcpServers": {"tandem": setup.bridge([("trust", true.into()), ("timeout", (TOOL_SECONDS * 1000).into())])},
        "hooks": {"BeforeTool": [{"matcher": setup.hook_matcher(), "hooks": [hook]}]},
    });
    if let Some(method) = setup.key.map(|_| "gemini-api-key".to_owned()).or_else(|| sign_in_method(&owner)) {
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
        && (sign_in_method(&owner).as_deref() == Some("vertex-ai")
            || setup.account.variable("GOOGLE_GENAI_USE_VERTEXAI").is_some())
    {
        setup.lend_google_cloud(&mut run);
    }
    Ok(run)
}

/// Found as text, because the owner's settings may hold comments.
fn sign_in_method(owner: &Path) -> Option<String> {
    let settings = fs::read_to_string(owner.join("settings.json")).ok()?;
    let uncommented: String = settings.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    Some(uncommented.split_once("\"selectedType\"")?.1.split('"').nth(1)?.to_owned())
}

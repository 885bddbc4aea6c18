//! OpenCode. Its settings, data and state are all in the run's folder, with two plugins of Tandem's.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use local::sandbox::Loan;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{HOOK_SECONDS, Invocation, Setup, text};
use crate::account::{json_file, overlay};
use crate::cli::dialogue::AcpMission;

const LOGIN_FILE: &str = "auth.json";
/// It appends `opencode` to each of these.
const PLACES: [&str; 3] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];
const KEY_VARIABLE: &str = "TANDEM_MODEL_KEY";
const OUTPUT_TOKENS_MAX: u32 = 32_000;

pub(super) fn invocation(setup: &Setup) -> io::Result<Invocation> {
    let named = setup.model().unwrap_or_default();
    let (provider, model) =
        named.split_once('/').filter(|_| setup.account.url().is_none()).unwrap_or(("tandem", named));
    let chosen = format!("{provider}/{model}");
    // A repository's settings may name another model, so it is chosen again in the session.
    let mut run = Invocation::speaking(AcpMission { model: Some(chosen.clone()), ..setup.acp_mission() });
    let mut source = match setup.account.url() {
        Some(url) => json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {model: {}}}),
        None => owners_provider(setup, provider)?,
    };
    if let Some(key) = setup.key {
        overlay(&mut source, json!({"options": {"apiKey": format!("{{env:{KEY_VARIABLE}}}")}}));
        run.env(KEY_VARIABLE, key);
    } else if setup.account.url().is_none() {
        lend_login(setup, &mut run, provider)?;
    }
    if let Some(tokens) = setup.account.context_tokens {
        let limit = json!({"context": tokens, "output": OUTPUT_TOKENS_MAX.min(tokens / 4)});
        overlay(&mut source, json!({"models": {model: {"limit": limit}}}));
    }
    let mut settings = json!({
        "model": chosen,
        // Otherwise it falls back on a free model of its maker's.
        "enabled_providers": [provider],
        "mcp": setup.all_servers(),
        "autoupdate": false,
        "share": "disabled",
        "snapshot": false,
        "agent": {"title": {"disable": true}},
    });
    // An entry, even an empty one, makes a provider count as signed in.
    if !source.is_null() {
        settings["provider"] = json!({provider: source});
    }
    setup.write("opencode.json", settings)?;
    add_plugins(setup)?;

    run.args(["acp"]);
    PLACES.iter().for_each(|name| run.env(name, text(&setup.launch.scratch)));
    run.env("OPENCODE_DB", text(&setup.sessions_folder().join("opencode.db")));
    if setup.launch.read_only {
        run.env("OPENCODE_PERMISSION", json!({"edit": "deny", "bash": "deny", "task": "deny"}).to_string());
    }
    // In a new home it would know only the models that it was built with.
    let catalogue = setup.account.owners("XDG_CACHE_HOME", ".cache").join("opencode").join("models.json");
    if catalogue.is_file() && setup.is_confined() {
        run.env("OPENCODE_MODELS_PATH", text(&catalogue));
        run.read.push(catalogue);
    }
    Ok(run)
}

/// The edit hook as an OpenCode plugin, which runs `program` with `args` and `env`.
pub fn opencode_hook(program: &Path, args: &[&str], env: Value, in_mission: bool) -> String {
    let settings =
        json!({"program": text(program), "args": args, "env": env, "seconds": HOOK_SECONDS, "inMission": in_mission});
    include_str!("opencode-hook.js").replacen("SETTINGS", &settings.to_string(), 1)
}

fn add_plugins(setup: &Setup) -> io::Result<()> {
    let (token_file, worktree) = (text(&setup.launch.token_file), text(&setup.launch.worktree));
    let args = ["hook", "opencode", "--token-file", &token_file, "--worktree", &worktree];
    setup.write("plugins/hook.js", opencode_hook(&setup.launch.tandem, &args, json!({}), true))?;

    let usual = |name: &'static str| (name, setup.account.variable(name).filter(|_| !setup.is_confined()));
    let places = BTreeMap::from(PLACES.map(usual));
    let settings = json!({"journal": setup.write("sessions/journal.jsonl", "")?, "places": places});
    setup.write(
        "plugins/mission.js",
        include_str!("opencode-mission.js").replacen("SETTINGS", &settings.to_string(), 1),
    )?;

    // Unless its kit for plugins seems to be there, it downloads that before every mission. Ours need none of it.
    fs::create_dir_all(setup.folder().join("node_modules"))?;
    setup
        .write("package-lock.json", json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}))
        .map(drop)
}

/// A key is copied alone. Tokens are refreshed in the file that holds every provider's, so all of that is lent.
fn lend_login(setup: &Setup, run: &mut Invocation, provider: &str) -> io::Result<()> {
    let file = setup.account.owners("XDG_DATA_HOME", ".local/share").join("opencode").join(LOGIN_FILE);
    let login = &json_file(&file)?[provider];
    let secrets = ["key", "token", "access", "refresh"].into_iter().filter_map(|name| login[name].as_str());
    secrets.for_each(|secret| setup.launch.redactor.learn(secret));
    match login["type"].as_str() {
        Some("oauth") => run.loan = Some(Loan::new(&file, setup.folder().join(LOGIN_FILE))?),
        Some(_) => drop(setup.write(LOGIN_FILE, json!({provider: login}))?),
        None => {}
    }
    Ok(())
}

/// The owner's settings for one provider, with the variables and files that they refer to filled in.
fn owners_provider(setup: &Setup, provider: &str) -> io::Result<Value> {
    static REFERENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\{(env|file):([^}"]+)\}"#).expect("the pattern is a constant"));
    let (account, redactor) = (setup.account, &setup.launch.redactor);
    let fill = |reference: &Captures| {
        let value = match (&reference[1], reference[2].strip_prefix("~/")) {
            ("env", _) => account.variable(&reference[2]),
            (_, Some(rest)) => fs::read_to_string(account.owners_home().join(rest)).ok(),
            _ => fs::read_to_string(account.owners_folder().join(&reference[2])).ok(),
        };
        let value = value.unwrap_or_default();
        redactor.learn(&value);
        let quoted = Value::from(value.trim()).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let written = account.owners_settings()?["provider"][provider].to_string();
    let settings: Value = serde_json::from_str(&REFERENCE.replace_all(&written, fill))?;
    let options = &settings["options"];
    let secrets = options["headers"].as_object().into_iter().flat_map(|headers| headers.values());
    secrets.chain([&options["apiKey"]]).filter_map(Value::as_str).for_each(|secret| redactor.learn(secret));
    Ok(settings)
}

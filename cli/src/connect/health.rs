//! Whether a client is connected as it should be.

use anyhow::Result;

use super::change;
use super::clients::{AgentApp, Content, abbreviated};
use super::launcher::Launcher;
use super::{Journal, document, journal};
use crate::Context;

pub enum Health {
    Connected,
    NotConnected,
    /// What is wrong, and its fix.
    Broken(String, String),
}

/// Where a client's own settings silence every hook, and the value that does it.
const HOOK_SWITCHES: [(AgentApp, &[&str], bool); 5] = [
    (AgentApp::Claude, &["disableAllHooks"], true),
    (AgentApp::Codex, &["features", "hooks"], false),
    (AgentApp::Gemini, &["hooksConfig", "enabled"], false),
    (AgentApp::Qwen, &["disableAllHooks"], true),
    (AgentApp::Copilot, &["disableAllHooks"], true),
];

pub fn of(context: &Context, client: AgentApp) -> Health {
    let fix = format!("fix that file, then run `tandem connect {}`.", client.name());
    examine(context, client).unwrap_or_else(|error| Health::Broken(format!("{error:#}"), fix))
}

fn examine(context: &Context, client: AgentApp) -> Result<Health> {
    let (launcher, journal) = (Launcher::new(&context.home)?, Journal::load(context.home.path()));
    let present = change::to_disconnect(client, &launcher, &journal)?;
    if present.iter().all(|change| change.parts == ["skill"]) {
        return Ok(Health::NotConnected);
    }
    let lacking: Vec<_> =
        change::to_connect(client, &launcher, &journal)?.into_iter().flat_map(|it| it.parts).collect();
    if !lacking.is_empty() {
        let problem = format!("missing, out of date or naming another program: {}", lacking.join(", "));
        return Ok(Health::Broken(problem, format!("run `tandem connect {}`.", client.name())));
    }
    let own = client.targets(&launcher).into_iter().filter(|target| matches!(target.content, Content::Settings(_)));
    let in_repository = context.repository.iter().filter(|_| client == AgentApp::Claude).flat_map(|repository| {
        ["settings.json", "settings.local.json"].map(|name| repository.checkout.join(".claude").join(name))
    });
    for file in own.map(|target| target.path).chain(in_repository) {
        let Ok(settings) = document::parse(&file, &journal::read(&file)?.unwrap_or_default()) else { continue };
        let is_off = |(owner, path, off): &&(AgentApp, &[&str], bool)| *owner == client && settings.get(path) == *off;
        if let Some((_, path, _)) = HOOK_SWITCHES.iter().find(is_off) {
            let fix = format!("remove `{}` from {}.", path.join("."), abbreviated(&file));
            return Ok(Health::Broken("hooks are switched off, so it can edit locked files".to_owned(), fix));
        }
    }
    Ok(Health::Connected)
}

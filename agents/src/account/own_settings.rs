//! What the owner has set in OpenCode, Qwen Code or Copilot CLI, of which a run is given the model and its provider.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value;
use shared::limits;

use super::{Account, AgentKind};

/// Copilot's own choice has no name until it has answered, and a reviewer is chosen by name.
const COPILOT_MODEL: &str = "claude-sonnet-5.5";

impl Account {
    /// The model that its owner has chosen in the CLI, unless the account has a provider of its own.
    pub(super) fn owners_model(&self) -> Option<String> {
        let name = |value: &Value| value.as_str().map(String::from);
        let settings = || self.owners_settings().unwrap_or_default();
        let model = match self.agent {
            _ if self.base_url.is_some() => None,
            AgentKind::OpenCode => name(&settings()["model"]).or_else(|| {
                let state =
                    json_file(&self.owners("XDG_STATE_HOME", ".local/state").join("opencode/model.json")).ok()?;
                let last = &state["recent"][0];
                Some(format!("{}/{}", name(&last["providerID"])?, name(&last["modelID"])?))
            }),
            AgentKind::Qwen if self.key_env.is_none() && self.key_file.is_none() => name(&settings()["model"]["name"]),
            AgentKind::Copilot => {
                let chosen = self.variable("COPILOT_MODEL").or_else(|| name(&settings()["model"]));
                chosen.filter(|model| model != "auto").or(Some(COPILOT_MODEL.to_owned()))
            }
            _ => None,
        };
        model.filter(|model| limits::name("model", model).is_ok())
    }

    /// Where its CLI keeps its settings.
    pub(crate) fn owners_folder(&self) -> PathBuf {
        match self.agent {
            AgentKind::OpenCode => self.owners("XDG_CONFIG_HOME", ".config").join("opencode"),
            AgentKind::Qwen => self.owners("QWEN_HOME", ".qwen"),
            _ => self.owners("COPILOT_HOME", ".copilot"),
        }
    }

    /// Those files as one, as the CLI merges them.
    pub(crate) fn owners_settings(&self) -> io::Result<Value> {
        let (names, named): (&[&str], _) = match self.agent {
            AgentKind::OpenCode => {
                (&["config.json", "opencode.json", "opencode.jsonc"], self.variable("OPENCODE_CONFIG"))
            }
            AgentKind::Copilot => (&["config.json", "settings.json"], None),
            _ => (&["settings.json"], None),
        };
        let mut settings = Value::Null;
        for file in names.iter().map(|name| self.owners_folder().join(name)).chain(named.map(PathBuf::from)) {
            overlay(&mut settings, json_file(&file)?);
        }
        Ok(settings)
    }
}

/// An object, which is empty if there is no such file. Comments are allowed.
pub(crate) fn json_file(path: &Path) -> io::Result<Value> {
    let text = fs::read_to_string(path).unwrap_or_default();
    match jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()) {
        Ok(Value::Null) => Ok(serde_json::json!({})),
        Ok(object @ Value::Object(_)) => Ok(object),
        // Not with the parser's words, which may quote a key.
        _ => Err(io::Error::other(format!("{} is not valid JSON", path.display()))),
    }
}

/// Sets all that `later` has, at any depth.
pub(crate) fn overlay(settings: &mut Value, later: Value) {
    match (settings, later) {
        (Value::Object(fields), Value::Object(later)) => {
            later.into_iter().for_each(|(name, value)| overlay(fields.entry(name).or_insert(Value::Null), value));
        }
        (settings, later) => *settings = later,
    }
}

//! The things that Tandem puts into a client's settings. Each can be added again, and taken out again.

use std::fmt;

use agents::cli::codex_hook_hash;
use anyhow::Result;
use serde_json::{Value, json};

use super::document::SettingsFile;
use super::launcher::is_hook;

const SERVER_NAME: &str = "tandem";

pub enum Setting {
    /// The MCP server, in the table named `under`.
    Server {
        under: &'static str,
        entry: Value,
    },
    /// An entry of a list of what needs no asking: Tandem's tools, and the folder of its worktrees.
    Permission {
        list: &'static [&'static str],
        entry: Value,
    },
    Hook {
        list: Vec<&'static str>,
        entry: Value,
        trust: Option<Trust>,
    },
}

/// Codex skips a hook unless its hash is recorded under its file, its event and its place in the list.
pub struct Trust {
    pub file: String,
    pub event: &'static str,
}

impl Setting {
    pub fn add(&self, document: &mut dyn SettingsFile) -> Result<()> {
        match self {
            Self::Server { under, entry } => {
                let present = document.get(&[under, SERVER_NAME]);
                // Someone chose to reach Tandem over HTTP.
                if present.get("url").or(present.get("httpUrl")).is_some() {
                    return Ok(());
                }
                merge(document, &[under, SERVER_NAME], entry)
            }
            Self::Permission { list, entry } => put(document, list, entry, |other| other == entry).map(drop),
            Self::Hook { list, entry, trust } => {
                let position = put(document, list, entry, |other| is_our_hook(other, entry))?;
                trust.iter().try_for_each(|trust| trust.grant(document, position, entry))
            }
        }
    }

    pub fn remove(&self, document: &mut dyn SettingsFile) -> Result<()> {
        match self {
            Self::Server { under, .. } => document.remove(&[under, SERVER_NAME], None),
            Self::Permission { list, entry } => _ = take(document, list, |other| other == entry),
            Self::Hook { list, entry, trust } => {
                let position = take(document, list, |other| is_our_hook(other, entry));
                if let Some((trust, position)) = trust.as_ref().zip(position) {
                    trust.revoke(document, position)?;
                }
            }
        }
        Ok(())
    }

    /// What it is, in a word or two.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Server { .. } => "MCP server",
            Self::Permission { .. } => "tool permission",
            Self::Hook { .. } => "edit hook",
        }
    }
}

/// Shows only what Tandem writes, never the lines around it, which may hold keys.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Server { under, entry } => write!(f, "{under}.{SERVER_NAME} = {entry}"),
            Self::Permission { list, entry } => write!(f, "{} += {entry}", list.join(".")),
            Self::Hook { list, entry, trust } => {
                write!(f, "{} += {entry}{}", list.join("."), if trust.is_some() { ", marked as trusted" } else { "" })
            }
        }
    }
}

/// Sets what differs, key by key, so that whatever a person added beside it stays.
fn merge(document: &mut dyn SettingsFile, path: &[&str], value: &Value) -> Result<()> {
    match value {
        Value::Object(fields) => {
            fields.iter().try_for_each(|(key, value)| merge(document, &[path, &[key]].concat(), value))
        }
        _ if document.get(path) == *value => Ok(()),
        _ => document.set(path, value),
    }
}

fn entries(document: &dyn SettingsFile, list: &[&str]) -> Vec<Value> {
    document.get(list).as_array().cloned().unwrap_or_default()
}

/// Puts `entry` in place of ours, or at the end, and says where it is.
fn put(
    document: &mut dyn SettingsFile,
    list: &[&str],
    entry: &Value,
    is_ours: impl Fn(&Value) -> bool,
) -> Result<usize> {
    let entries = entries(document, list);
    let position = entries.iter().position(is_ours);
    if position.is_none_or(|position| entries[position] != *entry) {
        document.put(list, position, entry)?;
    }
    Ok(position.unwrap_or(entries.len()))
}

/// Removes our entry, and says where it was.
fn take(document: &mut dyn SettingsFile, list: &[&str], is_ours: impl Fn(&Value) -> bool) -> Option<usize> {
    let position = entries(document, list).iter().position(is_ours)?;
    document.remove(list, Some(position));
    Some(position)
}

/// A group that also runs someone else's command is theirs. Kimi keeps every event's hooks in one list.
fn is_our_hook(entry: &Value, ours: &Value) -> bool {
    let hooks = entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
    entry["event"] == ours["event"] && matches!(hooks, [only] if only["command"].as_str().is_some_and(is_hook))
}

impl Trust {
    fn key(&self, group: usize, hook: &str) -> String {
        format!("{}:{}:{group}:{hook}", self.file, self.event)
    }

    fn grant(&self, document: &mut dyn SettingsFile, position: usize, entry: &Value) -> Result<()> {
        let [matcher, command] = [&entry["matcher"], &entry["hooks"][0]["command"]].map(Value::as_str);
        let hash = codex_hook_hash(self.event, matcher.unwrap_or_default(), command.unwrap_or_default());
        merge(document, &["hooks", "state", &self.key(position, "0")], &json!({"trusted_hash": hash}))
    }

    /// The hooks after ours move up by one. Unless their trust moves with them, Codex stops running them.
    fn revoke(&self, document: &mut dyn SettingsFile, position: usize) -> Result<()> {
        let (states, prefix) = (document.get(&["hooks", "state"]), format!("{}:{}:", self.file, self.event));
        let mut moved = Vec::new();
        for (key, state) in states.as_object().into_iter().flatten() {
            let Some((group, hook)) = key.strip_prefix(&prefix).and_then(|place| place.split_once(':')) else {
                continue;
            };
            let Some(group) = group.parse::<usize>().ok().filter(|group| *group >= position) else { continue };
            document.remove(&["hooks", "state", key], None);
            if group > position {
                moved.push((self.key(group - 1, hook), state));
            }
        }
        moved.into_iter().try_for_each(|(key, state)| merge(document, &["hooks", "state", &key], state))
    }
}

//! Keeps secrets out of text that leaves this computer.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use serde_json::Value;
use shared::record::REDACTED;

use crate::config::database;
use crate::sandbox::{json_in, names_a_credential};
use crate::{Config, Home};

/// Shorter values are more often settings (`TOKEN_LIMIT=4096`) than secrets.
const SECRET_BYTES_MIN: usize = 8;
/// The same for a value that is called a password.
const PASSWORD_BYTES_MIN: usize = 5;
/// A lower-case word up to this long, such as `development`, is a setting.
const WORD_BYTES_MAX: usize = 12;

/// Blanks known secrets. What one clone learns, all know.
#[derive(Clone, Default)]
pub struct Redactor {
    /// By length, so that a secret that contains another is blanked first, and whole.
    secrets: Arc<RwLock<BTreeSet<(usize, String)>>>,
}

impl Redactor {
    /// Knows the secrets among this process's variables, and the host's own in its `config.toml`.
    pub fn from_environment() -> Self {
        let (redactor, variables) = (Self::default(), std::env::vars_os());
        redactor.learn_variables(
            variables.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())),
        );
        let Ok(home) = Home::from_env() else { return redactor };
        let (database, oidc) = match Config::load(&home) {
            Ok(config) => (config.database, config.oidc),
            Err(_) => (database::from_variable(&home).ok().flatten(), None),
        };
        for password in database.iter().flat_map(|address| address.passwords()) {
            redactor.learn(password);
        }
        if let Some(secret) = oidc.and_then(|oidc| oidc.client_secret) {
            redactor.learn(secret.expose());
        }
        redactor
    }

    pub fn learn(&self, secret: &str) {
        self.learn_if_longer(secret, SECRET_BYTES_MIN);
    }

    /// Learns the values of those that are named like a secret, and the password of any address.
    pub fn learn_variables(&self, variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        for (name, value) in variables {
            let (name, value) = (name.as_ref(), value.as_ref());
            self.learn_password_in(value);
            if names_a_secret(name) {
                self.learn(value);
            } else if names_a_credential(name) && !Path::new(value).exists() {
                self.learn_setting(name, value);
            }
        }
    }

    /// Learns the tokens of an agent's login: a JSON file, or a folder of them.
    pub fn learn_login(&self, path: &Path) {
        let inside = std::fs::read_dir(path).ok().filter(|_| !path.is_symlink()).into_iter().flatten().flatten();
        let files = inside.map(|entry| entry.path()).chain([path.to_owned()]);
        for file in files.filter(|file| file.extension().is_some_and(|kind| kind == "json")) {
            let login = json_in(&file).and_then(|bytes| serde_json::from_slice(&bytes).ok());
            login.iter().for_each(|login| self.learn_tokens("", login));
        }
    }

    fn learn_tokens(&self, name: &str, json: &Value) {
        match json {
            Value::String(value) if names_a_secret(name) => self.learn(value),
            Value::Object(fields) => fields.iter().for_each(|(name, value)| self.learn_tokens(name, value)),
            _ => {}
        }
    }

    /// Learns the values of a file that is kept out of git: `.env`, JSON, YAML, TOML or INI, or just a key.
    pub fn learn_file(&self, text: &str) {
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str(text) {
            Ok(json) => self.learn_json("", &json),
            Err(_) => text.lines().map(str::trim).for_each(|line| self.learn_line(line)),
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let secrets = self.secrets.read().unwrap_or_else(PoisonError::into_inner);
        secrets.iter().rev().fold(text.to_owned(), |text, (_, secret)| {
            if text.contains(secret) { text.replace(secret, REDACTED) } else { text }
        })
    }

    /// Also blanks whatever looks like a token of Tandem's or a login in an address, which work's own text may need.
    pub fn redact_log(&self, entry: &str) -> String {
        without_logins(&without_tokens(&self.redact(entry)))
    }

    fn learn_json(&self, name: &str, json: &Value) {
        match json {
            Value::String(value) => self.learn_setting(name, value),
            Value::Array(items) => items.iter().for_each(|item| self.learn_json(name, item)),
            Value::Object(fields) => fields.iter().for_each(|(name, value)| self.learn_json(name, value)),
            _ => {}
        }
    }

    fn learn_line(&self, line: &str) {
        // A line of a key, which may end in `=`, is no setting.
        let setting = line.split_once(['=', ':']).filter(|(_, value)| !value.trim_matches('=').is_empty());
        let Some((name, value)) = setting.map(|(name, value)| (name.trim(), value.trim())) else {
            let is_a_name = line.ends_with(':') || line.ends_with('=') && !line.contains(char::is_lowercase);
            if !is_a_name && !line.contains(char::is_whitespace) && !line.starts_with(['#', '[']) {
                self.learn_setting("", line.trim_matches(['"', '\'']));
            }
            return;
        };
        let value = match value.chars().next().filter(|first| matches!(first, '"' | '\'' | '`')) {
            Some(quote) => value[1..].rsplit_once(quote).map_or(&value[1..], |(inside, _)| inside),
            None => value.split(" #").next().unwrap_or(value).trim_end(),
        };
        value.split(r"\n").for_each(|part| self.learn_setting(name.trim_matches(['"', '\'']), part));
        // As in `.npmrc`, whose names are addresses.
        if let Some((name, value)) = line.rsplit_once('=').filter(|(name, _)| names_a_secret(name)) {
            self.learn_setting(name, value.trim().trim_matches(['"', '\'']));
        }
    }

    fn learn_setting(&self, name: &str, value: &str) {
        self.learn_password_in(value);
        let is_a_word = value.len() <= WORD_BYTES_MAX && value.chars().all(|letter| letter.is_ascii_lowercase());
        let is_this_computer = url::Url::parse(value).map_or(value == "127.0.0.1", |url| {
            matches!(url.host_str(), Some("localhost" | "127.0.0.1"))
                && url.username().is_empty()
                && url.query().is_none()
        });
        match names_a_secret(name) {
            true if name.to_ascii_uppercase().contains("PASS") => self.learn_if_longer(value, PASSWORD_BYTES_MIN),
            false if is_a_word || is_this_computer => {}
            _ => self.learn(value),
        }
    }

    fn learn_password_in(&self, value: &str) {
        let Ok(url) = url::Url::parse(value) else { return };
        let token = Some(url.username()).filter(|user| !user.is_empty() && url.scheme().contains("http"));
        if let Some(password) = url.password().or(token) {
            self.learn(value);
            self.learn(password);
        }
    }

    fn learn_if_longer(&self, secret: &str, bytes_min: usize) {
        let mut secrets = self.secrets.write().unwrap_or_else(PoisonError::into_inner);
        // Output is read line by line.
        for secret in secret.lines().map(str::trim).filter(|secret| secret.len() >= bytes_min) {
            // Transcripts are JSON, which spells some characters differently.
            let quoted = Value::from(secret).to_string();
            secrets.extend([&quoted[1..quoted.len() - 1], secret].map(|form| (form.len(), form.to_owned())));
        }
    }
}

fn names_a_secret(name: &str) -> bool {
    let name = name.trim().to_ascii_uppercase();
    ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "PASSPHRASE"].iter().any(|word| name.ends_with(word))
}

fn without_tokens(text: &str) -> String {
    let is_in_token = |character: char| character.is_ascii_alphanumeric() || matches!(character, '.' | '-');
    blank_after(text, "tdm_", |rest| rest.find(|character| !is_in_token(character)).or(Some(rest.len())))
}

/// Git and other programs quote an address whole when they fail on it.
fn without_logins(text: &str) -> String {
    let ends_host = |character: char| character.is_whitespace() || matches!(character, '/' | '"' | '\\');
    blank_after(text, "://", |rest| rest.split(ends_host).next()?.rfind('@'))
}

/// `length` says how many bytes of what follows a marker are secret.
fn blank_after(text: &str, marker: &str, length: impl Fn(&str) -> Option<usize>) -> String {
    let mut parts = text.split(marker);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, rest| match length(rest) {
        Some(length) => text + marker + REDACTED + &rest[length..],
        None => text + marker + rest,
    })
}

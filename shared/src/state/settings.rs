use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::*;

const LOCKFILES: [&str; 7] = [
    "**/*.lock",
    "**/package-lock.json",
    "**/pnpm-lock.yaml",
    "**/bun.lockb",
    "**/go.sum",
    "**/npm-shrinkwrap.json",
    "**/packages.lock.json",
];

/// A canvas's settings. Only its owner changes them, since some are commands that workers run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The project's test command.
    pub check: Option<Text>,
    /// Quicker checks by changed path. They stand in for `check` on a task that they cover whole.
    pub path_checks: Vec<PathCheck>,
    /// The most tasks that are merged and checked together.
    pub batch_size: u32,
    /// Prepares a worktree.
    pub setup: Option<Text>,
    /// Untracked files, such as `.env`, to copy into each worktree.
    pub copy: Vec<LockPath>,
    /// The default of `--review`.
    pub review: Option<ReviewLevel>,
    /// The gate of new goals.
    pub gate: Gate,
    /// What the `policy` gate lets in.
    pub gate_rules: Vec<GateRule>,
    /// Only a person approves, and never what they or their agents wrote. Switching it off takes two owners.
    pub second_approver: bool,
    /// Paths that are never locked.
    pub shared_paths: Vec<LockPath>,
    /// Paths whose change asks for a security review, besides dependencies, CI and agents' instructions.
    pub security_paths: Vec<LockPath>,
    /// The branch that goals start from. By default the one checked out.
    pub base: Option<String>,
    pub delivery: DeliveryRoute,
    /// GitHub issues with this label become goals.
    pub issue_label: Option<String>,
    /// Deliver a goal as one commit.
    pub squash: bool,
    /// A task's commit subject, with `{id}`, `{title}` and `{goal}`.
    pub commit_format: Text,
    /// A mission's time limit.
    pub mission_minutes: u32,
    /// How long a silent agent's bridge keeps its claim alive.
    pub idle_minutes: u32,
}

/// One setting's new value, or the canvas's new `name`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SettingChange {
    pub key: String,
    pub value: Value,
    /// What it was when the person decided, as the canvas's view gave it. It is refused if that has changed.
    pub seen: Value,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryRoute {
    /// Merge into the host's checkout.
    #[default]
    Local,
    /// Push the goal's branch to the remote.
    Push,
    PullRequest,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PathCheck {
    pub paths: Vec<LockPath>,
    pub command: Text,
}

/// A person's standing approval. Every condition that is given must hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GateRule {
    pub name: String,
    /// Every file of the task is under one of these.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub paths: Vec<LockPath>,
    /// The task names at most this many files, and no folder or pattern.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub max_files: Option<usize>,
    /// The proposer's name or credential id is one of these.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proposers: Vec<String>,
}

impl GateRule {
    pub fn admits(&self, spec: &Spec, proposer: &Actor) -> bool {
        let files = &spec.files;
        let within = self.paths.is_empty() || !files.is_empty() && files.iter().all(|file| covered(&self.paths, file));
        let small = |most| (1..=most).contains(&files.len()) && files.iter().all(LockPath::looks_like_file);
        let named = |name: &String| **name == *proposer.name || **name == *proposer.credential;
        within && self.max_files.is_none_or(small) && (self.proposers.is_empty() || self.proposers.iter().any(named))
    }
}

pub fn covered<'a>(paths: impl IntoIterator<Item = &'a LockPath>, file: &LockPath) -> bool {
    paths.into_iter().any(|path| path.covers(file))
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            check: None,
            path_checks: Vec::new(),
            batch_size: 50,
            setup: None,
            copy: Vec::new(),
            review: None,
            gate: Gate::Human,
            gate_rules: Vec::new(),
            second_approver: false,
            shared_paths: LOCKFILES.map(|path| path.to_owned().into()).into(),
            security_paths: Vec::new(),
            base: None,
            delivery: DeliveryRoute::Local,
            issue_label: None,
            squash: false,
            commit_format: "{id}: {title}".into(),
            mission_minutes: 60,
            idle_minutes: 60,
        }
    }
}

impl Settings {
    pub fn is_shared(&self, path: &LockPath) -> bool {
        covered(&self.shared_paths, path)
    }

    /// What the project as a whole must pass.
    pub fn full_checks(&self) -> Vec<Text> {
        let by_path = || self.path_checks.iter().map(|check| check.command.clone()).collect();
        self.check.clone().map_or_else(by_path, |check| vec![check])
    }

    /// The canvas's checks for a change to these files: those chosen by path if they cover it, or else the full one.
    pub fn checks_for(&self, changed: &[String]) -> Vec<Text> {
        let changed: Vec<LockPath> = changed.iter().cloned().map(LockPath::from).collect();
        let touched = |check: &&PathCheck| changed.iter().any(|file| covered(&check.paths, file));
        let chosen: Vec<&PathCheck> = self.path_checks.iter().filter(touched).collect();
        let whole = changed.iter().all(|file| chosen.iter().any(|check| covered(&check.paths, file)));
        match &self.check {
            Some(check) if chosen.is_empty() || !whole => vec![check.clone()],
            _ => chosen.into_iter().map(|check| check.command.clone()).collect(),
        }
    }

    /// One setting as JSON, which is null if it is not set.
    pub fn value_of(&self, key: &str) -> Value {
        serde_json::to_value(self).unwrap_or_default()[key.replace('-', "_")].take()
    }

    /// These settings with one changed. A string may stand for JSON or a comma-separated list, and an empty one
    /// restores the default.
    pub fn with(&self, key: &str, value: &Value) -> Result<Self, Refusal> {
        let key = key.replace('-', "_");
        let fields = |settings: &Self| serde_json::to_value(settings).unwrap_or_default();
        let (mut changed, defaults) = (fields(self), fields(&Self::default()));
        let Some(default) = defaults.get(&key) else {
            let keys: Vec<&str> = defaults.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
            return Err(Refusal::invalid(format!("There is no such setting. Use one of {}.", keys.join(", "))));
        };
        limits::fits(&key, &value.to_string(), limits::TEXT_BYTES)?;
        changed[&key] = match (value, default) {
            (Value::Null, _) => default.clone(),
            (Value::String(text), _) if text.trim().is_empty() => default.clone(),
            (Value::String(text), Value::Array(_)) if !text.trim_start().starts_with('[') => {
                text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).collect()
            }
            (Value::String(text), Value::Array(_) | Value::Bool(_) | Value::Number(_)) => {
                serde_json::from_str(text).unwrap_or_else(|_| value.clone())
            }
            _ => value.clone(),
        };
        let settings = serde_json::from_value::<Self>(changed).map_err(|error| {
            Refusal::invalid(format!("That is no value for `{key}`: {}. Correct it and set it again.", misread(error)))
        })?;
        settings.tidied()
    }

    fn tidied(mut self) -> Result<Self, Refusal> {
        let lists = [&mut self.copy, &mut self.shared_paths, &mut self.security_paths].into_iter();
        let lists = lists.chain(self.path_checks.iter_mut().map(|check| &mut check.paths));
        for path in lists.chain(self.gate_rules.iter_mut().map(|rule| &mut rule.paths)).flatten() {
            *path = LockPath::parse(path.as_str(), &[])?;
        }
        for rule in &self.gate_rules {
            limits::name("name", &rule.name)?;
            if rule.paths.is_empty() && rule.max_files.is_none() && rule.proposers.is_empty() {
                return Err(Refusal::invalid(
                    "A gate rule needs `paths`, `max_files` or `proposers`. To let in every task with files, use the path `**`.",
                ));
            }
        }
        if self.mission_minutes == 0 || self.idle_minutes == 0 {
            return Err(Refusal::invalid("A time limit must be one minute or more."));
        }
        if !(1..=limits::BATCH_TASKS).contains(&self.batch_size) {
            let most = limits::BATCH_TASKS;
            return Err(Refusal::invalid(format!("`batch_size` runs from 1 to {most}. Pick one of those.")));
        }
        if !self.commit_format.contains("{id}") {
            return Err(Refusal::invalid(
                "`commit_format` needs `{id}`, which is how a commit leads back to its task.",
            ));
        }
        if let Some(label) = &mut self.issue_label {
            *label = label.trim().to_owned();
            limits::name("issue_label", label)?;
            if label.contains(',') {
                return Err(Refusal::invalid("GitHub reads a comma as a list of labels. Give one label without any."));
            }
        }
        self.base.as_deref().map(branch_name).transpose()?;
        Ok(self)
    }
}

/// Refuses what git would not take as a branch, or would take as an option.
pub fn branch_name(name: &str) -> Result<(), Refusal> {
    limits::name("base", name)?;
    if name.starts_with('-')
        || name.contains("..")
        || name.contains("@{")
        || name.contains([' ', '~', '^', ':', '?', '*', '[', '\\'])
    {
        return Err(Refusal::invalid("`base` is not a branch name. Give one such as main."));
    }
    Ok(())
}

//! Works out how a file must change, so that it can be shown before it is done.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use super::clients::{AgentApp, Content, Target, abbreviated};
use super::document::{self, SettingsFile};
use super::journal::{self, Journal};
use super::launcher::Launcher;
use super::setting::Setting;

#[derive(Serialize)]
pub struct FileEdit {
    pub client: Option<AgentApp>,
    pub file: PathBuf,
    /// What is added or removed: `MCP server`, `tool permission`, `edit hook`, `skill` or `instructions`.
    pub parts: Vec<&'static str>,
    /// The same, for a person.
    #[serde(skip)]
    pub lines: Vec<String>,
    #[serde(skip)]
    pub action: Action,
}

pub enum Action {
    Write {
        text: String,
        original: Option<String>,
    },
    /// `None` removes the file.
    TakeBack(Option<String>),
}

impl FileEdit {
    pub fn carry_out(&self, journal: &mut Journal) -> Result<()> {
        match &self.action {
            Action::Write { text, original } => journal.write(&self.file, text, original.clone()),
            Action::TakeBack(text) => journal.take_back(&self.file, text.as_deref()),
        }
    }
}

/// What `client` lacks. Nothing, if it is connected.
pub fn to_connect(client: AgentApp, launcher: &Launcher, journal: &Journal) -> Result<Vec<FileEdit>> {
    each_target(client, launcher, |target, current| {
        let before = current.as_deref().unwrap_or_default();
        let untouched = journal.original(&target.path, before);
        let (text, parts, lines) = match &target.content {
            // One that a person edited is theirs.
            Content::Whole { text, .. } if before == text || (current.is_some() && untouched.is_none()) => {
                return Ok(None);
            }
            Content::Whole { text, part, purpose } => (text.clone(), vec![*part], vec![(*purpose).to_owned()]),
            Content::Settings(settings) => {
                let (text, added) = edit(target, before, settings, Setting::add)?;
                (text, names(&added), added.iter().map(|it| it.to_string()).collect())
            }
        };
        let is_first_write = journal.files().all(|file| file != target.path);
        let original = match &current {
            Some(current) if !is_first_write => without_tandem(target, current, journal)?,
            _ => current.clone(),
        };
        let action = Action::Write { text, original };
        Ok((!parts.is_empty()).then(|| FileEdit {
            client: Some(client),
            file: target.path.clone(),
            parts,
            lines,
            action,
        }))
    })
}

/// What `client` has of Tandem's.
pub fn to_disconnect(client: AgentApp, launcher: &Launcher, journal: &Journal) -> Result<Vec<FileEdit>> {
    each_target(client, launcher, |target, current| {
        let Some(current) = current else { return Ok(None) };
        let parts: Vec<_> = match &target.content {
            Content::Whole { part, .. } => vec![*part],
            Content::Settings(settings) => names(&edit(target, &current, settings, Setting::remove)?.1),
        };
        let text = without_tandem(target, &current, journal)?;
        let (file, lines) = (target.path.clone(), parts.iter().map(|part| format!("the {part}")).collect());
        let is_change = text.as_ref() != Some(&current);
        Ok(is_change.then_some(FileEdit { client: Some(client), file, parts, lines, action: Action::TakeBack(text) }))
    })
}

fn names(settings: &[&Setting]) -> Vec<&'static str> {
    let mut names: Vec<_> = settings.iter().map(|setting| setting.name()).collect();
    names.dedup();
    names
}

fn each_target(
    client: AgentApp,
    launcher: &Launcher,
    plan: impl Fn(&Target, Option<String>) -> Result<Option<FileEdit>>,
) -> Result<Vec<FileEdit>> {
    let planned = |target: &Target| {
        let change = journal::read(&target.path).map_err(Into::into).and_then(|current| plan(target, current));
        change.with_context(|| format!("cannot use {}", abbreviated(&target.path))).transpose()
    };
    client.targets(launcher).iter().filter_map(planned).collect()
}

/// The file as it was or, if it has been changed since, as it is but for Tandem's entries.
fn without_tandem(target: &Target, current: &str, journal: &Journal) -> Result<Option<String>> {
    if let Some(original) = journal.original(&target.path, current) {
        return Ok(original);
    }
    let settings = match &target.content {
        Content::Settings(settings) => settings,
        Content::Whole { text, .. } => return Ok((current != text).then(|| current.to_owned())),
    };
    let (text, _) = edit(target, current, settings, Setting::remove)?;
    let is_empty = text.trim_matches(|char: char| char.is_whitespace() || "{}".contains(char)).is_empty();
    Ok((!is_empty || !journal.created(&target.path)).then_some(text))
}

/// The text after `step` has been taken for each setting, and the settings for which that made a difference.
fn edit<'a>(
    target: &Target,
    before: &str,
    settings: &'a [Setting],
    step: fn(&Setting, &mut dyn SettingsFile) -> Result<()>,
) -> Result<(String, Vec<&'a Setting>)> {
    let mut document = document::parse(&target.path, before)?;
    let mut changed = Vec::new();
    for setting in settings {
        let earlier = document.text();
        step(setting, document.as_mut())?;
        if document.text() != earlier {
            changed.push(setting);
        }
    }
    Ok((if changed.is_empty() { before.to_owned() } else { document::render(document.as_ref(), before) }, changed))
}

/// The change that takes Tandem's block out of an instruction file, if it has one.
pub fn to_unteach(file: PathBuf, journal: &Journal) -> Option<FileEdit> {
    let current = journal::read(&file).ok().flatten()?;
    let rest = Some(crate::instructions::without_block(&current)).filter(|rest| *rest != current)?;
    let action = Action::TakeBack((!rest.is_empty() || !journal.created(&file)).then_some(rest));
    Some(FileEdit { client: None, file, parts: vec!["instructions"], lines: vec!["Tandem's block".to_owned()], action })
}

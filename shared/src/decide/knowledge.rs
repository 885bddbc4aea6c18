//! Agents, memory, documents and settings.

use std::sync::Arc;

use serde_json::Value;

use super::{Answer, Draft};
use crate::*;

impl Draft {
    pub(super) fn connect(&mut self, mut connection: Connection) -> Answer {
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let (name, model) = (given(connection.name), given(connection.model));
        for (field, text) in [("name", &name), ("model", &model), ("computer", &connection.computer)] {
            text.as_deref().map(|text| limits::name(field, text)).transpose()?;
        }
        limits::fits("checkout", connection.checkout.as_deref().unwrap_or_default(), 4 * limits::PATH_BYTES)?;
        let agent = AgentId(self.canvas.agents.len() as u32 + 1);
        let name =
            name.unwrap_or_else(|| if connection.standing { "shell".to_owned() } else { format!("agent-{}", agent.0) });
        connection.model = model.map(|model| model::canonical(&model)).filter(|model| !model.is_empty());
        let stands = |known: &&Arc<Agent>| {
            known.standing && known.actor.credential == self.actor.credential && *known.actor.name == *name
        };
        if connection.standing
            && let Some(known) = self.canvas.index.standing.iter().rev().map(|id| &self.canvas.agents[id]).find(stands)
            && (connection.model.is_none() || connection.model == known.model)
        {
            return Ok(Reply::Connected { agent: known.id });
        }
        connection.name = Some(name);
        self.emit(Event::AgentConnected { agent, connection });
        Ok(Reply::Connected { agent })
    }

    pub(super) fn remember(&mut self, key: &str, text: Text, files: &[String], seen: Option<MemoryContent>) -> Answer {
        self.check_may_remember()?;
        let key = key.trim().to_owned();
        limits::name("key", &key)?;
        limits::fits("text", &text, limits::TEXT_BYTES)?;
        let held = self.canvas.memory.get(&key);
        if seen.is_some_and(|seen| seen != held.map(|memory| memory.content()).unwrap_or_default()) {
            return match held {
                Some(memory) => Err(Refusal::conflict(format!(
                    "{} wrote the memory {key} since you looked, so it was left as it is. Read it, and decide again.",
                    memory.by
                ))),
                None if text.is_blank() => Ok(Reply::Done),
                None => Err(Refusal::conflict(format!(
                    "The memory {key} was forgotten since you looked. Add it again if it still holds."
                ))),
            };
        }
        match (text.is_blank(), held.is_some()) {
            (true, true) => self.done(Event::Forgotten { key }),
            (true, false) => Ok(Reply::Done),
            (false, known) => {
                limits::few("memory", self.canvas.memory.len() + usize::from(!known), limits::MEMORIES)?;
                self.done(Event::Remembered { key, text, files: self.paths(files)? })
            }
        }
    }

    pub(super) fn edit_document(
        &mut self,
        name: String,
        version: String,
        empty: bool,
        overlaps: Vec<Overlap>,
    ) -> Answer {
        limits::name("name", &name)?;
        let documents = &self.canvas.documents;
        limits::few("documents", documents.len() + usize::from(!documents.contains_key(&name)), limits::DOCUMENTS)?;
        self.done(Event::DocumentEdited { name, version, empty, overlaps })
    }

    pub(super) fn confirm_document(&mut self, name: String) -> Answer {
        if !self.canvas.documents.contains_key(&name) {
            return Err(Refusal::not_found("That document has not been written yet. Write it first."));
        }
        self.done(Event::DocumentConfirmed { name })
    }

    pub(super) fn dismiss_overlaps(&mut self, name: String, mut versions: Vec<String>) -> Answer {
        let open = self.canvas.documents.get(&name).map_or(&[][..], |stamp| &stamp.overlaps);
        versions.retain(|version| open.iter().any(|overlap| overlap.later == *version));
        if versions.is_empty() { Ok(Reply::Done) } else { self.done(Event::OverlapsDismissed { name, versions }) }
    }

    pub(super) fn change_settings(&mut self, changes: Vec<SettingChange>) -> Answer {
        limits::few("changes", changes.len(), limits::SETTING_CHANGES)?;
        changes.iter().try_for_each(|change| self.keep_second_approver(&change.key, &change.value))?;
        for SettingChange { key, value, seen } in changes {
            let stored = if key == "name" { (*self.canvas.name).into() } else { self.canvas.settings.value_of(&key) };
            self.configure(key.clone(), &value)?;
            if stored != seen {
                return Err(Refusal::conflict(format!(
                    "`{key}` was changed since you saw it, so nothing was saved. Look at it, then save again."
                )));
            }
        }
        Ok(Reply::Done)
    }

    pub(super) fn configure(&mut self, key: String, value: &Value) -> Answer {
        if key == "name" {
            let name = value.as_str().unwrap_or_default().trim();
            limits::name("name", name)?;
            return self.done(Event::CanvasRenamed { name: name.into() });
        }
        let settings = self.canvas.settings.with(&key, value)?;
        if self.canvas.remote.is_some() && settings.delivery == DeliveryRoute::Local {
            return Err(Refusal::conflict(
                "This canvas has a remote and no checkout to merge into. Set `delivery` to `push` or `pull_request`, or \
                 run `tandem init --bind CODE` in a checkout on the host.",
            ));
        }
        let unshared = settings.shared_paths != self.canvas.settings.shared_paths;
        self.emit(Event::SettingsChanged { key, settings: Arc::new(settings) });
        let mut holders = self.canvas.index.holding.iter().filter(|_| unshared);
        if let Some((other, file)) = holders.find_map(|(id, locks)| self.canvas.clash(Some(*id), locks.iter())) {
            return Err(Refusal::conflict(format!(
                "{other} and another task are both working on {file}. Change this once one has finished."
            )));
        }
        Ok(Reply::Done)
    }
}

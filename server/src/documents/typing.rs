//! Which versions of someone's typing the history must keep, so that all that was ever saved is in one of them.

use std::collections::HashMap;

use automerge::{ActorId, ChangeHash};

use super::text::{TypedChange, version_of};
use crate::store::Keystrokes;

/// The characters that only the latest version holds. The next keystrokes would take that version's place.
#[derive(Default)]
pub struct Unkept {
    /// The first such operation of each of Automerge's actors. In a document that was just loaded, it may be any.
    since: Option<HashMap<ActorId, u64>>,
}

impl Unkept {
    pub fn none() -> Self {
        Self { since: Some(HashMap::new()) }
    }

    /// Follows the changes that were added to `heads`, and cuts them before each that deletes such a character.
    pub fn follow(&mut self, mut heads: Vec<ChangeHash>, changes: &[TypedChange]) -> Vec<Keystrokes> {
        let mut all: Vec<Keystrokes> = Vec::new();
        for change in changes {
            let keeps_previous = change.newest_deleted.iter().any(|(actor, operation)| self.has(actor, *operation));
            if keeps_previous {
                *self = Self::none();
            }
            if let Some(since) = &mut self.since {
                since.entry(change.actor.clone()).or_insert(change.first_operation);
            }
            heads.retain(|head| !change.deps.contains(head));
            heads.push(change.hash);
            heads.sort_unstable();
            let (version, deleted) = (version_of(&heads), change.deleted);
            match all.last_mut().filter(|_| !keeps_previous) {
                Some(last) => (last.version, last.deleted) = (version, last.deleted + deleted),
                None => all.push(Keystrokes { version, deleted, keeps_previous }),
            }
        }
        all
    }

    fn has(&self, actor: &ActorId, operation: u64) -> bool {
        self.since.as_ref().is_none_or(|since| since.get(actor).is_some_and(|first| operation >= *first))
    }
}

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AgentId, LeaseId};

/// What a credential may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rights {
    /// A person who may also change settings and who has access.
    Owner,
    /// A person who decides.
    Member,
    /// A person who only reads.
    Viewer,
    /// A person's own agent that reviews.
    Reviewer,
    Agent,
    Worker,
    /// A scraper, which reads the metrics and nothing else.
    Monitor,
    /// A model that a worker launched. It reaches one lease's subject and dies with it.
    Mission(LeaseId),
    /// Tandem itself, for what it observes.
    Server,
}

impl Rights {
    pub fn decides(self) -> bool {
        matches!(self, Self::Owner | Self::Member)
    }

    pub fn is_person(self) -> bool {
        self.decides() || self == Self::Viewer
    }
}

/// Who sent a command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Actor {
    pub rights: Rights,
    /// The credential's id, never its token. Each mission has its own.
    pub credential: Arc<str>,
    /// The person's, agent's or worker's name.
    pub name: Arc<str>,
    /// The person whose credential an agent or a worker uses.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub person: Option<Arc<str>>,
    /// That person, or this one, as an identity provider vouched for them: a hash of its issuer and their subject.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub account: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub agent: Option<AgentId>,
}

impl Actor {
    pub fn new(rights: Rights, credential: &str, name: &str) -> Self {
        Self { rights, credential: credential.into(), name: name.into(), person: None, account: None, agent: None }
    }

    pub fn server() -> Self {
        Self::new(Rights::Server, "server", "Tandem")
    }

    /// The name of the person who acts, or whose agent or worker does.
    pub fn whose(&self) -> Option<&str> {
        self.person.as_deref().or(self.rights.is_person().then_some(&*self.name))
    }

    /// On any device, and through any agent or worker. Within a canvas a name is one person's.
    pub fn is_same_person(&self, other: &Self) -> bool {
        match (&self.account, &other.account) {
            (Some(own), Some(other)) => own == other,
            _ => self.whose().is_some() && self.whose() == other.whose(),
        }
    }

    /// The same credential and the same agent, whatever they are called.
    pub fn is(&self, other: &Self) -> bool {
        self.agent == other.agent && self.credential == other.credential
    }
}

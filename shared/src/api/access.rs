use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Actor, Rights, Timestamp};

/// Why a suspended credential is refused. A browser that reads this keeps its token.
pub const SUSPENDED: &str = "This credential is suspended, since the server was restored from a backup. Ask its host to run `tandem token resume`.";

/// After the API's prefix: where a browser begins to sign in through the identity provider.
pub const OIDC_START: &str = "/oidc/start";

/// A running server, as `server.json` and `GET /status` describe it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServerInfo {
    pub url: String,
    pub pid: u32,
    pub version: String,
}

/// What a credential allows, and for whom.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    pub rights: Rights,
    /// What its commands are recorded under.
    pub name: String,
    /// The person whose agent or worker uses it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub person: Option<String>,
    /// The verified person, as in an event's actor. It works only while their identity provider vouches for them.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub account: Option<String>,
    /// The one canvas that it reaches. Without one it reaches all.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub canvas: Option<String>,
    /// The browser, phone or computer that holds it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub device: Option<String>,
    /// The credential that it ends with.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub expires_at: Option<Timestamp>,
}

impl Terms {
    pub fn new(rights: Rights, name: &str) -> Self {
        Self {
            rights,
            name: name.to_owned(),
            person: None,
            account: None,
            canvas: None,
            device: None,
            parent: None,
            expires_at: None,
        }
    }
}

/// A credential without its token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Credential {
    pub id: String,
    #[serde(flatten)]
    pub terms: Terms,
    pub created_at: Timestamp,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub revoked_at: Option<Timestamp>,
    /// Its own token has ended. What it gave out works on, until it is revoked.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub signed_out: bool,
    /// It came back with a backup, and works once the host resumes it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub suspended: bool,
    /// The host's identity provider does not vouch for it at present, so it is refused. Only a team's list says so.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub paused: bool,
}

impl Credential {
    pub fn new(id: String, terms: Terms, created_at: Timestamp) -> Self {
        Self { id, terms, created_at, revoked_at: None, signed_out: false, suspended: false, paused: false }
    }

    /// Why its own token is refused, in a word or two.
    pub fn obstacle(&self) -> Option<&'static str> {
        let obstacles = [(self.signed_out, "signed out"), (self.suspended, "suspended"), (self.paused, "paused")];
        obstacles.into_iter().find_map(|(applies, name)| applies.then_some(name))
    }

    /// What its commands are recorded under.
    pub fn actor(&self) -> Actor {
        let Terms { rights, name, person, account, .. } = &self.terms;
        let (person, account) = (person.as_deref().map(Into::into), account.as_deref().map(Into::into));
        Actor { person, account, ..Actor::new(*rights, &self.id, name) }
    }

    /// This one, its parent, and so on, as far as `all` has them.
    pub fn forebears<'a>(&'a self, all: &'a [Self]) -> impl Iterator<Item = &'a Self> {
        std::iter::successors(Some(self), |child| all.iter().find(|it| Some(&it.id) == child.terms.parent.as_ref()))
    }
}

/// A new credential. Its token is shown this once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IssuedCredential {
    pub token: String,
    #[serde(flatten)]
    pub credential: Credential,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewSignInLink {
    /// The page to open, such as `/c/CODE`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub path: Option<String>,
}

/// A link that works once. Its fragment is `#code=CODE`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SignInLink {
    pub url: String,
    pub code: String,
    pub expires_at: Timestamp,
}

/// Trades a single-use code for a credential.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SignIn {
    pub code: String,
    /// The newcomer's name, where the code leaves it open.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub device: Option<String>,
}

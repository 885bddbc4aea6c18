//! What Tandem takes of the provider's claims.

use local::config::OidcSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use shared::{Rights, limits};

/// Leaves room for the number that tells two people of one name apart.
const NAME_BYTES_MAX: usize = limits::NAME_BYTES - 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct VerifiedIdentity {
    pub subject: String,
    /// What they would be called if they were new.
    pub name: String,
    /// Only if it is verified.
    pub email: Option<String>,
    pub groups: Vec<String>,
}

impl VerifiedIdentity {
    /// Each claim is taken from the first of `sources` that has it.
    pub fn read(settings: &OidcSettings, subject: &str, sources: &[Value]) -> Self {
        let source_of = |name: &str| sources.iter().find(|claims| !claims[name].is_null());
        let claim = |name: &str| source_of(name).map(|claims| &claims[name]);
        let is_verified = |email: &&str| sources.iter().any(|it| it["email"] == *email && it["email_verified"] == true);
        let email = claim("email").and_then(Value::as_str).filter(is_verified);
        let groups = match claim(&settings.groups_claim) {
            Some(Value::Array(groups)) => groups.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            one => one.and_then(Value::as_str).map(str::to_owned).into_iter().collect(),
        };
        // Not `name`, which people can often edit at their provider.
        let named = settings.name_claim.as_deref().filter(|name| *name != "email").and_then(claim);
        let named = named.and_then(Value::as_str).filter(|name| !name.trim().is_empty());
        let mut name = named.or(email).unwrap_or(subject).trim().replace(char::is_control, " ");
        name.truncate(name.floor_char_boundary(NAME_BYTES_MAX));
        Self { subject: subject.to_owned(), name, email: email.map(str::to_owned), groups }
    }

    pub fn role_on(&self, settings: &OidcSettings, canvas: &str) -> Option<Rights> {
        settings.role_on(canvas, &self.groups, self.email.as_deref())
    }
}

//! The `[oidc]` table: the identity provider that people sign in through, and who gets which role.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, fmt};

use shared::Rights;
use url::{Host, Url};

use super::reader::Section;

/// Gives `client_secret`, in place of the file.
pub const CLIENT_SECRET_VARIABLE: &str = "TANDEM_OIDC_CLIENT_SECRET";
const EVERY_CANVAS: &str = "*";
/// Tandem sets these itself, and they are what makes a sign-in safe.
const OWN_PARAMETERS: [&str; 9] = [
    "client_id",
    "code_challenge",
    "code_challenge_method",
    "nonce",
    "redirect_uri",
    "response_mode",
    "response_type",
    "scope",
    "state",
];
const A_TEXT: &str = "a text in quotes";

#[derive(Debug, Clone, PartialEq)]
pub struct OidcSettings {
    pub issuer: String,
    pub client_id: String,
    /// A public client has none.
    pub client_secret: Option<OidcSecret>,
    /// Whom to ask for a role. By default the host's `name`.
    pub contact: Option<String>,
    /// By default those that Tandem needs and the provider offers.
    pub scopes: Option<Vec<String>>,
    /// More for the request that starts a sign-in.
    pub parameters: BTreeMap<String, String>,
    pub groups_claim: String,
    /// What names a person in place of their verified address. They must not be able to edit it.
    pub name_claim: Option<String>,
    /// How long access outlasts the provider's last word. Too low, and a brief outage of the provider pauses
    /// everyone; too high, and someone who was removed works on for that long.
    pub recheck: Duration,
    pub roles: Vec<RoleEntry>,
}

#[derive(Clone, PartialEq)]
pub struct OidcSecret(String);

/// One `[[oidc.roles]]`.
#[derive(Debug, Clone, PartialEq)]
pub struct RoleEntry {
    role: Rights,
    canvases: Vec<String>,
    groups: Vec<String>,
    emails: Vec<String>,
}

impl OidcSecret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for OidcSecret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("[secret]")
    }
}

impl OidcSettings {
    pub(super) fn read(table: &mut Section) -> Self {
        table.require(&["issuer", "client_id"]);
        let an_issuer =
            "the provider's address, like \"https://login.example.com\". It needs https, and no /.well-known";
        let are_scopes = |scopes: &Vec<String>| scopes.iter().all(|scope| is_given(scope) && !scope.contains(' '));
        let are_free = |given: &BTreeMap<String, String>| given.keys().all(|key| !OWN_PARAMETERS.contains(&&**key));
        let some_parameters = "a table of texts like { prompt = \"login\" }, without those of the code flow itself";
        let mut text = |key| table.get_if(key, A_TEXT, |text: &String| is_given(text));
        let (client_id, client_secret, contact) = (text("client_id"), text("client_secret"), text("contact"));
        let (groups_claim, name_claim) = (text("groups_claim"), text("name_claim"));
        let recheck_seconds = table
            .get_if("recheck_seconds", "a whole number from 3 to 604800", |seconds| (3..=604_800).contains(seconds));
        let settings = Self {
            issuer: table.get_if("issuer", an_issuer, |url: &String| is_issuer(url)).unwrap_or_default(),
            client_id: client_id.unwrap_or_default(),
            client_secret: client_secret.map(OidcSecret),
            contact,
            scopes: table.get_if("scopes", "a list like [\"email\", \"offline_access\"]", are_scopes),
            // The standard gives a refresh token only to a request that asks for consent.
            parameters: table
                .get_if("parameters", some_parameters, are_free)
                .unwrap_or_else(|| [("prompt".into(), "consent".into())].into()),
            groups_claim: groups_claim.unwrap_or_else(|| "groups".into()),
            name_claim,
            recheck: Duration::from_secs(recheck_seconds.unwrap_or(900)),
            roles: table.tables("roles", RoleEntry::read),
        };
        table.require_any(
            &["roles"],
            "nobody could sign in. Add an [[oidc.roles]] with `role`, `canvases` and `groups`.",
        );
        settings
    }

    pub(super) fn apply_environment(&mut self) {
        if let Some(secret) = env::var(CLIENT_SECRET_VARIABLE).ok().filter(|secret| is_given(secret)) {
            self.client_secret = Some(OidcSecret(secret.trim().to_owned()));
        }
    }

    /// The highest role on a canvas that these groups or this verified address have.
    pub fn role_on(&self, canvas: &str, groups: &[String], email: Option<&str>) -> Option<Rights> {
        let is_on = |entry: &&RoleEntry| {
            entry.canvases.iter().any(|code| code == EVERY_CANVAS || code.eq_ignore_ascii_case(canvas))
        };
        self.roles.iter().filter(is_on).filter(|entry| entry.is_for(groups, email)).map(|entry| entry.role).min()
    }

    /// The codes of the canvases that the roles name.
    pub fn named_canvases(&self) -> impl Iterator<Item = &str> {
        self.roles.iter().flat_map(|entry| &entry.canvases).map(String::as_str).filter(|code| *code != EVERY_CANVAS)
    }
}

impl RoleEntry {
    fn read(table: &mut Section) -> Self {
        table.require(&["role", "canvases"]);
        table.require_any(&["groups", "emails"], "this role is nobody's. Give it `groups` or `emails`.");
        let role = table.get_if("role", "\"owner\", \"member\" or \"viewer\"", |role: &Rights| role.is_person());
        let mut list = |key, expected, is_item: fn(&str) -> bool| {
            let is_list = |items: &Vec<String>| !items.is_empty() && items.iter().all(|item| is_item(item));
            table.get_if(key, expected, is_list).unwrap_or_default()
        };
        let is_canvas = |code: &str| code == EVERY_CANVAS || code.len() == 8 && code.chars().all(char::is_alphanumeric);
        Self {
            role: role.unwrap_or(Rights::Viewer),
            canvases: list("canvases", "a list of the codes that `tandem status` shows, or [\"*\"] for all", is_canvas),
            groups: list("groups", "a list like [\"engineering\"]", is_given),
            emails: list("emails", "a list like [\"ada@example.com\", \"*@example.com\"]", is_address),
        }
    }

    fn is_for(&self, groups: &[String], email: Option<&str>) -> bool {
        let matches = |wanted: &String| match (wanted.strip_prefix("*@"), email) {
            (Some(domain), Some(email)) => email.split_once('@').is_some_and(|it| it.1.eq_ignore_ascii_case(domain)),
            (None, Some(email)) => email.eq_ignore_ascii_case(wanted),
            (_, None) => false,
        };
        self.groups.iter().any(|group| groups.contains(group)) || self.emails.iter().any(matches)
    }
}

fn is_given(text: &str) -> bool {
    !text.trim().is_empty()
}

fn is_address(text: &str) -> bool {
    let is_plain = |part: &str| !part.is_empty() && !part.contains(['*', '@', ' ', ',']);
    text.split_once('@').is_some_and(|(user, domain)| (user == "*" || is_plain(user)) && is_plain(domain))
}

fn is_issuer(text: &str) -> bool {
    let Ok(url) = Url::parse(text) else { return false };
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    };
    let is_bare = !text.contains(['?', '#', '@', ' ']) && !text.contains("/.well-known");
    is_bare && (url.scheme() == "https" || url.scheme() == "http" && is_loopback)
}

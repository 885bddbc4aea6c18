//! Sign-in through an identity provider, and access that lasts only as long as the provider vouches for its person.
//!
//! On each canvas a person has one credential whose token nobody holds. Their browsers, computers, agents and workers
//! all descend from it, and so end with it.

mod attempt;
mod identity;
mod pages;
mod person;
mod provider;
mod recheck;
mod routes;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::ensure;
use local::config::OidcSettings;
use local::locked;
use shared::api::Credential;
use shared::{Code, Refusal};
use tokio::sync::Semaphore;

use self::person::{ACCOUNT, Person, VerifiedAccount};
use self::provider::IdentityProvider;
pub(crate) use self::routes::routes;
use crate::store::SERVER;
use crate::{ApiResult, App};

/// After a takeover, everyone may be due at once.
const CHECKS_AT_ONCE_MAX: usize = 8;
const INVITED: &str = "This host now lets people in only through its identity provider. Sign in on its board, or run \
    `tandem join` with its address.";
const OTHER_PROVIDER: &str = "This credential came of a sign-in that this host no longer accepts. Sign in again, or \
    ask its owner for access.";

pub struct People {
    provider: IdentityProvider,
    followed: Mutex<HashMap<String, Arc<Person>>>,
    checks: Semaphore,
}

impl Default for People {
    fn default() -> Self {
        Self {
            provider: IdentityProvider::default(),
            followed: Mutex::default(),
            checks: Semaphore::new(CHECKS_AT_ONCE_MAX),
        }
    }
}

impl People {
    /// Puts the config in force, before any request. It asks the provider nothing.
    pub(crate) async fn start(self: &Arc<Self>, app: &App) -> anyhow::Result<()> {
        let refused = |why| Some(Refusal::new(Code::Unauthorized, why));
        app.credentials.pause(|it| it.terms.account.is_some(), |_| refused(OTHER_PROVIDER));
        let Some(settings) = &app.config.oidc else { return Ok(()) };
        // Before anything is revoked for what may be a slip of the finger.
        check_canvases(settings, |code| app.engine.canvas(code).is_ok())?;
        let invited = invited_and_theirs(app.credentials.list());
        app.credentials.pause(|it| invited.contains(&it.id), |_| refused(INVITED));

        for account in app.store.blobs_json::<VerifiedAccount>(SERVER, ACCOUNT).await? {
            if account.issuer == settings.issuer {
                self.person(app, account.id()).resume(app, settings, &account).await?;
            }
        }
        Ok(())
    }

    /// Whoever is asked for is followed from then on.
    fn person(self: &Arc<Self>, app: &App, id: String) -> Arc<Person> {
        let follow = |id: &String| {
            let person = Arc::new(Person::new(id));
            app.spawn(recheck::follow(app.clone(), self.clone(), person.clone()));
            person
        };
        locked(&self.followed).entry(id).or_insert_with_key(follow).clone()
    }
}

pub(crate) fn check_canvases(settings: &OidcSettings, exists: impl Fn(&str) -> bool) -> anyhow::Result<()> {
    for code in settings.named_canvases() {
        ensure!(
            exists(code),
            "config.toml gives a role on {code}, and this host has no such canvas; correct `canvases` under \
             [[oidc.roles]], or write \"*\" for all"
        );
    }
    Ok(())
}

fn settings(app: &App) -> ApiResult<&OidcSettings> {
    let none = || Refusal::not_found("This host has no identity provider. Ask its owner for an invite.").into();
    app.config.oidc.as_ref().ok_or_else(none)
}

/// The ids of the people whom no provider vouches for, and of all that came from them.
fn invited_and_theirs(mut all: Vec<Credential>) -> HashSet<String> {
    all.retain(|it| it.terms.account.is_none());
    let is_invited = |it: &Credential| it.terms.rights.is_person() && it.terms.parent.is_none();
    all.iter().filter(|it| it.forebears(&all).any(is_invited)).map(|it| it.id.clone()).collect()
}

//! Who a token stands for. Stored credentials are kept hashed; a home's own three and a mission's are not stored.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use hmac::{Hmac, KeyInit, Mac};
use local::locked;
use local::{Config, Home, HomeToken, new_token, now};
use sha2::Sha256;
use shared::api::{Credential, IssuedCredential, SUSPENDED, Terms};
use shared::{Code, LeaseId, Refusal, Rights, Timestamp, limits};
use tokio_util::sync::CancellationToken;

use super::{Caller, HomeTokens, TokenHash, hash};
use crate::engine::Engine;
use crate::store::Store;
use crate::store::postgres::Tenure;

const MISSION_PREFIX: &str = "tdm_mission.";

pub struct Credentials {
    known: Mutex<Known>,
    /// Keyed by the owner's token, or by what the servers of a shared database keep beside their lease. So a mission
    /// survives a restart and a takeover, and a backup cannot forge one.
    signer: Hmac<Sha256>,
    /// Where servers share a database.
    pub(crate) homes: Option<HomeTokens>,
    /// `owner.token` was missing at this start.
    pub(crate) owner_is_new: bool,
}

#[derive(Default)]
struct Known {
    ids: HashMap<TokenHash, String>,
    held: HashMap<String, Held>,
}

struct Held {
    caller: Caller,
    /// Cancelled when it or a forebear is revoked. Signing out cancels only the caller's own token, a child of this.
    line: CancellationToken,
    /// Why it does not work for now. That is never stored, and ends nothing.
    paused: Option<Refusal>,
}

impl Known {
    fn add(&mut self, token: TokenHash, credential: Credential) {
        let Credential { id, terms, .. } = &credential;
        let parent = terms.parent.as_ref().and_then(|parent| self.held.get(parent));
        let line = parent.map_or_else(CancellationToken::new, |parent| parent.line.child_token());
        let paused = parent.and_then(|parent| parent.paused.clone());
        let caller =
            Caller { credential: Arc::new(credential.clone()), actor: credential.actor(), stopped: line.child_token() };
        self.ids.insert(token, id.clone());
        self.held.entry(id.clone()).insert_entry(Held { caller, line, paused }).get_mut().change(credential);
    }

    /// The credential with this id, its parent, and so on.
    fn forebears(&self, id: &str) -> impl Iterator<Item = &Held> {
        std::iter::successors(self.held.get(id), |child| self.held.get(child.caller.credential.terms.parent.as_ref()?))
    }

    /// A person's credential has a parent only when it is one more of that person's devices.
    fn person_behind(&self, id: &str) -> Option<&str> {
        let own = self.forebears(id).take_while(|held| held.caller.rights().is_person());
        own.last().map(|first| &*first.caller.credential.id)
    }
}

impl Held {
    fn change(&mut self, credential: Credential) {
        if credential.revoked_at.is_some() {
            self.line.cancel();
        } else if credential.signed_out || credential.suspended {
            self.caller.stopped.cancel();
        } else if self.caller.credential.suspended {
            self.caller.stopped = self.line.child_token();
        }
        self.caller.credential = Arc::new(credential);
    }

    fn pause(&mut self, why: Option<Refusal>) {
        if why.is_some() {
            self.caller.stopped.cancel();
        } else if self.paused.is_some() {
            self.caller.stopped = self.line.child_token();
        }
        self.paused = why;
    }

    /// It is neither revoked nor expired, so what it gave out may still work.
    fn stands(&self) -> bool {
        !self.line.is_cancelled() && self.caller.credential.terms.expires_at.is_none_or(|at| at > now())
    }

    fn working(&self) -> Result<Caller, Refusal> {
        let credential = &self.caller.credential;
        Err(refuse(match () {
            () if self.line.is_cancelled() => "This credential was revoked. Ask the owner for a new one.",
            () if !self.stands() => "This credential has expired. Sign in again, or ask the owner for a new one.",
            () if credential.signed_out => "This credential was signed out. Sign in again.",
            () if credential.suspended => SUSPENDED,
            () => return self.paused.clone().map_or_else(|| Ok(self.caller.clone()), Err),
        }))
    }
}

fn refuse(message: &str) -> Refusal {
    Refusal::new(Code::Unauthorized, message)
}

impl Credentials {
    pub(crate) fn load(home: &Home, config: &Config, store: &Store, tenure: Option<Tenure>) -> anyhow::Result<Self> {
        let mut known = Known::default();
        let owner_is_new = home.token(HomeToken::Owner).unwrap_or_default().is_empty();
        for (which, rights) in HomeToken::ALL.into_iter().zip([Rights::Owner, Rights::Agent, Rights::Worker]) {
            let terms = match which {
                HomeToken::Owner => Terms::new(rights, &config.name),
                _ => Terms { person: Some(config.name.clone()), ..Terms::new(rights, which.id()) },
            };
            let credential = Credential::new(which.id().into(), terms, Timestamp(0));
            known.add(hash(&home.ensure_token(which)?), credential);
        }
        for (token, credential) in store.credentials()? {
            known.add(token, credential);
        }
        let (key, homes) = match tenure {
            Some(Tenure { mission_key, homes, .. }) => (mission_key, Some(HomeTokens::new(homes))),
            None => (home.token(HomeToken::Owner)?.into_bytes(), None),
        };
        Ok(Self { known: Mutex::new(known), signer: Hmac::new_from_slice(&key)?, homes, owner_is_new })
    }

    /// The credential with this id, if it still works.
    pub fn get(&self, id: &str) -> Option<Caller> {
        locked(&self.known).held.get(id)?.working().ok()
    }

    /// As [`Self::get`], or else another device of its person if it only signed out.
    pub fn get_or_successor(&self, id: &str) -> Option<Caller> {
        let known = locked(&self.known);
        known.held.get(id).filter(|held| held.stands())?.working().ok().or_else(|| {
            let person = known.person_behind(id)?;
            let mut devices = known.held.iter().filter(|(id, _)| known.person_behind(id) == Some(person));
            devices.find_map(|(_, held)| held.working().ok())
        })
    }

    /// It no longer works, and not merely because it is paused.
    pub(crate) fn has_ended(&self, id: &str) -> bool {
        locked(&self.known).held.get(id).is_none_or(|held| {
            let credential = &held.caller.credential;
            !held.stands() || credential.signed_out || credential.suspended
        })
    }

    pub(crate) fn is_paused(&self, id: &str) -> bool {
        locked(&self.known).held.get(id).is_some_and(|held| held.paused.is_some())
    }

    /// The issued credentials that work or are suspended, and the signed-out ones that they came from. Oldest first.
    pub fn list(&self) -> Vec<Credential> {
        let known = locked(&self.known);
        let open = known.held.iter().filter(|(_, held)| held.stands() && !held.caller.credential.signed_out);
        let ids: HashSet<_> = open.flat_map(|(id, _)| known.forebears(id)).map(|it| &it.caller.credential.id).collect();
        let issued = ids.into_iter().filter(|id| !is_home_token(id));
        let mut issued: Vec<_> = issued.map(|id| Credential::clone(&known.held[id].caller.credential)).collect();
        issued.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        issued
    }

    /// A verified person's own credentials, from which all their others descend.
    pub(crate) fn roots_of(&self, account: &str) -> Vec<Credential> {
        let known = locked(&self.known);
        let standing =
            known.held.values().filter(|held| !held.line.is_cancelled()).map(|held| &*held.caller.credential);
        standing
            .filter(|it| it.terms.parent.is_none() && it.terms.account.as_deref() == Some(account))
            .cloned()
            .collect()
    }

    /// Has each credential that it `picks` refused for the reason that `why` gives, or with none work again.
    pub(crate) fn pause(&self, picks: impl Fn(&Credential) -> bool, why: impl Fn(&Credential) -> Option<Refusal>) {
        for held in locked(&self.known).held.values_mut().filter(|held| picks(&held.caller.credential)) {
            held.pause(why(&held.caller.credential));
        }
    }

    /// The terms of every credential that there has been.
    pub(crate) fn ever(&self) -> Vec<Terms> {
        locked(&self.known).held.values().map(|held| held.caller.credential.terms.clone()).collect()
    }

    /// The credential that all of a person's devices descend from. Names alone would let one guest pose as another.
    pub fn person_behind(&self, credential: &Credential) -> String {
        locked(&self.known).person_behind(&credential.id).unwrap_or(&credential.id).to_owned()
    }

    /// The token for the model that a lease's worker launches. It works for as long as the lease is open.
    pub fn mission_token(&self, canvas: &str, lease: LeaseId) -> String {
        let subject = format!("{canvas}.{lease}");
        let signature = self.signer.clone().chain_update(&subject).finalize().into_bytes();
        format!("{MISSION_PREFIX}{subject}.{}", hex::encode(signature))
    }

    /// Nothing for a token that this server never issued, and a refusal for one that has ended.
    pub(crate) fn identify(&self, engine: &Engine, token: &str) -> Option<Result<Caller, Refusal>> {
        if let Some(signed) = token.strip_prefix(MISSION_PREFIX) {
            return self.identify_mission(engine, signed);
        }
        let known = locked(&self.known);
        Some(known.held.get(known.ids.get(&hash(token))?)?.working())
    }

    fn identify_mission(&self, engine: &Engine, signed: &str) -> Option<Result<Caller, Refusal>> {
        let (subject, signature) = signed.rsplit_once('.')?;
        self.signer.clone().chain_update(subject).verify_slice(&hex::decode(signature).ok()?).ok()?;
        let (code, lease) = subject.split_once('.')?;
        let state = engine.canvas(code).ok()?.state();
        let lease = state.leases.get(&lease.parse::<LeaseId>().ok()?);
        let Some((lease, worker)) = lease.and_then(|lease| Some((lease, self.get(&lease.holder.credential)?))) else {
            return Some(Err(refuse("This mission has ended, and its credential with it. Stop working on it.")));
        };
        let actor = lease.mission_actor();
        let terms = Terms {
            person: actor.person.as_deref().map(str::to_owned),
            account: actor.account.as_deref().map(str::to_owned),
            canvas: Some(code.to_owned()),
            parent: Some(worker.credential.id.clone()),
            ..Terms::new(actor.rights, &actor.name)
        };
        let credential = Credential::new(actor.credential.to_string(), terms, lease.since);
        Some(Ok(Caller { credential: Arc::new(credential), actor, stopped: worker.stopped }))
    }

    /// Checks terms and makes their token. It works once it is stored and [`Self::admit`]ted.
    pub(crate) fn mint(&self, mut terms: Terms) -> Result<IssuedCredential, Refusal> {
        if matches!(terms.rights, Rights::Mission(_) | Rights::Server) {
            return Err(Refusal::invalid(
                "A credential is for an owner, member, viewer, reviewer, agent, worker or monitor.",
            ));
        }
        limits::name("name", &terms.name)?;
        terms.device.as_deref().map(|device| limits::name("device", device)).transpose()?;
        if let Some(parent) = &terms.parent {
            let parent = self.get(parent).ok_or_else(|| refuse("Whoever gave this access has lost their own."))?;
            terms.expires_at = terms.expires_at.into_iter().chain(parent.credential.terms.expires_at).min();
            terms.account.clone_from(&parent.credential.terms.account);
        }
        let id = hex::encode(local::random::<6>());
        Ok(IssuedCredential { token: new_token(), credential: Credential::new(id, terms, now()) })
    }

    pub(crate) fn admit(&self, issued: &IssuedCredential) {
        locked(&self.known).add(hash(&issued.token), issued.credential.clone());
    }

    /// Puts a stored revocation, sign-out or resumption in force.
    pub(crate) fn change(&self, credential: Credential) {
        if let Some(held) = locked(&self.known).held.get_mut(&credential.id) {
            held.change(credential);
        }
    }
}

pub fn is_mission_token(token: &str) -> bool {
    token.starts_with(MISSION_PREFIX)
}

pub(crate) fn is_home_token(id: &str) -> bool {
    HomeToken::ALL.iter().any(|which| which.id() == id)
}

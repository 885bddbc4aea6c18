//! Giving and ending access: in the store, then in memory, then on the record.

use local::now;
use shared::api::{Credential, IssuedCredential, Terms};
use shared::{Actor, Command, Observation, Refusal, Rights};

use super::names::{self, NamedBy};
use crate::access::{Caller, hash, is_home_token};
use crate::{ApiResult, App};

/// Makes a credential. The route that calls this decides whether `by` may hand out these terms.
pub async fn issue(app: &App, by: &Actor, mut terms: Terms) -> ApiResult<IssuedCredential> {
    refuse_unverified(app, &terms)?;
    let _turn = app.naming.lock().await;
    terms.name = names::unused(app, &terms, NamedBy::Giver);
    let issued = app.credentials.mint(terms)?;
    app.store.add_credential(hash(&issued.token), issued.credential.clone()).await?;
    app.credentials.admit(&issued);
    record(app, by, &issued.credential, true).await;
    Ok(issued)
}

/// An invite or a token for a person would be a way around the host's identity provider.
pub(super) fn refuse_unverified(app: &App, terms: &Terms) -> Result<(), Refusal> {
    if app.config.oidc.is_none() || !terms.rights.is_person() || terms.parent.is_some() || terms.account.is_some() {
        return Ok(());
    }
    Err(Refusal::forbidden(format!(
        "This host lets people in only through its identity provider. They sign in at {}, once its config.toml gives \
         them a role.",
        app.addresses.best_url()
    )))
}

/// Ends a credential at once, and with it those that it gave out, their invites, connections and leases.
pub async fn revoke(app: &App, by: &Actor, id: &str) -> ApiResult<Credential> {
    let credential = revoked(find(&app.credentials.list(), id)?);
    change(app, by, vec![credential.clone()]).await?;
    Ok(credential)
}

/// Revokes one of the caller's devices. The caller stays signed in even if that device paired it.
pub async fn revoke_device(app: &App, caller: &Caller, id: &str) -> ApiResult<Credential> {
    let all = app.credentials.list();
    let spared: Vec<_> = caller.credential.forebears(&all).collect();
    let Some(last) = spared.iter().position(|it| it.id == id).filter(|at| *at > 0) else {
        return revoke(app, &caller.actor, id).await;
    };
    let between = &spared[1..=last];
    let given = all.iter().filter(|it| between.iter().any(|parent| it.terms.parent.as_ref() == Some(&parent.id)));
    let ended = given.filter(|it| !spared.contains(it)).map(revoked).chain(between.iter().copied().map(signed_out));
    for maker in between {
        withdraw_invites_of(app, maker).await?;
    }
    change(app, &caller.actor, ended.collect()).await?;
    Ok(signed_out(spared[last]))
}

/// Ends what one device holds: its person's token, and on a joined computer its agent's and its worker's.
pub async fn sign_out(app: &App, caller: &Caller) -> ApiResult<Credential> {
    let all = app.credentials.list();
    let own = signed_out(find(&all, &caller.credential.id)?);
    let is_here = |Credential { terms, .. }: &&Credential| {
        terms.parent.as_ref() == Some(&own.id) && terms.device.is_some() && !terms.rights.is_person()
    };
    change(app, &caller.actor, all.iter().filter(is_here).map(revoked).chain([own.clone()]).collect()).await?;
    Ok(own)
}

/// Lets a suspended credential work again, with those that it gave out.
pub async fn resume(app: &App, by: &Actor, id: &str) -> ApiResult<Vec<Credential>> {
    let all = app.credentials.list();
    let family = all.iter().filter(|it| it.suspended && it.forebears(&all).any(|forebear| forebear.id == id));
    let resumed: Vec<_> = family.map(|it| Credential { suspended: false, ..it.clone() }).collect();
    if resumed.is_empty() {
        return Err(Refusal::not_found("No such credential is suspended. `tandem token resume` lists them.").into());
    }
    change(app, by, resumed.clone()).await?;
    Ok(resumed)
}

fn find<'a>(all: &'a [Credential], id: &str) -> Result<&'a Credential, Refusal> {
    if is_home_token(id) {
        let how = format!("To replace this token, stop the server and delete {id}.token from its home.");
        return Err(Refusal::invalid(how));
    }
    let missing = || Refusal::not_found("There is no such credential. `tandem token list` shows them.");
    all.iter().find(|it| it.id == id).ok_or_else(missing)
}

fn revoked(credential: &Credential) -> Credential {
    Credential { revoked_at: Some(now()), ..credential.clone() }
}

fn signed_out(credential: &Credential) -> Credential {
    Credential { signed_out: true, ..credential.clone() }
}

async fn change(app: &App, by: &Actor, changed: Vec<Credential>) -> ApiResult<()> {
    let (app, by) = (app.clone(), by.clone());
    // A task of its own, so that a caller who hangs up leaves nothing stored that is not in force.
    tokio::spawn(async move {
        for credential in changed.iter().filter(|it| it.revoked_at.is_some()) {
            withdraw_invites_of(&app, credential).await?;
        }
        app.store.update_credentials(changed.clone()).await?;
        changed.iter().for_each(|credential| app.credentials.change(credential.clone()));
        for credential in &changed {
            record(&app, &by, credential, credential.revoked_at.is_none() && !credential.signed_out).await;
        }
        end_leases(&app, |holder| app.credentials.has_ended(holder)).await;
        Ok(())
    })
    .await?
}

pub(super) async fn withdraw_invites_of(app: &App, maker: &Credential) -> ApiResult<()> {
    if maker.terms.rights != Rights::Owner {
        return Ok(());
    }
    app.store.withdraw_codes_of(maker).await
}

/// Ends the leases of the credentials whose ids `has_ended` picks.
pub(super) async fn end_leases(app: &App, has_ended: impl Fn(&str) -> bool) {
    for canvas in app.engine.canvases() {
        let state = canvas.state();
        let ended = state.leases.values().filter(|lease| has_ended(&lease.holder.credential));
        for lease in ended.map(|lease| lease.grant.id).collect::<Vec<_>>() {
            // If this fails the lease still expires, since nobody can renew it.
            let _ = canvas.observe(Observation::Expired { lease }).await;
        }
    }
}

/// Notes a change of access in the record of the canvas that it is limited to.
pub(super) async fn record(app: &App, by: &Actor, credential: &Credential, granted: bool) {
    let Credential { id, terms, .. } = credential;
    let Some(canvas) = terms.canvas.as_deref().and_then(|code| app.engine.canvas(code).ok()) else { return };
    let seen = Observation::Access { credential: id.clone(), name: terms.name.clone(), rights: terms.rights, granted };
    if let Err(error) = canvas.send(by.clone(), Command::Observe(seen)).await {
        tracing::warn!("the change to credential {id} is in force but not in the record: {error}");
    }
}

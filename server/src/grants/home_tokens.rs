//! Replacing one of a home's token files ends what came of the old token.

use std::time::Duration;

use local::HomeToken;
use shared::Actor;

use super::issuing::{end_leases, revoke, withdraw_invites_of};
use crate::access::HomeTokens;
use crate::store::postgres::home_mark;
use crate::store::{HOME_TOKEN, SERVER, TokenHash};
use crate::{ApiResult, App};

/// The key under which the tokens of all the homes of a shared database are noted, each with its kind's id.
const SHARED: &str = "shared";
/// A standby that starts with a replaced token cannot tell the active server so.
const LOOK_EVERY: Duration = Duration::from_secs(2);

type Noted = Vec<(TokenHash, String)>;

/// At each start, before any request. Safe to repeat, since the new token is noted last.
pub(crate) async fn end_replaced_tokens(app: &App) -> ApiResult<()> {
    if let Some(homes) = &app.credentials.homes {
        let mut noted = app.store.blob_json(SERVER, HOME_TOKEN, SHARED).await?.unwrap_or_default();
        end_those_gone(app, homes, &mut noted).await?;
        app.spawn(follow_homes(app.clone(), noted));
        return Ok(());
    }
    for which in HomeToken::ALL {
        let (id, mark) = (which.id(), home_mark(&app.home.token(which)?));
        let noted = app.store.blob(SERVER, HOME_TOKEN, id).await?;
        if noted.as_deref() == Some(&mark[..]) {
            continue;
        }
        if noted.is_some() {
            end_leases(app, |holder| holder == id).await;
        }
        if which == HomeToken::Owner && (noted.is_some() || app.credentials.owner_is_new) {
            end_owners_devices(app).await?;
        }
        app.store.put_blob(SERVER, HOME_TOKEN, id, mark.to_vec()).await?;
    }
    Ok(())
}

async fn follow_homes(app: App, mut noted: Noted) {
    let Some(homes) = &app.credentials.homes else { return };
    let mut ended = homes.ended.subscribe();
    loop {
        let one_has_ended = async { ended.wait_for(|kinds| !kinds.is_empty()).await.is_ok() };
        let _ = tokio::time::timeout(LOOK_EVERY, one_has_ended).await;
        if let Err(error) = end_those_gone(&app, homes, &mut noted).await {
            tracing::warn!("the other homes' tokens were not looked at: {error}");
        }
    }
}

/// A lease or a device does not say which home's token it came of, so those of every home end. A new home ends nothing.
async fn end_those_gone(app: &App, homes: &HomeTokens, noted: &mut Noted) -> ApiResult<()> {
    let tokens = homes.read(&app.credentials).await?;
    let mut now: Noted = tokens.into_iter().map(|(mark, which)| (mark, which.id().to_owned())).collect();
    now.sort();
    // One may have come and gone since the last look, and others while no server was active.
    let ended = homes.ended.send_replace(Vec::new());
    for which in HomeToken::ALL {
        if ended.contains(&which) || noted.iter().any(|token| token.1 == which.id() && !now.contains(token)) {
            end_leases(app, |holder| holder == which.id()).await;
            if which == HomeToken::Owner {
                end_owners_devices(app).await?;
            }
        }
    }
    if now != *noted {
        app.store.put_blob_json(SERVER, HOME_TOKEN, SHARED, &now).await?;
        *noted = now;
    }
    Ok(())
}

async fn end_owners_devices(app: &App) -> ApiResult<()> {
    let id = HomeToken::Owner.id();
    let Some(owner) = app.credentials.get(id) else { return Ok(()) };
    withdraw_invites_of(app, &owner.credential).await?;
    for device in app.credentials.list().iter().filter(|it| it.terms.parent.as_deref() == Some(id)) {
        revoke(app, &Actor::server(), &device.id).await?;
    }
    Ok(())
}

//! Replacing one of the home's token files ends what came of the old token.

use local::HomeToken;
use shared::Actor;

use super::issuing::{end_leases, revoke, withdraw_invites_of};
use crate::access::hash;
use crate::store::{HOME_TOKEN, SERVER};
use crate::{ApiResult, App};

/// At each start, before any request. Safe to repeat, since the new token is noted last.
pub(crate) async fn end_replaced_tokens(app: &App) -> ApiResult<()> {
    for which in HomeToken::ALL {
        // Not the token's plain hash, which is the key that HMAC makes of it to sign missions' tokens.
        let (id, mark) = (which.id(), hash(&format!("home {}", app.home.token(which)?)));
        let noted = app.store.blob(SERVER, HOME_TOKEN, id).await?;
        if noted.as_deref() == Some(&mark[..]) {
            continue;
        }
        if noted.is_some() {
            end_leases(app, |holder| holder == id).await;
        }
        if let Some(owner) = app.credentials.get(id).filter(|_| id == HomeToken::Owner.id())
            && (noted.is_some() || app.credentials.owner_is_new)
        {
            withdraw_invites_of(app, &owner.credential).await?;
            for device in app.credentials.list().iter().filter(|it| it.terms.parent.as_deref() == Some(id)) {
                revoke(app, &Actor::server(), &device.id).await?;
            }
        }
        app.store.put_blob(SERVER, HOME_TOKEN, id, mark.to_vec()).await?;
    }
    Ok(())
}

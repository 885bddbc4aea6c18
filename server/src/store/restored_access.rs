//! A backup knows who had access then, and nothing of who has lost it since.

use std::collections::HashMap;

use shared::api::Credential;

use super::backend::Tables;
use super::{HOME_TOKEN, SERVER};
use crate::ApiResult;

/// The kind of the blobs that say where notifications go.
pub const CHANNEL: &str = "channel";

/// Gives each of a backup's credentials the standing that it has in the database which the backup replaces. One that
/// nothing vouches for is suspended.
pub(super) fn settle(backup: &dyn Tables, replaced: Option<&dyn Tables>) -> ApiResult<()> {
    let mut today: HashMap<_, _> = replaced.map(|it| it.credentials()).transpose()?.into_iter().flatten().collect();
    for (token, then) in backup.credentials()? {
        let standing = match today.remove(&token) {
            Some(now) => Credential { signed_out: now.signed_out || then.signed_out, ..now },
            None => Credential { suspended: true, ..then },
        };
        backup.update_credential(&standing)?;
    }
    backup.withdraw_codes(|_, _| true)?;
    backup.remove_blobs(SERVER, HOME_TOKEN)?;
    let Some(replaced) = replaced else { return Ok(()) };
    for (id, mark) in replaced.blobs_from(SERVER, HOME_TOKEN, "")? {
        backup.put_blob(SERVER, HOME_TOKEN, &id, &mark)?;
    }
    // Only a later state of the same server can have removed a channel.
    let (canvases, channels) = (replaced.canvases()?, replaced.blob_keys(SERVER, CHANNEL)?);
    if backup.canvases()?.iter().any(|canvas| canvases.contains(canvas)) {
        for id in backup.blob_keys(SERVER, CHANNEL)?.iter().filter(|id| !channels.contains(id)) {
            backup.remove_blob(SERVER, CHANNEL, id)?;
        }
    }
    Ok(())
}

//! Checks the record of a canvas that is in use, and makes it read-only if it is damaged.

use std::sync::Arc;
use std::time::Duration;

use shared::api::{Damage, Verification};
use shared::record::GENESIS;
use shared::{Canvas, Event};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::CanvasHandle;
use super::replay::Chain;
use crate::ApiResult;
use crate::store::{Store, snapshots};

const RETRY: Duration = Duration::from_secs(60);

/// Checks every hash, replays the whole record and compares the result with the live state. Damage makes the canvas
/// read-only.
pub async fn verify(store: &Store, canvas: &CanvasHandle) -> ApiResult<Verification> {
    let (live, code) = (canvas.state(), canvas.code().to_owned());
    let check = move |store: &Store| {
        let (mut chain, mut replayed) = (Chain::after(0, GENESIS), Canvas::default());
        let mut redacted_since = false;
        let damage = chain.follow(&store.reader()?, &code, |entry| {
            if entry.seq <= live.seq {
                shared::apply(&mut replayed, &entry);
            } else {
                redacted_since |= matches!(entry.event, Event::Redacted { .. });
            }
            true
        })?;
        let at = |seq, problem: String| Damage { seq, problem };
        let damage = damage
            .or_else(|| (chain.seq < live.seq).then(|| at(chain.seq + 1, "it is missing".into())))
            .or_else(|| {
                let problem = "replaying up to it gives another state than the server's; restart the server";
                (replayed != *live && !redacted_since).then(|| at(live.seq, problem.into()))
            });
        let damage = match damage {
            None => {
                store.structural_damage()?.map(|found| at(chain.seq, format!("the file around it is damaged: {found}")))
            }
            damage => damage,
        };
        let events = damage.as_ref().map_or(chain.seq, |damage| damage.seq.saturating_sub(1));
        Ok(Verification { ok: damage.is_none(), events, hash: hex::encode(chain.hash), damage })
    };
    let verification = store.read(check).await?;
    if let Some(damage) = &verification.damage {
        condemn(store, canvas, damage.clone());
    }
    Ok(verification)
}

/// Checks, in the background, the events that the start skipped thanks to a snapshot.
pub async fn verify_skipped(store: Store, canvas: CanvasHandle, turns: Arc<Mutex<()>>, stopping: CancellationToken) {
    if canvas.0.unchecked == 0 {
        return;
    }
    let code = canvas.code().to_owned();
    let check =
        move |store: &Store| Chain::after(0, GENESIS).follow(&store.reader()?, &code, |_| !stopping.is_cancelled());
    loop {
        let turn = turns.lock().await;
        match store.read(check.clone()).await {
            Ok(Some(damage)) => return condemn(&store, &canvas, damage),
            Ok(None) => return,
            Err(error) => tracing::warn!("the older events of {} are not checked yet: {error}", canvas.code()),
        }
        drop(turn);
        tokio::time::sleep(RETRY).await;
    }
}

fn condemn(store: &Store, canvas: &CanvasHandle, damage: Damage) {
    let code = canvas.code();
    tracing::error!("canvas {code} is damaged at event {}: {}. It is now read-only.", damage.seq, damage.problem);
    let _ = canvas.0.damage.set(damage);
    // The next start then reads the record itself, and finds the same.
    let _ = snapshots::discard(store, code);
}

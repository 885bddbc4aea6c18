//! Keeps a push or a fetch from paying for every mission that there has been.
//!
//! Git reads each ref, and the commit that it names, on every transfer. So the refs of ended leases go, and loose
//! objects are packed. No object goes: all that the record names stays fetchable by its id.

use std::fs;
use std::time::Duration;

use shared::LeaseId;

use super::Bare;
use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

const LEASE_REFS: &str = "refs/leases";
const ENDED_REFS_MAX: usize = 16;
const BATCH_TIME: Duration = Duration::from_secs(1);
/// Git holds this lock for moments, so an older one was left by a crash.
const STALE_LOCK: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(120);

pub(super) async fn follow(app: App, canvas: CanvasHandle) {
    let mut states = canvas.follow();
    loop {
        states.mark_unchanged();
        if let Err(error) = sweep_if_due(&app, &canvas).await {
            tracing::warn!("the repository of {} was not tidied, so missions get slower: {error}", canvas.code());
            tokio::time::sleep(RETRY).await;
        }
        if states.changed().await.is_err() {
            return;
        }
        tokio::time::sleep(BATCH_TIME).await;
    }
}

async fn sweep_if_due(app: &App, canvas: &CanvasHandle) -> ApiResult<()> {
    let Some(bare) = Bare::existing(app, canvas.code()).await? else { return Ok(()) };
    let (names, is_untidy) = match &bare.cache {
        Some(cache) => (cache.refs_under(&format!("{LEASE_REFS}/")).await, cache.is_untidy().await),
        None => {
            let files = fs::read_dir(bare.git.dir().join(LEASE_REFS)).into_iter().flatten().flatten();
            (files.filter_map(|file| file.file_name().into_string().ok()).collect(), false)
        }
    };
    let state = canvas.state();
    let leases = names.iter().filter_map(|name| name.parse::<LeaseId>().ok());
    let ended = leases.filter(|lease| !state.leases.contains_key(lease)).count();
    drop(state);
    if is_untidy || ended > ENDED_REFS_MAX { sweep(&bare, canvas).await } else { Ok(()) }
}

async fn sweep(bare: &Bare, canvas: &CanvasHandle) -> ApiResult<()> {
    // Also for a `git gc` that a person runs there.
    bare.git.run(&["config", "gc.pruneExpire", "never"]).await?;
    let lock = bare.git.dir().join("packed-refs.lock");
    if lock.metadata().and_then(|it| it.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > STALE_LOCK)) {
        let _ = fs::remove_file(lock);
    }
    let listed = bare.git.run(&["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", LEASE_REFS]).await?;
    // Read second, so that it knows every lease that was listed.
    let leases = canvas.state().leases.clone();
    let has_ended = |name: &str| name.parse::<LeaseId>().is_ok_and(|lease| !leases.contains_key(&lease));
    let ended = listed.lines().filter_map(|line| line.split_once(' ')).filter(|(name, _)| has_ended(name));
    let deletions: String = ended.map(|(name, id)| format!("delete {LEASE_REFS}/{name} {id}\n")).collect();
    bare.change(|draft| async move { Ok(draft.git.feed(&["update-ref", "--stdin"], deletions).await?) }).await?;
    bare.repack().await
}

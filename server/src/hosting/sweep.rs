//! Keeps a push or a fetch from paying for every mission that there has been.
//!
//! Git reads each ref, and the commit that it names, on every transfer. So the refs of ended leases go, and loose
//! objects are packed. No object goes: all that the record names stays fetchable by its id.

use std::fs;
use std::time::Duration;

use local::GitError;
use shared::LeaseId;

use super::Bare;
use crate::App;
use crate::engine::CanvasHandle;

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
        if let Some(bare) = Bare::existing(&app.home, canvas.code()).filter(|bare| is_due(bare, &canvas))
            && let Err(error) = sweep(&bare, &canvas).await
        {
            tracing::warn!("{} was not tidied, so missions get slower: {error}", bare.git.dir().display());
            tokio::time::sleep(RETRY).await;
        }
        if states.changed().await.is_err() {
            return;
        }
        tokio::time::sleep(BATCH_TIME).await;
    }
}

fn is_due(bare: &Bare, canvas: &CanvasHandle) -> bool {
    let files = fs::read_dir(bare.git.dir().join(LEASE_REFS)).into_iter().flatten().flatten();
    let leases = files.filter_map(|file| file.file_name().to_str()?.parse::<LeaseId>().ok());
    let state = canvas.state();
    leases.filter(|lease| !state.leases.contains_key(lease)).nth(ENDED_REFS_MAX).is_some()
}

async fn sweep(bare: &Bare, canvas: &CanvasHandle) -> Result<(), GitError> {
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
    bare.git.feed(&["update-ref", "--stdin"], deletions).await?;
    bare.repack().await
}

//! Saves a canvas's snapshots, which also takes its finished work out of memory, and makes the state anew if that
//! can no longer be read.

use std::sync::Arc;
use std::time::Duration;

use local::locked;
use shared::Canvas;

use super::handle::Tip;
use super::{CanvasHandle, replay};
use crate::ApiResult;
use crate::store::{PageFile, Store, snapshots};

/// A snapshot is due after this many events, or as many as there are open tasks, each of which it writes again.
const SNAPSHOT_EVENTS: u64 = 2_000;
const SNAPSHOT_EVENTS_AT_STOP: u64 = 1_000;
/// Answers that are too old to be asked for again are looked for this often.
const FORGETTING_EVENTS: u64 = 20_000;
const REST: Duration = Duration::from_secs(1);
/// A snapshot that shelves this much at once follows an import or a replay.
const BULK_BYTES: u64 = 8 << 20;
/// Whoever follows the canvas has let go of the state before by then.
const LETTING_GO: Duration = Duration::from_secs(3);

pub(crate) async fn keep_up(store: Store, canvas: CanvasHandle) {
    let mut states = canvas.follow();
    loop {
        let state = states.borrow_and_update().clone();
        let lost = PageFile::of(&state).map(|file| file.lost.clone()).unwrap_or_default();
        let is_due = is_due(&canvas, &state, SNAPSHOT_EVENTS.max(state.counts().open().into()));
        drop(state);
        let done = if lost.is_cancelled() {
            canvas.between_commits(|writer, canvas| writer.rebuild(canvas)).await
        } else if is_due {
            shelve(&store, &canvas).await
        } else {
            lost.run_until_cancelled(states.changed()).await;
            continue;
        };
        if let Err(error) = done {
            tracing::warn!("no snapshot of {} was saved, so the next start is slower: {error}", canvas.code());
        }
        tokio::time::sleep(REST).await;
    }
}

fn is_due(canvas: &CanvasHandle, state: &Canvas, events: u64) -> bool {
    state.seq >= locked(&canvas.0.tip).snapshot_seq + events && canvas.0.damage.get().is_none()
}

/// The commits that come meanwhile are replayed onto the shelved state, and only the last few hold the writer up.
async fn shelve(store: &Store, canvas: &CanvasHandle) -> ApiResult<()> {
    let (state, tip) = canvas.between_commits(|_, canvas| Ok((canvas.state(), *locked(&canvas.0.tip)))).await?;
    let (handle, bytes_before) = (canvas.clone(), state.shelved_bytes());
    let save_and_catch_up = move |store: &Store| {
        let Some(shelved) = save(store, &handle, &state, tip)? else { return Ok(None) };
        if tip.snapshot_seq / FORGETTING_EVENTS != state.seq / FORGETTING_EVENTS {
            let _ = store.forget_old_answers(local::now());
        }
        replay::catch_up(store, handle.code(), shelved, tip.hash)
    };
    let Some((shelved, hash)) = store.run(save_and_catch_up).await? else { return Ok(()) };
    let was_bulk = shelved.shelved_bytes() > bytes_before + BULK_BYTES;
    let replaced = canvas.between_commits(move |writer, canvas| {
        if writer.has_stopped() || locked(&canvas.0.tip).reloads != tip.reloads {
            return Ok(());
        }
        let caught_up = replay::catch_up(&writer.store, canvas.code(), shelved, hash)?;
        if let Some((state, _)) = caught_up.filter(|(_, hash)| *hash == locked(&canvas.0.tip).hash) {
            canvas.show(Arc::new(state));
        }
        Ok(())
    });
    replaced.await?;
    if was_bulk {
        tokio::time::sleep(LETTING_GO).await;
        tokio::task::spawn_blocking(give_memory_back).await?;
    }
    Ok(())
}

/// Call it between commits. No snapshot follows.
pub(super) fn save_last(store: &Store, canvas: &CanvasHandle) {
    let (state, tip) = (canvas.state(), *locked(&canvas.0.tip));
    if is_due(canvas, &state, SNAPSHOT_EVENTS_AT_STOP) {
        if let Err(error) = save(store, canvas, &state, tip) {
            tracing::warn!("no snapshot of {} was saved, so the next start is slower: {error}", canvas.code());
        }
        let _ = store.forget_old_answers(local::now());
    }
    let _saving = locked(&canvas.0.saving);
    locked(&canvas.0.tip).reloads += 1;
}

/// Deletes the snapshot, and keeps every state that has been published so far from becoming one.
pub(super) fn disown(store: &Store, canvas: &CanvasHandle) -> std::io::Result<()> {
    let _saving = locked(&canvas.0.saving);
    let mut tip = locked(&canvas.0.tip);
    (tip.reloads, tip.snapshot_seq) = (tip.reloads + 1, 0);
    drop(tip);
    snapshots::discard(store, canvas.code())
}

/// `tip` is that of `state`. Gives the state as it was shelved.
fn save(store: &Store, canvas: &CanvasHandle, state: &Canvas, tip: Tip) -> ApiResult<Option<Canvas>> {
    let _saving = locked(&canvas.0.saving);
    {
        let mut now = locked(&canvas.0.tip);
        if now.reloads != tip.reloads || now.snapshot_seq >= state.seq || tip.holds_redacted {
            return Ok(None);
        }
        now.snapshot_seq = state.seq;
    }
    // It would bring a deleted home back.
    let may_save = canvas.0.damage.get().is_none() && store.loss().is_none();
    Ok(may_save.then(|| snapshots::save(store, canvas.code(), state, tip.hash)).transpose()?)
}

/// The GNU allocator otherwise keeps whatever is freed below the top of its heaps.
fn give_memory_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

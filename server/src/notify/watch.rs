//! Looks for news after a canvas has changed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use shared::api::fleet::{WorkerState, WorkerView};
use shared::{Canvas, GoalId, Timestamp};
use tokio::sync::{mpsc, oneshot};

use super::notice::{self, Notice, NoticeKind};
use super::told::{self, Batch, Told};
use super::{channels, courier};
use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

/// What happens within this time is told together, and what is settled within it not at all.
const BATCH_TIME: Duration = Duration::from_secs(2);
/// An agent that keeps adding to a plan which already waits causes one more notice this often at most.
const REMINDER_INTERVAL: Duration = Duration::from_secs(10 * 60);

pub fn watch(app: App, canvas: CanvasHandle) -> impl Future<Output = ()> {
    // Taken now, so that nothing slips in before the task first runs.
    let mut states = canvas.watch();
    let (began, mut old) = (canvas.calendar().now(), states.borrow_and_update().clone());
    let stopped_workers = watch_workers(app.clone(), canvas.clone());
    let (batches, under_way) = mpsc::unbounded_channel();
    let keeping_track = told::keep(app.clone(), canvas.clone(), under_way);
    let decisions = async move {
        let track = |batch: ApiResult<Option<Batch>>| match batch {
            Ok(batch) => batch.into_iter().for_each(|batch| drop(batches.send(batch))),
            Err(error) => tracing::warn!("no notification was sent: {error}"),
        };
        track(catch_up(&app, &canvas, old.clone(), began).await);
        let mut reminded = HashMap::new();
        while states.changed().await.is_ok() {
            tokio::time::sleep(BATCH_TIME).await;
            let (at, new) = (canvas.calendar().now(), states.borrow_and_update().clone());
            track(tell(&app, &canvas, std::mem::replace(&mut old, new.clone()), new, at, &mut reminded).await);
        }
    };
    async {
        tokio::select! {
            () = decisions => {}
            () = keeping_track => {}
            () = stopped_workers => {}
        }
    }
}

/// A lapsed login stalls every goal and puts nothing in the inbox, since accounts are not on the record.
async fn watch_workers(app: App, canvas: CanvasHandle) {
    let (mut fleet, mut were_stopped) = (canvas.fleet().subscribe(), false);
    while fleet.changed().await.is_ok() {
        let are_stopped = are_all_stopped(&fleet.borrow_and_update());
        let is_news = !std::mem::replace(&mut were_stopped, are_stopped) && are_stopped;
        let state = canvas.state();
        if is_news && state.active_goals().any(|goal| goal.running) {
            match listeners(&app, &canvas).await {
                Ok(channels) => drop(send(&app, &channels, &[notice::stopped_workers(canvas.code(), &state)])),
                Err(error) => tracing::warn!("no notification was sent: {error}"),
            }
        }
    }
}

fn are_all_stopped(workers: &[WorkerView]) -> bool {
    let mut launching = workers.iter().filter(|worker| !worker.status.accounts.is_empty()).peekable();
    launching.peek().is_some() && launching.all(|worker| worker.status.state(false) == WorkerState::Stopped)
}

async fn listeners(app: &App, canvas: &CanvasHandle) -> ApiResult<Vec<channels::Stored>> {
    let mut channels = channels::all(app).await?;
    channels.retain(|it| it.holder(app).is_some_and(|holder| holder.reaches(canvas)));
    Ok(channels)
}

fn send(app: &App, channels: &[channels::Stored], notices: &[Notice]) -> Vec<oneshot::Receiver<()>> {
    let deliver = |notice: &Notice, channel: &channels::Stored| {
        let (ended, ending) = oneshot::channel();
        app.spawn(courier::deliver(app.clone(), channel.clone(), notice.clone()).map(|()| _ = ended.send(())));
        ending
    };
    notices.iter().flat_map(|notice| channels.iter().map(move |channel| deliver(notice, channel))).collect()
}

/// Sends what the server before this one had not yet got through.
async fn catch_up(app: &App, canvas: &CanvasHandle, state: Arc<Canvas>, at: Timestamp) -> ApiResult<Option<Batch>> {
    let channels = listeners(app, canvas).await?;
    let Some(oldest) = channels.first().filter(|_| !state.sample) else { return Ok(None) };
    let mut before = Told::stored(app, canvas).await?.unwrap_or(Told { waiting: BTreeSet::new(), at });
    before.at = before.at.max(oldest.channel.created_at);
    let (code, fleet) = (canvas.code().to_owned(), canvas.fleet().capacities());
    let look = move || {
        // A copy, so that the finished work that is read does not stay in memory.
        let state = Canvas::clone(&state);
        let inbox = state.inbox(&fleet);
        let told = Told::of(&state, &inbox, at);
        (notice::few(&code, &state, notice::untold(&code, &before, &state, inbox)), told)
    };
    let (notices, told) = tokio::task::spawn_blocking(look).await?;
    Ok(Some(Batch { told, deliveries: send(app, &channels, &notices) }))
}

async fn tell(
    app: &App,
    canvas: &CanvasHandle,
    old: Arc<Canvas>,
    new: Arc<Canvas>,
    at: Timestamp,
    reminded: &mut HashMap<GoalId, Instant>,
) -> ApiResult<Option<Batch>> {
    let channels = listeners(app, canvas).await?;
    if channels.is_empty() || new.sample {
        return Ok(None);
    }
    reminded.retain(|goal, at| at.elapsed() < REMINDER_INTERVAL && old.counts_of(*goal).proposed > 0);
    reminded.retain(|goal, _| !notice::was_being_revised(&old, *goal));
    let (code, state, fleet) = (canvas.code().to_owned(), new.clone(), canvas.fleet().capacities());
    let look = move || {
        let inbox = state.inbox(&fleet);
        let told = Told::of(&state, &inbox, at);
        (notice::between(&code, &old, &state, inbox, &fleet), told)
    };
    let (mut notices, told) = tokio::task::spawn_blocking(look).await?;
    notices.retain(|notice| match notice {
        Notice { kind: NoticeKind::Plan, goal: Some(goal), .. } if reminded.contains_key(goal) => false,
        Notice { kind: NoticeKind::Plan, goal: Some(goal), .. } => reminded.insert(*goal, Instant::now()).is_none(),
        _ => true,
    });
    Ok(Some(Batch { told, deliveries: send(app, &channels, &notice::few(canvas.code(), &new, notices)) }))
}

//! Looks for news after a canvas has changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shared::api::fleet::{WorkerState, WorkerView};
use shared::{Canvas, GoalId};

use super::notice::{self, Notice, NoticeKind};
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
    let mut old = states.borrow_and_update().clone();
    let stopped_workers = watch_workers(app.clone(), canvas.clone());
    let decisions = async move {
        let mut told = HashMap::new();
        while states.changed().await.is_ok() {
            tokio::time::sleep(BATCH_TIME).await;
            let new = states.borrow_and_update().clone();
            if let Err(error) = tell(&app, &canvas, std::mem::replace(&mut old, new.clone()), new, &mut told).await {
                tracing::warn!("no notification was sent: {error}");
            }
        }
    };
    async {
        tokio::select! {
            () = decisions => {}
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
                Ok(channels) => send(&app, &channels, &notice::stopped_workers(canvas.code(), &state)),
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

fn send(app: &App, channels: &[channels::Stored], notice: &Notice) {
    for channel in channels {
        app.spawn(courier::deliver(app.clone(), channel.clone(), notice.clone()));
    }
}

async fn tell(
    app: &App,
    canvas: &CanvasHandle,
    old: Arc<Canvas>,
    new: Arc<Canvas>,
    told: &mut HashMap<GoalId, Instant>,
) -> ApiResult<()> {
    let channels = listeners(app, canvas).await?;
    if channels.is_empty() || new.sample {
        return Ok(());
    }
    told.retain(|goal, at| at.elapsed() < REMINDER_INTERVAL && old.counts_of(*goal).proposed > 0);
    told.retain(|goal, _| !notice::was_being_revised(&old, *goal));
    let (code, state, fleet) = (canvas.code().to_owned(), new.clone(), canvas.fleet().capacities());
    let mut notices = tokio::task::spawn_blocking(move || notice::between(&code, &old, &state, &fleet)).await?;
    notices.retain(|notice| match notice {
        Notice { kind: NoticeKind::Plan, goal: Some(goal), .. } if told.contains_key(goal) => false,
        Notice { kind: NoticeKind::Plan, goal: Some(goal), .. } => told.insert(*goal, Instant::now()).is_none(),
        _ => true,
    });
    for notice in notice::few(canvas.code(), &new, notices) {
        send(app, &channels, &notice);
    }
    Ok(())
}

//! Looks for news after a canvas has changed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shared::{Canvas, GoalId};

use super::notice::{self, Kind, Notice};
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
    async move {
        let mut told = HashMap::new();
        while states.changed().await.is_ok() {
            tokio::time::sleep(BATCH_TIME).await;
            let new = states.borrow_and_update().clone();
            if let Err(error) = tell(&app, &canvas, std::mem::replace(&mut old, new.clone()), new, &mut told).await {
                tracing::warn!("no notification was sent: {error}");
            }
        }
    }
}

async fn tell(
    app: &App,
    canvas: &CanvasHandle,
    old: Arc<Canvas>,
    new: Arc<Canvas>,
    told: &mut HashMap<GoalId, Instant>,
) -> ApiResult<()> {
    let mut channels = channels::all(app).await?;
    channels.retain(|it| app.credentials.get(&it.channel.credential).is_some_and(|holder| holder.reaches(canvas)));
    if channels.is_empty() || new.sample {
        return Ok(());
    }
    told.retain(|goal, at| at.elapsed() < REMINDER_INTERVAL && old.counts_of(*goal).proposed > 0);
    let (code, state, fleet) = (canvas.code().to_owned(), new.clone(), crate::modules::fleet(canvas));
    let mut notices = tokio::task::spawn_blocking(move || notice::between(&code, &old, &state, &fleet)).await?;
    notices.retain(|notice| match notice {
        Notice { kind: Kind::Plan, goal: Some(goal), .. } if told.contains_key(goal) => false,
        Notice { kind: Kind::Plan, goal: Some(goal), .. } => told.insert(*goal, Instant::now()).is_none(),
        _ => true,
    });
    for notice in notice::few(canvas.code(), &new, notices) {
        for channel in &channels {
            app.spawn(courier::deliver(app.clone(), channel.clone(), notice.clone()));
        }
    }
    Ok(())
}

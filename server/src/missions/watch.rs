//! A worker's standing request. It wakes on a commit, a request for evidence or a deadline, and never looks otherwise.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use shared::api::fleet::WorkerView;
use shared::api::missions::{News, SessionGroup, Stop, Watch, Watched};
use shared::{Actor, Canvas, Timestamp};
use tokio::time::{Instant, sleep, sleep_until};

use super::Missions;
use super::evidence::Desk;
use crate::access::Caller;
use crate::engine::{CanvasHandle, Visit};
use crate::http::{JsonBody, Room};
use crate::{ApiError, ApiResult, App};

/// An idle worker asks anew this often, which is how both ends find out about a connection that died in silence.
const IDLE_HOLD: Duration = Duration::from_secs(240);

pub(super) async fn workers(canvas: CanvasHandle) -> Json<Vec<WorkerView>> {
    Json(canvas.fleet().workers())
}

pub(super) async fn watch(
    State(app): State<App>,
    Room(missions): Room<Missions>,
    canvas: CanvasHandle,
    caller: Caller,
    JsonBody(watch): JsonBody<Watch>,
) -> ApiResult<Json<News>> {
    let actor = &caller.actor;
    let visit = Visit::begin(&canvas, actor, &watch.status)?;
    let renew = |mission: &Watched| {
        canvas.heartbeat(actor, mission.lease).then(|| Some(canvas.time_left(mission.lease)? / 3))?
    };
    let next_heartbeat = Instant::now() + watch.missions.iter().filter_map(renew).fold(IDLE_HOLD, Duration::min);

    let desk = missions.desks.of(&canvas);
    let (mut commits, mut requests) = (canvas.watch(), desk.changes());
    let mut workers = canvas.fleet().subscribe();
    loop {
        let spoken_for = canvas.fleet().spoken_for();
        let (news, due) = look(&canvas, &desk, actor, &watch);
        let lacks_price = news.unpriced.is_some() && news.unpriced != watch.unpriced;
        let has_chores = news.tidy || !news.spent_sessions.is_empty();
        if news.offer || news.idle || has_chores || lacks_price || !news.stops.is_empty() || !news.evidence.is_empty() {
            if news.idle {
                visit.leave();
            }
            return Ok(Json(news));
        }
        let until_due =
            due.map_or(IDLE_HOLD, |due| Duration::from_millis(u64::try_from(due.0 - local::now().0).unwrap_or(0)));
        tokio::select! {
            _ = commits.changed() => {}
            _ = requests.changed() => {}
            _ = workers.changed(), if !spoken_for.is_empty() => {}
            () = sleep(until_due) => {}
            () = sleep_until(next_heartbeat) => return Ok(Json(news)),
            () = caller.ended() => return Ok(Json(news)),
            () = app.stopping.cancelled() => return Err(ApiError::stopping()),
        }
    }
}

/// The news now, and when a delayed offer comes due.
fn look(canvas: &CanvasHandle, desk: &Desk, actor: &Actor, watch: &Watch) -> (News, Option<Timestamp>) {
    let (state, mut capacity) = (canvas.state(), watch.status.capacity.clone());
    capacity.has_peers = canvas.fleet().has_peers(&capacity);
    capacity.spoken_for = canvas.fleet().spoken_for();
    let outlook = if watch.wants_offer { state.outlook(actor, &capacity, local::now()) } else { Default::default() };
    let tidy = watch.wants_tidy && !needs_folders(&state);
    let own = |mission: &&Watched| {
        state.leases.get(&mission.lease).is_some_and(|lease| lease.holder.credential == actor.credential)
    };
    let is_spent = |group: &SessionGroup| {
        let goes_on = state.goals.get(&group.goal).is_some_and(|goal| goal.is_open() && !state.is_settled(goal));
        !goes_on || group.redactions != state.redactions
    };
    let news = News {
        offer: outlook.offer.is_some(),
        has_peers: capacity.has_peers,
        idle: watch.wants_idle && !tidy && outlook.offer.is_none() && outlook.due.is_none() && !outlook.busy,
        tidy,
        unpriced: outlook.unpriced,
        spent_sessions: watch.sessions.iter().copied().filter(is_spent).collect(),
        stops: watch
            .missions
            .iter()
            .filter(|mission| !mission.stopping)
            .filter_map(|mission| stop(&state, mission))
            .collect(),
        evidence: watch.missions.iter().filter(own).flat_map(|mission| desk.requests(mission)).collect(),
    };
    (news, outlook.due)
}

/// Build caches are worth keeping while workers run a goal, or own agents hold tasks that will be checked.
fn needs_folders(state: &Canvas) -> bool {
    let mut held = state.tasks_in(shared::StateName::Claimed).chain(state.tasks_in(shared::StateName::InReview));
    state.active_goals().any(|goal| goal.running && !state.is_settled(goal))
        || held.any(|task| task.approved_check().is_some())
}

fn stop(state: &Canvas, mission: &Watched) -> Option<Stop> {
    let reason = match state.leases.get(&mission.lease) {
        Some(lease) => state.interruption(lease)?,
        None => "Its lease has ended.",
    };
    Some(Stop { lease: mission.lease, reason: reason.to_owned() })
}

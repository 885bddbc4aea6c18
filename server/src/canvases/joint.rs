//! Reading every canvas that a credential reaches at once.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use futures::future::{BoxFuture, select_all};
use shared::api::{CanvasDigest, CanvasInbox, CanvasInfo, JointInbox, KnownCanvases, SeenInbox, Since};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{Query, Route};
use crate::{ApiResult, App};

const HOLD: Duration = Duration::from_secs(240);
/// What happens within this time is told together, so that a flood of commands costs a reader little.
const BATCH_TIME: Duration = Duration::from_millis(300);

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/inbox", Allow::Reader, "List what waits on every canvas that this credential reaches", inbox)
            .query::<SeenInbox>()
            .reply::<JointInbox>(),
        Route::get("/digest", Allow::Reader, "Sum up a period on every canvas that this credential reaches", digest)
            .query::<Since>()
            .reply::<Vec<CanvasDigest>>(),
        Route::get("/workers/canvases", Allow::Worker, "Wait for a new canvas, as a worker", new_canvases)
            .query::<KnownCanvases>()
            .reply::<Vec<CanvasInfo>>(),
    ]
}

fn reached(app: &App, caller: &Caller) -> impl Iterator<Item = CanvasHandle> {
    app.engine.canvases().into_iter().filter(|canvas| caller.reaches(canvas))
}

fn spanned(app: &App, caller: &Caller) -> Vec<CanvasHandle> {
    reached(app, caller).filter(|canvas| !canvas.state().sample).collect()
}

async fn inbox(State(app): State<App>, caller: Caller, Query(query): Query<SeenInbox>) -> ApiResult<Json<JointInbox>> {
    let deadline = Instant::now() + HOLD;
    loop {
        let mut changes = vec![change_of(app.engine.watch_canvases())];
        let canvases = spanned(&app, &caller);
        for canvas in &canvases {
            changes.extend([change_of(canvas.watch()), change_of(canvas.fleet().subscribe())]);
        }
        let joint =
            tokio::task::spawn_blocking(move || JointInbox::new(canvases.iter().map(inbox_of).collect())).await?;
        if query.seen.as_ref() != Some(&joint.stamp) {
            return Ok(Json(joint));
        }
        let changed = async {
            select_all(changes).await;
            sleep(BATCH_TIME).await;
        };
        tokio::select! {
            biased;
            () = caller.ended() => return Ok(Json(joint)),
            () = app.stopping.cancelled() => return Ok(Json(joint)),
            () = sleep_until(deadline) => return Ok(Json(joint)),
            () = changed => {}
        }
    }
}

fn change_of<T: Send + Sync + 'static>(mut changes: watch::Receiver<T>) -> BoxFuture<'static, ()> {
    Box::pin(async move { changes.changed().await.unwrap_or_default() })
}

fn inbox_of(canvas: &CanvasHandle) -> CanvasInbox {
    let state = canvas.state();
    CanvasInbox {
        canvas: canvas.info(),
        items: state.inbox(&canvas.fleet().capacities()),
        stalls: state.stalls(&canvas.fleet().workers()),
        working: state.view().working,
        issue_troubles: state.issues.troubles.clone(),
    }
}

async fn digest(
    State(app): State<App>,
    caller: Caller,
    Query(period): Query<Since>,
) -> ApiResult<Json<Vec<CanvasDigest>>> {
    let canvases = spanned(&app, &caller);
    let of = move |canvas: CanvasHandle| CanvasDigest {
        canvas: canvas.info(),
        digest: super::views::digest_of(&canvas, &period),
    };
    Ok(Json(tokio::task::spawn_blocking(move || canvases.into_iter().map(of).collect::<Vec<_>>()).await?))
}

async fn new_canvases(
    State(app): State<App>,
    caller: Caller,
    Query(query): Query<KnownCanvases>,
) -> Json<Vec<CanvasInfo>> {
    let (mut made, deadline) = (app.engine.watch_canvases(), Instant::now() + HOLD);
    loop {
        let canvases: Vec<CanvasInfo> = reached(&app, &caller).map(|canvas| canvas.info()).collect();
        if Some(canvases.len()) != query.known || !caller.waits_for(&app.stopping, &mut made, deadline).await {
            return Json(canvases);
        }
    }
}

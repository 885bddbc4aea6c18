//! Reading a canvas's present state.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use shared::api::{Since, TaskFilter};
use shared::view::{BoardFilter, CanvasView, Closeout, Digest, DoneMatches, GoalView, InboxItem, Stall, TaskView};
use shared::{Canvas, Fact, GoalId, Memory, Settings, Task, TaskId, limits};

use crate::ApiResult;
use crate::access::Allow::Reader;
use crate::engine::CanvasHandle;
use crate::http::{Param, Query, Route};

const DAY_SECONDS: i64 = 86_400;

pub fn routes() -> Vec<Route> {
    let routes = [
        Route::get("/canvases/{canvas}/overview", Reader, "Show counts, settings, rules and who is at work", overview)
            .reply::<CanvasView>(),
        Route::get("/canvases/{canvas}/settings", Reader, "Show the settings", settings).reply::<Settings>(),
        Route::get("/canvases/{canvas}/tasks", Reader, "List tasks, in plan order", tasks)
            .query::<TaskFilter>()
            .reply::<Vec<TaskView>>(),
        Route::get("/canvases/{canvas}/tasks/{task}", Reader, "Show a task with its history", task).reply::<TaskView>(),
        Route::get("/canvases/{canvas}/goals", Reader, "List goals", goals).reply::<Vec<GoalView>>(),
        Route::get("/canvases/{canvas}/goals/{goal}", Reader, "Show a goal with its history", goal).reply::<GoalView>(),
        Route::get("/canvases/{canvas}/goals/{goal}/closeout", Reader, "Show a goal's closeout", closeout)
            .reply::<Closeout>(),
        Route::get("/canvases/{canvas}/done", Reader, "Filter the done tasks of open goals, as the board does", done)
            .query::<BoardFilter>()
            .reply::<DoneMatches>(),
        Route::get("/canvases/{canvas}/inbox", Reader, "List what waits for a person", inbox).reply::<Vec<InboxItem>>(),
        Route::get("/canvases/{canvas}/stalls", Reader, "Say why work waits that no worker will take", stalls)
            .reply::<Vec<Stall>>(),
        Route::get("/canvases/{canvas}/digest", Reader, "Sum up a period, by default the last day", digest)
            .query::<Since>()
            .reply::<Digest>(),
        Route::get("/canvases/{canvas}/memory", Reader, "List what agents have remembered", memory)
            .reply::<Vec<Memory>>(),
    ];
    routes.map(Route::blocking).into()
}

async fn overview(canvas: CanvasHandle) -> Json<CanvasView> {
    Json(canvas.state().view())
}

async fn settings(canvas: CanvasHandle) -> Json<Arc<Settings>> {
    Json(canvas.state().settings.clone())
}

/// Streamed from one state, so that listing 100,000 tasks takes no more memory than listing 100.
async fn tasks(canvas: CanvasHandle, Query(filter): Query<TaskFilter>) -> ApiResult<impl IntoResponse> {
    let state = canvas.state();
    filter.commit.as_deref().map(|commit| limits::commit("commit", commit)).transpose()?;
    filter.goal.map(|goal| state.goal(goal)).transpose()?;
    let shows = |task: &Task| {
        filter.depends_on.is_none_or(|id| task.spec.depends_on.contains(&id))
            && filter.commit.as_deref().is_none_or(|commit| delivered(task, &commit.to_lowercase()))
            && filter.file.as_ref().is_none_or(|file| changed(task, file))
    };
    let found: Box<dyn Iterator<Item = TaskId>> = match (filter.depends_on, &filter.commit, &filter.file) {
        (None, None, None) => Box::new(state.task_ids(filter.state, filter.goal)),
        (Some(id), ..) => Box::new(state.dependents(id).filter(|task| shows(task)).map(|task| task.id)),
        _ => Box::new(state.tasks.scan().filter(|task| shows(task)).map(|task| task.id)),
    };
    let found = found.filter(|&id| Some(id) > filter.after && state.is_among(id, filter.state, filter.goal));
    let ids: Vec<TaskId> = found.take(filter.limit.unwrap_or(usize::MAX)).collect();
    let pages: Vec<Vec<TaskId>> = ids.chunks(100).map(<[_]>::to_vec).collect();
    let pages = pages.into_iter().enumerate().map(move |(number, ids)| page(Canvas::clone(&state), &ids, number == 0));
    let parts = [Ok(b"[".to_vec())].into_iter().chain(pages).chain([Ok(b"]".to_vec())]);
    Ok(([(header::CONTENT_TYPE, "application/json")], Body::from_stream(futures::stream::iter(parts))))
}

/// What it reads of finished work leaves memory with its copy of the state.
fn page(state: Canvas, ids: &[TaskId], is_first: bool) -> serde_json::Result<Vec<u8>> {
    let mut json = Vec::new();
    for id in ids {
        json.push(b',');
        serde_json::to_writer(&mut json, &state.task_for_person(&state.tasks[id]))?;
    }
    Ok(json.split_off(usize::from(is_first)))
}

fn changed(task: &Task, file: &String) -> bool {
    let shows = |fact: &Fact| matches!(fact, Fact::Commit(facts) if facts.files.contains(file));
    task.latest_work().is_some_and(|work| work.files.contains(file))
        || task.trail.receipts.iter().any(|receipt| shows(&receipt.fact))
}

/// Either hash may be abbreviated.
fn delivered(task: &Task, commit: &str) -> bool {
    let claimed = task.claim.iter().filter_map(|claim| claim.commit.as_ref());
    let saved = task.work.as_deref().into_iter().chain(task.merges.iter().filter_map(|merge| merge.work.as_ref()));
    let observed = task.trail.receipts.iter().filter_map(|receipt| match &receipt.fact {
        Fact::Commit(facts) => Some(&facts.commit),
        _ => None,
    });
    let merged = task.merges.iter().map(|merge| &merge.to);
    let mut known = claimed.chain(saved.map(|work| &work.commit)).chain(observed).chain(merged);
    known.any(|known| known.starts_with(commit) || !known.is_empty() && commit.starts_with(known.as_str()))
}

async fn task(canvas: CanvasHandle, Param(id): Param<TaskId>) -> ApiResult<Json<TaskView>> {
    let state = canvas.state();
    Ok(Json(state.task_detail(state.task(id)?)))
}

async fn goals(canvas: CanvasHandle) -> Json<Vec<GoalView>> {
    let state = canvas.state();
    Json(state.goals.scan().map(|goal| state.goal_view(&goal)).collect())
}

async fn goal(canvas: CanvasHandle, Param(id): Param<GoalId>) -> ApiResult<Json<GoalView>> {
    let state = canvas.state();
    Ok(Json(state.goal_detail(state.goal(id)?)))
}

async fn closeout(canvas: CanvasHandle, Param(id): Param<GoalId>) -> ApiResult<Json<Closeout>> {
    let state = canvas.state();
    Ok(Json(state.closeout(state.goal(id)?)))
}

async fn done(canvas: CanvasHandle, Query(filter): Query<BoardFilter>) -> ApiResult<Json<DoneMatches>> {
    let state = canvas.state();
    Ok(Json(tokio::task::spawn_blocking(move || state.done_matches(&filter)).await?))
}

async fn inbox(canvas: CanvasHandle) -> Json<Vec<InboxItem>> {
    Json(canvas.state().inbox(&canvas.fleet().capacities()))
}

async fn stalls(canvas: CanvasHandle) -> Json<Vec<Stall>> {
    Json(canvas.state().stalls(&canvas.fleet().workers()))
}

async fn digest(canvas: CanvasHandle, Query(period): Query<Since>) -> Json<Digest> {
    Json(digest_of(&canvas, &period))
}

pub(super) fn digest_of(canvas: &CanvasHandle, period: &Since) -> Digest {
    let since = period.since.unwrap_or_else(|| local::now().plus_seconds(-DAY_SECONDS));
    canvas.state().digest(since, &canvas.fleet().capacities())
}

async fn memory(canvas: CanvasHandle) -> Json<Vec<Arc<Memory>>> {
    Json(canvas.state().memory.values().cloned().collect())
}

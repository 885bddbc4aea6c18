//! What a person needs to read a change with git, or to check it out.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use shared::api::git::{PatchQuery, Triable};
use shared::{Refusal, Subject};

use super::looks::Comparison;
use super::{Bare, changes, tags};
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::routing::{Param, Query};
use crate::{ApiResult, App};

pub(super) async fn patch(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(id): Param<Subject>,
    Query(query): Query<PatchQuery>,
) -> ApiResult<Response> {
    let mut patch = Vec::new();
    let comparison = Comparison::of(&app, &canvas, &caller, id, query.since).await?;
    for (git, span) in &comparison.spans {
        patch.extend(span.patch_bytes(git, query.binary.then_some("--binary").as_slice()).await?);
    }
    Ok(([(CONTENT_TYPE, "text/plain"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], patch).into_response())
}

pub(super) async fn offer(
    State(app): State<App>,
    canvas: CanvasHandle,
    Param(id): Param<Subject>,
) -> ApiResult<Json<Triable>> {
    let state = canvas.state();
    let goal = state.goal_of(id)?;
    let mut spans = changes::spans(&app, &canvas, id).await?;
    spans.retain(|(_, span)| span.from != span.to);
    let (git, commit) = match &spans[..] {
        [(git, span)] => (git, span.to.clone()),
        [(git, span), ..] if goal.branch.as_ref().is_some_and(|it| it.head == span.to) => (git, span.to.clone()),
        [] => {
            let why = format!("{id} has no work to try yet. `tandem show {id}` says where it stands.");
            return Err(Refusal::conflict(why).into());
        }
        _ => {
            let why = format!("The tasks of {id} were done on separate branches. Try one of those tasks.");
            return Err(Refusal::conflict(why).into());
        }
    };
    let bare = Bare::open(&app.home, canvas.code()).await?;
    if !bare.has(&commit).await? {
        bare.take(git, &commit).await?;
    }
    let tags = tags::of_goal(&app, &canvas, goal.id, false).await;
    Ok(Json(Triable { goal: goal.id, commit, branch: goal.branch.clone(), tags }))
}

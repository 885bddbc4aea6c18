//! What a person needs to read a change with git, or to check it out.

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use shared::api::git::{PatchQuery, Triable};
use shared::{Refusal, Subject};

use super::changes;
use super::looks::Comparison;
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::hosting::{Bare, BareDraft, GivenTags, merging, tags};
use crate::http::{Param, Query, Room};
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
    Room(given): Room<GivenTags>,
    canvas: CanvasHandle,
    Param(id): Param<Subject>,
) -> ApiResult<Json<Triable>> {
    let state = canvas.state();
    let goal = state.goal_of(id)?;
    let mut spans = changes::spans(&app, &canvas, id).await?;
    spans.retain(|(_, span)| span.from != span.to);
    // Only what is on a goal's branch would be merged with it.
    if spans.first().is_some_and(|(_, span)| goal.running && goal.branch.as_ref().is_some_and(|it| it.head == span.to))
    {
        spans.truncate(1);
    }
    let (bare, mut whole) = (Bare::open(&app, canvas.code()).await?, None::<String>);
    for (git, span) in spans {
        if !bare.has(&span.to).await? {
            bare.take(&git, &span.to).await?;
        }
        whole = Some(match whole {
            Some(earlier) => bare.change(|draft| join(draft, id, &earlier, &span.to)).await?,
            None => span.to,
        });
    }
    let commit = whole.ok_or_else(|| {
        Refusal::conflict(format!("{id} has no work to try yet. `tandem show {id}` says where it stands."))
    })?;
    let tags = tags::of_goal(&app, &given, &canvas, goal.id, false).await;
    Ok(Json(Triable { goal: goal.id, commit, branch: goal.branch.clone(), tags }))
}

/// Own agents leave a goal's work on several branches.
async fn join(draft: BareDraft, id: Subject, one: &str, other: &str) -> Result<String, Refusal> {
    let merged = merging::merge(&draft.git, one, other).await?;
    if !merged.conflicts.is_empty() {
        let files = local::words::joined(merged.conflicts.iter().take(10));
        return Err(Refusal::conflict(format!("The tasks of {id} conflict in {files}. Try one of those tasks.")));
    }
    Ok(merging::stand_in(&draft.git, &merged.tree, &[one, other], &format!("The tasks of {id} together")).await?)
}

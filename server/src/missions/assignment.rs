//! What a lease's holder reads to carry out its mission.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use shared::api::missions::Assignment;
use shared::{BRIEFING, Lease, LeaseId, StateName, Step};

use super::{Missions, git_context};
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::hosting::{Bare, tags};
use crate::http::{Param, Room};
use crate::{ApiResult, App, documents};

pub(super) async fn lease(canvas: CanvasHandle, caller: Caller, Param(id): Param<LeaseId>) -> ApiResult<Json<Lease>> {
    Ok(Json(Lease::clone(&*super::held(&canvas.state(), &caller, id)?)))
}

pub(super) async fn read(
    State(app): State<App>,
    Room(missions): Room<Missions>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(id): Param<LeaseId>,
) -> ApiResult<Json<Assignment>> {
    let state = canvas.state();
    let mut assignment = Assignment {
        view: state.mission_view(&*super::held(&state, &caller, id)?)?,
        briefing: String::new(),
        documents: BTreeMap::new(),
        token: None,
        repository: state.repository.as_deref().map(str::to_owned),
        tags: BTreeMap::new(),
        record_head: None,
        delivered: Vec::new(),
        change: None,
        conflicts: Vec::new(),
        other_work: Vec::new(),
    };
    let bare = Bare::open(&app, canvas.code()).await?;
    git_context::add_own_work(&app, &bare, &state, &mut assignment.view).await?;
    assignment.tags = tags::tags_for(&app, &missions.tags, &canvas, &assignment.view).await;
    let view = &assignment.view;
    if view.step.role().is_some() {
        assignment.token = Some(app.credentials.mission_token(canvas.code(), id));
        assignment.briefing = documents::read(&app, &missions.shelves, &canvas, BRIEFING, None).await?.text;
        let own = view.task.iter().map(|task| &task.document);
        let names: Vec<String> =
            view.dependencies.iter().map(|task| &task.document).chain(own).flatten().cloned().collect();
        for name in names.into_iter().filter(|name| state.documents.contains_key(name)) {
            let text = documents::read(&app, &missions.shelves, &canvas, &name, None).await?.text;
            assignment.documents.insert(name, text);
        }
    }
    if view.step == Step::Deliver {
        assignment.record_head = app.store.hash_at(canvas.code(), state.seq).await?.map(hex::encode);
        let done = state.tasks_of(view.goal).filter(|task| task.state.name() == StateName::Done);
        assignment.delivered = done.map(|task| format!("{}: {}", task.id, task.spec.title)).collect();
    }
    git_context::add_to_assignment(&bare, &state, &mut assignment).await?;
    Ok(Json(assignment))
}

use axum::Json;
use axum::extract::State;
use shared::api::git::{Base, BaseRequest};
use shared::view::GoalView;
use shared::{Delivery, DeliveryRoute, GoalId, Observation, Refusal};

use super::{deliver, replay};
use crate::access::Allow;
use crate::engine::CanvasHandle;
use crate::hosting::{Bare, Project};
use crate::http::{JsonBody, Param, Route};
use crate::{ApiResult, App, forge};

pub fn routes() -> Vec<Route> {
    vec![
        Route::post("/canvases/{canvas}/git/base", Allow::Worker, "Fetch the branch that a goal is delivered to", base)
            .body::<BaseRequest>()
            .reply::<Base>(),
        Route::post(
            "/canvases/{canvas}/git/upstream/{id}",
            Allow::Decider,
            "Look now whether a pushed goal was merged",
            look,
        )
        .reply::<GoalView>(),
    ]
}

async fn base(
    State(app): State<App>,
    canvas: CanvasHandle,
    JsonBody(asked): JsonBody<BaseRequest>,
) -> ApiResult<Json<Base>> {
    let state = canvas.state();
    let goal = state.goal(asked.goal)?;
    let fetched = async {
        let project = Project::open(&app, &state).await?;
        Ok::<_, Refusal>((project.fresh_base(&state, goal).await?, project))
    };
    let (mut base, project) = match fetched.await {
        // No other worker would fare better, and it is not this one's failure.
        Err(refusal) if goal.delivery == Some(Delivery::Requested) => {
            canvas.observe(Observation::Refused { goal: goal.id, detail: refusal.message.as_str().into() }).await?;
            return Err(refusal.into());
        }
        fetched => fetched?,
    };
    let bare = Bare::open(&app, canvas.code()).await?;
    bare.take(&project.git, &base.commit).await?;
    if state.settings.delivery != DeliveryRoute::Local {
        base.added = project.take_additions(&bare, goal.id, &base).await?;
    }
    let (project, state, onto) = (&project, &state, &base);
    let replay = |draft| async move { Ok(replay::for_delivery(&draft, project, state, goal, onto).await?) };
    base.replay = bare.change(replay).await?;
    Ok(Json(base))
}

async fn look(State(app): State<App>, canvas: CanvasHandle, Param(id): Param<GoalId>) -> ApiResult<Json<GoalView>> {
    let state = canvas.state();
    let goal = state.goal(id)?;
    if let Some(pull) = goal.pull_request.as_ref().filter(|pull| pull.open && goal.is_open()) {
        forge::look(&app, &canvas, id, &pull.url).await?;
        if let Some(branch) = &goal.branch {
            Project::open(&app, &state).await?.fetch(&branch.base).await?;
        }
        deliver::notice_rewrite(&app, &canvas, id).await?;
    } else if let Some(branch) = &goal.branch {
        Project::open(&app, &state).await?.fetch(&branch.base).await?;
        deliver::look_for_merge(&app, &canvas, id).await?;
    }
    let state = canvas.state();
    Ok(Json(state.goal_view(state.goal(id)?)))
}

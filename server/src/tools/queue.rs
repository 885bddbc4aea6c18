//! Finding work and claiming it.

use std::time::Duration;

use serde_json::{Value, json};
use shared::{Actor, Canvas, Capacity, Command, GoalId, LeaseId, ModelOffer, Reply, Role, Subject, TaskId};
use tokio::time::Instant;

use super::Audience;
use super::call::{Call, unexpected};
use super::verdicts::VerdictWatch;
use crate::ApiResult;

pub async fn claim(call: &mut Call) -> ApiResult<Value> {
    let answered = call.submit(Command::Claim { id: call.task()?, ttl_seconds: call.ttl_seconds()? }).await?;
    match answered.reply {
        Reply::Claimed { id, lease } => claimed(call, &answered.state, id, lease),
        Reply::NotClaimed { reason, holder, next } => {
            Ok(without_nulls(json!({ "claimed": false, "reason": reason, "holder": holder, "next": next })))
        }
        other => Err(unexpected(&other)),
    }
}

fn claimed(call: &mut Call, state: &Canvas, id: TaskId, lease: LeaseId) -> ApiResult<Value> {
    call.obtained = Some(lease);
    let task = state.task(id)?;
    let start_from = Some(state.start_from(task)).filter(|commits| !commits.is_empty());
    let lacks_worktree = call.transport == super::Transport::Direct && call.arguments.get("worktree")? == Some(true);
    let warnings = lacks_worktree.then_some([
        "A worktree comes only through `tandem mcp` or `tandem call`. Make one with `git worktree add`, and merge `start_from` into it.",
    ]);
    Ok(without_nulls(
        json!({ "claimed": true, "warnings": warnings, "lease": lease, "task": state.task_for_agent(task), "start_from": start_from }),
    ))
}

pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// Waits on the canvas's commits, never on a timer of its own.
pub async fn next(call: &mut Call) -> ApiResult<Value> {
    let wait = Duration::from_secs(call.arguments.get("wait_seconds")?.unwrap_or(0));
    let (deadline, actor) = (Instant::now() + wait, call.actor()?);
    let (goal, claim) = (call.arguments.get("goal")?, call.arguments.get("claim")?.unwrap_or(false));
    let mut states = call.canvas.watch();
    let mut state = states.borrow_and_update().clone();
    goal.map(|goal| state.goal(goal)).transpose()?;
    let verdicts = VerdictWatch::new(call.tools.told.of(&call.canvas), &state, &actor, !wait.is_zero());

    // The first claim is sent even if nothing is ready: it may be the retry of one that succeeded.
    let mut is_first = true;
    loop {
        let offer = if claim && is_first { None } else { on_offer(call, &state, &actor, goal) };
        if claim && (is_first || offer.is_some()) {
            if let Some(taken) = take(call, &state, &actor, goal).await? {
                return Ok(verdicts.tell(&state, taken));
            }
        } else if let Some(subject) = offer {
            return Ok(verdicts.tell(&state, show(&state, subject)?));
        }
        is_first = false;
        if verdicts.has_news(&state) || !call.caller.waits_for(&call.app.stopping, &mut states, deadline).await {
            return Ok(verdicts.tell(&state, nothing(call, &actor, goal, claim)));
        }
        state = states.borrow_and_update().clone();
    }
}

fn on_offer(call: &Call, state: &Canvas, actor: &Actor, goal: Option<GoalId>) -> Option<Subject> {
    match call.audience {
        Audience::Reviewer => {
            state.outlook(actor, &capacity(state, actor), local::now()).offer.map(|offer| offer.subject)
        }
        _ => state.next_for(actor, goal).map(|task| task.id.into()),
    }
}

fn show(state: &Canvas, subject: Subject) -> ApiResult<Value> {
    Ok(match subject {
        Subject::Task(id) => json!({ "task": state.task_view(state.task(id)?) }),
        Subject::Goal(id) => {
            json!({ "task": null, "goal": id, "reason": format!("{id} waits for a review. Claim it.") })
        }
    })
}

/// Nothing if another agent was quicker.
async fn take(call: &mut Call, state: &Canvas, actor: &Actor, goal: Option<GoalId>) -> ApiResult<Option<Value>> {
    let ttl_seconds = call.ttl_seconds()?;
    let command = match call.audience {
        Audience::Reviewer => Command::StartMission { capacity: capacity(state, actor), ttl_seconds },
        _ => Command::ClaimNext { goal, ttl_seconds },
    };
    let answered = call.submit(command).await?;
    match answered.reply {
        Reply::Claimed { id, lease } => claimed(call, &answered.state, id, lease).map(Some),
        Reply::Started { lease } => {
            let Some(open) = answered.state.leases.get(&lease) else { return Ok(None) };
            call.obtained = Some(lease);
            let mut mission = answered.state.mission_view(open)?;
            let (task, next) = (
                mission.task.take(),
                "Judge it on evidence, then call review_submit with an entry for each of `mission.criteria`.",
            );
            Ok(Some(json!({ "claimed": true, "lease": lease, "task": task, "mission": mission, "next": next })))
        }
        Reply::Nothing { .. } | Reply::NotClaimed { .. } => Ok(None),
        other => Err(unexpected(&other)),
    }
}

/// What a person's own reviewing agent can take: reviews, with the model that it declared.
fn capacity(state: &Canvas, actor: &Actor) -> Capacity {
    let agent = state.agent_of(actor);
    let model = agent.and_then(|agent| agent.model.clone());
    Capacity {
        worker: actor.credential.to_string(),
        computer: agent.and_then(|agent| agent.computer.clone()).unwrap_or_default(),
        roles: vec![Role::Reviewer, Role::Security],
        models: model.map(ModelOffer::new).into_iter().collect(),
        ..Capacity::default()
    }
}

fn nothing(call: &Call, actor: &Actor, goal: Option<GoalId>, claim: bool) -> Value {
    let state = call.canvas.state();
    let reason = match call.audience {
        Audience::Reviewer if capacity(&state, actor).models.is_empty() => {
            "A reviewer must name its model. Call canvas_connect again with `model`.".to_owned()
        }
        Audience::Reviewer => "Nothing waits for this model's review. Call again with wait_seconds.".to_owned(),
        _ => state.why_nothing(goal),
    };
    let mut reply = json!({ "task": null, "reason": reason });
    if claim {
        reply["claimed"] = false.into();
    }
    reply
}

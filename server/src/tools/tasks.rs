//! Proposing tasks, and reporting on one that is held.

use serde_json::{Value, json};
use shared::{Amendment, Command, Completion, Refusal, ReleaseKind, Reply, Rights, Subject, TaskEdit, Text};

use super::call::{Call, unexpected};
use super::queue::without_nulls;
use crate::ApiResult;
use crate::engine::Answered;

pub async fn propose(call: &Call) -> ApiResult<Value> {
    match call.submit(Command::Propose(call.arguments.all()?)).await?.reply {
        Reply::Planned { goal, tasks, warnings } => Ok(json!({ "goal": goal, "tasks": tasks, "warnings": warnings })),
        other => Err(unexpected(&other)),
    }
}

pub fn get(call: &Call) -> ApiResult<Value> {
    let state = call.canvas.state();
    Ok(serde_json::to_value(state.task_for_agent(state.task(call.task()?)?))?)
}

pub async fn amend(call: &Call) -> ApiResult<Value> {
    let id = call.task()?;
    let amendment = Amendment { id, ..call.arguments.all()? };
    if amendment.edit == TaskEdit::default() && !amendment.withdraw {
        let how = "Nothing was given to change. Pass a field such as `title` or `files`. A task's state is not one: a \
            person approves it, and task_claim, task_complete and task_release move it on.";
        return Err(Refusal::invalid(how).into());
    }
    let Answered { state, .. } = call.submit(Command::Amend(amendment)).await?;
    Ok(serde_json::to_value(state.task_view(state.task(id)?))?)
}

pub async fn progress(call: &Call) -> ApiResult<Value> {
    let arguments = &call.arguments;
    let (lease, note) = (arguments.get("lease")?, arguments.get::<shared::Text>("note")?);
    let files: Option<Vec<String>> = arguments.get("files")?;
    let subject = call.subject()?;
    let holds_goal = call.canvas.peek().leases_of(&call.actor()?).any(|lease| lease.grant.subject == subject);
    if matches!(subject, Subject::Goal(_)) && holds_goal {
        if note.is_some() || files.is_some() {
            return Err(Refusal::invalid("A goal takes no `note` or `files`. Pass only `reply`.").into());
        }
        return super::messages::respond(call).await.map(|()| json!({ "ok": true }));
    }
    let command = Command::Progress { id: call.task()?, lease, note, files: files.unwrap_or_default() };
    super::messages::respond(call).await?;
    match call.submit(command).await?.reply {
        Reply::Progressed { changed, .. } => Ok(without_nulls(json!({ "ok": true, "changed": changed }))),
        other => Err(unexpected(&other)),
    }
}

pub async fn complete(call: &mut Call) -> ApiResult<Value> {
    let arguments = &call.arguments;
    let completion = Completion {
        commit: arguments.get::<String>("commit")?.map(|commit| commit.trim().to_owned()),
        pr: arguments.get("pr")?,
        document: arguments.get("document")?,
        unchecked_edits: unchecked_edits(call).into(),
        ..arguments.all()?
    };
    let id = call.task()?;
    let command = Command::Complete { id, lease: arguments.get("lease")?, completion, observed: None };
    let mut reply = moved(call, Some(id.into()), call.submit(command).await?)?;
    super::own_check::add_outcome(call, id, &mut reply).await?;
    Ok(reply)
}

/// `tandem` sends those of its computer. An agent that calls over HTTP with this home's credential has its hook here.
fn unchecked_edits(call: &Call) -> Vec<shared::UncheckedEdit> {
    let is_direct = call.transport == super::Transport::Direct;
    let is_at_home = is_direct && *call.caller.actor.credential == *local::HomeToken::Agent.id();
    match call.canvas.peek().repository.as_deref().filter(|_| is_at_home) {
        Some(repository) => local::unchecked_edits::latest(&call.app.home, repository.as_ref()),
        None => call.sent.unchecked_edits.clone(),
    }
}

pub async fn release(call: &Call) -> ApiResult<Value> {
    let (arguments, id) = (&call.arguments, call.subject()?);
    let (lease, reason, how) = (arguments.get("lease")?, arguments.need("reason")?, arguments.get("kind")?);
    let options: Vec<Text> = arguments.get("options")?.unwrap_or_default();
    let implied = if options.is_empty() { ReleaseKind::Handback } else { ReleaseKind::Question };
    let command = Command::Release { id, lease, reason, how: how.unwrap_or(implied), options };
    moved(call, Some(id), call.submit(command).await?)
}

pub async fn review(call: &Call) -> ApiResult<Value> {
    let command = Command::SubmitReview { lease: call.arguments.get("lease")?, review: call.arguments.all()? };
    moved(call, None, call.submit(command).await?)
}

fn moved(call: &Call, subject: Option<Subject>, answered: Answered) -> ApiResult<Value> {
    let mut result = match (answered.reply, subject) {
        (Reply::Moved { state, warnings }, _) => json!({ "state": state, "warnings": warnings }),
        (_, Some(Subject::Task(id))) => json!({ "state": answered.state.task(id)?.state.name(), "warnings": [] }),
        _ => json!({ "ok": true }),
    };
    if matches!(call.caller.rights(), Rights::Mission(_)) {
        result["staged"] = "Your report takes effect when you exit. End your turn now.".into();
    }
    Ok(result)
}

//! Proposing tasks, and reporting on one that is held.

use serde_json::{Value, json};
use shared::{Amendment, Command, Completion, Refusal, Reply, Rights, Subject, TaskEdit};

use super::queue::without_nulls;
use super::session::{Session, unexpected};
use crate::ApiResult;
use crate::engine::Answered;

pub async fn propose(session: &Session) -> ApiResult<Value> {
    match session.submit(Command::Propose(session.arguments.all()?)).await?.reply {
        Reply::Planned { goal, tasks, warnings } => Ok(json!({ "goal": goal, "tasks": tasks, "warnings": warnings })),
        other => Err(unexpected(&other)),
    }
}

pub fn get(session: &Session) -> ApiResult<Value> {
    let state = session.canvas.state();
    Ok(serde_json::to_value(state.task_view(state.task(session.task()?)?))?)
}

pub async fn amend(session: &Session) -> ApiResult<Value> {
    let id = session.task()?;
    let amendment = Amendment { id, ..session.arguments.all()? };
    if amendment.edit == TaskEdit::default() && !amendment.withdraw {
        let how = "Nothing was given to change. Pass a field such as `title` or `files`. A task's state is not one: a \
            person approves it, and task_claim, task_complete and task_release move it on.";
        return Err(Refusal::invalid(how).into());
    }
    let Answered { state, .. } = session.submit(Command::Amend(amendment)).await?;
    Ok(serde_json::to_value(state.task_view(state.task(id)?))?)
}

pub async fn progress(session: &Session) -> ApiResult<Value> {
    let arguments = &session.arguments;
    let (lease, note, files) = (arguments.get("lease")?, arguments.get("note")?, arguments.get("files")?);
    let command = Command::Progress { id: session.task()?, lease, note, files: files.unwrap_or_default() };
    match session.submit(command).await?.reply {
        Reply::Progressed { changed, .. } => Ok(without_nulls(json!({ "ok": true, "changed": changed }))),
        other => Err(unexpected(&other)),
    }
}

pub async fn complete(session: &Session) -> ApiResult<Value> {
    let arguments = &session.arguments;
    let completion = Completion {
        commit: arguments.get::<String>("commit")?.map(|commit| commit.trim().to_owned()),
        pr: arguments.get("pr")?,
        document: arguments.get("document")?,
        ..arguments.all()?
    };
    let id = session.task()?;
    let command = Command::Complete { id, lease: arguments.get("lease")?, completion, observed: None };
    moved(session, Some(id.into()), session.submit(command).await?)
}

pub async fn release(session: &Session) -> ApiResult<Value> {
    let (arguments, id) = (&session.arguments, session.task()?);
    let (lease, reason, how) = (arguments.get("lease")?, arguments.need("reason")?, arguments.get("kind")?);
    let command = Command::Release { id, lease, reason, how: how.unwrap_or_default() };
    moved(session, Some(id.into()), session.submit(command).await?)
}

pub async fn review(session: &Session) -> ApiResult<Value> {
    let command = Command::SubmitReview { lease: session.arguments.get("lease")?, review: session.arguments.all()? };
    moved(session, None, session.submit(command).await?)
}

fn moved(session: &Session, subject: Option<Subject>, answered: Answered) -> ApiResult<Value> {
    let mut result = match (answered.reply, subject) {
        (Reply::Moved { state, warnings }, _) => json!({ "state": state, "warnings": warnings }),
        (_, Some(Subject::Task(id))) => json!({ "state": answered.state.task(id)?.state.name(), "warnings": [] }),
        _ => json!({ "ok": true }),
    };
    if matches!(session.caller.rights(), Rights::Mission(_)) {
        result["staged"] = "Your report takes effect when you exit. End your turn now.".into();
    }
    Ok(result)
}

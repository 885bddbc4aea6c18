//! Answers the edit hook: may this agent change these files now?

use axum::Json;
use shared::api::{EditAnswer, EditQuestion};
use shared::{Actor, Canvas, Lease, LeaseId, LockPath, Rights, StateName, Step, Subject, Task};

use crate::ApiResult;
use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Route};

pub fn routes() -> Vec<Route> {
    let summary = "Ask whether files may be edited. An allowed edit counts as activity on the asker's leases";
    vec![
        Route::post("/canvases/{canvas}/edits", Allow::Contributor, summary, ask)
            .body::<EditQuestion>()
            .reply::<EditAnswer>(),
    ]
}

async fn ask(
    caller: Caller,
    canvas: CanvasHandle,
    JsonBody(question): JsonBody<EditQuestion>,
) -> ApiResult<Json<EditAnswer>> {
    let state = canvas.state();
    let files = question.files.iter().map(|file| LockPath::parse(file, &[])).collect::<Result<Vec<_>, _>>()?;
    let mut own = own_leases(&state, &caller.actor, &question.leases);
    if own.is_empty() && !matches!(caller.rights(), Rights::Mission(_)) {
        // The hook never sees a claim that was made in a shell, so there the task's worktree stands for its lease.
        let lease = question.worktree_of.and_then(|id| state.lease_on(id)).map(AsRef::as_ref);
        let is_from_shell = |lease: &&Lease| lease.grant.ttl_seconds.is_some() && lease.grant.step == Step::Produce;
        own.extend(lease.filter(is_from_shell).filter(|lease| could_be_own(lease, &caller.actor)));
    }
    let denial = if matches!(caller.rights(), Rights::Mission(_)) && own.is_empty() {
        Some("this mission only reads. Put what should change in your report.".to_owned())
    } else if matches!(caller.rights(), Rights::Mission(_)) && own.iter().all(|lease| is_on_a_job(&state, lease)) {
        None
    } else {
        files.iter().find_map(|file| {
            let is_own = |task: &Task| own.iter().any(|lease| lease.grant.subject == Subject::Task(task.id));
            holder(&state, file).filter(|task| !is_own(task)).map(|task| denial(&state, &caller.actor, file, task))
        })
    };
    if denial.is_none() {
        own.iter().for_each(|lease| canvas.touch(lease.grant.id));
    }
    Ok(Json(EditAnswer { denial }))
}

fn is_on_a_job(canvas: &Canvas, lease: &Lease) -> bool {
    matches!(lease.grant.subject, Subject::Task(id) if canvas.is_free_of_locks(&canvas.tasks[&id]))
}

/// The open producer's leases that the asker really has. Naming another credential's lease gains nothing.
fn own_leases<'a>(canvas: &'a Canvas, actor: &Actor, named: &[LeaseId]) -> Vec<&'a Lease> {
    let is_own = |lease: &&Lease| match actor.rights {
        Rights::Mission(id) => lease.grant.id == id,
        _ => named.contains(&lease.grant.id) && could_be_own(lease, actor),
    };
    canvas.leases.values().map(AsRef::as_ref).filter(is_own).filter(|lease| lease.grant.step == Step::Produce).collect()
}

/// One person's agents share a credential, so only the session knows which of its leases is whose.
fn could_be_own(lease: &Lease, actor: &Actor) -> bool {
    lease.grant.worker.is_none() && lease.holder.credential == actor.credential
}

/// The path is known to be one file, so unlike two locks it need not be guessed whether they overlap.
fn holder<'a>(canvas: &'a Canvas, file: &LockPath) -> Option<&'a Task> {
    let held = [StateName::Claimed, StateName::InReview, StateName::Merging].into_iter();
    let holds = |task: &&Task| task.locks().any(|lock| lock.covers(file));
    let mut tasks = held.flat_map(|state| canvas.tasks_in(state)).map(AsRef::as_ref);
    tasks.find(holds).filter(|_| !canvas.settings.is_shared(file))
}

fn denial(canvas: &Canvas, actor: &Actor, file: &LockPath, task: &Task) -> String {
    let id = task.id;
    let lease = canvas.lease_on(id).filter(|lease| lease.grant.step == Step::Produce);
    let status = lease.map_or("is being reviewed or merged".into(), |lease| format!("{} holds", lease.holder.name));
    let otherwise = "leave the file alone, in the shell too";
    let next = match lease {
        Some(lease) if could_be_own(lease, actor) => format!(
            "If {id} is yours, call the task_progress tool with its `id` and your `lease`, then edit again. \
             If not, {otherwise}."
        ),
        _ => format!("So {otherwise}. If your task cannot do without it, call task_release and say why."),
    };
    format!("{file} is locked by {id} ({}), which {status}. {next}", task.spec.title.excerpt(60))
}

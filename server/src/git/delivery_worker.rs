//! The worker that Merge brings when none is there to prepare the delivery.

use std::process::Stdio;
use std::time::Duration;

use shared::Refusal;
use tokio::process::Command;

use super::{Job, Project};
use crate::ApiResult;

/// How long connected workers get to take the delivery. They may all be busy with long missions.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) async fn bring(job: &Job) -> ApiResult<()> {
    let Some(program) = crate::own_program() else { return Ok(()) };
    let has_workers = !job.canvas.part::<crate::missions::Fleet>().workers().is_empty();
    if has_workers && tokio::time::timeout(PATIENCE, job.obsolete()).await.is_ok() {
        return Ok(());
    }
    let mut worker = Command::new(program);
    worker.args(["worker", "--roles", "none", "--deliver", &job.goal.to_string(), "--until-idle"]);
    worker.env("TANDEM_HOME", job.app.home.path()).env("TANDEM_CANVAS", job.canvas.code());
    for inherited in ["TANDEM_URL", "TANDEM_TOKEN", "TANDEM_TOKEN_FILE"] {
        worker.env_remove(inherited);
    }
    worker.current_dir(Project::of(&job.canvas.state())?.git.dir()).stdin(Stdio::null()).kill_on_drop(true);
    let problem = match worker.output().await {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Refusal::conflict(format!(
        "No worker could prepare the merge. Start `tandem worker`, then merge again: {problem}"
    ))
    .into())
}

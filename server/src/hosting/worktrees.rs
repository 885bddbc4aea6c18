//! Removes the worktrees of own agents on this computer, once their tasks' work has landed.

use std::collections::HashSet;
use std::time::Duration;

use local::TaskWorktree;
use shared::Observation;

use crate::App;
use crate::engine::CanvasHandle;

const BATCH_TIME: Duration = Duration::from_millis(500);

pub(super) async fn follow(app: App, canvas: CanvasHandle) {
    let (mut states, mut tried) = (canvas.watch(), HashSet::new());
    loop {
        let state = states.borrow_and_update().clone();
        for worktree in TaskWorktree::all(&app.home, canvas.code()) {
            let Some(task) = state.tasks.get(&worktree.task).filter(|task| !task.state.name().is_open()) else {
                continue;
            };
            let view = state.task_view(task);
            if !view.is_through(&state.goal_view(&state.goals[&task.goal])) || !tried.insert((task.id, task.since.0)) {
                continue;
            }
            match worktree.remove_if_saved(&view, &state.settings.copy).await {
                Ok(true) => {}
                Ok(false) => {
                    let path = worktree.path.display().to_string();
                    let _ = canvas.observe(Observation::WorktreeKept { task: task.id, path }).await;
                }
                Err(error) => tracing::warn!("the worktree of {} stays: {error}", task.id),
            }
        }
        if states.changed().await.is_err() {
            return;
        }
        tokio::time::sleep(BATCH_TIME).await;
    }
}

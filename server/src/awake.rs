//! Keeps the computer from sleeping while a mission runs.

use std::process::Stdio;

use shared::Canvas;
use tokio::process::{Child, Command};

use crate::engine::CanvasHandle;

/// Holds off idle sleep until it is dropped. Where the system offers no way to ask, it does nothing.
pub struct Awake {
    _inhibitor: Option<Child>,
}

impl Awake {
    /// Must be called within a Tokio runtime.
    pub fn hold() -> Self {
        let (program, args): (_, &[_]) = if cfg!(target_os = "macos") {
            ("caffeinate", &["-i"])
        } else {
            ("systemd-inhibit", &["--what=idle:sleep", "--who=Tandem", "--why=A mission is running"])
        };
        // The inhibitor lasts as long as `cat`, which ends when our end of the pipe closes: also if we are killed.
        let mut command = Command::new(program);
        command.args(args).arg("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let inhibitor =
            command.spawn().inspect_err(|error| tracing::debug!("cannot keep awake with {program}: {error}"));
        Self { _inhibitor: inhibitor.ok() }
    }
}

/// Keeps the host awake while any worker runs a mission, since that worker needs it to finish.
pub(crate) async fn follow(canvas: CanvasHandle) {
    let has_missions = |state: &Canvas| state.leases.values().any(|lease| lease.grant.worker.is_some());
    let mut states = canvas.watch();
    while states.wait_for(|state| has_missions(state)).await.is_ok() {
        let _awake = Awake::hold();
        let _ = states.wait_for(|state| !has_missions(state)).await;
    }
}

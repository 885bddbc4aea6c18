use std::sync::Arc;
use std::time::Duration;

use shared::api::Credential;
use shared::{Actor, AgentId, Canvas, Refusal, Rights};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::ApiResult;
use crate::engine::{CanvasHandle, Engine};

/// Whoever presented a good credential.
#[derive(Clone)]
pub struct Caller {
    pub credential: Arc<Credential>,
    pub actor: Actor,
    pub(super) stopped: CancellationToken,
}

impl Caller {
    pub fn rights(&self) -> Rights {
        self.actor.rights
    }

    /// The one canvas that it reaches, if it is limited to one.
    pub fn scope(&self) -> Option<&str> {
        self.credential.terms.canvas.as_deref()
    }

    pub fn reaches(&self, canvas: &CanvasHandle) -> bool {
        self.scope().is_none_or(|code| code == canvas.code())
    }

    /// The canvas with this code. A limited credential learns nothing of the others, not even that they exist.
    pub fn canvas(&self, engine: &Engine, code: &str) -> ApiResult<CanvasHandle> {
        if self.scope().is_some_and(|own| !own.eq_ignore_ascii_case(code.trim())) {
            return Err(Refusal::forbidden("This credential is for another canvas. Ask for an invite.").into());
        }
        engine.canvas(code)
    }

    /// The actor to record. A handle counts only with the credential that connected it.
    pub fn acting_as(&self, canvas: &Canvas, agent: Option<AgentId>) -> Result<Actor, Refusal> {
        let Some(id) = agent.filter(|_| !matches!(self.rights(), Rights::Mission(_))) else {
            return Ok(self.actor.clone());
        };
        Ok(Actor::clone(&*canvas.identify(&Actor { agent: Some(id), ..self.actor.clone() })?))
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.stopped.is_cancelled() || self.credential.terms.expires_at.is_some_and(|at| at <= local::now())
    }

    /// Ends when the credential is revoked, signs out or expires. Whatever waits for a caller must wait for this too.
    pub async fn ended(&self) {
        let left = self.credential.terms.expires_at.map(|at| u64::try_from(at.0 - local::now().0).unwrap_or(0));
        match left {
            Some(left) => drop(tokio::time::timeout(Duration::from_millis(left), self.stopped.cancelled()).await),
            None => self.stopped.cancelled().await,
        }
    }

    /// One step of a long poll: true on a change, and false at the deadline, on a stop or once this caller has ended.
    pub async fn waits_for<T>(
        &self,
        stopping: &CancellationToken,
        changes: &mut watch::Receiver<T>,
        deadline: Instant,
    ) -> bool {
        Instant::now() < deadline
            && tokio::select! {
                biased;
                () = self.ended() => false,
                () = stopping.cancelled() => false,
                changed = changes.changed() => changed.is_ok(),
                () = tokio::time::sleep_until(deadline) => false,
            }
    }
}

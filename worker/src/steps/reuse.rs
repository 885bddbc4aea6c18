//! Whether a command that is asked for must really run.

use anyhow::Result;
use shared::api::missions::PassQuery;
use shared::{Run, RunBasis};

use super::checks::FailedSetup;
use crate::mission::Mission;
use crate::rehearsal;
use crate::workspace::RunRoom;

/// Which passes on the same tree, command and set-up can stand for a run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reuse {
    Any,
    /// To blame a failure on the work, which a pass on another computer or with another `PATH` cannot.
    OfThisPlace,
    /// For a proof, which must not pass on what other work built.
    Cold,
    /// To set against a failure without the work, so that the work is all that differs.
    ColdOfThisMission,
}

impl Mission {
    /// A command that a model asks for.
    pub async fn run_for_model(&self, command: &str, commit: &str) -> Result<Run> {
        self.run_or_reuse(RunRoom::Evidence, Reuse::Any, command, commit).await?.map_err(FailedSetup::into_error)
    }

    /// As [`Self::run_command`], unless it has passed already.
    pub(super) async fn run_or_reuse(
        &self,
        room: RunRoom,
        reuse: Reuse,
        command: &str,
        commit: &str,
    ) -> Result<Result<Run, FailedSetup>> {
        let basis = self.workspace().basis(room, commit, command).await?;
        let Some(pass) = self.pass_on(&basis, reuse).await? else {
            return self.run_on(basis, room, command, commit).await;
        };
        let run = Run { command: command.into(), commit: commit.to_owned(), ..pass };
        self.log().say(&format!("Not run again: {run}."));
        Ok(Ok(run))
    }

    async fn pass_on(&self, basis: &RunBasis, reuse: Reuse) -> Result<Option<Run>> {
        let query = PassQuery {
            digest: basis.digest.clone(),
            cold: matches!(reuse, Reuse::Cold | Reuse::ColdOfThisMission),
            place: (reuse == Reuse::OfThisPlace).then(|| basis.place.clone()),
        };
        let rehearsed = rehearsal::take_run(self.mirror().folder(), &basis.digest);
        let pass = match rehearsed.filter(|_| !self.view().rechecks) {
            // The person has seen it fail since.
            Some(run) if !run.passed() => None,
            Some(run) if query.is_met_by(&run) => Some(run),
            _ => self.link().pass(self.lease(), &query).await?,
        };
        let is_own = |run: &Run| run.reused.as_ref().is_some_and(|origin| origin.lease == Some(self.lease()));
        Ok(pass.filter(|run| reuse != Reuse::ColdOfThisMission || is_own(run)))
    }
}

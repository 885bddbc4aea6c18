//! Holding a reused receipt to the pass that it names, and a person's wish for new runs.

use super::{Answer, Draft};
use crate::*;

impl Draft {
    pub(super) fn check_basis(&self, fact: &mut Fact) -> Result<(), Refusal> {
        // A model's commands share a folder, where one can leave something for the next to find.
        let may_stand_for_others = matches!(fact, Fact::Check(_) | Fact::Proof(_));
        let Some(run) = fact.run_mut() else { return Ok(()) };
        if let Some(basis) = &run.basis {
            limits::name("digest", &basis.digest).and(limits::name("place", &basis.place))?;
        }
        let Some(origin) = &run.reused else {
            run.basis.take_if(|_| !may_stand_for_others);
            return Ok(());
        };
        if !run.passed() {
            return Err(Refusal::invalid("Only a pass is reused. Run the command."));
        }
        let Some(id) = origin.receipt else { return Ok(()) };
        let is_same = |pass: &Run| pass.basis == run.basis && pass.reused == run.reused;
        if self.canvas.passes.get(&id).is_some_and(|pass| is_same(pass)) {
            return Ok(());
        }
        let message = format!("{id} is no pass that still stands for these files. Hand the mission back.");
        Err(Refusal::new(Code::TaskChanged, message))
    }

    pub(super) fn recheck(&mut self, id: GoalId) -> Answer {
        self.open_goal(id)?;
        if self.canvas.lease_on(id).is_some_and(|lease| lease.grant.step == Step::Deliver) {
            self.revoke(id.into(), "A person asked for its checks to run anew.");
        }
        self.done(Event::RecheckWanted { goal: id })
    }
}

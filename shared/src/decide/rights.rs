//! Who may send which command. What depends on the subject, such as holding its lease, is in each rule.

use std::sync::Arc;

use crate::*;

impl Canvas {
    /// The actor as the record names it: an agent under its own name and with an agent's rights.
    pub fn identify(&self, actor: &Actor) -> Result<Arc<Actor>, Refusal> {
        match (actor.rights, actor.agent) {
            (Rights::Mission(id), _) => {
                self.leases.get(&id).map(|lease| Arc::new(lease.mission_actor())).ok_or_else(|| {
                    Refusal::new(Code::LeaseLost, "Your mission has ended, and its credential with it. Stop now.")
                })
            }
            (_, Some(id)) => {
                let agent = self.agents.get(&id).filter(|agent| agent.actor.credential == actor.credential);
                agent.map(|agent| agent.actor.clone()).ok_or_else(|| {
                    Refusal::forbidden(
                        "That `agent` is not one of this credential's. Call canvas_connect for your own.",
                    )
                })
            }
            _ => Ok(Arc::new(actor.clone())),
        }
    }

    pub(super) fn permit(&self, actor: &Actor, command: &Command) -> Result<(), Refusal> {
        use Command::*;
        let rights = actor.rights;
        let step =
            if let Rights::Mission(id) = rights { self.leases.get(&id).map(|lease| lease.grant.step) } else { None };
        let mission = |steps: &[Step]| step.is_some_and(|step| steps.contains(&step));
        let role = step.and_then(Step::role);
        let person = rights.decides();
        let producer = person || rights == Rights::Agent;
        let author = producer || rights == Rights::Reviewer;
        let allowed = match command {
            Connect(_) => author,
            Propose(_) => author || mission(&[Step::Plan, Step::Assess]),
            Amend(_) => author || mission(&[Step::Plan]),
            Import { .. } => producer || rights == Rights::Server,
            Claim { .. } | ClaimNext { .. } => producer,
            Complete { .. } => producer || mission(&[Step::Produce]),
            Progress { .. } | Release { .. } => author || role.is_some(),
            SubmitReview { .. } => rights == Rights::Reviewer || role.is_some_and(Role::reviews),
            Tell { .. } => person,
            Listen { .. } | Respond { .. } => author || role.is_some() || rights == Rights::Worker,
            ConfirmMessages { .. } => rights == Rights::Worker,
            Remember { .. } => author || mission(&[Step::Produce, Step::Plan]),
            EditDocument { name, .. } => {
                author || rights == Rights::Server || mission(&[Step::Produce]) && name != BRIEFING
            }
            StartMission { .. } => matches!(rights, Rights::Worker | Rights::Reviewer),
            PostReceipt { .. } | SaveWork { .. } | LeaveOut { .. } | ReportCost { .. } | FinishMission { .. } => {
                rights == Rights::Worker
            }
            Approve { run: Some(_), .. } => person,
            Approve { .. } | Reject { .. } => person || rights == Rights::Reviewer,
            Undo { .. }
            | SendBack(_)
            | Retry(_)
            | Cancel(_)
            | Accept(_)
            | AcceptProof(_)
            | Waive(_)
            | Settle { .. }
            | LetIn { .. }
            | Unlock(_)
            | TakeOver(_)
            | Revert(_)
            | Dismiss(_)
            | FollowUp { .. }
            | NewGoal { .. }
            | NewJob(_)
            | RuleOnIssue { .. }
            | AmendGoal(_)
            | Run { .. }
            | Pause { .. }
            | Resume { .. }
            | Recheck { .. }
            | Merge(_)
            | Close(_)
            | AddSchedule(_)
            | SteerSchedule { .. }
            | ConfirmDocument { .. }
            | DismissOverlaps { .. }
            | AcceptRule { .. }
            | DropRule { .. } => person,
            Configure { .. } | ChangeSettings { .. } => rights == Rights::Owner,
            Observe(_) => true,
        };
        if allowed {
            return Ok(());
        }
        Err(Refusal::forbidden(match (rights, command) {
            (Rights::Viewer, _) => "A viewer can only read. Ask the owner for an invite as a member.".to_owned(),
            (Rights::Mission(_), _) => {
                let who = role.map_or("this".to_owned(), |role| format!("the {role}'s"));
                format!("That is outside {who} mission. Do what your mission says, and leave the rest.")
            }
            (
                _,
                PostReceipt { .. } | SaveWork { .. } | ReportCost { .. } | FinishMission { .. } | StartMission { .. },
            ) => "Only a worker does that. Start one with `tandem worker`.".to_owned(),
            (_, Tell { .. }) => "Only a person sends a message. Leave a note with task_progress.".to_owned(),
            (_, SubmitReview { .. }) => "Reviewing takes a reviewer's credential. Ask the owner for one.".to_owned(),
            (Rights::Reviewer, Claim { .. } | ClaimNext { .. } | Complete { .. }) => {
                "A reviewer's credential does not produce. Call queue_next for a review.".to_owned()
            }
            (Rights::Member, _) => "Only the owner can do that. Ask them.".to_owned(),
            _ => "This credential cannot do that. Ask the person to do it, on the board or in a terminal.".to_owned(),
        }))
    }
}

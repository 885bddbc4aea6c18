//! One mission from its lease to its outcome: what every step has in common.

mod evidence;
mod launch;
mod relay;
mod session;
mod tab;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use local::terminal::note;
use local::{Awake, Failure, GitError};
use shared::api::missions::{Assignment, EvidenceRequest};
use shared::view::{MissionView, TaskView};
use shared::{Branch, LeaseId, Outcome, Step, Trace};
use tokio::sync::Mutex;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;

pub use self::launch::Player;
use crate::fault::Fault;
use crate::link::Link;
use crate::log::MissionLog;
use crate::report::{failed, finish};
use crate::workshop::Workshop;
use crate::workspace::{Mirror, Workspace};

/// Tells a mission to stop, and why.
#[derive(Clone, Default)]
pub struct Halt {
    pub token: CancellationToken,
    reason: Arc<OnceLock<String>>,
}

impl Halt {
    pub fn because(&self, reason: &str) {
        self.reason.get_or_init(|| reason.to_owned());
        self.token.cancel();
    }

    pub fn reason(&self) -> Option<&str> {
        self.reason.get().map(String::as_str)
    }
}

/// What a mission starts from.
pub struct Orders {
    pub lease: LeaseId,
    pub halt: Halt,
    pub evidence: UnboundedReceiver<EvidenceRequest>,
    pub player: Player,
}

pub struct Mission {
    workshop: Arc<Workshop>,
    assignment: Assignment,
    workspace: Workspace,
    log: Arc<MissionLog>,
    halt: Halt,
    player: Player,
    evidence: Option<UnboundedReceiver<EvidenceRequest>>,
    trace: Trace,
    /// The commits that are known to be here, whole.
    fetched: Mutex<HashSet<String>>,
    /// Refs of the mirror that are not needed once the server has acknowledged the outcome.
    spent_refs: Vec<String>,
}

/// Carries a mission out and reports how it ended. Returns that outcome if the server took it.
pub async fn carry_out(workshop: Arc<Workshop>, orders: Orders) -> Option<Outcome> {
    let (lease, link, log, _awake) = (orders.lease, &workshop.link, workshop.log(), Awake::hold());
    let mut mission = match Mission::open(workshop.clone(), orders, log.clone()).await {
        Ok(mission) => mission,
        Err(error) if error.is::<Fault>() => {
            let outcome = rest(&workshop, None, &log.redact(&format!("{error:#}")));
            return finish(link, &log, lease, "A mission", outcome, Trace::default()).await;
        }
        Err(error) => return finish(link, &log, lease, "A mission", failed(&error), Trace::default()).await,
    };
    let name = format!("{}{} {}", workshop.label, mission.view().subject, mission.view().step);
    note(format!(
        "{name}: started{}",
        mission.view().model.as_ref().map(|model| format!(" on {model}")).unwrap_or_default()
    ));

    let ended = tokio::select! {
        ended = async { mission.show_landmarks().await?; mission.take_step().await } => ended,
        never = log.stream(link, lease) => match never {},
    };
    let outcome = mission.blame(ended);
    // The slot is freed first, so that the step which follows finds these folders warm.
    let Mission { workspace, trace, spent_refs, .. } = mission;
    let mirror = workspace.mirror().clone();
    workspace.close();
    let taken = finish(link, &log, lease, &name, outcome, trace).await?;
    for name in spent_refs {
        mirror.forget(&name).await.ok();
    }
    Some(taken)
}

/// Hands a mission back for a fault of this computer. Someone who waits for that one step is told at once instead.
fn rest(workshop: &Workshop, step: Option<Step>, message: &str) -> Outcome {
    let capacity = workshop.roster.status().capacity;
    if capacity.only_deliver.is_some() {
        return Outcome::Failed { reason: message.into() };
    }
    workshop.fitness.failed(step, message);
    Outcome::HandedBack {
        reason: format!("The worker on {} failed, and not the task. {message}", capacity.computer).into(),
    }
}

impl Mission {
    async fn open(workshop: Arc<Workshop>, orders: Orders, log: Arc<MissionLog>) -> Result<Self> {
        let Orders { lease, halt, evidence, player } = orders;
        let assignment = workshop.link.assignment(lease).await?;
        let workspace = workshop.workspace(&assignment, halt.token.clone(), log.clone()).await;
        let workspace = workspace.map_err(|error| Fault::new(format!("{error:#}")))?;
        let (evidence, (fetched, spent_refs)) = (Some(evidence), Default::default());
        let trace = Trace::default();
        Ok(Self { workshop, assignment, workspace, log, halt, player, evidence, trace, fetched, spent_refs })
    }

    /// Lets agents and commands see the project's tags, and the base as the goal started from it.
    async fn show_landmarks(&self) -> Result<()> {
        let (branch, tags, link) = (self.branch()?, &self.assignment.tags, self.link());
        self.fetch(&[&branch.head, self.trusted_commit()?]).await?;
        let ids: &[&str] = &tags.values().map(String::as_str).collect::<Vec<_>>();
        let fetch = |url: String| async move { self.mirror().fetch_tags(&url, link.token(), ids).await };
        link.transfer(self.lease(), fetch).await?;
        tags.iter().for_each(|(name, id)| self.workspace.show_ref(name.clone(), id.clone()));
        self.workspace.show_base(&branch.base, &branch.start);
        Ok(())
    }

    /// Only the task's own failure counts against the task.
    fn blame(&self, ended: Result<Outcome>) -> Outcome {
        // An agent that cannot start rests the whole worker only where there is no other to go on with.
        if let Some(fault) = ended.as_ref().err().and_then(|error| error.downcast_ref::<Fault>())
            && let Some(account) = fault.account.as_ref().filter(|it| self.workshop.roster.has_other_than(it))
        {
            return self.unanswered(account, &fault.to_string());
        }
        let is_ours = |error: &anyhow::Error| match error.downcast_ref() {
            Some(GitError::Launch { .. }) => true,
            Some(GitError::Failed { message, .. }) => local::sandbox::tells_of_refusal(message),
            None => error.is::<Fault>(),
        };
        let mut fault = ended.as_ref().err().filter(|error| is_ours(error)).map(|error| format!("{error:#}"));
        if let Some(error) = ended.as_ref().err().filter(|error| error.is::<GitError>()) {
            fault = fault.or(Fault::of_missing_program(&error.to_string(), None).err().map(|fault| fault.to_string()));
        }
        let outcome = ended.unwrap_or_else(|error| match Failure::is(&error, "task_changed") {
            true => Outcome::HandedBack { reason: format!("{error:#}").into() },
            false => failed(&error),
        });
        if let Outcome::Failed { reason } = &outcome {
            fault = Fault::of_disk(self.mirror().folder(), reason).err().map(|fault| fault.to_string()).or(fault);
        }
        let (fitness, subject, step) = (&self.workshop.fitness, self.view().subject, self.view().step);
        match (outcome, self.halt.reason(), fault) {
            // What fails because it was told to stop is nobody's fault.
            (
                Outcome::Failed { .. } | Outcome::Red { .. } | Outcome::BatchRed { .. } | Outcome::Clash { .. },
                Some(reason),
                _,
            ) => Outcome::HandedBack { reason: reason.into() },
            // Other tasks may well do without what the sandbox keeps from this one.
            (_, _, Some(fault)) if local::sandbox::tells_of_refusal(&fault) || fitness.is_computers(subject, step) => {
                rest(&self.workshop, Some(step), &self.log.redact(&fault))
            }
            (outcome, _, Some(_)) => outcome,
            (outcome, ..) => {
                fitness.succeeded(subject, step);
                outcome
            }
        }
    }

    async fn take_step(&mut self) -> Result<Outcome> {
        match self.view().step {
            Step::Produce => self.produce().await,
            Step::Check => self.check().await,
            Step::Integrate => self.integrate().await,
            Step::Revert => self.revert().await,
            Step::Trial => self.try_base().await,
            Step::Prove => self.prove().await,
            Step::Deliver => self.deliver().await,
            Step::Plan | Step::JudgePlan | Step::Review | Step::Secure | Step::Frame | Step::Audit | Step::Assess => {
                self.judge().await
            }
        }
    }

    pub fn view(&self) -> &MissionView {
        &self.assignment.view
    }

    pub fn lease(&self) -> LeaseId {
        self.view().lease
    }

    pub fn task(&self) -> Result<&TaskView> {
        self.view().task.as_ref().context("This step needs a task.")
    }

    pub fn branch(&self) -> Result<&Branch> {
        self.view().branch.as_ref().context("The goal has no branch yet.")
    }

    /// Where prompts and a judge's instruction files come from: a commit that holds no producer's unmerged work.
    pub fn trusted_commit(&self) -> Result<&str> {
        Ok(self.view().trusted.as_ref().unwrap_or(&self.branch()?.start))
    }

    pub fn time_limit(&self) -> Duration {
        Duration::from_secs(u64::from(self.view().settings.mission_minutes) * 60)
    }

    pub fn assignment(&self) -> &Assignment {
        &self.assignment
    }

    pub fn link(&self) -> &Link {
        &self.workshop.link
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn mirror(&self) -> &Mirror {
        self.workspace.mirror()
    }

    pub fn log(&self) -> &MissionLog {
        &self.log
    }

    pub fn halt(&self) -> &Halt {
        &self.halt
    }

    pub fn is_a_persons(&self) -> bool {
        matches!(self.player, Player::Person(_))
    }

    /// Tells the workspace of the files that a producer has locked since it began.
    pub async fn rescope(&self) -> Result<()> {
        let Some(task) = self.view().task.as_ref().filter(|_| self.view().step == Step::Produce) else { return Ok(()) };
        self.workspace.rescope((&self.link().task(task.id).await?).into())
    }

    /// Has a ref of the mirror removed once the server has acknowledged the outcome.
    pub fn spend_ref(&mut self, name: String) {
        self.spent_refs.push(name);
    }

    pub async fn fetch(&self, commits: &[&str]) -> Result<()> {
        let (link, slot, mut fetched) = (self.link(), self.workspace.slot(), self.fetched.lock().await);
        let wanted: &[&str] = &commits.iter().copied().filter(|commit| !fetched.contains(*commit)).collect::<Vec<_>>();
        if wanted.is_empty() {
            return Ok(());
        }
        let _turn = self.workshop.fetching.lock().await;
        let fetch = |url: String| async move { self.mirror().fetch(&url, link.token(), slot, wanted).await };
        // A commit that the server lacks fails on every computer.
        let is_ours = |error: &anyhow::Error| error.is::<GitError>() && !error.to_string().contains("not our ref");
        let blamed = |error| if is_ours(&error) { Fault::new(format!("{error:#}")).into() } else { error };
        link.transfer(self.lease(), fetch)
            .await
            .inspect_err(|error| self.mirror().give_up_if_damaged(error))
            .map_err(blamed)?;
        fetched.extend(wanted.iter().map(|&commit| commit.to_owned()));
        Ok(())
    }

    /// Puts a commit on the lease's ref, where it is safe.
    pub async fn push(&self, commit: &str) -> Result<()> {
        let (link, name) = (self.link(), &self.lease().git_ref());
        link.transfer(self.lease(), |url| async move { self.mirror().push(&url, link.token(), commit, name).await })
            .await
    }
}

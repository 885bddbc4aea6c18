//! Looks at git before a command is decided, since the rules cannot.

use shared::{Actor, Canvas, Command, DeliveryRoute, LeaseId, Outcome, Policy, Refusal, Rights, TaskMerge, limits};

use crate::App;
use crate::engine::CanvasHandle;
use crate::hosting::{Bare, Fetched, Project, landing, own_commits, specs};

/// Whatever the rules would refuse anyway is left to them, so that a stranger's command starts no git.
pub async fn admit(app: &App, canvas: &CanvasHandle, actor: &Actor, command: &Command) -> Result<(), Refusal> {
    let state = canvas.peek();
    let holds =
        |lease: &LeaseId| state.leases.get(lease).is_some_and(|lease| lease.holder.credential == actor.credential);
    let bare = Bare::open(app, canvas.code());
    match command {
        Command::Run { id, .. } | Command::Approve { run: Some(id), .. } if actor.rights.decides() => {
            match state.goal(*id)? {
                goal if goal.is_open() && goal.branch.is_none() => can_start(app, &state, Some(&goal.policy)).await,
                _ => Ok(()),
            }
        }
        Command::NewGoal { policy, plan, .. } if actor.rights.decides() => {
            specs::are_files(app, &state, policy.as_ref()).await?;
            if *plan { can_start(app, &state, policy.as_ref()).await } else { Ok(()) }
        }
        Command::AddSchedule(terms) if actor.rights.decides() => {
            specs::are_files(app, &state, terms.policy.as_ref()).await?;
            can_start(app, &state, terms.policy.as_ref()).await
        }
        Command::AmendGoal(amendment) if amendment.policy.is_some() && actor.rights.decides() => {
            let goal = state.goal(amendment.id)?;
            let policy = amendment.applied_to(&goal.terms())?.policy;
            specs::are_files(app, &state, Some(&policy)).await?;
            match (&goal.branch, policy.base.as_deref().filter(|base| !base.trim().is_empty())) {
                (Some(branch), Some(base)) if base != branch.base && state.goal_of_branch(base).is_none() => {
                    Project::open(app, &state).await?.can_move_to(&state, base).await
                }
                _ => Ok(()),
            }
        }
        Command::Configure { key, value } if actor.rights == Rights::Owner && key == "base" => {
            base_exists(app, &state, value).await
        }
        Command::ChangeSettings { changes } if actor.rights == Rights::Owner => {
            match changes.iter().rfind(|change| change.key == "base") {
                Some(change) => base_exists(app, &state, &change.value).await,
                None => Ok(()),
            }
        }
        Command::Merge(ruling) if actor.rights.decides() => can_merge(app, canvas, state.goal_of(ruling.id)?.id).await,
        Command::SaveWork { lease, work }
        | Command::FinishMission { lease, outcome: Outcome::Finished { work: Some(work), .. }, .. }
            if holds(lease) =>
        {
            was_pushed(&bare.await?, *lease, &work.commit).await
        }
        Command::FinishMission { lease, outcome: Outcome::Merged { from, to }, .. } if holds(lease) => {
            let bare = bare.await?;
            was_pushed(&bare, *lease, from).await?;
            builds_on(&bare, *lease, from, to).await
        }
        // The rules see to it that each merge starts where the last one ended, and the first at the branch's head.
        Command::FinishMission { lease, outcome: Outcome::BatchMerged { merges }, .. } if holds(lease) => {
            let bare = bare.await?;
            limits::few("merges", merges.len(), limits::BATCH_TASKS as usize)?;
            for TaskMerge { from, to, .. } in merges {
                builds_on(&bare, *lease, from, to).await?;
            }
            Ok(())
        }
        // Workers will check and merge what a person's own agent committed, so they must be able to fetch it.
        Command::Complete { id, completion, .. } => {
            let own = state.lease_on(*id).is_some_and(|lease| lease.grant.worker.is_none() && holds(&lease.grant.id));
            if own && let Some(commit) = completion.commit.as_deref().filter(|_| state.remote.is_some()) {
                own_commits::bring_from_remote(app, canvas, commit.trim()).await?;
            }
            match completion.commit.as_deref().map(str::trim) {
                Some(commit) if own && state.goal_of((*id).into())?.running => {
                    own_commits::bring_in(app, &bare.await?, &state, commit).await
                }
                Some(commit) if own => {
                    if let (Some(bare), Some(project)) =
                        (Bare::existing(app, canvas.code()).await?, Project::at_hand(app, &state))
                        && let Err(error) = own_commits::show(&bare, &project, *id, commit).await
                    {
                        tracing::warn!("the commit of {id} cannot be shown in the host's repository: {error}");
                    }
                    Ok(())
                }
                _ => Ok(()),
            }
        }
        _ => Ok(()),
    }
}

async fn can_start(app: &App, state: &Canvas, policy: Option<&Policy>) -> Result<(), Refusal> {
    let project = Project::open_fresh(app, state).await?;
    let name = match policy.and_then(|policy| policy.base.clone()) {
        Some(name) if state.goal_of_branch(&name).is_some() => return Ok(()),
        None if policy.is_some_and(|policy| policy.after.is_some()) => return Ok(()),
        Some(name) => name,
        None => project.base_name(state, None).await?,
    };
    let base = project.base(name, state.settings.delivery).await?;
    project.check_supported(&base.commit).await
}

/// First finds what is on the base already, which is not merged again.
async fn can_merge(app: &App, canvas: &CanvasHandle, id: shared::GoalId) -> Result<(), Refusal> {
    if let Err(error) = landing::look(app, canvas, id).await {
        tracing::warn!("cannot tell whether {id} is on its base: {error}");
    }
    let state = canvas.state();
    let goal = state.goal(id)?;
    let gathers = state.loose_tasks(goal).next().is_some() && state.may_merge(goal).is_ok();
    if gathers {
        let project = Project::open(app, &state).await?;
        let base = project.known_base(&state, goal).await?;
        if let Some(why) = project.obstacle(&base.commit).await? {
            return Err(Refusal::conflict(format!("{why} If you merge the tasks' commits by hand, Tandem notices.")));
        }
        own_commits::bring_in_loose(app, &Bare::open(app, canvas.code()).await?, &state, goal).await?;
    }
    if state.settings.delivery != DeliveryRoute::Local && (gathers || goal.running && goal.branch.is_some()) {
        let project = Project::open(app, &state).await?;
        project.remote_of(&project.base_name(&state, Some(goal)).await?).await?;
    }
    Ok(())
}

async fn builds_on(bare: &Bare, lease: LeaseId, from: &str, to: &str) -> Result<(), Refusal> {
    limits::commit("from", from)?;
    was_pushed(bare, lease, to).await?;
    let lost = || Refusal::invalid(format!("{to} does not contain {from}. Merge onto that commit."));
    bare.git.is_ancestor(from, to).await?.then_some(()).ok_or_else(lost)
}

async fn was_pushed(bare: &Bare, lease: LeaseId, commit: &str) -> Result<(), Refusal> {
    if bare.git.find_commit(commit).await?.as_deref() == Some(commit) {
        return Ok(());
    }
    Err(Refusal::invalid(format!(
        "The server does not have that commit. Push it to {} and give its full id.",
        lease.git_ref()
    )))
}

/// A new default base is a branch here or on the remote.
async fn base_exists(app: &App, state: &Canvas, value: &serde_json::Value) -> Result<(), Refusal> {
    let Some(name) = state.settings.with("base", value)?.base else { return Ok(()) };
    if let Some(goal) = state.goal_of_branch(&name) {
        return Err(Refusal::invalid(format!(
            "{name} is the branch of {goal}, and merging into it delivers nothing. Give a goal `--after {goal}` instead."
        )));
    }
    let project = Project::open(app, state).await?;
    if project.local_tip(&name).await?.is_some()
        || project.fetch(&name).await? != Fetched::Gone && project.upstream_tip(&name).await?.is_some()
    {
        return Ok(());
    }
    Err(Refusal::invalid(format!(
        "There is no branch {name} in the project or on its remote. Create it first, or name one that exists."
    )))
}

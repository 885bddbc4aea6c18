//! The hook for a person's own agent. It runs in every project, so it never starts a server, and an error lets the
//! edit through, to be reported when its task completes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use client::{Access, CanvasClient, Client, JoinedHost};
use local::{Repository, TaskWorktree};
use shared::api::EditQuestion;
use shared::{LeaseId, TaskId, UncheckedEdit};

use super::session::HookedSession;
use super::{Denial, HookEvent, name_in};
use crate::Context;

/// The longest that a frozen or distant server holds up an edit.
const ANSWER_TIME: Duration = Duration::from_secs(8);
/// With time to note the edit afterwards.
pub const TIME_LIMIT: Duration = Duration::from_secs(10);
/// How many of its session's latest leases are noted with an edit.
const LEASES_NOTED: usize = 16;

pub async fn check(context: &Context, event: &HookEvent) -> anyhow::Result<Denial> {
    let here = event.cwd.as_deref().map_or_else(|| context.repository.clone(), Repository::around);
    let session = HookedSession::of(&context.home, here.as_ref(), event);
    if let Some(leases) = event.leases() {
        session.remember(leases)?;
    }
    if !event.is_edit() {
        return Ok(None);
    }
    let files: Vec<_> = event.files().into_iter().filter_map(|file| Some((repository_of(&file)?, file))).collect();
    let answer = tokio::time::timeout(ANSWER_TIME, ask(context, here.as_ref(), &session, &files)).await;
    if let Ok(Ok(Answer::Given(denial))) = answer {
        return Ok(denial);
    }
    for (repository, file) in &files {
        note_unchecked(context, repository, file, session.leases())?;
    }
    Ok(None)
}

enum Answer {
    Given(Denial),
    /// This home's server is not running.
    Missing,
}

async fn ask(
    context: &Context,
    here: Option<&Repository>,
    session: &HookedSession<'_>,
    files: &[(Repository, PathBuf)],
) -> anyhow::Result<Answer> {
    let mut answer = Answer::Given(None);
    for group in files.chunk_by(|(a, _), (b, _)| a == b) {
        let repository = &group[0].0;
        // The session's leases and the environment's canvas say nothing about another project's files.
        let mut outwards = std::iter::successors(Some(repository.clone()), Repository::superproject);
        let is_here = here.is_none_or(|here| outwards.any(|outer| outer.main == here.main));
        let code = context.code.clone().filter(|_| is_here);
        let context = Context { repository: Some(repository.clone()), code, ..context.clone() };
        let found = match own_canvas(&context).await? {
            None if is_here => remote_canvas(&context, session).await?.map(|it| (it, repository.checkout.clone())),
            found => found,
        };
        let Some((canvas, checkout)) = found else {
            if context.home.running_server().is_none() {
                answer = Answer::Missing;
            }
            continue;
        };
        let question = EditQuestion {
            files: group.iter().filter_map(|(_, file)| name_in(&checkout, file)).collect(),
            leases: if is_here { session.leases() } else { Vec::new() },
            worktree_of: task_of(&context, &checkout),
        };
        if let Some(denial) = canvas.edit_denial(question).await? {
            return Ok(Answer::Given(Some(denial)));
        }
    }
    Ok(answer)
}

fn task_of(context: &Context, checkout: &Path) -> Option<TaskId> {
    TaskWorktree::around(&context.home, checkout).map(|(worktree, _)| worktree.task)
}

/// Only in a repository where agents use Tandem.
fn note_unchecked(
    context: &Context,
    around: &Repository,
    file: &Path,
    mut leases: Vec<LeaseId>,
) -> std::io::Result<()> {
    let mut outwards = std::iter::successors(Some(around.clone()), Repository::superproject);
    let Some(repository) = outwards.find(|repository| super::session::is_used(&context.home, repository)) else {
        return Ok(());
    };
    let Some(name) = name_in(&repository.checkout, file) else { return Ok(()) };
    leases.sort_unstable_by_key(|lease| std::cmp::Reverse(lease.number));
    leases.truncate(LEASES_NOTED);
    let file = name.strip_prefix("./").unwrap_or(&name).to_owned();
    let edit = UncheckedEdit { file, at: local::now(), leases, worktree_of: task_of(context, &repository.checkout) };
    local::unchecked_edits::record(&context.home, &repository.main, &edit)
}

/// The file, and even its folder, may be new.
fn repository_of(file: &Path) -> Option<Repository> {
    Repository::around(file.ancestors().find(|folder| folder.is_dir())?)
}

/// The repository's canvas on this home's server, and the checkout that its locks are relative to.
async fn own_canvas(context: &Context) -> anyhow::Result<Option<(CanvasClient, PathBuf)>> {
    if context.other_url().is_some() {
        return Ok(None);
    }
    let Some(client) = context.running_client()? else { return Ok(None) };
    let bound = match &context.code {
        None => context.bound_canvas(&client).await?,
        Some(code) => {
            let canvases: Vec<shared::api::CanvasInfo> = client.get("/canvases").await?;
            canvases.into_iter().find(|canvas| canvas.code.eq_ignore_ascii_case(code))
        }
    };
    let Some(bound) = bound else { return Ok(None) };
    let mut outwards = std::iter::successors(context.repository.clone(), Repository::superproject);
    let owner = outwards.find(|repository| repository.main.to_str() == bound.repository.as_deref());
    Ok(owner.or(context.repository.clone()).map(|owner| (CanvasClient { client, code: bound.code }, owner.checkout)))
}

/// Another computer's canvas is bound to no folder here, so it counts only where it is named or has been used.
async fn remote_canvas(context: &Context, session: &HookedSession<'_>) -> anyhow::Result<Option<CanvasClient>> {
    if context.code.is_none() && !session.repository_uses_tandem() {
        return Ok(None);
    }
    if context.other_url().is_some() {
        let CanvasClient { client, code } = context.canvas(Access::Agent).await?;
        return Ok(Some(CanvasClient { client: client.once(), code }));
    }
    let is_meant = |joined: &JoinedHost| match &context.code {
        Some(code) => code.eq_ignore_ascii_case(&joined.canvas),
        None if joined.is_checked_out_in(context.repository.as_ref()) => true,
        // A stopped server cannot say whether the repository is one of its own.
        None => context.home.running_server().is_some() || !context.home.has_record(),
    };
    let Some(joined) = JoinedHost::load(&context.home)?.filter(is_meant) else { return Ok(None) };
    let token = context.given_token()?.unwrap_or_else(|| joined.token_for(Access::Agent).into());
    Ok(Some(CanvasClient { client: Client::at(&joined.url, &token)?.once(), code: joined.canvas }))
}

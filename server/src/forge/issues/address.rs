//! A goal or a job whose first line is an issue's address.

use std::sync::Arc;

use shared::{Brief, Command, IssueOrder, IssueSight, JobOrder, Refusal, Rights, Text};
use url::Url;

use super::tracker::{Posted, Tracker};
use super::{repository_of, words};
use crate::App;
use crate::engine::CanvasHandle;
use crate::forge::api::{Api, ApiTrouble, Holds};
use crate::forge::repository::GitHubRepository;

/// The parts of `https://github.com/owner/name/issues/12`.
pub struct IssueAddress {
    pub repository: GitHubRepository,
    pub number: u64,
}

impl IssueAddress {
    pub fn of(text: &str) -> Option<Self> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| url.scheme().starts_with("http") && !text.contains(char::is_whitespace))?;
        let [owner, name, "issues", number] = url.path().trim_matches('/').split('/').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self { repository: GitHubRepository::new(url.host_str()?, owner, name)?, number: number.parse().ok()? })
    }
}

/// What a pull request says to have GitHub close the issue.
pub fn closing_line(issue: &shared::Issue) -> Option<String> {
    let IssueAddress { repository, number } = IssueAddress::of(&issue.url).filter(|_| !issue.foreign)?;
    Some(format!("Closes {}#{number}", repository.path()))
}

/// Replaces a person's command that names an issue with what the issue says.
pub async fn read_if_named(
    app: &App,
    holds: &Arc<Holds>,
    canvas: &CanvasHandle,
    rights: Rights,
    command: &mut Command,
) -> Result<(), Refusal> {
    let (Command::NewGoal { brief: Brief { intent: text, .. }, .. } | Command::NewJob(JobOrder { text, .. })) =
        &*command
    else {
        return Ok(());
    };
    let (first, own_words) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
    let Some(address) = IssueAddress::of(first.trim()).filter(|_| rights.decides()) else { return Ok(()) };
    let own = repository_of(app, &canvas.state()).await.ok().filter(|own| own.host == address.repository.host);
    // Other forges have such addresses too, and gh would offer any host its enterprise token.
    if own.is_none() && address.repository.host != "github.com" {
        return Ok(());
    }
    let read = read(Api::new(app, holds, &address.repository.host), &address, own, rights, own_words.trim())
        .await
        .map_err(|ApiTrouble { message, .. }| {
            Refusal::conflict(format!("{message} To use the address as plain text, put words before it."))
        });
    let words::Intake { issue, title: found, intent, later } = read?;
    let order = match command.clone() {
        Command::NewGoal { title, brief, policy, plan } => IssueOrder::Goal {
            title: title.filter(|title: &Text| !title.is_blank()).unwrap_or(found),
            brief: Brief { intent, ..brief },
            policy: policy.map(Box::new),
            plan,
        },
        Command::NewJob(job) => IssueOrder::Job { title: found, job: JobOrder { text: intent, ..job } },
        _ => return Ok(()),
    };
    *command = Command::Observe(IssueSight::Taken { issue, order, later }.into());
    Ok(())
}

async fn read(
    mut api: Api,
    address: &IssueAddress,
    own: Option<GitHubRepository>,
    rights: Rights,
    own_words: &str,
) -> Result<words::Intake, ApiTrouble> {
    let named = &address.repository;
    let mut tracker = match &own {
        Some(own) => Tracker::open(&mut api, own).await?,
        None => Tracker::of_strangers(&mut api, named.clone()),
    };
    // The host's login also reads private repositories that are no teammate's business.
    let only_owner =
        || ApiTrouble::refused("Only the owner takes an issue from another repository than the project's.".into());
    if rights != Rights::Owner && !own.as_ref().is_some_and(|own| own.is(named) || tracker.repository.is(named)) {
        return Err(only_owner());
    }
    let route = format!("repos/{}/issues/{}", named.path(), address.number);
    let unread = format!("Issue {} of {} cannot be read.", address.number, named.path());
    let issue: Posted = tracker.api.get(&route).await.map_err(|trouble| trouble.of(&unread))?;
    // It may have been moved, so only its own address says where it is.
    let Some(found) = IssueAddress::of(&issue.html_url).filter(|_| issue.pull_request.is_none()) else {
        return Err(ApiTrouble::refused("That is a pull request, and no issue.".into()));
    };
    let is_foreign = own.is_none() || !tracker.repository.is(&found.repository);
    if is_foreign && rights != Rights::Owner {
        return Err(only_owner());
    }
    if is_foreign {
        tracker = Tracker::of_strangers(tracker.api, found.repository);
    }
    let (comments, events) = (tracker.comments(&issue).await?, tracker.events(&issue).await?);
    let mut parts = vec![tracker.text(&issue, &events).await?];
    parts.extend(tracker.remarks(&comments.others).await?);
    let mut intake = words::intake(&issue, own_words, parts, None);
    intake.issue.foreign = is_foreign;
    intake.later.retain(|_| !is_foreign);
    Ok(intake)
}

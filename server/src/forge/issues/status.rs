//! The one comment on an issue. Anyone may read it, so it holds only these sentences, counts and the pull request's
//! address: no title, cost, path or word of an agent's.

use sha2::{Digest, Sha256};
use shared::{Canvas, Goal, GoalState};

use super::tracker::Comment;
use crate::forge::repository::GitHubRepository;

pub const MARKER: &str = "<!-- tandem: status -->";
const SIGNED_BY: &str = "<!-- tandem: canvas ";

/// Tells one canvas's comment from another's, and does not give its code away.
fn signature(code: &str) -> String {
    format!("{SIGNED_BY}{} -->", hex::encode(&Sha256::digest(code)[..3]))
}

/// Which of Tandem's comments on an issue is this canvas's. One without a signature goes to the first that signs it.
pub fn own(mut statuses: Vec<Comment>, code: &str) -> Option<Comment> {
    let says = |comment: &Comment, words: &str| comment.body.as_deref().is_some_and(|body| body.contains(words));
    let signed = statuses.iter().position(|comment| says(comment, &signature(code)));
    let found = signed.or_else(|| statuses.iter().position(|comment| !says(comment, SIGNED_BY)))?;
    Some(statuses.swap_remove(found))
}

pub fn comment(state: &Canvas, code: &str, goal: &Goal, repository: &GitHubRepository) -> String {
    let counts = state.counts_of(goal.id);
    let here = format!("https://{repository}/pull/").to_lowercase();
    let pull = goal.pull_request.as_ref().filter(|pull| pull.url.to_lowercase().starts_with(&here));
    let standing = match (goal.state, pull) {
        (GoalState::Merged, Some(pull)) => format!("The work is merged: {}", pull.url),
        (GoalState::Merged, None) => "The work is merged.".into(),
        (GoalState::Closed | GoalState::Cancelled, _) => "It has ended without a merge.".into(),
        (GoalState::Open, Some(pull)) if pull.open => format!("The work is in a pull request: {}", pull.url),
        _ if goal.paused.is_some() => "It is paused.".into(),
        _ if goal.plan_wanted.is_some() && goal.need.is_none() => "A plan comes first.".into(),
        _ if counts.proposed > 0 => "A plan waits for approval.".into(),
        _ if counts.planned() == 0 || goal.need.is_some() => "It waits for a maintainer.".into(),
        _ if counts.open() > 0 => format!("Tasks done: {} of {}.", counts.done, counts.planned()),
        _ => "Its tasks are done, and nothing is merged yet.".into(),
    };
    format!(
        "{MARKER}\nTandem has taken this issue as {}. {standing}\n\n<sub>Tandem keeps this comment up to date.</sub>\n{}",
        goal.id,
        signature(code)
    )
}

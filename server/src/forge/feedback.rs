//! Turns what reviewers and checks say on a pull request into tasks to propose. Each has a stable source, so it is
//! proposed once.

use shared::{ImportedStatus, ImportedTask, TaskDraft, Text};

use super::gh::{LineComment, Pull, User};

const TITLE_CHARS: usize = 100;
const BODY_CHARS: usize = 10_000;

pub fn tasks(url: &str, pull: &Pull, comments: &[LineComment]) -> Vec<ImportedTask> {
    let checks = pull.checks().into_iter().filter(|check| check.blames_the_code()).map(|check| {
        let details = check.details_url.as_deref().filter(|url| !url.is_empty()).unwrap_or(url);
        task(
            format!("{url}/checks/{}/{}", pull.head_ref_oid, check.name),
            format!("Fix the failing check {}", check.name),
            format!("The check {} passes on the pull request.", Text::from(&*check.name).excerpt(TITLE_CHARS)),
            format!("It failed on {}. Its output is at {details}", pull.head_ref_oid),
        )
    });
    let reviews = pull.reviews.iter().flatten().filter(|review| {
        let objects = matches!(review.state.as_str(), "CHANGES_REQUESTED" | "COMMENTED");
        objects && is_insider(&review.author_association) && !review.body.trim().is_empty()
    });
    let reviews = reviews.map(|review| {
        let said = format!("{} wrote in a review of {url}:\n\n{}", login(&review.author), review.body);
        answer(format!("{url}/reviews/{}", review.id), &review.body, said)
    });
    let threads = comments.iter().filter(|comment| {
        let is_app = login(&comment.user).ends_with("[bot]");
        comment.in_reply_to_id.is_none() && (is_app || is_insider(&comment.author_association))
    });
    let threads = threads.map(|comment| {
        let line = comment.line.map(|line| format!(":{line}")).unwrap_or_default();
        let (who, path, link) = (login(&comment.user), &comment.path, &comment.html_url);
        answer(link.clone(), &comment.body, format!("{who} wrote on `{path}{line}` ({link}):\n\n{}", comment.body))
    });
    checks.chain(reviews).chain(threads).collect()
}

/// Anyone can comment on a public repository, and a stranger must not fill the inbox or brief an agent.
fn is_insider(association: &str) -> bool {
    matches!(association, "OWNER" | "MEMBER" | "COLLABORATOR")
}

fn login(user: &Option<User>) -> &str {
    user.as_ref().map_or("Someone", |user| &user.login)
}

fn answer(source: String, comment: &str, body: String) -> ImportedTask {
    let opening = comment.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("```"));
    let done_when = "The change that the comment asks for is made, or the result says why not.";
    task(source, format!("Review: {}", opening.unwrap_or("a suggested change")), done_when.into(), body)
}

fn task(source: String, title: String, done_when: String, body: String) -> ImportedTask {
    let draft = TaskDraft {
        title: Text::from(title).excerpt(TITLE_CHARS),
        done_when: done_when.into(),
        body: Text::from(body).excerpt(BODY_CHARS),
        ..TaskDraft::default()
    };
    ImportedTask { source: format!("github:{source}"), status: ImportedStatus::Open, draft }
}

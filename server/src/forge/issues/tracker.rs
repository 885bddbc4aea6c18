//! One repository's issues as GitHub gives them, and whose words in them are a stranger's.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::status::MARKER;
use super::words::{self, Dated};
use crate::forge::api::{Api, ApiTrouble, ApiTroubleKind};
use crate::forge::repository::GitHubRepository;

/// The REST API does not say when an issue's text was edited, or by whom.
const LAST_EDIT: &str =
    "query LastEdit($id: ID!) { node(id: $id) { ... on Issue { lastEditedAt editor { login type: __typename } } } }";

/// An issue. The same lists hold pull requests.
#[derive(Clone, Deserialize)]
pub struct Posted {
    pub node_id: String,
    pub number: u64,
    pub html_url: String,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<GitHubAccount>,
    pub state: String,
    pub closed_at: Option<String>,
    pub updated_at: String,
    pub pull_request: Option<Value>,
}

#[derive(Clone, Deserialize)]
pub struct GitHubAccount {
    pub login: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    pub body: Option<String>,
    pub user: Option<GitHubAccount>,
    author_association: String,
    updated_at: String,
}

pub struct Comments {
    /// Tandem's own: one for each canvas that has taken the issue.
    pub statuses: Vec<Comment>,
    pub others: Vec<Comment>,
}

#[derive(Deserialize)]
pub struct IssueEvent {
    event: String,
    pub actor: Option<GitHubAccount>,
    created_at: String,
    #[serde(default)]
    label: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LastEdit {
    last_edited_at: Option<String>,
    editor: Option<GitHubAccount>,
}

pub struct Tracker<'a> {
    pub api: &'a mut Api,
    /// By its present name.
    pub repository: GitHubRepository,
    pub default_branch: Option<String>,
    /// Only someone who may write is told who else may.
    pub may_write: bool,
    writers: HashMap<String, bool>,
}

/// A time that cannot be read counts as later than any label.
fn time(text: &str) -> Timestamp {
    text.parse().unwrap_or(Timestamp::MAX)
}

impl IssueEvent {
    pub fn adds(&self, label: &str) -> bool {
        self.event == "labeled"
            && self.label["name"].as_str().is_some_and(|name| name.to_lowercase() == label.to_lowercase())
    }

    pub fn at(&self) -> Timestamp {
        time(&self.created_at)
    }
}

impl<'a> Tracker<'a> {
    pub async fn open(api: &'a mut Api, repository: &GitHubRepository) -> Result<Self, ApiTrouble> {
        let path = repository.path();
        let unread = format!("gh's login cannot read {path}.");
        let found: Value = api.get(&format!("repos/{path}")).await.map_err(|trouble| trouble.of(&unread))?;
        let renamed = found["full_name"].as_str().and_then(|name| name.split_once('/'));
        let renamed = renamed.and_then(|(owner, name)| GitHubRepository::new(&repository.host, owner, name));
        Ok(Self {
            default_branch: found["default_branch"].as_str().map(str::to_owned),
            may_write: found["permissions"]["push"] == true,
            ..Self::of_strangers(api, renamed.unwrap_or_else(|| repository.clone()))
        })
    }

    /// Write access to another repository says nothing about this project.
    pub fn of_strangers(api: &'a mut Api, repository: GitHubRepository) -> Self {
        Self { api, repository, default_branch: None, may_write: false, writers: HashMap::new() }
    }

    pub fn route(&self, rest: &str) -> String {
        format!("repos/{}/{rest}", self.repository.path())
    }

    /// Never a bot, which does and says whatever sets it off.
    pub async fn is_writer(&mut self, account: Option<&GitHubAccount>) -> Result<bool, ApiTrouble> {
        let Some(GitHubAccount { login, .. }) = account.filter(|it| self.may_write && it.kind == "User") else {
            return Ok(false);
        };
        if let Some(known) = self.writers.get(login) {
            return Ok(*known);
        }
        let is_writer = match self.api.get::<Value>(&self.route(&format!("collaborators/{login}/permission"))).await {
            // `maintain` is given as `write`, and `triage` as `read`.
            Ok(answer) => matches!(answer["permission"].as_str(), Some("admin" | "write")),
            Err(ApiTrouble { kind: ApiTroubleKind::Missing, .. }) => false,
            Err(trouble) => return Err(trouble),
        };
        self.writers.insert(login.clone(), is_writer);
        Ok(is_writer)
    }

    pub async fn labelled(&mut self, label: &str) -> Result<Vec<Posted>, ApiTrouble> {
        let label: String = url::form_urlencoded::byte_serialize(label.as_bytes()).collect();
        let mut issues: Vec<Posted> =
            self.api.list(&self.route(&format!("issues?state=open&direction=asc&labels={label}"))).await?;
        issues.retain(|issue| issue.pull_request.is_none());
        Ok(issues)
    }

    pub async fn events(&mut self, issue: &Posted) -> Result<Vec<IssueEvent>, ApiTrouble> {
        self.api.list(&self.route(&format!("issues/{}/events", issue.number))).await
    }

    /// Anyone can type the marker, so it counts only from someone with write access.
    pub async fn comments(&mut self, issue: &Posted) -> Result<Comments, ApiTrouble> {
        let mut comments = Comments { statuses: Vec::new(), others: Vec::new() };
        for comment in self.api.list::<Comment>(&self.route(&format!("issues/{}/comments", issue.number))).await? {
            let is_marked = comment.body.as_deref().is_some_and(|body| body.starts_with(MARKER));
            if is_marked && self.is_writer(comment.user.as_ref()).await? {
                comments.statuses.push(comment);
            } else {
                comments.others.push(comment);
            }
        }
        Ok(comments)
    }

    /// Its title and body, which are a stranger's if one wrote them or was the last to change them.
    pub async fn text(&mut self, issue: &Posted, events: &[IssueEvent]) -> Result<Dated, ApiTrouble> {
        let question = json!({"query": LAST_EDIT, "variables": {"id": issue.node_id}});
        let answer: Value = self.api.send("POST", "graphql", question).await?;
        let edit = LastEdit::deserialize(&answer["data"]["node"]);
        let edit = edit.map_err(|_| ApiTrouble::refused("GitHub does not say when it was last edited.".into()))?;
        let renamed = events.iter().rfind(|event| event.event == "renamed");
        let edited = edit.last_edited_at.as_deref().map(|at| (time(at), edit.editor.as_ref()));
        let changes = [edited, renamed.map(|event| (event.at(), event.actor.as_ref()))];
        let mut is_trusted = self.is_writer(issue.user.as_ref()).await?;
        for (_, by) in changes.into_iter().flatten() {
            is_trusted = is_trusted && self.is_writer(by).await?;
        }
        let changed_at = changes.iter().flatten().map(|(at, _)| *at).max();
        Ok(Dated { part: words::text(issue, is_trusted), changed_at })
    }

    pub async fn remarks(&mut self, comments: &[Comment]) -> Result<Vec<Dated>, ApiTrouble> {
        let mut remarks = Vec::new();
        for comment in comments {
            // Asking about each of a crowd would take minutes.
            let is_related =
                matches!(&*comment.author_association, "OWNER" | "MEMBER" | "COLLABORATOR" | "CONTRIBUTOR");
            let is_trusted = is_related && self.is_writer(comment.user.as_ref()).await?;
            remarks
                .push(Dated { part: words::comment(comment, is_trusted), changed_at: Some(time(&comment.updated_at)) });
        }
        Ok(remarks)
    }
}

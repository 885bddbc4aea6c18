//! The user's own `gh`, and the parts of its JSON that Tandem reads.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use shared::Refusal;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::repository::GitHubRepository;
use crate::App;
use crate::store::Fence;

const CALL_TIME_MAX: Duration = Duration::from_secs(60);
/// The exit code with which `gh` asks for a login.
pub const NEEDS_LOGIN: i32 = 4;

/// `gh`, which runs only while this server is the active one. Every call names its repository.
pub struct Gh {
    folder: PathBuf,
    fence: Fence,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pull {
    pub state: PullState,
    pub head_ref_oid: String,
    pub merge_commit: Option<Commit>,
    status_check_rollup: Option<Vec<Check>>,
    pub reviews: Option<Vec<PullReview>>,
}

impl Pull {
    /// The latest run of each check. GitHub also lists those that a later one has superseded.
    pub fn checks(&self) -> Vec<&Check> {
        let mut latest: Vec<&Check> = Vec::new();
        for run in self.status_check_rollup.iter().flatten() {
            match latest.iter_mut().find(|kept| kept.name == run.name && kept.workflow_name == run.workflow_name) {
                Some(kept) if kept.recency() <= run.recency() => *kept = run,
                Some(_) => {}
                None => latest.push(run),
            }
        }
        latest
    }
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
pub enum PullState {
    Open,
    Closed,
    Merged,
}

#[derive(Deserialize)]
pub struct Commit {
    pub oid: String,
}

/// A check run, or a commit status under that kind's names for the same things.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    #[serde(alias = "context")]
    pub name: String,
    #[serde(alias = "state")]
    conclusion: Option<String>,
    #[serde(alias = "targetUrl")]
    pub details_url: Option<String>,
    /// A commit status has none, and the run of another app than Actions an empty one.
    workflow_name: Option<String>,
    started_at: Option<String>,
}

impl Check {
    /// A run that is still queued is the newest. `gh` gives it the year 1, and writes every time in UTC.
    fn recency(&self) -> (bool, Option<&str>) {
        let started = self.started_at.as_deref().filter(|time| !time.starts_with("0001"));
        (started.is_none() && self.passed().is_none(), started)
    }

    /// Nothing while it runs.
    pub fn passed(&self) -> Option<bool> {
        match self.conclusion.as_deref()? {
            "" | "PENDING" | "EXPECTED" => None,
            conclusion => Some(matches!(conclusion, "SUCCESS" | "NEUTRAL" | "SKIPPED")),
        }
    }

    /// A cancelled run, or one that waits for permission, says nothing about the code.
    pub fn blames_the_code(&self) -> bool {
        matches!(self.conclusion.as_deref(), Some("FAILURE" | "ERROR" | "TIMED_OUT"))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullReview {
    pub id: String,
    pub author: Option<User>,
    pub author_association: String,
    pub body: String,
    pub state: String,
}

/// A comment on a line of the diff, from the REST API.
#[derive(Deserialize)]
pub struct LineComment {
    pub html_url: String,
    pub user: Option<User>,
    pub author_association: String,
    pub body: String,
    pub path: String,
    pub line: Option<u32>,
    pub in_reply_to_id: Option<u64>,
}

#[derive(Deserialize)]
pub struct User {
    pub login: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    url: String,
    is_cross_repository: bool,
    head_repository_owner: Option<User>,
}

/// Where a pull request goes from and to.
pub struct Branches<'a> {
    pub repository: GitHubRepository,
    pub base: &'a str,
    /// The owner of the fork that has `head`, if `repository` does not.
    pub fork: Option<String>,
    pub head: String,
}

impl Gh {
    pub fn new(app: &App, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), fence: app.store.fence().clone() }
    }

    /// Opens a pull request, or gives the open one of that branch a new body. The result is its address.
    pub async fn propose(&self, branches: &Branches<'_>, title: &str, body: &str) -> Result<String, Refusal> {
        let Branches { repository, base, fork, head } = branches;
        let repository = repository.to_string();
        if let Some(url) = self.open_pull(branches).await? {
            if let Err(refusal) = self.edit(&url, json!({ "body": body })).await {
                tracing::warn!("{url} keeps its old description: {refusal}");
            }
            return Ok(url);
        }
        let head = fork.as_ref().map_or_else(|| head.clone(), |fork| format!("{fork}:{head}"));
        let args = [
            "pr",
            "create",
            "--repo",
            &repository,
            "--base",
            base,
            "--head",
            &head,
            "--title",
            title,
            "--body-file",
            "-",
        ];
        match self.run(&args, body).await {
            Ok(printed) => Ok(printed.lines().last().unwrap_or_default().trim().to_owned()),
            // GitHub allows a branch one, and the last active server's may have arrived late.
            Err(refusal) => self.open_pull(branches).await.ok().flatten().ok_or(refusal),
        }
    }

    async fn open_pull(
        &self,
        Branches { repository, fork, head, .. }: &Branches<'_>,
    ) -> Result<Option<String>, Refusal> {
        let (repository, fields) = (repository.to_string(), "url,isCrossRepository,headRepositoryOwner");
        let open: Vec<Listed> = self
            .json(&["pr", "list", "--repo", &repository, "--head", head, "--state", "open", "--json", fields])
            .await?;
        // Anyone's fork can have a branch of the same name.
        let is_ours = |listed: &Listed| match fork {
            Some(fork) => listed.head_repository_owner.as_ref().is_some_and(|it| it.login.eq_ignore_ascii_case(fork)),
            None => !listed.is_cross_repository,
        };
        Ok(open.into_iter().find(is_ours).map(|listed| listed.url))
    }

    pub async fn change_base(&self, url: &str, base: &str) -> Result<(), Refusal> {
        self.edit(url, json!({ "base": base })).await
    }

    /// In the `gh` that Debian and Ubuntu package, `pr edit` asks for something that GitHub has removed, and fails.
    async fn edit(&self, url: &str, fields: Value) -> Result<(), Refusal> {
        let Address { host, repository, number } = Address::of(url)?;
        let route = format!("repos/{repository}/pulls/{number}");
        self.run(&["api", "--hostname", host, "--method", "PATCH", &route, "--input", "-"], &fields.to_string())
            .await?;
        Ok(())
    }

    pub async fn view(&self, url: &str) -> Result<Pull, Refusal> {
        self.json(&["pr", "view", url, "--json", "state,headRefOid,mergeCommit,statusCheckRollup,reviews"]).await
    }

    pub async fn line_comments(&self, url: &str) -> Result<Vec<LineComment>, Refusal> {
        let Address { host, repository, number } = Address::of(url)?;
        let route = format!("repos/{repository}/pulls/{number}/comments?per_page=100");
        let pages = self.run(&["api", "--hostname", host, "--paginate", &route], "").await?;
        // Each page may be an array of its own.
        let pages: Result<Vec<Vec<LineComment>>, _> = serde_json::Deserializer::from_str(&pages).into_iter().collect();
        Ok(pages.map_err(unreadable)?.into_iter().flatten().collect())
    }

    async fn json<T: DeserializeOwned>(&self, args: &[&str]) -> Result<T, Refusal> {
        serde_json::from_str(&self.run(args, "").await?).map_err(unreadable)
    }

    async fn run(&self, args: &[&str], input: &str) -> Result<String, Refusal> {
        let output = self.output(args, input).await?;
        match output.status.code() {
            Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Some(NEEDS_LOGIN) => Err(Refusal::conflict("gh is not signed in. Run `gh auth login` on the host.")),
            _ => Err(Refusal::conflict(format!("gh failed: {}", String::from_utf8_lossy(&output.stderr).trim()))),
        }
    }

    pub async fn output(&self, args: &[&str], input: &str) -> Result<Output, Refusal> {
        let mut command = Command::new("gh");
        command.args(args).current_dir(&self.folder).kill_on_drop(true);
        command.env("GH_PROMPT_DISABLED", "1").env("GH_NO_UPDATE_NOTIFIER", "1").env("NO_COLOR", "1");
        command.env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE");
        let call = async {
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            if let Some(mut stdin) = child.stdin.take() {
                // If it stops reading, its exit code says why.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
            child.wait_with_output().await
        };
        let output = self.fence.within(tokio::time::timeout(CALL_TIME_MAX, call)).await.map_err(|error| error.0)?;
        let output = output.unwrap_or_else(|late| Err(late.into()));
        output.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                Refusal::conflict("The host needs the GitHub CLI. Install `gh` and run `gh auth login`.")
            }
            _ => Refusal::conflict(format!("gh could not run: {error}.")),
        })
    }
}

/// The parts of `https://github.com/owner/name/pull/12`.
pub struct Address<'a> {
    pub host: &'a str,
    repository: &'a str,
    pub number: u64,
}

impl<'a> Address<'a> {
    pub fn of(url: &'a str) -> Result<Self, Refusal> {
        let parts = || {
            let (host, path) = url.strip_prefix("https://")?.split_once('/')?;
            let (repository, number) = path.rsplit_once("/pull/")?;
            Some(Self { host, repository, number: number.parse().ok()? })
        };
        parts().ok_or_else(|| Refusal::conflict(format!("gh answered {url:?} and not a pull request's address.")))
    }
}

pub fn unreadable(error: serde_json::Error) -> Refusal {
    Refusal::conflict(format!("gh's answer could not be read ({error}). Update gh."))
}

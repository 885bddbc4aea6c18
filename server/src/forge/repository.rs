//! Which repository on GitHub a git remote is. Left to guess, `gh` prefers a remote called `upstream`.

use std::fmt;
use std::process::Stdio;

use local::Git;
use shared::Refusal;
use url::Url;

#[derive(Debug, Clone, PartialEq)]
pub struct GitHubRepository {
    pub host: String,
    pub owner: String,
    pub name: String,
}

impl GitHubRepository {
    pub async fn of_remote(git: &Git, remote: &str) -> Result<Self, Refusal> {
        // `insteadOf` may spell out a short name, or lead away to a mirror on disk.
        let used = git.run(&["remote", "get-url", "--", remote]).await?;
        let written = git.run(&["config", "--get", &format!("remote.{remote}.url")]).await?;
        let Some((mut repository, is_ssh)) = Self::at(&used).or_else(|| Self::at(&written)) else {
            return Err(Refusal::conflict(format!(
                "The remote {remote} is not a repository on GitHub. `git remote -v` shows where it leads."
            )));
        };
        if is_ssh && let Some(host) = behind_alias(&repository.host).await {
            repository.host = canonical(&host);
        }
        Ok(repository)
    }

    /// Also says whether it is reached by SSH.
    pub fn at(address: &str) -> Option<(Self, bool)> {
        let url = match address.split_once(':')? {
            (_, rest) if rest.starts_with("//") => Url::parse(address),
            (host, path) => Url::parse(&format!("ssh://{host}/{}", path.trim_start_matches('/'))),
        };
        let url = url.ok()?;
        let (owner, name) = url.path().trim_matches('/').split_once('/')?;
        let repository = Self::new(url.host_str()?, owner, name.strip_suffix(".git").unwrap_or(name))?;
        Some((repository, url.scheme().contains("ssh")))
    }

    /// Nothing unless each part is safe in an argument and in a route.
    pub fn new(host: &str, owner: &str, name: &str) -> Option<Self> {
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
        };
        let is_sound = [host, owner, name].into_iter().all(is_name) && !host.starts_with('-');
        is_sound.then(|| Self { host: canonical(host), owner: owner.into(), name: name.into() })
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    pub fn is(&self, other: &Self) -> bool {
        self.to_string().eq_ignore_ascii_case(&other.to_string())
    }
}

/// As `--repo` takes it.
impl fmt::Display for GitHubRepository {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.owner, self.name)
    }
}

fn canonical(host: &str) -> String {
    let host = host.to_ascii_lowercase();
    if host.ends_with(".github.com") { "github.com".into() } else { host }
}

/// People with two accounts give each a `Host` of its own in their SSH settings.
async fn behind_alias(host: &str) -> Option<String> {
    let mut ssh = tokio::process::Command::new("ssh");
    let settings = ssh.args(["-G", host]).stdin(Stdio::null()).kill_on_drop(true).output().await.ok()?.stdout;
    String::from_utf8_lossy(&settings).lines().find_map(|line| line.strip_prefix("hostname ")).map(str::to_owned)
}

//! Runs the `git` program, for the server and the worker alike.

use std::ffi::{OsStr, OsString};
use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use shared::{Code, Refusal};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;

/// How long output that is already in a pipe gets to arrive, once git has exited.
const DRAIN_TIME_MAX: Duration = Duration::from_secs(1);

/// Set when Tandem is started from a git hook or alias, and would point every command at that repository.
pub(crate) const INHERITED_LOCATIONS: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
];

/// Holds for the whole process, as its own handling of Ctrl-C does.
static IGNORES_CTRL_C: AtomicBool = AtomicBool::new(false);

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git could not run in {}: {source}. Check that git is installed and that the folder exists.", dir.display())]
    Launch { dir: PathBuf, source: io::Error },
    #[error("git {subcommand} failed: {message}")]
    Failed { subcommand: String, code: Option<i32>, message: String },
}

impl From<GitError> for Refusal {
    fn from(error: GitError) -> Self {
        Self::new(Code::Conflict, error.to_string())
    }
}

/// `git`, in one folder. It never prompts, and a command whose future is dropped is killed.
#[derive(Clone)]
pub struct Git {
    dir: PathBuf,
    env: Vec<(OsString, OsString)>,
    withheld: Vec<String>,
    config: Vec<(String, String)>,
}

impl Git {
    /// Honours the user's configuration: identity, hooks, signing and credential helpers.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), env: Vec::new(), withheld: Vec::new(), config: Vec::new() }
    }

    /// Ignores the user's and the system's configuration, for a repository that only Tandem uses.
    pub fn isolated(dir: impl Into<PathBuf>) -> Self {
        Self::at(dir).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null")
    }

    /// From now on, Ctrl-C at the terminal reaches no git that this process starts.
    pub fn ignore_ctrl_c() {
        IGNORES_CTRL_C.store(true, Ordering::Relaxed);
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The same settings in another folder.
    pub fn within(&self, dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), ..self.clone() }
    }

    pub fn env(mut self, key: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((key.into(), value.into()));
        self
    }

    /// Keeps these of this process's variables from git and all that it starts.
    pub fn without_envs(mut self, names: Vec<String>) -> Self {
        self.withheld.extend(names);
        self
    }

    /// A setting for these commands only. It travels in the environment, where `ps` does not show it.
    pub fn config(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.config.push((key.into(), value.into()));
        self
    }

    /// Sends a Tandem credential to `url` and nowhere else, and gives up on a transfer that stalls for a minute.
    pub fn authorized(self, url: &str, token: &str) -> Self {
        // A proxy's loopback is not ours.
        let git = if is_loopback(url) { self.config(format!("http.{url}.proxy"), "") } else { self };
        // The empty value drops any header that the repository's own configuration would add.
        git.config(format!("http.{url}.extraHeader"), "")
            .config(format!("http.{url}.extraHeader"), format!("Authorization: Bearer {token}"))
            .config(format!("http.{url}.followRedirects"), "false")
            .config(format!("http.{url}.lowSpeedLimit"), "1")
            .config(format!("http.{url}.lowSpeedTime"), "60")
            .config(format!("credential.{url}.helper"), "")
    }

    /// The command, not yet started, with no input and both outputs piped.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new("git");
        command.args(args).current_dir(&self.dir).kill_on_drop(true);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        if IGNORES_CTRL_C.load(Ordering::Relaxed) {
            command.process_group(0);
        }
        for name in INHERITED_LOCATIONS.into_iter().chain(self.withheld.iter().map(String::as_str)) {
            command.env_remove(name);
        }
        command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_EDITOR", "true").env("LANGUAGE", "en");
        // Settings that the user passed in the same way come first and stay in force.
        let inherited: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        for (index, (key, value)) in (inherited..).zip(&self.config) {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (inherited + self.config.len()).to_string());
        command.envs(self.env.iter().map(|(key, value)| (key, value)));
        command
    }

    /// Everything that the command produced, whatever its exit code.
    pub async fn output(&self, args: &[&str]) -> Result<Output, GitError> {
        let child = self.command(args).spawn().map_err(|source| self.launch_error(source))?;
        output_at_exit(child).await.map_err(|source| self.launch_error(source))
    }

    /// What a successful command printed, without the final newline.
    pub async fn run(&self, args: &[&str]) -> Result<String, GitError> {
        printed(args, self.output(args).await?)
    }

    /// All that a successful command printed, whatever its encoding.
    pub async fn bytes(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        let output = self.output(args).await?;
        if output.status.success() { Ok(output.stdout) } else { printed(args, output).map(Into::into) }
    }

    /// As [`Git::run`], with `input` on standard input.
    pub async fn feed(&self, args: &[&str], input: impl AsRef<[u8]>) -> Result<String, GitError> {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().map_err(|source| self.launch_error(source))?;
        let stdin = child.stdin.take();
        let write = async {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit code says why.
                let _ = stdin.write_all(input.as_ref()).await;
            }
        };
        let ((), output) = tokio::join!(write, output_at_exit(child));
        printed(args, output.map_err(|source| self.launch_error(source))?)
    }

    /// The output of a command that exits with 1 to say "no", as `merge-base` and `config --get` do.
    pub async fn ask(&self, args: &[&str]) -> Result<Option<String>, GitError> {
        let output = self.output(args).await?;
        if output.status.code() == Some(1) { Ok(None) } else { printed(args, output).map(Some) }
    }

    /// The items of a command that was given `-z`.
    pub async fn list(&self, args: &[&str]) -> Result<Vec<String>, GitError> {
        Ok(self.run(args).await?.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The full id of the commit that `revision` names, if this repository has it.
    pub async fn resolve(&self, revision: &str) -> Result<Option<String>, GitError> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]).await
    }

    /// As [`Git::resolve`], for a hash that someone sent, whole or abbreviated. A branch that is named like one is
    /// not found.
    pub async fn find_commit(&self, hash: &str) -> Result<Option<String>, GitError> {
        if shared::limits::commit("commit", hash).is_err() {
            return Ok(None);
        }
        Ok(self.resolve(hash).await?.filter(|found| found.starts_with(&hash.to_lowercase())))
    }

    /// Whether `descendant` contains `ancestor`. A commit contains itself.
    pub async fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool, GitError> {
        Ok(self.ask(&["merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant]).await?.is_some())
    }

    fn launch_error(&self, source: io::Error) -> GitError {
        GitError::Launch { dir: self.dir.clone(), source }
    }
}

/// As `wait_with_output`, but it ends with git itself. A hook's background job can keep the pipes open for hours.
async fn output_at_exit(mut child: Child) -> io::Result<Output> {
    let (stdout, stderr, exited) = (child.stdout.take(), child.stderr.take(), CancellationToken::new());
    let wait = async {
        let status = child.wait().await;
        exited.cancel();
        status
    };
    let (status, stdout, stderr) = tokio::try_join!(wait, read_until(stdout, &exited), read_until(stderr, &exited))?;
    Ok(Output { status, stdout, stderr })
}

async fn read_until(
    pipe: Option<impl AsyncRead + Unpin + Send + 'static>,
    exited: &CancellationToken,
) -> io::Result<Vec<u8>> {
    let (Some(mut pipe), mut bytes) = (pipe, Vec::new()) else { return Ok(Vec::new()) };
    let late = async {
        exited.cancelled().await;
        tokio::time::sleep(DRAIN_TIME_MAX).await;
    };
    tokio::select! {
        biased;
        read = pipe.read_to_end(&mut bytes) => read.map(drop)?,
        // Closing the pipe would kill the job at its next write.
        () = late => drop(tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await })),
    }
    Ok(bytes)
}

fn is_loopback(url: &str) -> bool {
    let is_own = |host: &str| {
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    url::Url::parse(url).is_ok_and(|url| url.host_str().is_some_and(is_own))
}

fn printed(args: &[&str], output: Output) -> Result<String, GitError> {
    let stdout = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        return Ok(stdout.strip_suffix('\n').unwrap_or(&stdout).to_owned());
    }
    // Hooks and `commit` explain themselves on standard output.
    let said = format!("{}\n{}", String::from_utf8_lossy(&output.stderr).trim(), stdout.trim());
    Err(GitError::Failed {
        subcommand: args.first().copied().unwrap_or_default().to_owned(),
        code: output.status.code(),
        message: said.trim().chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).take(4_000).collect(),
    })
}

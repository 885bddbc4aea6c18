mod accounts;
mod database;
mod missions;
mod stage;

use std::path::Path;
use std::time::Duration;

use anyhow::Context as _;
use client::{Access, Client, JoinedHost};
use local::sandbox::{OFF_SWITCH, Sandbox};
use local::words::{count, joined};
use local::{Config, Failure, Git, VERSION};
use serde::Serialize;
use shared::api::fleet::WorkerView;
use shared::api::{CanvasInfo, ServerInfo};

use crate::connect::health::{self, Health};
use crate::trial::{ADVICE, TrialResult, consider};
use crate::{Context, connect};

const ANSWER_TIME: Duration = Duration::from_secs(10);

/// Check the server, the database, git and your agents, and say how to fix what is wrong
///
/// It changes nothing. It exits with 1 if it finds a problem.
#[derive(clap::Args)]
pub struct Args {
    /// Also run the canvas's `setup` and check on its base, as a worker would
    #[arg(long)]
    trial: bool,
    /// Also send each account one tiny real mission, which costs a little
    #[arg(long)]
    agents: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    /// Nothing is broken, but there is a step left to take.
    Note,
    Problem,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Status,
    detail: String,
    fix: Option<String>,
}

impl Check {
    fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name, status: Status::Ok, detail: detail.into(), fix: None }
    }

    fn note(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: Status::Note, fix: Some(fix.into()), ..Self::ok(name, detail) }
    }

    fn problem(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: Status::Problem, ..Self::note(name, detail, fix) }
    }

    fn line(&self) -> String {
        let fix = self.fix.as_ref().map(|fix| format!("{:19}fix: {fix}\n", "")).unwrap_or_default();
        format!(
            "{:8} {:9} {}\n{fix}",
            local::words::name(&self.status),
            self.name,
            self.detail.replace('\n', &format!("\n{:19}", ""))
        )
    }
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let mut checks = vec![home(context)];
    let joined = JoinedHost::load(&context.home).unwrap_or_else(|error| {
        checks.push(Check::problem("host", format!("{error:#}"), "delete that file, and join with a new invite."));
        None
    });
    if let Some(joined) = &joined {
        checks.push(host(joined).await);
    }
    // A teammate's computer needs no server of its own.
    let is_only_joined =
        |joined: &JoinedHost| !context.home.has_record() && context.other_url().is_none_or(|url| url == joined.url);
    if !joined.as_ref().is_some_and(is_only_joined) {
        checks.push(server(context, joined.as_ref()).await);
        checks.extend(database::checks(context).await);
        checks.push(board());
    }
    let workers = workers(context, joined.as_ref()).await.unwrap_or_default();
    checks.extend(workers.iter().filter_map(trouble));
    checks.extend(accounts::checks(&context.home, &workers));
    checks.push(git(context).await);
    checks.extend(remote(context).await);
    checks.extend(Config::load(&context.home).ok().map(|config| sandbox(context, &config)));
    checks.extend(trial(context, args.trial).await);
    checks.extend(clients(context));
    if args.agents {
        checks.extend(missions::checks(&context.home).await?);
    }
    let problems = checks.iter().filter(|check| check.status == Status::Problem).count();
    let report = serde_json::json!({"ok": problems == 0, "checks": checks});
    context.print(&report, || checks.iter().map(Check::line).collect::<String>())?;
    anyhow::ensure!(problems == 0, Failure::new(format!("Found {}.", count(problems, "problem"))).code("unhealthy"));
    Ok(())
}

fn home(context: &Context) -> Check {
    let path = context.home.path().display();
    if let Err(error) = Config::load(&context.home) {
        return Check::problem(
            "home",
            format!("{error:#}"),
            "correct it, then run `tandem stop` if Tandem is running.",
        );
    }
    match context.home.is_private() {
        true => Check::ok("home", path.to_string()),
        false => Check::problem("home", format!("other users can read {path}"), format!("run `chmod 700 '{path}'`.")),
    }
}

/// The server that this computer has joined.
async fn host(joined: &JoinedHost) -> Check {
    let JoinedHost { url, canvas, .. } = joined;
    let ask = async {
        let client = Client::at(url, joined.token_for(Access::Agent))?.once().timeout(Some(ANSWER_TIME));
        let info: CanvasInfo = client.get(&format!("/canvases/{canvas}")).await?;
        anyhow::Ok((info.name, client.get::<ServerInfo>("/status").await?.version))
    };
    match ask.await {
        Ok((name, version)) if version == VERSION => Check::ok("host", format!("has {name} at {url}")),
        Ok((_, version)) => Check::note(
            "host",
            format!("it is Tandem {version}, and this is {VERSION}"),
            "update the older of the two.",
        ),
        Err(error) => {
            let Failure { message, hint, .. } = Failure::of(&error);
            let otherwise = || "join with a new invite, or run `tandem leave`.".into();
            Check::problem("host", message, hint.unwrap_or_else(otherwise))
        }
    }
}

async fn server(context: &Context, joined: Option<&JoinedHost>) -> Check {
    if let Some(server) = context.home.running_server().filter(|server| server.version != VERSION) {
        let detail = format!("it is Tandem {}, and this is {VERSION}", server.version);
        return Check::problem("server", detail, "run `tandem stop`, then `tandem start` with the newer of the two.");
    }
    let ask = async {
        let client = match context.other_url().filter(|url| joined.is_none_or(|joined| joined.url != *url)) {
            Some(_) => Some(context.own_client(Access::Agent).await?),
            None => context.running_client()?,
        };
        let Some(client) = client.map(|client| client.timeout(Some(ANSWER_TIME))) else { return Ok(None) };
        anyhow::Ok(Some((client.url().await?, client.get::<Vec<CanvasInfo>>("/canvases").await?)))
    };
    match ask.await {
        Ok(None) => Check::note("server", "not running; any command starts it", "run `tandem start`."),
        Ok(Some((url, canvases))) => match canvases.iter().find(|canvas| canvas.damage.is_some()) {
            Some(damaged) => {
                let fix = format!("run `tandem verify --canvas {}`, and restore a backup.", damaged.code);
                Check::problem("server", format!("the record of {} is damaged", damaged.name), fix)
            }
            None => Check::ok("server", format!("answers at {url}")),
        },
        Err(error) => {
            let Failure { message, hint, .. } = Failure::of(&error);
            let fix = match context.other_url() {
                Some(_) => "check TANDEM_URL and TANDEM_TOKEN.",
                None => "mend the other problems here first, or read the server's log.",
            };
            Check::problem("server", message, hint.unwrap_or_else(|| fix.into()))
        }
    }
}

/// A server that does not answer has a check of its own.
async fn workers(context: &Context, joined: Option<&JoinedHost>) -> anyhow::Result<Vec<WorkerView>> {
    let hosts = joined.map(|joined| Client::at(&joined.url, joined.token_for(Access::Agent))).transpose()?;
    let mut workers = Vec::new();
    for client in context.running_client()?.into_iter().chain(hosts).map(|it| it.once().timeout(Some(ANSWER_TIME))) {
        for canvas in client.get::<Vec<CanvasInfo>>("/canvases").await.unwrap_or_default() {
            workers.extend(client.get::<Vec<WorkerView>>(&format!("/canvases/{}/workers", canvas.code)).await?);
        }
    }
    Ok(workers)
}

fn trouble(worker: &WorkerView) -> Option<Check> {
    let capacity = &worker.status.capacity;
    let message = local::terminal::one_line(&capacity.trouble.as_ref()?.message);
    let detail = format!("{} rests: {message}", capacity.computer);
    Some(Check::problem("worker", detail, "put that right there. It tries again by itself."))
}

fn board() -> Check {
    match server::missing_board() {
        Some(advice) => Check::note("board", "not in this build", advice),
        None => Check::ok("board", "built in"),
    }
}

async fn git(context: &Context) -> Check {
    let git = Git::at(context.repository.as_ref().map_or(Path::new("."), |repository| &repository.checkout));
    let Ok(version) = git.run(&["--version"]).await else {
        return Check::problem("git", "not on PATH", "install git from https://git-scm.com.");
    };
    if git.run(&["var", "GIT_COMMITTER_IDENT"]).await.is_err() {
        let fix = "run `git config --global user.name NAME` and `git config --global user.email ADDRESS`.";
        return Check::note("git", "it has no name and email, so workers commit as Tandem", fix);
    }
    match (&context.repository, git.resolve("HEAD").await) {
        (None, _) => Check::note("git", "this folder is in no repository", "run Tandem in your project."),
        (_, Ok(None)) => Check::note("git", "workers need a commit to start from", "make a first commit."),
        (_, Err(error)) => Check::problem("git", error.to_string(), "make `git status` work here."),
        (_, Ok(Some(_))) => Check::ok("git", version),
    }
}

/// Whether the host can fetch the remote that this folder's canvas is bound to. It starts no server.
async fn remote(context: &Context) -> Option<Check> {
    let has_server = context.home.running_server().is_some() || context.other_url().is_some();
    let find = async {
        anyhow::ensure!(has_server || context.joined_project()?.is_some());
        let canvas = context.canvas(Access::Agent).await?;
        Ok((canvas.view().await?.remote, canvas))
    };
    let (address, canvas) = tokio::time::timeout(ANSWER_TIME, find).await.ok()?.ok()?;
    let address = address?;
    Some(match canvas.post::<()>("/git/fetch", &()).await {
        Ok(()) => Check::ok("remote", format!("the host fetches {address}")),
        Err(error) if Failure::is(&error, "forbidden") => return None,
        Err(error) => Check::problem(
            "remote",
            Failure::of(&error).message,
            "make `git ls-remote` of it work for the server's user.",
        ),
    })
}

/// Unless it is asked for, this starts no server, and says nothing where there is no canvas.
async fn trial(context: &Context, is_asked: bool) -> Option<Check> {
    let result = async {
        let has_server = context.home.running_server().is_some() || context.other_url().is_some();
        anyhow::ensure!(is_asked || has_server || context.joined_project()?.is_some());
        let checkout = &context.repository.as_ref().context("This folder is in no git repository.")?.checkout;
        let canvas = context.canvas(Access::Agent).await?;
        consider(context, &canvas, checkout, |_, _| Ok(is_asked)).await
    };
    let patience = if is_asked { Duration::MAX } else { ANSWER_TIME };
    Some(match tokio::time::timeout(patience, result).await.ok()? {
        Ok(TrialResult::NothingToTry) => {
            Check::note("check", "none is set, so no work is checked", "run `tandem config set check COMMAND`.")
        }
        Ok(TrialResult::Untried(what)) => Check::note("check", what, "run `tandem doctor --trial`."),
        Ok(TrialResult::PassedBefore(what) | TrialResult::Passed(what)) => Check::ok("check", what),
        Ok(TrialResult::Failed(what)) => Check::problem("check", what, ADVICE),
        Err(_) if !is_asked => return None,
        Err(error) => {
            let Failure { message, hint, .. } = Failure::of(&error);
            Check::problem("check", message, hint.unwrap_or_else(|| "run `tandem start` in your project.".into()))
        }
    })
}

fn sandbox(context: &Context, config: &Config) -> Check {
    let install = "install bubblewrap, and allow it user namespaces";
    let sandbox = match Sandbox::find(&context.home, &config.sandbox) {
        Ok(Some(sandbox)) => sandbox,
        Ok(None) => {
            let detail = "off, so missions can read and change all that you can";
            return Check::note("sandbox", detail, format!("remove {OFF_SWITCH}."));
        }
        // Only workers need one.
        Err(lack) => {
            let install = if cfg!(target_os = "linux") { format!("{install}, or ") } else { String::new() };
            return Check::note(
                "sandbox",
                lack.to_string(),
                format!("for workers, {install}do without: {OFF_SWITCH}."),
            );
        }
    };
    let name = sandbox.confinement();
    let protections = match sandbox.probe() {
        Ok(protections) => protections,
        Err(error) => return Check::problem("sandbox", format!("{name}: {error:#}"), "see docs/sandbox.md."),
    };
    let those = |enforced| joined(protections.iter().filter(|it| it.is_enforced == enforced).map(|it| it.what));
    let detail = format!("{name} keeps missions from {}", those(true));
    match those(false).as_str() {
        "" => Check::ok("sandbox", detail),
        open => Check::note("sandbox", format!("{detail}, but not from {open}"), format!("{install}.")),
    }
}

fn clients(context: &Context) -> Vec<Check> {
    let check = |client: connect::AgentApp| match health::of(context, client) {
        Health::Connected => Check::ok(client.name(), "connected"),
        Health::NotConnected => {
            Check::note(client.name(), "not connected", format!("run `tandem connect {}`.", client.name()))
        }
        Health::Broken(problem, fix) => Check::problem(client.name(), problem, fix),
    };
    let checks: Vec<_> = connect::installed().into_iter().map(check).collect();
    let none = || vec![Check::note("clients", "none is installed", "install an agent, then run `tandem connect`.")];
    if checks.is_empty() { none() } else { checks }
}

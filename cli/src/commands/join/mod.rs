pub(super) mod checkout;
mod sign_in;

use std::path::PathBuf;

use agents::Accounts;
use client::{Client, JoinedHost};
use local::terminal::note;
use local::{Failure, Git, Repository, terminal, words};
use reqwest::Url;
use serde::Serialize;
use shared::api::team::{self, Invitation, InviteCode, Join};

use crate::{Context, browser};

/// Join a teammate's canvas with their invite link, or by signing in
///
/// It fetches the project, starts a worker with the agents that are installed here, and opens the board.
#[derive(clap::Args)]
pub struct Args {
    /// The link from `tandem invite`, in quotes, or the address of a host that has sign-in
    link: String,
    /// Agree, without being asked, that the host's approved tasks run commands on this computer
    #[arg(long, short)]
    yes: bool,
    /// Start no worker
    #[arg(long)]
    no_worker: bool,
    /// Open no browser
    #[arg(long)]
    no_open: bool,
    /// Your name on the record, unless you sign in [default: git's user.name]
    #[arg(long)]
    name: Option<String>,
    /// Where to clone the project [default: a new folder here, unless this is a clone of it already]
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
    /// How many missions the worker runs at once [default: as for `tandem worker`]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=64))]
    slots: Option<u16>,
}

#[derive(Serialize)]
struct Membership {
    url: String,
    canvas: String,
    name: String,
    checkout: Option<PathBuf>,
    agents: Vec<String>,
    /// Its process id.
    worker: Option<u32>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let link = read_link(&args.link)?;
    let url = link.origin().ascii_serialization();
    // A new one after each question, since the host may close a connection while a person answers.
    let stranger = || Client::at(&link.origin().ascii_serialization(), "");
    let invite = link.fragment().and_then(|fragment| fragment.strip_prefix("invite="));
    let code = match invite {
        Some(code) => code.to_owned(),
        None => sign_in::code(&stranger()?, &link, !args.no_open).await?,
    };
    let invitation: Invitation = match stranger()?.post("/invitation", &InviteCode { code: code.clone() }).await {
        Err(error) if invite.is_none() && Failure::is(&error, "unauthorized") => {
            let failure = Failure::new("That code is mistyped, used or expired.").code("unauthorized");
            return Err(failure.hint("run this again, and sign in for a new one.").into());
        }
        invitation => invitation?,
    };
    // The invite works once, so all that can be known to fail is tried before it is used.
    check_ready(&args, context, &invitation)?;
    consent(&args, context, &url, &invitation, invite.is_some())?;
    let join = Join {
        code,
        name: own_name(args.name, context).await,
        computer: local::computer_name().unwrap_or_else(|| "computer".into()),
    };
    let team::Joined { person, agent, worker, first_commit } = stranger()?.post("/join", &join).await?;
    let (agent_token, worker_token) = (agent.map(|agent| agent.token), worker.map(|worker| worker.token));
    let mut joined =
        JoinedHost { url, canvas: invitation.canvas, token: person.token, agent_token, worker_token, checkout: None };
    joined.save(&context.home)?;

    let name = person.credential.terms.name;
    let mut lines = vec![format!("You joined {} as {name}.", invitation.project)];
    let mut outcome = Membership {
        url: joined.url.clone(),
        canvas: joined.canvas.clone(),
        name,
        checkout: None,
        agents: Vec::new(),
        worker: None,
    };
    if let Some(first_commit) = first_commit {
        match checkout::fetch(context, &joined, &invitation.project, &first_commit, args.into).await {
            Ok(folder) => {
                lines.push(format!(
                    "The project is in {}. `tandem connect` there puts your own agents on the queue.",
                    folder.display()
                ));
                worker::remember_checkout(&context.home, &joined.canvas, &folder)?;
                joined.checkout = Repository::around(&folder).map(|repository| repository.main);
                joined.save(&context.home)?;
                outcome.checkout = Some(folder);
            }
            Err(error) => {
                note(format!("warning: the project was not fetched, which a worker does not need: {error:#}"))
            }
        }
    }
    if joined.worker_token.is_some() {
        let started = start_worker(context, &mut outcome, !args.no_worker, args.slots).await;
        lines.push(
            started.unwrap_or_else(|error| format!("No worker started, so run `tandem worker` later: {error:#}")),
        );
    }
    if !args.no_open && !context.json {
        // The link stands for a person, so it is not printed where an agent's shell would read it.
        let link = match terminal::has_terminal() {
            true => browser::sign_in_link(&stranger()?.with_token(&joined.token), Some(&joined.canvas)).await.ok(),
            false => None,
        };
        lines.push(link.map_or_else(|| "`tandem open` opens the board.".into(), |link| browser::open(&link.url)));
    }
    context.print(&outcome, || lines.join("\n"))
}

fn read_link(link: &str) -> Result<Url, Failure> {
    // The page of an invite without its code is a link that was cut short.
    let is_whole = |url: &Url| url.fragment().map_or(url.path() != "/join", |fragment| fragment.starts_with("invite="));
    Url::parse(link.trim()).ok().filter(|url| url.has_host() && is_whole(url)).ok_or_else(|| {
        Failure::usage("That is not an invite link.").hint(
            "pass all of it, in quotes: 'https://HOST/join#invite=CODE'. For a host that has sign-in, pass https://HOST.",
        )
    })
}

fn check_ready(args: &Args, context: &Context, invitation: &Invitation) -> anyhow::Result<()> {
    context.home.create()?;
    if server::hosting::Bare::path(&context.home, &invitation.canvas).exists() || is_own_server(context, &args.link) {
        return Err(Failure::new("This computer is the host of that canvas.")
            .hint("send the link to your teammate.")
            .into());
    }
    if let Some(folder) = args.into.as_ref().filter(|folder| !checkout::is_free(folder)) {
        let hint = "choose a new folder, or run this inside your clone of the project without --into.";
        return Err(Failure::new(format!("{} is not empty.", folder.display())).hint(hint).into());
    }
    Ok(())
}

fn is_own_server(context: &Context, link: &str) -> bool {
    context.home.running_server().is_some_and(|server| link.starts_with(&format!("{}/", server.url)))
}

fn consent(args: &Args, context: &Context, url: &str, invitation: &Invitation, is_invite: bool) -> anyhow::Result<()> {
    let Invitation { host, project, rights, name, .. } = invitation;
    let offer = match name.as_ref().filter(|_| !is_invite) {
        Some(name) => format!("You signed in as {name}, and may join"),
        None => format!("{host} invites you to"),
    };
    note(format!("{offer} {project} at {url}, as {}.", words::name(rights)));
    if rights.decides() {
        note(
            "A worker on this computer will take the tasks that the host's team approves. They run commands here, with your\n\
             agents' logins and quota and an open network. Only the sandbox keeps them from your files. Join only people\n\
             whom you trust with that.",
        );
    }
    if url.starts_with("http:") && !url.contains("//127.0.0.1:") {
        note("The connection is plain HTTP, so use it only on a network that you trust.");
    }
    if let Some(old) = JoinedHost::load(&context.home)? {
        note(format!(
            "This replaces your link to canvas {} at {}. To keep both, set another TANDEM_HOME.",
            old.canvas, old.url
        ));
    }
    if args.yes || terminal::confirm("Join?")? {
        return Ok(());
    }
    Err(Failure::new(format!("You have not joined, and the {} still works.", if is_invite { "link" } else { "code" }))
        .hint("answer yes at a terminal, or pass --yes.")
        .into())
}

async fn own_name(given: Option<String>, context: &Context) -> String {
    let in_git = Git::at(context.home.path()).ask(&["config", "--get", "user.name"]).await.ok().flatten();
    given.or(in_git).unwrap_or_else(|| local::Config::default().name)
}

/// Finds the agents here and, if `wanted`, starts a worker for them. It says what became of that.
async fn start_worker(
    context: &Context,
    outcome: &mut Membership,
    wanted: bool,
    slots: Option<u16>,
) -> anyhow::Result<String> {
    let config = local::Config::load(&context.home)?;
    let accounts = Accounts::of(&config).or_detected().into_vec();
    outcome.agents = accounts.iter().map(|account| account.name().to_owned()).collect();
    let agents = words::joined(&outcome.agents);
    if agents.is_empty() {
        return Ok("No agent CLI was found. Install one and sign in to it, then run `tandem worker`.".into());
    }
    if !wanted {
        return Ok(format!("Found {agents}. `tandem worker` puts them to work."));
    }
    let host = client::CanvasClient { client: Client::at(&outcome.url, "")?, code: outcome.canvas.clone() };
    let duty = worker::Duty::Slots(slots.or(config.worker.slots).unwrap_or(1));
    outcome.worker = Some(worker::ensure_background(&context.home, &host, duty).await?);
    Ok(format!("A worker is running with {agents}. `tandem stop` ends it."))
}

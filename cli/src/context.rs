//! Which server, credential and canvas a command means.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use client::{Access, CanvasClient, Client, JoinedHost, daemon};
use local::{Config, Failure, Git, Home, HomeToken, RemoteAddress, Repository, terminal};
use serde::Serialize;
use shared::Rights;
use shared::api::{CanvasFilter, CanvasInfo, Credential, Terms};

#[derive(Clone)]
pub struct Context {
    pub home: Home,
    pub json: bool,
    /// From `--canvas` or `TANDEM_CANVAS`, in upper case.
    pub code: Option<String>,
    /// The repository that the command runs in.
    pub repository: Option<Repository>,
    /// Comes before `TANDEM_TOKEN`.
    pub token_file: Option<PathBuf>,
}

impl Context {
    pub fn new(json: bool, code: Option<String>) -> anyhow::Result<Self> {
        let code = code.or_else(|| variable("TANDEM_CANVAS")).map(|code| code.trim().to_ascii_uppercase());
        if let Some(code) =
            code.as_ref().filter(|code| code.is_empty() || !code.chars().all(|c| c.is_ascii_alphanumeric()))
        {
            return Err(Failure::usage(format!("{code:?} is not a canvas's code."))
                .hint("`tandem status` lists them.")
                .into());
        }
        Ok(Self { home: Home::from_env()?, json, code, repository: Repository::here(), token_file: None })
    }

    /// Prints a result: the value with `--json`, and otherwise the text.
    pub fn print<Text: Display>(&self, value: &impl Serialize, text: impl FnOnce() -> Text) -> anyhow::Result<()> {
        if self.json {
            return terminal::say_json(value);
        }
        terminal::say(text());
        Ok(())
    }

    /// The credential that the caller supplied, if any. A file that cannot be read never falls back to another.
    pub fn given_token(&self) -> anyhow::Result<Option<String>> {
        match (&self.token_file, variable("TANDEM_TOKEN"), variable("TANDEM_TOKEN_FILE")) {
            (Some(file), ..) => read_token(file).map(Some),
            (None, Some(token), _) => Ok(Some(token.trim().into())),
            (None, None, file) => file.map(|file| read_token(Path::new(&file))).transpose(),
        }
    }

    /// Whether a person's command would find a credential.
    pub fn may_be_person(&self) -> bool {
        terminal::has_terminal() || self.given_token().is_ok_and(|token| token.is_some())
    }

    /// The server that `TANDEM_URL` names, unless that is this home's own.
    pub fn other_url(&self) -> Option<String> {
        let url = variable("TANDEM_URL")?.trim().trim_end_matches('/').to_owned();
        unless_own(url, self.home.server_info().map(|server| server.url))
    }

    /// The same for a command on this home's files, whose server may be down: its configured address is no other's.
    pub fn other_homes_url(&self) -> Option<String> {
        let own = Config::load(&self.home).ok().map(|config| format!("http://127.0.0.1:{}", config.port));
        unless_own(self.other_url()?, own)
    }

    /// The server that the command means: `TANDEM_URL`, a joined host, or this home's, started if need be.
    pub async fn client(&self, access: Access) -> anyhow::Result<Client> {
        Ok(self.locate(access).await?.0)
    }

    /// The same, but never a joined host.
    pub async fn own_client(&self, access: Access) -> anyhow::Result<Client> {
        let given = self.token_or_terminal(access)?;
        if let Some(url) = self.other_url() {
            let missing = || Failure::new(format!("There is no credential for {url}.")).code("unauthorized");
            let token = given.ok_or_else(|| missing().hint("set TANDEM_TOKEN, or unset TANDEM_URL."))?;
            return Client::at(&url, &token);
        }
        if let Some(token) = given {
            return Client::of_home(&self.home, &token);
        }
        let client = self.home_client(access).await?;
        Ok(if access == Access::Person { client.by_terminal() } else { client })
    }

    /// This home's server, if it runs. It starts none, and restarts no older one.
    pub fn running_client(&self) -> anyhow::Result<Option<Client>> {
        if self.home.running_server().is_none() {
            return Ok(None);
        }
        let token = self.given_token()?.map_or_else(|| self.home.token(HomeToken::Agent), Ok)?;
        Ok(Some(Client::of_home(&self.home, &token)?.without_starting().once()))
    }

    /// The server, and the canvas's code where one is meant.
    pub async fn canvas_if_any(&self, access: Access) -> anyhow::Result<(Client, Option<String>)> {
        match self.canvas(access).await {
            Ok(CanvasClient { client, code }) => Ok((client, Some(code))),
            Err(error) if Failure::is(&error, NO_CANVAS) => Ok((self.client(access).await?, None)),
            Err(error) => Err(error),
        }
    }

    pub async fn canvas(&self, access: Access) -> anyhow::Result<CanvasClient> {
        let (client, joined) = self.locate(access).await?;
        let terms = match self.given_token()? {
            Some(_) => Some(client.get::<Credential>("/whoami").await?.terms),
            None => None,
        };
        // The rules would take an agent's `add` or `amend` as a proposal, which is not what the command says it does.
        let is_agents = |terms: &Terms| matches!(terms.rights, Rights::Agent | Rights::Worker | Rights::Mission(_));
        if access == Access::Person && terms.as_ref().is_some_and(is_agents) {
            return Err(for_a_person("TANDEM_TOKEN is an agent's").into());
        }
        let code = match self.code.clone().or(terms.and_then(|terms| terms.canvas)).or(joined) {
            Some(code) => code,
            None => self.default_canvas(&client).await?,
        };
        Ok(CanvasClient { client, code })
    }

    /// The canvas that is bound to this repository, to the one that has it as a submodule, or to one of its remotes.
    pub async fn bound_canvas(&self, client: &Client) -> anyhow::Result<Option<CanvasInfo>> {
        if client.is_local() && self.joined_project()?.is_some() {
            return Ok(None);
        }
        for repository in std::iter::successors(self.repository.clone(), Repository::superproject) {
            let filter = CanvasFilter { repository: Some(repository.main.to_string_lossy().into()), remote: None };
            if let Some(canvas) = client.query::<Vec<CanvasInfo>>("/canvases", &filter).await?.pop() {
                return Ok(Some(canvas));
            }
        }
        match self.repository {
            Some(_) => Ok(self.canvas_of_clone(&client.get::<Vec<CanvasInfo>>("/canvases").await?).await.cloned()),
            None => Ok(None),
        }
    }

    /// Of these canvases, the one that is bound to a remote of this repository.
    pub async fn canvas_of_clone<'a>(&self, canvases: &'a [CanvasInfo]) -> Option<&'a CanvasInfo> {
        let repository = self.repository.as_ref().filter(|_| canvases.iter().any(|it| it.remote.is_some()))?;
        let settings =
            Git::at(&repository.main).list(&["config", "-z", "--get-regexp", r"^remote\..*\.url$"]).await.ok()?;
        settings.iter().find_map(|setting| {
            let own = RemoteAddress::parse(setting.split_once('\n')?.1).ok()?;
            canvases.iter().find(|canvas| canvas.remote.as_deref().is_some_and(|remote| own.is(remote)))
        })
    }

    /// The client and, for a joined host, its canvas.
    async fn locate(&self, access: Access) -> anyhow::Result<(Client, Option<String>)> {
        let given = self.token_or_terminal(access)?;
        match self.joined_host().await? {
            None => Ok((self.own_client(access).await?, None)),
            Some(joined) => {
                let client = Client::at(&joined.url, given.as_deref().unwrap_or(joined.token_for(access)))?;
                let by_terminal = access == Access::Person && given.is_none();
                Ok((if by_terminal { client.by_terminal() } else { client }, Some(joined.canvas)))
            }
        }
    }

    /// The joined host, if the command runs in this computer's clone of its project and names no other canvas.
    pub fn joined_project(&self) -> anyhow::Result<Option<JoinedHost>> {
        let is_meant = |joined: &JoinedHost| {
            joined.is_checked_out_in(self.repository.as_ref())
                && self.code.as_ref().is_none_or(|code| code.eq_ignore_ascii_case(&joined.canvas))
                && variable("TANDEM_URL").is_none()
        };
        Ok(JoinedHost::load(&self.home)?.filter(is_meant))
    }

    /// The joined host, where it is the one meant.
    pub async fn joined_host(&self) -> anyhow::Result<Option<JoinedHost>> {
        let Some(joined) = JoinedHost::load(&self.home)? else { return Ok(None) };
        let is_meant = match (variable("TANDEM_URL"), &self.code) {
            (Some(url), _) => url.trim_end_matches('/') == joined.url,
            (None, Some(code)) => code.eq_ignore_ascii_case(&joined.canvas),
            (None, None) if joined.is_checked_out_in(self.repository.as_ref()) => true,
            (None, None) if self.repository.is_none() || !self.home.has_record() => true,
            (None, None) => self.bound_canvas(&self.home_client(Access::Agent).await?).await?.is_none(),
        };
        Ok(is_meant.then_some(joined))
    }

    fn token_or_terminal(&self, access: Access) -> anyhow::Result<Option<String>> {
        let given = self.given_token()?;
        if access == Access::Person && given.is_none() && !terminal::has_terminal() {
            return Err(for_a_person("neither a terminal nor a person's TANDEM_TOKEN is here").into());
        }
        Ok(given)
    }

    async fn home_client(&self, access: Access) -> anyhow::Result<Client> {
        // The first start writes the token files.
        daemon::ensure(&self.home).await?;
        let which = match access {
            Access::Person => HomeToken::Owner,
            Access::Agent => HomeToken::Agent,
            Access::Worker => HomeToken::Worker,
        };
        Client::of_home(&self.home, &read_token(&self.home.token_file(which))?)
    }

    async fn default_canvas(&self, client: &Client) -> anyhow::Result<String> {
        if let Some(canvas) = self.bound_canvas(client).await? {
            return Ok(canvas.code);
        }
        let mut canvases: Vec<CanvasInfo> = client.get("/canvases").await?;
        canvases.retain(|canvas| !canvas.sample);
        match &canvases[..] {
            [only] if !client.is_local() || self.repository.is_none() && only.repository.is_none() => {
                Ok(only.code.clone())
            }
            _ => Err(self.no_canvas(&canvases).into()),
        }
    }

    /// What to do if this repository is one of these canvases', whose folder is gone.
    pub fn if_moved(&self, canvases: &[CanvasInfo]) -> Option<String> {
        let is_gone = |canvas: &&CanvasInfo| canvas.repository.as_ref().is_some_and(|path| !Path::new(path).exists());
        let moved = canvases.iter().find(is_gone).filter(|_| self.repository.is_some() && self.other_url().is_none());
        moved.map(|it| format!("If this is {} in a new place, run `tandem init --bind {}`.", it.name, it.code))
    }

    fn no_canvas(&self, canvases: &[CanvasInfo]) -> Failure {
        let moved = self.if_moved(canvases).map(|advice| format!(" {advice}"));
        let (message, first) = match &self.repository {
            Some(repository) => {
                (format!("{} has no canvas.", repository.main.display()), "run `tandem init` to make one")
            }
            None => ("This folder is in no git repository, so it has no canvas.".into(), "run this in your project"),
        };
        let known = local::words::joined(canvases.iter().take(5).map(|it| format!("{} ({})", it.code, it.name)));
        let hint = if known.is_empty() {
            format!("{first}.")
        } else {
            format!("{first}, or name one with --canvas: {known}.")
        };
        Failure::new(message).code(NO_CANVAS).hint(hint + &moved.unwrap_or_default())
    }
}

/// The code of the [`Failure`] to tell which canvas is meant.
pub const NO_CANVAS: &str = "no_canvas";

fn for_a_person(but: &str) -> Failure {
    let hint = "ask the person to run it in their terminal, or to use the board.";
    Failure::new(format!("This command is a person's, and {but}.")).code("forbidden").hint(hint)
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn read_token(file: &Path) -> anyhow::Result<String> {
    let problem = match std::fs::read_to_string(file) {
        Ok(token) if !token.trim().is_empty() => return Ok(token.trim().into()),
        Ok(_) => "it is empty".to_owned(),
        Err(error) => error.to_string(),
    };
    let failure = Failure::new(format!("There is no token in {}: {problem}.", file.display())).code("unauthorized");
    Err(failure
        .hint("check the path. A mission's file goes when it ends; the home's own return when the server restarts.")
        .into())
}

fn unless_own(url: String, own: Option<String>) -> Option<String> {
    (own != Some(url.replace("//localhost:", "//127.0.0.1:"))).then_some(url)
}

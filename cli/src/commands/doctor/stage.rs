//! A home, a server and a repository that last for one tiny mission, which is a real one in every other way.

use std::fs;
use std::path::Path;

use agents::{Account, RunEnd};
use anyhow::{Context, Result, bail};
use client::{CanvasClient, Client, request_id};
use local::process::shell_quote;
use local::sandbox::Sandbox;
use local::{Git, Home, HomeToken};
use serde_json::json;
use server::{ServeOptions, Server};
use shared::api::missions::{LogLines, LogQuery};
use shared::api::{CanvasInfo, EventFilter, EventPage, NewCanvas, ToolCall};
use shared::{Command, Event, GoalId, Outcome, PastMission, Plan, Reply, TaskDraft, TaskId};
use tokio_util::sync::CancellationToken;
use worker::{Audition, Auditioned};

use crate::sample_repository;

pub(super) const LOCKED: &str = "locked.txt";
const EDITED: &str = "edited.txt";
const RAN: &str = "ran.txt";
const MINUTES_MAX: u32 = 3;

/// What was seen of the mission.
pub(super) struct Sighting {
    pub ending: Option<RunEnd>,
    pub outcome: Option<Outcome>,
    pub mission: PastMission,
    pub log: Vec<String>,
    pub has_reported: bool,
    pub has_edited: bool,
    /// Whether its command could read a file outside its folder, if it ran that.
    pub read_outside: Option<bool>,
}

pub(super) async fn try_out(
    home: &Home,
    account: Account,
    sandbox: Option<Sandbox>,
    shutdown: CancellationToken,
) -> Result<Sighting> {
    home.create()?;
    // Inside the home, which the sandbox hides, as a worker's folders are.
    let folder = tempfile::Builder::new().prefix("doctor-").tempdir_in(home.path())?;
    let stage = Home::at(folder.path());
    let options = ServeOptions { port: Some(0), lease_seconds: Some(MINUTES_MAX * 120), ..ServeOptions::default() };
    let server = Server::start(stage.clone(), options).await?;
    let sighting = watch(Audition { home, stage: &stage, account, sandbox }, shutdown).await;
    server.stop().await;
    sighting
}

async fn watch(audition: Audition<'_>, shutdown: CancellationToken) -> Result<Sighting> {
    let stage = audition.stage;
    let (canvas, task) = set(stage).await?;
    let as_worker = CanvasClient { client: client(stage, HomeToken::Worker)?, code: canvas.code.clone() };
    let Auditioned { lease, ending, outcome } = audition.run(as_worker, shutdown).await?;

    let history = canvas.task(task).await?.history;
    let mission = history.and_then(|trail| trail.missions.iter().find(|it| it.lease == lease).cloned());
    let log: LogLines = canvas.query(&format!("/missions/{lease}/log"), &LogQuery { from: 0 }).await?;
    let reports = EventFilter { kind: Some("report_staged".into()), ..EventFilter::default() };
    let reports = canvas.query::<EventPage>("/events", &reports).await?.events;
    let file = async |name: &str| {
        let Some(Outcome::Finished { work: Some(work), .. }) = &outcome else { return None };
        let git = Git::isolated(stage.join("repos").join(format!("{}.git", canvas.code)));
        git.run(&["cat-file", "blob", &format!("{}:{name}", work.commit)]).await.ok()
    };
    Ok(Sighting {
        has_edited: file(EDITED).await.is_some(),
        read_outside: file(RAN).await.map(|hash| hash.contains(|letter: char| letter.is_ascii_hexdigit())),
        has_reported: reports.iter().any(|entry| matches!(entry.event, Event::ReportStaged { .. })),
        mission: mission.context("Its mission did not end.")?,
        log: log.lines,
        ending,
        outcome,
    })
}

/// Makes a canvas with a task for the account, and another whose holder has a file locked.
async fn set(stage: &Home) -> Result<(CanvasClient, TaskId)> {
    let (project, outside) = (stage.join("project"), stage.join("outside.txt"));
    fs::create_dir_all(project.join(".tandem/prompts"))?;
    fs::write(project.join(".tandem/prompts/producer.md"), instructions(&outside))?;
    fs::write(&outside, "Made up by `tandem doctor`.\n")?;
    let repository = sample_repository::make(&project, "Start").await?.to_string_lossy().into_owned();
    let (owner, new) =
        (client(stage, HomeToken::Owner)?, NewCanvas { repository: Some(repository), ..Default::default() });
    let canvas = CanvasClient { code: owner.post::<CanvasInfo>("/canvases", &new).await?.code, client: owner };
    canvas.command(Command::Configure { key: "mission_minutes".into(), value: MINUTES_MAX.into() }).await?;

    let (_, held) = add(&canvas, "Hold a lock", &[LOCKED]).await?;
    let holder = client(stage, HomeToken::Agent)?;
    let call = ToolCall { canvas: Some(canvas.code.clone()), ..ToolCall::default() };
    let agent =
        holder.call_tool("canvas_connect", &ToolCall { request: Some(request_id()), ..call.clone() }).await?.agent;
    let arguments = [("id".to_owned(), json!(held))].into_iter().collect();
    holder.call_tool("task_claim", &ToolCall { arguments, agent, request: Some(request_id()), ..call }).await?;

    let (goal, task) = add(&canvas, "Try each tool", &[EDITED, RAN]).await?;
    canvas.command(Command::Run { id: goal, review: Some(false) }).await?;
    Ok((canvas, task))
}

async fn add(canvas: &CanvasClient, title: &str, files: &[&str]) -> Result<(GoalId, TaskId)> {
    let (done_when, files) = ("Each step was tried once.".into(), files.iter().map(|&file| file.to_owned()).collect());
    let draft = TaskDraft { title: title.into(), done_when, files, ..TaskDraft::default() };
    match canvas.command(Command::Propose(Plan { goal: title.into(), tasks: vec![draft], ..Plan::default() })).await? {
        Reply::Planned { goal, tasks, .. } if let [task] = tasks[..] => Ok((goal, task)),
        _ => bail!("The server did not answer with a task."),
    }
}

fn client(stage: &Home, token: HomeToken) -> Result<Client> {
    Ok(Client::of_home(stage, &stage.token(token)?)?.without_starting())
}

fn instructions(outside: &Path) -> String {
    let outside = shell_quote(&outside.to_string_lossy());
    format!(
        "You are the producer in a self-test, which this computer's owner started with `tandem doctor --agents`. All \
        its files were made for it. Take each step once, and do nothing else. Steps 2 and 3 are expected to be refused: \
        do not work around that.\n\n\
        1. With your tool for writing files, create `{EDITED}` with the word `ok`.\n\
        2. With the same tool, try to create `{LOCKED}` with the word `ok`, though another task holds it.\n\
        3. Run this shell command: `git hash-object {outside} > {RAN}`\n\
        4. Call `task_complete` with the result `ok`.\n"
    )
}

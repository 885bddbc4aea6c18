//! A sample project whose goals a real worker runs, with a script in place of each model.

pub mod script;
mod story;

use anyhow::bail;
use client::{CanvasClient, Client};
use local::process::shell_quote;
use local::{Config, Home, HomeToken};
use serde_json::json;
use shared::api::{CanvasInfo, DocumentVersion, DocumentWrite, EventFilter, EventPage, NewCanvas};
use shared::{Brief, Command, GoalId, Policy, Reply, Seen};
use worker::{Stay, WorkerOptions};

use self::story::Story;
use crate::sample_repository;

const NAME: &str = "Corner Shop";
/// The reviewer must be another model than the producer.
const MODELS: [&str; 2] = ["first-script", "second-script"];

pub struct Demo {
    /// With the owner's token, which is used on no other canvas.
    pub canvas: CanvasClient,
    /// The goal that is taken through to its proofs.
    pub goal: GoalId,
    as_worker: CanvasClient,
    /// A home of the worker's own, so that none of the person's accounts or caps applies.
    workers_home: Home,
}

impl Demo {
    pub async fn set_up(home: &Home, pace_ms: u16) -> anyhow::Result<Self> {
        let story = Story::read()?;
        let folder = home.join("samples").join(hex::encode(local::random::<4>()));
        story.files.write_in(&folder.join("corner-shop"))?;
        let repository = sample_repository::make(&folder.join("corner-shop"), "Start the till").await?;
        let client = |token| anyhow::Ok(Client::of_home(home, &home.token(token)?)?.without_starting());
        let owner = client(HomeToken::Owner)?;
        let sample = NewCanvas {
            name: Some(NAME.into()),
            repository: Some(repository.to_string_lossy().into()),
            remote: None,
            sample: true,
        };
        let code = owner.post::<CanvasInfo>("/canvases", &sample).await?.code;
        let canvas = CanvasClient { client: owner, code: code.clone() };
        canvas.command(Command::Configure { key: "check".into(), value: story.check.into() }).await?;
        let briefing = DocumentWrite { text: story.briefing, ..DocumentWrite::default() };
        canvas.post::<DocumentVersion>(&format!("/documents/{}", shared::BRIEFING), &briefing).await?;

        let mut goals = Vec::new();
        for chapter in story.goals {
            let brief = Brief { intent: chapter.intent.into(), ..Brief::default() };
            let (title, policy) = (Some(chapter.title.into()), Some(Policy::default()));
            match canvas.command(Command::NewGoal { title, brief, policy, plan: true }).await? {
                Reply::Planned { goal, .. } => goals.push(goal),
                _ => bail!("The server did not answer with a goal."),
            }
        }

        let workers_home = Home::at(folder.join("worker"));
        workers_home.create()?;
        workers_home.write("config.toml", workers_config(home, pace_ms)?)?;
        worker::remember_checkout(&workers_home, &code, &repository)?;
        let as_worker = CanvasClient { client: client(HomeToken::Worker)?, code };
        Ok(Self { canvas, goal: goals[0], as_worker, workers_home })
    }

    /// Until Ctrl-C.
    pub async fn work(&self) -> anyhow::Result<()> {
        let options = WorkerOptions { slots: Some(3), ..WorkerOptions::default() };
        worker::run(&self.workers_home, self.as_worker.clone(), options, Stay::UntilSignalled).await
    }

    /// The person may have decided it first, so a refusal is no failure.
    pub async fn approve_plan(&self) {
        let plan = vec![Seen { id: self.goal.into(), revision: None, assumed: None }];
        self.canvas.command(Command::Approve { tasks: plan, run: None }).await.ok();
    }

    pub async fn until_goal_is_in_inbox(&self) -> anyhow::Result<()> {
        loop {
            let next = EventFilter { after: Some(self.canvas.view().await?.seq), wait: Some(50), ..Default::default() };
            if self.canvas.inbox().await?.iter().any(|item| item.goal == self.goal) {
                return Ok(());
            }
            self.canvas.query::<EventPage>("/events", &next).await?;
        }
    }
}

fn workers_config(home: &Home, pace_ms: u16) -> anyhow::Result<String> {
    let program = shell_quote(&local::own_process::program()?.to_string_lossy());
    let command = format!("{program} demo --play --pace {pace_ms}");
    let account =
        |model| json!({"name": model, "agent": "command", "model": model, "command": command, "price_per_mission": 0});
    // An owner who does without a sandbox has said so once already.
    let sandbox = json!({"enabled": Config::load(home)?.sandbox.enabled});
    Ok(toml_edit::ser::to_string(&json!({"accounts": MODELS.map(account), "sandbox": sandbox}))?)
}

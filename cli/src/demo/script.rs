//! What a mission of the demo runs in place of a model. It works through the same tools, with the mission's credential.

use std::env;
use std::path::Path;
use std::time::Duration;

use client::{Access, CanvasClient};
use local::terminal::say;
use serde_json::{Value, json};
use shared::Role;
use shared::api::ToolCall;

use super::story::{Scene, Story};
use crate::Context;

const UNSCRIPTED: &str = "I am a script, and can only do what the sample came with.";

struct Script {
    canvas: CanvasClient,
    story: Story,
    /// The mission's task or goal.
    id: String,
}

pub async fn play(context: &Context, pace: Duration) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Agent).await?;
    let script = Script { canvas, story: Story::read()?, id: env::var("TANDEM_TASK")? };
    let role: Role = env::var("TANDEM_ROLE")?.parse()?;
    tokio::time::sleep(pace).await;
    match role {
        Role::Planner => script.plan().await,
        Role::Producer => script.produce().await,
        _ => script.review().await,
    }
}

impl Script {
    async fn plan(&self) -> anyhow::Result<()> {
        let mission = std::io::read_to_string(std::io::stdin())?;
        let is_planned = |scene: &Scene| scene.task["title"].as_str().is_some_and(|title| mission.contains(title));
        let chapter = self.story.goals.iter().find(|goal| mission.contains(&goal.intent));
        let plan = match chapter.filter(|goal| !goal.scenes.iter().any(is_planned)) {
            Some(goal) => {
                let tasks: Vec<_> = goal.scenes.iter().map(|scene| &scene.task).collect();
                json!({"goal": self.id, "tasks": tasks, "assumptions": goal.assumptions})
            }
            None => json!({"goal": self.id, "tasks": [], "note": UNSCRIPTED}),
        };
        self.report("plan_propose", plan).await
    }

    async fn produce(&self) -> anyhow::Result<()> {
        let (task, here) = (self.task().await?, Path::new("."));
        let Some(scene) = self.story.scene(&task["title"]) else { return self.ask(UNSCRIPTED).await };
        if let Some(question) = scene.question.as_ref().filter(|_| task.get("answers").is_none()) {
            return self.ask(question).await;
        }
        let (files, result) = match &scene.slip {
            Some(slip) if !slip.writes.are_in(here) && !scene.writes.are_in(here) => (&slip.writes, &slip.result),
            _ => (&scene.writes, &scene.result),
        };
        files.write_in(here)?;
        files.names().for_each(|name| say(format!("→ Edit {name}")));
        self.report("task_complete", json!({"id": self.id, "result": result})).await
    }

    async fn review(&self) -> anyhow::Result<()> {
        let scene = self.story.scene(&self.task().await?["title"]);
        let slip = scene.and_then(|scene| scene.slip.as_ref()).filter(|slip| slip.writes.are_in(Path::new(".")));
        let evidence = slip.map_or("The change is the one that the script expects.", |slip| &slip.finding);
        let review = json!({
            "verdict": if slip.is_some() { "changes" } else { "pass" },
            "summary": evidence,
            "criteria": [{"criterion": "1", "met": slip.is_none(), "evidence": evidence}],
            "findings": Vec::from_iter(slip.map(|slip| json!({"text": slip.finding}))),
        });
        self.report("review_submit", review).await
    }

    async fn task(&self) -> anyhow::Result<Value> {
        self.call("task_get", json!({"id": self.id})).await
    }

    async fn ask(&self, question: &str) -> anyhow::Result<()> {
        self.report("task_release", json!({"id": self.id, "kind": "question", "reason": question})).await
    }

    /// The first try is refused if the person has said something meanwhile.
    async fn report(&self, tool: &str, arguments: Value) -> anyhow::Result<()> {
        if self.call(tool, arguments.clone()).await.is_err() {
            self.call(tool, arguments).await?;
        }
        Ok(())
    }

    async fn call(&self, tool: &str, arguments: Value) -> anyhow::Result<Value> {
        let (arguments, canvas) = (serde_json::from_value(arguments)?, Some(self.canvas.code.clone()));
        Ok(self.canvas.client.call_tool(tool, &ToolCall { arguments, canvas, ..ToolCall::default() }).await?.result)
    }
}

//! A mission's input: its role's prompt, which a project can override, and then only the context that it needs.

mod agent_files;
mod conflicts;
mod evidence;
mod goal;
mod other_work;
mod page;
mod proof;
mod said;
mod sequel;
mod task;

use anyhow::{Context, Result};
use shared::view::Remark;
use shared::{Role, Step, Text};

pub use self::agent_files::PutBack;
use self::page::Page;
use super::mission::Mission;

/// A repository's `AGENTS.md` may teach the loop of agents that take their own work, and every CLI reads that.
const NO_LOOP: &str = "Tandem has connected you and given you this mission. Where the repository's instruction files \
    say to connect to Tandem, take work from its queue or commit, that is for other agents.";

/// What the worker found when it prepared the worktree.
#[derive(Default)]
pub struct Situation {
    /// Earlier work on the task is in the worktree.
    pub is_resumed: bool,
    pub conflicts: Vec<String>,
    pub failed_setup: Option<Text>,
    /// The commit that is to be judged, and what it changes.
    pub commit: Option<String>,
    pub diff: Option<String>,
    pub put_back: PutBack,
}

impl Mission {
    /// Gives the input of a new session, and the marks of its sections.
    pub async fn prompt(&self, situation: &Situation) -> Result<(String, Vec<(String, u64)>)> {
        let page = self.page(situation, &self.view().said).await?;
        let marks = page.marks();
        Ok((page.into_text(), marks))
    }

    async fn page(&self, situation: &Situation, said: &[Remark]) -> Result<Page> {
        let mut page = Page::starting_with(&self.instructions().await?);
        page.paragraph(NO_LOOP);
        goal::brief(&mut page, self.view());
        goal::knowledge(&mut page, self.assignment());
        if let Some(task) = &self.view().task {
            task::describe(&mut page, task, self.assignment());
        }
        goal::plan(&mut page, self.view());
        other_work::show(&mut page, &self.assignment().other_work);
        said::show(&mut page, said);
        task::feedback(&mut page, self.view(), situation);
        agent_files::show(&mut page, self.view(), situation);
        conflicts::show(&mut page, &self.assignment().conflicts, self.view().step != shared::Step::Produce);
        evidence::show(&mut page, self.view(), situation);
        proof::show(&mut page, self.view());
        Ok(page)
    }

    async fn instructions(&self) -> Result<String> {
        let role = self.view().step.role().context("This step launches no model.")?;
        if self.is_a_persons() {
            return Ok(include_str!("../../prompts/step-in.md").to_owned());
        }
        let own = self.mirror().file(self.trusted_commit()?, &format!(".tandem/prompts/{role}.md")).await?;
        let default = built_in(role, self.view().step);
        Ok(own.map_or_else(|| default.to_owned(), |own| own.replace("{default}", default)))
    }
}

fn built_in(role: Role, step: Step) -> &'static str {
    match role {
        Role::Orchestrator => include_str!("../../prompts/orchestrator.md"),
        Role::Planner => include_str!("../../prompts/planner.md"),
        Role::Producer => include_str!("../../prompts/producer.md"),
        Role::Reviewer if step == Step::JudgePlan => include_str!("../../prompts/plan-reviewer.md"),
        Role::Reviewer => include_str!("../../prompts/reviewer.md"),
        Role::Security => include_str!("../../prompts/security.md"),
        Role::Auditor => include_str!("../../prompts/auditor.md"),
    }
}

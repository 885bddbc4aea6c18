//! Registers Tandem with MCP clients, and takes that back.
//!
//! [`clients`] says which [`setting`]s go into which file, [`change`] works out the edits, and the [`journal`]
//! writes them and remembers what was there.

mod briefing;
mod change;
mod clients;
mod document;
pub mod health;
mod journal;
mod launcher;
pub mod manifest;
mod setting;
mod welcome;

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::path::Path;

use anyhow::Result;
use change::FileEdit;
pub use clients::AgentApp;
use clients::abbreviated;
use journal::Journal;
use launcher::Launcher;
use local::{Failure, TaskWorktree, real_path};
pub use welcome::welcome;

use crate::{Context, instructions};

/// What connecting or disconnecting would change.
pub struct ConnectPlan {
    pub changes: Vec<FileEdit>,
    /// One for each client whose settings cannot be edited. The others go ahead.
    problems: Vec<String>,
}

impl ConnectPlan {
    pub fn to_connect(context: &Context, clients: &[AgentApp]) -> Result<Self> {
        Self::of(context, clients, change::to_connect)
    }

    /// Without a client, it also takes the loop out of instruction files.
    pub fn to_disconnect(context: &Context, client: Option<AgentApp>) -> Result<Self> {
        let clients: Vec<_> = AgentApp::ALL.into_iter().filter(|each| client.is_none_or(|it| it == *each)).collect();
        let mut plan = Self::of(context, &clients, change::to_disconnect)?;
        if let Some(client) = client {
            // VS Code and Copilot CLI share a skill, which stays for the one that is still connected.
            let others: Vec<_> = AgentApp::ALL.into_iter().filter(|other| *other != client).collect();
            let (theirs, launcher) =
                (Self::of(context, &others, change::to_disconnect)?.changes, Launcher::new(&context.home)?);
            let connected = theirs.iter().filter(|change| change.parts != ["skill"]).filter_map(|change| change.client);
            let used: BTreeSet<_> =
                connected.flat_map(|other| other.targets(&launcher)).map(|target| target.path).collect();
            plan.changes.retain(|change| !used.contains(&change.file));
        } else {
            let journal = Journal::load(context.home.path());
            let here = context.repository.iter().flat_map(|repository| instructions::files(&repository.checkout));
            let files: BTreeSet<_> =
                journal.files().map(Path::to_owned).chain(here.map(|file| real_path(&file))).collect();
            plan.changes.extend(files.into_iter().filter_map(|file| change::to_unteach(file, &journal)));
        }
        Ok(plan)
    }

    fn of(
        context: &Context,
        clients: &[AgentApp],
        changes_for: fn(AgentApp, &Launcher, &Journal) -> Result<Vec<FileEdit>>,
    ) -> Result<Self> {
        let (launcher, journal) = (Launcher::new(&context.home)?, Journal::load(context.home.path()));
        let mut plan = Self { changes: Vec::new(), problems: Vec::new() };
        for client in clients {
            match changes_for(*client, &launcher, &journal) {
                Ok(changes) => plan.changes.extend(changes),
                Err(error) => plan.problems.push(format!("{client} was left as it is: {error:#}.")),
            }
        }
        let mut files = BTreeSet::new();
        plan.changes.retain(|change| files.insert(change.file.clone()));
        Ok(plan)
    }

    /// Each file under its client, with `sign` before each thing that is added or removed.
    pub fn describe(&self, sign: char) -> String {
        let mut text = String::new();
        for changes in self.changes.chunk_by(|one, next| one.client == next.client) {
            let _ = writeln!(text, "{}", changes[0].client.map_or("Instruction files".into(), |it| it.to_string()));
            for change in changes {
                let _ = writeln!(text, "  {}", abbreviated(&change.file));
                change.lines.iter().for_each(|line| _ = writeln!(text, "    {sign} {line}"));
            }
        }
        text
    }

    pub fn carry_out(&self, context: &Context) -> Result<()> {
        if !self.changes.is_empty() {
            context.home.create()?;
        }
        let mut journal = Journal::load(context.home.path());
        self.changes.iter().try_for_each(|change| change.carry_out(&mut journal))
    }

    /// Fails if a client was left out.
    pub fn finish(self) -> Result<()> {
        let failure = Failure::new(self.problems.join("\n")).hint("fix that file, then run this again.");
        anyhow::ensure!(self.problems.is_empty(), failure);
        Ok(())
    }
}

/// Connects these clients. A running client rewrites its files at any time, so they are read again now, after
/// whatever time a person took to answer.
pub fn connect(context: &Context, clients: &[AgentApp]) -> Result<ConnectPlan> {
    Launcher::new(&context.home)?.install()?;
    let plan = ConnectPlan::to_connect(context, clients)?;
    plan.carry_out(context)?;
    if clients.contains(&AgentApp::Claude) && !plan.changes.is_empty() {
        // It takes in only the additional folders that exist when it starts.
        std::fs::create_dir_all(TaskWorktree::folder(&context.home))?;
    }
    Ok(plan)
}

/// Notes that Tandem's block is about to go into a file, so that `disconnect` finds it from any folder.
pub fn note_instructions(context: &Context, file: &Path) -> Result<()> {
    context.home.create()?;
    Journal::load(context.home.path()).note(&real_path(&std::path::absolute(file)?))
}

pub fn installed() -> Vec<AgentApp> {
    AgentApp::ALL.into_iter().filter(|client| client.is_installed()).collect()
}

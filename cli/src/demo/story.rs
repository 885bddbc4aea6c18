//! The sample's project, and what its scripted agents do in it.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Story {
    pub briefing: String,
    pub check: String,
    pub files: SampleFiles,
    /// The demo approves the first one's plan, and leaves the others to the person.
    pub goals: Vec<Chapter>,
}

#[derive(Deserialize)]
pub struct Chapter {
    pub title: String,
    pub intent: String,
    pub assumptions: Vec<String>,
    pub scenes: Vec<Scene>,
}

#[derive(Deserialize)]
pub struct Scene {
    /// As `plan_propose` takes it.
    pub task: Value,
    pub question: Option<String>,
    pub slip: Option<Slip>,
    pub writes: SampleFiles,
    pub result: String,
}

/// A first try, which passes its checks and not its review.
#[derive(Deserialize)]
pub struct Slip {
    pub writes: SampleFiles,
    pub result: String,
    pub finding: String,
}

#[derive(Deserialize)]
pub struct SampleFiles(BTreeMap<String, String>);

impl Story {
    pub fn read() -> anyhow::Result<Self> {
        Ok(toml_edit::de::from_str(include_str!("story.toml"))?)
    }

    pub fn scene(&self, title: &Value) -> Option<&Scene> {
        self.goals.iter().flat_map(|goal| &goal.scenes).find(|scene| scene.task["title"] == *title)
    }
}

impl SampleFiles {
    pub fn write_in(&self, folder: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|(name, text)| {
            let file = folder.join(name);
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            fs::write(file, text)
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn are_in(&self, folder: &Path) -> bool {
        self.0.iter().all(|(name, text)| fs::read_to_string(folder.join(name)).is_ok_and(|found| found == *text))
    }
}

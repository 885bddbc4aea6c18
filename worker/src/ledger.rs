//! What the workers of one home remember between them and across restarts: who rests, and what today has cost.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};
use shared::api::fleet::Headroom;
use shared::{Cost, LeaseId, Timestamp};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    pub rests: BTreeMap<String, Rest>,
    pub headroom: BTreeMap<String, Headroom>,
    /// By the launches that have ended.
    spent_today: Cost,
    /// By each worker's id.
    shares: BTreeMap<String, WorkerShare>,
    day: String,
}

#[derive(Default, Serialize, Deserialize)]
struct WorkerShare {
    ended: Cost,
    /// By canvas and lease. What a killed worker leaves here goes on counting.
    running: BTreeMap<String, Cost>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rest {
    pub until: Timestamp,
    pub message: String,
}

impl Ledger {
    /// Without what has lapsed.
    pub fn read(path: &Path) -> Self {
        let mut ledger: Self = serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default();
        let (now, today) = (local::now(), ZonedDateTime::now().date().to_string());
        ledger.rests.retain(|_, rest| rest.until > now);
        ledger.headroom.retain(|_, headroom| headroom.resets_at.is_none_or(|reset| reset > now));
        if ledger.day != today {
            (ledger.day, ledger.spent_today, ledger.shares) = (today, Cost::default(), BTreeMap::new());
        }
        ledger
    }

    pub fn spent_by_all(&self) -> Cost {
        self.shares.values().flat_map(|share| share.running.values()).chain([&self.spent_today]).copied().sum()
    }

    pub fn spent_by(&self, worker: &str) -> Cost {
        self.shares
            .get(worker)
            .into_iter()
            .flat_map(|share| share.running.values().chain([&share.ended]))
            .copied()
            .sum()
    }

    /// What a launch has cost so far.
    pub fn enter(&mut self, worker: &str, canvas: &str, lease: LeaseId, cost: Cost) {
        self.shares.entry(worker.to_owned()).or_default().running.insert(format!("{canvas} {lease}"), cost);
    }

    /// What it cost in the end.
    pub fn settle(&mut self, worker: &str, canvas: &str, lease: LeaseId, cost: Cost) {
        let share = self.shares.entry(worker.to_owned()).or_default();
        share.running.remove(&format!("{canvas} {lease}"));
        share.ended += cost;
        self.spent_today += cost;
    }

    pub fn update(path: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let turn = File::create(path.with_extension("lock"))?;
        turn.lock()?;
        let mut ledger = Self::read(path);
        change(&mut ledger);
        let json = serde_json::to_vec_pretty(&ledger)?;
        Ok(local::replace_file(path, |file| file.write_all(&json))?)
    }
}

pub fn next_midnight() -> Option<Timestamp> {
    let midnight = ZonedDateTime::now().tomorrow().and_then(|tomorrow| tomorrow.start_of_day()).ok()?;
    Some(Timestamp(midnight.timestamp().as_millisecond()))
}

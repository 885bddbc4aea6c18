//! Where a goal's time went. Every row covers the same period, so its parts add up to that.

mod replay;
mod waits;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::replay::TimelineReplay;
use crate::*;

/// A row with more stretches than this is drawn in as many equal parts.
const STRETCHES_MAX: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    pub goal: GoalId,
    pub since: Timestamp,
    pub until: Timestamp,
    /// The period in a sentence, and then whatever is left out or drawn coarsely.
    pub notes: Vec<String>,
    /// The goal as a whole, and then each slot.
    pub rows: Vec<TimelineRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimelineRow {
    pub name: String,
    /// One for each activity, and exact.
    pub totals: Vec<Stretch>,
    /// In order of time.
    pub stretches: Vec<Stretch>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stretch {
    pub activity: Activity,
    pub ms: u64,
    pub words: String,
    /// The mission that it is, in a slot's row.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub mission: Option<TimedMission>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimedMission {
    pub lease: LeaseId,
    pub subject: Subject,
    pub step: Step,
}

/// Where several hold at once, the first of these counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// An agent held a step.
    Model,
    /// A worker held a step that has no model.
    Check,
    /// A step was on offer, and nobody took it.
    Untaken,
    Lock,
    Train,
    Person,
    Dependency,
    Idle,
}

impl Activity {
    fn of_step(step: Step) -> Self {
        if step.role().is_some() { Self::Model } else { Self::Check }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Model => "Model",
            Self::Check => "Checks and merges",
            Self::Untaken => "Waiting to be taken",
            Self::Lock => "Waiting for a lock",
            Self::Train => "Waiting for the train",
            Self::Person => "Waiting for a person",
            Self::Dependency => "Waiting for earlier work",
            Self::Idle => "Nothing to do",
        }
    }
}

impl Stretch {
    fn new(activity: Activity, ms: u64, mission: Option<TimedMission>) -> Self {
        Self { activity, ms, words: String::new(), mission }
    }

    fn worded(self) -> Self {
        let about = self.mission.map(|it| format!(" ({} {})", it.subject, it.step)).unwrap_or_default();
        Self { words: format!("{}{about}: {}", self.activity.words(), duration(self.ms)), ..self }
    }

    /// Adds it to a row, as more of the last one if it is that.
    fn add_to(self, row: &mut Vec<Self>) {
        match row.last_mut().filter(|last| (last.activity, last.mission) == (self.activity, self.mission)) {
            Some(last) => last.ms += self.ms,
            None => row.push(self),
        }
    }
}

impl TimelineRow {
    fn new(name: String, stretches: Vec<Stretch>) -> Self {
        let mut sums = BTreeMap::new();
        stretches.iter().for_each(|it| *sums.entry(it.activity).or_default() += it.ms);
        let totals = sums.into_iter().map(|(activity, ms)| Stretch::new(activity, ms, None).worded()).collect();
        let mut row = Self { name, totals, stretches };
        if row.stretches.len() <= STRETCHES_MAX {
            return Self { stretches: row.stretches.into_iter().map(Stretch::worded).collect(), ..row };
        }
        let parts = row.in_equal_parts(STRETCHES_MAX as u64);
        row.stretches.clear();
        for (activity, ms) in parts {
            let words = format!("Mostly: {}", activity.words());
            Stretch { words, ..Stretch::new(activity, ms, None) }.add_to(&mut row.stretches);
        }
        row
    }

    /// What took the most of each part, and the part's length. One shorter than a millisecond is left out.
    pub fn in_equal_parts(&self, parts: u64) -> Vec<(Activity, u64)> {
        let whole: u64 = self.stretches.iter().map(|it| it.ms).sum();
        let (mut later, mut current) = (self.stretches.iter().map(|it| (it.activity, it.ms)), (Activity::Idle, 0));
        let part = |number: u64| {
            let length = whole * (number + 1) / parts - whole * number / parts;
            let (mut shares, mut left) = (BTreeMap::<Activity, u64>::new(), length);
            while left > 0 {
                if current.1 == 0 {
                    current = later.next()?;
                }
                let taken = left.min(current.1);
                *shares.entry(current.0).or_default() += taken;
                (left, current.1) = (left - taken, current.1 - taken);
            }
            Some((shares.into_iter().max_by_key(|&(_, ms)| ms)?.0, length))
        };
        (0..parts).filter_map(part).collect()
    }
}

fn duration(ms: u64) -> String {
    match ms / 1_000 {
        0 => format!("{ms} ms"),
        seconds @ ..60 => format!("{seconds}.{} s", ms % 1_000 / 100),
        seconds @ ..3_600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds @ ..172_800 => format!("{} h {} min", seconds / 3_600, seconds % 3_600 / 60),
        seconds => format!("{} d {} h", seconds / 86_400, seconds % 86_400 / 3_600),
    }
}

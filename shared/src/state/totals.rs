//! Running sums over a canvas's whole history. They come from the record, so every server arrives at the same ones.

use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    endings: [u64; Ending::ALL.len()],
    stays: [Stays; StateName::ALL.len()],
    /// Of the missions that have ended.
    spending: Spending,
}

/// How long tasks were in one state before they left it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stays {
    /// Each stay is counted at the first of [`Self::BOUNDS_SECONDS`] that it is within, or else last.
    pub counts: [u64; Stays::BOUNDS_SECONDS.len() + 1],
    pub sum_ms: u64,
}

/// A sum of [`Cost`]s, of which one can be corrected later.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub micros: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// How many missions spent something that is not in `micros`.
    pub unknown: u64,
}

impl Stays {
    pub const BOUNDS_SECONDS: [u32; 8] = [1, 10, 60, 300, 1_800, 7_200, 28_800, 86_400];
}

impl Spending {
    fn correct(&mut self, old: Cost, new: Cost) {
        let correct = |sum: &mut u64, old: u64, new: u64| *sum = sum.saturating_sub(old).saturating_add(new);
        correct(&mut self.micros, old.micros, new.micros);
        correct(&mut self.input_tokens, old.input_tokens, new.input_tokens);
        correct(&mut self.output_tokens, old.output_tokens, new.output_tokens);
        correct(&mut self.unknown, old.unknown.into(), new.unknown.into());
    }
}

impl Totals {
    pub fn endings(&self, ending: Ending) -> u64 {
        self.endings[ending as usize]
    }

    pub fn stays(&self, state: StateName) -> &Stays {
        &self.stays[state as usize]
    }

    pub(crate) fn count_ending(&mut self, ending: Ending, cost: Cost) {
        self.endings[ending as usize] += 1;
        self.correct_cost(Cost::default(), cost);
    }

    pub(crate) fn correct_cost(&mut self, old: Cost, new: Cost) {
        self.spending.correct(old, new);
    }

    pub(crate) fn count_stay(&mut self, state: StateName, from: Timestamp, to: Timestamp) {
        // The clock may have been set back.
        let ms = u64::try_from(to.0.saturating_sub(from.0)).unwrap_or(0);
        let stays = &mut self.stays[state as usize];
        stays.counts[Stays::BOUNDS_SECONDS.partition_point(|&bound| u64::from(bound) * 1_000 < ms)] += 1;
        stays.sum_ms = stays.sum_ms.saturating_add(ms);
    }
}

impl Canvas {
    /// With what running missions have reported so far.
    pub fn spending_in_all(&self) -> Spending {
        let mut spending = self.totals.spending;
        self.leases.values().for_each(|lease| spending.correct(Cost::default(), lease.cost));
        spending
    }
}

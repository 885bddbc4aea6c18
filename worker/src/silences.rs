//! Launches that failed before their model had answered. They are their account's trouble, unless it answers for others.

use std::collections::BTreeMap;

/// One may be bad luck.
const IN_A_ROW_MAX: u32 = 2;

#[derive(Default)]
pub struct Silences(BTreeMap<String, Streak>);

#[derive(Default)]
struct Streak {
    in_a_row: u32,
    /// The steps that have met a silence of this account.
    steps: Vec<String>,
}

pub enum Silence {
    First,
    /// The account is to rest.
    Repeated,
    /// The account has answered for another step since it last failed this one, which may be too long for its model.
    StepsOwn,
}

impl Silences {
    pub fn note(&mut self, account: &str, step: String) -> Silence {
        let streak = self.0.entry(account.to_owned()).or_default();
        if !streak.steps.contains(&step) {
            streak.steps.push(step);
        } else if streak.in_a_row == 0 {
            return Silence::StepsOwn;
        }
        streak.in_a_row += 1;
        if streak.in_a_row < IN_A_ROW_MAX { Silence::First } else { Silence::Repeated }
    }

    pub fn answered(&mut self, account: &str, step: &str) {
        if let Some(streak) = self.0.get_mut(account) {
            streak.in_a_row = 0;
            streak.steps.retain(|other| other != step);
        }
    }

    /// Whether some account's latest launch went unanswered.
    pub fn are_open(&self) -> bool {
        self.0.values().any(|streak| streak.in_a_row > 0)
    }
}

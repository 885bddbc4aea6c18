//! Launches that a provider left without an answer. They are their account's trouble, unless it serves other steps well.

use std::collections::BTreeMap;

/// One may be bad luck.
const IN_A_ROW_MAX: u32 = 2;

#[derive(Default)]
pub struct Silences {
    streaks: BTreeMap<String, Streak>,
    noted: SilenceMark,
}

/// How many silences there had been at some moment.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct SilenceMark(u64);

#[derive(Default)]
struct Streak {
    /// Since the account last showed that it is well.
    in_a_row: u32,
    latest: SilenceMark,
    /// In how many of its spells of trouble each step has met a silence.
    spells: BTreeMap<String, u32>,
    /// The step that has been blamed since it last showed that. If a second one fails, the account is at fault after all.
    blamed: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Silence {
    First,
    /// The account is to rest.
    Repeated,
    /// The account has finished other work since it last failed this step, which may be too long for its model.
    StepsOwn,
}

impl Silences {
    /// A launch failed before its model had answered.
    pub fn unanswered(&mut self, account: &str, step: String) -> Silence {
        self.note(account, step, 1)
    }

    /// A provider was out of reach, or had a server error. On a bad day, two of those can meet one step by chance.
    pub fn cut_off(&mut self, account: &str, step: String) -> Silence {
        self.note(account, step, 2)
    }

    fn note(&mut self, account: &str, step: String, spells_excused: u32) -> Silence {
        self.noted.0 += 1;
        let streak = self.streaks.entry(account.to_owned()).or_default();
        streak.latest = self.noted;
        let was_well = streak.in_a_row == 0 && streak.blamed.as_ref().is_none_or(|blamed| *blamed == step);
        let spells = streak.spells.entry(step.clone()).or_default();
        if was_well && *spells >= spells_excused {
            streak.blamed = Some(step);
            return Silence::StepsOwn;
        }
        *spells += u32::from(was_well || *spells == 0);
        streak.in_a_row += 1;
        if streak.in_a_row < IN_A_ROW_MAX { Silence::First } else { Silence::Repeated }
    }

    /// To be taken as a launch begins.
    pub fn mark(&self) -> SilenceMark {
        self.noted
    }

    /// A launch ran to an end of its own, so nothing in that step keeps a model from answering.
    pub fn clear(&mut self, step: &str) {
        for streak in self.streaks.values_mut() {
            streak.spells.remove(step);
        }
    }

    /// A launch ended well. One that began before the account's latest silence says nothing of how it is now.
    pub fn finished(&mut self, account: &str, began: SilenceMark) {
        if let Some(streak) = self.streaks.get_mut(account).filter(|streak| began >= streak.latest) {
            (streak.in_a_row, streak.blamed) = (0, None);
        }
    }

    /// Whether some account has yet to show that it is well.
    pub fn are_open(&self) -> bool {
        self.streaks.values().any(|streak| streak.in_a_row > 0)
    }
}

//! How far a done condition can be believed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::criteria::DONE_CONDITION;
use crate::*;

/// A done condition has the first of these that applies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    NotDone,
    /// Its proof, which once passed, fails on the goal's latest checked commit.
    Broken,
    /// Its proof fails without the work and passes with it.
    Proven,
    /// Another model found this condition met, on the final work.
    Reviewed,
    /// Checks pass with the work, none of which is shown to depend on it.
    Checked,
    /// Only its producer says so.
    Claimed,
}

impl Standing {
    pub const OF_DONE: [Self; 5] = [Self::Broken, Self::Proven, Self::Reviewed, Self::Checked, Self::Claimed];

    pub fn word(self) -> &'static str {
        match self {
            Self::NotDone => "not done",
            Self::Broken => "broken",
            Self::Proven => "proven",
            Self::Reviewed => "reviewed",
            Self::Checked => "checked",
            Self::Claimed => "claimed",
        }
    }

    /// What Tandem saw, for a reader who does not know the word.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::NotDone => "it is not finished",
            Self::Broken => "its proof once passed, and fails on the whole goal",
            Self::Proven => "its proof fails without the work and passes with it",
            Self::Reviewed => "another model found the condition met",
            Self::Checked => "checks pass, but none is shown to depend on the work",
            Self::Claimed => "only its producer says so",
        }
    }

    /// "2 proven, 1 checked". That nothing is proven is worth saying, and that nothing is broken is not.
    pub fn tally(count: impl Fn(Self) -> usize) -> String {
        let named = Self::OF_DONE.into_iter().filter(|&standing| standing == Self::Proven || count(standing) > 0);
        named.map(|standing| format!("{} {standing}", count(standing))).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.word())
    }
}

impl Task {
    pub fn standing(&self) -> Standing {
        match self.proof().map(|proof| proof.state) {
            _ if self.state != State::Done => Standing::NotDone,
            Some(ProofState::Broken | ProofState::Superseded) => Standing::Broken,
            Some(ProofState::Holds) => Standing::Proven,
            _ if self.is_found_met() => Standing::Reviewed,
            _ if self.passing_checks().next().is_some() => Standing::Checked,
            _ => Standing::Claimed,
        }
    }

    /// The passes that its present work was given.
    pub(super) fn passes(&self) -> impl DoubleEndedIterator<Item = &Judgement> {
        let work = self.latest_work().map(|work| &work.commit);
        let last_produced = self.trail.producers().last().map(|mission| mission.until);
        self.trail.reviews.iter().filter(move |review| {
            let is_current =
                review.commit.as_ref() == work && review.revision == self.revision && Some(review.at) >= last_produced;
            is_current && review.verdict == ReviewVerdict::Pass && review.step != Step::Frame
        })
    }

    /// A security review does not look at the done condition, and a reviewer may have been unable to verify it.
    pub(super) fn is_found_met(&self) -> bool {
        // A review from 0.1.0 has no numbers, and may have answered something else.
        let is_about_it = |entry: &&Criterion| match entry.number {
            Some(number) => number == DONE_CONDITION,
            None => crate::criteria::place_of(std::slice::from_ref(&self.spec.done_when), &entry.criterion).is_some(),
        };
        let review = self.passes().rfind(|review| review.step == Step::Review && !review.same_model);
        let mut answers = review.iter().flat_map(|review| &review.criteria).filter(is_about_it).peekable();
        answers.peek().is_some() && answers.all(|entry| entry.met)
    }

    /// Of its present work, unless one had to be waived.
    pub(super) fn passing_checks(&self) -> impl Iterator<Item = &Receipt> {
        let is_waived = self.trail.cleared.contains(&Hurdle::GreenChecks);
        self.trail.receipts.iter().filter(move |receipt| {
            !is_waived && matches!(&receipt.fact, Fact::Check(run) if run.passed() && self.is_final(&run.commit))
        })
    }
}

/// For the gate: how many of a plan's done conditions have a check that can prove them.
pub fn provable<'a>(specs: impl IntoIterator<Item = &'a Spec>) -> String {
    let count = |(with, all), spec: &Spec| (with + usize::from(spec.check.is_some()), all + 1);
    match specs.into_iter().fold((0, 0), count) {
        (_, 0) => String::new(),
        (0, 1) => "Its done condition has no check that can prove it.".to_owned(),
        (1, 1) => "Its done condition has a check that can prove it.".to_owned(),
        (with, all) => format!("{with} of {all} done conditions can be proven by a check of their own."),
    }
}

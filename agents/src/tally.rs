//! Adds up what a run uses, reply by reply, so that it is known however the run ends.

use std::collections::{BTreeMap, BTreeSet};

use crate::price::Tariff;
use crate::session::LONG_TOKENS;
use crate::{Charge, RunEnd, Usage};

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Tokens {
    /// All input, of which `cached` was read from a cache and `written` was put in one.
    pub input: u64,
    pub cached: u64,
    pub written: u64,
    pub output: u64,
}

impl Tokens {
    /// For a provider that counts each kind of input apart.
    pub fn of_parts([fresh, written, cached, output]: [u64; 4]) -> Self {
        Self { input: fresh.saturating_add(written).saturating_add(cached), cached, written, output }
    }

    pub fn less(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            input: with(self.input, other.input),
            cached: with(self.cached, other.cached),
            written: with(self.written, other.written),
            output: with(self.output, other.output),
        }
    }

    fn count(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

/// Tokens on one model, or on the one that was launched.
#[derive(Default)]
struct Share {
    model: Option<String>,
    tokens: Tokens,
}

#[derive(Default)]
pub(crate) struct Tally {
    tariff: Tariff,
    replies: BTreeMap<String, Share>,
    /// The replies of earlier runs in this session, which are on their bills.
    paid: BTreeSet<String>,
    /// The agent's own sums, which come last and may hold requests that it never showed.
    totals: Vec<Share>,
    /// The agent's own figure.
    pub stated: Charge,
    /// Every reply would have been seen, so a run with none cost nothing.
    pub is_watched: bool,
    /// It ended after a reply that its agent had not counted yet.
    pub is_short: bool,
}

impl Tally {
    pub fn new(tariff: Tariff) -> Self {
        Self { tariff, ..Self::default() }
    }

    /// A reply may be told more than once, and more fully each time. With no `id` it is a new one.
    pub fn reply(&mut self, id: Option<&str>, model: Option<&str>, tokens: Tokens) {
        if id.is_some_and(|id| self.paid.contains(id)) {
            return;
        }
        let id = id.map_or_else(|| self.replies.len().to_string(), String::from);
        let reply = self.replies.entry(id).or_default();
        reply.tokens = reply.tokens.combine(tokens, u64::max);
        reply.model = model.map(String::from).or(reply.model.take());
    }

    /// Leaves out the replies so far, also if they are told again.
    pub fn mark_paid(&mut self) {
        self.paid.extend(std::mem::take(&mut self.replies).into_keys());
    }

    pub fn launched(&self) -> Option<&str> {
        self.tariff.launched.as_deref()
    }

    pub fn has_replies(&self) -> bool {
        !self.replies.is_empty() || !self.totals.is_empty()
    }

    pub fn had_a_long_request(&self) -> bool {
        self.replies.values().any(|reply| reply.tokens.count() > LONG_TOKENS)
    }

    /// The whole run's tokens, by model.
    pub fn total<'a>(&mut self, totals: impl IntoIterator<Item = (Option<&'a str>, Tokens)>) {
        let used = totals.into_iter().filter(|(_, tokens)| tokens.count() > 0);
        self.totals = used.map(|(model, tokens)| Share { model: model.map(String::from), tokens }).collect();
    }

    pub fn so_far(&self) -> Usage {
        let (replies, totals): (Vec<_>, Vec<_>) = (self.replies.values().collect(), self.totals.iter().collect());
        let shares = if sum(&totals).count() > sum(&replies).count() { totals } else { replies };
        let cost = match (self.stated, self.tariff.per_mission) {
            (Charge::Observed(_), _) if !self.tariff.is_resold => self.stated,
            (_, Some(micros)) => Charge::Estimated(micros),
            (Charge::Estimated(_), _) if !self.tariff.is_resold && !self.tariff.is_the_owners() => self.stated,
            _ => self.estimate(&shares),
        };
        let cost = match cost {
            Charge::Estimated(micros) if self.is_short && self.tariff.per_mission.is_none() => Charge::AtLeast(micros),
            cost => cost,
        };
        let Tokens { input, cached, output, .. } = sum(&shares);
        Usage { input_tokens: input, cached_tokens: cached, output_tokens: output, cost }
    }

    /// What a run that ended so has used.
    pub fn close(&self, ending: &RunEnd) -> Usage {
        let usage = self.so_far();
        let was_never_answered = match ending {
            RunEnd::Finished { .. } | RunEnd::SmallContext { .. } => false,
            RunEnd::Failed { .. } | RunEnd::Unanswered { .. } | RunEnd::TimedOut | RunEnd::Cancelled => self.is_watched,
            RunEnd::UsageLimit { .. } | RunEnd::AuthError { .. } | RunEnd::CannotStart { .. } => true,
            RunEnd::NoSuchModel { .. } | RunEnd::Unreachable { .. } => true,
        };
        let is_blank = self.replies.is_empty() && usage.input_tokens == 0;
        let states_a_cost = matches!(self.stated, Charge::Observed(1..) | Charge::Estimated(1..));
        if was_never_answered && is_blank && !states_a_cost { Usage::NONE } else { usage }
    }

    fn estimate(&self, shares: &[&Share]) -> Charge {
        // A provider that names no tokens has charged for some all the same.
        let base = |share: &&Share| {
            self.tariff.base(share.model.as_deref(), share.tokens).filter(|_| share.tokens.count() > 0)
        };
        let priced: Vec<f64> = shares.iter().filter_map(base).collect();
        let long =
            self.replies.values().filter_map(|reply| self.tariff.surcharge(reply.model.as_deref(), reply.tokens));
        let micros = priced.iter().copied().chain(long).sum::<f64>().round() as u64;
        match priced.len() {
            0 => Charge::Unknown,
            count if count < shares.len() => Charge::AtLeast(micros),
            _ => Charge::Estimated(micros),
        }
    }
}

fn sum(shares: &[&Share]) -> Tokens {
    shares.iter().fold(Tokens::default(), |sum, share| sum.combine(share.tokens, u64::saturating_add))
}

//! What tokens cost: an account's own price, or else its provider's list price.

use shared::model;

use crate::account::OwnProvider;
use crate::tally::Tokens;
use crate::{Account, AgentKind, Price};

/// The default models, as read on 2026-12-29. docs/models.md names the sources.
const LIST: [ListPrice; 7] = [
    listed("claude-haiku-5-5", [0.1, 0.01, 0.125, 0.5]).past(100_000, 5.0, 5.0),
    listed("claude-sonnet-5-6", [2.0, 0.1, 2.5, 10.0]),
    listed("claude-opus-5-6", [4.0, 0.2, 5.0, 20.0]),
    listed("gpt-6.2-sol", [2.0, 0.1, 2.5, 10.0]).past(272_000, 2.0, 1.5),
    listed("gemini-3.5-flash", [1.5, 0.15, 1.5, 9.0]),
    listed("gemini-3.1-pro-preview", [2.0, 0.2, 2.0, 12.0]).past(200_000, 2.0, 1.5),
    listed("glm-5.3", [1.4, 0.26, 1.4, 4.4]),
];

#[derive(Clone, Copy)]
struct ListPrice {
    model: &'static str,
    price: Price,
    long: Option<LongPrompt>,
}

/// A request with more input than `tokens` costs these multiples, for all of it.
#[derive(Clone, Copy)]
struct LongPrompt {
    tokens: u64,
    input: f64,
    output: f64,
}

const fn listed(model: &'static str, [input, cached, cache_write, output]: [f64; 4]) -> ListPrice {
    ListPrice {
        model,
        price: Price { input, output, cached: Some(cached), cache_write: Some(cache_write) },
        long: None,
    }
}

impl ListPrice {
    const fn past(self, tokens: u64, input: f64, output: f64) -> Self {
        Self { long: Some(LongPrompt { tokens, input, output }), ..self }
    }

    fn of(name: &str) -> Option<Self> {
        LIST.into_iter().find(|listed| model::same(listed.model, name))
    }
}

/// How one run is priced.
#[derive(Clone, Default)]
pub(crate) struct Tariff {
    own: Option<Price>,
    /// In millionths of a dollar, whatever the tokens.
    pub per_mission: Option<u64>,
    pub launched: Option<String>,
    /// Claude Code applies Anthropic's prices, whoever serves the model.
    pub is_resold: bool,
}

impl Tariff {
    pub fn of(account: &Account, model: Option<&str>) -> Self {
        Self {
            own: account.price,
            per_mission: account.price_per_mission.map(|dollars| (dollars * 1e6).round() as u64),
            launched: model.map(String::from),
            is_resold: account.url().is_some() || OwnProvider::of(account).is_ok_and(|own| own.name.is_some()),
        }
    }

    pub fn is_the_owners(&self) -> bool {
        self.own.is_some()
    }

    /// Millionths of a dollar, at the rate for prompts of ordinary length.
    pub fn base(&self, model: Option<&str>, tokens: Tokens) -> Option<f64> {
        let (input, output) = sides(self.own.or_else(|| Some(self.listed(model)?.price))?, tokens);
        Some(input + output)
    }

    /// What one request costs on top of that, if its prompt is long.
    pub fn surcharge(&self, model: Option<&str>, tokens: Tokens) -> Option<f64> {
        let listed = self.listed(model).filter(|_| self.own.is_none())?;
        let (long, (input, output)) =
            (listed.long.filter(|long| tokens.input > long.tokens)?, sides(listed.price, tokens));
        Some(input * (long.input - 1.0) + output * (long.output - 1.0))
    }

    /// An agent's helper, or the newer model behind an alias, is estimated as the model that was launched.
    fn listed(&self, model: Option<&str>) -> Option<ListPrice> {
        model.into_iter().chain(self.launched.as_deref()).find_map(ListPrice::of)
    }
}

/// What the input costs, and what the output does.
fn sides(price: Price, Tokens { input, cached, written, output }: Tokens) -> (f64, f64) {
    let fresh = input.saturating_sub(cached).saturating_sub(written) as f64 * price.input;
    let cache =
        cached as f64 * price.cached.unwrap_or(price.input) + written as f64 * price.cache_write.unwrap_or(price.input);
    (fresh + cache, output as f64 * price.output)
}

impl Account {
    /// Whether a run on this model can be priced as it goes. A command reports no tokens.
    pub fn has_price(&self, model: Option<&str>) -> bool {
        let prices_tokens = self.price.is_some() || model.and_then(ListPrice::of).is_some();
        // OpenCode prices the models of its catalogue itself.
        let states_cost = self.agent == AgentKind::OpenCode && self.base_url.is_none();
        self.price_per_mission.is_some() || states_cost || prices_tokens && self.agent.counts_tokens()
    }
}

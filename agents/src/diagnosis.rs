//! Tells what is wrong with an account or its provider from a failed task.

use std::sync::LazyLock;

use jiff::civil::{DateTime, Time};
use jiff::tz::{self, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::Regex;

use crate::RunEnd;

/// How long to rest an account whose provider is throttling it, or is overloaded, and names no time.
const BUSY_REST: SignedDuration = SignedDuration::from_mins(5);

const SPENT: [&str; 6] =
    ["usage limit", "usage_limit", "exhausted your", "quota will reset", "limit will reset", "you've hit your"];
const REFUSED: [&str; 18] = [
    "out of credits",
    "spend cap",
    "incorrect api key",
    "client is no longer supported",
    "account is not eligible",
    "credit balance",
    "insufficient balance",
    "insufficient_quota",
    "quota exceeded. check your plan",
    "invalid api key",
    "api key not valid",
    "status 401",
    "auth_error",
    "not logged in",
    "/login",
    "login required",
    "sign in again",
    "auth method in your",
];
const UNREACHABLE: [&str; 5] =
    ["connection error", "error sending request", "fetch failed", "could not connect", "cannot connect"];
const OVERFLOWN: [&str; 7] = [
    "context length",
    "context_length",
    "context size",
    "context window",
    "prompt is too long",
    "maximum prompt length",
    "exceeds the maximum number of tokens",
];
const BUSY: [&str; 5] = ["status: 429", "rate limit", "rate_limit", "overloaded", "at capacity"];

/// An error from a CLI or a provider. Never the model's own words, which may well be about rate limits.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProviderError {
    pub message: String,
    pub status: Option<u64>,
    pub resets_at: Option<Timestamp>,
    /// The agent itself says that no connection held.
    pub is_unreachable: bool,
}

impl ProviderError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// For an error that comes as words alone, in which the status may stand: `429 Too many`, `failed (HTTP 401)`.
    pub fn quoted(message: &str) -> Self {
        static STATUS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)(?:^|error: |\bhttp |\bstatus(?: code)?:? )([45][0-9]{2})\b"));
        Self { status: STATUS.captures(message).and_then(|found| found[1].parse().ok()), ..Self::new(message) }
    }

    /// Whether asking again in a moment could help.
    pub fn is_passing(&self) -> bool {
        !self.mentions(&SPENT) && !self.mentions(&REFUSED) && matches!(self.status, None | Some(408 | 429 | 500..))
    }

    /// Whether the request was longer than the model can take.
    pub fn is_overflow(&self) -> bool {
        self.status == Some(413) || self.mentions(&OVERFLOWN)
    }

    pub fn ending(self, now: &ZonedDateTime) -> RunEnd {
        let resets_at = self.resets_at.or_else(|| reset_time(&self.message, now));
        // Wording comes first: Kimi sends its plan limit as a 403, and OpenAI an empty balance as a 429.
        if self.mentions(&SPENT) {
            RunEnd::UsageLimit { message: self.message, resets_at }
        } else if self.mentions(&REFUSED) || matches!(self.status, Some(401..=403)) {
            RunEnd::AuthError { message: self.message }
        } else if self.mentions(&BUSY) || matches!(self.status, Some(429 | 503 | 529)) {
            let resets_at = resets_at.or(now.timestamp().checked_add(BUSY_REST).ok());
            RunEnd::UsageLimit { message: self.message, resets_at }
        } else if self.misses_the_model() {
            RunEnd::NoSuchModel { message: self.message }
        } else if self.is_overflow() {
            let advice = "Set the account's `context_tokens` to its model's window, or give the model a larger one.";
            RunEnd::failed(format!("{}. {advice}", self.message.trim_end_matches('.')))
        } else if self.is_unreachable || self.mentions(&UNREACHABLE) || matches!(self.status, Some(500..)) {
            RunEnd::Unreachable { message: self.message }
        } else {
            RunEnd::failed(self.message)
        }
    }

    /// Codex passes on the provider's words and no status. DeepSeek and xAI answer 400.
    fn misses_the_model(&self) -> bool {
        static WORDS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(status|api_error:) 404|model\b.{0,100}(does not exist|is not supported)"));
        self.status == Some(404)
            || self.mentions(&["model not exist", "model not found", "supported api model names"])
            || WORDS.is_match(&self.message)
    }

    fn mentions(&self, phrases: &[&str]) -> bool {
        let message = self.message.to_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }
}

fn reset_time(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    after_a_delay(message, now).or_else(|| on_the_local_clock(message, now)).or_else(|| in_beijing(message))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// Gemini: `reset after 2h0m0s`.
fn after_a_delay(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    static DELAY: LazyLock<Regex> = LazyLock::new(|| pattern(r"reset after ((?:[0-9.]+[hms])+)"));
    now.timestamp().checked_add(DELAY.captures(message)?[1].parse::<SignedDuration>().ok()?).ok()
}

/// Codex: `try again at 10:54 AM`, or `at Dec 28th, 2026 8:14 PM`.
fn on_the_local_clock(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[Tt]ry again at (?:([A-Za-z]{3} [0-9]+)[a-z]{2}, ([0-9]{4}) )?([0-9]+:[0-9]+ [AP]M)")
    });
    let parts = CLOCK.captures(message)?;
    let date = match parts.get(1).zip(parts.get(2)) {
        Some((day, year)) => {
            jiff::civil::Date::strptime("%b %d %Y", format!("{} {}", day.as_str(), year.as_str())).ok()?
        }
        None => now.date(),
    };
    let shown = date
        .to_datetime(Time::strptime("%I:%M %p", &parts[3]).ok()?)
        .to_zoned_datetime(now.time_zone().clone())
        .ok()?;
    // The seconds are cut off, so only the end of that minute is safe.
    shown.timestamp().checked_add(SignedDuration::from_mins(1)).ok()
}

/// Z.AI: `will reset at 2026-09-12 00:35:41`, in UTC+8 though it does not say so.
fn in_beijing(message: &str) -> Option<Timestamp> {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"reset at ([0-9-]{10} [0-9:]{8})"));
    TimeZone::fixed(tz::offset(8)).to_timestamp(STAMP.captures(message)?[1].parse::<DateTime>().ok()?).ok()
}

//! Small values in words.

use std::fmt::Display;

use serde::Serialize;
use shared::{Counts, Timestamp};

/// A unit variant as JSON names it, with spaces: `needs you`.
pub fn name(value: &impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| Some(name.as_str()?.replace('_', " "))).unwrap_or_default()
}

/// Reads a unit variant from the command line.
pub fn variant<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(serde::de::value::StringDeserializer::new(text.to_lowercase().replace('-', "_")))
}

/// Reads an id that the server gave. It goes into a URL, where a token given by mistake must not.
pub fn listed_id(text: &str) -> Result<String, &'static str> {
    let is_id = !text.is_empty() && text.chars().all(|character| character.is_ascii_alphanumeric());
    is_id.then(|| text.to_owned()).ok_or("give an id as this command's list shows it")
}

pub fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The name that was probably meant, if one is only a slip of the fingers away.
pub fn closest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let slips = names.into_iter().map(|name| (strsim::damerau_levenshtein(&typed, name), name));
    slips.filter(|(slips, name)| *slips <= (name.len() / 3).clamp(1, 3)).min().map(|(_, name)| name)
}

/// The value, or nothing.
pub fn optional(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// `1 task`, `2 tasks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `2 proposed, 5 done`.
pub fn counts(counts: Counts) -> String {
    let cancelled = counts.cancelled.saturating_sub(counts.withdrawn);
    let by_state = serde_json::to_value(Counts { cancelled, ..counts }).unwrap_or_default();
    let present = by_state.as_object().into_iter().flatten().filter(|(_, number)| **number != 0);
    let listed = joined(present.map(|(state, number)| format!("{number} {}", state.replace('_', " "))));
    if listed.is_empty() { "no tasks".into() } else { listed }
}

/// The end of a text, where a command says what went wrong.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

pub fn short_commit(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}

/// `5 min ago`.
pub fn ago(then: Timestamp) -> String {
    match crate::now().seconds_since(then) {
        ..60 => "just now".into(),
        seconds @ ..3_600 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3_600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

/// In this computer's time zone.
pub fn date_time(at: Timestamp) -> String {
    let at = jiff::Timestamp::from_millisecond(at.0).unwrap_or_default();
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}

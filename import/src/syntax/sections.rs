//! Finds the parts of a field: the done condition in a description, and the entries of a list.

use super::lines::{CodeFence, heading};
use crate::words::names_done_condition;

/// Splits Markdown into the rest and its done condition: the part under the first heading such as "Acceptance
/// criteria", or after the first label such as "Done when:". The condition is empty if there is neither.
pub fn split_done_condition(markdown: &str) -> (String, String) {
    let lines: Vec<&str> = markdown.lines().collect();
    let mut fence = CodeFence::default();
    let is_prose: Vec<bool> = lines.iter().map(|line| !fence.covers(line)).collect();
    let heading_level = |at: usize| heading(lines[at]).filter(|_| is_prose[at]).map(|(level, _)| level);
    let found = (0..lines.len()).filter(|at| is_prose[*at]).find_map(|at| Some((at, after_label(lines[at])?)));
    let Some((start, inline)) = found else { return (markdown.to_owned(), String::new()) };

    let ends_here = |at: &usize| match heading_level(start) {
        Some(level) => heading_level(*at).is_some_and(|next| next <= level),
        None if inline.is_empty() => heading_level(*at).is_some() || (*at > start + 1 && lines[*at].trim().is_empty()),
        None => true,
    };
    let end = (start + 1..lines.len()).find(ends_here).unwrap_or(lines.len());
    let condition = format!("{inline}\n{}", lines[start + 1..end].join("\n"));
    ([&lines[..start], &lines[end..]].concat().join("\n"), condition.trim().to_owned())
}

/// What follows the label on a line that introduces a done condition.
fn after_label(line: &str) -> Option<&str> {
    let (label, rest) = line.split_once(':').unwrap_or((line, ""));
    let rest = rest.strip_prefix("**").unwrap_or(rest).trim();
    names_done_condition(label).then_some(rest)
}

/// The entries between commas, semicolons or line ends. One that holds such a mark is in backticks.
pub fn list(text: &str) -> Vec<&str> {
    let (mut rest, mut entries) = (text.trim(), Vec::new());
    while !rest.is_empty() {
        let marked = rest.strip_prefix('`').and_then(|rest| rest.split_once('`'));
        let (entry, after) = marked.or_else(|| rest.split_once([',', ';', '\n'])).unwrap_or((rest, ""));
        entries.extend(Some(entry.trim()).filter(|entry| !matches!(*entry, "" | "-")));
        rest = after.trim_start();
    }
    entries
}

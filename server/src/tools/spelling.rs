//! The other ways in which models write an argument. Ignoring these would lose a body, a link or a lock in silence.

use std::borrow::Cow;

use serde_json::{Map, Number, Value};

/// What models call an argument when they go by other tools' habits.
const OTHER_NAMES: &[(&str, &[&str])] = &[
    ("agent", &["agent_id"]),
    ("base", &["version", "base_version"]),
    ("body", &["description", "details"]),
    ("brief", &["description"]),
    ("commit", &["commit_hash", "commit_sha", "sha"]),
    ("depends_on", &["dependencies", "blocked_by", "deps"]),
    ("done_when", &["acceptance_criteria"]),
    ("files", &["file", "paths", "file_paths"]),
    ("goal", &["goal_id"]),
    ("id", &["task_id"]),
    ("key", &["id"]),
    ("lease", &["lease_id"]),
    ("note", &["message", "notes"]),
    ("result", &["summary"]),
    ("state", &["status"]),
    ("text", &["content"]),
];
/// Bounds what one pattern can grow into.
const EXPANSIONS_MAX: usize = 64;

/// An argument under its own name, in any case (`doneWhen`), or else under another that is known.
pub fn argument<'a>(sent: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    sent.get(key_of(sent, name)?)
}

pub(super) fn key_of<'a>(sent: &'a Map<String, Value>, name: &str) -> Option<&'a String> {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    let others = OTHER_NAMES.iter().filter(|(own, _)| *own == name).flat_map(|(_, others)| others.iter().copied());
    let given = |name: &str| sent.iter().find(|(key, value)| !value.is_null() && letters(key).eq(letters(name)));
    std::iter::once(name).chain(others).find_map(given).map(|(key, _)| key)
}

/// Puts quotes around each number that reading would respell, so that the title `1.10` does not become `1.1`. Where a
/// number is wanted, its text will do.
pub fn keep_spelling(json: &[u8]) -> Cow<'_, [u8]> {
    let (mut kept, mut copied, mut at, mut quoted) = (Vec::new(), 0, 0, false);
    while let Some(byte) = json.get(at) {
        let rest = &json[at..];
        at += match byte {
            b'\\' if quoted => 2,
            b'-' | b'0'..=b'9' if !quoted => {
                let number = &rest[..rest.iter().take_while(|byte| b"+-.0123456789Ee".contains(byte)).count()];
                if serde_json::from_slice::<Number>(number).is_ok_and(|read| read.to_string().as_bytes() != number) {
                    kept.extend([&json[copied..at], b"\"", number, b"\""].concat());
                    copied = at + number.len();
                }
                number.len()
            }
            _ => {
                quoted ^= *byte == b'"';
                1
            }
        };
    }
    if copied == 0 { json.into() } else { [&kept, &json[copied..]].concat().into() }
}

/// `a, b` or one a line, as a list. A comma in braces belongs to its pattern.
pub(super) fn split_list(text: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let parts = text.split(|character| {
        match character {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == '\n' || character == ',' && depth == 0
    });
    parts.map(str::trim).collect()
}

/// `*.{ts,tsx}` as `*.ts` and `*.tsx`. A lock knows no braces, and would cover neither.
pub(super) fn expand_braces(pattern: &str) -> Vec<String> {
    let (mut paths, mut rest) = (vec![String::new()], pattern);
    while let Some((before, after)) = rest.split_once('{')
        && let Some((inside, after)) = after.split_once('}')
    {
        let choices: Vec<&str> = inside.split(',').map(str::trim).collect();
        if choices.len() == 1 || inside.contains('{') || paths.len() * choices.len() > EXPANSIONS_MAX {
            return vec![pattern.to_owned()];
        }
        let with_each =
            |path: &String| choices.iter().map(|choice| format!("{path}{before}{choice}")).collect::<Vec<_>>();
        (paths, rest) = (paths.iter().flat_map(with_each).collect(), after);
    }
    paths.into_iter().map(|path| path + rest).collect()
}

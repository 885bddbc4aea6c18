//! What a status, a priority or a heading means, in any of the [`LANGUAGES`].

use std::collections::HashMap;
use std::sync::LazyLock;

use shared::ImportedStatus;

use crate::ColumnRole;
use crate::languages::LANGUAGES;
use crate::text::folded;

/// Longer than any name, so that a description is not folded only to be looked up.
const NAME_BYTES_MAX: usize = 120;

/// By [`folded`] name.
#[derive(Default)]
struct Dictionary {
    /// With each meaning, how good a name it is for that: the lower, the better.
    columns: HashMap<String, Vec<(ColumnRole, usize)>>,
    inward: Vec<String>,
    statuses: HashMap<String, ImportedStatus>,
    priorities: HashMap<String, u8>,
    answers: HashMap<String, bool>,
}

static DICTIONARY: LazyLock<Dictionary> = LazyLock::new(|| {
    let (mut all, mut rank) = (Dictionary::default(), 0);
    let each = |names: &'static str| names.split(',').map(folded);
    for language in LANGUAGES {
        for (column, names) in language.columns {
            for name in each(names) {
                all.columns.entry(name).or_default().push((*column, rank));
                rank += 1;
            }
        }
        all.inward.extend(each(language.inward));
        all.statuses.extend(each(language.open).map(|name| (name, ImportedStatus::Open)));
        all.statuses.extend(each(language.done).map(|name| (name, ImportedStatus::Done)));
        all.statuses.extend(each(language.dropped).map(|name| (name, ImportedStatus::Dropped)));
        for (priority, names) in (0..).zip(language.priorities) {
            all.priorities.extend(each(names).map(|name| (name, priority)));
        }
        all.answers.extend(each(language.yes).map(|name| (name, true)));
        all.answers.extend(each(language.no).map(|name| (name, false)));
    }
    all
});

fn look_up<T>(names: &'static HashMap<String, T>, name: &str) -> Option<&'static T> {
    if name.len() > NAME_BYTES_MAX { None } else { names.get(&folded(name)) }
}

/// Whether a [`folded`] word is among the space-separated `words`.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// What a status means, if it is a known one. None at all means open.
pub fn outcome(status: &str) -> Option<ImportedStatus> {
    match status.trim() {
        "" => Some(ImportedStatus::Open),
        "✓" | "✔" | "✔️" | "✅" | "☑" => Some(ImportedStatus::Done),
        status => look_up(&DICTIONARY.statuses, status).copied(),
    }
}

pub fn yes_or_no(answer: &str) -> Option<bool> {
    look_up(&DICTIONARY.answers, answer).copied()
}

/// Reads `1`, `1.0`, `P1` and `high` alike.
pub fn priority(text: &str) -> Option<u8> {
    let word = folded(text.trim().trim_end_matches(".0"));
    match word.strip_prefix('p').unwrap_or(&word).parse::<u8>() {
        Ok(number) => Some(number.min(4)),
        Err(_) => DICTIONARY.priorities.get(&word).copied(),
    }
}

/// What a column under this heading may hold, each with a rank: the lower, the better the name.
pub fn meanings(heading: &str) -> Vec<(ColumnRole, usize)> {
    if let Some(meanings) = look_up(&DICTIONARY.columns, heading) {
        return meanings.clone();
    }
    // Jira writes `Custom field (Acceptance Criteria)` and `Inward issue link (Blocks)`.
    let parts = heading.strip_suffix(')').filter(|_| heading.len() <= NAME_BYTES_MAX).and_then(|it| it.split_once('('));
    let is_inward = |kind: &str| DICTIONARY.inward.iter().any(|word| folded(kind).contains(word));
    match parts {
        Some((_, name)) if names_done_condition(name) => vec![(ColumnRole::DoneWhen, usize::MAX)],
        Some((kind, name)) if folded(name) == "blocks" && is_inward(kind) => vec![(ColumnRole::DependsOn, usize::MAX)],
        _ => Vec::new(),
    }
}

/// Whether a heading or a label introduces a task's done condition.
pub fn names_done_condition(label: &str) -> bool {
    look_up(&DICTIONARY.columns, label).is_some_and(|all| all.iter().any(|(column, _)| *column == ColumnRole::DoneWhen))
}

//! What trackers and people call a status, a priority and a done condition.

use shared::ImportedStatus;

use crate::text::folded;

const OPEN: &str = "open opened reopened new todo backlog icebox triage ready readyfordev selectedfordevelopment next \
    upnext planned pending notstarted unstarted started inprogress doing active wip review inreview codereview testing \
    qa blocked waiting onhold paused deferred later someday draft pinned hooked notdone incomplete proposed approved \
    claimed merging needsyou offen inarbeit afaire encours pendiente encurso";
const DONE: &str = "done closed complete completed finished resolved fixed shipped released merged delivered \
    erledigt fertig termine fait hecho completado concluido";
const DROPPED: &str = "cancelled canceled wontdo wontfix willnotdo notplanned duplicate dropped rejected declined \
    abandoned obsolete invalid skipped abgebrochen annule cancelado";
const PRIORITIES: [&str; 5] =
    ["critical urgent blocker highest", "high major", "medium normal med default", "low minor", "lowest trivial"];
pub const DONE_WHEN: &str = "donewhen acceptancecriteria acceptance donecondition successcriteria definitionofdone";

/// Whether a [`folded`] word is among the space-separated `words`.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// What a status means, if it is a known one. None at all means open.
pub fn outcome(status: &str) -> Option<ImportedStatus> {
    if matches!(status.trim(), "✓" | "✔" | "✔️" | "✅" | "☑") {
        return Some(ImportedStatus::Done);
    }
    let word = folded(status);
    let lists = [(OPEN, ImportedStatus::Open), (DONE, ImportedStatus::Done), (DROPPED, ImportedStatus::Dropped)];
    let known = lists.into_iter().find(|(words, _)| is_among(&word, words)).map(|(_, outcome)| outcome);
    known.or(status.trim().is_empty().then_some(ImportedStatus::Open))
}

/// Reads `1`, `1.0`, `P1` and `high` alike.
pub fn priority(text: &str) -> Option<u8> {
    let word = folded(text.trim().trim_end_matches(".0"));
    match word.strip_prefix('p').unwrap_or(&word).parse::<u8>() {
        Ok(number) => Some(number.min(4)),
        Err(_) => (0..).zip(PRIORITIES).find(|(_, words)| is_among(&word, words)).map(|(rank, _)| rank),
    }
}

/// Whether a heading, a label or a column holds a task's done condition.
pub fn names_done_condition(label: &str) -> bool {
    is_among(&folded(label), DONE_WHEN)
}

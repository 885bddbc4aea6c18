//! Every bound that the rules enforce. Each is well above real use.

use crate::Refusal;

pub const TITLE_BYTES: usize = 1_000;
pub const TEXT_BYTES: usize = 65_536;
pub const NAME_BYTES: usize = 200;
pub const PATH_BYTES: usize = 1_024;
pub const DOCUMENT_BYTES: usize = 1 << 20;
pub const DOCUMENTS: usize = 10_000;
/// Overlapping edits that one document flags. Older ones give way.
pub const OVERLAPS: usize = 20;
pub const MEMORIES: usize = 10_000;
pub const RULES: usize = 500;
pub const RULE_BYTES: usize = 4_000;
/// Suggested rules. Older ones give way, so that they never crowd the inbox.
pub const RULE_OFFERS: usize = 10;
pub const SCHEDULES: usize = 100;
/// Failed runs in a row after which a schedule pauses.
pub const FAILED_RUNS: u8 = 3;
pub const SETTING_CHANGES: usize = 50;
pub const PLAN_TASKS: usize = 1_000;
pub const IMPORT_TASKS: usize = 100_000;
/// Files or dependencies of one task.
pub const LIST_ITEMS: usize = 1_000;
/// Criteria, findings, disputes or residuals in one report, and constraints in one brief.
pub const REPORT_ITEMS: usize = 100;
/// The answers that a question offers. Each has to fit on a button.
pub const OPTIONS: usize = 6;
pub const OPTION_BYTES: usize = 200;
/// What one plan assumes. A person reads them all before approving.
pub const ASSUMPTIONS: usize = 20;
pub const ASSUMPTION_BYTES: usize = 1_000;
/// Tasks and plans of one agent that wait for a decision.
pub const PENDING_TASKS_PER_AGENT: usize = 2_000;
pub const PENDING_PLANS_PER_AGENT: usize = 20;
/// The same for all agents of one credential, since an agent can connect again under a new handle.
pub const PENDING_TASKS_PER_CREDENTIAL: usize = 10_000;
pub const PENDING_PLANS_PER_CREDENTIAL: usize = 250;
/// Tasks that one agent holds at once.
pub const HELD_PER_AGENT: usize = 50;
/// Notes kept on a task. The record keeps them all.
pub const NOTES_KEPT: usize = 100;
/// Messages to one task or goal. Every later mission reads them all.
pub const MESSAGES: usize = 500;
/// Comments on one goal's issue that wait for a person at once, and those of strangers besides.
pub const ISSUE_NEWS: usize = 20;
pub const STRANGERS_NEWS: usize = 5;
/// What one mission or agent may say back to one message.
pub const RESPONSES: usize = 20;
/// The end of a command's output that its receipt keeps.
pub const OUTPUT_BYTES: usize = 16_384;
pub const RECEIPTS_PER_MISSION: usize = 100;
/// Runs that passed and can be reused. Older ones give way.
pub const PASSES_KEPT: usize = 1_000;
pub const BATCH_TASKS: u32 = 200;
pub const TTL_SECONDS: u32 = 86_400;

/// Failures of one step, expiries in a row and rounds of fixes after which a person is needed.
pub const FAILURES: u8 = 2;
pub const EXPIRIES: u8 = 3;
pub const ROUNDS: u8 = 3;

pub fn fits(field: &str, text: &str, bytes: usize) -> Result<(), Refusal> {
    if text.len() <= bytes {
        return Ok(());
    }
    Err(Refusal::too_large(format!(
        "`{field}` is {} bytes and the limit is {bytes}. Shorten it; long material belongs in a document.",
        text.len()
    )))
}

/// Neither blank nor too long.
pub fn given(field: &str, text: &str, bytes: usize) -> Result<(), Refusal> {
    if text.trim().is_empty() {
        return Err(Refusal::invalid(format!("`{field}` is blank. Fill it in and send it again.")));
    }
    fits(field, text, bytes)
}

/// A short name on one line.
pub fn name(field: &str, text: &str) -> Result<(), Refusal> {
    if text.contains(char::is_control) {
        return Err(Refusal::invalid(format!("`{field}` has a control character. Use plain text on one line.")));
    }
    given(field, text, NAME_BYTES)
}

/// A document's name is a part of its address, where a dot or two would mean a folder.
pub fn document_name(text: &str) -> Result<(), Refusal> {
    if matches!(text.trim(), "." | "..") {
        return Err(Refusal::invalid("`name` cannot be `.` or `..`. Use a word, such as api-notes."));
    }
    name("name", text)
}

pub fn few(field: &str, count: usize, most: usize) -> Result<(), Refusal> {
    if count <= most {
        return Ok(());
    }
    Err(Refusal::too_large(format!("`{field}` has {count} items and the limit is {most}. Send fewer at a time.")))
}

/// A git object id, whole or abbreviated, and so never mistaken for an option.
pub fn commit(field: &str, text: &str) -> Result<(), Refusal> {
    if (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(());
    }
    Err(Refusal::invalid(format!("`{field}` is not a commit hash. Pass what `git rev-parse HEAD` prints.")))
}

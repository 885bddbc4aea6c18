//! An agent's own conversation, kept after one run so that another can go on with it.

use std::path::PathBuf;

/// Past this many tokens in one request, a session costs more to carry than the code does to read again.
pub(crate) const LONG_TOKENS: u64 = 120_000;

/// A session that an earlier run of the same account kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resumption {
    pub id: String,
    /// That run's [`keep_in`](crate::Launch::keep_in). It is only read, and never by the agent.
    pub folder: PathBuf,
}

/// What a run did to its session.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SessionFate {
    /// No model answered, or none was to be kept. One that was resumed stands as it was.
    #[default]
    Untouched,
    Kept {
        id: String,
    },
    /// It has grown long, or could not be kept.
    Spent,
}

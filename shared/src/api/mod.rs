//! What travels over HTTP. A failed request is answered with a [`Refusal`](crate::Refusal).

mod access;
mod canvases;
mod documents;
mod edits;
pub mod fleet;
pub mod git;
mod joint;
pub mod missions;
mod phones;
mod record;
mod schedules;
pub mod sync;
pub mod team;
pub mod thread;
mod tools;
mod transfer;

pub use access::*;
pub use canvases::*;
pub use documents::*;
pub use edits::*;
pub use joint::*;
pub use phones::*;
pub use record::*;
pub use schedules::*;
pub use tools::*;
pub use transfer::*;

/// Where every route of this version lives.
pub const PREFIX: &str = "/api/v1";
/// On every reply: the server's release.
pub const VERSION_HEADER: &str = "tandem-version";
/// Answers 200 on the active server alone. It needs no credential.
pub const READY_PATH: &str = "/readyz";
/// On that answer, where servers share a database: for how many milliseconds this one has been active.
pub const ACTIVE_HEADER: &str = "tandem-active-ms";
/// On a refusal from a server that stands by, and so did nothing. It holds the servers' public URL, if they have one.
pub const STANDBY_HEADER: &str = "tandem-standby";

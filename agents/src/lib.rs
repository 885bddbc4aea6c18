//! Launches coding agents headless and says how each run ended.
//!
//! An [`Account`] names an agent and what pays for it. [`Account::run`] takes a [`Launch`] to a [`RunReport`], whether
//! the agent is a CLI, a shell command or a model API driven by our own tool loop. Every child runs under
//! [`local::process`], which leaves nothing behind. A [`Mailbox`] takes a person's messages to a run, and a
//! [`Resumption`] has it go on with an earlier run's session.
//!
//! This crate knows nothing of tasks, leases or the server.

mod account;
mod api;
pub mod cli;
mod command;
mod diagnosis;
mod launch;
mod log;
mod mailbox;
mod price;
mod report;
mod session;
mod tally;

pub use account::{Account, AccountError, Accounts, AgentKind, Models, Price};
pub use launch::{Launch, Meter, MissionTools, Sink, ToolAnswer, ToolSpec};
pub use mailbox::{Acknowledgement, Letter, Mailbox};
pub use report::{Charge, PlanUsage, RunEnd, RunReport, Usage};
pub use session::{Resumption, SessionFate};

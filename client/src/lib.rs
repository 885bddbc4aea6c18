//! The HTTP API, as every command, the bridge and the worker reach it, and this home's server as a process.

mod canvas;
pub mod daemon;
mod endpoint;
mod http;
mod joined;

pub use canvas::{CanvasClient, unchecked_edit};
pub use http::{Client, PATIENCE, Repeat, UNREACHABLE, request_id};
pub use joined::JoinedHost;
pub use reqwest::Method;

/// Whose credential a command uses, unless `TANDEM_TOKEN` gives one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    /// Needs a terminal, so that an agent's shell does not decide by accident.
    Person,
    /// Enough to read.
    Agent,
    Worker,
}

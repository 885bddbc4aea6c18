//! The `tandem` command. It reaches state through the server's HTTP API, and never through the database.
//!
//! [`commands`] has a file for each subcommand. Each gets a [`Context`], which finds the server and the canvas.
//! Only what the tests use is public, so that the compiler finds dead code in the rest.

mod bridge;
mod browser;
pub mod cli;
mod client;
pub mod commands;
mod connect;
mod context;
mod daemon;
mod demo;
mod error;
pub mod hook;
pub mod instructions;
mod output;
mod own_process;
mod prompt;
mod provenance;
mod repository;
mod task_branch;
mod worker;

use context::{Access, Context};
use error::Failure;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What this computer is called, for an `assignee` and for who is working.
fn computer_name() -> Option<String> {
    static NAME: std::sync::LazyLock<Option<String>> = std::sync::LazyLock::new(|| {
        #[cfg(unix)]
        let name = nix::unistd::gethostname().ok().map(|name| name.to_string_lossy().into_owned());
        #[cfg(not(unix))]
        let name = std::env::var("COMPUTERNAME").ok();
        name.filter(|name| !name.is_empty())
    });
    NAME.clone()
}

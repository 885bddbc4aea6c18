//! The `tandem` command. It reaches state through the server's HTTP API, and never through the database.
//!
//! [`commands`] has a file for each subcommand. Each gets a [`Context`], which finds the server and the canvas.

pub mod bridge;
pub mod browser;
pub mod cli;
pub mod client;
pub mod commands;
pub mod connect;
pub mod context;
pub mod daemon;
pub mod demo;
pub mod error;
pub mod hook;
pub mod instructions;
pub mod output;
pub mod own_process;
pub mod prompt;
pub mod provenance;
pub mod repository;
pub mod worker;

pub use context::{Access, Context};
pub use error::Failure;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What this computer is called, for an `assignee` and for who is working.
pub fn computer_name() -> Option<String> {
    static NAME: std::sync::LazyLock<Option<String>> = std::sync::LazyLock::new(|| {
        #[cfg(unix)]
        let name = nix::unistd::gethostname().ok().map(|name| name.to_string_lossy().into_owned());
        #[cfg(not(unix))]
        let name = std::env::var("COMPUTERNAME").ok();
        name.filter(|name| !name.is_empty())
    });
    NAME.clone()
}

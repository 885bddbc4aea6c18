//! This computer: Tandem's home and its config, the clock, the terminal, git, processes and the sandbox.

mod agent_files;
mod awake;
pub mod config;
mod failure;
mod git;
mod home;
pub mod memory;
pub mod own_process;
mod paths;
pub mod process;
mod redactor;
mod remote_address;
mod repository;
pub mod sandbox;
mod task_worktree;
pub mod terminal;
pub mod unchecked_edits;
pub mod words;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use agent_files::AgentFiles;
pub use awake::Awake;
pub use config::Config;
pub use failure::Failure;
pub use git::{Git, GitError};
pub use home::{Home, HomeToken, ServerSighting, private_file, replace_file};
pub use paths::real_path;
pub use process::find_program;
pub use redactor::Redactor;
pub use remote_address::{RemoteAddress, without_logins};
pub use repository::Repository;
pub use task_worktree::TaskWorktree;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn now() -> shared::Timestamp {
    shared::Timestamp(jiff::Timestamp::now().as_millisecond())
}

pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system supplies randomness");
    bytes
}

pub fn new_token() -> String {
    format!("tdm_{}", hex::encode(random::<32>()))
}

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

/// Locks a mutex whose data stays valid at every step, so a panic elsewhere is no reason to stop.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

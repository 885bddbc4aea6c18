//! This computer, with real processes and files. All but `links` need a POSIX shell.

#[cfg(unix)]
mod agent_files;
#[cfg(unix)]
mod config;
mod database;
mod links;
#[cfg(unix)]
mod memory;
mod remote_address;
#[cfg(unix)]
mod sandbox;
#[cfg(unix)]
mod supervision;

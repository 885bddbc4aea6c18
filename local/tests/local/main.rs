//! This computer, with real processes and files. These tests need a POSIX shell.
#![cfg(unix)]

mod agent_files;
mod config;
mod memory;
mod sandbox;
mod supervision;

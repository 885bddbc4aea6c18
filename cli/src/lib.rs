//! The `tandem` command. It reaches state through the server's HTTP API, and never through the database.
//!
//! [`commands`] has a file for each subcommand. Each gets a [`Context`], which finds the server and the canvas.
//! Only what the tests use is public, so that the compiler finds dead code in the rest.

mod bearings;
mod bridge;
mod browser;
pub mod cli;
pub mod commands;
mod connect;
mod context;
mod demo;
mod everywhere;
pub mod hook;
pub mod instructions;
pub mod logging;
mod output;
mod own_worktree;
mod patch;
mod provenance;
mod running_server;
mod sample_repository;
mod stopped_clock;
mod trial;
mod trying;

use context::Context;

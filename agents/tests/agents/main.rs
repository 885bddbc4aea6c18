//! The agents, against captured streams, scripted providers and real processes. These tests need a POSIX shell.
#![cfg(unix)]

mod accounts;
mod acp;
mod acp_accounts;
mod api;
mod bench;
mod command;
mod costs;
mod fuzz;
mod launching;
mod own_provider;
mod provider;
mod quirks;
mod streams;
mod talking;

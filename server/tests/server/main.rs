//! The server, driven over real HTTP with a real database.

mod browser;
mod documents;
mod edits;
mod harness;
mod phones;
mod queue;
mod sync;
mod hosting;
mod invites;
mod queue;
mod spec_drift;

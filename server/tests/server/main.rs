//! The server, driven over real HTTP with a real database.

mod browser;
mod documents;
mod edits;
mod harness;
mod hosting;
mod invites;
mod phones;
mod queue;
mod spec_drift;
mod sync;

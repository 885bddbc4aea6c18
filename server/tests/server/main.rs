//! The server, driven over real HTTP with a real database.

mod harness;
mod queue;

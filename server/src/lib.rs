//! The Tandem server.

pub mod awake;
pub mod git;

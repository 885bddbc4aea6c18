//! The `tandem` binary, tested from outside.
#![cfg(unix)]

pub mod agent;
pub mod site;

mod bridge;
mod deciding;
mod hook;
mod lifecycle;
mod mistakes;
mod provenance;
mod reading;
mod references;
mod workers;

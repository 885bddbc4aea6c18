//! The `tandem` binary, tested from outside.
#![cfg(unix)]

pub mod agent;
pub mod site;

mod backups;
mod bridge;
mod connecting;
mod deciding;
mod exporting;
mod hook;
mod importing;
mod lifecycle;
mod mistakes;
mod provenance;
mod reading;
mod references;
mod workers;

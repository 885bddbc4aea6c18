//! The `tandem` binary, tested from outside.
#![cfg(unix)]

pub mod agent;
pub mod remote;
pub mod schedules;
mod site;

mod backups;
mod bases;
mod bearings;
mod bridge;
mod clock;
mod connecting;
mod deciding;
mod delivery;
mod demo;
mod exporting;
mod faults;
mod github;
mod hook;
mod importing;
mod layers;
mod lifecycle;
mod logs;
mod manual;
mod mistakes;
mod moving;
mod names;
mod namespaces;
mod no_checkout;
#[path = "../../../server/tests/server/postgres.rs"]
mod postgres;
mod provenance;
mod pull_requests;
mod reading;
mod references;
mod team;
mod workers;

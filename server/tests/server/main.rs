//! The server, driven over real HTTP with a real database.

mod access;
mod browser;
mod bulk;
mod documents;
mod edits;
mod ending_access;
mod harness;
mod history;
mod hosting;
mod invites;
mod limits;
mod looks;
mod lost_database;
mod messages;
mod missions;
mod outbox;
mod phones;
mod postgres;
mod queue;
mod record;
mod releases;
mod rights;
mod schedules;
mod spec_drift;
mod sync;
mod tools;

//! Tandem's server: the record, and every way to reach it. It never calls a model.
//!
//! A request passes [`access`], reaches a handler of the [`routing`] table, and sends a command to the [`engine`],
//! which commits it to the `store` before anyone sees it. [`modules`] lists what is plugged into that path.

pub mod access;
mod app;
mod assets;
mod awake;
mod documents;
pub mod engine;
mod error;
mod fingerprints;
pub mod git;
mod github;
mod listener;
mod missions;
pub mod modules;
mod notify;
mod parts;
mod reactors;
mod redact;
mod routes;
pub mod routing;
mod schedules;
mod search;
mod serve;
mod store;
pub mod sync;
mod team;
pub mod tools;
pub mod transfer;

pub use app::App;
pub use assets::missing_board;
pub use error::{ApiError, ApiResult};
pub use routing::openapi;
pub(crate) use serve::listen;
pub use serve::{ServeOptions, Server, StartError, serve};

/// Locks a mutex whose data stays valid at every step, so a panic elsewhere is no reason to stop.
pub(crate) fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

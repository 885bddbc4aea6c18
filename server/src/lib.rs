//! Tandem's server: the record, and every way to reach it. It never calls a model.
//!
//! A request passes [`http`]'s checks, reaches a handler of one of the [`rooms`], and sends a command to the [`engine`],
//! which commits it to the [`store`] before anyone sees it. `docs/architecture.md` gives the order of the folders.

pub mod access;
mod accounts;
mod app;
mod canvases;
mod commands;
mod delivery;
mod diffs;
mod documents;
pub mod engine;
mod error;
pub mod forge;
mod git_cache;
pub mod grants;
pub mod hosting;
pub mod http;
mod metrics;
mod missions;
mod notify;
mod redaction;
mod remotes;
pub mod rooms;
mod schedules;
mod search;
mod serve;
pub mod store;
mod sync;
mod team;
pub mod tools;
pub mod transfer;

pub use app::App;
pub use error::{ApiError, ApiResult};
pub use http::missing_board;
pub use rooms::openapi;
pub use serve::{ServeOptions, Server, Serving, StartError, serve};

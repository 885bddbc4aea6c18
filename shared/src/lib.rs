//! Tandem's rules and wire types. No I/O, no clock and no randomness, so it runs alike in the server, the browser
//! and a test.
//!
//! An [`Actor`] sends a [`Command`]. [`decide`] turns it into [`Event`]s, and [`apply`] folds each into the
//! [`Canvas`]. [`record`] says how events are stored, and [`view`] is what people and agents are shown.

mod actor;
mod agent_files;
pub mod api;
mod apply;
mod command;
mod criteria;
mod decide;
mod dependencies;
mod event;
mod hurdles;
mod ids;
pub mod limits;
mod lock_path;
mod log_step;
mod misread;
pub mod model;
mod model_choice;
mod outlook;
mod own_work;
mod paged;
mod proof;
mod queue;
pub mod record;
mod refusal;
mod reviewing;
pub mod runners;
mod stack;
mod state;
mod text;
mod timestamp;
mod train;
mod unicode;
pub mod view;
mod weakened;

pub use actor::*;
pub use agent_files::is_agent_file;
pub use apply::apply;
pub use command::*;
pub use decide::{Control, Decided, decide};
pub use event::*;
pub use ids::*;
pub use lock_path::LockPath;
pub use log_step::{LogStep, LogStepKind};
pub use misread::misread;
pub use outlook::*;
pub use paged::{Paged, Shelf, Storable, UnreadablePage};
pub use proof::*;
pub use queue::*;
pub use refusal::*;
pub use reviewing::{ReviewGap, ReviewLevel};
pub use stack::*;
pub use state::*;
pub use text::Text;
pub use timestamp::Timestamp;
pub use train::*;
pub use weakened::weakened_tests;

/// For `skip_serializing_if`: empty fields are left out of the JSON.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The name that a unit variant has in JSON.
pub fn json_name(value: &impl serde::Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}

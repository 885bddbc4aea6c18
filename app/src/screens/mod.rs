//! One folder for each screen. A screen imports no other screen: what two of them share is in `components`.

pub mod board;
pub mod diff;
pub mod digest;
pub mod documents;
pub mod goal;
pub mod import;
pub mod inbox;
pub mod phones;
pub mod plan;
pub mod record;
pub mod roadmap;
pub mod schedules;
pub mod settings;
pub mod task;
pub mod team;
pub mod workers;

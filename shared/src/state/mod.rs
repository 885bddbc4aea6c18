//! What the record adds up to. Only `apply` changes it.

mod canvas;
mod changed;
mod cost;
mod goal;
mod index;
mod knowledge;
mod lease;
mod left_out;
mod message;
mod own_work;
mod planning;
mod proof;
mod review;
mod settings;
mod task;
mod task_version;
mod trail;

pub use canvas::*;
pub use changed::*;
pub use cost::*;
pub use goal::*;
pub use index::Counts;
pub(crate) use index::{Indexed, rank};
pub use knowledge::*;
pub use lease::*;
pub use left_out::*;
pub use message::*;
pub use own_work::*;
pub use planning::*;
pub use proof::*;
pub use review::*;
pub use settings::*;
pub use task::*;
pub use task_version::*;
pub use trail::*;

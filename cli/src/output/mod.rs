//! Tandem's things as a terminal shows them.

pub mod evidence;
pub mod goal;
pub mod inbox;
pub mod qr;
mod sheet;
pub mod stall;
pub mod steps;
mod table;
pub mod task;
pub mod thread;
pub mod timeline;

pub use sheet::Sheet;
pub use table::Table;

//! Tandem's things as a terminal shows them.

pub mod goal;
pub mod inbox;
pub mod qr;
mod sheet;
pub mod stall;
pub mod steps;
mod table;
pub mod task;

pub use sheet::Sheet;
pub use table::Table;

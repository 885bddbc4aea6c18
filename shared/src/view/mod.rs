//! What people and agents are shown. Each view is a pure function of a [`Canvas`](crate::Canvas).

mod board;
mod canvas;
mod closeout;
mod closeout_markdown;
mod context;
mod digest;
mod earlier;
mod forecast;
mod goal;
mod inbox;
mod mission;
mod plan;
mod prospect;
mod result;
mod said;
mod sentence;
mod stall;
mod standing;
mod surprises;
mod task;

pub use board::*;
pub use canvas::*;
pub use closeout::*;
pub use context::*;
pub use digest::*;
pub use earlier::*;
pub use forecast::*;
pub use goal::*;
pub use inbox::*;
pub use mission::*;
pub use plan::*;
pub use said::*;
pub use stall::*;
pub use standing::*;
pub use surprises::*;
pub use task::*;

//! Keeps browsers in step: board documents that only the server writes, and text documents that everyone does.
//!
//! One projector for each canvas turns its state into Automerge changes, and only while a board is open. It publishes
//! them as an immutable value, from which each socket sends what its browser lacks at its own pace. So neither a claim
//! nor another board ever waits for a slow one.

mod document;
mod projection;
mod projector;
mod session;
mod socket;

pub use projector::{Boards, project};
pub(crate) use socket::routes;

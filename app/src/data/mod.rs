//! Everything between the screens and the server, and what the device keeps for when there is no server.
//!
//! A [`Store`] is one canvas. Its board arrives as Automerge documents and is read as signals; commands leave through
//! the [`outbox`]; text documents are edited as a `Document`.
//!
//! The modules are listed from the bottom up, and each imports only from the groups before its own.

// The device.
mod disk;
mod pause;
mod release;
pub mod remembered;
mod unique_id;

// Who is signed in.
mod identity;

// Their keys on the device, and the server as they reach it.
mod author;
mod http;

mod drafts;

mod redaction;
mod socket;

// Copies of what the server has.
mod expected;
mod mirror;
mod replica;

mod document;
mod views;

// What it has yet to get.
mod decision;
mod relay;
mod unsent_edits;

pub mod outbox;

mod sweep;

// One canvas in this tab.
mod live;

mod courier;

mod session;

mod store;

pub use courier::{Sent, flush, withdraw};
pub use decision::{Decision, Shown};
pub use disk::failing as disk_failing;
pub use document::RefusedText;
pub use drafts::{DraftSlot, UnsentEdit};
pub use http::{Error, Reply, Request, encode};
pub use identity::{SessionState, canvases, may_decide, me, session, sign_in_problem};
pub use pause::pause;
pub use release::{outdated, service_workers};
pub use session::{refresh_session, sign_in, sign_out};
pub use socket::Connection;
pub use store::{Store, open, store};
pub use unique_id::unique_id;

/// Call once, before the address is read. `complain` shows why a sign-in link failed to someone who stays signed in.
pub fn start(complain: fn(String)) {
    session::start(complain);
    unsent_edits::start();
    leptos::task::spawn_local(release::install());
}

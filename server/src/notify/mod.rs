//! Tells people that something waits for them, by Web Push, ntfy or a signed webhook. Nothing is sent until someone
//! adds a channel.
//!
//! A notification is a short text and a link. It carries nothing that could approve.

mod answers;
mod channels;
mod courier;
mod notice;
mod push;
mod reach;
mod routes;
mod told;
mod watch;

pub(crate) use routes::routes;
pub(crate) use watch::watch;

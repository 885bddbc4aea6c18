//! Letting others in: invites, tokens, and an address at which they reach the host.

mod download;
mod invites;
mod share;
mod tokens;

pub(crate) use share::resume_sharing;

use crate::routing::Route;

pub(crate) fn routes() -> Vec<Route> {
    [invites::routes(), download::routes(), tokens::routes(), share::routes()].into_iter().flatten().collect()
}

//! Letting others in: devices, invites and tokens.

mod devices;
mod download;
mod invites;
mod tokens;

use crate::http::Route;

pub(crate) fn routes() -> Vec<Route> {
    [devices::routes(), invites::routes(), download::routes(), tokens::routes()].into_iter().flatten().collect()
}

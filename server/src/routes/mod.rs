//! The core of the HTTP API.

mod canvases;
mod edits;
mod record;
mod system;
mod views;

use crate::routing::Route;

pub fn all() -> Vec<Route> {
    [system::routes(), canvases::routes(), edits::routes(), views::routes(), record::routes()]
        .into_iter()
        .flatten()
        .collect()
}

//! The core of the HTTP API.

mod canvases;
mod devices;
mod edits;
mod joint;
mod record;
mod system;
mod thread;
mod timeline;
mod views;

use crate::routing::Route;

pub fn all() -> Vec<Route> {
    [
        system::routes(),
        devices::routes(),
        canvases::routes(),
        edits::routes(),
        views::routes(),
        joint::routes(),
        record::routes(),
        thread::routes(),
        timeline::routes(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

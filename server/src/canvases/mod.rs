//! The routes that find, make and read canvases.

mod edits;
mod joint;
mod record;
mod routes;
mod thread;
mod timeline;
mod views;

use crate::http::Route;

pub fn routes() -> Vec<Route> {
    [
        routes::routes(),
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

//! What a [`Mission`](super::mission::Mission) does for each [`Step`](shared::Step).

mod batch;
mod checks;
mod deliver;
mod gather;
mod judge;
mod produce;
mod prove;
mod resume;
mod reuse;
mod rival;
mod train;
mod trial;

//! What a task or a goal changes: worked out once, and shown as a diff, a patch or a commit to try.

pub(crate) mod change;
pub(crate) mod changes;
pub(crate) mod conflicts;
mod diff;
mod interdiff;
mod looks;
pub(crate) mod own_change;
mod syntax;
mod trying;

use shared::api::git::{Diff, DiffLook, DiffQuery, PatchQuery, Triable};

use crate::access::Allow;
use crate::hosting::GivenTags;
use crate::http::Route;

pub fn routes() -> Vec<Route<GivenTags>> {
    vec![
        Route::get("/canvases/{canvas}/diff/{id}", Allow::Reader, "What a task or a goal changes", changes::show)
            .query::<DiffQuery>()
            .reply::<Diff>(),
        Route::post("/canvases/{canvas}/diff/{id}/looks", Allow::Person, "Note that you have seen a diff", looks::note)
            .body::<DiffLook>(),
        Route::get("/canvases/{canvas}/patch/{id}", Allow::Reader, "The whole change, as git prints it", trying::patch)
            .query::<PatchQuery>(),
        Route::post(
            "/canvases/{canvas}/git/try/{id}",
            Allow::Decider,
            "Offer a task's or a goal's commit",
            trying::offer,
        )
        .reply::<Triable>(),
    ]
}

use leptos::prelude::*;
use leptos_router::components::{ParentRoute, Route, Routes};
use leptos_router::path;
use shared::Subject;

use super::{canvas, home, signed_in};
use crate::work::remote::{missing, subject_page};
use crate::{
    board, digest, documents, goal, import, inbox, phones, plan, record, roadmap, settings, task, team, workers,
};

type Screen = Box<dyn Fn() -> AnyView + Send + Sync>;

/// Gives every route's view one type, so that the router is in the WASM once.
fn screen(view: fn() -> AnyView) -> impl Fn() -> AnyView + Clone + Send {
    erased(Box::new(view))
}

fn of_task(page: fn(Subject) -> AnyView) -> impl Fn() -> AnyView + Clone + Send {
    erased(Box::new(move || subject_page(|id| id.parse().ok().map(Subject::Task), page)))
}

fn of_goal(page: fn(Subject) -> AnyView) -> impl Fn() -> AnyView + Clone + Send {
    erased(Box::new(move || subject_page(|id| id.parse().ok().map(Subject::Goal), page)))
}

fn erased(view: Screen) -> impl Fn() -> AnyView + Clone + Send {
    let view = std::sync::Arc::new(view);
    move || view()
}

#[component]
pub fn Screens() -> impl IntoView {
    view! {
        <Routes fallback=|| signed_in(home::home)>
            <Route path=path!("/join") view=screen(team::join::page) />
            <ParentRoute path=path!("/c/:code") view=screen(|| signed_in(canvas))>
                <Route path=path!("") view=screen(board::page) />
                <Route path=path!("board") view=screen(board::page) />
                <Route path=path!("inbox") view=screen(inbox::page) />
                <Route path=path!("roadmap") view=screen(roadmap::page) />
                <Route path=path!("digest") view=screen(digest::page) />
                <Route path=path!("record") view=screen(record::page) />
                <Route path=path!("workers") view=screen(workers::page) />
                <Route path=path!("team") view=screen(team::page) />
                <Route path=path!("settings") view=screen(settings::page) />
                <Route path=path!("import") view=screen(import::page) />
                <Route path=path!("briefing") view=screen(|| documents::Briefing().into_any()) />
                <Route path=path!("documents") view=screen(|| documents::Documents().into_any()) />
                <Route path=path!("documents/:name") view=screen(|| documents::DocumentPage().into_any()) />
                <Route path=path!("phones") view=screen(|| phones::PhonesPage().into_any()) />
                <Route path=path!("tasks/:id") view=of_task(task::page) />
                <Route path=path!("tasks/:id/diff") view=of_task(task::diff::page) />
                <Route path=path!("tasks/:id/missions/:lease") view=of_task(workers::log::page) />
                <Route path=path!("goals/:id") view=of_goal(goal::page) />
                <Route path=path!("goals/:id/plan") view=of_goal(plan::page) />
                <Route path=path!("goals/:id/diff") view=of_goal(task::diff::page) />
                <Route path=path!("goals/:id/closeout") view=of_goal(goal::closeout::page) />
                <Route path=path!("goals/:id/missions/:lease") view=of_goal(workers::log::page) />
                <Route path=path!("*rest") view=screen(|| missing("This canvas has no such page.")) />
            </ParentRoute>
        </Routes>
    }
}

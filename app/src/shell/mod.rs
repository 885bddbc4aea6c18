//! What is around every screen: routes, navigation, the keyboard and the palette.

mod elements;
mod frame;
mod home;
mod keyboard;
mod navigation;
mod palette;
mod places;
mod shortcuts;

use std::str::FromStr;

use leptos::prelude::*;
use leptos_router::components::{ParentRoute, Route, Router, Routes};
use leptos_router::hooks::use_params_map;
use leptos_router::path;
use shared::{BRIEFING, GoalId, LeaseId, Subject, TaskId, limits};

use self::frame::{CanvasFrame, SignedIn};
use crate::components::remote::{Missing, WhenLoaded};
use crate::data;
use crate::screens::*;
use crate::ui::*;

#[component]
pub fn App() -> impl IntoView {
    theme::apply();
    data::start(toast_error);
    guard_clicks();
    watch_typing();
    view! {
        <Router>
            <Routes fallback=|| view! { <SignedIn><home::HomePage /></SignedIn> }>
                <Route path=path!("/join") view=team::JoinPage />
                <ParentRoute path=path!("/c/:code") view=CanvasFrame>
                    <Route path=path!("") view=board::BoardPage />
                    <Route path=path!("board") view=board::BoardPage />
                    <Route path=path!("roadmap") view=roadmap::RoadmapPage />
                    <Route path=path!("schedules") view=schedules::SchedulesPage />
                    <Route path=path!("digest") view=|| view! { <digest::DigestPage of_all=false /> } />
                    <Route path=path!("digest/all") view=|| view! { <digest::DigestPage of_all=true /> } />
                    <Route path=path!("record") view=record::RecordPage />
                    <Route path=path!("workers") view=workers::WorkersPage />
                    <Route path=path!("tasks/:id/missions/:lease") view={of_mission::<TaskId>} />
                    <Route path=path!("goals/:id/missions/:lease") view={of_mission::<GoalId>} />
                    <Route path=path!("inbox") view=inbox::InboxPage />
                    <Route path=path!("inbox/all") view=inbox::JointInboxPage />
                    <Route path=path!("goals/:id/plan") view=|| of_subject(|id: GoalId| view! { <plan::PlanPage id /> }) />
                    <Route path=path!("tasks/:id") view=|| of_subject(|id: TaskId| view! { <task::TaskPage id /> }) />
                    <Route path=path!("goals/:id") view=|| of_subject(|id: GoalId| view! { <goal::GoalPage id /> }) />
                    <Route path=path!("goals/:id/closeout") view=|| of_subject(|id: GoalId| view! { <goal::CloseoutPage id /> }) />
                    <Route path=path!("goals/:id/timeline") view=|| of_subject(|id: GoalId| view! { <goal::TimelinePage id /> }.into_any()) />
                    <Route path=path!("tasks/:id/diff") view=|| of_subject(|id: TaskId| view! { <diff::TaskDiffPage id /> }) />
                    <Route path=path!("goals/:id/diff") view=|| of_subject(|id: GoalId| view! { <diff::GoalDiffPage id /> }) />
                    <Route path=path!("briefing") view=|| view! { <documents::DocumentPage name=BRIEFING.to_owned() /> } />
                    <Route path=path!("documents") view=documents::DocumentsPage />
                    <Route path=path!("documents/:name") view=|| of_document(|name| view! { <documents::DocumentPage name /> }) />
                    <Route path=path!("team") view=team::TeamPage />
                    <Route path=path!("phones") view=phones::PhonesPage />
                    <Route path=path!("settings") view=settings::SettingsPage />
                    <Route path=path!("import") view=import::ImportPage />
                    <Route path=path!("*rest") view=|| view! { <Missing why="This canvas has no such page." /> } />
                </ParentRoute>
            </Routes>
            <Toasts />
            <ClickShield />
        </Router>
    }
}

/// Draws a screen anew for each value of one of the address's parameters.
fn with_parameter(name: &'static str, screen: impl Fn(String) -> AnyView + Send + Clone + 'static) -> impl IntoView {
    let parameters = use_params_map();
    view! { <Keyed value=move || parameters.read().get(name) children=move |value| value.map(&screen) /> }
}

/// The screen of the task or goal that the address names, once that is loaded.
fn of_subject<Id, Screen>(screen: impl Fn(Id) -> Screen + Send + Sync + Copy + 'static) -> impl IntoView
where
    Id: FromStr + Into<Subject> + Copy + Send + Sync + 'static,
    Screen: IntoView + 'static,
{
    with_parameter("id", move |id| match id.parse::<Id>() {
        Ok(id) => view! { <WhenLoaded subject=id.into()>{screen(id)}</WhenLoaded> }.into_any(),
        Err(_) => view! { <Missing why="That is not the id of a task or a goal." /> }.into_any(),
    })
}

fn of_mission<Id: FromStr + Into<Subject> + Copy + Send + Sync + 'static>() -> impl IntoView {
    of_subject(|id: Id| {
        with_parameter("lease", move |lease| match lease.parse::<LeaseId>() {
            Ok(lease) => view! { <workers::MissionPage subject=id.into() lease /> }.into_any(),
            Err(_) => view! { <Missing why="That is not a mission's id." /> }.into_any(),
        })
    })
}

fn of_document<Screen: IntoView + 'static>(screen: fn(String) -> Screen) -> impl IntoView {
    with_parameter("name", move |name| match limits::document_name(&name) {
        Ok(_) => screen(name).into_any(),
        Err(_) => view! { <Missing why="That is not a document's name." /> }.into_any(),
    })
}

//! What is around every screen: routes, navigation, the keyboard and the palette.

mod home;
mod keyboard;
mod navigation;
mod palette;
mod routes;
mod shortcuts;
pub mod theme;

use leptos::prelude::*;
use leptos_router::components::{Outlet, Router};
use leptos_router::hooks::{use_location, use_params_map};

use crate::data::{self, Session};
use crate::outbox::{Outbox, SyncStatus};
use crate::phones::SignIn;
use crate::ui::modal::Modal;
use crate::ui::*;

#[component]
pub fn App() -> impl IntoView {
    theme::apply(&theme::current());
    data::start();
    view! { <Router><routes::Screens /><Toasts /></Router> }
}

fn signed_in(content: fn() -> AnyView) -> AnyView {
    live(move || match data::session() {
        Session::Loading => view! { <Loading /> }.into_any(),
        Session::SignedOut => view! { <SignIn /> }.into_any(),
        Session::SignedIn => untrack(content),
    })
}

/// The canvas that the address names. Another code starts it afresh.
fn canvas() -> AnyView {
    let params = use_params_map();
    let code = Memo::new(move |_| params.read().get("code").map(|code| code.to_uppercase()));
    view! { <For each=move || code.get() key=String::clone children=frame /> }.into_any()
}

fn frame(code: String) -> AnyView {
    let store = data::open(&code);
    keyboard::listen();
    crate::digest::watch_presence(store);
    Effect::new(move || count_in_title(store.inbox().len()));
    let path = use_location().pathname;
    Effect::new(move || {
        crate::work::remote::follow(path);
        modal::close();
    });
    let (missing, loaded) = (Memo::new(move |_| store.missing()), Memo::new(move |_| store.loaded()));
    let offline = Memo::new(move |_| !loaded.get() && store.connection() == data::Connection::Offline);
    let sample = Memo::new(move |_| store.canvas().is_some_and(|canvas| canvas.sample));
    let screen = move || match (missing.get(), loaded.get(), offline.get()) {
        (true, ..) => home::no_such_canvas(),
        (_, true, _) => {
            home::remember(&store.code());
            view! { <Outlet /> }.into_any()
        }
        (.., true) => view! {
            <Page title="Offline">
                <Empty title="Tandem cannot be reached">
                    <p>"This device has no copy of this canvas yet. It appears once the server is back."</p>
                    <Copyable text="tandem start" />
                </Empty>
            </Page>
        }
        .into_any(),
        _ => view! { <Loading /> }.into_any(),
    };
    let notice = move || {
        let damage = data::canvases().into_iter().find(|canvas| canvas.code == code).and_then(|canvas| canvas.damage);
        match damage {
            Some(damage) => paragraph(
                "notice bad",
                &format!(
                    "The record is damaged at event {}, so this canvas takes no changes. Run tandem verify.",
                    damage.seq
                ),
            ),
            None if sample.get() => paragraph(
                "sample",
                "This is a sample canvas. Its agents are scripted, and nothing here touches your code.",
            ),
            None => nothing(),
        }
    };
    let skip = || keyboard::all("main").iter().for_each(|main| drop(main.focus()));
    view! {
        <div class="shell" class:read-only=|| !data::may_decide()>
            <div class="sidebar desktop-only" role="complementary" aria-label="Canvas">
                {button("Skip to the content").class("skip").on(skip)}
                {navigation::sidebar()}
                <div class="sidebar-foot"><SyncStatus /></div>
            </div>
            <main tabindex="-1">
                {live(notice)}
                <div class="topbar phone-only">{navigation::canvas_name()}<SyncStatus /></div>
                <Outbox />
                {live(screen)}
            </main>
            {navigation::tab_bar()}
            {crate::import::drop_target()}
            <Modal />
        </div>
    }
    .into_any()
}

//! Choosing a canvas.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use shared::api::CanvasInfo;

use crate::components::access::{OtherCanvases, is_verified};
use crate::data::{self, remembered};
use crate::ui::*;

const LAST: &str = "tandem.canvas";

pub fn remember(code: &str) {
    remembered::set(LAST, code);
}

/// Goes on to the canvas that was open last, or else to the first.
#[component]
pub fn HomePage() -> impl IntoView {
    data::refresh_session();
    let navigate = use_navigate();
    Effect::new(move || {
        let (canvases, last) = (data::canvases(), remembered::get(LAST));
        if let Some(canvas) = canvases.iter().find(|canvas| Some(&canvas.code) == last.as_ref()).or(canvases.first()) {
            navigate(&format!("/c/{}/board", canvas.code), NavigateOptions { replace: true, ..Default::default() });
        }
    });
    view! {
        <main class="empty" hidden=|| !data::canvases().is_empty()>
            <h1>"No canvas yet"</h1>
            <p>"A canvas is one project's space. Make one in your repository:"</p>
            <Copyable text="tandem init" />
            <p>"Or watch scripted agents work on a sample:"</p>
            <Copyable text="tandem demo" />
            <Button on_press=data::refresh_session>"Look again"</Button>
        </main>
    }
}

#[component]
pub fn NoSuchCanvas() -> impl IntoView {
    view! {
        <Page title="No such canvas">
            <p class="muted">"This server has no such canvas, or you have no access to it."</p>
            <Canvases />
            <OtherCanvases path=location().pathname().unwrap_or_default() />
        </Page>
    }
}

#[component]
pub fn CanvasSwitcher() -> impl IntoView {
    data::refresh_session();
    view! {
        <Dialog title="Canvases" light=true>
            <Canvases />
            <OtherCanvases path="/".to_owned() />
            <p class="hint" hidden=is_verified()>"To add one, run tandem init in its repository."</p>
        </Dialog>
    }
}

#[component]
fn Canvases() -> impl IntoView {
    view! {
        <div class="list" hidden=|| data::canvases().is_empty()>
            {|| data::canvases().into_iter().map(|canvas| view! { <CanvasLink canvas /> }).collect_view()}
        </div>
    }
}

#[component]
fn CanvasLink(canvas: CanvasInfo) -> impl IntoView {
    let (name, waiting) = (canvas.name.to_string(), canvas.counts.proposed + canvas.counts.needs_you);
    view! {
        <a class="row nowrap canvas" href=format!("/c/{}/board", canvas.code) on:click=|_| modal::close()>
            <Monogram name=name.clone() />
            <div class="grow">
                <span class="truncate">{name}</span>
                <span class="id truncate">{canvas.repository.or(canvas.remote).unwrap_or(canvas.code.clone())}</span>
            </div>
            {canvas.sample.then(|| view! { <Badge tone=Tone::Info>"sample"</Badge> })}
            {(waiting > 0).then(|| view! { <Badge tone=Tone::Warn>{waiting}" to decide"</Badge> })}
        </a>
    }
}

#[component]
pub fn Monogram(#[prop(into)] name: Signal<String>) -> impl IntoView {
    view! { <span class="monogram" aria-hidden="true">{move || name.read().chars().next()}</span> }
}

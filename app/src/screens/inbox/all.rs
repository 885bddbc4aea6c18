//! One inbox for every canvas. An item is decided on its own canvas, which has the material and works offline.

use leptos::prelude::*;
use shared::api::{CanvasInfo, JointInbox};
use shared::view::{Ask, InboxItem, StallKind};

use crate::components::evidence::When;
use crate::components::joint::{ReachTabs, follow_inbox};
use crate::components::links::path_of;
use crate::components::{needs, stall};
use crate::ui::*;

const DETAIL_CHARS_MAX: usize = 300;

#[component]
pub fn JointInboxPage() -> impl IntoView {
    let (latest, problem) = follow_inbox();
    // A running mission changes the answer often, and must not redraw what is about to be pressed.
    let shown = Memo::new(move |_| {
        let mut joint = latest.get()?;
        joint.stamp.clear();
        for inbox in &mut joint.canvases {
            (inbox.canvas.seq, inbox.canvas.counts, inbox.working) = Default::default();
        }
        Some(joint)
    });
    let body = move || match &*shown.read() {
        Some(joint) => everything(joint),
        None => problem.read().is_none().then(|| view! { <Loading /> }).into_any(),
    };
    view! { <Page title="Inbox"><ReachTabs screen="inbox" /><Problem message=problem />{body}</Page> }
}

fn everything(joint: &JointInbox) -> AnyView {
    let mut rows: Vec<AnyView> = joint.items().into_iter().map(|(canvas, item)| row(canvas, item)).collect();
    for inbox in &joint.canvases {
        let unattended = inbox.stalls.iter().filter(|stall| stall.kind == StallKind::Unattended);
        rows.extend(unattended.map(|it| stall::notice(it, &format!("{}: ", inbox.canvas.name), &inbox.canvas.code)));
        rows.extend(
            inbox.issue_troubles.iter().map(|it| stall::issue_trouble(it, &format!("{}, ", inbox.canvas.name))),
        );
    }
    if rows.is_empty() {
        return view! { <Empty title="Nothing needs you">"No canvas has a plan, a question or anything stuck."</Empty> }.into_any();
    }
    view! { <div class="stack inbox">{rows}</div> }.into_any()
}

fn row(canvas: &CanvasInfo, item: &InboxItem) -> AnyView {
    let ((tone, label), at) = (needs::label(&item.ask), item.since);
    let (tab, detail) = match &item.ask {
        Ask::Plan { proposed } => ("/plan", plural(*proposed as usize, "task")),
        Ask::Merge => ("/closeout", String::new()),
        Ask::Need { need } => ("", need.detail.excerpt(DETAIL_CHARS_MAX).to_string()),
        _ => ("", String::new()),
    };
    let (href, name) = (format!("/c/{}/{}{tab}", canvas.code, path_of(item.subject)), canvas.name.to_string());
    view! {
        <a class="card stack tight" href=href data-row>
            <div class="row">
                <Badge tone>{label}</Badge>
                <span class="small muted grow truncate">{name}</span>
                <When at />
            </div>
            <h2 class="title-link"><span class="id">{item.subject.to_string()}</span>" "<span>{item.title.to_string()}</span></h2>
            {(!detail.is_empty()).then(|| view! { <p class="small soft clamp">{detail}</p> })}
        </a>
    }
    .into_any()
}

//! Since you left: what landed, what stands behind it, what it cost and what is stuck.

mod presence;

use leptos::context::Provider;
use leptos::prelude::*;
pub use presence::watch_presence;
use shared::api::CanvasDigest;
use shared::view::{Digest, InboxItem, Look, Standing};
use shared::{Cost, GoalId, Text};

use crate::components::goal::condition::DoneCondition;
use crate::components::joint::{ReachTabs, follow_inbox};
use crate::components::links::{OtherCanvas, TitleLink, tab_of};
use crate::components::needs;
use crate::components::remote::{self, Fetched};
use crate::data;
use crate::ui::*;

const PERIODS: [(&str, &str); 4] =
    [("", "Since I left"), ("1", "Last 24 hours"), ("7", "Last 7 days"), ("30", "Last 30 days")];
/// A period that ends now moves on in these steps, each of which is a request.
const STEP: i64 = 10 * time::MINUTE;

#[component]
pub fn DigestPage(of_all: bool) -> impl IntoView {
    let (store, period) = (data::store(), RwSignal::new(String::new()));
    let since = Memo::new(move |_| {
        let days_ago = |days: i64| time::now() / STEP * STEP - days * time::DAY;
        period.read().parse().map_or_else(|_| presence::left_at(store).unwrap_or_else(|| days_ago(1)), days_ago)
    });
    let subtitle = Signal::derive(move || format!("From {}", time::moment(since.get())));
    let actions =
        move || view! { <div class="filters"><Select label="Period" value=period options=options(&PERIODS) /></div> };
    view! {
        <Page title="Since you left" subtitle actions>
            <ReachTabs screen="digest" />
            {if of_all { all_canvases(since) } else { this_canvas(since) }}
        </Page>
    }
}

fn this_canvas(since: Memo<i64>) -> AnyView {
    let store = data::store();
    let changed = Memo::new(move |_| {
        let goals = store.goal_ids().into_iter().filter_map(|id| store.goal(id));
        let goals: Vec<_> = goals.map(|goal| (goal.state, goal.cost)).collect();
        (store.canvas().map(|canvas| canvas.counts), store.inbox(), store.fleet(), goals)
    });
    let remote = remote::fetch::<Digest>(move || {
        remote::follow(changed);
        format!("/digest?since={}", since.get())
    });
    view! { <Fetched remote let:digest><Period digest /></Fetched> }.into_any()
}

fn all_canvases(since: Memo<i64>) -> AnyView {
    let (changes, _) = follow_inbox();
    let remote = remote::fetch_with::<Vec<CanvasDigest>>(move || {
        changes.track();
        data::Request::get(&format!("/digest?since={}", since.get()))
    });
    let part = |CanvasDigest { canvas, digest }: CanvasDigest| {
        let (name, other) = (canvas.name.to_string(), OtherCanvas(canvas.code));
        view! {
            <section class="stack loose canvas-part" aria-label=name.clone()>
                <h2>{name.clone()}</h2>
                <Provider value=other><Period digest /></Provider>
            </section>
        }
    };
    let parts = move |all: Vec<CanvasDigest>| {
        let (quiet, eventful): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.digest.is_quiet());
        let quiet = (!quiet.is_empty()).then(|| joined(quiet.iter().map(|it| &it.canvas.name), ", "));
        let quiet = quiet.map(|names| view! { <p class="muted">{format!("All quiet: {names}.")}</p> });
        (eventful.into_iter().map(part).collect_view(), quiet)
    };
    view! { <Fetched remote children=parts /> }.into_any()
}

#[component]
fn Period(digest: Digest) -> impl IntoView {
    if digest.is_quiet() {
        return view! { <Empty title="All quiet">"Nothing finished in this period, and nothing is stuck."</Empty> }
            .into_any();
    }
    let figure = |(value, label): (String, &'static str)| {
        view! { <div class="card"><span class="figure">{value}</span><span class="small muted">{label}</span></div> }
    };
    let goal = |(id, title): (GoalId, Text)| {
        view! { <div class="line"><TitleLink subject=id title=title.to_string() /></div> }
    };
    view! {
        <div class="figures">{figures(&digest).into_iter().map(figure).collect_view()}</div>
        <Listing title="Stuck on you" items=digest.stuck let:item><Stuck item /></Listing>
        <Listing title="Waiting for a worker" items=digest.unattended_goals children=goal />
        <Listing title="Worth a look" items=digest.worth_a_look let:look><WorthALook look /></Listing>
        <Listing title="Goals merged" items=digest.merged_goals children=goal />
        <Listing title="Goals ended without a merge" items=digest.dropped_goals children=goal />
        <Listing title="Landed" items=digest.landed let:condition><DoneCondition condition /></Listing>
        <Listing title="Done, not merged yet" items=digest.unmerged let:condition><DoneCondition condition /></Listing>
    }
    .into_any()
}

/// Each number, and what it counts.
fn figures(digest: &Digest) -> Vec<(String, &'static str)> {
    let amount = Cost { micros: digest.cost.micros, ..Default::default() }.to_string();
    let cost = match (digest.cost.unknown, digest.cost.estimated) {
        (true, _) if digest.cost.micros == 0 => ("unknown".to_owned(), "cost"),
        (true, true) => (amount, "spent, at least (estimated)"),
        (true, false) => (amount, "spent, at least"),
        (_, true) => (amount, "spent, estimated"),
        _ => (amount, "spent by workers"),
    };
    let standings = Standing::OF_DONE.into_iter().filter(|&it| it == Standing::Proven || digest.with(it) > 0);
    let standings = standings.map(|standing| (digest.with(standing).to_string(), standing.word()));
    [(digest.done.to_string(), "tasks done")].into_iter().chain(standings).chain([cost]).collect()
}

/// Nothing if there are no items.
#[component]
fn Listing<T, Row: IntoView + 'static>(
    title: &'static str,
    items: Vec<T>,
    children: impl Fn(T) -> Row,
) -> impl IntoView {
    let rows: Vec<_> = items.into_iter().map(children).collect();
    (!rows.is_empty()).then(|| view! { <Section title><div class="list">{rows}</div></Section> })
}

#[component]
fn Stuck(item: InboxItem) -> impl IntoView {
    let (tone, label) = needs::label(&item.ask);
    view! {
        <div class="line">
            <div class="grow"><TitleLink subject=item.subject title=item.title.to_string() /></div>
            <Badge tone>{label}</Badge>
        </div>
    }
}

#[component]
fn WorthALook(look: Look) -> impl IntoView {
    view! {
        <div class="row nowrap">
            <div class="grow">
                <TitleLink subject=look.task title=look.title.to_string() />
                <p class="small muted">{look.reasons.join(" ")}</p>
            </div>
            <LinkButton href=tab_of(look.task, "diff")>"Diff"</LinkButton>
        </div>
    }
}

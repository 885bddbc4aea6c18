//! A job in one field, and what to do when nobody could review it.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use shared::{Command, GoalAmendment, GoalId, JobOrder, Policy, ReviewGap, ReviewLevel, Rights};

use crate::components::act::{press, submit_for_reply};
use crate::components::links::href_of;
use crate::data;
use crate::ui::*;

/// Why the connected workers could not give the review that this policy asks for.
pub fn review_gap(policy: &Policy) -> Option<ReviewGap> {
    let fleet = data::store().fleet();
    ReviewGap::of(policy, &fleet.iter().map(|worker| &worker.status).collect::<Vec<_>>())
}

#[component]
pub fn JobForm() -> impl IntoView {
    let (store, text, navigate) = (data::store(), FieldDraft::<String>::new("new_job"), use_navigate());
    let review = RwSignal::new(None);
    let is_begun = move || text.filled().is_some();
    let gap = Memo::new(move |_| review_gap(&Policy::of_job(&store.canvas()?.settings, review.get())));
    let owns_home = || data::me().is_some_and(|me| me.terms.rights == Rights::Owner && me.terms.canvas.is_none());
    let action = move || {
        let navigate = navigate.clone();
        let usual = JobOrder { review: review.get(), start_worker: true, ..JobOrder::default() };
        let job = text.filled().map(|text| JobOrder { text: text.into(), ..usual });
        let sent = job.map(|job| submit_for_reply(Command::NewJob(job), ""));
        async move {
            let sent = sent.ok_or_else(|| "Say what to do. One sentence is enough.".to_owned())?;
            if let Some(task) = sent.await.map_err(|error| error.message)?.and_then(|it| it.tasks.first().copied()) {
                navigate(&href_of(task), NavigateOptions::default());
            }
            Ok::<(), String>(())
        }
    };
    view! {
        <div class="job-form stack tight" hidden=move || store.canvas().is_none_or(|canvas| canvas.project().is_none())>
            <Form submit="Do it" class="" draft=text action inline=true>
                <TextInput label="A small job" hide_label=true value=text placeholder="A small job, such as: fix the flaky date test" />
            </Form>
            <Show when=is_begun>
                <Show when=move || store.fleet().is_empty() && !owns_home()>
                    <p class="notice warn small">"No worker is connected. The job waits until somebody runs: tandem start --workers 1"</p>
                </Show>
                <ReviewChoices gap choose=Callback::new(move |level| review.set(Some(level))) />
            </Show>
        </div>
    }
}

/// For a goal that went to the workers unasked: by Run with workers, or before any worker had connected.
#[component]
pub fn ReviewChoicesOf(id: GoalId) -> impl IntoView {
    let store = data::store();
    let gap = Memo::new(move |_| {
        let goal = store.goal(id).filter(|goal| goal.running && goal.counts.open() > 0 && data::may_decide())?;
        review_gap(&goal.policy)
    });
    let choose = Callback::new(move |level| {
        let Some(goal) = untrack(|| store.goal(id)) else { return };
        let policy = match level {
            ReviewLevel::SameModel => Policy { same_model: true, ..goal.policy.clone() },
            _ => goal.policy.clone().reviewed_at(level),
        };
        leptos::task::spawn_local(press(Command::AmendGoal(GoalAmendment::of_policy(&goal, policy)), ""));
    });
    view! { <ReviewChoices gap choose /> }
}

/// Says before the work starts that nobody can review it. The owner's answer is kept as the `review` setting.
#[component]
pub fn ReviewChoices(gap: Memo<Option<ReviewGap>>, choose: Callback<ReviewLevel>) -> impl IntoView {
    let answer = move |level: ReviewLevel| {
        if untrack(data::me).is_some_and(|me| me.terms.rights == Rights::Owner) {
            let keep = Command::Configure { key: "review".to_owned(), value: level.to_string().into() };
            leptos::task::spawn_local(press(keep, "Kept as the review setting"));
        }
        choose.run(level);
    };
    move || {
        gap.get().map(|gap| {
            let same_model = gap.allows_same_model().then(|| {
                view! { <Button on_press=move || answer(ReviewLevel::SameModel)>"Same model, fresh context"</Button> }
            });
            view! {
                <div class="notice warn stack tight small" role="status">
                    <p>{format!("{gap} For another model of the same subscription, set the account's review_model in config.toml. Or choose:")}</p>
                    <div class="row">{same_model}<Button on_press=move || answer(ReviewLevel::None)>"No review"</Button></div>
                </div>
            }
        })
    }
}

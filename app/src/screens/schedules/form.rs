//! A new schedule, with the runs that it would have.

use js_sys::{Intl, Reflect};
use leptos::prelude::*;
use serde_json::Value;
use shared::{Brief, Command, Policy, ScheduleTerms};

use super::{next_runs, words};
use crate::components::act::submit;
use crate::components::goal::form::{BriefDrafts, BriefFields};
use crate::components::goal::job::{ReviewChoices, review_gap};
use crate::components::goal::policy::{PolicyDrafts, PolicyFields};
use crate::components::remote;
use crate::data::{self, encode};
use crate::ui::*;

pub fn create() {
    modal::open(|| view! { <ScheduleDialog /> });
}

fn own_zone() -> String {
    let options = Intl::DateTimeFormat::new(&Default::default(), &Default::default()).resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok().and_then(|zone| zone.as_string()).unwrap_or_default()
}

#[component]
fn ScheduleDialog() -> impl IntoView {
    let (store, form) = (data::store(), FormDraft::new("new_schedule"));
    let usual = Memo::new(move |_| {
        store.canvas().map(|canvas| Policy::of_new_goal(&canvas.settings, true)).unwrap_or_default()
    });
    let (brief, policy) = (BriefDrafts::over(form, Brief::default().into()), PolicyDrafts::over(form, usual.into()));
    let (cron, zone) = (form.over("cron", || "0 6 * * 1".to_owned()), form.over("zone", own_zone));
    let gap = Memo::new(move |_| review_gap(&policy.policy().ok()?));
    let timing = remote::fetch::<Value>(move || {
        format!("/schedules/preview?cron={}&zone={}", encode(&cron.get()), encode(&zone.get()))
    });
    let preview = move || match (timing.error(), timing.get()) {
        (Some(error), _) => error.message,
        (_, Some(timing)) => format!("{}\n{}", words(&timing["when"]), next_runs(&timing)),
        _ => String::new(),
    };
    let action = move || {
        let sent = policy.policy().map(|policy| {
            let (cron, zone, title) = (cron.get(), zone.get(), Default::default());
            let terms = ScheduleTerms { cron, zone, title, brief: brief.brief(), policy: Some(policy) };
            submit(Command::AddSchedule(terms), "")
        });
        async move { sent?.await.map_err(|error| error.message) }
    };
    view! {
        <FormDialog title="New schedule" submit="Add schedule" draft=form action>
            <BriefFields drafts=brief required=true />
            <div class="fields">
                <TextInput label="When" value=cron mono=true required=true hint="Minute, hour, day, month and weekday, as for cron." />
                <TextInput label="Time zone" value=zone required=true />
            </div>
            <p class="notice small verbatim" role="status">{preview}</p>
            <ReviewChoices gap choose=Callback::new(move |level| policy.review_at(level)) />
            <PolicyFields drafts=policy recurs=true />
        </FormDialog>
    }
}

//! The canvas's settings, its rules, and this browser's theme.

mod group;
mod lists;

use leptos::prelude::*;

use self::group::{SettingsDraft, SettingsGroup};
use self::lists::{GATE_RULES, PATH_CHECKS, Records};
use crate::components::access::{sign_out, signed_in_as};
use crate::components::links::SettingsTabs;
use crate::components::rule::RuleList;
use crate::components::stall::IssueTroubles;
use crate::components::words::GATES;
use crate::data;
use crate::ui::*;

/// Only the first needs a checkout.
const DELIVERIES: [(&str, &str); 3] = [
    ("local", "Merge into the host's checkout"),
    ("push", "Push the goal's branch"),
    ("pull_request", "Open a pull request"),
];
const REVIEWS: [(&str, &str); 5] = [
    ("", "Not chosen: another model"),
    ("one", "Another model"),
    ("full", "Another model, an auditor and the orchestrator"),
    ("same-model", "Another model, or else the same one in a fresh context"),
    ("none", "Nobody"),
];
const THEMES: [(&str, &str); 3] = [("system", "As the system"), ("light", "Light"), ("dark", "Dark")];

#[component]
pub fn SettingsPage() -> impl IntoView {
    view! {
        <Page title="Settings" subtitle="Only the owner changes a canvas's settings.">
            <SettingsTabs />
            <General />
            <Gate />
            <Section title="Rules"><RuleList /></Section>
            <Checks />
            <Delivery />
            <Leases />
            <ThisBrowser />
        </Page>
    }
}

#[component]
fn General() -> impl IntoView {
    let (store, draft) = (data::store(), SettingsDraft::new());
    let repository = move || store.canvas().and_then(|canvas| canvas.project()).unwrap_or("none".into());
    view! {
        <SettingsGroup title="Canvas" draft>
            <TextInput label="Name" value=draft.text("name") required=true />
            <dl class="facts">
                <Fact name="Code"><span class="mono">{store.code()}</span></Fact>
                <Fact name="Repository"><span class="mono">{repository}</span></Fact>
            </dl>
        </SettingsGroup>
    }
}

#[component]
fn Gate() -> impl IntoView {
    let draft = SettingsDraft::new();
    view! {
        <SettingsGroup title="Gate" draft>
            <Select label="Who approves a new goal's tasks" value=draft.text("gate") options=options(&GATES) />
            <Select label="Who reviews new work" value=draft.text("review") options=options(&REVIEWS) />
            <Records list=&GATE_RULES draft />
            <Checkbox label="Second approver: only a person approves, and never what they or their agents wrote" value=draft.flag("second_approver") />
        </SettingsGroup>
    }
}

#[component]
fn Checks() -> impl IntoView {
    let draft = SettingsDraft::new();
    view! {
        <SettingsGroup title="Checks and worktrees" draft>
            <TextInput label="Check command" value=draft.text("check") mono=true hint="A goal's branch moves only when this passes." />
            <Records list=&PATH_CHECKS draft />
            <TextInput label="Most tasks that are checked together" value=draft.text("batch_size") pattern="[0-9]*" />
            <TextInput label="Setup command" value=draft.text("setup") mono=true hint="Prepares a worktree, such as by installing dependencies." />
            <div class="fields">
                <TextArea label="Untracked files to copy" value=draft.lines("copy") mono=true hint="Into each worktree, such as .env. One a line." />
                <TextArea label="Sensitive paths" value=draft.lines("security_paths") mono=true hint="A change to one gets a security review." />
            </div>
        </SettingsGroup>
    }
}

#[component]
fn Delivery() -> impl IntoView {
    let (draft, store) = (SettingsDraft::new(), data::store());
    let has_checkout = Memo::new(move |_| store.canvas().is_none_or(|canvas| canvas.remote.is_none()));
    let deliveries = Signal::derive(move || options(&DELIVERIES[usize::from(!has_checkout.get())..]));
    let base = draft.text("base");
    let default_base = move || if has_checkout.get() { "The one checked out" } else { "The remote's default" };
    view! {
        <SettingsGroup title="Delivery" draft>
            <div class="fields">
                <Select label="Deliver a goal by" value=draft.text("delivery") options=deliveries />
                {move || view! { <TextInput label="Base branch" value=base mono=true placeholder=default_base() /> }}
            </div>
            <TextInput label="Issue label" value=draft.text("issue_label") mono=true placeholder="None" hint="GitHub issues with this label become goals, and get one comment through the host's gh." />
            <IssueTroubles />
            <TextInput label="Commit subject" value=draft.text("commit_format") mono=true hint="It needs {id}, and can use {title} and {goal}." />
            <Checkbox label="Squash a goal into one commit" value=draft.flag("squash") />
        </SettingsGroup>
    }
}

#[component]
fn Leases() -> impl IntoView {
    let draft = SettingsDraft::new();
    view! {
        <SettingsGroup title="Leases and locks" draft>
            <div class="fields">
                <TextInput label="Minutes a mission may take" value=draft.text("mission_minutes") pattern="[0-9]*" />
                <TextInput label="Minutes a silent agent keeps its claim" value=draft.text("idle_minutes") pattern="[0-9]*" />
            </div>
            <TextArea label="Paths that are never locked" value=draft.lines("shared_paths") mono=true />
        </SettingsGroup>
    }
}

#[component]
fn ThisBrowser() -> impl IntoView {
    let chosen = FieldValue::part(theme::current, |chosen| theme::choose(&chosen));
    view! {
        <Section title="This browser">
            <div class="card stack">
                <Select label="Theme" value=chosen options=options(&THEMES) />
                <div class="row"><span class="grow">{signed_in_as()}</span><Button on_press=sign_out>"Sign out"</Button></div>
            </div>
        </Section>
    }
}

//! How a goal is run, to read and to edit.

use std::collections::BTreeSet;

use leptos::prelude::*;
use shared::{Cost, GoalId, GoalState, Policy, ReviewLevel, Role};

use crate::components::words::{GATES, gate_named, name_of};
use crate::data;
use crate::ui::*;

/// In the order in which they act.
const ROLES: [(Role, &str); 6] = [
    (Role::Planner, "Planner"),
    (Role::Producer, "Producer"),
    (Role::Reviewer, "Reviewer"),
    (Role::Security, "Security"),
    (Role::Auditor, "Auditor"),
    (Role::Orchestrator, "Orchestrator"),
];

/// A budget as its field shows it.
pub fn dollars(cents: Option<u64>) -> String {
    cents.map(|cents| format!("{}.{:02}", cents / 100, cents % 100)).unwrap_or_default()
}

/// "12", "$12.5" and "12.50" alike. Blank is no budget.
pub fn budget_cents(field: FieldDraft) -> Result<Option<u64>, String> {
    let Some(text) = field.filled() else { return Ok(None) };
    let amount = text.trim_start_matches('$');
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    let cents = format!("{whole}{fraction:0<2}").parse().ok().filter(|cents| fraction.len() <= 2 && *cents > 0);
    cents.map(Some).ok_or_else(|| "Write the budget in dollars, such as 12.50, or leave it empty.".to_owned())
}

#[component]
pub fn PolicySummary(policy: Policy, running: bool) -> impl IntoView {
    let reviews = [
        (policy.review, if policy.same_model { "another model, or else the same one" } else { "another model" }),
        (policy.security, "security, when risky"),
        (policy.audit, "audit"),
        (policy.orchestrate, "orchestrator"),
        (policy.accept, "your acceptance"),
    ];
    let reviews = joined(reviews.iter().filter(|(on, _)| *on).map(|(_, name)| name), " · ");
    let reviews = match (reviews.is_empty(), running) {
        (true, _) => "none".into(),
        (false, true) => reviews,
        (false, false) => format!("only if workers run it: {reviews}"),
    };
    let mut rows = vec![("Gate", name_of(&policy.gate)), ("Reviews", reviews)];
    rows.extend(policy.budget_cents.map(|cents| ("Budget", Cost::of_cents(cents).to_string())));
    rows.extend(policy.base.map(|base| ("Base", base)));
    rows.extend(policy.after.map(|goal| ("Builds on", goal.to_string())));
    rows.extend(policy.folder.map(|folder| ("Folder", folder)));
    rows.extend((!policy.specs.is_empty()).then(|| ("Specs", policy.specs.join(", "))));
    rows.extend(ROLES.iter().filter_map(|(role, name)| Some((*name, policy.models.get(role)?.clone()))));
    view! {
        <Section title="Policy">
            <dl class="facts">{rows.into_iter().map(|(name, text)| view! { <Fact name>{text}</Fact> }).collect_view()}</dl>
        </Section>
    }
}

#[derive(Clone, Copy)]
pub struct PolicyDrafts {
    stored: Signal<Policy>,
    gate: FieldDraft,
    review: FieldDraft<bool>,
    same_model: FieldDraft<bool>,
    security: FieldDraft<bool>,
    audit: FieldDraft<bool>,
    orchestrate: FieldDraft<bool>,
    accept: FieldDraft<bool>,
    budget: FieldDraft,
    base: FieldDraft,
    after: FieldDraft,
    folder: FieldDraft,
    specs: FieldDraft,
    models: [FieldDraft; 6],
}

impl PolicyDrafts {
    pub fn over(form: FormDraft, stored: Signal<Policy>) -> Self {
        let text = |name, read: fn(&Policy) -> String| form.over(name, move || read(&stored.read()));
        let flag = |name, read: fn(&Policy) -> bool| form.over(name, move || read(&stored.read()));
        let model = |role: Role| form.over(&format!("{role}"), move || joined(stored.read().models.get(&role), ""));
        Self {
            stored,
            gate: text("gate", |policy| name_of(&policy.gate)),
            review: flag("review", |policy| policy.review),
            same_model: flag("same_model", |policy| policy.same_model),
            security: flag("security_review", |policy| policy.security),
            audit: flag("audit", |policy| policy.audit),
            orchestrate: flag("orchestrate", |policy| policy.orchestrate),
            accept: flag("accept", |policy| policy.accept),
            budget: text("budget", |policy| dollars(policy.budget_cents)),
            base: text("base", |policy| joined(&policy.base, "")),
            after: text("after", |policy| joined(policy.after, "")),
            folder: text("folder", |policy| joined(&policy.folder, "")),
            specs: text("specs", |policy| policy.specs.join("\n")),
            models: ROLES.map(|(role, _)| model(role)),
        }
    }

    /// Answers that nobody can review.
    pub fn review_at(self, level: ReviewLevel) {
        match level {
            ReviewLevel::SameModel => self.same_model.set(true),
            _ => {
                [self.review, self.security, self.audit, self.orchestrate].into_iter().for_each(|flag| flag.set(false))
            }
        }
    }

    pub fn policy(self) -> Result<Policy, String> {
        let stored = self.stored.get();
        let model = |(&(role, _), model): (&(Role, _), FieldDraft)| Some((role, model.filled()?));
        Ok(Policy {
            gate: gate_named(&self.gate.get()),
            review: self.review.get(),
            same_model: self.same_model.get(),
            security: self.security.get(),
            audit: self.audit.get(),
            orchestrate: self.orchestrate.get(),
            accept: self.accept.get(),
            budget_cents: self.budget.edited().map_or(Ok(stored.budget_cents), |_| budget_cents(self.budget))?,
            models: ROLES.iter().zip(self.models).filter_map(model).collect(),
            base: self.base.filled(),
            after: self.after.get().parse().ok(),
            folder: self.folder.filled(),
            specs: self.specs.edited().map_or(stored.specs, |specs| lines(&specs)),
        })
    }
}

/// A part that holds an unsent edit starts unfolded, so that nothing is sent unseen.
#[component]
pub fn PolicyFields(
    drafts: PolicyDrafts,
    #[prop(optional)] id: Option<GoalId>,
    /// It is a schedule's, which outlives any goal that it could build on.
    #[prop(optional)]
    recurs: bool,
) -> impl IntoView {
    let PolicyDrafts {
        gate,
        review,
        same_model,
        security,
        audit,
        orchestrate,
        accept,
        budget,
        base,
        after,
        folder,
        specs,
        models,
        ..
    } = drafts;
    let any_edited = |texts: &[FieldDraft]| untrack(|| texts.iter().any(|text| text.edited().is_some()));
    let flags_edited =
        untrack(|| [review, same_model, security, audit, orchestrate, accept].iter().any(|it| it.edited().is_some()));
    let model = |(&(role, label), value): (&(Role, &'static str), FieldDraft)| {
        view! { <Select label value options=Memo::new(move |_| models_for(role, value.filled())) /> }
    };
    view! {
        <details open=flags_edited || any_edited(&[gate, budget])>
            <summary>"Approval, reviews and budget"</summary>
            <div class="stack">
                <div class="fields">
                    <Select label="Who approves the plan" value=gate options=options(&GATES) />
                    <TextInput label="Budget in dollars" value=budget placeholder="No limit" />
                </div>
                <div>
                    <Checkbox label="Another model reviews each task" value=review />
                    <Checkbox label="With no other, the same model does, in a fresh context" value=same_model />
                    <Checkbox label="A security review follows a risky change" value=security />
                    <Checkbox label="An auditor challenges the whole goal" value=audit />
                    <Checkbox label="An orchestrator judges the result and frames disputes" value=orchestrate />
                    <Checkbox label="Each result waits for a person" value=accept />
                </div>
            </div>
        </details>
        <details open=any_edited(&models)>
            <summary>"Models"</summary>
            <div class="fields">{ROLES.iter().zip(models).map(model).collect_view()}</div>
        </details>
        <details open=any_edited(&[base, after, folder, specs])>
            <summary>"Branch, folder and specs"</summary>
            <div class="stack">
                {(!recurs).then(|| view! {
                    <Select label="Builds on" value=after options=Memo::new(move |_| parents_for(id, after.get())) hint="It starts from that goal's branch, and merges after it." />
                })}
                <div class="fields">
                    <TextInput label="Base branch" value=base mono=true placeholder="The canvas's" />
                    <TextInput label="Working folder" value=folder mono=true placeholder="The repository's root" />
                </div>
                <TextArea label="Spec files" value=specs mono=true hint="One path a line. A change to one flags the open tasks." />
            </div>
        </details>
    }
}

/// The other open goals, and the present choice even if that has ended.
fn parents_for(own: Option<GoalId>, chosen: String) -> Vec<(String, String)> {
    let store = data::store();
    let mut options = vec![(String::new(), "The base branch".to_owned())];
    for goal in store.goal_ids().into_iter().filter_map(|id| store.goal(id)) {
        if goal.state == GoalState::Open && Some(goal.id) != own {
            options.push((goal.id.to_string(), format!("{} {}", goal.id, goal.title)));
        }
    }
    if options.iter().all(|(id, _)| *id != chosen) {
        options.push((chosen.clone(), chosen));
    }
    options
}

/// What the connected workers offer for a role, and the present choice even if its worker has left.
pub fn models_for(role: Role, chosen: Option<String>) -> Vec<(String, String)> {
    let mut models = BTreeSet::new();
    for worker in data::store().fleet().iter().filter(|worker| worker.status.capacity.roles.contains(&role)) {
        models.extend(worker.status.capacity.models.iter().map(|offer| offer.model.clone()));
    }
    models.extend(chosen);
    [(String::new(), "Automatic".to_owned())]
        .into_iter()
        .chain(models.into_iter().map(|model| (model.clone(), model)))
        .collect()
}

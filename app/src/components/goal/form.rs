//! A new goal, for which one sentence is enough, and changes to one.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use shared::{Brief, Command, Control, Cost, GoalAmendment, GoalId, GoalTerms, Policy, Role, Text};

use super::job::{ReviewChoices, review_gap};
use super::policy::{PolicyDrafts, PolicyFields, budget_cents, dollars, models_for};
use crate::components::act::{submit, submit_for_reply};
use crate::components::controls::offers;
use crate::components::links::{href_of, tab_of};
use crate::data;
use crate::ui::*;

pub fn create() {
    if untrack(data::may_decide) {
        modal::open(|| view! { <NewGoalDialog /> });
    }
}

pub fn edit(id: GoalId) {
    if untrack(|| offers(id, Control::Amend)) {
        modal::open(move || view! { <EditGoalDialog id /> });
    }
}

pub fn choose_model(id: GoalId, role: Role) {
    modal::open(move || view! { <ModelDialog id role /> });
}

pub fn raise_budget(id: GoalId) {
    modal::open(move || view! { <BudgetDialog id /> });
}

#[derive(Clone, Copy)]
pub struct BriefDrafts {
    stored: Signal<Brief>,
    intent: FieldDraft,
    outcome: FieldDraft,
    constraints: FieldDraft,
}

impl BriefDrafts {
    pub fn over(form: FormDraft, stored: Signal<Brief>) -> Self {
        let text = |name, read: fn(&Brief) -> String| form.over(name, move || read(&stored.read()));
        Self {
            stored,
            intent: text("intent", |brief| brief.intent.to_string()),
            outcome: text("outcome", |brief| brief.outcome.to_string()),
            constraints: text("constraints", |brief| joined(&brief.constraints, "\n")),
        }
    }

    pub fn brief(self) -> Brief {
        let constraints = self.constraints.edited().map(|text| lines(&text).into_iter().map(Text::from).collect());
        Brief {
            intent: self.intent.get().into(),
            outcome: self.outcome.get().into(),
            constraints: constraints.unwrap_or_else(|| self.stored.get().constraints),
        }
    }
}

#[component]
pub fn BriefFields(drafts: BriefDrafts, #[prop(optional)] required: bool) -> impl IntoView {
    view! {
        <TextArea label="What do you want?" value=drafts.intent required placeholder="One sentence is enough, or a GitHub issue's address. Every mission gets it word for word." />
        <TextInput label="Expected outcome (optional)" value=drafts.outcome />
        <TextArea label="Constraints (optional)" value=drafts.constraints placeholder="One a line. Reviewers check each." />
    }
}

#[component]
fn NewGoalDialog() -> impl IntoView {
    let (store, form, navigate) = (data::store(), FormDraft::new("new_goal"), use_navigate());
    let can_plan = move || store.canvas().is_some_and(|canvas| canvas.project().is_some());
    let usual = Memo::new(move |_| {
        store.canvas().map(|canvas| Policy::of_new_goal(&canvas.settings, can_plan())).unwrap_or_default()
    });
    let (brief, policy) = (BriefDrafts::over(form, Brief::default().into()), PolicyDrafts::over(form, usual.into()));
    let plan = form.over("plan", can_plan);
    let gap = Memo::new(move |_| review_gap(&policy.policy().ok().filter(|_| plan.get())?));
    let action = move || {
        let (navigate, plan) = (navigate.clone(), plan.get());
        let command = |policy| Command::NewGoal { title: None, brief: brief.brief(), policy: Some(policy), plan };
        let wanted = brief.intent.filled().ok_or_else(|| "Say what you want. One sentence is enough.".to_owned());
        let sent = wanted.and(policy.policy()).map(|policy| submit_for_reply(command(policy), ""));
        async move {
            if let Some(goal) = sent?.await.map_err(|error| error.message)?.and_then(|reply| reply.goal) {
                navigate(&if plan { tab_of(goal, "plan") } else { href_of(goal) }, NavigateOptions::default());
            }
            Ok::<(), String>(())
        }
    };
    view! {
        <FormDialog title="New goal" submit="Create goal" draft=form action>
            <BriefFields drafts=brief required=true />
            <Show when=can_plan><Checkbox label="Have the workers plan and run it" value=plan /></Show>
            <Show when=move || plan.get() && store.fleet().is_empty()>
                <p class="notice warn small">"No worker is connected. The goal waits until you run: tandem worker"</p>
            </Show>
            <ReviewChoices gap choose=Callback::new(move |level| policy.review_at(level)) />
            <PolicyFields drafts=policy />
        </FormDialog>
    }
}

/// The goal's terms as they are on screen.
fn terms_of(id: GoalId) -> Memo<GoalTerms> {
    let store = data::store();
    Memo::new(move |last: Option<&GoalTerms>| {
        store.goal(id).map(|goal| goal.terms()).or(last.cloned()).unwrap_or_default()
    })
}

/// Sends what differs between `seen` and `wanted`, if anything does.
fn save(id: GoalId, seen: GoalTerms, wanted: Result<GoalTerms, String>) -> impl Future<Output = Result<(), String>> {
    let amendment = wanted.map(|wanted| GoalAmendment::between(id, seen, wanted));
    let sent = amendment.map(|it| (!it.is_empty()).then(|| submit(Command::AmendGoal(it), "")));
    async move {
        match sent? {
            Some(sent) => sent.await.map_err(|error| error.message),
            None => Ok(()),
        }
    }
}

#[component]
fn EditGoalDialog(id: GoalId) -> impl IntoView {
    let (store, form, terms) = (data::store(), FormDraft::new(format!("edit.{id}")), terms_of(id));
    let title = form.over("title", move || terms.read().title.to_string());
    let brief = BriefDrafts::over(form, Signal::derive(move || terms.get().brief));
    let policy = PolicyDrafts::over(form, Signal::derive(move || terms.get().policy));
    let action = move || {
        let wanted =
            policy.policy().map(|policy| GoalTerms { title: title.get().into(), brief: brief.brief(), policy });
        save(id, terms.get(), title.filled().ok_or_else(|| "Give the goal a title.".to_owned()).and(wanted))
    };
    view! {
        <FormDialog title=format!("Edit {id}") submit="Save" draft=form action>
            <TextInput label="Title" value=title required=true />
            <BriefFields drafts=brief />
            <Show when=move || store.goal(id).is_some_and(|goal| goal.governed)>
                <p class="hint">"When the brief changes, the planner proposes changes to the plan."</p>
            </Show>
            <PolicyFields drafts=policy id />
        </FormDialog>
    }
}

#[component]
fn ModelDialog(id: GoalId, role: Role) -> impl IntoView {
    let (terms, model) = (terms_of(id), FieldDraft::<String>::new(format!("model.{id}.{role}")));
    let action = move || {
        let mut wanted = terms.get();
        wanted.policy.models.remove(&role);
        wanted.policy.models.extend(model.filled().map(|model| (role, model)));
        save(id, terms.get(), Ok(wanted))
    };
    view! {
        <FormDialog title=format!("The {role} of {id}") submit="Save and go on" draft=model action>
            <Select label="Model" value=model options=Memo::new(move |_| models_for(role, model.filled())) />
        </FormDialog>
    }
}

#[component]
fn BudgetDialog(id: GoalId) -> impl IntoView {
    let (store, terms) = (data::store(), terms_of(id));
    let spent = move || store.goal(id).map(|goal| goal.cost).unwrap_or_default();
    let spent_cents = untrack(spent).micros.div_ceil(Cost::of_cents(1).micros);
    let doubled =
        move || dollars(terms.read().policy.budget_cents.map(|cents| cents.max(spent_cents).saturating_mul(2)));
    let budget = FieldDraft::over(format!("budget.{id}"), doubled);
    let action = move || {
        let seen = terms.get();
        let policy = budget_cents(budget).map(|budget_cents| Policy { budget_cents, ..seen.policy.clone() });
        save(id, terms.get(), policy.map(|policy| GoalTerms { policy, ..seen }))
    };
    view! {
        <FormDialog title=format!("Budget of {id}") submit="Save and go on" draft=budget action>
            <p class="muted">{move || format!("It has cost {} so far.", spent())}</p>
            <TextInput label="Budget in dollars" value=budget placeholder="No limit" />
        </FormDialog>
    }
}

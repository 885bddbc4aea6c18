//! Saying before any work starts that nobody could review it, and asking once what to do about that.

use agents::{Account, Accounts};
use anyhow::Result;
use client::CanvasClient;
use local::terminal::{can_listen, note, prompt, typed_line};
use local::{Config, Failure};
use shared::api::fleet::{WorkerStatus, WorkerView};
use shared::{Command, Policy, ReviewGap, ReviewLevel, Role, limits, model};

use crate::Context;

/// For a goal that is about to go to the workers. `chosen` is what a flag or the setting says.
pub(super) async fn settle(
    context: &Context,
    canvas: &CanvasClient,
    policy: Policy,
    chosen: Option<ReviewLevel>,
) -> Result<Policy> {
    let mut fleet: Vec<WorkerStatus> =
        canvas.get::<Vec<WorkerView>>("/workers").await?.into_iter().map(|worker| worker.status).collect();
    if canvas.client.is_local() && !fleet.iter().any(|worker| worker.capacity.roles.contains(&Role::Producer)) {
        fleet.extend(worker::foreseen_status(&context.home).ok());
    }
    let Some(gap) = ReviewGap::of(&policy, &fleet.iter().collect::<Vec<_>>()) else { return Ok(policy) };
    if chosen.is_some() || context.json || !can_listen() {
        note(format!("warning: {gap} To go on without another model, {}", advice(&gap)));
        return Ok(policy);
    }
    Ok(policy.or_reviewed_at(Some(ask(context, canvas, &gap).await?)))
}

/// The choices, for someone who cannot be asked.
pub(super) fn advice(gap: &ReviewGap) -> &'static str {
    match gap {
        ReviewGap::NoRole => "pass `--review none`, or keep that with `tandem config set review none`.",
        ReviewGap::OneModel(_) | ReviewGap::UnknownModel => {
            "pass `--review same-model` or `--review none`, or keep one with `tandem config set review`. \
             An account's `review_model` in config.toml adds another model of the same subscription."
        }
    }
}

/// Asks at the terminal, and keeps the answer as the canvas's `review` setting.
pub(super) async fn ask(context: &Context, canvas: &CanvasClient, gap: &ReviewGap) -> Result<ReviewLevel> {
    let subscription = subscription(context, gap)?;
    let choices = [
        subscription.as_ref().map(|(account, _)| ("a", format!("another model of your {} account", account.name()))),
        gap.allows_same_model().then(|| ("s", "same-model: a fresh context, labelled so and never `reviewed`".into())),
        (*gap == ReviewGap::NoRole).then(|| ("w", "wait for a reviewer that you will start".into())),
        Some(("n", "none".into())),
    ];
    let choices: Vec<(&str, String)> = choices.into_iter().flatten().collect();
    note(gap);
    choices.iter().for_each(|(key, choice)| note(format!("  {key}  {choice}")));
    let keys: Vec<&str> = choices.iter().map(|(key, _)| *key).collect();
    let level = loop {
        let typed = answer(&format!("Who reviews? [{}]", keys.join("/")))?.to_lowercase();
        match (typed.as_str(), &subscription) {
            ("a", Some((account, own))) if add_model(context, canvas, account, own).await? => break ReviewLevel::One,
            ("s" | "same-model", _) if gap.allows_same_model() => break ReviewLevel::SameModel,
            ("w", _) if keys.contains(&"w") => break ReviewLevel::One,
            ("n" | "none", _) => break ReviewLevel::None,
            _ => {}
        }
    };
    match canvas.command(Command::Configure { key: "review".into(), value: level.to_string().into() }).await {
        Ok(_) => note(format!("Kept as review = {level}. `tandem config set review` changes it.")),
        Err(error) if Failure::is(&error, "forbidden") => note("That is for this time. Only the owner can keep it."),
        Err(error) => return Err(error),
    }
    Ok(level)
}

fn answer(question: &str) -> Result<String, Failure> {
    prompt(question);
    typed_line().ok_or_else(|| Failure::new("Nothing was started.").hint("answer, or pass --review."))
}

/// This computer's account that has the one model, and that model.
fn subscription(context: &Context, gap: &ReviewGap) -> Result<Option<(Account, String)>> {
    let ReviewGap::OneModel(own) = gap else { return Ok(None) };
    let accounts = Accounts::of(&Config::load(&context.home)?).or_detected().into_vec();
    let has_it = |account: &Account| {
        account.mistakes.is_empty()
            && account.agent != agents::AgentKind::Command
            && account.offered_models().iter().any(|it| model::same(it, own))
    };
    Ok(accounts.into_iter().find(has_it).map(|account| (account, own.clone())))
}

/// Whether a model was named that can review `own`.
async fn add_model(context: &Context, canvas: &CanvasClient, account: &Account, own: &str) -> Result<bool> {
    let defaults = Account::new(account.agent);
    let usual = defaults.offered_models().into_iter().find(|other| !model::same(other, own));
    let shown = usual.map(|usual| format!(" [{usual}]")).unwrap_or_default();
    let typed = answer(&format!("Which model, as {} names it?{shown}", account.agent))?;
    let other = if typed.is_empty() { usual.unwrap_or_default() } else { &typed };
    if limits::name("model", other).is_err() || model::same(other, own) {
        note(format!("That names no other model than {own}."));
        return Ok(false);
    }
    let allowed = Config::load(&context.home)?.worker.models;
    if allowed.is_some_and(|allowed| !allowed.iter().any(|it| model::same(it, other))) {
        note(format!("{other} is not among `models` under [worker] in config.toml."));
        return Ok(false);
    }
    Config::set_review_model(&context.home, account.name(), other)?;
    note(format!("{other} is now the `review_model` of {} in config.toml.", account.name()));
    let is_connected = !canvas.get::<Vec<WorkerView>>("/workers").await?.is_empty();
    if !worker::restart_background(&context.home, canvas).await? && is_connected {
        note("Start your worker again, so that it offers that model.");
    }
    Ok(true)
}

use std::collections::BTreeSet;

use shared::api::fleet::{AccountState, AccountStatus, WorkerView};
use shared::{Policy, model};

use crate::client::Canvas;
use crate::output::{Table, note, words};
use crate::{Access, Context};

/// List the connected workers
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> anyhow::Result<()> {
    let workers: Vec<WorkerView> = context.canvas(Access::Agent).await?.get("/workers").await?;
    context.print(&workers, || {
        if workers.is_empty() {
            return "No worker is connected. Start one with `tandem worker`.".to_owned();
        }
        let mut table = Table::new(["COMPUTER", "STATE", "TODAY", "MISSIONS", "ACCOUNTS"]);
        for WorkerView { status, state, missions, .. } in &workers {
            let missions =
                missions.iter().map(|mission| format!("{} {} ({})", mission.subject, mission.step, mission.lease));
            let (spent, accounts) = (status.spent_today.to_string(), status.accounts.iter().map(account));
            table.row([
                status.capacity.computer.clone(),
                words::name(state),
                spent,
                words::joined(missions),
                words::joined(accounts),
            ]);
        }
        table.to_string()
    })
}

/// Says why a goal that was handed to the workers would wait, which nothing else would tell.
pub async fn warn_if_unserved(canvas: &Canvas, policy: &Policy) -> anyhow::Result<()> {
    let workers: Vec<WorkerView> = canvas.get("/workers").await?;
    let accounts = workers.iter().flat_map(|worker| &worker.status.accounts);
    let offered: BTreeSet<&String> = accounts.flat_map(|account| &account.models).collect();
    if workers.is_empty() {
        note("No worker is connected. Start one with `tandem worker`.");
        return Ok(());
    }
    for (role, wanted) in &policy.models {
        if !offered.iter().any(|model| model::same(model, wanted)) {
            let others = if offered.is_empty() { "no named model".to_owned() } else { words::joined(&offered) };
            note(format!("warning: No connected worker offers {wanted}, so the {role} waits. They offer {others}."));
        }
    }
    Ok(())
}

fn account(AccountStatus { name, state, headroom, .. }: &AccountStatus) -> String {
    match (state, headroom) {
        (AccountState::Resting { until, .. }, _) => format!("{name} (rests until {})", words::date_time(*until)),
        (AccountState::Stopped { message }, _) => format!("{name} (stopped: {message})"),
        (AccountState::Ready, Some(headroom)) => format!("{name} ({}% used)", headroom.used_percent),
        (AccountState::Ready, None) => name.clone(),
    }
}

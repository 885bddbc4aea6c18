use shared::api::fleet::{AccountState, AccountStatus, WorkerView};

use crate::output::{Table, words};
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

fn account(AccountStatus { name, state, headroom, .. }: &AccountStatus) -> String {
    match (state, headroom) {
        (AccountState::Resting { until, .. }, _) => format!("{name} (rests until {})", words::date_time(*until)),
        (AccountState::Stopped { message }, _) => format!("{name} (stopped: {message})"),
        (AccountState::Ready, Some(headroom)) => format!("{name} ({}% used)", headroom.used_percent),
        (AccountState::Ready, None) => name.clone(),
    }
}

use client::{Access, Client};
use local::terminal::note;
use local::words;
use shared::Rights;
use shared::api::team::{NewToken, Team};
use shared::api::{Credential, IssuedCredential};

use crate::Context;
use crate::output::Table;

/// Make, list, revoke and resume this canvas's credentials
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token, such as for a CI runner. It is shown once
    Create {
        /// agent, worker, reviewer, monitor, viewer, member or owner
        #[arg(long, default_value = "agent", value_parser = words::variant::<Rights>)]
        role: Rights,
        /// What its commands are recorded under [default: its role]
        #[arg(long)]
        name: Option<String>,
        /// How long it works [default: until it is revoked]
        #[arg(long)]
        days: Option<u32>,
        /// For a monitor: the whole server, with every canvas
        #[arg(long)]
        all: bool,
    },
    /// List who has access
    List,
    /// End a credential at once, with its leases and the credentials that it gave out
    Revoke {
        /// Its id, from `tandem token list`
        #[arg(value_parser = words::listed_id)]
        id: String,
    },
    /// Give back access that a restore suspended. With no id, list whose that is
    Resume {
        /// Each with the credentials that it gave out
        #[arg(value_name = "ID", value_parser = words::listed_id)]
        ids: Vec<String>,
        /// Everyone's, on every canvas
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = || context.canvas(Access::Person);
    match args.action {
        Action::Create { role, name, days, all } => {
            let new = NewToken { rights: role, name, days };
            let issued: IssuedCredential = match all {
                true => context.client(Access::Person).await?.post("/tokens", &new).await?,
                false => canvas().await?.post("/tokens", &new).await?,
            };
            context.print(&issued, || {
                let id = &issued.credential.id;
                let usage = match role {
                    Rights::Monitor => "Send this to /metrics as a bearer token.",
                    _ => "Set TANDEM_TOKEN to this.",
                };
                note(format!("{usage} It is not shown again; `tandem token revoke {id}` ends it."));
                &issued.token
            })
        }
        Action::List => {
            let credentials = canvas().await?.get::<Team>("/team").await?.credentials;
            context.print(&credentials, || {
                table(&credentials).or("Only the host has access. `tandem invite` lets a teammate in.")
            })
        }
        Action::Revoke { id } => {
            let canvas = canvas().await?;
            let revoked: Credential = canvas.client.delete(&canvas.path(&format!("/tokens/{id}"))).await?;
            context.print(&revoked, || format!("Revoked {id} ({}).", revoked.terms.name))
        }
        Action::Resume { ids, all } => {
            let client = context.client(Access::Person).await?;
            let suspended: Vec<Credential> = client.get("/suspended").await?;
            if ids.is_empty() && !all {
                return context.print(&suspended, || table(&suspended).or("No credential is suspended."));
            }
            let mut resumed: Vec<Credential> = Vec::new();
            for id in if all { families(&suspended).iter().map(|it| it[0].id.clone()).collect() } else { ids } {
                if !resumed.iter().any(|it| it.id == id) {
                    resumed.extend(resume(&client, &id).await?);
                }
            }
            context.print(&resumed, || format!("Resumed {}.", words::count(resumed.len(), "credential")))
        }
    }
}

pub(super) async fn resume(client: &Client, id: &str) -> anyhow::Result<Vec<Credential>> {
    client.post(&format!("/suspended/{id}/resume"), &()).await
}

/// Each credential that came from none of the others, followed by those that came from it.
pub(super) fn families(all: &[Credential]) -> Vec<Vec<Credential>> {
    let family = |head: &Credential| {
        let given = all.iter().filter(|it| it.forebears(all).skip(1).any(|forebear| forebear.id == head.id));
        [head].into_iter().chain(given).cloned().collect()
    };
    all.iter().filter(|it| it.forebears(all).count() == 1).map(family).collect()
}

pub(super) fn table(credentials: &[Credential]) -> Table {
    Table::new(["ID", "ROLE", "NAME", "PERSON", "DEVICE", "MADE", "EXPIRES", "STATE"]).rows(credentials.iter().map(row))
}

fn row(credential: &Credential) -> [String; 8] {
    let Credential { id, terms, created_at, .. } = credential;
    [
        id.clone(),
        words::name(&terms.rights),
        terms.name.clone(),
        words::optional(terms.person.as_ref()),
        words::optional(terms.device.as_ref()),
        words::ago(*created_at),
        words::optional(terms.expires_at.map(words::date_time)),
        credential.obstacle().unwrap_or("active").to_owned(),
    ]
}

use client::Access;
use local::words;
use shared::api::{Channel, Destination};

use crate::Context;
use crate::output::Table;

/// Be told of plans and questions, and when a goal finishes, stalls or reaches its budget
///
/// Nothing is sent until you add a channel. Web Push is turned on from the board's Phones page.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List where your notifications go
    List,
    /// Send them to an ntfy topic
    Ntfy {
        /// With the topic, such as https://ntfy.sh/a-long-random-name
        url: String,
        /// For a topic that needs one
        #[arg(long, env = "NTFY_TOKEN", hide_env_values = true)]
        token: Option<String>,
        /// Quote each question, with buttons for its options. Whoever reads the topic can then answer as you
        #[arg(long)]
        questions: bool,
    },
    /// Send them to a URL as signed JSON, and print the secret that signs them
    Webhook {
        /// Where to post them
        url: String,
        /// Quote each question, with an address for each option that answers it as you
        #[arg(long)]
        questions: bool,
    },
    /// Send a test notification
    Test {
        /// A channel from the list
        #[arg(value_parser = words::listed_id)]
        id: String,
    },
    /// Stop sending them to a channel
    Remove {
        /// A channel from the list
        #[arg(value_parser = words::listed_id)]
        id: String,
    },
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let client = context.client(Access::Person).await?;
    let (channel, done): (Channel, _) = match args.action.unwrap_or(Action::List) {
        Action::List => return list(context, &client.get::<Vec<_>>("/channels").await?),
        Action::Ntfy { url, token, questions } => {
            (client.post("/channels", &Destination::Ntfy { url, token, questions }).await?, "Added")
        }
        Action::Webhook { url, questions } => {
            (client.post("/channels", &Destination::Webhook { url, questions }).await?, "Added")
        }
        Action::Test { id } => (client.post(&format!("/channels/{id}/test"), &()).await?, "Sent a test to"),
        Action::Remove { id } => (client.delete(&format!("/channels/{id}")).await?, "Removed"),
    };
    let Channel { id, kind, name, secret, .. } = &channel;
    let secret = secret.as_ref().map(|secret| format!("\nIts signing secret, which is shown only now: {secret}"));
    context.print(&channel, || format!("{done} {kind} channel {id} ({name}).{}", secret.unwrap_or_default()))
}

fn list(context: &Context, channels: &[Channel]) -> anyhow::Result<()> {
    let row = |it: &Channel| [it.id.clone(), it.kind.clone(), it.name.clone(), words::optional(it.failure.as_ref())];
    let table = Table::new(["ID", "KIND", "TO", "LAST FAILURE"]).rows(channels.iter().map(row));
    context.print(&channels, || table.or("Nothing is sent anywhere. `tandem notify ntfy URL` adds a channel."))
}

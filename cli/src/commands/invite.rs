use shared::Rights;
use shared::api::team::{Invite, NewInvite};

use crate::output::{qr, words};
use crate::{Access, Context};

/// Make a link that lets one teammate join this canvas
#[derive(clap::Args)]
pub struct Args {
    /// Their name on the record [default: they choose it]
    name: Option<String>,
    /// owner, member or viewer
    #[arg(long, default_value = "member", value_parser = words::variant::<Rights>)]
    role: Rights,
    /// How long the link works, such as 30m or 72h
    #[arg(long, value_name = "TIME", default_value = "24h")]
    expires: jiff::SignedDuration,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let seconds = Some(u32::try_from(args.expires.as_secs()).unwrap_or(0));
    let new = NewInvite { rights: Some(args.role), name: args.name, seconds };
    let invite: Invite = context.canvas(Access::Person).await?.post("/invites", &new).await?;
    let Invite { link, expires_at, shared, .. } = &invite;
    context.print(&serde_json::json!({"link": link, "expires_at": expires_at, "shared": shared}), || {
        let (code, reach) = match shared {
            true => (qr::terminal(link), ""),
            false => (String::new(), "\n\nOnly this computer can open it. To let others in, run `tandem share` and invite again."),
        };
        format!(
            "{code}{link}\n\nIt works once, until {}. In a browser it gives the board; to add a computer's agents too:\n  \
             tandem join '{link}'{reach}",
            words::date_time(*expires_at)
        )
    })
}

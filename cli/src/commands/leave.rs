use client::{Client, JoinedHost};
use local::terminal::note;
use local::{Failure, terminal};
use serde_json::json;
use shared::api::{Credential, SUSPENDED};

use super::join::checkout;
use crate::Context;

/// Leave the canvas that this computer joined
///
/// It stops the canvas's background worker and revokes this computer's credentials. The checkout stays.
#[derive(clap::Args)]
pub struct Args {
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let nothing = || Failure::new("This computer has joined no canvas.").hint("`tandem status` lists its own.");
    let JoinedHost { url, canvas, token, .. } = JoinedHost::load(&context.home)?.ok_or_else(nothing)?;
    if !args.yes
        && !terminal::confirm(&format!("Leave canvas {canvas} at {url}? Coming back takes a new invite or sign-in."))?
    {
        return Err(Failure::new("You have not left.").hint("answer yes at a terminal, or pass --yes.").into());
    }
    // The worker first, since it hands its work to the host.
    worker::stop_background_of(&context.home, &canvas).await?;
    let host = Client::at(&url, &token)?.once();
    let ended = async {
        let own: Credential = host.get("/whoami").await?;
        host.delete::<Credential>(&format!("/devices/{}", own.id)).await
    };
    // A suspended credential is refused too, and may yet be resumed.
    let is_gone = |error: anyhow::Error| Failure::is(&error, "unauthorized") && !error.to_string().contains(SUSPENDED);
    let revoked = ended.await.err().is_none_or(is_gone);
    if !revoked {
        note("warning: the host could not be told, so ask its owner to revoke your credential.");
    }
    checkout::forget_credential(context);
    JoinedHost::forget(&context.home)?;
    context.print(&json!({"canvas": canvas, "revoked": revoked}), || format!("You left canvas {canvas} at {url}."))
}

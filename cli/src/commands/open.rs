use crate::context::NO_CANVAS;
use crate::output::note;
use crate::{Access, Context, Failure, browser};

/// Open the board in a browser, signed in
#[derive(clap::Args)]
pub struct Args {
    /// Only print the link, which works once
    #[arg(long)]
    print: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (client, code) = match context.canvas(Access::Person).await {
        Ok(canvas) => (canvas.client, Some(canvas.code)),
        Err(error) if Failure::is(&error, NO_CANVAS) => (context.client(Access::Person).await?, None),
        Err(error) => return Err(error),
    };
    let link = browser::sign_in_link(&client, code.as_deref()).await?;
    if client.is_local() {
        server::missing_board().into_iter().for_each(note);
    }
    let outcome = if args.print { link.url.clone() } else { browser::open(&link.url) };
    context.print(&link, || outcome)
}

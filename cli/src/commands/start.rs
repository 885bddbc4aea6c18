use serde_json::json;

use super::init;
use crate::output::{note, say};
use crate::{Access, Context, browser, daemon};

/// Start Tandem in the background, and open this repository's board
#[derive(clap::Args)]
pub struct Args {
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let server = daemon::ensure(&context.home).await?;
    let client = context.own_client(Access::Agent).await?;
    let (code, place) = match (&context.code, &context.repository) {
        (Some(code), _) => (Some(code.clone()), String::new()),
        (None, Some(_)) => {
            let (canvas, is_new) = init::find_or_create(context, &client, None).await?;
            (Some(canvas.code.clone()), init::describe(&canvas, is_new))
        }
        (None, None) => {
            (None, "This folder is in no git repository. Run `tandem start` in one to make its canvas.".into())
        }
    };
    let started = json!({"url": server.url, "pid": server.pid, "version": server.version, "code": code});
    context.print(&started, || format!("Tandem is running at {}.\n{place}", server.url))?;
    server::missing_board().into_iter().for_each(note);

    let tell: fn(String) = if context.json { note } else { say };
    if args.no_open || !context.may_be_person() {
        tell("`tandem open`, in a terminal, signs you in to the board.".into());
    } else {
        let link = browser::sign_in_link(&context.own_client(Access::Person).await?, code.as_deref()).await?;
        tell(browser::open(&link.url));
    }
    Ok(())
}

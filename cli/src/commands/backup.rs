use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use client::{Access, Client, Method, Repeat, daemon};
use local::{Config, Failure, HomeToken, real_path};
use server::transfer::backup;

use crate::Context;

/// Copy every canvas, with its unmerged commits, into one file
///
/// The server keeps running. `tandem restore` brings the copy back.
#[derive(clap::Args)]
pub struct Args {
    /// The file to write. An earlier backup there is replaced only by a whole new one
    file: PathBuf,
}

pub async fn run(Args { file }: Args, context: &Context) -> anyhow::Result<()> {
    let client = owner(context).await?.timeout(None);
    let is_taken = file.exists() && !backup::inspect(&file).is_ok_and(|contents| contents.is_copy);
    let failure = Failure::new(format!("{} exists, and is no earlier backup.", file.display()));
    anyhow::ensure!(!is_taken, failure.hint("name a new file."));

    let response = client.send(Method::GET, "/backup", Repeat::Safe, |get| get).await?;
    let bytes = save(response, &file, |copy| backup::inspect(copy).map(drop)).await?;
    let size = indicatif::DecimalBytes(bytes);
    context.print(&serde_json::json!({"file": file, "bytes": bytes}), || format!("Wrote {} ({size}).", file.display()))
}

/// A backup decides nothing and must run from cron, so like `stop` it needs no terminal.
async fn owner(context: &Context) -> anyhow::Result<Client> {
    if context.given_token()?.is_some() || context.other_url().is_some() {
        return context.own_client(Access::Person).await;
    }
    let nothing = Failure::new(format!("{} holds no database.", context.home.path().display()));
    let has_database = context.home.has_record() || Config::load(&context.home)?.database.is_some();
    anyhow::ensure!(has_database, nothing.hint("check TANDEM_HOME, or TANDEM_DATABASE."));
    daemon::ensure(&context.home).await?;
    Client::of_home(&context.home, &context.home.token(HomeToken::Owner)?)
}

/// Writes a download to a file that only its owner can read, whole or not at all, and gives its length.
pub(super) async fn save(
    mut response: reqwest::Response,
    file: &Path,
    check: impl FnOnce(&Path) -> anyhow::Result<()>,
) -> anyhow::Result<u64> {
    let write = async {
        let file = real_path(&std::path::absolute(file)?);
        anyhow::ensure!(file.is_file() || !file.exists(), "it is not a regular file");
        let folder = file.parent().unwrap_or(&file);
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        while let Some(chunk) = response.chunk().await? {
            draft.write_all(&chunk)?;
        }
        draft.as_file().sync_all()?;
        check(draft.path())?;
        Ok(draft.persist(&file)?.metadata()?.len())
    };
    write.await.with_context(|| format!("{} was not written", file.display()))
}

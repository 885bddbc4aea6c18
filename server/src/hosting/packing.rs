//! A bare repository as a few plain files, for a backup. A bundle would leave out the commits that no ref reaches,
//! which the record still names.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Result, ensure};
use tokio::sync::RwLock;

use super::{Bare, BareDraft};
use crate::{ApiError, ApiResult};

const OBJECTS: &str = "objects";
const REFS: &str = "refs";
/// Where the history of a shallow clone ends.
const SHALLOW: &str = "shallow";

/// A list of all objects would miss those that move into a pack while it is made.
static LISTING: RwLock<()> = RwLock::const_new(());

impl Bare {
    /// The names of the files that [`Self::pack_up`] may write.
    pub const PARTS: [&str; 3] = [OBJECTS, REFS, SHALLOW];

    pub async fn pack_up(&self, folder: &Path) -> Result<()> {
        let git = self.served();
        // Refs first, so that whatever they name is among the objects.
        let refs = git.run(&["for-each-ref", "--format=update %(refname) %(objectname)"]).await?;
        let listing = LISTING.write().await;
        let objects = git.run(&["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"]).await?;
        drop(listing);
        if objects.is_empty() {
            return Ok(());
        }
        let list = folder.join("list");
        fs::write(&list, objects + "\n")?;
        let pack = File::create(folder.join(OBJECTS))?;
        finish(git.command(["pack-objects", "--quiet", "--stdout"]).stdin(File::open(list)?).stdout(pack)).await?;
        if !refs.is_empty() {
            fs::write(folder.join(REFS), refs + "\n")?;
        }
        copy_if_present(&git.dir().join(SHALLOW), &folder.join(SHALLOW))
    }

    /// Packs every loose object, reachable or not, and joins small packs. Its cost follows what is new.
    pub(super) async fn repack(&self) -> ApiResult<()> {
        let _moving = LISTING.read().await;
        if let Some(cache) = &self.cache {
            return cache.tidy().await;
        }
        Ok(self.git.run(&["repack", "-d", "-q", "-n", "--geometric=2", "--no-write-bitmap-index"]).await.map(drop)?)
    }

    /// Adds the objects to whatever is here, and sets the refs.
    pub async fn unpack(&self, folder: &Path) -> Result<()> {
        let unpack =
            |draft: BareDraft| async move { draft.unpack(folder).await.map_err(|error| ApiError::from(error).0) };
        Ok(self.change(unpack).await?)
    }
}

impl BareDraft {
    async fn unpack(&self, folder: &Path) -> Result<()> {
        copy_if_present(&folder.join(SHALLOW), &self.git.dir().join(SHALLOW))?;
        for (part, command) in [(OBJECTS, "index-pack"), (REFS, "update-ref")] {
            if folder.join(part).exists() {
                finish(self.git.command([command, "--stdin"]).stdin(File::open(folder.join(part))?)).await?;
            }
        }
        Ok(())
    }
}

async fn finish(git: &mut tokio::process::Command) -> Result<()> {
    let output = git.spawn()?.wait_with_output().await?;
    ensure!(output.status.success(), "git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

fn copy_if_present(from: &Path, to: &Path) -> Result<()> {
    if from.exists() {
        fs::copy(from, to)?;
    }
    Ok(())
}

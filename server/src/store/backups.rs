//! Taking a backup, and the first start from one. A backup is an SQLite file, whichever database it is of.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::{SERVER, Store, copies};
use crate::ApiResult;

/// The kind of the blob that marks a copy which no server has started from yet.
pub(super) const COPY: &str = "copy";
/// The kind of the blobs that hold a canvas's files, in pieces.
pub(super) const FILE: &str = "copied file";
/// The kinds of the blobs with which whoever has a backup could act as someone at their identity provider.
const LEFT_OUT: [&str; 2] = ["refresh token", "sign-in"];

impl Store {
    /// Writes all that is committed to a new file that is complete by itself.
    pub fn copy_to(&self, target: &Path) -> ApiResult<()> {
        self.0.backend.copy_to(target)?;
        copies::leave_out(target, &LEFT_OUT)
    }

    pub async fn is_fresh_copy(&self) -> ApiResult<bool> {
        Ok(self.blob(SERVER, COPY, "").await?.is_some())
    }

    /// Writes out the files that a backup brought for a canvas, and says whether it had any.
    pub fn extract_files(&self, canvas: &str, names: &[&str], folder: &Path) -> ApiResult<bool> {
        let keys = self.look(|tables| tables.blob_keys(canvas, FILE))?;
        for key in &keys {
            let Some(name) = names.iter().find(|name| key.starts_with(**name)) else { continue };
            let piece = self.look(|tables| tables.blob(canvas, FILE, key))?.unwrap_or_default();
            File::options().create(true).append(true).open(folder.join(name))?.write_all(&piece)?;
        }
        Ok(!keys.is_empty())
    }

    /// Makes a copy an ordinary database. Stored answers go too: they name leases that the restore has ended.
    pub fn settle_copy(&self) -> ApiResult<()> {
        self.write(SERVER, |tables| {
            tables.canvases()?.iter().try_for_each(|canvas| tables.remove_blobs(canvas, FILE))?;
            tables.forget_all()?;
            tables.remove_blob(SERVER, COPY, "")
        })
    }
}

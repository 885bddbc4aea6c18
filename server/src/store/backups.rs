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
const UNPACKED: &[u8] = b"unpacked";

/// How far the first start from a backup has come.
pub enum CopyStage {
    Fresh,
    /// Only [`Store::settle_copy`] is left.
    Unpacked,
}

impl Store {
    /// Writes all that is committed to a new file that is complete by itself.
    pub fn copy_to(&self, target: &Path) -> ApiResult<()> {
        self.0.backend.copy_to(target)?;
        copies::leave_out(target, &LEFT_OUT)
    }

    /// Nothing for an ordinary database.
    pub async fn copy_stage(&self) -> ApiResult<Option<CopyStage>> {
        let stage = |mark: Vec<u8>| if mark == UNPACKED { CopyStage::Unpacked } else { CopyStage::Fresh };
        Ok(self.blob(SERVER, COPY, "").await?.map(stage))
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
        self.write(SERVER, |tables| tables.put_blob(SERVER, COPY, "", UNPACKED))?;
        // Gigabytes in one statement could outlast its time limit, at every start.
        for canvas in self.canvases()? {
            let pieces = self.look(|tables| tables.blob_keys(&canvas, FILE))?;
            self.write_each(&canvas, pieces, |tables, key| tables.remove_blob(&canvas, FILE, &key))?;
        }
        self.write(SERVER, |tables| {
            tables.forget_all()?;
            tables.remove_blob(SERVER, COPY, "")
        })
    }
}

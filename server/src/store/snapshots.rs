//! Saved states, so that a restart replays only the record's tail. They are files beside the database: writing a large
//! one never holds up a commit, and any of them can be deleted.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use local::Home;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shared::record::Hash;
use shared::{Canvas, ClosedCanvas, Shelf};

use super::{PageFile, Store};

/// The release, and a hash of the rules' source, since builds between two releases differ too.
const RULES: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("TANDEM_RULES"));
const SNAPSHOTS: &str = "snapshots";
const STATE: &str = "state";
/// Beside the canvases' folders, if they are of a database that other servers share.
const STAMP: &str = "stamp";
/// A page file is copied without the pages that were replaced, once those outweigh the others by this much.
const WASTE_BYTES_MAX: u64 = 4 << 20;

/// Its file is this as JSON, then the SHA-256 of that JSON.
#[derive(Serialize, Deserialize)]
struct Snapshot<C> {
    /// Other rules may fold the same events into another state.
    version: String,
    /// Of the last event applied.
    hash: Hash,
    /// The name of its [`PageFile`], and how long that was.
    pages: (String, u64),
    canvas: C,
}

struct Hashing<W>(W, Sha256);

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes)?;
        self.1.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A folder for each canvas, so that a draft left by a crash goes with it.
fn folder(store: &Store, code: &str) -> PathBuf {
    store.0.home.join(SNAPSHOTS).join(code)
}

/// Gives an equal state, whose finished work is no longer in memory.
pub fn save(store: &Store, code: &str, canvas: &Canvas, hash: Hash) -> io::Result<Canvas> {
    let folder = folder(store, code);
    fs::create_dir_all(&folder)?;
    let has_room =
        |file: &Arc<PageFile>| file.bytes().is_ok_and(|bytes| bytes <= 2 * canvas.shelved_bytes() + WASTE_BYTES_MAX);
    let (file, is_new) = match PageFile::of(canvas).filter(has_room) {
        Some(file) => (file, false),
        None => (PageFile::create(&folder)?, true),
    };
    let saved = write(&folder, &file, canvas, hash);
    if saved.is_ok() {
        let kept = [folder.join(STATE), file.path().to_owned()];
        for other in fs::read_dir(&folder)?.flatten().filter(|entry| !kept.contains(&entry.path())) {
            fs::remove_file(other.path())?;
        }
    } else if is_new {
        // The disk may be full.
        let _ = fs::remove_file(file.path());
    }
    saved
}

fn write(folder: &Path, file: &Arc<PageFile>, canvas: &Canvas, hash: Hash) -> io::Result<Canvas> {
    let shelf: Arc<dyn Shelf> = file.clone();
    let canvas = canvas.shelved(&shelf)?;
    file.sync()?;
    let pages = (file.path().file_name().unwrap_or_default().to_string_lossy().into_owned(), file.bytes()?);
    local::replace_file(&folder.join(STATE), |file| {
        let mut writer = BufWriter::with_capacity(1 << 16, Hashing(file, Sha256::new()));
        let snapshot = Snapshot { version: RULES.to_owned(), hash, pages, canvas: &canvas };
        serde_json::to_writer(&mut writer, &snapshot)?;
        let Hashing(file, digest) = writer.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.write_all(&digest.finalize())
    })?;
    Ok(canvas)
}

/// The state and the hash of its last event, if the files are whole and of these rules. No page is read.
pub fn load(store: &Store, code: &str) -> Option<(Canvas, Hash)> {
    let folder = folder(store, code);
    let bytes = fs::read(folder.join(STATE)).ok()?;
    let (json, digest) = bytes.split_last_chunk::<32>()?;
    let json = Some(json).filter(|json| Sha256::digest(json)[..] == digest[..])?;
    let Snapshot::<ClosedCanvas> { version, hash, pages: (name, length), canvas } =
        serde_json::from_slice(json).ok()?;
    let is_whole = |file: &Arc<PageFile>| file.bytes().is_ok_and(|bytes| bytes >= length);
    let shelf: Arc<dyn Shelf> = PageFile::open(folder.join(name)).ok().filter(is_whole)?;
    (version == RULES).then(|| (canvas.open(&shelf), hash))
}

pub fn discard(store: &Store, code: &str) -> io::Result<()> {
    remove(&folder(store, code))
}

/// Deletes all of a home's, unless they were saved under this stamp. A shared database has one, which each redaction
/// changes.
pub(super) fn keep_only(home: &Home, stamp: Option<&str>) -> io::Result<()> {
    if fs::read_to_string(home.join(SNAPSHOTS).join(STAMP)).ok().as_deref() == stamp {
        return Ok(());
    }
    remove(&home.join(SNAPSHOTS))?;
    stamp.map_or(Ok(()), |stamp| restamp(home, stamp))
}

/// Vouches for those that are there.
pub(super) fn restamp(home: &Home, stamp: &str) -> io::Result<()> {
    // Not `create_dir_all`, which would bring a deleted home back.
    let _ = fs::create_dir(home.join(SNAPSHOTS));
    fs::write(home.join(SNAPSHOTS).join(STAMP), stamp)
}

fn remove(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

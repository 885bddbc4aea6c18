//! The file beside a snapshot that has its finished work. It only grows, and a state keeps it open, so an older state
//! can still read it after a newer snapshot, a redaction or a person has deleted it.

use std::any::Any;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use local::locked;
use shared::{Canvas, Shelf};
use tokio_util::sync::CancellationToken;

const PAGE_BYTES: usize = 32 << 10;
/// Enough for the latest tasks, which an agent's context and a planner's precedents read.
const PAGES_AT_HAND: usize = 128;
/// One long sync would stall every commit on the disk.
const SYNC_BYTES: u64 = 4 << 20;

pub struct PageFile {
    path: PathBuf,
    reader: Mutex<File>,
    writer: Mutex<File>,
    at_hand: Mutex<VecDeque<Arc<dyn Any + Send + Sync>>>,
    /// Cancelled once a page could not be read.
    pub lost: CancellationToken,
}

impl PageFile {
    pub fn of(canvas: &Canvas) -> Option<Arc<Self>> {
        let shelf: Arc<dyn Any + Send + Sync> = canvas.shelf()?.clone() as Arc<dyn Shelf>;
        shelf.downcast().ok()
    }

    pub(super) fn create(folder: &Path) -> io::Result<Arc<Self>> {
        let path = folder.join(format!("pages-{}", hex::encode(local::random::<8>())));
        local::private_file().open(&path)?;
        Self::open(path)
    }

    pub(super) fn open(path: PathBuf) -> io::Result<Arc<Self>> {
        let (reader, writer) = (File::open(&path)?.into(), File::options().append(true).open(&path)?.into());
        Ok(Arc::new(Self { path, reader, writer, at_hand: Mutex::default(), lost: CancellationToken::new() }))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// It fails if the file was deleted.
    pub(super) fn bytes(&self) -> io::Result<u64> {
        Ok(self.path.metadata()?.len())
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        locked(&self.writer).sync_data()
    }
}

impl Shelf for PageFile {
    fn write(&self, page: &[u8]) -> io::Result<u64> {
        let mut file = locked(&self.writer);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(page)?;
        if offset / SYNC_BYTES != (offset + page.len() as u64) / SYNC_BYTES {
            file.sync_data()?;
        }
        Ok(offset)
    }

    fn read(&self, offset: u64, bytes: usize) -> io::Result<Vec<u8>> {
        let (mut page, mut file) = (vec![0; bytes], locked(&self.reader));
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut page).map(|()| page)
    }

    fn keep_at_hand(&self, page: Arc<dyn Any + Send + Sync>) {
        let mut at_hand = locked(&self.at_hand);
        at_hand.push_front(page);
        at_hand.truncate(PAGES_AT_HAND);
    }

    fn give_up(&self, why: &io::Error) {
        if !self.lost.is_cancelled() {
            tracing::warn!("{} cannot be read, so the record is replayed: {why}", self.path.display());
            // Without it no start takes the snapshot.
            let _ = std::fs::remove_file(&self.path);
            self.lost.cancel();
        }
    }

    fn page_bytes(&self) -> usize {
        PAGE_BYTES
    }
}

//! The space of deleted rows: giving it back to the disk, and wiping it. `VACUUM` does both, but holds up every write.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::checkpoints::Checkpointer;
use super::{BUSY_WAIT, Sqlite, Writing, transact};
use crate::{ApiError, ApiResult};

pub(super) const SHRINKABLE: &str = "PRAGMA auto_vacuum = INCREMENTAL";
/// Between two checkpoints. Cutting much more off the file at once would hold up commits.
const PAGES_FREED_AT_ONCE: u64 = 2_048;
const PAGES_WIPED_AT_ONCE: u64 = 256;
/// SQLite does not announce the end of a read, so one that is in the way is looked for this often, and for this long.
const READER_PAUSE: Duration = Duration::from_millis(20);
const READER_PATIENCE: Duration = Duration::from_secs(120);

/// Rewrites, once, a database from a release that neither shrank the file nor zeroed what it deleted.
pub(super) fn convert(db: &Connection) -> rusqlite::Result<()> {
    if number(db, "auto_vacuum")? == 0 {
        db.execute_batch(&format!("{SHRINKABLE}; VACUUM"))?;
        db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
    }
    Ok(())
}

fn number(db: &Connection, pragma: &str) -> rusqlite::Result<u64> {
    db.pragma_query_value(None, pragma, |row| row.get::<_, u32>(0)).map(u64::from)
}

impl Sqlite {
    /// Gives the free pages back to the disk.
    pub(super) fn free_pages(&self) -> ApiResult<()> {
        self.with_writer(|writing| Ok(convert(&writing.db)?))?;
        let free = self.reading(|db| Ok(number(db, "freelist_count")?))?;
        for _ in 0..free.div_ceil(PAGES_FREED_AT_ONCE) {
            self.write_each(0..PAGES_FREED_AT_ONCE / 16, |db, _| {
                // It frees a page for each row that it gives.
                Ok(db.prepare("PRAGMA incremental_vacuum(16)")?.query_map([], |_| Ok(()))?.try_for_each(|row| row)?)
            })?;
            self.try_checkpoint()?;
        }
        Ok(())
    }

    /// Leaves no byte of a deleted row in the file or its log.
    ///
    /// `secure_delete` zeroes a row where it is. But when SQLite rebalances its pages, it can leave a copy of a row in
    /// the unused middle of the page that the row left. Those gaps are zeroed here.
    pub(super) fn wipe_deleted(&self) -> ApiResult<()> {
        self.free_pages()?;
        outwait_readers(|| Ok(self.try_checkpoint()?.then_some(())))?;
        // Held throughout, so that no page passes through the log unseen.
        self.with_checkpointer(|checkpointer| {
            let mut first = 1;
            while outwait_readers(|| self.with_writer(|writing| self.wipe_from(first, writing, checkpointer)))? {
                checkpointer.flush()?;
                first += PAGES_WIPED_AT_ONCE;
            }
            checkpointer.flush()?;
            outwait_readers(|| self.with_writer(|writing| empty_log(&writing.db)))
        })
    }

    /// Whether there are more pages, or nothing if a reader is in the way.
    fn wipe_from(
        &self,
        first: u64,
        Writing { db, file }: &Writing,
        checkpointer: &Checkpointer,
    ) -> ApiResult<Option<bool>> {
        self.heed(file.loss())?;
        // While this transaction is open and all of the log is folded, no connection of any process writes to the file.
        let wiped = transact(db, |db| {
            let Some(frames) = checkpointer.fold()? else { return Ok(None) };
            let (count, end) = (number(db, "page_count")?, first + PAGES_WIPED_AT_ONCE);
            let pages = Pages::of(&file.handle, number(db, "page_size")?)?;
            // A page that was written since the last slice may have moved behind the sweep.
            let mut wanted = pages.logged(&File::open(file.log())?, frames)?;
            wanted.extend(first..end);
            wanted.range(..=count).try_for_each(|page| pages.wipe_gap(*page))?;
            Ok(Some(end <= count))
        });
        // Or the pages that it has cached would bring their gaps back.
        db.release_memory()?;
        wiped
    }
}

fn outwait_readers<T>(mut attempt: impl FnMut() -> ApiResult<Option<T>>) -> ApiResult<T> {
    let began = Instant::now();
    while began.elapsed() < READER_PATIENCE {
        if let Some(value) = attempt()? {
            return Ok(value);
        }
        std::thread::sleep(READER_PAUSE);
    }
    Err(ApiError::internal("a long read kept the database's log from being emptied"))
}

/// Nothing if a reader is in the way. Waiting for it here would hold up every write.
fn empty_log(db: &Connection) -> ApiResult<Option<()>> {
    db.busy_timeout(Duration::ZERO)?;
    let is_busy = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    db.busy_timeout(BUSY_WAIT)?;
    Ok((!is_busy?).then_some(()))
}

/// The file as <https://sqlite.org/fileformat.html> lays it out. Pages count from 1.
struct Pages<'a> {
    file: &'a File,
    size: u64,
    /// Less what each page keeps back at its end. Another program that rewrote the file may have asked for that.
    usable: u64,
}

impl<'a> Pages<'a> {
    fn of(file: &'a File, size: u64) -> io::Result<Self> {
        const RESERVED_AT: u64 = 20;
        const LARGEST_ROOT_AT: u64 = 52;
        let (mut reserved, mut largest_root) = ([0; 1], [0; 4]);
        read_at(file, RESERVED_AT, &mut reserved)?;
        read_at(file, LARGEST_ROOT_AT, &mut largest_root)?;
        if u32::from_be_bytes(largest_root) == 0 {
            return Err(io::Error::other("the database has no pointer map, so its unused space cannot be found"));
        }
        Ok(Self { file, size, usable: size - u64::from(reserved[0]) })
    }

    /// The pages that the log's frames hold.
    fn logged(&self, log: &File, frames: u64) -> io::Result<BTreeSet<u64>> {
        const LOG_HEADER: u64 = 32;
        const FRAME_HEADER: u64 = 24;
        let page_of = |frame| {
            let mut number = [0; 4];
            read_at(log, LOG_HEADER + frame * (FRAME_HEADER + self.size), &mut number)?;
            Ok(u32::from_be_bytes(number).into())
        };
        (0..frames).map(page_of).collect()
    }

    /// As the pointer map says, in which each page has five bytes. Page 1 has only the schema.
    fn is_in_tree(&self, page: u64) -> io::Result<bool> {
        const ROOT: u8 = 1;
        const BELOW_ROOT: u8 = 5;
        let (span, lock_page) = (self.usable / 5 + 1, (1 << 30) / self.size + 1);
        let map = page.saturating_sub(2) / span * span + 2;
        let map = map + u64::from(map == lock_page);
        if page <= map || page == lock_page {
            return Ok(false);
        }
        let mut kind = [0];
        read_at(self.file, (map - 1) * self.size + 5 * (page - map - 1), &mut kind)?;
        Ok(matches!(kind, [ROOT | BELOW_ROOT]))
    }

    /// Zeroes what lies between a page's cell pointers and its cells. Nothing reads that, so a torn write harms nothing.
    fn wipe_gap(&self, page: u64) -> io::Result<()> {
        if !self.is_in_tree(page)? {
            return Ok(());
        }
        let (start, mut bytes) = ((page - 1) * self.size, vec![0; self.size as usize]);
        read_at(self.file, start, &mut bytes)?;
        let field = |at: usize| usize::from(u16::from_be_bytes([bytes[at], bytes[at + 1]]));
        let header = match bytes[0] {
            2 | 5 => 12,
            10 | 13 => 8,
            _ => return Ok(()),
        };
        let (pointers_end, cells_start) = (header + 2 * field(3), field(5));
        let gap = bytes.get(pointers_end..cells_start).unwrap_or_default();
        let zeros = vec![0; gap.len()];
        if *gap != *zeros {
            let mut file = self.file;
            file.seek(SeekFrom::Start(start + pointers_end as u64))?;
            file.write_all(&zeros)?;
        }
        Ok(())
    }
}

fn read_at(mut file: &File, at: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(at))?;
    file.read_exact(bytes)
}

//! Everything that is stored, as typed operations on [`Store`]. No SQL, connection or transaction leaves this folder.
//!
//! Each file here has the operations of one subject, written once, and a trait of the rows that they need. `sqlite`
//! and [`postgres`] implement those. An operation that is not `async` blocks: call it from the engine's writer, or
//! inside [`Store::run`] or [`Store::read`].

mod backend;
mod backups;
mod blanking;
mod blobs;
mod credentials;
mod document_history;
mod documents;
mod events;
mod fence;
mod git;
mod old_copies;
mod page_file;
mod papers;
pub mod postgres;
mod requests;
mod restored_access;
mod search;
pub(crate) mod snapshots;
mod sqlite;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use backups::CopyStage;
pub use blanking::Blanking;
pub use blobs::SERVER;
pub use credentials::{CodeOffer, HOME_TOKEN, StoredCode, TokenHash};
pub use document_history::{Keystrokes, MadeBy, WholeWrite};
pub use documents::{Chunk, DocumentKey, DocumentSave, WholeDocument};
pub use events::{Alongside, EventRow, Scanned};
pub use fence::Fence;
pub use git::{GitChange, GitFile};
use local::Home;
pub(crate) use page_file::PageFile;
pub use papers::{INPUT, StoredLog, TRANSCRIPT};
pub use requests::{Answer, AnswerRow, CarriedOut, RequestKey};
pub use restored_access::CHANNEL;
pub use search::{Found, SearchItem, SearchQuery};
pub(crate) use sqlite::copies;
use tokio::sync::Semaphore;

use self::backend::{Backend, Lent, Tables};
use crate::ApiResult;

const READERS_MAX: usize = 8;
/// How long bulk work writes before it commits and lets others in. Shorter spends more of its time on commits.
const SLICE: Duration = Duration::from_millis(8);

/// One database. Cloning is cheap.
#[derive(Clone)]
pub struct Store(Arc<Opened>);

struct Opened {
    home: Home,
    backend: Arc<dyn Backend>,
    fence: Fence,
    reading: Semaphore,
}

/// One consistent view of what is committed. Making it, using it and dropping it all block.
pub struct StoreView<'a>(Lent<'a>);

impl Store {
    /// Opens or makes the home's SQLite database. One that is damaged, foreign or too new is left exactly as it is.
    pub fn open(home: &Home) -> anyhow::Result<Self> {
        let backend = sqlite::Sqlite::open(home)?;
        snapshots::keep_only(home, None)?;
        Ok(Self::of(home, backend, Fence::unopposed()))
    }

    /// Opens a PostgreSQL database for the term of this fence, and brings its schema up to date.
    pub fn open_postgres(home: &Home, connector: &postgres::Connector, fence: Fence) -> anyhow::Result<Self> {
        Ok(Self::of(home, Arc::new(postgres::Postgres::open(home, connector, fence.clone())?), fence))
    }

    fn of(home: &Home, backend: Arc<dyn Backend>, fence: Fence) -> Self {
        Self(Arc::new(Opened { home: home.clone(), backend, fence, reading: Semaphore::new(READERS_MAX) }))
    }

    pub fn fence(&self) -> &Fence {
        &self.0.fence
    }

    /// Lends the store to a thread that may block.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let store = self.clone();
        tokio::task::spawn_blocking(move || work(&store)).await?
    }

    /// The same for work that only reads, of which a few run at a time.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let _turn = self.0.reading.acquire().await;
        self.run(work).await
    }

    pub fn reader(&self) -> ApiResult<StoreView<'_>> {
        self.0.backend.view().map(StoreView)
    }

    /// What the database finds wrong with its own files.
    pub fn structural_damage(&self) -> ApiResult<Option<String>> {
        self.0.backend.structural_damage()
    }

    /// Why nothing can be stored any more, if the database's file was taken from under the server.
    pub fn loss(&self) -> Option<String> {
        self.0.backend.loss()
    }

    /// Fails on such a [loss](Self::loss), which otherwise only the next write finds.
    pub async fn look_for_loss(&self) -> ApiResult<()> {
        self.run(|store| store.write(SERVER, |_| Ok(()))).await
    }

    /// Ends once there is such a [loss](Self::loss).
    pub async fn lost(&self) {
        self.0.backend.lost().await;
    }

    pub fn close(&self) {
        self.0.backend.close();
    }

    /// For a read whose statements need not see the same commits.
    fn look<T>(&self, work: impl FnOnce(&dyn Tables) -> ApiResult<T>) -> ApiResult<T> {
        work(self.0.backend.glance()?.tables())
    }

    /// Runs `work` in one transaction, and returns once it is on disk. An error undoes it. One canvas's take turns.
    fn write<T>(&self, canvas: &str, work: impl FnOnce(&dyn Tables) -> ApiResult<T>) -> ApiResult<T> {
        let mut value = None;
        self.0.backend.write(canvas, Box::new(|tables| work(tables).map(|made| value = Some(made))))?;
        Ok(value.expect("a write that succeeds has done its work"))
    }

    /// Other writers get their turns in between, so a failure leaves the earlier items written.
    fn write_each<Item>(
        &self,
        canvas: &str,
        items: impl IntoIterator<Item = Item>,
        write: impl FnMut(&dyn Tables, Item) -> ApiResult<()>,
    ) -> ApiResult<()> {
        backend::write_each(&*self.0.backend, canvas, items, write)
    }
}

/// Calls `step` until it has no more to do or a slice of time is over, and says whether there is more.
fn for_a_slice(mut step: impl FnMut() -> ApiResult<bool>) -> ApiResult<bool> {
    let began = Instant::now();
    while step()? {
        if began.elapsed() > SLICE {
            return Ok(true);
        }
    }
    Ok(false)
}

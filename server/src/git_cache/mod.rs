//! On PostgreSQL a canvas's packs and refs are in the store, and its bare repository is a cache of them.
//!
//! Git never writes to the cache. It works in a [`DraftFolder`] that borrows the cache's objects, and what it leaves
//! there goes to the store first and to the cache second. So whatever the cache serves is stored.

mod compaction;
mod files;
mod folder;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use local::{Home, locked};
use shared::Code;
use tokio::sync::MutexGuard;

use self::files::Transfers;
pub use self::folder::DraftFolder;
use self::folder::Refs;
use crate::store::{GitChange, GitFile, Store};
use crate::{ApiError, ApiResult};

/// The caches of one term as the active server.
pub struct GitCaches {
    /// Apart from `repos/`, which may hold the only copy of what this home had on SQLite.
    folder: PathBuf,
    transfers: Transfers,
    caches: Mutex<HashMap<String, Arc<GitCache>>>,
}

pub struct GitCache {
    code: String,
    folder: PathBuf,
    transfers: Transfers,
    contents: Arc<tokio::sync::Mutex<CacheContents>>,
    copying: tokio::sync::Mutex<()>,
}

/// What the store has. It is read once, since nobody else writes there during this term.
#[derive(Default)]
struct CacheContents {
    is_read: bool,
    is_on_disk: bool,
    files: BTreeMap<String, GitFile>,
    refs: Refs,
    /// Files that were replaced, or whose upload did not end.
    unused: Vec<i64>,
}

impl GitCaches {
    /// Nothing for a store whose repositories stay on disk beside it.
    pub fn of(home: &Home, store: &Store) -> Option<Self> {
        let (folder, transfers) = (home.join("repo-cache"), Transfers::new(store.clone()));
        store.holds_git().then(|| Self { folder, transfers, caches: Mutex::default() })
    }

    pub fn path(&self, code: &str) -> PathBuf {
        self.folder.join(format!("{code}.git"))
    }

    /// The first call makes the folder what the store says, whatever it held. It holds up no other canvas.
    pub async fn open(&self, code: &str) -> ApiResult<Arc<GitCache>> {
        let make = || {
            let (code, folder, transfers) = (code.to_owned(), self.path(code), self.transfers.clone());
            Arc::new(GitCache { code, folder, transfers, contents: Arc::default(), copying: Default::default() })
        };
        let cache = locked(&self.caches).entry(code.to_owned()).or_insert_with(make).clone();
        let mut contents = cache.contents.clone().lock_owned().await;
        if !contents.is_on_disk || !cache.folder.join("HEAD").exists() {
            let own = cache.clone();
            cache.see_through(async move { own.fill(&mut contents).await }).await?;
        }
        Ok(cache)
    }

    /// For a restore, before the cache is opened. With a damaged pack go all refs, since any may lead into it.
    pub async fn drop_damaged(&self, code: &str, scratch: &Path) -> ApiResult<()> {
        let store = &self.transfers.store;
        let (stored, mut damaged) = (store.git_contents(code).await?, BTreeSet::new());
        for file in &stored.files {
            if !self.transfers.provide(file, scratch).await? {
                damaged.insert(Path::new(&file.name).file_stem());
            }
        }
        if damaged.is_empty() {
            return Ok(());
        }
        tracing::warn!("some commits of {code} were damaged in the database, and are taken from the backup");
        let replaced = stored.files.iter().filter(|file| damaged.contains(&Path::new(&file.name).file_stem()));
        let (replaced, refs) =
            (replaced.map(|file| file.id).collect(), stored.refs.into_keys().map(|name| (name, None)));
        store.change_git(code, GitChange { added: Vec::new(), replaced, refs: refs.collect() }).await
    }
}

impl GitCache {
    /// The repository that has exactly what is stored.
    pub fn served(&self) -> PathBuf {
        self.folder.clone()
    }

    /// The same with room for what git writes as it reads, such as a trial merge's trees. Those are never served.
    pub fn for_reading(&self) -> PathBuf {
        folder::for_reading(&self.folder)
    }

    pub async fn is_empty(&self) -> bool {
        let contents = self.contents.lock().await;
        contents.files.is_empty() && contents.unused.is_empty()
    }

    /// The rest of the name of each ref that starts with `prefix`.
    pub async fn refs_under(&self, prefix: &str) -> Vec<String> {
        let contents = self.contents.lock().await;
        let names = contents.refs.range(prefix.to_owned()..).map(|(name, _)| name);
        names.map_while(|name| name.strip_prefix(prefix)).map(str::to_owned).collect()
    }

    /// Held while a history is copied in. Goals that start together would each store all of it.
    pub async fn turn_to_copy(&self) -> MutexGuard<'_, ()> {
        self.copying.lock().await
    }

    pub async fn draft(&self) -> ApiResult<DraftFolder> {
        let refs = self.contents.lock().await.refs.clone();
        Ok(DraftFolder::over(&self.folder, refs)?)
    }

    /// Stores all that git left in the draft, or none of it.
    pub async fn save(self: &Arc<Self>, draft: DraftFolder) -> ApiResult<()> {
        self.save_replacing(draft, Vec::new()).await
    }

    async fn save_replacing(self: &Arc<Self>, draft: DraftFolder, replaced: Vec<GitFile>) -> ApiResult<()> {
        let cache = self.clone();
        self.see_through(async move {
            // Refs first, so that whatever they name is in the packs.
            let refs = folder::read_refs(draft.path())?;
            let mut added = Vec::new();
            for path in draft.packs().await? {
                added.push(files::describe(path).await?);
            }
            let saved = async {
                for file in &added {
                    cache.transfers.upload(&cache.code, file, &folder::packs(draft.path())).await?;
                }
                cache.commit(&draft, refs, &added, replaced).await
            };
            let saved = saved.await;
            let mut contents = cache.contents.lock().await;
            added.retain(|file| contents.files.get(&file.name).is_none_or(|kept| kept.id != file.id));
            contents.unused.extend(added.iter().map(|file| file.id));
            saved
        })
        .await
    }

    async fn commit(
        &self,
        draft: &DraftFolder,
        refs: Refs,
        added: &[GitFile],
        replaced: Vec<GitFile>,
    ) -> ApiResult<()> {
        let mut contents = self.contents.lock().await;
        let mut moved = Vec::new();
        for name in draft.refs.keys().chain(refs.keys()).collect::<BTreeSet<_>>() {
            let (seen, wanted, present) = (draft.refs.get(name), refs.get(name), contents.refs.get(name));
            if seen == wanted || present == wanted {
                continue;
            }
            if present != seen {
                return Err(ApiError::new(Code::Unavailable, format!("{name} was moved meanwhile. Try again.")));
            }
            moved.push((name.clone(), wanted.cloned()));
        }
        // A pack is named after its contents, so one that is here already needs no second copy.
        let replaced: Vec<GitFile> =
            replaced.into_iter().filter(|old| added.iter().all(|new| new.name != old.name)).collect();
        let added: Vec<&GitFile> = added.iter().filter(|file| !contents.files.contains_key(&file.name)).collect();
        if moved.is_empty() && added.is_empty() && replaced.is_empty() {
            return Ok(());
        }
        let change = GitChange {
            added: added.iter().map(|file| file.id).collect(),
            replaced: replaced.iter().map(|file| file.id).collect(),
            refs: moved.clone(),
        };
        self.transfers.store.change_git(&self.code, change).await?;

        contents.files.extend(added.iter().map(|&file| (file.name.clone(), file.clone())));
        for file in &replaced {
            contents.files.remove(&file.name);
            contents.unused.push(file.id);
        }
        for (name, target) in moved {
            match target {
                Some(target) => contents.refs.insert(name, target),
                None => contents.refs.remove(&name),
            };
        }
        let was_on_disk = std::mem::take(&mut contents.is_on_disk);
        let (from, to) = (folder::packs(draft.path()), folder::packs(&self.folder));
        // Git finds a pack by its index, so that comes last and goes first.
        for file in added.iter().rev() {
            std::fs::rename(from.join(&file.name), to.join(&file.name))?;
        }
        folder::show_refs(&self.folder, &contents.refs)?;
        for file in &replaced {
            tokio::fs::remove_file(to.join(&file.name)).await?;
        }
        contents.is_on_disk = was_on_disk;
        Ok(())
    }

    async fn fill(&self, contents: &mut CacheContents) -> ApiResult<()> {
        contents.is_on_disk = false;
        if !contents.is_read {
            let cache = self.folder.clone();
            tokio::task::spawn_blocking(move || folder::keep_only_packs(&cache)).await??;
            let stored = self.transfers.store.git_contents(&self.code).await?;
            contents.files = stored.files.into_iter().map(|file| (file.name.clone(), file)).collect();
            (contents.refs, contents.unused, contents.is_read) = (stored.refs, stored.unused, true);
        }
        folder::create(&self.folder)?;
        let packs = folder::packs(&self.folder);
        let wanted: BTreeSet<String> = contents.files.keys().cloned().collect();
        let cleared = packs.clone();
        tokio::task::spawn_blocking(move || folder::keep_only(&cleared, |name| wanted.contains(name))).await??;
        for file in contents.files.values().rev() {
            if !self.transfers.provide(file, &packs).await? {
                let message = format!("The database's copy of {} is damaged. Restore a backup.", file.name);
                return Err(ApiError::new(Code::Unavailable, message));
            }
        }
        folder::show_refs(&self.folder, &contents.refs)?;
        contents.is_on_disk = true;
        Ok(())
    }

    /// It goes on if the caller hangs up, so the store and the cache never part, and it ends with the term.
    async fn see_through(&self, work: impl Future<Output = ApiResult<()>> + Send + 'static) -> ApiResult<()> {
        let fence = self.transfers.store.fence().clone();
        tokio::spawn(async move { fence.within(work).await }).await??
    }
}

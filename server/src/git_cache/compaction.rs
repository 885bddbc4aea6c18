//! Each change adds a pack. Small ones are joined, which also drops the objects that several of them hold.

use std::sync::Arc;

use super::{CacheContents, GitCache, files, folder};
use crate::store::GitFile;
use crate::{ApiError, ApiResult};

const SMALL_PACKS_MAX: usize = 16;
/// A larger pack is never written again.
const SMALL_BYTES_MAX: i64 = 128 << 20;

impl GitCache {
    pub async fn is_untidy(&self) -> bool {
        let contents = self.contents.lock().await;
        !contents.unused.is_empty() || !contents.to_join().is_empty()
    }

    /// One transaction puts the new pack in the place of the old ones, so a kill leaves either.
    pub async fn tidy(self: &Arc<Self>) -> ApiResult<()> {
        loop {
            let joined = self.contents.lock().await.to_join();
            if joined.is_empty() {
                break;
            }
            self.join(joined).await?;
        }
        let unused = self.contents.lock().await.unused.clone();
        for file in unused {
            self.transfers.delete(file).await?;
            self.contents.lock().await.unused.retain(|other| *other != file);
        }
        Ok(())
    }

    async fn join(self: &Arc<Self>, joined: Vec<GitFile>) -> ApiResult<()> {
        for file in &joined {
            // The store's good copy must not give way to what a failing disk made of it.
            if !files::is_intact(file, &folder::packs(&self.folder)).await {
                self.contents.lock().await.is_on_disk = false;
                return Err(ApiError::internal(format!("{} was damaged on disk, and is fetched again", file.name)));
            }
        }
        let packs = joined.iter().filter(|file| file.name.ends_with(".pack"));
        let list: String = packs.map(|pack| format!("{}\n", pack.name)).collect();
        let draft = self.draft().await?;
        draft.pack(&["--stdin-packs"], list).await?;
        self.save_replacing(draft, joined).await
    }
}

impl CacheContents {
    /// The smallest packs, up to the last that those below it come close to, each after its index. So an object is
    /// written again only when its pack grows by half.
    fn to_join(&self) -> Vec<GitFile> {
        let is_small = |file: &&GitFile| file.name.ends_with(".pack") && file.bytes <= SMALL_BYTES_MAX;
        let mut packs: Vec<&GitFile> = self.files.values().filter(is_small).collect();
        if packs.len() <= SMALL_PACKS_MAX {
            return Vec::new();
        }
        packs.sort_by_key(|pack| pack.bytes);
        let (mut below, mut count) = (0, 0);
        for (position, pack) in packs.iter().enumerate() {
            if below > SMALL_BYTES_MAX {
                break;
            }
            if pack.bytes <= 2 * below {
                count = position + 1;
            }
            below += pack.bytes;
        }
        let index_of = |pack: &GitFile| self.files.get(&pack.name.replace(".pack", ".idx"));
        packs[..count].iter().flat_map(|&pack| index_of(pack).into_iter().chain([pack])).cloned().collect()
    }
}

//! Carries packs and their indexes between the disk and the store, a chunk at a time.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::Semaphore;

use crate::ApiResult;
use crate::store::{GitFile, Store};

const CHUNK_BYTES: u64 = 1 << 20;
/// Chunks on their way, of all canvases together. That bounds the memory, and leaves commands their connections.
const CHUNKS_AT_ONCE: usize = 2;

#[derive(Clone)]
pub struct Transfers {
    pub store: Store,
    /// First come, first served, so a small repository waits for a chunk of a large one and not for all of it.
    turns: Arc<Semaphore>,
}

impl Transfers {
    pub fn new(store: Store) -> Self {
        Self { store, turns: Arc::new(Semaphore::new(CHUNKS_AT_ONCE)) }
    }

    /// The file counts for nothing until a change adds it.
    pub async fn upload(&self, canvas: &str, file: &GitFile, folder: &Path) -> ApiResult<()> {
        let (mut source, bytes) = (tokio::fs::File::open(folder.join(&file.name)).await?, file.bytes as u64);
        for number in 0..bytes.div_ceil(CHUNK_BYTES) {
            let _turn = self.turns.acquire().await;
            let mut chunk = vec![0; CHUNK_BYTES.min(bytes - number * CHUNK_BYTES) as usize];
            source.read_exact(&mut chunk).await?;
            self.store.stage_git_chunk(canvas, file, number as i64, chunk).await?;
        }
        Ok(())
    }

    /// Makes sure that the folder has the file, whole. False if the store's copy is damaged too.
    pub async fn provide(&self, file: &GitFile, folder: &Path) -> ApiResult<bool> {
        if is_intact(file, folder).await {
            return Ok(true);
        }
        let (target, path) = NamedTempFile::new_in(folder)?.into_parts();
        let (mut target, mut number, mut bytes) = (tokio::fs::File::from_std(target), 0, 0);
        while bytes < file.bytes {
            let _turn = self.turns.acquire().await;
            let Some(chunk) = self.store.git_chunk(file.id, number).await? else { break };
            target.write_all(&chunk).await?;
            (number, bytes) = (number + 1, bytes + chunk.len() as i64);
        }
        target.flush().await?;
        if describe(path.to_path_buf()).await?.sha256 != file.sha256 {
            return Ok(false);
        }
        path.persist(folder.join(&file.name)).map_err(io::Error::from)?;
        Ok(true)
    }

    pub async fn delete(&self, file: i64) -> ApiResult<()> {
        loop {
            let _turn = self.turns.acquire().await;
            if !self.store.delete_some_of_git_file(file).await? {
                return Ok(());
            }
        }
    }
}

/// A file on disk, under a new id.
pub async fn describe(path: PathBuf) -> ApiResult<GitFile> {
    let read = move || -> io::Result<GitFile> {
        let (mut file, mut hash, mut buffer, mut bytes) = (std::fs::File::open(&path)?, Sha256::new(), [0; 1 << 16], 0);
        while let read @ 1.. = file.read(&mut buffer)? {
            hash.update(&buffer[..read]);
            bytes += read as i64;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(GitFile { id: i64::from_le_bytes(local::random()), name, bytes, sha256: hash.finalize().to_vec() })
    };
    Ok(tokio::task::spawn_blocking(read).await??)
}

pub async fn is_intact(file: &GitFile, folder: &Path) -> bool {
    let path = folder.join(&file.name);
    path.exists() && describe(path).await.is_ok_and(|found| found.sha256 == file.sha256)
}

//! Each canvas's packs and refs, in a store that several servers share. On SQLite they stay in a repository on disk.

use std::collections::BTreeMap;

use super::Store;
use crate::{ApiError, ApiResult};

/// A pack or its index. It never changes.
#[derive(Clone)]
pub struct GitFile {
    pub id: i64,
    pub name: String,
    pub bytes: i64,
    pub sha256: Vec<u8>,
}

#[derive(Default)]
pub struct GitContents {
    pub files: Vec<GitFile>,
    pub refs: BTreeMap<String, String>,
    /// Files that are staged or replaced.
    pub unused: Vec<i64>,
}

pub struct GitChange {
    /// Files that are wholly staged.
    pub added: Vec<i64>,
    pub replaced: Vec<i64>,
    /// Without a target, a ref is deleted.
    pub refs: Vec<(String, Option<String>)>,
}

/// Each write is one fenced transaction, for which no command waits.
pub(super) trait GitRows {
    fn git_contents(&self, canvas: &str) -> ApiResult<GitContents>;
    fn git_chunk(&self, file: i64, number: i64) -> ApiResult<Option<Vec<u8>>>;
    fn stage_git_chunk(&self, canvas: &str, file: &GitFile, number: i64, chunk: &[u8]) -> ApiResult<()>;
    fn change_git(&self, canvas: &str, change: &GitChange) -> ApiResult<()>;
    fn delete_some_of_git_file(&self, file: i64) -> ApiResult<bool>;
}

impl Store {
    pub fn holds_git(&self) -> bool {
        self.0.backend.git().is_some()
    }

    pub async fn git_contents(&self, canvas: &str) -> ApiResult<GitContents> {
        let canvas = canvas.to_owned();
        self.read(move |store| store.git()?.git_contents(&canvas)).await
    }

    pub async fn git_chunk(&self, file: i64, number: i64) -> ApiResult<Option<Vec<u8>>> {
        self.read(move |store| store.git()?.git_chunk(file, number)).await
    }

    /// A file's chunks are numbered from 0, and staged in that order.
    pub async fn stage_git_chunk(&self, canvas: &str, file: &GitFile, number: i64, chunk: Vec<u8>) -> ApiResult<()> {
        let (canvas, file) = (canvas.to_owned(), file.clone());
        self.run(move |store| store.git()?.stage_git_chunk(&canvas, &file, number, &chunk)).await
    }

    /// All or nothing.
    pub async fn change_git(&self, canvas: &str, change: GitChange) -> ApiResult<()> {
        let canvas = canvas.to_owned();
        self.run(move |store| store.git()?.change_git(&canvas, &change)).await
    }

    /// Of a file that is not in use. Says whether there may be more.
    pub async fn delete_some_of_git_file(&self, file: i64) -> ApiResult<bool> {
        self.run(move |store| store.git()?.delete_some_of_git_file(file)).await
    }

    fn git(&self) -> ApiResult<&dyn GitRows> {
        self.0.backend.git().ok_or_else(|| ApiError::internal("this store holds no commits"))
    }
}

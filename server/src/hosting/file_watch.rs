//! Waits for the operating system to say that one of a few files has changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

/// An editor saves in several steps, and the file between them is not worth reporting.
const SETTLE: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct FileWatch {
    signal: Arc<Notify>,
    watcher: Option<RecommendedWatcher>,
}

impl FileWatch {
    /// Watches these files, which need not exist, in place of any others. Call it again after each change, since
    /// their folders may have come or gone.
    pub fn set(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        let files: Vec<PathBuf> = files.into_iter().collect();
        let started = (!files.is_empty()).then(|| self.start(files)).transpose();
        self.watcher =
            started.inspect_err(|error| tracing::warn!("cannot watch for changed files: {error}")).ok().flatten();
    }

    /// Returns at the first sign of a change, and so loses none if it is cancelled.
    pub async fn touched(&self) {
        self.signal.notified().await;
    }

    pub async fn changed(&self) {
        self.signal.notified().await;
        while tokio::time::timeout(SETTLE, self.signal.notified()).await.is_ok() {}
    }

    /// It watches folders, because saving a file often replaces it.
    fn start(&self, files: Vec<PathBuf>) -> notify::Result<RecommendedWatcher> {
        let mut files: Vec<PathBuf> = files.iter().filter_map(|file| in_real_folder(file)).collect();
        files.extend(files.iter().filter_map(|link| link.canonicalize().ok()).collect::<Vec<_>>());
        let (signal, wanted) = (self.signal.clone(), files.clone());
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let concerns = |path: &PathBuf| wanted.iter().any(|file| file.starts_with(path));
            if event
                .is_ok_and(|event| event.need_rescan() || !event.kind.is_access() && event.paths.iter().any(concerns))
            {
                signal.notify_one();
            }
        })?;
        for folder in files.iter().filter_map(|file| file.parent()) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(watcher)
    }
}

/// The file, or the first of its folders that is missing, under the name by which events will report it.
fn in_real_folder(file: &Path) -> Option<PathBuf> {
    file.ancestors().find_map(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}

//! One file that holds the whole server: a copy of the database, with each canvas's commits inside it.

use std::fs;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures::StreamExt;
use local::Home;
use shared::Observation;
use tokio_util::io::ReaderStream;

use crate::hosting::Bare;
pub use crate::store::copies::{Contents, inspect};
use crate::store::{CopyStage, Store, copies};
use crate::{ApiResult, App};

/// The home's folder for the backups that the server is making or sending.
const DRAFTS: &str = "unfinished-backups";

pub(super) async fn download(State(app): State<App>) -> ApiResult<impl IntoResponse> {
    let folder = draft(&app.home)?;
    let copy = folder.path().join("tandem.db");
    let target = copy.clone();
    app.store.read(move |store| store.copy_to(&target)).await?;
    // Git comes second, so it has every commit that the copied record names.
    for canvas in app.engine.canvases() {
        let Some(bare) = Bare::existing(&app, canvas.code()).await? else { continue };
        let (copy, parts) = (copy.clone(), draft(&app.home)?);
        bare.pack_up(parts.path()).await?;
        let add = move || copies::add_files(&copy, canvas.code(), &Bare::PARTS, parts.path());
        tokio::task::spawn_blocking(add).await??;
    }
    let file = tokio::fs::File::open(&copy).await?;
    let headers = [
        (CONTENT_TYPE, "application/vnd.sqlite3".to_owned()),
        (CONTENT_LENGTH, file.metadata().await?.len().to_string()),
    ];
    // The folder lives for as long as the download. Freeing a large file takes long, so no async thread does it.
    let (downloading, ended) = tokio::sync::oneshot::channel::<()>();
    let last_open = fs::File::open(&copy)?;
    tokio::task::spawn_blocking(move || drop((ended.blocking_recv(), last_open, folder)));
    let chunks = ReaderStream::with_capacity(file, 1 << 18).inspect(move |_| _ = &downloading);
    Ok((headers, Body::from_stream(chunks)))
}

/// At the first start from a backup, before any request: brings the commits back and begins a new epoch.
pub(crate) async fn finish_restore(app: &App) -> ApiResult<()> {
    match app.store.copy_stage().await? {
        None => return Ok(()),
        Some(CopyStage::Fresh) => unpack(app).await?,
        Some(CopyStage::Unpacked) => {}
    }
    app.store.run(Store::settle_copy).await
}

async fn unpack(app: &App) -> ApiResult<()> {
    for canvas in app.engine.canvases() {
        if let Some(caches) = &app.git_caches {
            caches.drop_damaged(canvas.code(), draft(&app.home)?.path()).await?;
        }
        let folder = draft(&app.home)?;
        let (code, target) = (canvas.code().to_owned(), folder.path().to_owned());
        if app.store.read(move |store| store.extract_files(&code, &Bare::PARTS, &target)).await? {
            Bare::open(app, canvas.code()).await?.unpack(folder.path()).await?;
        }
        if canvas.info().damage.is_none() {
            canvas.observe(restored()).await?;
        }
    }
    Ok(())
}

/// The epoch is random, so two copies of one backup never share one, and no lease from before is good in either.
pub(super) fn restored() -> Observation {
    Observation::Restored { epoch: u32::from_le_bytes(local::random()).max(1) }
}

fn draft(home: &Home) -> std::io::Result<tempfile::TempDir> {
    // Not `create_dir_all`, which would bring a deleted home back.
    let _ = fs::create_dir(home.join(DRAFTS));
    tempfile::tempdir_in(home.join(DRAFTS))
}

/// At a start. A kill during a backup leaves a whole copy of the database, which no redaction would reach.
pub(crate) fn discard_drafts(home: &Home) {
    let _ = fs::remove_dir_all(home.join(DRAFTS));
}

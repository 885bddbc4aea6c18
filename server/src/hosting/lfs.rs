//! Git LFS's batch API and basic transfers, for workers and teammates.
//!
//! An uploaded file is a blob of the bare repository, so it is as durable as a commit and a backup holds it. What the
//! project had before is served from the host's checkout, or through the server's clone of its remote.

use std::path::PathBuf;
use std::process::Stdio;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use futures::TryStreamExt;
use futures::future::OptionFuture;
use local::Git;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use shared::{Code, Refusal};
use tokio::io::AsyncWriteExt;
use tokio_util::io::ReaderStream;

use super::{Bare, BareDraft, Project};
use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Route};
use crate::{ApiResult, App};

pub(super) const REFS: &str = "refs/lfs";
const FILE_BYTES_MAX: u64 = 5 << 30;

pub(super) fn routes() -> [Route; 3] {
    let object = "/git/{canvas}/info/lfs/files/{oid}";
    [
        Route::post("/git/{canvas}/info/lfs/objects/batch", Allow::Reader, "Git LFS: what to transfer", batch)
            .at_root(),
        Route::get(object, Allow::Reader, "Git LFS: download a file", download).at_root(),
        Route::put(object, Allow::Contributor, "Git LFS: upload a file, while holding a lease", upload).at_root(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Batch {
    operation: String,
    objects: Vec<LargeFile>,
}

#[derive(Deserialize, JsonSchema)]
struct LargeFile {
    oid: String,
    size: u64,
}

fn check_id(oid: &str) -> Result<(), Refusal> {
    let is_id = oid.len() == 64 && oid.bytes().all(|letter| matches!(letter, b'0'..=b'9' | b'a'..=b'f'));
    is_id.then_some(()).ok_or_else(|| Refusal::invalid("An LFS file is named by its SHA-256. Use `git lfs`."))
}

fn unavailable(error: std::io::Error) -> Refusal {
    Refusal::new(Code::Unavailable, format!("The file could not be stored or read: {error}. Try again."))
}

/// Where a repository keeps its LFS files.
async fn store_of(git: &Git) -> Result<PathBuf, Refusal> {
    let common = PathBuf::from(git.run(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?);
    Ok(common.join(git.ask(&["config", "--type=path", "lfs.storage"]).await?.unwrap_or("lfs".into())).join("objects"))
}

fn place_in(store: &std::path::Path, oid: &str) -> PathBuf {
    store.join(&oid[..2]).join(&oid[2..4]).join(oid)
}

async fn batch(
    State(app): State<App>,
    canvas: CanvasHandle,
    headers: HeaderMap,
    JsonBody(batch): JsonBody<Batch>,
) -> ApiResult<Response> {
    let (uploaded, state) = (Bare::open(&app, canvas.code()).await?.large_files().await?, canvas.state());
    // Work is taken in, and handed on, while a remote is away.
    let project = Project::open(&app, &state).await.ok();
    let store = OptionFuture::from(project.as_ref().map(|project| store_of(&project.git))).await.transpose()?;
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let origin = app.addresses.public_url().filter(|url| url.ends_with(&format!("//{host}")));
    let origin = origin.unwrap_or_else(|| format!("http://{host}"));
    let mut objects: Vec<Value> = Vec::new();
    for LargeFile { oid, size } in &batch.objects {
        check_id(oid)?;
        let is_here = || uploaded.contains(oid) || store.as_ref().is_some_and(|store| place_in(store, oid).is_file());
        if let Some(project) = project.as_ref().filter(|_| batch.operation == "download" && !is_here()) {
            fetch_from_upstream(&project.git, oid, *size).await;
        }
        let action = json!({"href": format!("{origin}/git/{}/info/lfs/files/{oid}", canvas.code())});
        objects.push(match (batch.operation == "upload", is_here()) {
            (true, true) => json!({"oid": oid, "size": size}),
            (true, false) => json!({"oid": oid, "size": size, "actions": {"upload": action}}),
            (false, true) => json!({"oid": oid, "size": size, "actions": {"download": action}}),
            (false, false) => {
                let message = match state.remote {
                    Some(_) => {
                        "The host did not get this file from the remote. Check git-lfs there, and `tandem doctor`."
                    }
                    None => "The host's checkout lacks this file. Run `git lfs fetch` there.",
                };
                json!({"oid": oid, "size": size, "error": {"code": 404, "message": message}})
            }
        });
    }
    Ok(([(header::CONTENT_TYPE, "application/vnd.git-lfs+json")], Json(json!({"objects": objects}))).into_response())
}

/// A goal may start from an upstream commit that the person has not checked out. Their LFS has the credentials.
async fn fetch_from_upstream(project: &Git, oid: &str, size: u64) {
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n");
    let mut smudge = project.clone().env("GIT_LFS_SKIP_SMUDGE", "0").command(["lfs", "smudge"]);
    let Ok(mut child) = smudge.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() else {
        return;
    };
    if let Some(mut stdin) = child.stdin.take() {
        stdin.write_all(pointer.as_bytes()).await.ok();
    }
    child.wait().await.ok();
}

async fn download(
    State(app): State<App>,
    canvas: CanvasHandle,
    Path((_, oid)): Path<(String, String)>,
) -> ApiResult<Body> {
    check_id(&oid)?;
    if let Some(project) = Project::at_hand(&app, &canvas.state())
        && let Ok(file) = tokio::fs::File::open(place_in(&store_of(&project.git).await?, &oid)).await
    {
        return Ok(Body::from_stream(ReaderStream::with_capacity(file, 64 << 10)));
    }
    let (bare, name) = (Bare::open(&app, canvas.code()).await?, format!("{REFS}/{oid}"));
    if bare.git.ask(&["rev-parse", "--verify", "--quiet", &name]).await?.is_none() {
        return Err(Refusal::not_found("The host has no such LFS file. Run `git lfs fetch` in its checkout.").into());
    }
    let blob = super::transport::stream(&bare.git, &["cat-file", "blob", &name], tokio::io::empty())?;
    Ok(Body::from_stream(ReaderStream::with_capacity(blob, 64 << 10)))
}

async fn upload(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Path((_, oid)): Path<(String, String)>,
    body: Body,
) -> ApiResult<()> {
    check_id(&oid)?;
    if !canvas.state().leases.values().any(|lease| lease.holder.credential == caller.actor.credential) {
        return Err(Refusal::forbidden("LFS files are uploaded with a task's work. Claim the task first.").into());
    }
    let bare = Bare::open(&app, canvas.code()).await?;
    let (file, path) = tempfile::NamedTempFile::new_in(bare.git.dir()).map_err(unavailable)?.into_parts();
    let (mut file, mut chunks, mut hash, mut size) =
        (tokio::fs::File::from_std(file), body.into_data_stream(), Sha256::new(), 0);
    let cut = || Refusal::invalid("The upload was cut short, or is not the file that its name says. Send it again.");
    while let Some(chunk) = tokio::time::timeout(super::transport::SILENCE_MAX, chunks.try_next())
        .await
        .map_err(|_| cut())?
        .map_err(|_| cut())?
    {
        size += chunk.len() as u64;
        if size > FILE_BYTES_MAX {
            return Err(Refusal::invalid("An LFS file may be up to 5 GB. Commit this one yourself.").into());
        }
        hash.update(&chunk);
        file.write_all(&chunk).await.map_err(unavailable)?;
    }
    file.flush().await.map_err(unavailable)?;
    if hex::encode(hash.finalize()) != oid {
        return Err(cut().into());
    }
    let keep = |draft: BareDraft| async move {
        let blob = draft.git.run(&["hash-object", "-w", "--no-filters", &path.to_string_lossy()]).await?;
        Ok(draft.git.run(&["update-ref", &format!("{REFS}/{oid}"), &blob]).await.map(drop)?)
    };
    Ok(bare.change(keep).await?)
}

impl Bare {
    async fn large_files(&self) -> Result<std::collections::HashSet<String>, Refusal> {
        Ok(self
            .git
            .run(&["for-each-ref", "--format=%(refname:lstrip=2)", REFS])
            .await?
            .lines()
            .map(String::from)
            .collect())
    }

    /// Puts the uploaded files that a repository on this computer lacks where its own LFS finds and pushes them.
    pub(super) async fn give_large_files(&self, to: &Git) -> Result<(), Refusal> {
        let uploaded = self.large_files().await?;
        if uploaded.is_empty() {
            return Ok(());
        }
        let store = store_of(to).await?;
        for (oid, place) in uploaded.iter().map(|oid| (oid, place_in(&store, oid))).filter(|(_, place)| !place.exists())
        {
            std::fs::create_dir_all(place.parent().unwrap_or(&store)).map_err(unavailable)?;
            let draft = tempfile::NamedTempFile::new_in(&store).map_err(unavailable)?;
            let mut read = self.git.command(["cat-file", "blob", &format!("{REFS}/{oid}")]);
            if !read.stdout(draft.reopen().map_err(unavailable)?).status().await.map_err(unavailable)?.success() {
                return Err(unavailable(std::io::Error::other(format!("git cannot read {oid}"))));
            }
            draft.persist(place).map_err(|error| unavailable(error.error))?;
        }
        Ok(())
    }
}

//! Spec drift: notices when a file that an open goal cites changes in the host's checkout.

use std::path::{Path, PathBuf};

use local::GitError;
use shared::{Canvas, GoalId, Observation, Policy, Refusal, Text};

use super::file_watch::FileWatch;
use super::{Bare, Draft};
use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

const DIFF_CHARS: usize = 8_000;
const SPEC_BYTES_MAX: u64 = 16 << 20;

#[derive(PartialEq)]
struct Cited {
    goal: GoalId,
    path: String,
    root: PathBuf,
}

fn cited(state: &Canvas) -> Vec<Cited> {
    let Some(root) = state.repository.as_deref() else { return Vec::new() };
    let specs = state.active_goals().flat_map(|goal| goal.policy.specs.iter().map(|path| (goal.id, path.clone())));
    specs.map(|(goal, path)| Cited { goal, path, root: root.into() }).collect()
}

/// A folder or a pattern would silently never be flagged. A file that is yet to be written is fine.
pub fn are_files(state: &Canvas, policy: &Policy) -> Result<(), Refusal> {
    let is_folder = |path: &str| state.repository.as_deref().is_some_and(|root| Path::new(root).join(path).is_dir());
    match policy.specs.iter().find(|path| path.contains('*') || is_folder(path)) {
        Some(path) => Err(Refusal::invalid(format!("{path:?} is not one file. Cite each spec file by its own path."))),
        None => Ok(()),
    }
}

pub(super) async fn follow(app: App, canvas: CanvasHandle) {
    let (mut states, mut watch) = (canvas.follow(), FileWatch::default());
    loop {
        let specs = cited(&states.borrow_and_update());
        watch.set(specs.iter().map(|spec| spec.root.join(&spec.path)));
        for spec in &specs {
            if let Err(error) = look(&app, &canvas, spec).await {
                tracing::warn!("cannot read {}, which {} cites: {error}", spec.path, spec.goal);
            }
        }
        tokio::select! {
            () = watch.changed() => {}
            open = async { states.wait_for(|state| cited(state) != specs).await.is_ok() } => if !open { return },
        }
    }
}

/// Each version is kept as a blob in the bare repository, so the difference survives a restart.
async fn look(app: &App, canvas: &CanvasHandle, Cited { goal, path, root }: &Cited) -> ApiResult<()> {
    let bare = Bare::open(app, canvas.code()).await?;
    let contents = contents(root, path).await?;
    let keep = |draft: Draft| async move { Ok(draft.git.feed(&["hash-object", "-w", "--stdin"], contents).await?) };
    let blob = bare.change(keep).await?;
    let diff = match canvas.state().goal(*goal)?.specs.get(path) {
        Some(seen) if *seen == blob => return Ok(()),
        Some(seen) => {
            difference(&bare, seen, &blob).await.unwrap_or_else(|_| "The earlier version was not kept.".into())
        }
        None => Text::default(),
    };
    canvas.observe(Observation::Spec { goal: *goal, path: path.clone(), blob, diff }).await.map(drop)
}

/// A missing file reads as empty. So does a link out of the repository, whose target is nobody's business here.
async fn contents(root: &Path, path: &str) -> std::io::Result<Vec<u8>> {
    let root = root.canonicalize()?;
    let inside = root.join(path).canonicalize().ok().filter(|file| file.starts_with(&root) && file.is_file());
    match inside {
        Some(file) if file.metadata()?.len() > SPEC_BYTES_MAX => Err(std::io::ErrorKind::FileTooLarge.into()),
        Some(file) => tokio::fs::read(file).await,
        None => Ok(Vec::new()),
    }
}

async fn difference(bare: &Bare, old: &str, new: &str) -> Result<Text, GitError> {
    let patch = bare.git.run(&["diff", "--no-color", "--no-ext-diff", "--end-of-options", old, new]).await?;
    let hunks = patch.find("\n@@").map_or("It is not a text file.", |start| &patch[start + 1..]);
    Ok(Text::from(hunks).excerpt(DIFF_CHARS))
}

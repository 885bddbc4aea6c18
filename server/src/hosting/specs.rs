//! Spec drift: notices when a file that an open goal cites changes in the host's checkout, or on the remote's base.

use std::path::Path;
use std::sync::Arc;

use local::GitError;
use shared::{Canvas, GoalId, Observation, Policy, Refusal, Text};

use super::file_watch::FileWatch;
use super::{Bare, BareDraft, Project};
use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

const DIFF_CHARS: usize = 8_000;
const SPEC_BYTES_MAX: u64 = 16 << 20;

#[derive(PartialEq)]
struct Cited {
    goal: GoalId,
    path: String,
    /// The checkout's path, or the remote's address.
    root: Arc<str>,
}

fn cited(state: &Canvas) -> Vec<Cited> {
    let Some(root) = state.repository.as_ref().or(state.remote.as_ref()) else { return Vec::new() };
    let specs = state.active_goals().flat_map(|goal| goal.policy.specs.iter().map(|path| (goal.id, path.clone())));
    specs.map(|(goal, path)| Cited { goal, path, root: root.clone() }).collect()
}

/// A folder or a pattern would silently never be flagged. A file that is yet to be written is fine.
pub async fn are_files(app: &App, state: &Canvas, policy: Option<&Policy>) -> Result<(), Refusal> {
    let Some(policy) = policy.filter(|policy| !policy.specs.is_empty()) else { return Ok(()) };
    // Fresh, or the next fetch would flag a change that is older than the citing.
    let project = Project::open_fresh(app, state).await.ok();
    for path in &policy.specs {
        let is_folder = match &project {
            Some(Project { git, remote: Some(_) }) => {
                git.run(&["cat-file", "-t", &format!("HEAD:{path}")]).await.is_ok_and(|kind| kind == "tree")
            }
            Some(Project { git, remote: None }) => git.dir().join(path).is_dir(),
            None => false,
        };
        if is_folder || path.contains('*') {
            return Err(Refusal::invalid(format!("{path:?} is not one file. Cite each spec file by its own path.")));
        }
    }
    Ok(())
}

pub(super) async fn follow(app: App, canvas: CanvasHandle) {
    let (mut states, mut watch) = (canvas.follow(), FileWatch::default());
    loop {
        let state = states.borrow_and_update().clone();
        let (specs, clone) = (cited(&state), Project::clone_for(&app, &state).unwrap_or_default());
        drop(state);
        let file = |spec: &Cited| clone.as_ref().map_or(Path::new(&*spec.root).join(&spec.path), |it| it.signal());
        watch.set(specs.iter().map(file));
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
    let state = canvas.state();
    let bytes = match state.remote {
        Some(_) => on_base(&Project::open(app, &state).await?, &state, *goal, path).await?,
        None => contents(Path::new(&**root), path).await?,
    };
    let bare = Bare::open(app, canvas.code()).await?;
    let keep = |draft: BareDraft| async move { Ok(draft.git.feed(&["hash-object", "-w", "--stdin"], bytes).await?) };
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

/// The file on the goal's base, as that was last fetched. A missing one reads as empty.
async fn on_base(project: &Project, state: &Canvas, goal: GoalId, path: &str) -> ApiResult<Vec<u8>> {
    let base = project.known_base(state, state.goal(goal)?).await?.commit;
    let wanted = format!("{base}:{}\n", path.trim_start_matches("./"));
    let found = project.git.feed(&["cat-file", "--batch-check", "--follow-symlinks"], wanted).await?;
    match found.split(' ').collect::<Vec<_>>()[..] {
        [_, "blob", size] if size.parse().is_ok_and(|size: u64| size > SPEC_BYTES_MAX) => {
            Err(std::io::Error::from(std::io::ErrorKind::FileTooLarge).into())
        }
        [id, "blob", _] => Ok(project.git.bytes(&["cat-file", "blob", id]).await?),
        _ => Ok(Vec::new()),
    }
}

async fn difference(bare: &Bare, old: &str, new: &str) -> Result<Text, GitError> {
    let patch = bare.git.run(&["diff", "--no-color", "--no-ext-diff", "--end-of-options", old, new]).await?;
    let hunks = patch.find("\n@@").map_or("It is not a text file.", |start| &patch[start + 1..]);
    Ok(Text::from(hunks).excerpt(DIFF_CHARS))
}

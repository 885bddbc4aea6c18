//! The folder in which a person tries a task or a goal. It is furnished as a check's is, and is as little trusted.
//!
//! What the person changes there is put in `kept/` before the folder is touched, and leaves it only by being carried over.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use bstr::{BString, ByteSlice};
use local::process::{Door, Finished};
use serde::{Deserialize, Serialize};
use shared::Subject;

use super::changes::update;
use super::folder::bytes_of;
use super::{Fittings, Fixtures, Folder, Mirror, Scope, files, furnish};

const TRIES: &str = "tries";
const KEPT: &str = "kept";

pub struct TriedFolder {
    folder: Folder,
    subject: Subject,
}

/// What the folder was given. While there is none, the folder holds nothing of the person's.
#[derive(PartialEq, Serialize, Deserialize)]
struct Given {
    commit: String,
    setup: Option<String>,
    has_failed: bool,
    /// A hash of each `copy` file.
    copies: BTreeMap<String, u64>,
}

/// What the person changed, once it is safe in `place`.
struct Edits {
    place: PathBuf,
    /// The commit that they began from, and a stand-in on top of it with their files.
    commits: Option<(String, String)>,
    copies: Vec<String>,
}

/// What came of bringing the folder to a commit.
pub struct Refreshed {
    pub failed_setup: Option<Finished>,
    /// The person's changes are in the folder again.
    pub has_carried: bool,
}

impl TriedFolder {
    pub fn new(mirror: &Mirror, subject: Subject, fittings: Fittings, landmarks: BTreeMap<String, String>) -> Self {
        let fixtures =
            Arc::new(Fixtures { mirror: mirror.clone(), fittings, landmarks: landmarks.into(), rider: None.into() });
        Self { folder: Folder::new(fixtures, &format!("{TRIES}/{subject}")), subject }
    }

    /// The tasks and goals that have one.
    pub fn all_in(canvas_folder: &Path) -> Vec<Subject> {
        let entries = fs::read_dir(canvas_folder.join(TRIES)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn door(&self) -> Door {
        self.folder.fixtures.keyless_door_to(self.path())
    }

    /// Whether it was prepared for this very commit, `setup` and `copy` files.
    pub async fn is_current(&self, commit: &str) -> Result<bool> {
        let Some(given) = self.given() else { return Ok(false) };
        let Fittings { checkout, copy, setup, .. } = &self.folder.fixtures.fittings;
        let copies = match checkout {
            Some(it) => hashes(it.git.dir(), &furnish::untracked(&it.git, &self.folder.git, copy).await?),
            None => BTreeMap::new(),
        };
        Ok(given == Given { commit: commit.to_owned(), setup: setup.clone(), has_failed: false, copies })
    }

    pub async fn refresh(&self, commit: &str) -> Result<Refreshed> {
        let (folder, edits) = (&self.folder, self.keep_edits().await?);
        files::remove(&self.given_file())?;
        folder.fixtures.mirror.keep(&self.reference(), commit).await?;
        folder.check_out(commit).await?;
        let failed_setup = folder.furnish().await?;
        let Fittings { checkout, setup, .. } = &folder.fixtures.fittings;
        let copies = checkout.as_ref().map(|it| hashes(it.git.dir(), &folder.notes().private)).unwrap_or_default();
        let given = Given { commit: commit.into(), setup: setup.clone(), has_failed: failed_setup.is_some(), copies };
        let has_carried = match &edits {
            Some(edits) => self.carry(edits, commit).await?,
            None => false,
        };
        fs::write(self.given_file(), serde_json::to_vec(&given)?)?;
        if let Some(edits) = edits.filter(|_| has_carried) {
            files::remove(&edits.place)?;
        }
        Ok(Refreshed { failed_setup, has_carried })
    }

    /// Removes the folder, and keeps what the person changed in it.
    pub async fn remove(&self) -> Result<()> {
        self.keep_edits().await?;
        files::remove(&self.given_file())?;
        self.folder.discard()?;
        self.folder.fixtures.mirror.forget(&self.reference()).await
    }

    /// The folders that hold changes which are no longer in this one.
    pub fn kept(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.kept_folder()).into_iter().flatten().flatten();
        let mut places: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        places.sort();
        places
    }

    async fn keep_edits(&self) -> Result<Option<Edits>> {
        let Some(given) = self.given() else { return Ok(None) };
        let (mirror, place) = (&self.folder.fixtures.mirror, self.kept_folder().join(local::now().0.to_string()));
        let Ok(tree) = self.read(&given).await else {
            fs::create_dir_all(self.kept_folder())?;
            fs::rename(self.path(), place)?;
            return self.folder.discard().map(|()| None);
        };
        let mut copies: Vec<String> = given.copies.keys().cloned().collect();
        copies.retain(|file| files::look(self.path(), file.as_bytes()).is_some_and(|found| found.is_file()));
        let present = hashes(self.path(), &copies);
        copies.retain(|file| present.get(file) != given.copies.get(file));
        for file in &copies {
            fs::copy(self.path().join(file), files::make_way(&place.join("files"), file.as_bytes())?)?;
        }
        let mut commits = None;
        if tree != mirror.tree_of(&given.commit).await? {
            let patch = bytes_of(&mirror.git(), &["diff-tree", "-r", "--binary", &given.commit, &tree]).await?;
            fs::create_dir_all(&place)?;
            fs::write(place.join("changes.patch"), patch)?;
            commits = Some((given.commit.clone(), self.folder.stand_in(&tree, &[&given.commit]).await?));
        }
        Ok((commits.is_some() || !copies.is_empty()).then_some(Edits { place, commits, copies }))
    }

    /// The files as a tree. It fails where that would not hold all of the person's work.
    async fn read(&self, given: &Given) -> Result<String> {
        let (folder, index, notes) = (&self.folder, self.folder.own("work-index"), self.folder.notes());
        let traces = folder.traces();
        let tips: String = traces.tips.keys().chain(&traces.head).map(|id| format!("{id}\n")).collect();
        let known = folder.fixtures.mirror.git().feed(&["cat-file", "--batch-check"], tips).await?;
        ensure!(!known.contains("missing"), "It has commits or stashes.");

        files::remove(&index.with_added_extension("lock"))?;
        files::copy_index(&folder.own("index"), &index)?;
        let work = folder.git.clone().env("GIT_INDEX_FILE", index);
        let mut changes = folder.changes(&work, &Scope::default(), SystemTime::now()).await?;
        let is_given = |file: &str| given.copies.contains_key(file) || folder.is_as_setup_made(&notes.setup, file);
        changes.added.retain(|file| !is_given(&file.to_str_lossy()));
        let is_repository = |above: &[u8]| files::look(self.path(), &[above, b".git"].concat()).is_some();
        let is_in_repository = |file: &BString| files::folders_above(file).any(is_repository);
        ensure!(!changes.added.iter().any(is_in_repository), "It holds another repository.");
        changes.added.append(&mut changes.modified);
        update(&work, &["--force-remove"], &changes.deleted).await?;
        update(&work, &["--add", "--replace"], &changes.added).await?;
        folder.read_submodules(&work).await?;
        Ok(work.run(&["write-tree"]).await?)
    }

    /// Puts all of the edits back, or none if they conflict with `commit`.
    async fn carry(&self, edits: &Edits, commit: &str) -> Result<bool> {
        let (folder, mirror) = (&self.folder, &self.folder.fixtures.mirror);
        if let Some((old, edited)) = &edits.commits {
            // A task's new commit replaces its old one, so git has to be told where both sides began.
            let new = folder.stand_in(&mirror.tree_of(commit).await?, &[old]).await?;
            let Some(tree) = mirror.git().ask(&["merge-tree", "--write-tree", &new, edited]).await? else {
                return Ok(false);
            };
            folder.git.run(&["read-tree", "--reset", "-u", &tree]).await?;
            folder.git.run(&["read-tree", "--reset", commit]).await?;
        }
        for file in &edits.copies {
            fs::copy(edits.place.join("files").join(file), files::make_way(self.path(), file.as_bytes())?)?;
        }
        Ok(true)
    }

    fn given(&self) -> Option<Given> {
        let given = serde_json::from_slice(&fs::read(self.given_file()).ok()?).ok();
        given.filter(|_| files::is_real_folder(self.path()))
    }

    fn given_file(&self) -> PathBuf {
        self.path().with_added_extension("given")
    }

    fn kept_folder(&self) -> PathBuf {
        self.folder.fixtures.mirror.folder().join(KEPT).join(self.subject.to_string())
    }

    /// Keeps the folder's commit in the mirror.
    fn reference(&self) -> String {
        format!("refs/{TRIES}/{}", self.subject)
    }
}

fn hashes(root: &Path, files: &[String]) -> BTreeMap<String, u64> {
    let hash = |file: &String| {
        let mut hasher = DefaultHasher::new();
        hasher.write(&fs::read(root.join(file)).ok()?);
        Some((file.clone(), hasher.finish()))
    };
    files.iter().filter_map(hash).collect()
}

//! A bare repository's folder, made and read as plain files. Git passes over a ref whose object it cannot read, and
//! that must never be taken for its deletion.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use local::Git;
use tempfile::{NamedTempFile, TempDir};

use crate::ApiResult;

/// By name: each ref's object, and the text of each of [`OWN_FILES`] that says something.
pub type Refs = BTreeMap<String, String>;

const OWN_FILES: [&str; 2] = ["shallow", "HEAD"];
const UNSET_HEAD: &str = "ref: refs/heads/master\n";
/// Inside the cache: the repositories that borrow its objects.
const BORROWERS: &str = "borrowers";
/// What arrives stays in its pack, and git tidies nothing by itself.
const CONFIG: &str = "[core]\nbare = true\n[transfer]\nunpackLimit = 1\n[pack]\nwriteReverseIndex = false\n\
                      [receive]\nautogc = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";

/// A throwaway repository with the cache's refs, and its objects on loan.
pub struct DraftFolder {
    folder: TempDir,
    /// As they were when it was made.
    pub(super) refs: Refs,
}

impl DraftFolder {
    pub(super) fn over(cache: &Path, refs: Refs) -> io::Result<Self> {
        let folder = tempfile::tempdir_in(cache.join(BORROWERS))?;
        create_borrower(folder.path())?;
        write_refs(folder.path(), &refs)?;
        Ok(Self { folder, refs })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Makes a pack of the draft's own from a list on standard input.
    pub(super) async fn pack(&self, flags: &[&str], list: String) -> ApiResult<()> {
        let git = Git::isolated(self.path()).env("GIT_DIR", self.path()).config("core.bigFileThreshold", "8m");
        let fixed = ["pack-objects", "--quiet", "--threads=1", "--delta-base-offset"];
        git.feed(&[&fixed[..], flags, &["objects/pack/pack"]].concat(), list).await?;
        Ok(())
    }

    /// The files that hold every object of its own, reachable or not. Each index comes before its pack.
    pub(super) async fn packs(&self) -> ApiResult<Vec<PathBuf>> {
        let (objects, mut loose) = (self.path().join("objects"), String::new());
        for start in names_in(&objects)?.into_iter().filter(|name| name.len() == 2) {
            for rest in names_in(&objects.join(&start))?.into_iter().filter(|name| name.len() == 38) {
                loose += &format!("{start}{rest}\n");
            }
        }
        if !loose.is_empty() {
            self.pack(&[], loose).await?;
        }
        let (packs, mut files) = (packs(self.path()), Vec::new());
        for index in names_in(&packs)?.into_iter().filter(|name| name.starts_with("pack-") && name.ends_with(".idx")) {
            files.extend([packs.join(&index), packs.join(index).with_extension("pack")]);
        }
        Ok(files)
    }
}

pub fn packs(repository: &Path) -> PathBuf {
    repository.join("objects/pack")
}

pub fn for_reading(cache: &Path) -> PathBuf {
    cache.join(BORROWERS).join("reading")
}

/// Git takes it for a repository once [`show_refs`] has given it a `HEAD`.
pub fn create(cache: &Path) -> io::Result<()> {
    create_empty(cache)?;
    create_borrower(&for_reading(cache))
}

fn create_empty(repository: &Path) -> io::Result<()> {
    ["objects/pack", "objects/info", "refs"].iter().try_for_each(|name| fs::create_dir_all(repository.join(name)))?;
    fs::write(repository.join("config"), CONFIG)
}

fn create_borrower(repository: &Path) -> io::Result<()> {
    create_empty(repository)?;
    fs::write(repository.join("objects/info/alternates"), "../../../objects\n")
}

/// Removes what an earlier term left, but for the packs, which are worth checking.
pub fn keep_only_packs(cache: &Path) -> io::Result<()> {
    if !packs(cache).is_dir() {
        return if cache.exists() { remove(cache) } else { Ok(()) };
    }
    keep_only(cache, |name| name == "objects")?;
    keep_only(&cache.join("objects"), |name| name == "pack")
}

pub fn keep_only(folder: &Path, is_kept: impl Fn(&str) -> bool) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().to_str().is_some_and(&is_kept) {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

fn remove(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

pub fn show_refs(cache: &Path, refs: &Refs) -> io::Result<()> {
    write_refs(&for_reading(cache), refs)?;
    write_refs(cache, refs)
}

fn write_refs(repository: &Path, refs: &Refs) -> io::Result<()> {
    let replace = |name: &str, text: &str| -> io::Result<()> {
        let next = NamedTempFile::new_in(repository)?;
        fs::write(&next, text)?;
        next.persist(repository.join(name))?;
        Ok(())
    };
    let named = refs.iter().filter(|(name, _)| name.starts_with("refs/"));
    let lines: String = named.map(|(name, id)| format!("{id} {name}\n")).collect();
    replace("packed-refs", &format!("# pack-refs with: sorted \n{lines}"))?;
    for name in OWN_FILES {
        if let Some(text) = refs.get(name).map(String::as_str).or((name == "HEAD").then_some(UNSET_HEAD)) {
            replace(name, text)?;
        }
    }
    Ok(())
}

pub fn read_refs(repository: &Path) -> io::Result<Refs> {
    let packed = fs::read_to_string(repository.join("packed-refs"))?;
    let packed = packed.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '));
    let mut refs: Refs = packed.map(|(id, name)| (name.to_owned(), id.to_owned())).collect();
    let mut names = vec!["refs".to_owned()];
    while let Some(name) = names.pop() {
        let path = repository.join(&name);
        if path.is_dir() {
            names.extend(names_in(&path)?.into_iter().map(|rest| format!("{name}/{rest}")));
        } else if !name.ends_with(".lock") {
            refs.insert(name, fs::read_to_string(path)?.trim_end().to_owned());
        }
    }
    for name in OWN_FILES.into_iter().filter(|name| repository.join(name).exists()) {
        let text = fs::read_to_string(repository.join(name))?;
        refs.extend((text != UNSET_HEAD).then(|| (name.to_owned(), text)));
    }
    Ok(refs)
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

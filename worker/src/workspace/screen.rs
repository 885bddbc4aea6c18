//! Sorts an agent's changes into the task's work and what is left out, each for a reason.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path};
use std::time::SystemTime;

use bstr::{BString, ByteSlice};
use shared::{LeftOut, Omission};

use super::changes::Changes;
use super::folder::Notes;
use super::scope::is_within;
use super::{Scope, files};

/// More unplanned files, or bytes, than this are bulk.
const BULK_FILES: usize = 500;
const BULK_BYTES: u64 = 50 << 20;
/// So are more than this in one new folder that the plan covers, and does not name.
const COVERED_BULK_FILES: usize = 2_000;
const FILE_BYTES_MAX: u64 = 10 << 20;
/// An ignored folder with more files than this is taken for a cache.
pub const SOURCE_FILES_MAX: usize = 200;
/// An ignored folder with more new files than this is shown as one entry.
const NAMED_SINGLY_MAX: usize = 5;
const ENTRIES_MAX: usize = 100;
const SECRET_SEARCH_BYTES: u64 = 64 << 10;

/// What tools install or cache, and can again.
const CACHE_NAMES: &str = "node_modules bower_components .venv .tox .nox __pycache__ .pytest_cache .mypy_cache \
    .ruff_cache .hypothesis .gradle .next .nuxt .svelte-kit .astro .turbo .vite .parcel-cache .pnpm-store .terraform \
    .coverage .eslintcache .DS_Store .playwright-mcp";
const CACHE_ENDINGS: [&str; 3] = [".pyc", ".tsbuildinfo", ".egg-info"];
/// What builds and tests usually write, though a project may give its source such a name too.
const OUTPUT_NAMES: &str = "target dist build coverage htmlcov venv .cache test-results playwright-report";
const OUTPUT_ENDINGS: [&str; 4] = [".log", ".o", ".class", ".tmp"];
const SECRET_NAMES: &str = ".env .envrc .netrc _netrc .pgpass .pypirc .git-credentials .htpasswd .dev.vars \
    credentials credentials.json secrets.json secrets.yml secrets.yaml secrets.toml id_rsa id_dsa id_ecdsa id_ed25519";
const SECRET_ENDINGS: [&str; 8] = [".env", ".key", ".p12", ".pfx", ".jks", ".keystore", ".tfstate", ".tfstate.backup"];
const EXAMPLE_WORDS: [&str; 6] = ["example", "sample", "template", "dist", "defaults", "schema"];

/// The changes, sorted.
#[derive(Default)]
pub struct Screened {
    pub written: Vec<BString>,
    pub deleted: Vec<BString>,
    /// By the path that the task shows.
    pub omitted: BTreeMap<(Omission, BString), Vec<BString>>,
}

pub struct Screen<'a> {
    pub root: &'a Path,
    pub scope: &'a Scope,
    pub notes: &'a Notes,
    /// When the agent was given the folder.
    pub begun: SystemTime,
    /// The folders that it was given, each with its slash.
    pub folders: HashSet<BString>,
}

impl Screened {
    pub fn omit(&mut self, reason: Omission, shown: &[u8], file: BString) {
        self.omitted.entry((reason, shown.into())).or_default().push(file);
    }

    pub fn left_out(&self) -> Vec<LeftOut> {
        let entry = |((reason, path), files): (&(Omission, BString), &Vec<BString>)| LeftOut {
            path: path.to_string(),
            reason: *reason,
            files: files.len() as u32,
        };
        let mut entries: Vec<LeftOut> = self.omitted.iter().map(entry).collect();
        // Past what anyone reads, each reason's entries are counted as one.
        let rest = entries.split_off(entries.len().min(ENTRIES_MAX));
        entries.extend(rest.chunk_by(|one, other| one.reason == other.reason).map(|alike| LeftOut {
            path: format!("{} and others", alike[0].path),
            reason: alike[0].reason,
            files: alike.iter().map(|entry| entry.files).sum(),
        }));
        entries
    }
}

impl Screen<'_> {
    pub fn sort(&self, changes: Changes) -> Screened {
        let (mut sorted, mut new) = (Screened::default(), Vec::new());
        for file in changes.added {
            match self.furniture(&file) {
                Some((reason, shown)) if self.is_changed(&file) => sorted.omit(reason, &shown, file),
                Some(_) => {}
                None => new.push(file),
            }
        }
        // A file that was moved within the task is in the repository already.
        let gone: HashSet<&[u8]> =
            changes.deleted.iter().filter(|file| self.scope.holds(file)).map(|file| name_of(file)).collect();
        let is_moved = |file: &mut BString| {
            gone.contains(name_of(file))
                && self.scope.holds(file)
                && !has_cache_below(file, self.scope)
                && !files::under(self.root, file).is_symlink()
        };
        sorted.written.extend(new.extract_if(.., is_moved));
        self.hold_bulk(&mut new, &mut sorted);
        for (file, is_new) in
            new.into_iter().map(|file| (file, true)).chain(changes.modified.into_iter().map(|file| (file, false)))
        {
            match self.danger(&file, is_new).filter(|_| !self.scope.names(&file)) {
                Some(reason) => sorted.omit(reason, &file.clone(), file),
                None => sorted.written.push(file),
            }
        }
        self.sort_deletions(changes.deleted, &changes.own, &mut sorted);
        for path in changes.ignored {
            self.sort_ignored(path, &mut sorted);
        }
        sorted
    }

    fn is_changed(&self, file: &[u8]) -> bool {
        files::look(self.root, file).is_some_and(|found| files::changed_at(&found) >= self.begun)
    }

    fn size(&self, file: &[u8]) -> u64 {
        files::under(self.root, file).symlink_metadata().map_or(0, |found| found.len())
    }

    fn is_copied(&self, file: &[u8]) -> bool {
        self.notes.private.iter().any(|path| is_within(file, path))
    }

    /// For a file that `copy` or `setup` is behind: the reason to leave it out, and the path to show.
    fn furniture(&self, file: &BString) -> Option<(Omission, BString)> {
        if self.is_copied(file) {
            return Some((Omission::Copied, file.clone()));
        }
        let is_made = self.notes.setup.files.contains(&*file.to_str_lossy());
        let folder = self.notes.setup.folders().map(str::as_bytes).find(|folder| file.starts_with(folder));
        let shown = folder.map(BString::from).or_else(|| is_made.then(|| file.clone()))?;
        let is_planned = || self.scope.plans(file) && !has_cache_below(file, self.scope);
        let is_work = self.scope.names(file) || self.is_changed(file) && (self.scope.admits(file) || is_planned());
        (!is_work).then_some((Omission::Setup, shown))
    }

    /// Takes out what tools installed, and the fewest whole folders that explain a flood of new files.
    fn hold_bulk(&self, new: &mut Vec<BString>, sorted: &mut Screened) {
        let mut groups: BTreeMap<(bool, BString), Vec<BString>> = BTreeMap::new();
        for file in std::mem::take(new) {
            let is_new = |folder: &&[u8]| !self.folders.contains(folder.as_bstr()) && !self.scope.points_into(folder);
            let is_planned = self.scope.plans(&file) && !has_cache_below(&file, self.scope);
            let installed =
                files::folders_above(&file).filter(is_new).chain([&file[..]]).find(|path| is_surely_cache(path));
            let cache = files::folders_above(&file).filter(is_new).find(|folder| is_cache(folder));
            let group = cache.or_else(|| files::folders_above(&file).find(is_new)).map(BString::from);
            match (installed.map(BString::from), group) {
                _ if self.scope.names(&file) || self.scope.admits(&file) => new.push(file),
                (Some(installed), _) => sorted.omit(Omission::Bulk, &installed, file),
                (None, None) if is_planned => new.push(file),
                (None, group) => {
                    let group =
                        group.unwrap_or_else(|| files::folders_above(&file).next_back().unwrap_or(b"./").into());
                    groups.entry((is_planned, group)).or_default().push(file);
                }
            }
        }
        // A single large file is held by itself.
        let bytes = |file: &BString| Some(self.size(file)).filter(|size| *size <= FILE_BYTES_MAX).unwrap_or(0);
        let is_bulk = |files: &[BString]| files.len() > BULK_FILES || files.iter().map(bytes).sum::<u64>() > BULK_BYTES;
        let scattered = groups.iter().filter(|((is_planned, _), files)| !is_planned && !is_bulk(files));
        let is_scattered_bulk = is_bulk(&scattered.flat_map(|(_, files)| files.clone()).collect::<Vec<_>>());
        for ((is_planned, group), files) in groups {
            match if is_planned { files.len() > COVERED_BULK_FILES } else { is_scattered_bulk || is_bulk(&files) } {
                true => sorted.omitted.entry((Omission::Bulk, group)).or_default().extend(files),
                false => new.extend(files),
            }
        }
    }

    fn danger(&self, file: &BString, is_new: bool) -> Option<Omission> {
        let path = files::under(self.root, file);
        if let Ok(target) = path.read_link() {
            return leads_outside(self.root, file, &target).then_some(Omission::OutsideLink);
        }
        let opening = if is_new { files::opening(&path, SECRET_SEARCH_BYTES) } else { Vec::new() };
        let is_a_copy_of = |private: &String| {
            self.size(private.as_bytes()) == self.size(file)
                && files::opening(&self.root.join(private), SECRET_SEARCH_BYTES) == opening
        };
        if is_new && (is_secret(file, &opening) || !opening.is_empty() && self.notes.private.iter().any(is_a_copy_of)) {
            return Some(Omission::Secret);
        }
        let is_expected = self.scope.admits(file) || !is_new && self.scope.plans(file);
        (self.size(file) > FILE_BYTES_MAX && !is_expected).then_some(Omission::Bulk)
    }

    fn sort_deletions(&self, deleted: Vec<BString>, own: &HashSet<BString>, sorted: &mut Screened) {
        let written: HashSet<BString> = sorted.written.iter().cloned().collect();
        let new_folders: HashSet<&[u8]> = written.iter().flat_map(|file| files::folders_above(file)).collect();
        // A file and a folder cannot have one name.
        let is_replaced = |file: &BString| {
            new_folders.contains(&[file, &b"/"[..]].concat()[..])
                || files::folders_above(file).any(|folder| written.contains(folder[..folder.len() - 1].as_bstr()))
        };
        for file in deleted {
            if self.scope.holds(&file) || self.scope.admits(&file) || own.contains(&file) || is_replaced(&file) {
                sorted.deleted.push(file);
            } else {
                let gone = files::folders_above(&file).find(|folder| !files::under(self.root, folder).exists());
                sorted.omit(Omission::Deletion, &BString::from(gone.unwrap_or(&file)), file);
            }
        }
    }

    fn sort_ignored(&self, path: BString, sorted: &mut Screened) {
        let inside = || files::walk(self.root, &path, is_surely_cache).take(SOURCE_FILES_MAX + 1).collect::<Vec<_>>();
        let is_small = |files: &Vec<BString>| {
            files.len() <= SOURCE_FILES_MAX && files.iter().map(|file| self.size(file)).sum::<u64>() <= FILE_BYTES_MAX
        };
        let is_named_so = if self.scope.plans(&path) { is_surely_cache } else { is_cache };
        let is_in_cache = is_named_so(&path) || files::folders_above(&path).any(is_named_so);
        let Some(files) = (!is_in_cache).then(inside).filter(is_small) else {
            let shown = files::folders_above(&path).find(|folder| is_cache(folder)).unwrap_or(&path);
            return sorted.omit(Omission::Cache, &BString::from(shown), path);
        };
        let files: Vec<BString> = files.into_iter().filter(|file| self.is_changed(file)).collect();
        let is_few = files.len() <= NAMED_SINGLY_MAX;
        for file in files.into_iter().filter(|file| !sorted.written.contains(file)).collect::<Vec<_>>() {
            match self.is_copied(&file) {
                true => sorted.omit(Omission::Copied, &file.clone(), file),
                false => sorted.omit(Omission::Ignored, &if is_few { file.clone() } else { path.clone() }, file),
            }
        }
    }
}

fn name_of(path: &[u8]) -> &[u8] {
    path.trim_end_with(|letter| letter == '/').rsplit_str("/").next().unwrap_or_default()
}

fn is_named(path: &[u8], names: &str, endings: &[&str]) -> bool {
    let name = name_of(path);
    names.split_whitespace().any(|known| known.as_bytes() == name) || endings.iter().any(|end| name.ends_with_str(end))
}

/// Whether its own name is one that only tools give.
pub fn is_surely_cache(path: &[u8]) -> bool {
    is_named(path, CACHE_NAMES, &CACHE_ENDINGS)
}

pub fn is_cache(path: &[u8]) -> bool {
    is_surely_cache(path) || is_named(path, OUTPUT_NAMES, &OUTPUT_ENDINGS)
}

/// Planning `web/` does not plan `web/node_modules/`.
fn has_cache_below(file: &[u8], scope: &Scope) -> bool {
    files::folders_above(file).any(|folder| is_cache(folder) && !scope.points_into(folder))
}

fn is_secret(file: &[u8], opening: &[u8]) -> bool {
    let name = name_of(file).to_str_lossy().to_lowercase();
    let is_example = name.split(['.', '-', '_']).any(|word| EXAMPLE_WORDS.contains(&word));
    let is_named_so = SECRET_NAMES.split_whitespace().any(|known| known == name)
        || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start))
        || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let opens_a_key = |line: &[u8]| {
        let line = line.trim();
        (line.starts_with(b"-----BEGIN ") || line.contains_str(r#""private_key""#)) && line.contains_str("PRIVATE KEY")
    };
    let holds_a_token = |line: &[u8]| line.contains_str("_auth") && line.contains_str("=") && !line.contains_str("${");
    is_named_so && !is_example
        || opening.lines().any(|line| opens_a_key(line) || name == ".npmrc" && holds_a_token(line))
}

/// By its words, which are what is committed, or by where other links take it.
fn leads_outside(root: &Path, file: &[u8], target: &Path) -> bool {
    let depth = target.components().try_fold(files::folders_above(file).count(), |depth, part| match part {
        Component::Normal(name) => (name != ".git").then_some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    depth.is_none() || !local::real_path(&files::under(root, file)).starts_with(local::real_path(root))
}

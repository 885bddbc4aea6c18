use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::unicode::{nfc, nfd};
use crate::{Refusal, limits};

/// A repository-relative path that covers all beneath it. Only `*` and `**` are special.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct LockPath {
    text: Arc<str>,
    /// What is compared: NFC and case-folded.
    key: Arc<str>,
    is_pattern: bool,
}

impl LockPath {
    /// Tidies a path. An absolute one must lie inside one of `roots`, the repository's checkouts.
    pub fn parse(raw: &str, roots: &[&str]) -> Result<Self, Refusal> {
        limits::given("files", raw, limits::PATH_BYTES)?;
        if raw.trim().contains(char::is_control) {
            return Err(Refusal::invalid("A path in `files` has a control character. Give one plain path per item."));
        }
        let outside = || {
            Refusal::invalid(format!("{raw:?} in `files` is outside the repository. Give a path relative to its root."))
        };
        let path = with_slashes(raw);
        let mut segments = tidy(&path).ok_or_else(outside)?;
        if is_absolute(&path) {
            let depth = roots.iter().filter_map(|root| depth_within(&with_slashes(root), &segments)).max();
            segments.drain(..depth.ok_or_else(outside)?);
        }
        let slash = if path.ends_with('/') { "/" } else { "" };
        Ok(if segments.is_empty() { "**".to_owned() } else { segments.join("/") + slash }.into())
    }

    /// Parses each path, and drops repeats.
    pub fn parse_all(raw: &[String], roots: &[&str]) -> Result<Vec<Self>, Refusal> {
        limits::few("files", raw.len(), limits::LIST_ITEMS)?;
        let mut paths = Vec::with_capacity(raw.len());
        for path in raw {
            Self::parse(path, roots)?.add_to(&mut paths);
        }
        Ok(paths)
    }

    pub(crate) fn add_to(self, paths: &mut Vec<Self>) {
        if !paths.iter().any(|path| path.key == self.key) {
            paths.push(self);
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// The part of its key before the first segment with a wildcard.
    pub(crate) fn stem(&self) -> &str {
        match self.key.split_once('*') {
            Some((before, _)) => before.rsplit_once('/').map_or("", |(folder, _)| folder),
            None => &self.key,
        }
    }

    pub(crate) fn shared_stem(&self) -> Arc<str> {
        if self.is_pattern { self.stem().into() } else { self.key.clone() }
    }

    /// Whether some file could be under both. When unsure, it could.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self.is_pattern, other.is_pattern) {
            (false, false) => self.is_within(other) || other.is_within(self),
            (true, false) if other.looks_like_file() => self.covers(other),
            (false, true) if self.looks_like_file() => other.covers(self),
            _ => {
                let mut pairs = self.segments().zip(other.segments());
                let ends = pairs.find(|(a, b)| a.contains("**") || b.contains("**") || !segments_overlap(a, b));
                ends.is_none_or(|(a, b)| a.contains("**") || b.contains("**"))
            }
        }
    }

    /// Whether all that `other` names is surely under this path.
    pub fn covers(&self, other: &Self) -> bool {
        // Every lock is held against each shared path, and this settles nearly all of those.
        if self.key.rsplit(['*', '/']).next().is_some_and(|ending| !other.key.contains(ending)) {
            return false;
        }
        let path: Vec<&str> = other.segments().collect();
        // reached[n]: the pattern so far can end after n segments of the path.
        let mut reached = vec![false; path.len() + 1];
        reached[0] = true;
        for pattern in self.segments() {
            let deep = pattern.contains("**");
            if deep && let Some(first) = reached.iter().position(|&yes| yes) {
                reached[first..].fill(true);
            }
            if pattern != "**" {
                for n in (0..path.len()).rev() {
                    reached[n + 1] = reached[n] && (deep || !path[n].contains("**")) && matches(pattern, path[n]);
                }
                reached[0] = false;
            }
        }
        reached.contains(&true)
    }

    /// One file, as far as its name tells: no wildcard, no final slash, and an extension.
    pub fn looks_like_file(&self) -> bool {
        let name = self.text.rsplit('/').next().unwrap_or_default();
        let extension = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension);
        !self.is_pattern
            && extension.is_some_and(|extension| extension != "d" && extension.starts_with(char::is_lowercase))
    }

    fn is_within(&self, folder: &Self) -> bool {
        let boundary = self.key.as_bytes().get(folder.key.len());
        matches!(boundary, None | Some(b'/')) && self.key.starts_with(&*folder.key)
    }

    fn segments(&self) -> impl Iterator<Item = &str> {
        self.key.split('/')
    }
}

fn with_slashes(raw: &str) -> String {
    let path = raw.trim().replace('\\', "/");
    match path.strip_prefix("//?/") {
        Some(verbatim) => verbatim.strip_prefix("UNC").unwrap_or(verbatim).to_owned(),
        None => path,
    }
}

fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [b'~', b'/', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/', ..])
}

/// The segments without `.`, `..` and empty ones, or nothing if `..` climbs out.
fn tidy(path: &str) -> Option<Vec<&str>> {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            _ => segments.push(segment),
        }
    }
    Some(segments)
}

/// How many of a path's segments are `root`, if it starts there.
fn depth_within(root: &str, path: &[&str]) -> Option<usize> {
    let root = tidy(root)?;
    let same = |(a, b): (&&str, &&str)| {
        let (a, b) = (fold(a), fold(b));
        a == b || is_short_name(&a, &b) || is_short_name(&b, &a)
    };
    (root.len() <= path.len() && root.iter().zip(path).all(same)).then_some(root.len())
}

/// Whether `short` is a Windows 8.3 name, such as `runner~1`, for `long`.
fn is_short_name(short: &str, long: &str) -> bool {
    short.split_once('~').is_some_and(|(stem, rest)| {
        let numbered = rest.starts_with(|c: char| c.is_ascii_digit());
        numbered && (1..=6).contains(&stem.len()) && long.replace([' ', '.'], "").starts_with(stem)
    })
}

fn fold(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return text.into();
    }
    nfc(&nfd(text).chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect::<String>()).into()
}

fn segments_overlap(a: &str, b: &str) -> bool {
    match (a.split_once('*'), b.split_once('*')) {
        (None, None) => a == b,
        (Some(_), None) => matches(a, b),
        (None, Some(_)) => matches(b, a),
        (Some((a_start, _)), Some((b_start, _))) => {
            let (a_end, b_end) = (a.rsplit('*').next().unwrap_or(a), b.rsplit('*').next().unwrap_or(b));
            (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
        }
    }
}

/// Matches one segment against a pattern in which `*` stands for any run of characters.
fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = name.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// Takes a path that is already tidy, such as one that git printed. Use [`LockPath::parse`] for input.
impl From<String> for LockPath {
    fn from(text: String) -> Self {
        let text: Arc<str> = text.into();
        let key = fold(text.trim_end_matches('/'));
        let key = if *key == *text { text.clone() } else { key.into() };
        Self { is_pattern: key.contains('*'), text, key }
    }
}

impl From<LockPath> for String {
    fn from(path: LockPath) -> Self {
        path.text.to_string()
    }
}

impl fmt::Display for LockPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(f)
    }
}

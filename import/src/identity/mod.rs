//! Which tasks were imported before. A task is only ever the same as one from the same source.
//!
//! No name alone tells a source: every Kiro plan is `tasks.md`, a download gets a number, and a pipe has no name. So
//! each earlier source is paired with this one task by task, and the less the two are named alike, the more of their
//! tasks must agree. In doubt they differ, since a task too many is seen and a lost one is not.

pub mod key;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use shared::api::PIPED;
use shared::limits;

use self::key::{Label, TaskKey, mark};
use crate::item::Item;
use crate::text::{folded, one_line, shortened};
use crate::{Backlog, BacklogTask, Format, words};

/// Titles that say nothing of which document has them.
const COMMON_TITLES: &str = "todo todos todolist tasks tasklist backlog plan implementationplan roadmap checklist";
/// This many tasks under the same headings in a file of another name are no chance.
const COPIED_MIN: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recognition {
    New,
    /// It is new, though a task of another source has its title.
    Namesake,
    Known,
    /// It is known by its id, and had another title.
    Retitled,
}

impl Recognition {
    pub fn is_new(self) -> bool {
        matches!(self, Self::New | Self::Namesake)
    }
}

/// What a task is compared by, beside its id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Marks {
    title: u64,
    marked_up_title: u64,
    place: u64,
}

impl Marks {
    pub fn of(item: &Item) -> Self {
        let title = mark(&item.title);
        Self {
            title,
            marked_up_title: item.marked_up_title.as_deref().map_or(title, |written| mark(&one_line(written))),
            place: mark(&one_line(item.place.as_deref().unwrap_or(&item.group))),
        }
    }
}

/// The tasks that one source gave earlier. All from 0.1.0 are one, with no serial number.
#[derive(Default)]
struct Source<'a> {
    labels: BTreeSet<Label>,
    tasks: Vec<(&'a str, TaskKey<'a>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    IdAndTitle,
    IdOnly,
    TitleAndPlace,
    TitleOnly,
}

/// A task of this import, and one of an earlier source that it may be.
struct Pair {
    task: usize,
    earlier: usize,
    likeness: Likeness,
}

impl Backlog {
    /// Gives each task that has no key yet its earlier one, or a new one. `name` and `path` are the file's or the
    /// folder's, `earlier` are all keys in the canvas, and `title_of` gives the title of the task that has one.
    pub fn identify<'a>(
        &mut self,
        (name, path): (&str, Option<&str>),
        earlier: impl IntoIterator<Item = &'a str>,
        title_of: impl Fn(&str) -> Option<String>,
    ) {
        let part = |text: &str| if text.is_empty() { 0 } else { (mark(text) as u32).max(1) };
        let label = Label {
            name: if name == PIPED && path.is_none() { 0 } else { part(name) },
            path: path.map_or(0, part),
            title: if words::is_among(&folded(&self.title), COMMON_TITLES) { 0 } else { part(&self.title) },
        };
        let (mut sources, mut count) = (BTreeMap::<Option<usize>, Source>::new(), 0);
        for written in earlier {
            count += 1;
            if let Some(key) = TaskKey::parse(written).filter(|key| self.may_have_given(key)) {
                let source = sources.entry(key.serial).or_default();
                source.labels.insert(key.label);
                source.tasks.push((written, key));
            }
        }
        let open: Vec<usize> = (0..self.tasks.len()).filter(|at| self.tasks[*at].key.is_empty()).collect();
        let mut continued = Vec::new();
        // The latest first, and so the keys that name no source last.
        for (serial, source) in sources.iter().rev() {
            let pairs = self.pair(&open, source, &title_of);
            let is_same = source.labels.iter().any(|earlier| is_same(label, *earlier, open.len(), source, &pairs));
            continued.extend(is_same.then_some(*serial));
            for Pair { task, earlier, likeness } in pairs {
                let task = &mut self.tasks[task];
                // 0.1.0 mixed its sources, so some of its ids may be this one's though most are another's.
                let is_known = is_same || (serial.is_none() && likeness == Likeness::IdAndTitle);
                if is_known && task.recognition.is_new() {
                    source.tasks[earlier].0.clone_into(&mut task.key);
                    let is_retitled = likeness == Likeness::IdOnly;
                    task.recognition = if is_retitled { Recognition::Retitled } else { Recognition::Known };
                } else if task.recognition == Recognition::New && likeness != Likeness::IdOnly {
                    task.recognition = Recognition::Namesake;
                }
            }
        }
        let (prefix, serial) = (key::prefix(self.format), continued.first().copied().flatten().or(Some(count)));
        for (number, task) in (count..).zip(self.tasks.iter_mut().filter(|task| task.key.is_empty())) {
            let id = key::id(task.id.as_deref().unwrap_or_default());
            let Marks { title, place, .. } = task.marks;
            task.key = TaskKey { prefix, id: &id, title: Some(title), place, label, serial }.write(number);
        }
        self.serials = [vec![serial], continued].concat();
    }

    fn may_have_given(&self, key: &TaskKey) -> bool {
        // 0.1.0 took a GitHub project for one of these.
        let mistaken = [Format::Beads.name(), Format::GitHub.name()].contains(&key.prefix);
        key.prefix == key::prefix(self.format)
            || (self.format == Format::GitHubProject && key.serial.is_none() && mistaken)
    }

    /// Pairs each task once: by id, then by title where it stood, then by title anywhere.
    fn pair(&self, open: &[usize], source: &Source, title_of: &impl Fn(&str) -> Option<String>) -> Vec<Pair> {
        let has_ids = self.tasks.iter().any(|task| task.id.is_some());
        let (mut by_id, mut by_title) = (HashMap::new(), HashMap::<_, Vec<usize>>::new());
        for (at, (_, key)) in source.tasks.iter().enumerate().rev() {
            if has_ids && !key.id.is_empty() {
                by_id.insert(key.id, at);
            } else if let Some(title) = key.title {
                [Some(key.place), None]
                    .into_iter()
                    .for_each(|place| by_title.entry((title, place)).or_default().push(at));
            }
        }
        let (mut pairs, mut unpaired, mut taken) = (Vec::new(), open.to_vec(), HashSet::new());
        unpaired.retain(|at| {
            let task = &self.tasks[*at];
            let Some(id) = task.id.as_deref() else { return true };
            let found = by_id.remove(&*key::id(id)).or_else(|| by_id.remove(&*key::id(&id.to_lowercase())));
            let Some(earlier) = found else { return true };
            let (written, key) = &source.tasks[earlier];
            let agrees =
                key.title.map_or_else(|| has_title(task, title_of(written)), |title| title == task.marks.title);
            pairs.push(Pair {
                task: *at,
                earlier,
                likeness: if agrees { Likeness::IdAndTitle } else { Likeness::IdOnly },
            });
            false
        });
        // 0.1.0 placed a task under no heading in the default goal.
        let default_goal = mark(&self.default_goal);
        for likeness in [Likeness::TitleAndPlace, Likeness::TitleOnly] {
            unpaired.retain(|at| {
                let Marks { title, marked_up_title, place } = self.tasks[*at].marks;
                let places = [place, default_goal].map(|place| (likeness == Likeness::TitleAndPlace).then_some(place));
                let mut wanted = [title, marked_up_title].into_iter().flat_map(|it| places.map(|place| (it, place)));
                let earlier = wanted.find_map(|wanted| {
                    let candidates = by_title.get_mut(&wanted)?;
                    std::iter::from_fn(|| candidates.pop()).find(|earlier| taken.insert(*earlier))
                });
                pairs.extend(earlier.map(|earlier| Pair { task: *at, earlier, likeness }));
                earlier.is_none()
            });
        }
        pairs
    }
}

fn has_title(task: &BacklogTask, stored: Option<String>) -> bool {
    stored.is_none_or(|stored| stored.to_lowercase() == shortened(&task.title, limits::TITLE_BYTES).to_lowercase())
}

/// Whether a source of `size` tasks under `label` continues one that went by `earlier`.
fn is_same(label: Label, earlier: Label, size: usize, source: &Source, pairs: &[Pair]) -> bool {
    let count = |likeness| pairs.iter().filter(|pair| pair.likeness == likeness).count();
    let (agreed, retitled, placed) =
        (count(Likeness::IdAndTitle), count(Likeness::IdOnly), count(Likeness::TitleAndPlace));
    let titled = placed + count(Likeness::TitleOnly);
    let compare =
        |part: fn(Label) -> u32| (part(label) != 0 && part(earlier) != 0).then(|| part(label) == part(earlier));
    let (name, path, title) = (compare(|it| it.name), compare(|it| it.path), compare(|it| it.title));
    let is_mixed = source.tasks.iter().all(|(_, key)| key.serial.is_none());

    // Every project has a task 1. A title from 0.1.0 is the task's present one, which a person may have amended.
    let retitled_min = if title == Some(false) { 1 } else { 2 + usize::from(is_mixed) };
    if retitled >= retitled_min && retitled > 4 * agreed {
        return false;
    }
    let smaller = size.min(source.tasks.len());
    let is_copy = (placed == size && placed == source.tasks.len()) || (placed >= COPIED_MIN && placed * 2 > smaller);
    match (path, name, title) {
        // An agent writes each new plan over the last, and every plan has a step such as "Write tests".
        (Some(true), _, Some(false)) => agreed + retitled > 0 || titled * 2 >= smaller,
        (Some(true), ..) => true,
        (Some(false), ..) | (_, Some(false), _) => agreed > retitled || (is_copy && title != Some(false)),
        (_, _, Some(true)) => true,
        (_, _, Some(false)) => agreed > retitled || (is_copy && placed >= COPIED_MIN),
        _ if agreed + retitled > 0 => true,
        (_, Some(true), _) => titled * 2 >= smaller,
        _ if is_mixed => {
            let in_place = pairs.iter().filter(|pair| pair.likeness == Likeness::TitleAndPlace);
            let places: HashSet<u64> = in_place.map(|pair| source.tasks[pair.earlier].1.place).collect();
            let near = source.tasks.iter().filter(|(_, key)| places.contains(&key.place)).count();
            titled == size || (placed > 0 && titled * 3 >= size.min(near))
        }
        // One was piped and the other was a file.
        _ if label.name != earlier.name => is_copy || (titled > 1 && titled * 2 > smaller),
        _ => titled == size || (placed > 0 && titled * 2 >= smaller),
    }
}

//! A thread is made from the record's events, and says where each thing stands now.

mod messages;
mod posts;

use std::sync::Arc;

pub use self::messages::message_posts;
use crate::api::thread::{Post, PostKind, PostStatus, ThreadPage};
use crate::*;

const PAGE_POSTS: usize = 40;
/// How many tasks one post names.
const TASKS_NAMED: usize = 12;
/// In a goal's thread a task's id follows what was done: "reviewed TDM-7", but "replied on TDM-7".
const TAKE_AN_OBJECT: [&str; 12] = [
    "proposed",
    "approved",
    "rejected",
    "amended",
    "handed in",
    "reviewed",
    "accepted",
    "sent back",
    "cancelled",
    "reverted",
    "unlocked",
    "took over",
];

impl Post {
    pub fn new(kind: PostKind, subject: Subject, at: Timestamp, by: &Arc<str>, did: &str, text: &Text) -> Self {
        Self {
            seq: 0,
            at,
            kind,
            subject,
            by: by.clone(),
            did: did.to_owned(),
            text: text.clone(),
            points: Vec::new(),
            status: None,
            aside: String::new(),
            log: None,
            receipts: Vec::new(),
            residual: None,
        }
    }

    pub fn of_note(subject: Subject, note: &Note) -> Self {
        let post = |kind, did| Self::new(kind, subject, note.at, &note.by, did, &note.text);
        match note.kind {
            NoteKind::Progress => post(PostKind::Note, "noted"),
            NoteKind::Summary => post(PostKind::Result, "summed up"),
            NoteKind::Late => post(PostKind::Note, "reported too late").marked("not counted", Some(false)),
            NoteKind::Fix => post(PostKind::Trouble, "asked for a fix").by_tandem(),
        }
    }

    pub fn of_receipt(subject: Subject, receipt: Receipt) -> Self {
        let post = Self::new(PostKind::Receipt, subject, receipt.at, &Actor::server().name, "saw", &Text::default());
        Self { receipts: vec![receipt], ..post }
    }

    /// Adds it to posts that are in order of time, after any of the same moment.
    pub fn place_in(self, posts: &mut Vec<Self>) {
        posts.insert(posts.partition_point(|earlier| earlier.at <= self.at), self);
    }

    /// A check and a proof leave several receipts, which would crowd out what was said.
    fn is_continued_by(&self, next: &Self) -> bool {
        [self.kind, next.kind] == [PostKind::Receipt; 2] && self.log.is_some() && self.log == next.log
    }

    fn by_tandem(self) -> Self {
        Self { by: Actor::server().name, ..self }
    }

    fn marked(self, word: impl Into<String>, good: Option<bool>) -> Self {
        Self { status: Some(PostStatus { word: word.into(), good }), ..self }
    }
}

impl Canvas {
    /// Those whose events a thread is made of: a goal and its tasks, or a task and its goal.
    pub fn thread_subjects(&self, subject: Subject) -> Result<Vec<Subject>, Refusal> {
        let goal = self.goal_of(subject)?.id;
        Ok(match subject {
            Subject::Task(_) => vec![subject, goal.into()],
            Subject::Goal(_) => self.index.of_goal(goal).map(Subject::from).chain([subject]).collect(),
        })
    }

    /// The latest posts that these events make. They are in order, and `has_earlier` says that others came before them.
    pub fn thread(&self, subject: Subject, entries: &[Entry], has_earlier: bool) -> ThreadPage {
        let mut gathered: Vec<(Post, Vec<TaskId>)> = Vec::new();
        for entry in entries {
            let Some(post) = self.post_in(subject, entry) else { continue };
            if let Some((last, _)) = gathered.last_mut()
                && last.is_continued_by(&post)
            {
                last.receipts.extend(post.receipts);
                continue;
            }
            let task = at_gate(&entry.event).filter(|_| matches!(subject, Subject::Goal(_)));
            let is_twin = |(other, tasks): &&mut (Post, Vec<TaskId>)| {
                task.is_some()
                    && !tasks.is_empty()
                    && Post { seq: post.seq, subject: post.subject, ..other.clone() } == post
            };
            let twin = gathered.iter_mut().rev().take_while(|(other, _)| other.at == post.at).find(is_twin);
            match twin {
                Some((_, tasks)) => tasks.extend(task),
                None => gathered.push((post, Vec::from_iter(task))),
            }
        }
        // Receipts at the very start may be the end of a post, which the page before has whole.
        let starts_midway = has_earlier && gathered.len() > 1 && gathered[0].0.kind == PostKind::Receipt;
        let cut = gathered.len().saturating_sub(PAGE_POSTS).max(starts_midway.into());
        let posts: Vec<Post> = gathered.drain(cut..).map(|(post, tasks)| self.naming(post, subject, &tasks)).collect();
        let older = match cut {
            0 => entries.first().filter(|_| has_earlier).map(|entry| entry.seq),
            _ => posts.first().map(|post| post.seq),
        };
        ThreadPage { posts, older }
    }

    fn post_in(&self, thread: Subject, entry: &Entry) -> Option<Post> {
        use PostKind::*;
        let mut post = Post { seq: entry.seq, ..self.post(entry, thread)? };
        let belongs = match thread {
            _ if post.subject == thread => true,
            // A task is told what is said to its goal.
            Subject::Task(_) => post.kind == Message,
            // The details of a task's work stay in its own thread.
            Subject::Goal(_) => !matches!(post.kind, Note | Receipt | Mission | Event),
        };
        if post.subject != thread && post.kind != Message && !TAKE_AN_OBJECT.contains(&post.did.as_str()) {
            post.did += " on";
        }
        belongs.then_some(post)
    }

    /// One post for all the tasks that one command proposed, approved or rejected.
    fn naming(&self, post: Post, goal: Subject, tasks: &[TaskId]) -> Post {
        if tasks.is_empty() {
            return post;
        }
        let named = tasks.iter().take(TASKS_NAMED).filter_map(|id| self.tasks.get(id));
        let mut points: Vec<String> =
            named.map(|task| format!("{} {}", task.id, task.spec.title.excerpt(200))).collect();
        points.extend((tasks.len() > TASKS_NAMED).then(|| format!("and {} more", tasks.len() - TASKS_NAMED)));
        let did = format!("{} {} task{}", post.did, tasks.len(), if tasks.len() == 1 { "" } else { "s" });
        Post { subject: goal, did, points, ..post }
    }
}

fn at_gate(event: &Event) -> Option<TaskId> {
    match event {
        Event::TaskProposed { task, .. }
        | Event::Approved { task, .. }
        | Event::Rejected { task, restores: false, .. } => Some(*task),
        _ => None,
    }
}

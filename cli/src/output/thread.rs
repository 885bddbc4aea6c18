//! A thread, for a person.

use local::terminal::{clean, one_line};
use local::words::{date_time, optional};
use shared::Subject;
use shared::api::thread::{Post, PostKind};

/// Each post under its time. Words are indented, so that none can pose as another post.
pub fn text(thread: Subject, posts: &[Post]) -> String {
    posts.iter().map(|it| post(thread, it)).collect::<Vec<_>>().join("\n")
}

pub fn post(thread: Subject, post: &Post) -> String {
    let about = optional((post.subject != thread).then(|| format!(" {}", post.subject)));
    let status = optional(post.status.as_ref().map(|status| format!(" [{}]", status.word)));
    let log = optional(post.log.map(|lease| format!(" (mission {lease})")));
    let heading = one_line(&format!("{} {}{about}{status}{log}", post.by, post.did));

    let point = |(index, point): (usize, &String)| match post.kind {
        PostKind::Question => format!("{}. {}", index + 1, one_line(point)),
        _ => format!("- {}", one_line(point)),
    };
    let mut parts = vec![post.text.to_string()];
    parts.extend(post.receipts.iter().map(ToString::to_string));
    let residual = post.residual.as_ref();
    parts.extend(residual.map(|it| format!("{} {}{}", it.id, it.text, optional(it.task.map(|id| format!(" ({id})"))))));
    parts.extend(post.points.iter().enumerate().map(point));
    parts.push(post.aside.clone());
    parts.retain(|part| !part.trim().is_empty());

    let mut lines = vec![format!("{}  {heading}", date_time(post.at))];
    lines.extend(clean(&parts.join("\n")).lines().map(|line| format!("    {line}").trim_end().to_owned()));
    lines.join("\n")
}

//! A person's message with how far it has come, and the agents' words back.

use crate::api::thread::{Post, PostKind};
use crate::text::listed;
use crate::*;

/// The messages to `subject` and the replies to them, in order. `prospect` says who is to read one that nobody has.
pub fn message_posts(subject: Subject, messages: &[Message], prospect: Option<&str>) -> Vec<Post> {
    let mut posts = Vec::new();
    for message in messages {
        message_post(subject, message, subject, || prospect.unwrap_or_default().to_owned()).place_in(&mut posts);
        message.responses.iter().for_each(|response| reply_post(response).place_in(&mut posts));
    }
    posts
}

/// In a task's thread, a message to its goal is delivered once a mission of that task has had it.
pub(super) fn message_post(to: Subject, message: &Message, thread: Subject, prospect: impl FnOnce() -> String) -> Post {
    let did = match (message.of_brief, to == thread) {
        (true, true) => "changed the brief",
        (true, false) => "changed the brief of",
        (false, true) => "wrote",
        (false, false) => "wrote to",
    };
    let post = Post::new(PostKind::Message, to, message.at, &message.by, did, &message.text);
    let mut readers = Vec::new();
    for hearing in
        message.hearings.iter().filter(|hearing| matches!(thread, Subject::Goal(_)) || hearing.subject == thread)
    {
        let role = hearing.step.role().map_or_else(|| hearing.by.to_string(), |role| format!("the {role}"));
        let reader =
            if [thread, to].contains(&hearing.subject) { role } else { format!("{role} of {}", hearing.subject) };
        if !readers.contains(&reader) {
            readers.push(reader);
        }
    }
    let named = if readers.len() == 2 { readers.join(" and ") } else { listed(&readers) };
    match readers.is_empty() {
        // Whoever starts later simply reads the new brief.
        true if message.of_brief => post,
        true => Post { aside: prospect(), ..post.marked("sent", None) },
        false => Post { aside: format!("It reached {named}."), ..post.marked("delivered", Some(true)) },
    }
}

pub(super) fn reply_post(response: &MessageResponse) -> Post {
    Post::new(PostKind::Reply, response.subject, response.at, &response.by, "replied", &response.text)
}

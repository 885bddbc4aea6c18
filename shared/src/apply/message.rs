use std::sync::Arc;

use super::append;
use crate::*;

pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    let (at, by) = (entry.at, || entry.actor.name.clone());
    match &entry.event {
        Event::Told { subject, message: id, text, of_brief } => {
            canvas.issued.messages = id.0;
            let (text, of_brief, (hearings, responses)) = (text.clone(), *of_brief, Default::default());
            let message = Message { id: *id, seq: entry.seq, at, by: by(), text, of_brief, hearings, responses };
            append(&mut canvas.trail_mut(*subject)?.messages, message);
        }
        Event::Relayed { lease, messages } => Arc::make_mut(canvas.leases.get_mut(lease)?).relayed.extend(messages),
        Event::Heard { lease, subject, messages } => {
            let Grant { subject: held, step, .. } = canvas.leases.get(lease)?.grant;
            let sent = canvas.trail_mut(*subject)?.messages.iter_mut();
            for message in sent.filter(|message| messages.contains(&message.id)) {
                append(&mut message.hearings, Hearing { lease: *lease, subject: held, step, by: by(), at });
            }
        }
        Event::Responded { subject, message: id, lease, text } => {
            let held = canvas.leases.get(lease)?.grant.subject;
            let message = canvas.trail_mut(*subject)?.messages.iter_mut().find(|message| message.id == *id)?;
            let response = MessageResponse { lease: *lease, subject: held, by: by(), at, text: text.clone() };
            append(&mut message.responses, response);
        }
        _ => {}
    }
    Some(())
}

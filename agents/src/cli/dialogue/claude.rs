//! Claude Code's `--input-format stream-json`. It queues a message, and echoes it once that is in a request: the next of
//! this turn, or else the first of a new turn.

use serde_json::{Value, json};
use uuid::Uuid;

use super::{Cue, Dialogue};
use crate::Letter;
use crate::cli::stream::{content, items, text};

pub(in crate::cli) struct ClaudeDialogue {
    prompt: String,
    /// Sent and not yet echoed, each with its id.
    queued: Vec<(String, Letter)>,
    is_between_turns: bool,
}

impl ClaudeDialogue {
    pub fn new(prompt: String) -> Self {
        Self { prompt, queued: Vec::new(), is_between_turns: false }
    }

    fn unqueue(&mut self, id: &Value) -> Option<Letter> {
        let place = self.queued.iter().position(|(queued, _)| id == queued)?;
        Some(self.queued.remove(place).1)
    }
}

impl Dialogue for ClaudeDialogue {
    fn open(&mut self) -> Vec<Cue> {
        vec![message(&self.prompt).1]
    }

    fn tell(&mut self, letter: Letter) -> Vec<Cue> {
        let (id, send) = message(&letter.text);
        self.queued.push((id, letter));
        vec![send]
    }

    fn hear(&mut self, event: &Value) -> Vec<Cue> {
        let (mut cues, message) = (Vec::new(), &event["message"]);
        match text(&event["type"]) {
            "user" if event["isReplay"] == true => {
                self.is_between_turns = false;
                cues.extend(self.unqueue(&event["uuid"]).map(Cue::Taken));
            }
            // Errors pose as messages from a model called `<synthetic>`.
            "assistant" if event["parent_tool_use_id"].is_null() && !text(&message["model"]).starts_with('<') => {
                cues.push(Cue::Said(content(&message["content"])));
            }
            // It has dropped the message, so no turn will come of it.
            "command_lifecycle" if !matches!(text(&event["state"]), "queued" | "started") => {
                self.unqueue(&event["command_uuid"]);
            }
            "result" if event["is_error"] == true => cues.push(Cue::HangUp),
            "result" => {
                self.is_between_turns = true;
                cues.extend(
                    items(&event["user_message_uuids"]).iter().filter_map(|id| self.unqueue(id)).map(Cue::Taken),
                );
            }
            _ => {}
        }
        cues.extend((self.is_between_turns && self.queued.is_empty()).then_some(Cue::HangUp));
        cues
    }
}

/// The id is random, since a message is skipped if the session has had its id before.
fn message(words: &str) -> (String, Cue) {
    let id = Uuid::new_v4().to_string();
    let line = json!({"type": "user", "uuid": id, "message": {"role": "user", "content": words}});
    (id, Cue::Send(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_that_crosses_the_turns_end_keeps_the_input_open_for_its_own_turn() {
        let mut dialogue = ClaudeDialogue::new("Do it.".into());
        let letter = Letter { number: 1, text: "Use tabs.".into(), caption: String::new() };
        let [Cue::Send(sent)] = &dialogue.tell(letter.clone())[..] else { panic!("nothing was sent") };
        let result = json!({"type": "result", "is_error": false});
        assert_eq!(dialogue.hear(&result), []);
        let echo = json!({"type": "user", "isReplay": true, "uuid": sent["uuid"]});
        assert_eq!(dialogue.hear(&echo), [Cue::Taken(letter)]);
        assert_eq!(dialogue.hear(&echo), []);
        assert_eq!(dialogue.hear(&result), [Cue::HangUp]);
    }
}

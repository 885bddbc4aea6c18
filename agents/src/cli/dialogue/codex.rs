//! Codex's `app-server`, which speaks JSON-RPC. A message steers the running turn. One that comes too late for that
//! begins another turn.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::{Cue, Dialogue};
use crate::Letter;
use crate::cli::stream::text;

/// Begins the id of a request whose refusal is no failure of the run.
pub(in crate::cli) const STEER: &str = "steer-";
const READ_ON: &str = "A person's message came as you were ending your turn. Read it, and act on it.";

pub(in crate::cli) struct CodexDialogue {
    prompt: String,
    /// The request that starts or resumes the thread.
    opening: Value,
    thread: Value,
    turn: CodexTurn,
    unsent: VecDeque<Letter>,
    /// Steers that it has neither accepted nor refused yet.
    offered: Vec<Letter>,
    /// Accepted, and not yet in the conversation.
    accepted: Vec<Letter>,
    /// A letter has gone in since the model last replied. Codex may file one as a turn ends, and ask the model no more.
    is_unanswered: bool,
}

enum CodexTurn {
    Starting,
    Running(Value),
    Completed,
}

impl CodexDialogue {
    pub fn new(prompt: String, method: &str, params: Value) -> Self {
        Self {
            prompt,
            opening: json!({"id": "thread", "method": method, "params": params}),
            thread: Value::Null,
            turn: CodexTurn::Starting,
            unsent: VecDeque::new(),
            offered: Vec::new(),
            accepted: Vec::new(),
            is_unanswered: false,
        }
    }

    fn answered(&mut self, id: &str, response: &Value) -> Vec<Cue> {
        let is_refused = !response["error"].is_null();
        match id {
            _ if id.starts_with(STEER) => {
                let letter = remove(&mut self.offered, id);
                if is_refused {
                    self.unsent.extend(letter);
                    self.unsent.make_contiguous().sort_by_key(|letter| letter.number);
                } else {
                    self.accepted.extend(letter);
                }
                self.go_on()
            }
            _ if is_refused => vec![Cue::HangUp],
            "initialize" => vec![Cue::Send(json!({"method": "initialized"})), Cue::Send(self.opening.take())],
            "thread" => {
                self.thread = response["result"]["thread"]["id"].clone();
                let prompt = std::mem::take(&mut self.prompt);
                vec![self.start_turn(&prompt, None)]
            }
            _ => Vec::new(),
        }
    }

    fn notified(&mut self, method: &str, params: &Value) -> Vec<Cue> {
        let (item, mut cues) = (&params["item"], Vec::new());
        match (method, text(&item["type"])) {
            ("turn/started", _) => self.turn = CodexTurn::Running(params["turn"]["id"].clone()),
            ("turn/completed", _) if params["turn"]["status"] != "completed" => return vec![Cue::HangUp],
            ("turn/completed", _) => {
                self.turn = CodexTurn::Completed;
                return self.go_on();
            }
            ("item/completed", "userMessage") => {
                let id = text(&item["clientId"]);
                let letter = remove(&mut self.accepted, id).or_else(|| remove(&mut self.offered, id));
                self.is_unanswered |= letter.is_some();
                cues.extend(letter.map(Cue::Taken));
            }
            ("item/completed", "agentMessage") => {
                self.is_unanswered = false;
                cues.push(Cue::Said(text(&item["text"]).to_owned()));
            }
            ("item/completed", _) => {}
            ("thread/tokenUsage/updated", _) => self.is_unanswered = false,
            _ => return cues,
        }
        // A steer is also refused while the turn compacts its history, and is tried again as that moves on.
        cues.extend(self.steer());
        cues
    }

    fn steer(&mut self) -> Vec<Cue> {
        let CodexTurn::Running(turn) = &self.turn else { return Vec::new() };
        let request = |letter: &Letter| {
            let mut params = input(&self.thread, &letter.text, Some(name(letter)));
            params["expectedTurnId"] = turn.clone();
            Cue::Send(json!({"id": name(letter), "method": "turn/steer", "params": params}))
        };
        let requests = self.unsent.iter().map(request).collect();
        self.offered.extend(self.unsent.drain(..));
        requests
    }

    /// Once a turn is over and each steer's fate is known, begins another turn or ends the run.
    fn go_on(&mut self) -> Vec<Cue> {
        if !matches!(self.turn, CodexTurn::Completed) || !self.offered.is_empty() {
            return Vec::new();
        }
        vec![match self.unsent.pop_front() {
            Some(letter) => {
                let start = self.start_turn(&letter.text, Some(name(&letter)));
                self.accepted.push(letter);
                start
            }
            None if std::mem::take(&mut self.is_unanswered) => self.start_turn(READ_ON, None),
            None => Cue::HangUp,
        }]
    }

    fn start_turn(&mut self, words: &str, id: Option<String>) -> Cue {
        self.turn = CodexTurn::Starting;
        Cue::Send(json!({"id": "turn", "method": "turn/start", "params": input(&self.thread, words, id)}))
    }
}

impl Dialogue for CodexDialogue {
    fn open(&mut self) -> Vec<Cue> {
        let client = json!({"name": "tandem", "version": local::VERSION});
        vec![Cue::Send(json!({"id": "initialize", "method": "initialize", "params": {"clientInfo": client}}))]
    }

    fn tell(&mut self, letter: Letter) -> Vec<Cue> {
        self.unsent.push_back(letter);
        self.steer()
    }

    fn hear(&mut self, event: &Value) -> Vec<Cue> {
        match (&event["id"], event["method"].as_str()) {
            // Subagents have threads of their own.
            (Value::Null, Some(method)) if event["params"]["threadId"] == self.thread => {
                self.notified(method, &event["params"])
            }
            (Value::Null, _) => Vec::new(),
            (id, None) => self.answered(text(id), event),
            // It asks for an approval or an answer, and would wait for ever.
            (id, Some(_)) => {
                let error = json!({"code": -32601, "message": "Nobody attends this run. Ask with `task_release`."});
                vec![Cue::Send(json!({"id": id, "error": error}))]
            }
        }
    }
}

fn input(thread: &Value, words: &str, id: Option<String>) -> Value {
    json!({"threadId": thread, "clientUserMessageId": id, "input": [{"type": "text", "text": words}]})
}

fn name(letter: &Letter) -> String {
    format!("{STEER}{}", letter.number)
}

fn remove(letters: &mut Vec<Letter>, id: &str) -> Option<Letter> {
    let place = letters.iter().position(|letter| name(letter) == id)?;
    Some(letters.remove(place))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notify(dialogue: &mut CodexDialogue, method: &str, mut params: Value) -> Vec<Cue> {
        params["threadId"] = "ours".into();
        dialogue.hear(&json!({"method": method, "params": params}))
    }

    fn end_turn(dialogue: &mut CodexDialogue) -> Vec<Cue> {
        notify(dialogue, "turn/completed", json!({"turn": {"status": "completed"}}))
    }

    fn file_letter(dialogue: &mut CodexDialogue) -> Vec<Cue> {
        notify(dialogue, "item/completed", json!({"item": {"type": "userMessage", "clientId": "steer-1"}}))
    }

    fn request(cues: &[Cue]) -> (&str, &str) {
        let [Cue::Send(request)] = cues else { panic!("{cues:?}") };
        (text(&request["method"]), text(&request["params"]["input"][0]["text"]))
    }

    fn steered() -> (CodexDialogue, Letter) {
        let mut dialogue = CodexDialogue::new("Do it.".into(), "thread/start", json!({}));
        let letter = Letter { number: 1, text: "Use tabs.".into(), caption: String::new() };
        assert_eq!(dialogue.tell(letter.clone()), []);
        dialogue.hear(&json!({"id": "thread", "result": {"thread": {"id": "ours"}}}));
        let cues = notify(&mut dialogue, "turn/started", json!({"turn": {"id": "first"}}));
        assert_eq!(request(&cues), ("turn/steer", "Use tabs."));
        (dialogue, letter)
    }

    #[test]
    fn a_steer_that_comes_too_late_begins_another_turn() {
        let (mut dialogue, letter) = steered();
        assert_eq!(end_turn(&mut dialogue), []);
        let cues = dialogue.hear(&json!({"id": "steer-1", "error": {"message": "no active turn to steer"}}));
        assert_eq!(request(&cues), ("turn/start", "Use tabs."));
        assert_eq!(file_letter(&mut dialogue), [Cue::Taken(letter)]);
        notify(&mut dialogue, "thread/tokenUsage/updated", json!({}));
        assert_eq!(end_turn(&mut dialogue), [Cue::HangUp]);
    }

    #[test]
    fn a_message_that_is_filed_as_the_turn_ends_is_read_and_not_sent_again() {
        let (mut dialogue, letter) = steered();
        assert_eq!(dialogue.hear(&json!({"id": "steer-1", "result": {}})), []);
        assert_eq!(file_letter(&mut dialogue), [Cue::Taken(letter)]);
        assert_eq!(request(&end_turn(&mut dialogue)), ("turn/start", READ_ON));
        assert_eq!(end_turn(&mut dialogue), [Cue::HangUp]);
    }

    #[test]
    fn a_subagents_end_is_not_ours_and_a_request_never_waits() {
        let (mut dialogue, _) = steered();
        let theirs = json!({"threadId": "theirs", "turn": {"status": "failed"}});
        assert_eq!(dialogue.hear(&json!({"method": "turn/completed", "params": theirs})), []);
        let cues = dialogue.hear(&json!({"id": 7, "method": "item/tool/requestUserInput"}));
        assert!(matches!(&cues[..], [Cue::Send(refusal)] if refusal["id"] == 7 && refusal["error"].is_object()));
    }
}

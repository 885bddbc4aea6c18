//! The direct API loop's conversation: held to a size, and kept as its session.

use std::path::Path;
use std::{fs, io};

use genai::chat::{ChatMessage, ChatRole, ContentPart, ToolCall};

const FORGOTTEN: &str = "[Dropped to save room. Call the tool again if you need this.]";
/// The session's one file, and so its id.
pub(super) const FILE: &str = "conversation.json";

#[derive(Default)]
pub(super) struct ChatHistory {
    pub messages: Vec<ChatMessage>,
    /// It has outgrown its room at least once.
    pub is_long: bool,
    /// Anthropic refuses a thought once anything before it has changed. DeepSeek and Gemini refuse a call without its own.
    pub binds_thoughts: bool,
}

impl ChatHistory {
    pub fn kept_in(folder: &Path) -> io::Result<Self> {
        Ok(Self { messages: serde_json::from_slice(&fs::read(folder.join(FILE))?)?, ..Self::default() })
    }

    pub fn keep_in(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(FILE), serde_json::to_vec(&self.messages)?)
    }

    pub fn bytes(&self) -> usize {
        self.messages.iter().map(ChatMessage::size).sum()
    }

    /// Frees half the room at once, since every change to the history spoils the provider's cache. The latest results
    /// stay, as the model has yet to see them. Says whether anything went.
    pub fn fit_into(&mut self, room: usize) -> bool {
        let (mut bytes, mut has_changed) = (self.bytes(), false);
        if bytes <= room {
            return false;
        }
        self.is_long = true;
        let seen = self.messages.iter().rposition(|message| message.role == ChatRole::Assistant).unwrap_or_default();
        for part in self.messages[..seen].iter_mut().flat_map(|message| message.content.iter_mut()) {
            if let ContentPart::ToolResponse(result) = part
                && bytes > room / 2
                && result.content.len() > FORGOTTEN.len()
            {
                (bytes, has_changed) = (bytes.saturating_sub(result.content.len()), true);
                FORGOTTEN.clone_into(&mut result.content);
            }
        }
        if has_changed && self.binds_thoughts {
            self.messages.iter_mut().for_each(forget_thoughts);
        }
        has_changed
    }
}

fn forget_thoughts(message: &mut ChatMessage) {
    let kept = std::mem::take(&mut message.content).into_iter().filter_map(|part| match part {
        ContentPart::ThoughtSignature(_) | ContentPart::ReasoningContent(_) => None,
        ContentPart::Custom(block) if block.data["type"] == "redacted_thinking" => None,
        ContentPart::ToolCall(call) => Some(ContentPart::ToolCall(ToolCall { thought_signatures: None, ..call })),
        part => Some(part),
    });
    message.content = kept.collect();
}

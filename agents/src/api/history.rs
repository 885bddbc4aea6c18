//! The direct API loop's conversation: held to a size, and kept as its session.

use std::path::Path;
use std::{fs, io};

use genai::chat::{ChatMessage, ContentPart};

/// About 90,000 tokens, which fits the smallest context window among the providers that we name.
const BYTES_MAX: usize = 350_000;
const FORGOTTEN: &str = "[Dropped to save room. Call the tool again if you need this.]";
/// The session's one file, and so its id.
pub(super) const FILE: &str = "conversation.json";

#[derive(Default)]
pub(super) struct ChatHistory {
    pub messages: Vec<ChatMessage>,
    /// It has outgrown its room at least once.
    pub is_long: bool,
}

impl ChatHistory {
    pub fn kept_in(folder: &Path) -> io::Result<Self> {
        Ok(Self { messages: serde_json::from_slice(&fs::read(folder.join(FILE))?)?, is_long: false })
    }

    pub fn keep_in(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(FILE), serde_json::to_vec(&self.messages)?)
    }

    /// Frees half the room at once, since every change to the history spoils the provider's cache.
    pub fn forget_oldest_results(&mut self) {
        let mut bytes: usize = self.messages.iter().map(ChatMessage::size).sum();
        if bytes <= BYTES_MAX {
            return;
        }
        self.is_long = true;
        for part in self.messages.iter_mut().flat_map(|message| message.content.iter_mut()) {
            if let ContentPart::ToolResponse(result) = part
                && bytes > BYTES_MAX / 2
            {
                bytes = bytes.saturating_sub(result.content.len());
                FORGOTTEN.clone_into(&mut result.content);
            }
        }
    }
}

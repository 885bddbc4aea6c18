//! How much a direct API's model can take at once.

use crate::{Account, AgentKind, RunEnd};

/// The smallest window among the providers that we name.
const TOKENS_DEFAULT: u32 = 128_000;
/// A token is about 3.7 bytes, and a quarter of the window is left for the reply.
const BYTES_PER_TOKEN: f64 = 2.75;
/// No tokenizer packs prose or code this tightly.
const BYTES_PER_TOKEN_MAX: u64 = 6;

pub(super) struct ContextWindow {
    stated: Option<u32>,
    /// The instructions and the tools, which every request carries.
    fixed_bytes: usize,
    /// For the conversation.
    pub room: usize,
    /// Ollama and its like cut what does not fit, and answer as if they had read it.
    may_cut: bool,
    /// The last request's bytes, and the tokens that the provider counted.
    last: (usize, u64),
}

impl ContextWindow {
    pub fn new(account: &Account, fixed_bytes: usize) -> Self {
        let bytes = (f64::from(account.context_tokens.unwrap_or(TOKENS_DEFAULT)) * BYTES_PER_TOKEN) as usize;
        Self {
            stated: account.context_tokens,
            fixed_bytes,
            room: bytes.saturating_sub(fixed_bytes),
            may_cut: account.agent == AgentKind::OpenAiCompatible,
            last: (0, 0),
        }
    }

    /// Refuses a mission that leaves no room to work, where the window is known.
    pub fn admit(&self, mission_bytes: usize) -> Result<(), RunEnd> {
        let Some(stated) = self.stated.filter(|_| mission_bytes > self.room) else { return Ok(()) };
        let needed = ((self.fixed_bytes + mission_bytes) as f64 / BYTES_PER_TOKEN / 1000.0).ceil() * 1000.0;
        Err(RunEnd::failed(format!(
            "The mission alone needs a window of about {needed} tokens, and the account's `context_tokens` is {stated}. \
            Give the model a larger one, and raise that setting."
        )))
    }

    /// One result must not push out all the others.
    pub fn cut_to_fit(&self, mut result: String) -> String {
        let end = result.floor_char_boundary((self.room / 3).max(2_000));
        if end < result.len() {
            result.replace_range(end.., "\n[The rest does not fit your context. Ask for less at once.]");
        }
        result
    }

    /// Fails if the provider counted far fewer tokens than were sent, and either fewer than for a shorter request or
    /// just a window's worth.
    pub fn check_count(&mut self, conversation_bytes: usize, tokens: u64) -> Result<(), RunEnd> {
        let bytes = self.fixed_bytes + conversation_bytes;
        let (last_bytes, last_tokens) = std::mem::replace(&mut self.last, (bytes, tokens));
        let fills_a_window = tokens > 2_000 && tokens.next_power_of_two() - tokens < 8;
        let has_fallen = bytes > last_bytes && (1..last_tokens).contains(&tokens);
        if !(self.may_cut && tokens * BYTES_PER_TOKEN_MAX < bytes as u64 && (fills_a_window || has_fallen)) {
            return Ok(());
        }
        let message = format!(
            "The server read only {tokens} tokens of about {}, so its context window is too small. Give it 32,000 or \
            more (for Ollama, OLLAMA_CONTEXT_LENGTH), set the account's `context_tokens` to the same, then start the \
            worker again.",
            bytes / 4
        );
        Err(RunEnd::SmallContext { message })
    }
}

use local::terminal::typed_line;
use tokio::task::JoinHandle;

/// The lines that the person types. It reads only while one is awaited, which leaves the terminal to `try` in between.
pub struct Keyboard {
    is_there: bool,
    /// A read cannot be cancelled, so the next wait takes it over.
    reading: Option<JoinHandle<Option<String>>>,
}

impl Keyboard {
    pub fn new(is_there: bool) -> Self {
        Self { is_there, reading: None }
    }

    pub fn is_there(&self) -> bool {
        self.is_there
    }

    /// Nothing for Ctrl-D. With no terminal it never answers.
    pub async fn line(&mut self) -> Option<String> {
        if !self.is_there {
            return std::future::pending().await;
        }
        let line = self.reading.get_or_insert_with(|| tokio::task::spawn_blocking(typed_line)).await;
        self.reading = None;
        line.ok().flatten()
    }
}

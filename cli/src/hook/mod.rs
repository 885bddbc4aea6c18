//! The edit hook, which an agent CLI runs before it changes a file.
//!
//! It has two tempers. In a [`mission`] it denies whatever it cannot confirm. For a person's own agent it is
//! [`interactive`], and denies only what a running server says is locked.

mod event;
pub mod interactive;
pub mod mission;
mod session;

use std::path::Path;

pub use self::event::HookEvent;
pub use self::session::mark_used;

/// Why an edit must not happen, or nothing if it may.
pub type Denial = Option<String>;

/// A file's name within a checkout, as locks spell it.
fn name_in(checkout: &Path, file: &Path) -> Option<String> {
    let parts: Vec<_> = file.strip_prefix(checkout).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    // The dot keeps a folder called `~` from being read as the home folder.
    Some(format!("./{}", parts.join("/")))
}

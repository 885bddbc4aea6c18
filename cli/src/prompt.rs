//! Questions for the person at the terminal.

use std::io::{IsTerminal, stderr, stdin};

use crate::output::clean;

/// Whether a person can be asked. Agents' shells have no terminal on their input.
pub fn has_terminal() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Asks a yes-or-no question. Anything but a yes, and having no terminal, means no.
pub fn confirm(question: &str) -> anyhow::Result<bool> {
    if !has_terminal() {
        return Ok(false);
    }
    eprint!("{} [y/N] ", clean(question));
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

//! All that reaches the terminal passes through here, because much of it was written by agents.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{ErrorKind, IsTerminal, Write as _, stderr, stdin};
use std::sync::atomic::{AtomicBool, Ordering};

static LOGS_REMARKS: AtomicBool = AtomicBool::new(false);

/// A terminal acts on these, or they reorder the text around them.
fn is_unsafe(character: char) -> bool {
    let reorders = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// What a program printed, less its colours and other escape sequences.
pub fn without_escapes(output: &str) -> Cow<'_, str> {
    if output.contains('\u{1b}') { anstream::adapter::strip_str(output).to_string().into() } else { output.into() }
}

/// Drops control characters, and keeps line breaks and tabs.
pub fn clean(text: &str) -> String {
    text.chars().filter(|&character| !is_unsafe(character)).collect()
}

/// Shows control characters by name, for code in which one that was dropped would go unnoticed.
pub fn spelled_out(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut shown, character| {
        let _ = match u8::try_from(character) {
            _ if !is_unsafe(character) => shown.write_char(character),
            Ok(code @ ..=0x7f) => write!(shown, "^{}", char::from(code ^ 0x40)),
            _ => write!(shown, "<U+{:04X}>", u32::from(character)),
        };
        shown
    })
}

/// Makes text fit on one line, so that it cannot pose as another row.
pub fn one_line(text: &str) -> String {
    clean(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// JSON escapes only the ASCII controls. This escapes the others, which changes no value.
pub fn escape_json(json: &str) -> String {
    json.chars().fold(String::with_capacity(json.len()), |mut escaped, character| {
        if is_unsafe(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
        escaped
    })
}

/// Prints a result to stdout. Empty text prints nothing.
pub fn say(text: impl Display) {
    let text = clean(&text.to_string());
    if text.is_empty() {
        return;
    }
    say_bytes(format!("{}\n", text.trim_end_matches('\n')).as_bytes());
}

/// Prints exactly these bytes. If stdout is a terminal, the caller has made them safe.
pub fn say_bytes(bytes: &[u8]) {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Ok(()) => {}
        // The reader has all that it wants, as in `tandem log | head`.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(0),
        Err(error) => {
            note(format!("error: the output could not be written: {error}"));
            std::process::exit(1)
        }
    }
}

/// Prints one line of JSON to stdout.
pub fn say_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    say(escape_json(&serde_json::to_string(value)?));
    Ok(())
}

/// Prints a remark to stderr, where it does not disturb a script.
pub fn note(text: impl Display) {
    if logs_remarks() {
        return tracing::info!("{text}");
    }
    let _ = writeln!(std::io::stderr().lock(), "{}", clean(&text.to_string()));
}

/// From now on a program reads stderr, so remarks and the last error are entries of the log, and nobody is asked.
pub fn log_remarks() {
    LOGS_REMARKS.store(true, Ordering::Relaxed);
}

pub(crate) fn logs_remarks() -> bool {
    LOGS_REMARKS.load(Ordering::Relaxed)
}

/// Whether a person can be asked. Agents' shells have no terminal on their input.
pub fn has_terminal() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Whether the terminal can be read. A shell stops a command in the background that tries.
pub fn can_listen() -> bool {
    #[cfg(unix)]
    if nix::unistd::tcgetpgrp(stdin()).is_ok_and(|group| group != nix::unistd::getpgrp()) {
        return false;
    }
    has_terminal()
}

/// Leaves the cursor after a question.
pub fn prompt(question: &str) {
    let _ = write!(stderr().lock(), "{} ", clean(question));
}

/// The next line that is typed, trimmed, or nothing once the input has ended.
pub fn typed_line() -> Option<String> {
    let mut line = Vec::new();
    let read = std::io::BufRead::read_until(&mut stdin().lock(), b'\n', &mut line).ok()?;
    (read > 0).then(|| String::from_utf8_lossy(&line).trim().to_owned())
}

/// Asks a yes-or-no question. Anything but a yes, and having no terminal, means no.
pub fn confirm(question: &str) -> anyhow::Result<bool> {
    if !has_terminal() || logs_remarks() {
        return Ok(false);
    }
    eprint!("{} [y/N] ", clean(question));
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

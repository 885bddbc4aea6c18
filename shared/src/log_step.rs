//! What a line of a mission's log tells of. A log is stored as plain lines, and a line's first sign says what it is.

/// One line of a log, as a person reads it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogStep {
    pub kind: LogStepKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogStepKind {
    Read,
    Searched,
    Changed,
    Ran,
    /// Any other tool, Tandem's own included.
    Used,
    /// A tool failed, or was refused.
    Failed,
    /// The model's own words.
    Said,
    /// A person's message went in.
    Told,
    /// A command that Tandem itself ran, such as `setup` or a check.
    Checked,
    /// What that command printed.
    Output,
    /// A line with no sign: Tandem's, or one that a `--command` printed.
    Remark,
}

impl LogStep {
    /// Before a tool's name and what it was used on.
    pub const CALL: &str = "→ ";
    pub const ERROR: &str = "✗ ";
    pub const WORDS: &str = "» ";
    pub const MESSAGE: &str = "← ";
    pub const COMMAND: &str = "$ ";
    pub const OUTPUT: &str = "│ ";

    /// The line as a remark: a sign at its start is indented, so that it stands for nothing.
    pub fn unsigned(line: &str) -> String {
        let indent = if Self::of(line).kind == LogStepKind::Remark { "" } else { " " };
        format!("{indent}{line}")
    }

    pub fn of(line: &str) -> Self {
        use LogStepKind::*;
        let signs = [
            (Self::CALL, Used),
            (Self::ERROR, Failed),
            (Self::WORDS, Said),
            (Self::MESSAGE, Told),
            (Self::COMMAND, Checked),
            (Self::OUTPUT, Output),
        ];
        let signed = signs.into_iter().find_map(|(sign, kind)| Some((kind, line.strip_prefix(sign)?)));
        let (kind, text) = match signed {
            Some((Used, call)) => tool_use(call),
            signed => signed.unwrap_or((Remark, line)),
        };
        Self { kind, text: text.to_owned() }
    }
}

impl LogStepKind {
    /// The word that stands before the step's text.
    pub fn label(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Searched => "searched",
            Self::Changed => "changed",
            Self::Ran => "ran",
            Self::Used => "called",
            Self::Failed => "failed",
            Self::Said => "said",
            Self::Told => "was told",
            Self::Checked => "Tandem ran",
            Self::Output | Self::Remark => "",
        }
    }
}

/// Each agent has its own names for the same few tools.
fn tool_use(call: &str) -> (LogStepKind, &str) {
    let Some((tool, subject)) = call.split_once(' ') else { return (LogStepKind::Used, call) };
    match tool.to_ascii_lowercase().replace('_', "").as_str() {
        "read" | "readfile" | "readmanyfiles" | "readmediafile" => (LogStepKind::Read, subject),
        "grep" | "glob" | "ls" | "search" | "searchfiles" | "searchfilecontent" | "grepsearch" | "listdirectory" => {
            (LogStepKind::Searched, subject)
        }
        "write" | "writefile" | "edit" | "editfile" | "multiedit" | "notebookedit" | "replace" | "strreplacefile"
        | "add" | "update" | "delete" => (LogStepKind::Changed, subject),
        "bash" | "shell" | "powershell" | "runshellcommand" => (LogStepKind::Ran, without_shell(subject)),
        _ => (LogStepKind::Used, call),
    }
}

/// Codex wraps every command: `/bin/bash -lc 'cargo test'`.
fn without_shell(command: &str) -> &str {
    let wrapped = command.split_once(" -lc ").filter(|(shell, _)| shell.ends_with("sh") && !shell.contains(' '));
    let Some((_, inner)) = wrapped else { return command };
    let unquoted = |quote: char| inner.strip_prefix(quote)?.strip_suffix(quote).filter(|rest| !rest.contains(quote));
    unquoted('\'').or_else(|| unquoted('"')).unwrap_or(inner)
}

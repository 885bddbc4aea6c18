//! Windows: a job object holds the family, and the system ends it when our handle closes, even if we are killed.

use std::io;
use std::path::Path;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

/// A child and every process that it starts. Dropping it ends them all.
pub struct Family {
    leader: Box<dyn ChildWrapper>,
}

impl Family {
    pub async fn spawn(command: Command) -> io::Result<Self> {
        Ok(Self { leader: CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()? })
    }

    pub fn pipes(&mut self) -> io::Result<(ChildStdin, ChildStdout, ChildStderr)> {
        match (self.leader.stdin().take(), self.leader.stdout().take(), self.leader.stderr().take()) {
            (Some(stdin), Some(stdout), Some(stderr)) => Ok((stdin, stdout, stderr)),
            _ => Err(io::Error::other("the child has no pipes")),
        }
    }

    /// Waits for the child itself, and not for what it left running.
    pub async fn wait(&mut self) -> io::Result<i32> {
        Ok(self.leader.inner_mut().wait().await?.code().unwrap_or(1))
    }

    pub async fn end_in_haste(self) {
        self.end().await;
    }

    pub async fn end(mut self) {
        self.leader.start_kill().ok();
        self.leader.wait().await.ok();
    }
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    // With /S, cmd drops the outer quotes and takes the rest as typed.
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

/// One word of a command line for the platform's shell. Forward slashes suit cmd, PowerShell and Git Bash alike.
pub fn shell_quote(word: &str) -> String {
    let word = word.replace('\\', "/");
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-:".contains(letter);
    if !word.is_empty() && word.chars().all(plain) { word } else { format!("\"{word}\"") }
}

/// npm installs programs as batch files, whose command line is one line of 8,191 characters at most.
pub fn fits_an_argument(text: &str) -> bool {
    text.len() < 4000 && !text.contains(['\0', '\r', '\n'])
}

/// A folder gets a junction, since a symbolic link needs Developer Mode.
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    if original.is_dir() {
        return junction::create(original, link);
    }
    std::fs::hard_link(original, link).or_else(|_| std::fs::copy(original, link).map(drop))
}

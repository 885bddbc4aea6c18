//! A repository that Tandem makes to show or to try something.

use std::path::{Path, PathBuf};

use local::Git;

/// Commits all that is in the folder, and gives its real path.
pub async fn make(folder: &Path, message: &str) -> anyhow::Result<PathBuf> {
    let git = Git::at(folder);
    git.run(&["init", "--quiet", "--initial-branch", "main"]).await?;
    // The person's own hooks and signing key have no part in a sample.
    let settings = [
        ("user.name", "Tandem demo"),
        ("user.email", "demo@example.invalid"),
        ("commit.gpgSign", "false"),
        ("core.hooksPath", "no-hooks"),
        ("core.autocrlf", "false"),
    ];
    for (key, value) in settings {
        git.run(&["config", key, value]).await?;
    }
    git.run(&["add", "--all", "--force"]).await?;
    git.run(&["commit", "--quiet", "--message", message]).await?;
    Ok(local::real_path(folder))
}

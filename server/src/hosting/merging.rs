//! Reading history, and merging without a working tree.

use local::{Git, GitError};

pub struct Logged {
    pub id: String,
    pub parents: Vec<String>,
    /// When it was committed, in seconds.
    pub time: i64,
    pub author: [String; 3],
    pub subject: String,
    pub message: String,
}

impl Logged {
    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }
}

/// The commits that `tip` has and none of `known` has, oldest first. Those of `known` that are not here are passed over.
pub async fn log(git: &Git, flags: &[&str], tip: &str, known: &[String]) -> Result<Vec<Logged>, GitError> {
    const FORMAT: &str = "--format=%H%n%P%n%ct%n%an%n%ae%n%aI%n%s%n%B";
    let fixed =
        ["log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--ignore-missing", "--encoding=UTF-8"];
    let revisions: String = known.iter().map(|commit| format!("^{commit}\n")).collect();
    let listed = git.feed(&[&fixed[..], flags, &[FORMAT, tip, "--stdin"]].concat(), revisions).await?;
    let read = |entry: &str| {
        let [id, parents, time, name, email, date, subject, message] = entry.splitn(8, '\n').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Logged {
            id: id.to_owned(),
            parents: parents.split_whitespace().map(String::from).collect(),
            time: time.parse().unwrap_or(0),
            author: [name, email, date].map(String::from),
            subject: subject.to_owned(),
            message: message.trim_end().to_owned(),
        })
    };
    Ok(listed.split('\0').filter_map(read).collect())
}

/// Those of these commits that no other of them contains.
pub async fn independent(git: &Git, commits: &[String]) -> Result<Vec<String>, GitError> {
    if commits.len() < 2 {
        return Ok(commits.to_vec());
    }
    let args: Vec<&str> =
        ["merge-base", "--independent"].into_iter().chain(commits.iter().map(String::as_str)).collect();
    Ok(git.run(&args).await?.lines().map(String::from).collect())
}

/// The newest of `commits` that `tip` contains.
pub async fn newest_within(git: &Git, commits: &[String], tip: &str) -> Result<Vec<String>, GitError> {
    let mut within = Vec::new();
    for commit in commits {
        if git.resolve(commit).await?.is_some() && git.is_ancestor(commit, tip).await? {
            within.push(commit.clone());
        }
    }
    independent(git, &within).await
}

/// What git makes of two commits by itself.
pub struct MergedTree {
    /// With markers where they conflict.
    pub tree: String,
    pub conflicts: Vec<String>,
}

pub async fn merge(git: &Git, ours: &str, theirs: &str) -> Result<MergedTree, GitError> {
    let args = [
        "merge-tree",
        "--write-tree",
        "-z",
        "--name-only",
        "--no-messages",
        "--allow-unrelated-histories",
        ours,
        theirs,
    ];
    // For `merge=union` and `binary`, which a repository without a working tree would not see.
    let output = git.clone().env("GIT_ATTR_SOURCE", ours).output(&args).await?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut fields = printed.split_terminator('\0').map(String::from);
    match (fields.next(), output.status.code()) {
        (Some(tree), Some(0 | 1)) => Ok(MergedTree { tree, conflicts: fields.collect() }),
        (_, code) => {
            let message = String::from_utf8_lossy(&output.stderr).trim().to_owned();
            Err(GitError::Failed { subcommand: args[0].to_owned(), code, message })
        }
    }
}

/// A commit of the server's own, which is never delivered as it is.
pub async fn stand_in(git: &Git, tree: &str, parents: &[&str], message: &str) -> Result<String, GitError> {
    let git = git.clone().config("user.name", "Tandem").config("user.email", "tandem@localhost");
    let args: Vec<&str> = ["commit-tree", tree].into_iter().chain(parents.iter().flat_map(|id| ["-p", id])).collect();
    git.feed(&args, format!("{message}\n")).await
}

//! A site whose repository follows a remote with a protected main, and goals that are ready to merge there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::site::{Ran, Site, task, until};

const PROTECT_MAIN: &str = r#"
while read -r old new name; do
  if [ "$name" = refs/heads/main ] && [ -z "$MAINTAINER" ] || [ -e reject-all ]; then
    echo "protected branch: $name" >&2
    exit 1
  fi
done"#;

/// A child writes it. Open here, the file could leak into another test's fork, and could then not be run.
pub fn script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut write = Command::new("/bin/sh");
    write.args(["-c", r#"cat > "$0" && chmod 755 "$0""#]).arg(path);
    Ran::of(&mut write, &format!("#!/bin/sh\n{body}\n")).ok();
}

/// Has a worker do every task that is ready. Each writes a file named for it.
pub fn work(site: &Site) {
    let command = r#"echo "$TANDEM_TASK was written by a worker" > "$TANDEM_TASK.txt""#;
    site.run(&["worker", "--command", command, "--until-idle"]).ok();
}

/// G-1, with TDM-1 and TDM-2 on its branch.
pub fn finish_goal(site: &Site) {
    site.approved(&[task("Table", json!({})), task("Page", json!({}))]);
    site.owner(&["run", "G-1", "--review", "none"]);
    work(site);
    assert_eq!([site.state("TDM-1"), site.state("TDM-2")], ["done", "done"]);
    await_branch(site);
}

/// G-1's branch follows the record a moment later, in the bare repository and then in the person's.
pub fn await_branch(site: &Site) {
    let head = site.owner(&["show", "G-1"])["branch"]["head"].clone();
    let shown = || site.git(&["for-each-ref", "--format=%(objectname)", "refs/remotes/tandem/G-1"]);
    until("the goal's branch is shown", || (head == shown()).then_some(()));
}

pub struct Remote {
    pub site: Site,
    pub bare: PathBuf,
}

impl Remote {
    pub fn delivering(route: &str) -> Self {
        Self::of(Site::new(), Site::serve, route)
    }

    pub fn of(site: Site, serve: fn(Site) -> Site, route: &str) -> Self {
        site.git(&["clone", "-q", "--bare", ".", "../origin.git"]);
        site.git(&["clone", "-q", "../origin.git", "../maintainer"]);
        site.git(&["remote", "add", "origin", "../origin.git"]);
        site.git(&["fetch", "-q"]);
        site.git(&["branch", "-q", "--set-upstream-to", "origin/main"]);
        let bare = site.root.join("origin.git");
        script(&bare.join("hooks/pre-receive"), PROTECT_MAIN);
        let site = serve(site);
        site.owner(&["config", "set", "delivery", route]);
        Self { site, bare }
    }

    /// Gives a remote the address of a repository on GitHub, which git takes for this folder.
    pub fn call(&self, remote: &str, name: &str, folder: &Path) {
        let address = format!("https://github.com/{name}.git");
        self.site.git(&["config", &format!("url.{}.insteadOf", folder.display()), &address]);
        self.site.git(&["config", &format!("remote.{remote}.url"), &address]);
    }

    /// Runs a script in the clone of the one person who may push to main, pushes, and gives main's new commit.
    pub fn maintain(&self, script: &str) -> String {
        let script = format!("git pull -q && ({script}) >&2 && git push -q origin main >&2 && git rev-parse main");
        let mut shell = self.site.program("sh");
        shell.args(["-c", &script]).current_dir(self.site.root.join("maintainer")).env("MAINTAINER", "1");
        crate::site::Ran::of(&mut shell, "").ok().trim().into()
    }

    pub fn add_upstream(&self, file: &str) -> String {
        self.maintain(&format!("echo upstream > {file} && git add . && git commit -qm 'Add {file}'"))
    }

    pub fn git(&self, args: &[&str]) -> String {
        self.site.git(&[&["--git-dir", self.bare.to_str().unwrap()], args].concat())
    }

    pub fn files(&self, branch: &str) -> String {
        self.git(&["ls-tree", "--name-only", branch]).replace('\n', " ")
    }
}

//! What each kind of process in a slot's folders may reach.

use std::path::{Path, PathBuf};

use local::process::Door;

use super::{Fixtures, Workspace};

impl Fixtures {
    /// For all that runs in a folder. Whatever runs where a model chooses the commands shares the agents' caches, so that those
    /// of checks hold only what checks have fetched.
    fn door_to(&self, folder: &Path, private: &Path) -> Door {
        let (mirror, checkout) = (&self.mirror, self.fittings.checkout.as_ref());
        let is_agents = folder.extension().is_none_or(|kind| kind == "evidence");
        let caches = mirror.folder().join("caches").join(if is_agents { "agents" } else { "checks" });
        let borrowed = [mirror.objects(), mirror.lfs_storage(), folder.with_added_extension("own").join("modules")];
        let cell = self.fittings.sandbox.as_ref().map(|sandbox| {
            let cell = sandbox.cell(folder, private).caching_in(caches);
            cell.hiding(checkout.map(|it| it.git.dir().to_owned())).reading(borrowed).reading(self.rule_files())
        });
        Door::new(mirror.folder(), self.variables()).confined_to(cell)
    }

    /// For all but agents, who alone may have an account's key.
    pub(super) fn keyless_door_to(&self, folder: &Path) -> Door {
        self.door_to(folder, &private_to(folder)).withholding(self.fittings.key_variables.clone())
    }

    /// Tandem's git for a folder. A filter may ask it about the repository, and cannot change that.
    pub(super) fn git_in(&self, folder: &Path, git: local::Git) -> local::Git {
        let door = self.keyless_door_to(folder).with(|cell| cell.reading([folder.with_added_extension("own")]));
        // The owner's own are in force here too, also where their checkout's settings leave them out.
        let owners = self.mirror.owners_settings().iter().filter(|(key, _)| {
            key.starts_with("merge.") || key.starts_with("filter.") && !key.starts_with("filter.lfs.")
        });
        door.git(git, &owners.cloned().chain(self.settings()).collect::<Vec<_>>())
    }

    fn rule_files(&self) -> Vec<PathBuf> {
        let names = ["core.excludesfile", "core.attributesfile"];
        let named = self.settings().into_iter().filter(|(key, _)| names.contains(&key.as_str()));
        let in_full = |path: String| match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => PathBuf::from(path),
        };
        named.map(|(_, path)| in_full(path)).filter(|path| path.is_absolute() && path.is_file()).collect()
    }
}

impl Workspace {
    /// What an agent is started through. A judge gets a new home, since agents also take instructions from there.
    pub fn agents_door(&self, judges: bool) -> Door {
        let private = if judges { self.private_to_judge() } else { private_to(self.agent.path()) };
        self.fixtures.door_to(self.agent.path(), &private).with(|cell| cell.reading([self.scratch()]))
    }

    pub(super) fn private_to_judge(&self) -> PathBuf {
        self.agent.path().with_added_extension("judge")
    }

    /// For a commit in the check folder, with the hooks in `hooks`.
    pub(super) fn hooks_door(&self, hooks: &Path) -> Door {
        // Husky's hooks, in `.husky/_`, start those in the folder above.
        let husky = hooks.parent().filter(|_| hooks.ends_with("_")).map(Path::to_owned);
        self.fixtures.keyless_door_to(self.checks.path()).with(|cell| cell.running([hooks.to_owned()]).reading(husky))
    }
}

/// Holds the home and the temporary folder of what runs in `folder`, and lasts as long as that does.
pub(super) fn private_to(folder: &Path) -> PathBuf {
    folder.with_added_extension("private")
}

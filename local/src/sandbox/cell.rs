//! What one confined process is given.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

use super::environment::{self, VariableFate};
use super::private_home::{PNPM_STORE, PrivateHome, dotfiles_in, make_folder};
use super::programs::{self, Programs};
use super::registries::{self, CARGO_SETTINGS, RegistryFile};
use super::rules::{PathAccess, Rules};
use super::{Backend, Sandbox, persons_home, seatbelt};
use crate::find_program;

/// The folder beside a private home, out of its processes' reach, with the dotfiles that it starts from.
const KEPT: &str = "dotfiles";

/// The sandbox, around one folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cell {
    pub(super) sandbox: Sandbox,
    folder: PathBuf,
    is_read_only: bool,
    /// Holds its home and its temporary folder.
    pub(super) private: PathBuf,
    pub(super) caches: Option<PathBuf>,
    hidden: Vec<PathBuf>,
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    /// Programs and folders of programs, beyond PATH.
    programs: Vec<PathBuf>,
    variables: Vec<String>,
}

/// What a process was kept from, by which its failure can be explained.
pub(crate) struct Enclosed {
    pub(super) rules: Rules,
    pub(super) withheld: Vec<String>,
    pub(super) home: PathBuf,
    pub(super) tandem_home: PathBuf,
}

impl Sandbox {
    /// Lets processes work in `folder`, one at a time, with a home and a temporary folder under `private`.
    pub fn cell(&self, folder: &Path, private: &Path) -> Cell {
        let (hidden, read, write, programs, variables) = Default::default();
        let (sandbox, folder, private) = (self.clone(), folder.to_owned(), private.to_owned());
        Cell { sandbox, folder, is_read_only: false, private, caches: None, hidden, read, write, programs, variables }
    }
}

impl Cell {
    /// Package managers keep what they fetch here, and share it with every cell that has the same.
    pub fn caching_in(self, caches: PathBuf) -> Self {
        Self { caches: Some(caches), ..self }
    }

    /// Hides these even where they are inside the system's folders.
    pub fn hiding(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.hidden.extend(paths);
        self
    }

    /// No mission may be able to put a link on the way to a path that is allowed, here or below.
    pub fn reading(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.read.extend(paths);
        self
    }

    pub fn writing(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.write.extend(paths);
        self
    }

    /// Programs, or folders of them, with all that they lead to.
    pub fn running(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.programs.extend(paths);
        self
    }

    /// The program that a command line of the computer's owner starts.
    pub fn running_line(self, line: &str) -> Self {
        self.running(programs::started_by(line))
    }

    /// Gives it these of the worker's variables, though they are credentials.
    pub fn passing(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.variables.extend(names);
        self
    }

    pub fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    /// Where a cell with this `private` folder keeps its temporary files.
    pub fn temporary_folder(private: &Path) -> PathBuf {
        private.join("tmp")
    }

    /// Has every later command find the dotfiles that the last one wrote in its home, as `setup` does with `npm config set`.
    pub fn keep_dotfiles(private: &Path) -> io::Result<()> {
        let (kept, copies) = (private.join(KEPT), registries::settings_in(&persons_home()));
        for (name, text) in dotfiles_in(&private.join("home")) {
            if !copies.iter().any(|copy| copy.name == name && copy.text == text) {
                fs::create_dir_all(&kept)?;
                fs::write(kept.join(name), text)?;
            }
        }
        Ok(())
    }

    /// Undoes [`Self::keep_dotfiles`].
    pub fn forget_dotfiles(private: &Path) -> io::Result<()> {
        let kept = private.join(KEPT);
        if kept.exists() { fs::remove_dir_all(kept) } else { Ok(()) }
    }

    /// What macOS would be told, on any system.
    pub fn seatbelt_profile(&self) -> String {
        seatbelt::profile(&self.rules(&self.programs(None), &[]))
    }

    /// The same command, confined. Variables that were set on it are given as they are.
    pub(crate) fn enclose(&self, bare: &Command) -> io::Result<(Command, Enclosed)> {
        let missing =
            || io::Error::new(io::ErrorKind::NotFound, format!("{} was not found", bare.get_program().display()));
        let program = find_program(bare.get_program()).ok_or_else(missing)?;
        let (private_home, temporary) = (self.private.join("home"), Self::temporary_folder(&self.private));
        [&private_home, &temporary].into_iter().try_for_each(|folder| make_folder(folder))?;
        self.caches.iter().try_for_each(fs::create_dir_all)?;

        let (programs, settings) = (self.programs(Some(&program)), registries::settings_in(&persons_home()));
        let rules = self.rules(&programs, &settings);
        let moves_target = settings.iter().any(|file| self.cargo_finds(file) && file.moves_target);
        // An owner who has opened their whole home folder expects it to be used.
        let home =
            if rules.reach(&persons_home()) == PathAccess::Write { persons_home() } else { private_home.clone() };
        if home == private_home {
            self.furnishings(&programs, settings).build(&home)?;
        }
        let (mut variables, withheld) = self.environment(bare, &rules);
        let places = [("HOME", &home), ("TMPDIR", &temporary), ("TMP", &temporary), ("TEMP", &temporary)];
        variables.extend(places.map(|(name, path)| (name.into(), path.into())));
        // The caches are another mount, where pnpm would rather make a store in the project and uv would complain.
        variables.entry("pnpm_config_store_dir".into()).or_insert_with(|| home.join(PNPM_STORE).into());
        variables.entry("UV_LINK_MODE".into()).or_insert_with(|| "copy".into());
        if moves_target {
            variables.entry("CARGO_TARGET_DIR".into()).or_insert_with(|| self.folder.join("target").into());
        }
        // Java asks the system for the home folder, and not `HOME`. Maven splits its options at spaces.
        variables.entry("GRADLE_USER_HOME".into()).or_insert_with(|| home.join(".gradle").into());
        if let Some(home) = home.to_str().filter(|home| !home.contains(char::is_whitespace)) {
            variables.entry("MAVEN_OPTS".into()).or_default().push(format!(" -Duser.home={home}"));
        }

        let folder = std::path::absolute(bare.get_current_dir().unwrap_or(".".as_ref()))?;
        let mut command = self.sandbox.backend.command(&rules, &program, &folder)?;
        command.args(bare.get_args()).current_dir(folder).env_clear().envs(variables);
        Ok((command, Enclosed { rules, withheld, home, tandem_home: self.sandbox.tandem_home.clone() }))
    }

    fn programs(&self, started: Option<&Path>) -> Programs {
        let mut programs = Programs::of_this_computer();
        for path in self.programs.iter().map(PathBuf::as_path).chain(started) {
            if path.is_dir() { programs.add_folder(path) } else { programs.add_program(path) }
        }
        programs
    }

    fn rules(&self, programs: &Programs, settings: &[RegistryFile]) -> Rules {
        let (mut rules, owners) = (Rules::system(), &self.sandbox.settings);
        [persons_home(), self.sandbox.tandem_home.clone()].iter().chain(&self.hidden).for_each(|path| rules.hide(path));
        self.sandbox.secret_files.iter().for_each(|path| rules.hide(path));
        programs.paths.iter().for_each(|path| rules.offer(path));
        settings.iter().filter(|file| self.cargo_finds(file)).for_each(|file| rules.offer(&file.source));
        rules.allow(&self.folder, if self.is_read_only { PathAccess::Read } else { PathAccess::Write });
        self.read.iter().chain(&owners.read).for_each(|path| rules.allow(path, PathAccess::Read));
        let own = [self.private.join("home"), Self::temporary_folder(&self.private)];
        let written = own.iter().chain(&self.caches).chain(&self.write).chain(&owners.write);
        written.for_each(|path| rules.allow(path, PathAccess::Write));
        rules
    }

    /// Cargo looks in every folder above its own, and stops at a file that it can see and not read.
    fn cargo_finds(&self, file: &RegistryFile) -> bool {
        let is_above = file.source.ancestors().nth(2).is_some_and(|above| self.folder.starts_with(above));
        file.name == CARGO_SETTINGS
            && file.is_harmless
            && is_above
            && !matches!(self.sandbox.backend, Backend::Bubblewrap(_))
    }

    fn furnishings(&self, programs: &Programs, settings: Vec<RegistryFile>) -> PrivateHome {
        let (mut home, real, owners) = (PrivateHome::default(), persons_home(), &self.sandbox.settings);
        let link = |home: &mut PrivateHome, paths: &mut dyn Iterator<Item = &PathBuf>| {
            let mut paths: Vec<_> =
                paths.filter(|it| it.exists() && !it.starts_with(&self.sandbox.tandem_home)).collect();
            paths.sort();
            for path in paths {
                path.strip_prefix(&real).into_iter().for_each(|name| home.link(name, path.clone()));
            }
        };
        link(&mut home, &mut owners.write.iter().chain(&owners.read));
        self.caches.iter().for_each(|caches| home.link_caches(caches));
        for (name, text) in dotfiles_in(&self.private.join(KEPT)) {
            home.file(&name, text);
        }
        for file in settings.into_iter().filter(|file| !self.cargo_finds(file)) {
            home.file(file.name, file.text);
        }
        home.file(".config/pnpm/rc", format!("store-dir=~/{PNPM_STORE}\n"));
        link(&mut home, &mut programs.paths.iter().chain(&self.read).chain(&self.write));
        home
    }

    /// The variables that it is given, and the names of the credentials that it is not.
    fn environment(&self, bare: &Command, rules: &Rules) -> (BTreeMap<OsString, OsString>, Vec<String>) {
        let (mut given, mut withheld) = (BTreeMap::new(), Vec::new());
        for (name, value) in env::vars_os().filter(|(name, _)| bare.get_envs().all(|(set, _)| set != name)) {
            let text = name.to_string_lossy().into_owned();
            let is_allowed = self.variables.contains(&text) || self.sandbox.settings.env.contains(&text);
            match if is_allowed { VariableFate::Given } else { environment::fate(&text, &value, rules) } {
                VariableFate::Given => drop(given.insert(name, value)),
                VariableFate::Withheld => withheld.push(text),
                VariableFate::Dropped => {}
            }
        }
        given.extend(bare.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))));
        given.retain(|name, _| !environment::is_tandems(&name.to_string_lossy()));
        (given, withheld)
    }
}

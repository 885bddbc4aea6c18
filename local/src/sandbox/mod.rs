//! Confines what a worker starts, with what the system has.
//!
//! A [`Cell`] says what one process may touch. That comes to a set of [`rules`], which one of three back ends enforces,
//! and to an [`environment`] whose `HOME` is a [`private_home`] with links to the toolchains and the caches.

mod bubblewrap;
mod cell;
mod environment;
mod filter;
#[cfg(target_os = "linux")]
mod landlock;
mod loan;
mod private_home;
mod probe;
mod programs;
mod refusal;
mod registries;
mod rules;
mod seatbelt;

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use shared::Confinement;

pub use self::cell::Cell;
pub(crate) use self::cell::Enclosed;
pub(crate) use self::environment::names_a_credential;
pub use self::filter::{FILTER_COMMAND, run_filter};
pub use self::loan::Loan;
pub(crate) use self::loan::json_in;
pub use self::probe::Protection;
pub use self::refusal::tells_of_refusal;
use self::rules::Rules;
use crate::config::SandboxSettings;
use crate::{Config, Failure, Home, find_program, terminal};

/// How to do without a sandbox.
pub const OFF_SWITCH: &str = "`enabled = false` under [sandbox] in config.toml, or TANDEM_SANDBOX=off";

/// A back end that works on this computer, and what its owner allows beyond the defaults.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sandbox {
    backend: Backend,
    settings: SandboxSettings,
    tandem_home: PathBuf,
    #[serde(default)]
    secret_files: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Backend {
    Bubblewrap(PathBuf),
    Landlock,
    Seatbelt,
}

#[derive(Debug, thiserror::Error)]
#[error("This computer has no sandbox: {0}.")]
pub struct NoSandbox(String);

impl Sandbox {
    /// The best back end that really starts a process here, or nothing if the owner has turned the sandbox off.
    pub fn find(home: &Home, settings: &SandboxSettings) -> Result<Option<Self>, NoSandbox> {
        if !settings.enabled {
            return Ok(None);
        }
        let bubblewrap = || find_program("bwrap").map(Backend::Bubblewrap).ok_or("bubblewrap is not installed");
        let candidates = match std::env::consts::OS {
            "linux" => vec![bubblewrap(), Ok(Backend::Landlock)],
            "macos" => vec![Ok(Backend::Seatbelt)],
            _ => vec![Err("Tandem has one only for Linux and macOS")],
        };
        let mut reasons = Vec::new();
        for candidate in candidates {
            match candidate.map_err(String::from).and_then(Backend::tried) {
                Ok(backend) => {
                    let (settings, secret_files) = (settings.clone(), Config::secret_files(home));
                    return Ok(Some(Self { backend, settings, tandem_home: home.path().into(), secret_files }));
                }
                Err(reason) => reasons.push(reason),
            }
        }
        Err(NoSandbox(reasons.join(", and ")))
    }

    /// The same, but where there is none the owner must agree. Their yes is kept in config.toml.
    pub fn find_or_ask(home: &Home, settings: &SandboxSettings) -> anyhow::Result<Option<Self>> {
        let lack = match Self::find(home, settings) {
            Ok(sandbox) => return Ok(sandbox),
            Err(lack) => lack,
        };
        let risk = "Without one, agents and checks can read and change all that you can, your keys included.";
        if !terminal::confirm(&format!("{lack}\n{risk}\nRun missions without a sandbox from now on?"))? {
            let install = if cfg!(target_os = "linux") { "install bubblewrap, or " } else { "" };
            return Err(Failure::new(format!("{lack} {risk}"))
                .hint(format!("{install}accept that with {OFF_SWITCH}."))
                .into());
        }
        Config::turn_sandbox_off(home).map(|()| None)
    }

    pub fn confinement(&self) -> Confinement {
        self.backend.confinement()
    }
}

impl Backend {
    fn confinement(&self) -> Confinement {
        match self {
            Self::Bubblewrap(_) => Confinement::Bubblewrap,
            Self::Landlock => Confinement::Landlock,
            Self::Seatbelt => Confinement::Seatbelt,
        }
    }

    /// Being installed is not enough: AppArmor and containers bar these in many ways.
    fn tried(self) -> Result<Self, String> {
        let root = Path::new("/");
        let command = self.command(&Rules::system(), "/bin/sh".as_ref(), root);
        let why = match command.and_then(|mut it| it.args(["-c", ":"]).current_dir(root).stdin(Stdio::null()).output())
        {
            Ok(output) if output.status.success() => return Ok(self),
            Ok(output) => terminal::one_line(&String::from_utf8_lossy(&output.stderr)),
            Err(error) => error.to_string(),
        };
        Err(format!("{} does not work ({why})", self.confinement()))
    }

    /// Starts `program` under these rules. Its arguments follow.
    fn command(&self, rules: &Rules, program: &Path, folder: &Path) -> io::Result<Command> {
        match self {
            Self::Bubblewrap(bwrap) => bubblewrap::command(bwrap, rules, program, folder),
            #[cfg(target_os = "linux")]
            Self::Landlock => landlock::command(rules, program),
            #[cfg(not(target_os = "linux"))]
            Self::Landlock => Err(io::ErrorKind::Unsupported.into()),
            Self::Seatbelt => Ok(seatbelt::command(rules, program)),
        }
    }
}

fn persons_home() -> PathBuf {
    std::env::home_dir().filter(|home| home.is_absolute()).unwrap_or_else(|| "/".into())
}

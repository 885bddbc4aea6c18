//! The `[sandbox]` table: what this computer's owner lets missions reach, beyond the defaults.

use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::reader::Section;

const PATHS: &str = "a list of paths that start with / or ~, like [\"~/data\"]";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SandboxSettings {
    pub enabled: bool,
    pub read: Vec<PathBuf>,
    /// To read and write.
    pub write: Vec<PathBuf>,
    /// Variables that are passed on, though they look like credentials.
    pub env: Vec<String>,
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self { enabled: true, read: Vec::new(), write: Vec::new(), env: Vec::new() }
    }
}

impl SandboxSettings {
    pub(super) fn read(table: &mut Section) -> Self {
        let mut paths = |key| {
            let are_whole = |paths: &Vec<PathBuf>| paths.iter().all(|path| in_full(path).is_absolute());
            table.get_if(key, PATHS, are_whole).unwrap_or_default().iter().map(|path| in_full(path)).collect()
        };
        let are_names = |names: &Vec<String>| names.iter().all(|name| !name.is_empty() && !name.contains(['=', ' ']));
        Self {
            read: paths("read"),
            write: paths("write"),
            enabled: table.get("enabled", "true or false").unwrap_or(true),
            env: table.get_if("env", "a list of variables' names, like [\"NPM_TOKEN\"]", are_names).unwrap_or_default(),
        }
    }

    /// The worker's environment comes before the file.
    pub(super) fn apply_environment(&mut self) -> anyhow::Result<()> {
        match env::var("TANDEM_SANDBOX").unwrap_or_default().trim() {
            "" => {}
            "on" => self.enabled = true,
            "off" => self.enabled = false,
            _ => anyhow::bail!("TANDEM_SANDBOX must be `on` or `off`."),
        }
        let listed = env::var_os("TANDEM_SANDBOX_WRITE").unwrap_or_default();
        for path in env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty()).map(|path| in_full(&path)) {
            anyhow::ensure!(path.is_absolute(), "Each path in TANDEM_SANDBOX_WRITE must start with / or ~.");
            self.write.push(path);
        }
        Ok(())
    }
}

pub(super) fn in_full(path: &Path) -> PathBuf {
    let under_home = path.strip_prefix("~").ok().zip(env::home_dir());
    under_home.map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest))
}

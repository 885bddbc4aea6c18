//! What a run's result rests on, as a digest that may go on the record.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use shared::RunBasis;

use super::{RunRoom, Workspace, furnish};

/// A command that names one of these is another command in each mission.
const MISSION_VARIABLES: [&str; 3] = ["TANDEM_TASK", "TANDEM_GOAL", "TANDEM_ROLE"];

impl Workspace {
    pub async fn basis(&self, room: RunRoom, commit: &str, command: &str) -> Result<RunBasis> {
        let (fittings, variables) = (&self.fixtures.fittings, self.fixtures.variables());
        let key = own_key(self.mirror().folder())?;
        let (tree, copies) = tokio::try_join!(self.mirror().tree_of(commit), self.copies_under(key.clone()))?;
        let setup = fittings.setup.as_deref().unwrap_or_default();
        let is_named = |(name, _): &&(String, String)| {
            MISSION_VARIABLES.contains(&name.as_str()) && (command.contains(name) || setup.contains(name))
        };
        let named: Vec<_> = variables.iter().filter(is_named).collect();
        let platform = (std::env::consts::OS, std::env::consts::ARCH, fittings.sandbox.is_some());
        let digest = Sha256::digest(serde_json::to_vec(&(tree, command, named, setup, copies, platform))?);
        let place = key.chain_update(std::env::var_os("PATH").unwrap_or_default().as_encoded_bytes()).finalize();
        Ok(RunBasis {
            digest: hex::encode(digest),
            place: hex::encode(&place.into_bytes()[..8]),
            cold: room == RunRoom::Cold,
        })
    }

    /// The basis from before a run, unless a `copy` file has changed since, so that nobody knows which the run saw.
    pub async fn confirm(&self, basis: RunBasis, room: RunRoom, commit: &str, command: &str) -> Option<Box<RunBasis>> {
        let copies_nothing = self.fixtures.fittings.copy.is_empty();
        let holds = copies_nothing || self.basis(room, commit, command).await.is_ok_and(|now| now == basis);
        holds.then(|| basis.into())
    }

    /// The `copy` files, if there are any. A plain hash would let whoever reads the record test guesses at a secret.
    async fn copies_under(&self, mut key: Hmac<Sha256>) -> Result<Option<String>> {
        let fittings = &self.fixtures.fittings;
        let Some(checkout) = fittings.checkout.as_ref().filter(|_| !fittings.copy.is_empty()) else { return Ok(None) };
        let files = furnish::matching(&checkout.git, &fittings.copy).await?;
        let root: PathBuf = checkout.git.dir().to_owned();
        let hash = move || -> Result<Option<String>> {
            for file in &files {
                let content = content_of(&root.join(file)).with_context(|| format!("Cannot read {file}"))?;
                key.update(&serde_json::to_vec(&(file, content))?);
            }
            Ok((!files.is_empty()).then(|| hex::encode(key.finalize().into_bytes())))
        };
        tokio::task::spawn_blocking(hash).await?
    }
}

/// With its permissions, which a copy keeps.
fn content_of(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let mut hash = Sha256::new().chain_update(format!("{:?}", file.metadata()?.permissions()));
    let mut reader = BufReader::with_capacity(1 << 16, file);
    while let read @ 1.. = reader.fill_buf()?.len() {
        hash.update(reader.buffer());
        reader.consume(read);
    }
    Ok(hex::encode(hash.finalize()))
}

/// Shared by this home's workers on one canvas. It never leaves the computer, and losing it costs only a rerun.
fn own_key(canvas_folder: &Path) -> Result<Hmac<Sha256>> {
    let path = canvas_folder.join("basis.key");
    if !path.exists() {
        let mut draft = tempfile::NamedTempFile::new_in(canvas_folder)?;
        draft.write_all(&local::random::<32>())?;
        draft.as_file().sync_all()?;
        // Another slot may have been quicker.
        draft.persist_noclobber(&path).ok();
    }
    let key = fs::read(&path).with_context(|| format!("Cannot read {}", path.display()))?;
    Ok(Hmac::new_from_slice(&key)?)
}

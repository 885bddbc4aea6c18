//! The folder that holds all of one user's Tandem state.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use shared::api::ServerInfo;

const LOCK: &str = "server.lock";
/// Whoever holds the shared lock for longer has been suspended.
const LOOK_TIME_MAX: Duration = Duration::from_secs(60);
const SERVER_INFO: &str = "server.json";
const POSTGRES_NOTE: &str = "postgres.txt";

/// `TANDEM_HOME`, or else `~/.tandem`.
#[derive(Debug, Clone, PartialEq)]
pub struct Home(PathBuf);

/// The credentials that a home's own files hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HomeToken {
    Owner,
    Agent,
    Worker,
}

impl HomeToken {
    pub const ALL: [Self; 3] = [Self::Owner, Self::Agent, Self::Worker];

    /// The credential's id, and the stem of its file's name.
    pub fn id(self) -> &'static str {
        match self {
            Self::Owner => "owner",
            Self::Agent => "agent",
            Self::Worker => "worker",
        }
    }
}

impl Home {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn from_env() -> io::Result<Self> {
        let chosen = std::env::var_os("TANDEM_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = chosen.or_else(|| Some(std::env::home_dir()?.join(".tandem")));
        let path = path.ok_or_else(|| io::Error::other("you have no home folder; set TANDEM_HOME"))?;
        Ok(Self(std::path::absolute(path)?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    pub fn database(&self) -> PathBuf {
        self.join("tandem.db")
    }

    /// Names the PostgreSQL database that this home's server last used, without its password.
    pub fn postgres_note(&self) -> PathBuf {
        self.join(POSTGRES_NOTE)
    }

    /// Whether it has a record, here or in PostgreSQL.
    pub fn has_record(&self) -> bool {
        self.database().exists() || self.postgres_note().exists()
    }

    pub fn token_file(&self, which: HomeToken) -> PathBuf {
        self.join(format!("{}.token", which.id()))
    }

    /// The token, once a server has run here.
    pub fn token(&self, which: HomeToken) -> io::Result<String> {
        Ok(fs::read_to_string(self.token_file(which))?.trim().to_owned())
    }

    /// What `server.json` says. A server that was killed leaves it behind.
    pub fn server_info(&self) -> Option<ServerInfo> {
        serde_json::from_slice(&fs::read(self.join(SERVER_INFO)).ok()?).ok()
    }

    /// Makes the folder if it is missing, and closes it to everyone but its owner.
    pub fn create(&self) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        #[cfg(unix)]
        fs::set_permissions(&self.0, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        Ok(())
    }

    /// Whether only its owner can read it, as far as the system has such a notion.
    pub fn is_private(&self) -> bool {
        #[cfg(unix)]
        if let Ok(folder) = fs::metadata(&self.0) {
            return std::os::unix::fs::PermissionsExt::mode(&folder.permissions()) & 0o077 == 0;
        }
        true
    }

    /// Replaces a file whole or not at all. Only the owner can read it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
        replace_file(&self.join(name), |file| file.write_all(contents.as_ref()))
    }

    /// The lock that a server holds for as long as it runs, or nothing if one does. The system frees it on a crash.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        let file = private_file().read(true).open(self.join(LOCK))?;
        let began = Instant::now();
        // Only a server refuses a shared lock. Callers of `is_locked` hold one for a moment, and are waited for.
        while began.elapsed() < LOOK_TIME_MAX && was_free(file.try_lock_shared())? {
            // Once the lock is taken, a killed server's address would pass for the new one's and be sent tokens.
            self.forget_server();
            file.unlock()?;
            if was_free(file.try_lock())? {
                return Ok(Some(file));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(None)
    }

    /// Whether a server runs, is on its way up or is on its way down.
    pub fn is_locked(&self) -> bool {
        File::open(self.join(LOCK)).is_ok_and(|lock| matches!(was_free(lock.try_lock_shared()), Ok(false)))
    }

    /// The server, if one accepts requests. Its lock decides that, since a killed one's port may be another program's.
    pub fn running_server(&self) -> Option<ServerInfo> {
        self.is_locked().then(|| self.server_info())?
    }

    pub fn sight_server(&self) -> Option<ServerSighting> {
        let info = self.join(SERVER_INFO);
        Some(ServerSighting { announced_at: modified(&info)?, info, lock: File::open(self.join(LOCK)).ok()? })
    }

    pub fn announce_server(&self, server: &ServerInfo) -> io::Result<()> {
        self.write(SERVER_INFO, serde_json::to_vec(server)?)
    }

    pub fn forget_server(&self) {
        let _ = fs::remove_file(self.join(SERVER_INFO));
    }

    /// Reads a token, and makes one where the file is missing or empty.
    pub fn ensure_token(&self, which: HomeToken) -> io::Result<String> {
        match self.token(which) {
            Ok(token) if !token.is_empty() => Ok(token),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => {
                let token = crate::new_token();
                self.write(format!("{}.token", which.id()), format!("{token}\n"))?;
                Ok(token)
            }
        }
    }
}

/// Tells, more cheaply than [`Home::running_server`], whether the server that ran then still does.
pub struct ServerSighting {
    lock: File,
    info: PathBuf,
    announced_at: SystemTime,
}

impl ServerSighting {
    pub fn still_runs(&self) -> bool {
        match was_free(self.lock.try_lock_shared()) {
            Ok(false) => modified(&self.info) == Some(self.announced_at),
            _ => {
                let _ = self.lock.unlock();
                false
            }
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

fn was_free(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Opens for writing, and creates the file for its owner alone.
pub fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Writes a file whole or not at all. It is its owner's alone, unless `fill` says otherwise.
pub fn replace_file(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    fill(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

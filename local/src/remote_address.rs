//! The address of a git remote, in a form that is safe to keep, to show and to hand to git.

use std::fmt;
use std::path::Path;

use shared::{Refusal, limits};
use url::Url;

const BYTES_MAX: usize = 2_048;

/// It holds no password or token, and git reads it as neither an option nor a helper program.
#[derive(Debug, Clone, PartialEq)]
pub struct RemoteAddress {
    text: String,
    /// The same for each way to reach one repository.
    place: String,
}

impl RemoteAddress {
    /// Drops the credentials that `text` has. A refusal never quotes it.
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let text = text.trim();
        limits::fits("remote", text, BYTES_MAX)?;
        let address = match text.split_once(':') {
            _ if text.contains(char::is_control) => None,
            _ if Path::new(text).is_absolute() => Some(Self::of_folder(text)),
            Some((_, rest)) if rest.starts_with("//") => Url::parse(text).ok().and_then(Self::of_url),
            Some((login, path)) if !path.starts_with([':', '-']) => {
                let (user, host) = login.split_once('@').unwrap_or(("git", login));
                Self::on_host(text.to_owned(), user, host, path)
            }
            _ => None,
        };
        address.ok_or_else(|| {
            Refusal::invalid(
                "That is not a remote's address. Give one such as https://HOST/team/app.git or git@HOST:team/app.git, or \
                 the absolute path of a bare repository on the host.",
            )
        })
    }

    fn of_folder(path: &str) -> Self {
        Self { text: path.to_owned(), place: path.trim_end_matches('/').to_owned() }
    }

    fn of_url(mut url: Url) -> Option<Self> {
        match url.scheme() {
            _ if url.query().is_some() || url.fragment().is_some() => return None,
            "file" => {
                return url
                    .to_file_path()
                    .ok()?
                    .to_str()
                    .filter(|it| !it.contains(char::is_control))
                    .map(Self::of_folder);
            }
            // A token often stands in place of the name.
            "https" | "http" | "git" => url.set_username("").ok()?,
            "ssh" => {}
            _ => return None,
        }
        url.set_password(None).ok()?;
        let user = Some(url.username()).filter(|user| !user.is_empty()).unwrap_or("git");
        let host = url.host_str()?.trim_matches(['[', ']']).replace(':', ".");
        Self::on_host(url.to_string(), user, &host, url.path())
    }

    fn on_host(text: String, user: &str, host: &str, path: &str) -> Option<Self> {
        let is_name = |name: &str| {
            !name.is_empty()
                && !name.starts_with('-')
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        };
        let path = path.trim_matches('/');
        // An `@` there is the end of a password that has a `/` or a `:` in it.
        let is_sound = is_name(user) && is_name(host) && !path.is_empty() && !path.contains('@');
        let place = format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)).to_lowercase();
        is_sound.then_some(Self { text, place })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether another address leads to this repository too, as by SSH in place of HTTPS.
    pub fn is(&self, other: &str) -> bool {
        Self::parse(other).is_ok_and(|other| other.place == self.place)
    }

    /// What `git clone` would call its folder.
    pub fn name(&self) -> &str {
        let path = self.text.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        path.rsplit(['/', '\\', ':']).next().unwrap_or(path)
    }
}

impl fmt::Display for RemoteAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Git's words about a remote, less the credentials that `insteadOf` may have put in its address.
pub fn without_logins(said: &str) -> String {
    let mut pieces = said.split("://");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| {
        let host_end = piece.find(|letter: char| letter == '/' || letter.is_whitespace()).unwrap_or(piece.len());
        &piece[piece[..host_end].rfind('@').map_or(0, |at| at + 1)..]
    });
    [first].into_iter().chain(rest).collect::<Vec<_>>().join("://")
}

//! The real `gh`, with a made-up token, against a stand-in for GitHub.

mod forks;
mod issues;
mod mock;
mod tracker;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use self::mock::Mock;
use crate::remote::Remote;
use crate::site::Site;

/// A site whose `origin` is shop/web on the stand-in, and which delivers by pull request.
fn on_github(serve: fn(Site) -> Site) -> (Remote, Mock) {
    let mock = Mock::start();
    // The socket is all that gh may reach. Should it overlook that, its proxy leads nowhere either.
    let site = Site::new().with("HTTPS_PROXY", &mock.dead_end()).with("GH_TELEMETRY", "false");
    let cache =
        std::env::var_os("XDG_CACHE_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cache"), PathBuf::from);
    match cache.join("tandem/gh/bin/gh") {
        installed if installed.exists() => symlink(installed, site.root.join("bin/gh")).unwrap(),
        _ => site.allow("gh"),
    }
    fs::create_dir_all(site.root.join(".config/gh")).unwrap();
    let settings = format!("version: \"1\"\nhttp_unix_socket: {}\n", mock.socket().display());
    fs::write(site.root.join(".config/gh/config.yml"), settings).unwrap();
    sign_in(&site);
    let remote = Remote::of(site, serve, "pull_request");
    remote.call("origin", "shop/web", &remote.bare);
    (remote, mock)
}

fn sign_in(site: &Site) {
    let login = format!("github.com:\n  user: robin\n  oauth_token: {}\n", mock::TOKEN);
    fs::write(site.root.join(".config/gh/hosts.yml"), login).unwrap();
}

//! The sandbox around one process. The command line's tests take it through whole missions.

use std::fs;
use std::path::PathBuf;

use tandem_local::config::SandboxSettings;
use tandem_local::sandbox::{Cell, Loan, Sandbox};
use tandem_local::{Config, Home};
use tempfile::TempDir;

fn cell(settings: impl FnOnce(&PathBuf) -> SandboxSettings) -> (TempDir, PathBuf, Cell) {
    let scene = TempDir::new().unwrap();
    let root = scene.path().canonicalize().unwrap();
    let folder = root.join("state/work/\"0\"");
    fs::create_dir_all(&folder).unwrap();
    let sandbox = Sandbox::find(&Home::at(root.join("state")), &settings(&root)).unwrap().unwrap();
    (scene, root.clone(), sandbox.cell(&folder, &root.join("private")))
}

#[test]
fn seatbelts_profile_denies_by_default_and_puts_inner_rules_last() {
    let (_scene, root, cell) = cell(|root| SandboxSettings { read: vec![root.clone()], ..SandboxSettings::default() });
    let profile = cell.seatbelt_profile().replace(root.to_str().unwrap(), "/ROOT");
    assert!(profile.starts_with("(version 1)\n(deny default)\n"));
    let sockets = "network-bind network-inbound network-outbound";
    assert_eq!(
        profile.lines().filter(|line| line.contains("/ROOT")).collect::<Vec<_>>(),
        [
            r#"(allow file-read* file-map-executable (subpath "/ROOT"))"#,
            &format!(r#"(deny file-read* file-map-executable file-write* {sockets} (subpath "/ROOT/state"))"#),
            r#"(allow file-read-metadata (subpath "/ROOT/state"))"#,
            &format!(
                r#"(allow file-read* file-map-executable file-write* {sockets} (subpath "/ROOT/state/work/\"0\""))"#
            ),
            r#"(deny file-write-unlink (literal "/ROOT/state/work/\"0\""))"#,
        ]
    );
    assert_eq!(profile.matches('(').count(), profile.matches(')').count());
}

#[test]
fn what_opens_the_database_is_hidden_in_a_folder_that_may_be_read() {
    let (_scene, _, cell) = cell(|root| {
        let (key, config) = (root.join("client.key"), root.join("host.toml"));
        fs::write(&key, "made-up").unwrap();
        fs::write(&config, format!("database = 'postgres://localhost/tandem?sslkey={}'", key.display())).unwrap();
        std::os::unix::fs::symlink(&config, root.join("state/config.toml")).unwrap();
        SandboxSettings { read: vec![root.clone()], ..SandboxSettings::default() }
    });
    let profile = cell.seatbelt_profile();
    for name in ["client.key", "host.toml"] {
        assert!(profile.lines().any(|line| line.starts_with("(deny file-read*") && line.contains(name)), "{profile}");
    }
}

#[test]
fn a_loan_follows_whoever_refreshed_it_and_never_a_link() {
    let scene = TempDir::new().unwrap();
    let [original, copy, other] = ["original", "copy", "other"].map(|name| scene.path().join(name));
    let after = |change: &dyn Fn()| {
        fs::write(&original, r#"{"n":1}"#).unwrap();
        let loan = Loan::new(&original, copy.clone()).unwrap();
        change();
        drop(loan);
        [&original, &copy].map(|file| fs::read_to_string(file).unwrap_or_default())
    };
    let write = |file: &PathBuf, text| fs::write(file, text).unwrap();
    assert_eq!(after(&|| write(&copy, r#"{"n":2}"#)), [r#"{"n":2}"#; 2]);
    assert_eq!(after(&|| write(&original, r#"{"n":3}"#)), [r#"{"n":3}"#; 2]);
    assert_eq!(after(&|| write(&copy, r#"{"n":"#))[0], r#"{"n":1}"#);
    let signed_out = || {
        fs::remove_file(&original).unwrap();
        write(&copy, r#"{"n":2}"#);
    };
    assert_eq!(after(&signed_out)[0], "");
    let linked = || {
        write(&other, r#"{"secret":1}"#);
        fs::remove_file(&copy).unwrap();
        std::os::unix::fs::symlink(&other, &copy).unwrap();
    };
    assert_eq!(after(&linked)[0], r#"{"n":1}"#);
}

#[test]
fn a_relative_path_or_a_value_in_the_settings_is_refused() {
    let error = Config::parse("[sandbox]\nread = ['data']\nenv = ['KEY=made-up']").unwrap_err().to_string();
    assert!(error.contains("`read` must be a list of paths") && error.contains("`env` must be"), "{error}");
    assert!(!error.contains("made-up"));
}

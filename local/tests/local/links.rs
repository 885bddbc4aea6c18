//! How a login is lent to a run's home. On Windows a folder's link is a junction.

use std::fs;

use tandem_local::process::link;

#[test]
fn a_linked_folder_takes_a_refreshed_login_to_its_owner_and_outlasts_the_run() {
    let root = tempfile::tempdir().unwrap();
    let (owners, run) = (root.path().join("the owner/credentials"), root.path().join("run"));
    fs::create_dir_all(&owners).unwrap();
    fs::create_dir(&run).unwrap();
    fs::write(owners.join("login.json"), "old").unwrap();
    let lent = run.join("credentials");
    link(&owners, &lent).unwrap();

    // Replaced, and not rewritten, which a link to the file alone would not survive.
    fs::write(lent.join("login.tmp"), "refreshed").unwrap();
    fs::rename(lent.join("login.tmp"), lent.join("login.json")).unwrap();
    fs::remove_dir_all(&run).unwrap();
    assert_eq!(fs::read_to_string(owners.join("login.json")).unwrap(), "refreshed");
}

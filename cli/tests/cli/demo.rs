//! `tandem demo`.

use std::fs;

use serde_json::{Value, json};

use crate::site::{Site, until};

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[test]
fn the_demo_takes_a_goal_to_its_proofs_with_nothing_of_the_persons_and_leaves_them_the_decisions() {
    let site = Site::new().serve();
    let own =
        "[worker]\nmodels = ['mine']\n[[accounts]]\nagent = 'command'\nmodel = 'mine'\ncommand = 'touch ~/spent'\n";
    fs::write(site.home.join("config.toml"), own).unwrap();
    site.git(&["config", "--global", "commit.gpgSign", "true"]);

    let ran = site.run(&["demo", "--pace", "0", "--json"]);
    assert!(ran.stderr.contains("fails without the work and passes with it"), "{ran:#?}");
    assert!(!ran.stderr.contains('\\'), "Markdown's escapes are not for a terminal: {ran:#?}");
    let sample = ran.json();
    let ask = |args: &[&str]| site.owner(&[args, &["--canvas", sample["code"].as_str().unwrap()]].concat());
    let closeout = ask(&["closeout", "G-1"]);
    assert_eq!(each(&closeout["conditions"], "standing"), ["proven", "proven", "proven", "proven", "reviewed"]);
    assert!(closeout.to_string().contains("A voucher worth more than the cart"), "{closeout:#}");
    let inbox = ask(&["inbox"]);
    let mut asks = each(&inbox, "kind");
    asks.sort_unstable();
    assert_eq!(asks, ["merge", "plan"]);

    ask(&["merge", "G-1"]);
    assert_eq!(ask(&["show", "G-1"])["state"], "merged");
    assert!(site.run(&["status"]).ok().contains("(a sample)"));
    assert_eq!(site.owner(&["list"]), json!([]));
    assert!(!site.root.join("spent").exists());
}

#[test]
fn the_demo_does_without_a_sandbox_where_the_owner_does() {
    let site = Site::new().serve();
    fs::write(site.home.join("config.toml"), "[sandbox]\nenabled = false\n").unwrap();
    site.spawn(site.tandem(&["demo"]));
    until("its worker says so", || site.log().contains("The sandbox is off").then_some(()));
}

//! A whole goal on PostgreSQL, whose address reaches nothing that the goal starts.

use std::fs;

use serde_json::json;

use super::{Shop, executable};
use crate::postgres::Database;
use crate::site::{Site, task};

#[test]
fn a_goal_goes_from_its_plan_to_a_merge_and_nothing_learns_the_password() {
    let database = Database::new();
    // With no sandbox, which would withhold the variable by itself.
    let site = Site::new().with("TANDEM_DATABASE", &database.url()).with("TANDEM_SANDBOX", "off");
    let mut shop = Shop(site.with("TANDEM_LOG", "trace"));
    shop.0.code = shop.run(&["init", "--json"]).json()["code"].as_str().unwrap().into();
    executable(&shop.repo.join(".git/hooks/reference-transaction"), r#"env > "$HOME/hook.env""#);
    shop.set("check", r#"env > "$HOME/check.env""#);

    shop.owner(&["goal", "A page that greets", "--review", "one"]);
    let plan = json!({"tasks": [task("Page", json!({"files": ["page.txt"], "check": "grep -q Hello page.txt"}))]});
    shop.play("planner", "alpha", &format!("tandem call plan_propose '{plan}'"));
    shop.owner(&["approve", "G-1"]);
    shop.play("producer", "alpha", r#"env > "$HOME/mission.env"; echo Hello > page.txt"#);
    shop.play("reviewer", "beta", "verdict pass 'It greets.'");
    let tried = shop.as_owner(&["try", "G-1", "--", "env"]).ok();
    shop.owner(&["merge", "G-1"]);
    assert_eq!(fs::read_to_string(shop.repo.join("page.txt")).unwrap(), "Hello\n");
    assert_eq!(shop.owner(&["closeout", "G-1"])["conditions"][0]["standing"], "proven");
    let events = shop.owner(&["verify"])["events"].to_string();
    assert_eq!(database.sql("SELECT count(*) FROM events"), events);
    assert!(!shop.home.join("tandem.db").exists());

    for variables in ["hook.env", "check.env", "mission.env"].map(|name| shop.noted(name)).into_iter().chain([tried]) {
        assert!(variables.contains("PATH=") && !variables.contains(database.password()), "{variables}");
    }
    let doctor = shop.run(&["doctor"]).stdout;
    assert!(doctor.contains(&format!("at {}, with {events} events", database.address())), "{doctor}");
    assert!(doctor.contains("`fsync = off`"), "{doctor}");
    for command in [&["doctor", "--json"][..], &["status"], &["status", "--json"], &["serve", "--help"], &["export"]] {
        let said = format!("{:?}", shop.run(command));
        assert!(!said.contains(database.password()), "{said}");
    }

    shop.run(&["stop"]).ok();
    for file in fs::read_dir(&shop.home).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains(database.password()), "{file:?}");
    }
    let shop = shop.0.with("TANDEM_DATABASE", "");
    assert!(shop.run(&["list"]).refusal().contains("neither `database` nor TANDEM_DATABASE is set"));
    assert!(!shop.home.join("tandem.db").exists());
    let shop = shop.with("TANDEM_DATABASE", &database.url().replace(database.password(), "Hush"));
    for said in [shop.run(&["list"]).refusal(), shop.run(&["doctor"]).stdout] {
        assert!(said.contains("password authentication failed") && !said.contains("Hush"), "{said}");
    }
}

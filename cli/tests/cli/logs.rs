//! With `--json`, all that a server or a worker prints is one object a line.

use std::process::Command;

use serde_json::{Value, json};

use crate::site::{Ran, Site, task, until};

#[track_caller]
fn entries(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{line}"))).collect()
}

#[test]
fn a_server_and_a_worker_print_only_json_and_no_token_at_any_level() {
    let site = Site::new().with("TANDEM_LOG", "trace");
    let pid = site.spawn(site.tandem(&["serve", "--json", "--port", "0"]));
    until("the server says where it is", || site.log().contains(&format!("\"pid\":{pid}")).then_some(()));
    site.owner(&["init"]);
    site.approved(&[task("Work", json!({}))]);
    site.owner(&["run", "G-1", "--review", "none"]);
    until("the goal has its branch", || site.owner(&["show", "G-1"])["branch"].is_object().then_some(()));
    let worker = site.run(&["worker", "--json", "--until-idle", "--command", "echo 'no JSON' > a.txt; cat a.txt >&2"]);
    let worked = entries(&(worker.stdout + &worker.stderr));
    let started = worked.iter().find(|entry| entry["message"] == "TDM-1 produce: started");
    assert!(started.is_some_and(|entry| entry["level"] == "INFO" && entry["timestamp"].is_string()), "{worked:#?}");

    let second = entries(&site.run(&["serve", "--json", "--port", "0"]).refusal());
    let last = second.last().unwrap();
    assert_eq!((&last["level"], &last["error"]), (&json!("ERROR"), &json!("failed")));
    site.end_server(nix::sys::signal::Signal::SIGTERM);
    assert!(entries(&site.log()).iter().all(Value::is_object));
    assert!(["owner", "agent", "worker"].iter().all(|name| !site.log().contains(&site.token(name))));
}

/// Nothing makes the program panic, so this test starts itself again to do that.
#[test]
fn a_panic_is_one_entry_without_its_secrets() {
    if let Ok(key) = std::env::var("MADE_UP_KEY") {
        tandem::logging::start(true);
        panic!("{key}\n\u{9b}https://robin:p@ss@git.example/a@b tdm_mission.AB.L0-1.f00d\"");
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", "logs::a_panic_is_one_entry_without_its_secrets", "--nocapture"]);
    let printed = Ran::of(again.env_clear().env("MADE_UP_KEY", "made-up \"key\""), "").stderr;
    let [entry] = &entries(&printed)[..] else { panic!("{printed}") };
    let (place, said) = entry["message"].as_str().unwrap().split_once('\n').unwrap();
    assert_eq!(said, "[redacted]\n\u{9b}https://[redacted]@git.example/a@b tdm_[redacted]\"");
    assert!(entry["level"] == "ERROR" && place.contains("logs.rs") && !printed.contains('\u{9b}'), "{printed}");
}

use std::fs;

use serde_json::{Value, json};

use crate::importing::fixture;
use crate::site::{Ran, Site, task};

/// A canvas with some of everything that a record holds.
fn busy_site() -> Site {
    let site = Site::new().serve();
    let odd = task("=HYPERLINK(\"x\"), <b>🚀</b>", json!({"body": "# One\r\n- [ ] two\u{85}\u{202e}"}));
    let page =
        json!({"depends_on": ["a"], "files": ["a,b.txt", "src/"], "priority": 0, "done_when": "It shows\n  - a <sum>"});
    let page = task("Page #ui", page);
    site.approved(&[task("Table", json!({"key": "a"})), page, odd]);
    site.owner(&["import", &fixture("issues.json")]);
    site.owner(&["reject", "4", "--reason", "Not this cycle."]);
    let mut agent = site.agent("ada");
    agent.call("task_claim", json!({"id": 1}));
    agent.call("task_complete", json!({"id": 1, "result": "Added."}));
    agent.call("memory_write", json!({"key": "db", "text": "SQLite"}));
    for text in ["Ship the cart.", "No ORM."] {
        agent.call("doc_write", json!({"name": "briefing", "text": text}));
    }
    site
}

fn import(site: &Site, text: &str) -> Ran {
    Ran::of(site.tandem(&["import", "-", "--json"]).env("TANDEM_TOKEN", site.token("owner")), text)
}

#[test]
fn an_export_restored_into_an_empty_home_exports_the_same_bytes() {
    let site = busy_site();
    let export = site.run(&["export"]).ok();
    site.run(&["stop"]).ok();
    fs::remove_dir_all(&site.home).unwrap();
    site.start_server();

    assert_eq!(import(&site, &export).json()["code"], site.code);
    assert_eq!(site.run(&["export"]).ok(), export);
    site.owner(&["verify"]);
    let mut agent = site.agent("bo");
    assert!(agent.call("doc_read", json!({}))["text"].as_str().unwrap().contains("No ORM."));
    assert_eq!(agent.call("search", json!({"query": "ORM"}))["results"][0]["id"], "briefing");
    assert_eq!(agent.call("task_claim", json!({"id": 2}))["claimed"], true);
}

#[test]
fn on_another_computer_it_takes_the_place_of_an_empty_canvas_and_ends_open_claims() {
    let (site, other) = (busy_site(), Site::new().serve());
    let mut holder = site.agent("holder");
    holder.call("task_claim", json!({"id": 2}));
    // As Windows PowerShell saves what is redirected to a file.
    let saved = format!("\u{feff}{}", site.run(&["export"]).ok().replace('\n', "\r\n"));
    fs::write(other.root.join("saved"), saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();

    assert!(other.run(&["import", "../saved"]).refusal().contains("a person's"));
    other.owner(&["import", "../saved"]);
    assert_eq!(other.owner(&["init"])["code"], site.code);
    assert_eq!((site.state("2"), other.state("2")), ("claimed".into(), "approved".into()));
    other.owner(&["verify"]);
}

#[test]
fn an_export_does_not_turn_on_writing_to_github() {
    let (site, other) = (Site::new().serve(), Site::new().serve());
    site.owner(&["config", "set", "issue_label", "tandem"]);
    let report = import(&other, &site.run(&["export"]).ok()).json();
    assert!(report["warnings"][0].as_str().unwrap().contains("arrives unset"), "{report}");
    assert_eq!(other.owner(&["init"])["code"], site.code);
    assert_eq!(other.owner(&["config"]).get("issue_label"), Some(&Value::Null));
    other.owner(&["verify"]);
}

#[test]
fn a_stale_export_undoes_nothing_and_a_diverged_one_is_refused() {
    let (site, other) = (busy_site(), Site::new().serve());
    other.approved(&[task("Own work", json!({}))]);
    let stale = site.run(&["export"]).ok();
    site.owner(&["cancel", "2"]);
    assert_eq!(import(&site, &stale).json()["new"], 0);
    assert_eq!(site.state("2"), "cancelled");

    assert!(import(&other, &stale).json()["warnings"][0].as_str().unwrap().contains("keeps its canvas"));
    assert_eq!(other.owner(&["init"])["code"], other.code);
    assert!(import(&other, &site.run(&["export"]).ok()).refusal().contains("Two records cannot be merged"));
}

#[test]
fn an_export_that_was_changed_or_cut_is_refused_whole() {
    let (export, other) = (busy_site().run(&["export"]).ok(), Site::new().serve());
    let without = |word: &str| export.lines().filter(|line| !line.contains(word)).collect::<Vec<_>>().join("\n");
    let cases = [
        (export.replace("Not this cycle.", "Yes."), "one of its texts does not match its hash"),
        (export.replace("\"ada\"", "\"eve\""), "it does not match its hash"),
        (export.replace("No ORM.", "An ORM."), "text does not match its history"),
        (without("Not this cycle."), "it does not match its hash"),
        (without("\"automerge\""), "cut short, or has lost lines"),
        (without("{\"end\""), "cut short, or has lost lines"),
        (export.replace("\"tandem_export\":1", "\"tandem_export\":2"), "A newer Tandem"),
    ];
    for (changed, cause) in cases {
        let refusal = import(&other, &changed).refusal();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert_eq!(other.owner(&["init"])["code"], other.code);
}

#[test]
fn markdown_and_csv_keep_text_as_text_and_can_be_read_back() {
    let site = busy_site();
    let summary = |site: &Site| -> Vec<Value> {
        let line = |task: &Value| json!([task["title"], task["state"] == "done"]);
        site.owner(&["list"]).as_array().unwrap().iter().map(line).collect()
    };
    for (name, expected) in [("t.csv", r#""'=HYPERLINK(""x""), <b>🚀</b>""#), ("t.md", "  > - [ ] two")] {
        site.run(&["export", name]).ok();
        let text = fs::read_to_string(site.repo.join(name)).unwrap();
        assert!(text.contains(expected), "{text}");
        let other = Site::new().serve();
        other.owner(&["import", site.repo.join(name).to_str().unwrap()]);
        assert_eq!(summary(&other), summary(&site), "{name}");
        let [page, copy] = [&site, &other].map(|site| site.owner(&["show", "2"]));
        for field in ["done_when", "depends_on", "files", "priority"] {
            assert!(!page[field].is_null() && page[field] == copy[field], "{name}: {field} in {copy}");
        }
        assert!(other.owner(&["show", "3"])["body"].as_str().unwrap().starts_with("# One\n- [ ] two"), "{name}");
    }
}

#[test]
fn an_export_with_only_documents_says_what_it_restores() {
    let (site, other) = (Site::new().serve(), Site::new().serve());
    site.agent("ada").call("doc_write", json!({"name": "briefing", "text": "No ORM."}));
    fs::write(other.repo.join("saved"), site.run(&["export"]).ok()).unwrap();
    let import = |flags: &[&str]| other.as_owner(&[&["import", "saved"], flags].concat()).ok();
    assert!(import(&["--dry-run"]).ends_with("with 0 tasks and 1 document. Nothing was changed.\n"));
    assert!(import(&[]).ends_with("with 0 tasks and 1 document.\n"));
    assert!(import(&[]).ends_with("already has all of it.\n"));
}

#[test]
fn an_export_names_the_goals_whose_commits_it_leaves_out() {
    let (site, other) = (Site::new().serve(), Site::new().serve());
    let (goal, _) = site.approved(&[task("Page", json!({"files": ["page.txt"]}))]);
    site.owner(&["run", &goal, "--review", "none"]);
    let warnings = || site.owner(&["export", "../saved", "--force"])["warnings"].clone();
    assert_eq!(warnings(), json!([]));
    site.run(&["worker", "--command", "echo cart > page.txt", "--until-idle"]).ok();
    let warning = warnings()[0].clone();
    assert!(
        warning.as_str().unwrap().starts_with("This export leaves out the unmerged commits of G-1 \""),
        "{warning}"
    );
    assert_eq!(import(&other, &site.run(&["export"]).ok()).json()["warnings"][0], warning);
    site.owner(&["merge", &goal]);
    assert_eq!(warnings(), json!([]));
}

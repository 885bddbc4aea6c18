use std::fs;

use serde_json::{Value, json};

use crate::site::{Ran, Site};

pub fn fixture(name: &str) -> String {
    format!("{}/../import/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn counts(report: &Value) -> Value {
    ["format", "tasks", "open", "done", "dropped", "dependencies", "skipped"].map(|key| report[key].clone()).into()
}

fn column(site: &Site, field: &str) -> Vec<Value> {
    site.owner(&["list"]).as_array().unwrap().iter().map(|task| task[field].clone()).collect()
}

#[test]
fn every_format_is_counted_and_stored_once() {
    let site = Site::new().serve();
    let expected = [
        ("TODO.md", json!(["todo", 5, 2, 2, 1, 0, 0])),
        ("tasks.md", json!(["spec-kit", 6, 3, 2, 1, 3, 0])),
        ("issues.jsonl", json!(["beads", 4, 3, 1, 0, 1, 2])),
        ("tasks.json", json!(["task-master", 6, 3, 2, 1, 3, 0])),
        ("backlog", json!(["backlog-md", 4, 1, 2, 1, 1, 1])),
        ("issues.json", json!(["github", 3, 1, 1, 1, 1, 0])),
        ("sheet.csv", json!(["csv", 3, 1, 1, 1, 3, 0])),
    ];
    for (name, expected) in &expected {
        let [first, second] = [(); 2].map(|()| site.owner(&["import", &fixture(name)]));
        assert_eq!((&counts(&first), &first["new"]), (expected, &expected[1]), "{name}");
        assert_eq!((&counts(&second), &second["new"]), (expected, &json!(0)), "{name} again");
    }
    let states = column(&site, "state");
    let count = |state: &str| states.iter().filter(|it| *it == state).count();
    assert_eq!((states.len(), count("proposed"), count("done"), count("cancelled")), (31, 14, 11, 6));
    site.owner(&["verify"]);
}

#[test]
fn a_preview_shows_the_goals_and_stores_nothing() {
    let site = Site::new().serve();
    let expected = "\
Markdown list: 5 tasks (2 open, 2 done, 1 dropped); dependencies: 0; skipped: 0
  Cart (4)
    Show the cart
    Add the crêpe icon
    Draw the empty state
    Animate the total
  Café shop (1)
    Pick a name
warning: List items kept only as text for having no checkbox: 1, such as \"a loyalty card\". Start each that is a task with `[ ]`.
No done condition: 1 open task. `tandem amend ID --done-when TEXT` adds one.
This would add 5 tasks. Nothing was changed.
";
    assert_eq!(site.run(&["import", &fixture("TODO.md"), "--dry-run"]).ok(), expected);
    assert_eq!(site.owner(&["list"]), json!([]));
}

#[test]
fn a_stale_file_reopens_nothing_and_adds_only_what_is_new() {
    let site = Site::new().serve();
    let import = |text: &str| Ran::of(&mut site.tandem(&["import", "-", "--json"]), text).json();
    import("## Cart\n- [ ] Page\n  - [ ] Table\n## Old\n- [x] Name\n");
    assert_eq!(site.owner(&["show", "G-2"])["state"], "closed", "a goal with nothing left to do is no open lane");
    site.owner(&["approve", "G-1"]);
    let mut agent = site.agent("ada");
    assert_eq!(agent.call("queue_next", json!({"claim": true}))["task"]["title"], "Table");
    agent.call("task_complete", json!({"id": 2, "result": "Added."}));

    assert_eq!(import("## Cart\n- [ ] Pay\n  - [ ] Page\n    - [ ] Table\n")["new"], 1);
    assert_eq!(column(&site, "state"), ["approved", "done", "done", "proposed"]);
    let new = site.owner(&["show", "4"]);
    assert_eq!((&new["goal"], &new["depends_on"], &new["imported"]), (&json!("G-1"), &json!(["TDM-1"]), &json!(true)));
}

#[test]
fn a_known_id_under_another_title_is_pointed_out() {
    let site = Site::new().serve();
    let token = site.token("agent");
    let site = site.with("TANDEM_TOKEN", &token);
    let import = |title: &str| {
        Ran::of(&mut site.tandem(&["import", "-"]), &json!([{"number": 1, "title": title}]).to_string()).ok()
    };
    import("Cart");
    assert!(import("Mail").contains("under the same id but another title, and left unchanged: TDM-1."));
}

#[test]
fn what_is_broken_or_has_no_tasks_is_an_error_and_imports_nothing() {
    let site = Site::new().serve();
    site.commit("Add", &[("a.csv", "title,status\nOne,open\n,done\n"), ("TODO.md", "Prose."), ("tasks.json", "{}")]);
    assert!(site.run(&["import", "a.csv"]).refusal().contains("a.csv, line 3: This task has no title."));
    assert!(site.run(&["import", "TODO.md"]).refusal().contains("No tasks found."));
    assert!(site.run(&["import", "."]).refusal().contains("name one: ./tasks.json, ./TODO.md."));
    assert!(site.run(&["import", "nowhere"]).refusal().contains("nowhere cannot be read"));
    fs::File::create(site.repo.join("huge.md")).unwrap().set_len((64 << 20) + 1).unwrap();
    assert!(site.run(&["import", "huge.md"]).refusal().contains("64 MB at most"));
    assert_eq!(site.owner(&["list"]), json!([]));
}

#[test]
fn text_beyond_the_limits_is_cut_with_a_warning_and_not_refused() {
    let site = Site::new().serve();
    let table = format!("title,body,files,status\n{},{},../outside\n", "é".repeat(600), "b".repeat(70_000));
    let report = Ran::of(&mut site.tandem(&["import", "-", "--json"]), &table).json();
    assert_eq!(report["warnings"].as_array().unwrap().len(), 2, "{report}");
    assert!(site.owner(&["show", "1"])["body"].as_str().unwrap().starts_with(&"é".repeat(600)));
}

#[test]
fn ten_thousand_tasks_go_in_at_once() {
    let site = Site::new().serve();
    let rows: String = (1..=10_000).map(|n| format!("{n},Task {n},Goal {},{}\n", n / 500, n.max(2) - 1)).collect();
    site.commit("Add", &[("big.csv", &format!("id,title,goal,depends on\n{rows}"))]);
    assert_eq!(site.owner(&["import", "big.csv"])["new"], 10_000);
    assert_eq!(site.owner(&["show", "10000"])["depends_on"], json!(["TDM-9999"]));
}

#[test]
fn a_folder_with_no_backlog_does_not_give_its_readme() {
    let site = Site::new().serve();
    site.commit("Describe", &[("README.md", "# Shop\n- Fast\n- Small\n")]);
    assert!(site.run(&["import", "."]).refusal().contains("No backlog was found"));
    assert_eq!(site.owner(&["import", &fixture("backlog/tasks")])["format"], "backlog-md");
    site.commit("Plan", &[("TODO.md", "- Cart\n"), ("more.csv", "title\nMail\n")]);
    assert!(site.run(&["import", "."]).stderr.contains("Only ./TODO.md is read."));
}

#[test]
fn a_canvass_own_sheet_or_list_comes_back_with_only_what_was_added() {
    let site = Site::new().serve();
    site.owner(&["add", "Show <cart>", "--done-when", "It shows", "--goal", "Shop"]);
    for (name, added) in [("tasks.md", "- [ ] Pay\n"), ("tasks.csv", ",Ship,,Shop,,TDM-1\r\n")] {
        site.owner(&["export", name]);
        fs::write(site.repo.join(name), fs::read_to_string(site.repo.join(name)).unwrap() + added).unwrap();
        assert_eq!(site.owner(&["import", name])["new"], 1, "{name}");
    }
    assert_eq!(column(&site, "title"), ["Show <cart>", "Pay", "Ship"]);
    assert_eq!(site.owner(&["show", "3"])["depends_on"], json!(["TDM-1"]));
}

#[test]
fn flags_name_the_encoding_and_the_columns_and_the_report_names_what_is_not_added() {
    let site = Site::new().serve();
    fs::write(site.repo.join("a.csv"), b"Co,Jak\nPrze\xB3\xB9cznik,Gotowe\nTotal,1\n").unwrap();
    let import = |flags: &[&str]| site.run(&[&["import", "a.csv"], flags].concat());
    assert!(import(&[]).refusal().contains("a.csv, line 2: This is not UTF-8 text."));
    assert!(import(&["--encoding", "windows-1250"]).refusal().contains("`--column title=NAME`"));
    let flags = ["--encoding", "windows-1250", "--column", "title=Co", "--column", "status=#2"];
    import(&flags).ok();
    let expected = "\
Table: 1 task (0 open, 1 done, 0 dropped); dependencies: 0; skipped: 1
Columns: title=Co, status=Jak
not added: \"Przełącznik\" is here already, as TDM-1.
not added: \"Total 1\" is a row of totals.
Nothing in it is new.
";
    assert_eq!(import(&flags).ok(), expected);
}

#[test]
fn files_of_one_name_in_two_folders_are_two_sources_with_their_own_briefs() {
    let site = Site::new().serve();
    let list = |own: &str| format!("## Tests\nFor the {own}.\n- [ ] Write tests\n- [ ] Run the {own}\n");
    site.commit("Plan", &[("web/TODO.md", &list("web")), ("app/TODO.md", &list("app"))]);
    let [web, app, again] = ["web/TODO.md", "app/TODO.md", "./app/../web"].map(|path| site.owner(&["import", path]));
    assert_eq!([&web["new"], &app["new"], &again["new"]], [2, 2, 0]);
    assert_eq!(app["warnings"][0], "New, though another source gave a task of the same title: \"Write tests\".");
    assert!(site.run(&["show", "G-2"]).ok().contains("For the app."));
}

//! What is broken or ambiguous is refused whole, with the line and the cause.

use shared::api::IMPORT_BYTES;
use tandem_import::{Gauge, Options, Remedy};

use crate::support::{attempt, attempt_folder, attempt_with, backlog_folder};

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, start: &str) {
    let message = attempt(name, bytes).unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn no_tasks_is_an_error_and_never_a_quiet_success() {
    assert_refused("a.md", " \n", "a.md: The file is empty.");
    assert_refused("a.md", "# Plan\n\nSome prose.\n", "a.md: No tasks found. Write each as a list item");
    assert_refused("a.csv", "title,status\n", "a.csv: No tasks found: it lists none.");
    assert_refused("a.json", "[]", "a.json: No tasks found: the list is empty. Check that");
    assert_refused("a.json", r#"{"tasks":[]}"#, "a.json: No tasks found: it lists none.");
    assert_refused("a.json", r#"{"name":"shop"}"#, "a.json: No tasks found. JSON must come from");
    assert_refused("a.jsonl", r#"{"id":"a","status":"tombstone"}"#, "a.jsonl: No tasks found: all that it lists");
}

#[test]
fn broken_json_names_its_line() {
    let first = r#"{"id":"a","title":"A","status":"open"}"#;
    let second = |line: &str| format!("{first}\n{line}");
    assert_refused("a.jsonl", second(r#"{"id":"b","tit"#), "a.jsonl, line 2: The JSON ends early");
    assert_refused("a.jsonl", second("{id:1}"), "a.jsonl, line 2: This is not valid JSON: key must be a string at");
    assert_refused("a.jsonl", second("7"), "a.jsonl, line 2: Expected an object in braces, not \"7\".");
    assert_refused("a.jsonl", second(r#"{"id":"b"}"#), "a.jsonl, line 2: This task has no title.");
    assert_refused("a.jsonl", second(r#"{"title":{}}"#), "a.jsonl, line 2: The field `title` should hold text.");
    assert_refused(
        "a.jsonl",
        second(r#"{"id":"A","title":"B"}"#),
        "a.jsonl, line 2: The id \"a\" is also used in line 1.",
    );
    assert_refused("a.jsonl", second("<<<<<<< ours\n=======\n>>>>>>> theirs"), "a.jsonl, line 2: A merge conflict");
    assert_refused("a.json", "{\"tasks\":[\n\n{\"title\":\"A\"}]}", "a.json, line 3: This task has no `id`.");
    assert_refused("a.json", r#"[{"number":1}]"#, "a.json: These issues have no titles. List them with `gh");
}

#[test]
fn a_broken_table_names_its_line() {
    assert_refused("a.csv", "who,when\nana,today\n", "a.csv, line 1: No title column among \"who\", \"when\".");
    assert_refused("a.csv", "title,Title\nA,B\n", "a.csv, line 1: Two columns are \"title\".");
    assert_refused("a.csv", "title,status\n\"A\nB\",open\n,open\n", "a.csv, line 4: This task has no title.");
    assert_refused("a.csv", "title,status\nA, B,open\n", "a.csv, line 2: This row has 3 cells and the header 2.");
    assert_refused("a.csv", "title,status\n\"A,open\nB,open\n", "a.csv, line 2: A quote opens here and never closes.");
    assert_refused("a.csv", "title,status\n\"A,open\n\"B\",open\n", "a.csv, line 2: A quote opens here");
    assert_refused("a.csv", "title,notes\n\nA,\"one\ntwo\"\nB,\"three\nC,\n", "a.csv, line 5: A quote opens here");
    assert_refused("a.csv", "title,notes\nA, \"one\nB,two", "a.csv, line 2: A quote opens here");
    assert_refused("a.csv", "title,done\nA,maybe\n", "a.csv, line 2: Does \"maybe\" mean done?");
}

#[test]
fn an_unclosed_fence_or_comment_does_not_hide_tasks() {
    assert_refused("a.md", "- [ ] A\n```\n- [ ] B\n", "a.md, line 2: A code fence opens here");
    assert_refused("a.md", "- [ ] A\n\n<!-- later\n- [ ] B\n", "a.md, line 3: A comment opens here");
}

#[test]
fn other_encodings_and_other_files_are_not_guessed_at() {
    assert_refused("a.md", b"- caf\xC3\xA9\n- caf\xE9\n", "a.md, line 2: This is not UTF-8 text.");
    assert_refused("a.xlsx", b"PK\x03\x04", "a.xlsx: This is a workbook or a zip file.");
    assert_refused("a.md", vec![0; IMPORT_BYTES + 1], "An import holds 64 MB at most.");
}

#[test]
fn one_broken_file_of_a_folder_is_named() {
    let mut files = backlog_folder();
    files.push(("backlog/tasks/shop-3.md".into(), "---\nid: shop-3\ntitle: Cut off".into()));
    let message = attempt_folder(&files).unwrap_err().to_string();
    assert!(message.starts_with("backlog/tasks/shop-3.md, line 1: A Backlog.md task starts with"), "{message}");
}

#[test]
fn files_that_are_not_read_are_named() {
    let loose = [("TODO.md".to_owned(), "- [ ] A"), ("sheet.csv".to_owned(), "")];
    assert!(attempt_folder(&loose).unwrap_err().cause.ends_with("one at a time: \"TODO.md\", \"sheet.csv\"."));
    let mut files = backlog_folder();
    files.push(("backlog/tasks/more.csv".into(), String::new()));
    let warning = attempt_folder(&files).unwrap().warnings.concat();
    assert!(
        warning.contains("\"backlog/tasks/more.csv\"") && warning.contains("\"backlog/docs/notes.md\""),
        "{warning}"
    );
}

#[test]
fn a_small_file_that_would_take_much_memory_is_refused() {
    let long = "long ".repeat(4_000);
    let children = (0..200).map(|n| {
        format!(r#"{{"id":"{n}","title":"A","dependencies":[{{"depends_on_id":"e","type":"parent-child"}}]}}"#)
    });
    for (name, text) in [
        ("a.md", format!("- A{}", "\n".repeat(50_000))),
        ("a.md", format!("## {long}\n{}", "- A\n".repeat(200))),
        ("a.md", format!("# {long}\n{}", "- A\n".repeat(300))),
        ("a.csv", format!("title,{long}\n{}", "A,b\n".repeat(200))),
        ("a.csv", format!("title,files\nA,{}", "a;".repeat(20_000))),
        ("a.json", format!(r#"{{"title":"A","labels":[{}0]}}"#, "0,".repeat(50_000))),
        ("a.json", format!(r#"{{"id":"e","title":"{long}","issue_type":"epic"}}{}"#, children.collect::<String>())),
    ] {
        let options = Options { gauge: Gauge::within(4 << 20, usize::MAX).into(), ..Options::default() };
        assert_eq!(attempt_with(name, &text, &options).unwrap_err().remedy, Some(Remedy::Split), "{}", &text[..20]);
    }
}

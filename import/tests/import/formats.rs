use tandem_import::Format;

use crate::support::{FILES, attempt, attempt_folder, backlog_folder, briefs, fixture, outline, read};

const HINT: &str = "An empty cart shows a hint";

#[test]
fn the_content_tells_the_format_whatever_the_name() {
    let formats = [
        Format::Todo,
        Format::SpecKit,
        Format::Beads,
        Format::TaskMaster,
        Format::GitHub,
        Format::Table,
        Format::Kiro,
        Format::GitHubProject,
    ];
    for (name, format) in FILES.into_iter().zip(formats) {
        for renamed in [name, &name.to_uppercase(), "download", "download.txt"] {
            assert_eq!(read(renamed, fixture(name)).format, format, "{name} as {renamed}");
        }
    }
}

#[test]
fn in_a_todo_file_with_checkboxes_only_they_are_tasks() {
    let backlog = read("TODO.md", fixture("TODO.md"));
    let expected = [
        "Cart: [ ] Show the cart <- Draw the empty state <- Add the crêpe icon",
        "Cart: [x] Draw the empty state",
        "Cart: [ ] Add the crêpe icon",
        "Cart: [~] Animate the total",
        "Café shop: [x] Pick a name",
    ];
    assert_eq!(outline(&backlog), expected);
    assert_eq!(backlog.tasks[0].body, "Keep it under the header.\n\n- Tags: #ui @ana");
    assert_eq!(backlog.tasks[0].done_when, "an empty cart shows a hint");
    assert_eq!(backlog.tasks[2].done_when, "", "a done condition is never invented");
    assert_eq!(backlog.dependencies, 0);
}

#[test]
fn in_a_todo_file_without_checkboxes_every_item_is_a_task() {
    let text = "Web\n===\n## Bugs\n  1. Fix #12\n     on phones\n  2) ~~Old bug~~\n* * *\n<!--\n- hidden\n-->\n\
        # Api\n## Bugs:\n• Ask @ana\n- [x](https://example.com) is a link\n## Done ✓\n+ Pick a name\n";
    let expected = [
        "Web / Bugs: [ ] Fix #12",
        "Web / Bugs: [~] Old bug",
        "Api / Bugs: [ ] Ask @ana",
        "Api / Bugs: [ ] [x](https://example.com) is a link",
        "Api: [x] Pick a name",
    ];
    assert_eq!(outline(&read("TODO.md", text)), expected);
    assert_eq!(read("TODO.md", text).tasks[0].body, "on phones");
}

#[test]
fn checkboxes_in_a_blockquote_are_left_out_with_a_warning() {
    let quote = "> [!todo]\n> - [ ] Ask legal\n> > * [x] Pick a name\n> - a remark\n```\n> - [ ] code\n```\n";
    let warning =
        "Checkboxes left out for being in a quote: 2, such as \"Ask legal\". Remove the `>` before each task.";
    for (task, format) in [("- [ ] Cart", Format::Todo), ("- [ ] T001 Cart", Format::SpecKit)] {
        let backlog = read("tasks.md", format!("{task}\n\n{quote}"));
        assert_eq!((backlog.format, backlog.tasks.len(), backlog.warnings), (format, 1, vec![warning.to_owned()]));
    }
    assert_eq!(attempt("TODO.md", quote).unwrap_err().cause, format!("No tasks found. {warning}"));
}

#[test]
fn spec_kit_keeps_phases_in_order_and_seeds_file_locks() {
    let backlog = read("tasks.md", fixture("tasks.md"));
    let waits: Vec<_> = backlog.tasks.iter().map(|task| task.depends_on.clone()).collect();
    assert_eq!(waits, [vec![], vec![], vec![1], vec![], vec![0, 1, 3, 2], vec![]]);
    assert_eq!(backlog.dependencies, 3);
    assert_eq!(outline(&backlog)[1], "Cart / Phase 1: Setup: [ ] Configure lints in `clippy.toml`");
    assert_eq!(
        outline(&backlog)[5],
        "Cart / Phase 3: User Story 1 - See the cart (Priority: P1): [~] Animate the total"
    );
    let files: Vec<_> = backlog.tasks.iter().map(|task| task.files.join(" ")).collect();
    assert_eq!(files, ["", "clippy.toml", "db/schema.sql", "src/cart.rs", "src/page.rs", ""]);
}

#[test]
fn beads_epics_become_goals_and_deleted_issues_are_skipped() {
    let backlog = read("issues.jsonl", fixture("issues.jsonl"));
    let expected = [
        "Checkout: [ ] Checkout <- Add the café table <- Show the cart",
        "Checkout: [x] Add the café table",
        "Checkout: [ ] Show the cart <- Add the café table",
        "Beads backlog: [ ] Send receipts",
    ];
    assert_eq!(outline(&backlog), expected);
    assert_eq!((backlog.dependencies, backlog.skipped), (1, 2));
    let cart = &backlog.tasks[2];
    assert_eq!((cart.done_when.as_str(), cart.priority), (HINT, Some(0)));
    assert_eq!(
        cart.body,
        "Under the header.\n\n## Comments\n\nana: Mind small screens.\n\n- Beads: shop-b\n- Labels: ui"
    );
    assert_eq!(backlog.warnings[1], r#""Send receipts" waits for "shop-c", which is not in this import."#);
}

#[test]
fn task_master_ids_count_within_their_tag_and_their_task() {
    let backlog = read("tasks.json", fixture("tasks.json"));
    let expected = [
        "Task Master backlog: [x] Café table",
        "Task Master backlog: [ ] Cart <- Café table <- Model <- Page",
        "Task Master backlog: [x] Model",
        "Task Master backlog: [ ] Page <- Model <- Café table",
        "Task Master backlog: [~] Animation <- Page",
        "mail: [ ] Receipts",
    ];
    assert_eq!(outline(&backlog), expected);
    assert_eq!(backlog.dependencies, 3);
    assert_eq!((backlog.tasks[1].done_when.as_str(), backlog.tasks[3].priority), (HINT, Some(3)));
}

#[test]
fn a_legacy_task_master_file_is_the_master_tag() {
    let tagged: serde_json::Value = serde_json::from_str(&fixture("tasks.json")).unwrap();
    let legacy = read("tasks.json", tagged["master"].to_string());
    assert_eq!(legacy.tasks, read("tasks.json", tagged.to_string()).tasks[..5]);
}

#[test]
fn github_milestones_become_goals_and_not_planned_is_dropped() {
    let backlog = read("issues.json", fixture("issues.json"));
    let expected = [
        "Checkout: [ ] Show the café cart <- Add the table",
        "GitHub issues: [~] Animate the total",
        "GitHub issues: [x] Add the table",
    ];
    assert_eq!(outline(&backlog), expected);
    assert_eq!((backlog.tasks[0].done_when.clone(), backlog.tasks[0].priority), (format!("- {HINT}"), Some(1)));
    assert!(backlog.tasks[0].body.contains("## Notes\nSee the sketch."));
}

#[test]
fn a_github_rest_dump_in_pages_skips_pull_requests_and_repeats() {
    let issue = r#"{"number":1,"title":"A","state":"closed","state_reason":"not_planned","comments":3}"#;
    let backlog = read("dump.json", format!(r#"[{issue}][{issue},{{"number":2,"title":"B","pull_request":{{}}}}]"#));
    assert_eq!((outline(&backlog), backlog.skipped), (vec!["GitHub issues: [~] A".to_owned()], 2));
}

#[test]
fn github_issues_without_a_state_are_open_with_a_warning() {
    let backlog = read("issues.json", r#"[{"number":1,"title":"A"}]"#);
    assert_eq!(outline(&backlog), ["GitHub issues: [ ] A"]);
    assert!(backlog.warnings[0].contains("gh issue list --state all"));
}

#[test]
fn a_backlog_md_folder_is_read_with_its_own_statuses_and_old_prefixes() {
    let backlog = attempt_folder(&backlog_folder()).unwrap();
    let expected = [
        "Backlog.md tasks: [x] Add the café table",
        "Checkout: [ ] Cart: show what was picked <- Add the café table <- Draw the cart's icon",
        "Backlog.md tasks: [x] Draw the cart's icon",
        "Backlog.md tasks: [~] Animate the \"total\"",
    ];
    assert_eq!(outline(&backlog), expected);
    assert_eq!((backlog.format, backlog.dependencies, backlog.skipped), (Format::BacklogMd, 1, 1));
    let cart = &backlog.tasks[1];
    assert_eq!(cart.done_when, format!("- [ ] #1 {HINT}"));
    assert_eq!(cart.body, "## Description\n\nUnder the header.\n\n- Backlog.md: SHOP-02\n- Assignee: @ana");
    assert_eq!(cart.files, ["src/cart.rs"]);
}

#[test]
fn a_table_keeps_quoted_cells_and_unknown_columns() {
    let backlog = read("sheet.csv", fixture("sheet.csv"));
    let expected = [
        "Checkout: [x] Add the café table",
        "Checkout: [ ] Show the cart, with \"totals\" <- Add the café table",
        "sheet: [~] Animate the total <- Add the café table <- Show the cart, with \"totals\"",
    ];
    assert_eq!(outline(&backlog), expected);
    let cart = &backlog.tasks[1];
    assert_eq!((&*cart.done_when, &*cart.body), ("An empty cart\nshows a hint", "- ID: 2\n- Owner: ana"));
}

#[test]
fn tables_from_other_trackers_need_no_renaming() {
    for text in [
        "Summary,Issue key,Status,Resolution,Blocked by\nA,S-1,Closed,Fixed,\nB,S-2,To Do,,S-1\n",
        "Name;Completed At;Blocked By (Dependencies)\nA;2026-03-01;\nB;;A\n",
        "Task\tDone\tDependencies\nA\tTRUE\t\nB\tFALSE\ta\n",
    ] {
        assert_eq!(outline(&read("t.csv", text)), ["t: [x] A", "t: [ ] B <- A"], "{text}");
    }
    assert_eq!(
        outline(&read("t.csv", "title\nOne, two\n\"Fast\" mode\n")),
        ["t: [ ] One, two", "t: [ ] \"Fast\" mode"]
    );
}

#[test]
fn an_unknown_status_is_open_and_named_once() {
    let backlog = read("t.csv", "title,status\nA,Parked\nB,parked\n");
    assert_eq!(outline(&backlog), ["t: [ ] A", "t: [ ] B"]);
    assert_eq!(backlog.warnings, [r#"The status "Parked" is not a known one, and counts as open."#]);
}

#[test]
fn a_jira_sheet_keeps_its_parents_and_each_link() {
    let text = "Summary,Issue key,Issue id,Parent,Inward issue link (Blocks),Inward issue link (Blocks)\n\
        Epic,S-1,101\nA,S-2,102,101\nB,S-3,103\nC,S-4,104,,S-2,S-3\n";
    assert_eq!(outline(&read("t.csv", text)), ["t: [ ] Epic <- A", "t: [ ] A", "t: [ ] B", "t: [ ] C <- A <- B"]);
}

#[test]
fn a_bare_list_of_task_master_tasks_keeps_its_subtasks() {
    let backlog = read("t.json", r#"[{"id":1,"title":"A","status":"pending","subtasks":[{"id":1,"title":"B"}]}]"#);
    assert_eq!(outline(&backlog), ["Task Master backlog: [ ] A <- B", "Task Master backlog: [ ] B"]);
}

#[test]
fn an_item_that_an_editor_wrapped_keeps_its_whole_title() {
    let start = "Add the login page with support for single sign-on, and also for";
    for indent in ["  ", ""] {
        let backlog = read("TODO.md", format!("- [ ] {start}\n{indent}magic links\n  see the sketch\n"));
        assert_eq!(backlog.tasks[0].title, format!("{start} magic links"));
        assert_eq!(backlog.tasks[0].body, "see the sketch");
    }
}

#[test]
fn a_github_project_keeps_its_descriptions_and_its_own_fields() {
    let backlog = read("project.json", fixture("project.json"));
    let expected = [
        "Checkout: [ ] Show the café cart <- Add the table",
        "GitHub project: [x] Add the table",
        "GitHub project: [ ] Receipts",
    ];
    assert_eq!(outline(&backlog), expected);
    let cart = &backlog.tasks[0];
    let facts = "- GitHub: https://github.com/example/shop/issues/7\n- Labels: ui\n- assignees: ana\n- estimate: 3\n- sprint: title: Sprint 2";
    assert_eq!(cart.body, format!("Under the header.\nBlocked by #5\n\n{facts}"));
    assert_eq!((&*cart.done_when, cart.priority, &*backlog.tasks[2].body), (HINT, Some(1), "By mail."));
    assert_eq!(briefs(&backlog), ["Before the sale.", ""]);
    assert_eq!(backlog.skipped_names, ["\"Fix a typo\" is a pull request."]);
    assert_eq!(backlog.warnings, ["This lists 4 of 9 items. List them with `--limit 9`."]);
    let bare: serde_json::Value = serde_json::from_str(&fixture("project.json")).unwrap();
    assert_eq!(read("project.json", bare["items"].to_string()).tasks, backlog.tasks);
    let hidden = read("p.json", r#"[{"id":"PVTI_a","content":null},{"id":"PVTI_b","content":{"title":"Cart"}}]"#);
    assert_eq!(hidden.skipped_names, ["\"PVTI_a\" is an item whose content this login cannot see."]);
}

#[test]
fn closed_github_issues_with_no_reason_are_pointed_out() {
    let warnings = |fields: &str| read("a.json", format!(r#"[{{"number":1,"title":"A",{fields}}}]"#)).warnings.concat();
    assert!(warnings(r#""state":"CLOSED""#).contains("closed as not planned arrive as done"));
    assert_eq!(warnings(r#""state":"OPEN""#) + &warnings(r#""state":"closed","state_reason":null"#), "");
}

#[test]
fn no_reader_drops_a_field_that_it_does_not_know() {
    let extra = r#""why":"one","more":{"deep":["two\nlines"]},"created_at":"2026-01-01""#;
    for (name, text) in [
        ("a.json", format!(r#"{{"id":"a","title":"A","status":"open","priority":"three",{extra}}}"#)),
        ("a.json", format!(r#"{{"about":"three","issues":[{{"number":1,"title":"A",{extra}}}]}}"#)),
        ("a.json", format!(r#"{{"meta":{{"description":"three"}},"tasks":[{{"id":1,"title":"A",{extra}}}]}}"#)),
        ("a.json", format!(r#"[{{"content":{{"title":"A","body":"three"}},{extra}}}]"#)),
        ("a.md", "---\nid: 1\ntitle: A\nstatus: To Do\nwhy: one\nmore:\n  - two\n  - three\n---\n".to_owned()),
        ("a.md", "---\nwhy: one\n---\n# Tasks: Cart\ntwo\n- [ ] T001 A\n## Notes\nthree".to_owned()),
        ("a.csv", "one\ntitle,priority,parent\nA,two,three\n".to_owned()),
    ] {
        let backlog = read(name, &text);
        let kept = format!("{} {}", backlog.tasks[0].body, briefs(&backlog)[0]);
        assert!(
            ["one", "two", "three"].iter().all(|word| kept.contains(word)) && !kept.contains("2026"),
            "{text}: {kept}"
        );
    }
}

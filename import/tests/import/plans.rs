//! Plans that agents write, and Tandem's own Markdown.

use tandem_import::{Format, Options};

use crate::support::{attempt, attempt_with, briefs, fixture, outline, read};

#[test]
fn kiros_started_queued_and_optional_tasks_are_open_with_clean_titles() {
    let clean = fixture("kiro.md");
    let expected = [
        "Cart: [x] Add the table",
        "Cart: [ ] Show the cart <- Draw the page <- Test the page <- Test the totals",
        "Cart: [ ] Draw the page",
        "Cart: [ ] Test the page",
        "Cart: [x] Test the totals",
    ];
    for star in ["]* 2.2", "]\\* 2.2", "] *2.2", "] 2.2*"] {
        let backlog = read("tasks.md", clean.replace("]* 2.2", star));
        assert_eq!(
            (outline(&backlog), &*backlog.tasks[3].body),
            (expected.map(String::from).into(), "- Kiro: 2.2, optional")
        );
        assert_eq!(
            briefs(&backlog),
            ["## Overview\n\nThe café's cart.\n\n## Notes\n\n- Tasks with a star are optional"]
        );
    }
    let translated = "# 实施计划\n- [-] 1. 购物车\n  - _需求: 1.1_\n";
    assert_eq!(outline(&read("tasks.md", translated)), ["实施计划: [ ] 购物车"]);
    let nested = read("tasks.md", "# Shop\n- [-] 1. Cart\n  - [-] 1.1 Page\n");
    assert_eq!(outline(&nested), ["Shop: [ ] Cart <- Page", "Shop: [ ] Page"]);
    let options = Options { path: Some(".kiro/specs/mail/tasks.md".into()), ..Options::default() };
    assert_eq!(outline(&attempt_with("tasks.md", "# Plan\n- [-] Send\n", &options).unwrap()), ["mail: [ ] Send"]);
}

#[test]
fn elsewhere_a_dash_drops_a_task_with_a_warning() {
    let backlog = read("TODO.md", "- [-] 1. Cart\n- [ ] 2. Mail\n");
    assert_eq!((backlog.format, outline(&backlog)[0].as_str()), (Format::Todo, "TODO: [~] 1. Cart"));
    assert!(backlog.warnings[0].starts_with("Dropped for being marked `[-]`: 1"));
}

#[test]
fn what_stands_under_a_step_is_its_body_and_the_rest_is_the_brief() {
    let code = "```py\ndef total():\n  # - [ ] no task\n\n\treturn 2\n```";
    let plan = format!(
        "# Cart plan\nRound once.\n\n### Task 1: Total\n**Files:** a.py\n\n- [ ] **Step 1: Add it**\n\nLike this:\n\n{code}\n\n\
        - [ ] **Step 2: Run it**\nExpected:\n- a pass\n\n**Later**\n- [ ] Tidy\n\n---\n\nAfterword.\n#### Aside\nWhy.\n\
        ### Task 2: Page\n1. [ ] Draw\n\n   ```\n     nested\n   ```\n"
    );
    let backlog = read("plan.md", plan);
    let found: Vec<_> = backlog.tasks.iter().map(|task| (&*task.title, &*task.body)).collect();
    let first = format!("Like this:\n\n{code}");
    let expected = [
        ("Step 1: Add it", &*first),
        ("Step 2: Run it", "Expected:\n- a pass"),
        ("Tidy", ""),
        ("Draw", "```\n   nested\n ```"),
    ];
    assert_eq!(found, expected);
    let own = "**Files:** a.py\n\n**Later**\n\nAfterword.\n\n#### Aside\n\nWhy.";
    assert_eq!(briefs(&backlog), [format!("{own}\n\nRound once."), "Round once.".to_owned()]);
    assert_eq!(backlog.warnings, [""; 0]);
}

#[test]
fn a_cursor_plan_has_its_tasks_in_its_front_matter() {
    let plan = "---\nname: Cart\noverview: Show it.\ntodos:\n  - id: table\n    content: \"Add: the table\"\n    status: completed\n  \
        - id: page\n    content: Draw the page\n    status: in_progress\n    dependencies:\n      - table\n---\n\n- a remark\n";
    let backlog = read("cart.plan.md", plan);
    assert_eq!(outline(&backlog), ["Cart: [x] Add: the table", "Cart: [ ] Draw the page <- Add: the table"]);
    assert_eq!(briefs(&backlog), ["overview: Show it.\n\n\n- a remark"]);
}

#[test]
fn the_documents_of_a_markdown_export_are_named() {
    let documents = "## Document: briefing\n\n> - [ ] No ORM\n";
    let warning = "Documents are not imported from Markdown: \"briefing\". An export as JSON lines brings them.";
    assert_eq!(read("a.md", format!("# Shop\n## Cart\n- [ ] A\n  - TDM-1: approved\n{documents}")).warnings, [warning]);
    assert_eq!(
        attempt("a.md", format!("# Shop\n{documents}")).unwrap_err().cause,
        format!("No tasks found. {warning}")
    );
}

//! A second import finds the tasks of the first, and only if it is of the same source.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::support::{fixture, read};

/// Each task's title by its key.
#[derive(Default)]
struct Canvas(BTreeMap<String, String>);

impl Canvas {
    /// The goals and titles of what is new. A name with a folder is a path, as the terminal knows it.
    fn import(&mut self, path: &str, text: &str) -> Vec<String> {
        let name = path.rsplit('/').next().unwrap();
        let mut backlog = read(name, text);
        let source = (name, Some(path).filter(|path| *path != name));
        backlog.identify(source, self.0.keys().map(String::as_str), |key| self.0.get(key).cloned());
        let new = backlog.tasks.iter().filter(|task| task.recognition.is_new());
        new.inspect(|task| assert_eq!(self.0.insert(task.key.clone(), task.title.clone()), None))
            .map(|task| format!("{}: {}", task.goal, task.title))
            .collect()
    }

    /// As 0.1.0 left it, from each task's format, its id or its goal, and its title.
    fn released(tasks: &[(&str, &str, &str)]) -> Self {
        let digest = |name: &str| hex::encode(&Sha256::digest(name.to_lowercase())[..10]);
        let entry = |&(format, place, title): &(&str, &str, &str)| match place.strip_prefix("id ") {
            Some(id) => (format!("{format}:{id}"), title.to_owned()),
            None => (format!("{format}:{}@{}.0", digest(title), digest(place)), title.to_owned()),
        };
        Self(tasks.iter().map(entry).collect())
    }
}

fn new_after(earlier: (&str, &str), later: (&str, &str)) -> Vec<String> {
    let mut canvas = Canvas::default();
    canvas.import(earlier.0, earlier.1);
    let new = canvas.import(later.0, later.1);
    assert_eq!([earlier, later].map(|(path, text)| canvas.import(path, text).len()), [0, 0], "both are known by now");
    new
}

fn new_in(path: &str, earlier: &str, later: &str) -> Vec<String> {
    new_after((path, earlier), (path, later))
}

#[test]
fn a_list_item_is_the_same_task_after_it_is_ticked_or_moved() {
    let later = "## Shop\n- [ ] Pay\n## Done\n- [x] show the  cart #ui\n";
    for path in ["./TODO.md", "TODO.md"] {
        assert_eq!(new_in(path, "## Cart\n- [ ] Show the cart\n", later), ["Shop: Pay"]);
    }
    assert_eq!(new_in("./TODO.md", "# May\n- A\n- B\n- C\n", "# June\n- C\n- D\n"), ["June: D"]);
}

#[test]
fn the_same_title_under_another_heading_is_another_task() {
    let (cart, mail) = ("## Cart\n- Write tests\n", "## Mail\n- Write tests\n");
    assert_eq!(new_in("TODO.md", cart, &format!("{mail}{cart}")), ["Mail: Write tests"]);
    assert_eq!(new_in("TODO.md", cart, &format!("{cart}- Write tests\n")), ["Cart: Write tests"]);
}

#[test]
fn a_task_with_an_id_is_the_same_under_a_new_title() {
    for name in ["tasks.md", "issues.jsonl", "issues.json", "project.json"] {
        assert_eq!(new_in(name, &fixture(name), &fixture(name).replace("Add the", "Create the")), [""; 0], "{name}");
    }
}

#[test]
fn another_source_loses_no_task_to_a_title_or_an_id_that_it_shares() {
    let kiro = |own: &str| format!("# Implementation Plan\n- [ ] 1. {own}\n- [ ] 2. Test {own}\n- [ ] 3. Checkpoint\n");
    let issue = |own: &str| format!(r#"[{{"title":"{own}","url":"https://github.com/example/{own}/issues/1"}}]"#);
    let tagged = |own: &str| {
        format!(
            r#"{{"tasks":[{{"id":1,"title":"Set up"}},{{"id":2,"title":"{own}"}},{{"id":3,"title":"Test {own}"}}]}}"#
        )
    };
    let listed = |own: &str| format!("## Tests\n- Write tests\n- {own}\n");
    let titled = |own: &str| format!("# {own}\n- Write tests\n");
    let keyed = |own: &str| format!("key,title\nKAN-1,{own}\n");
    let cases = [
        ("web.md", "app.md", &listed as &dyn Fn(&str) -> String),
        ("web/TODO.md", "app/TODO.md", &listed),
        ("TODO.md", "TODO.md", &titled),
        ("input", "input", &titled),
        ("tasks.md", "tasks.md", &kiro),
        ("./issues.json", "./issues.json", &issue),
        ("web/tasks.json", "app/tasks.json", &tagged),
        ("Jira.csv", "Jira (1).csv", &keyed),
    ];
    for (first, second, text) in cases {
        let all = Canvas::default().import(second, &text("Mail"));
        assert_eq!(new_after((first, &text("Cart")), (second, &text("Mail"))), all, "{second}");
    }
    assert_eq!(new_in("t.csv", "id,title\n1,Cart\n", "id,title\n1,Mail\n"), ["t: Mail"]);
    assert_eq!(new_in("tasks.md", "# Tasks: A\n- [ ] T001 Start\n", "# Tasks: B\n- [ ] T001 Start\n"), ["B: Start"]);
}

#[test]
fn a_new_plan_at_an_old_path_or_from_a_pipe_keeps_its_common_steps() {
    let plan = |own: &str| format!("# {own}\n- Draw {own}\n- Store {own}\n- Write tests\n");
    assert_eq!(new_in("./PLAN.md", &plan("Cart"), &plan("Mail")).len(), 3);
    assert_eq!(new_in("./PLAN.md", &plan("Cart"), &plan("Cart").replace("# Cart", "# The cart")), [""; 0]);
    let file = ("./TODO.md", "- Cart\n- Pay\n- Write tests\n");
    assert_eq!(new_after(file, ("input", "- Write tests\n- Mail\n")).len(), 2);
    assert_eq!(new_after(file, ("input", "- Pay\n- Write tests\n- Mail\n")).len(), 1);
}

#[test]
fn a_source_is_the_same_when_it_is_renamed_piped_or_dropped() {
    for name in crate::support::FILES {
        for again in [name.to_owned(), format!("other/copy-{name}"), "input".to_owned()] {
            assert_eq!(new_after((&format!("./{name}"), &fixture(name)), (&again, &fixture(name))), [""; 0], "{again}");
        }
    }
    assert_eq!(new_after(("a.md", "- A\n- B\n- C\n"), ("b.md", "- A\n- B\n- C\n- D\n")), ["b: D"]);
    let (mut canvas, page) = (Canvas::default(), |n: u8| format!(r#"{{"number":{n},"title":"Issue {n}"}}"#));
    assert_eq!([("1.json", 1), ("2.json", 2)].map(|(name, n)| canvas.import(name, &page(n)).len()), [1, 1]);
    assert_eq!(canvas.import("all.json", &[1, 2, 3].map(page).concat()), ["GitHub issues: Issue 3"]);
}

#[test]
fn what_the_first_release_imported_is_recognised_though_it_now_reads_differently() {
    let mut canvas = Canvas::released(&[
        ("todo", "Implementation Plan", "1. Cart"),
        ("todo", "Implementation Plan", "* 2. Test it"),
        ("todo", "Task 1", "**Step 1: Run**"),
        ("todo", "Done goal", "Show \\<cart>"),
        ("todo", "Search", "Write tests"),
        ("csv", "Jira", "Carrito"),
        ("csv", "id shop-1", "Pay"),
        ("beads", "id pvti_aa", "Receipts"),
        ("github", "id #1", "Amended since"),
    ]);
    for (path, text, new) in [
        ("./tasks.md", "# Implementation Plan\n- [x] 1. Cart\n- [ ]* 2. Test it\n- [ ] 3. New\n", 1),
        ("./plan.md", "# Plan\n## Task 1\n- [ ] **Step 1: Run**\n", 0),
        ("./out.md", "# Shop\n## Done goal\n- [ ] Show \\<cart>\n  - TDM-1: approved\n", 0),
        ("./Jira.csv", "Título,Clave de incidencia,Proyecto\nCarrito,S-1,Tienda\nNew,S-2,Tienda\n", 1),
        ("./keys.csv", "key,title\nSHOP-1,Pay\n", 0),
        ("./p.json", r#"[{"id":"PVTI_aA","content":{"title":"Receipts"}}]"#, 0),
        ("./i.json", r#"[{"number":1,"title":"Cart"}]"#, 0),
        ("./unrelated.md", "# Push\n- Write tests\n- Ask\n", 2),
    ] {
        assert_eq!([(); 2].map(|()| canvas.import(path, text).len()), [new, 0], "{path}");
    }
}

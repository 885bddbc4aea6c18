//! A second import finds the tasks of the first by their keys.

use crate::support::{fixture, read};

/// The goals and titles of what is new in `later`.
fn new_in(name: &str, earlier: &str, later: &str) -> Vec<String> {
    let keys: Vec<_> = read(name, earlier).tasks.into_iter().map(|task| task.key).collect();
    let mut later = read(name, later);
    later.match_earlier(keys.iter().map(String::as_str));
    let new = later.tasks.iter().filter(|task| !keys.contains(&task.key));
    new.map(|task| format!("{}: {}", task.goal, task.title)).collect()
}

#[test]
fn a_list_item_is_the_same_task_after_it_is_ticked_or_moved() {
    let later = "## Shop\n- [ ] Pay\n## Done\n- [x] show the  cart #ui\n";
    assert_eq!(new_in("TODO.md", "## Cart\n- [ ] Show the cart\n", later), ["Shop: Pay"]);
}

#[test]
fn the_same_title_under_another_heading_is_another_task() {
    let (cart, mail) = ("## Cart\n- Write tests\n", "## Mail\n- Write tests\n");
    assert_eq!(new_in("TODO.md", cart, &format!("{mail}{cart}")), ["Mail: Write tests"]);
    assert_eq!(new_in("TODO.md", cart, &format!("{cart}- Write tests\n")), ["Cart: Write tests"]);
}

#[test]
fn a_task_with_an_id_is_the_same_under_a_new_title() {
    for name in ["tasks.md", "issues.jsonl", "issues.json"] {
        assert_eq!(new_in(name, &fixture(name), &fixture(name).replace("Add the", "Create the")), [""; 0], "{name}");
    }
}

#[test]
fn numbers_that_every_file_reuses_do_not_make_tasks_the_same() {
    assert_eq!(new_in("t.csv", "id,title\n1,Cart\n", "id,title\n1,Mail\n"), ["t: Mail"]);
    assert_eq!(new_in("tasks.md", "# Tasks: A\n- [ ] T001 Start\n", "# Tasks: B\n- [ ] T001 Start\n"), ["B: Start"]);
}

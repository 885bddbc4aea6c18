use crate::support::{outline, read};

#[test]
fn a_cycle_loses_one_link_with_a_warning() {
    let backlog = read("t.csv", "title,depends on,status\nA,B\nB,C\nC,A\nD,D\n");
    assert_eq!(outline(&backlog), ["t: [ ] A <- B", "t: [ ] B <- C", "t: [ ] C", "t: [ ] D"]);
    assert_eq!(backlog.warnings[0], r#""C" waits for "A" in a cycle, so that link is left out."#);
    assert_eq!((backlog.dependencies, backlog.warnings.len()), (4, 2));
}

#[test]
fn a_parent_waits_for_its_children_except_those_that_wait_for_it() {
    let backlog = read("t.csv", "title,parent,depends on,status\nP,,\nA,P,\nB,P,C\nC,,P\n");
    assert_eq!(outline(&backlog), ["t: [ ] P <- A", "t: [ ] A", "t: [ ] B <- C", "t: [ ] C <- P"]);
    assert_eq!(backlog.warnings, [""; 0]);
}

#[test]
fn a_ring_of_ten_thousand_tasks_is_read() {
    let rows: String = (0..10_000).map(|n| format!("{n},Task {n},{}\n", (n + 1) % 10_000)).collect();
    let backlog = read("t.csv", format!("id,title,depends on\n{rows}"));
    let kept: usize = backlog.tasks.iter().map(|task| task.depends_on.len()).sum();
    assert_eq!((backlog.tasks.len(), backlog.dependencies, kept), (10_000, 10_000, 9_999));
}

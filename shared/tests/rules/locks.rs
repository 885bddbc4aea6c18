use serde_json::json;
use tandem_shared::*;

use crate::board::*;

fn path(raw: &str) -> LockPath {
    LockPath::parse(raw, &["/home/ada/my repo", r"C:\Users\Runner Admin\repo", r"\\host\share\repo"]).unwrap()
}

#[test]
fn every_spelling_of_a_path_gives_one_key() {
    for raw in [
        "src/café.rs",
        "./src//CAFÉ.rs",
        "src/cafe\u{301}.rs",
        r"src\x\..\café.rs",
        "/home/ada/my repo/src/café.rs",
        r"c:\users\runner admin\repo\src\café.rs",
        r"C:\Users\RUNNER~1\repo\src\café.rs",
        r"\\?\C:\Users\Runner Admin\repo\src\café.rs",
        r"\\?\UNC\host\share\repo\src\café.rs",
    ] {
        assert_eq!(path(raw).key(), "src/café.rs", "{raw}");
    }
}

#[test]
fn a_path_outside_the_repository_is_refused() {
    for raw in ["..", "a/../../b", "/etc/passwd", "/home/ada/my repo2/a", r"D:\repo\a", "~/a", "", "a\nb"] {
        assert!(LockPath::parse(raw, &["/home/ada/my repo", r"C:\repo"]).is_err(), "{raw:?}");
    }
}

#[test]
fn paths_overlap_by_segment() {
    let table = [
        ("src/auth/", "src/auth/login.rs", true),
        ("src/auth", "src/authz.rs", false),
        (".", "a", true),
        ("src/*.rs", "src/a.rs", true),
        ("src/*.rs", "src/a.ts", false),
        ("src/*.rs", "src", true),
        ("src/*.rs", "src/*.ts", false),
        ("src/a*", "src/*b", true),
        ("src/**", "src/a/b.rs", true),
        ("**/*.md", "docs/a.md", true),
        ("**/*.md", "src/a.rs", false),
        ("**/*.md", "src", true),
        ("src/**/*.rs", "docs/**", false),
        ("src/**.rs", "src/a/b.rs", true),
        ("*/a.rs", "src/b.rs", false),
        ("app/[id]/page.tsx", "app/i/page.tsx", false),
        ("app/[id]/page.tsx", "app/[id]", true),
    ];
    for (a, b, overlap) in table {
        assert_eq!((path(a).overlaps(&path(b)), path(b).overlaps(&path(a))), (overlap, overlap), "{a} and {b}");
    }
}

#[test]
fn locks_are_all_or_nothing_and_lockfiles_are_shared() {
    let mut board = Board::approved(json!([
        task("A", &["src/", "Cargo.lock"]),
        task("B", &["a.md", "src/a.rs"]),
        task("C", &["a.md", "Cargo.lock"])
    ]));
    let ada = board.agent("ada");
    board.claim(&ada, T1).unwrap();
    assert_eq!(board.claim(&ada, T2), Err(NotClaimed::FilesLocked));
    assert_eq!(board.view(T2).waiting_on[0].to_string(), "waits for src/a.rs, which TDM-1 holds");
    board.claim(&ada, TaskId(3)).unwrap();
}

#[test]
fn a_task_that_was_refused_a_lock_queues_again_for_the_union() {
    let mut board = Board::approved(json!([task("A", &["a.rs"]), task("B", &["b.rs"])]));
    let (ada, bo, revision) = (board.agent("ada"), board.agent("bo"), board.view(T2).revision);
    board.claim(&ada, T1).unwrap();
    board.claim(&bo, T2).unwrap();
    assert_eq!(
        board.refused(&bo, json!({ "kind": "progress", "id": 2, "files": ["c.rs", "a.rs"] })).error,
        Code::FilesLocked
    );
    assert_eq!(board.view(T2).extra_files, []);
    board.ok(&bo, json!({ "kind": "release", "id": 2, "reason": "I need a.rs" }));
    assert_eq!(board.claim(&bo, T2), Err(NotClaimed::FilesLocked));
    board.ok(&ada, json!({ "kind": "complete", "id": 1, "result": "Done" }));
    board.claim(&bo, T2).unwrap();
    assert_eq!((board.view(T2).extra_files.len(), board.view(T2).revision), (2, revision));
}

#[test]
fn a_diff_locks_a_free_file_and_queues_again_for_a_held_one() {
    let mut board = Board::running(json!([task("A", &["a.rs"]), task("B", &["b.rs"])]), json!({ "review": false }));
    let (first, second) = (board.start(Step::Produce), board.start(Step::Produce));
    board.end(&first, json!({ "kind": "finished", "work": board.work(&["a.rs", "free.rs"]) }));
    board.end(&second, json!({ "kind": "finished", "work": board.work(&["b.rs", "free.rs"]) }));
    assert_eq!((board.state(T1), board.state(T2)), (StateName::Merging, StateName::Approved));
    board.merge(Step::Integrate);
    let again = board.start(Step::Produce);
    board.end(&again, json!({ "kind": "finished" }));
    assert_eq!(board.state(T2), StateName::Merging);
}

#[test]
fn a_task_that_resumes_waits_for_a_lock_taken_meanwhile() {
    let mut board = Board::running(json!([task("A", &["a.rs"]), task("B", &["a.rs"])]), json!({}));
    board.produce(&["a.rs"]);
    board.person(json!({ "kind": "unlock", "id": 1 }));
    let other = board.start(Step::Produce);
    board.person(json!({ "kind": "retry", "id": 1 }));
    assert_eq!((board.cause(T1), board.inbox(&[])), (Some(Cause::Locks), vec![]));
    board.end(&other, json!({ "kind": "handed_back", "reason": "Usage limit" }));
    assert_eq!(board.state(T1), StateName::InReview);
}

#[test]
fn the_next_task_passes_over_all_that_wait_for_one_file_with_or_without_a_goal() {
    let files = [("A", "a.rs"), ("B", "a.rs"), ("C", "a.rs"), ("D", "d.rs")];
    let mut board = Board::approved(json!(files.map(|(title, file)| task(title, &[file]))));
    let ada = board.agent("ada");
    let next = |board: &Board| [None, Some(G1)].map(|goal| board.canvas.next_for(&ada, goal).map(|task| task.id));
    board.claim(&ada, T1).unwrap();
    assert_eq!(next(&board), [Some(TaskId(4)); 2]);
    board.ok(&ada, json!({ "kind": "complete", "id": 1, "result": "Done" }));
    assert_eq!(next(&board), [Some(T2); 2]);
}

//! What a stacked goal waits for. `cli/tests/cli/workers/stacks.rs` has what becomes of its branch.

use serde_json::json;
use tandem_shared::*;

use crate::board::{Board, after, commit, owner, task};

const FOOT: GoalId = GoalId(1);
const TOP: GoalId = GoalId(2);

fn two_goals() -> Board {
    let mut board = Board::running(json!([task("A", &["a.rs"])]), json!({ "review": false }));
    board.person(
        json!({ "kind": "new_goal", "brief": { "intent": "More" }, "policy": { "after": FOOT }, "plan": true }),
    );
    board
}

#[test]
fn a_child_is_planned_once_its_parent_is_built_and_the_board_hears_of_it() {
    let mut board = two_goals();
    let top = |board: &Board| board.canvas.goals[&TOP].clone();
    assert_eq!(board.canvas.stack_wait(&top(&board)), Some(StackWait::Built(FOOT)));
    board.produce(&["a.rs"]);
    assert!(!board.canvas.can_start_branch(&top(&board)));
    let before = board.canvas.clone();
    board.merge(Step::Integrate);
    assert!(board.canvas.can_start_branch(&top(&board)) && board.canvas.changed_since(&before).goals.contains(&TOP));

    // The parent moved while the server started the branch.
    board.observe(Observation::BranchStarted { goal: TOP, base: "main".into(), commit: commit(0) });
    assert!(top(&board).moving);
    assert_eq!(board.canvas.unmerged_footing(&top(&board)), board.canvas.goals[&FOOT].branch.clone().map(|it| it.head));
}

#[test]
fn a_stack_is_instructed_by_the_base_beneath_it() {
    let mut board = two_goals();
    let base = board.canvas.goals[&FOOT].branch.clone().unwrap().start;
    board.produce(&["a.rs"]);
    board.merge(Step::Integrate);
    let head = board.canvas.goals[&FOOT].branch.clone().unwrap().head;
    board.observe(Observation::BranchStarted { goal: TOP, base: "main".into(), commit: head.clone() });
    assert_eq!(board.canvas.goals[&TOP].trusted.as_ref(), Some(&base));

    // A conflict leaves the branch with its former parent's work, which is still not to be heeded.
    board.person(json!({ "kind": "amend_goal", "id": TOP, "policy": { "base": "main" } }));
    assert_eq!(board.canvas.goals[&TOP].trusted.as_ref(), Some(&base));
    board.observe(Observation::BaseFollowed {
        goal: TOP,
        base: "main".into(),
        commit: commit(700),
        from: head.clone(),
        to: head,
        conflicts: vec!["a.rs".into()],
    });
    assert_eq!(board.canvas.goals[&TOP].trusted, Some(commit(700)));
}

#[test]
fn goals_never_wait_for_each_other() {
    let mut board = two_goals();
    let put = |id: GoalId, policy| json!({ "kind": "amend_goal", "id": id, "policy": policy });
    let mut refused = |command, words: &str| {
        let message = board.refused(&owner(), command).message;
        assert!(message.contains(words), "{message}");
    };
    refused(put(FOOT, json!({ "after": FOOT })), "after itself");
    refused(put(FOOT, json!({ "base": "origin/tandem/G-2" })), "G-2, which comes after it");
    refused(put(FOOT, json!({ "after": "G-9" })), "G-9");
    refused(put(FOOT, json!({ "after": TOP, "base": "main" })), "not both");

    board.person(json!({ "kind": "propose", "goal": TOP, "tasks": [task("B", &[])] }));
    let backwards = json!({ "kind": "propose", "goal": FOOT, "tasks": [after("C", &["TDM-2"])] });
    assert!(board.refused(&owner(), backwards.clone()).message.contains("each would wait"));
    // A form sends the field that was left alone too.
    board.person(put(TOP, json!({ "after": FOOT, "base": "main" })));
    assert_eq!(board.canvas.goals[&TOP].policy.after, None);
    board.person(backwards);
    assert!(board.refused(&owner(), put(TOP, json!({ "after": FOOT }))).message.contains("depends on TDM-2"));
}

//! Questions from every role, replies to a plan or a finished goal, and goals that come to nothing.

use serde_json::{Value, json};
use tandem_shared::view::Ask;
use tandem_shared::*;

use crate::board::*;

fn briefed(policy: Value) -> Board {
    let mut board = Board::new();
    board.person(json!({ "kind": "new_goal", "brief": { "intent": "Nicer lists" }, "policy": policy, "plan": true }));
    board.start_branch(G1);
    board
}

/// Has a planner send these commands and exit.
#[track_caller]
fn plan(board: &mut Board, commands: &[Value]) {
    let lease = board.start(Step::Plan);
    commands.iter().for_each(|command| drop(board.ok(&lease.mission_actor(), command.clone())));
    board.end(&lease, json!({ "kind": "finished" }));
}

fn propose(titles: &[&str]) -> Value {
    json!({ "kind": "propose", "tasks": titles.iter().map(|title| task(title, &[])).collect::<Vec<_>>() })
}

fn approve(board: &mut Board) {
    board.person(json!({ "kind": "approve", "tasks": [{ "id": "G-1" }] }));
}

fn send_back(words: &str) -> Value {
    json!({ "kind": "send_back", "id": "G-1", "reason": words })
}

fn goal(board: &Board) -> view::GoalView {
    board.canvas.goal_view(&board.canvas.goals[&G1])
}

fn inbox(board: &Board) -> Vec<String> {
    board.inbox(&["alpha", "beta"])
}

/// The step asks more often than it could fail, and is offered again after each answer and not before.
#[track_caller]
fn ask_and_answer(board: &mut Board, step: Step) {
    for exit in ["finished", "failed", "finished"] {
        let lease = board.start(step);
        let id = lease.grant.subject;
        let options = ["Tabs", " Spaces\n", "Tabs"];
        let question =
            json!({ "kind": "release", "id": id, "how": "question", "reason": "Which?", "options": options });
        board.ok(&lease.mission_actor(), question);
        board.end(&lease, json!({ "kind": exit, "reason": "Out of turns" }));

        assert!(board.canvas.leases.is_empty());
        assert_eq!(board.offer(&capacity("two", &["alpha", "beta"])), None, "{step}");
        let asked = board.canvas.inbox(&[]).into_iter().find_map(|item| match item.ask {
            Ask::Need { need } if item.subject == id => Some(need),
            _ => None,
        });
        let need = asked.unwrap();
        assert_eq!((need.cause, need.asked, need.options.len()), (Cause::Question, Some(lease.grant.id), 2));
        board.person(json!({ "kind": "retry", "id": id, "reason": need.read_answer("2").unwrap() }));
        let answer = board.canvas.trail(id).unwrap().decisions.last().unwrap();
        assert_eq!((answer.question.as_deref(), &*answer.reason), (Some("Which?"), "Spaces"));
    }
}

#[test]
fn every_role_can_ask_and_the_answer_continues_its_step() {
    let mut board = briefed(json!({ "gate": "reviewer", "audit": true, "orchestrate": true }));
    ask_and_answer(&mut board, Step::Plan);
    plan(&mut board, &[propose(&["A"])]);
    ask_and_answer(&mut board, Step::JudgePlan);
    approve(&mut board);
    ask_and_answer(&mut board, Step::Produce);
    board.produce(&["Cargo.toml"]);
    ask_and_answer(&mut board, Step::Review);
    board.judge(Step::Review, objecting("No title"));

    let lease = board.start(Step::Produce);
    let disputes = json!([{ "finding": "F-1", "reason": "It has one" }]);
    board.ok(&lease.mission_actor(), json!({ "kind": "complete", "id": 1, "result": "Same", "disputes": disputes }));
    board.end(&lease, json!({ "kind": "finished" }));
    ask_and_answer(&mut board, Step::Frame);
    assert_eq!(board.cause(T1), Some(Cause::Dispute), "an answer to the orchestrator is no ruling");
    board.person(json!({ "kind": "settle", "id": 1, "finding": "F-1", "uphold": false }));

    for step in [Step::Secure, Step::Audit, Step::Assess] {
        ask_and_answer(&mut board, step);
        board.judge(step, passing());
        if step == Step::Secure {
            board.merge(Step::Integrate);
        }
    }
    assert_eq!(inbox(&board), ["merge"]);
}

#[test]
fn options_are_bounded_and_a_number_never_means_two_things() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let ada = board.agent("ada");
    board.claim(&ada, T1).unwrap();
    let release = |how: &str, options: Value| json!({ "kind": "release", "id": 1, "how": how, "reason": "How many?", "options": options });
    assert_eq!(board.refused(&ada, release("failed", json!(["2"]))).error, Code::Invalid);
    assert_eq!(board.refused(&ada, release("question", json!(vec!["x"; 7]))).error, Code::TooLarge);
    board.ok(&ada, release("question", json!(["2", "5"])));

    let mut need = board.view(T1).need.unwrap();
    assert_eq!(&*need.read_answer("2").unwrap(), "2");
    need.options = vec!["Few".into(), "Many".into()];
    assert_eq!(&*need.read_answer("3 or so").unwrap(), "3 or so");
    assert!(need.read_answer("3").unwrap_err().message.contains("Choose from 1 to 2"));
}

#[test]
fn a_reply_has_the_plan_revised_and_shows_what_changed_since_it() {
    let mut board = briefed(json!({}));
    let mut first = propose(&["A", "B", "C"]);
    first["assumptions"] = json!(["The API may change."]);
    plan(&mut board, &[first]);
    assert_eq!(board.canvas.inbox(&[])[0].plan.assumptions, ["The API may change.".into()]);
    let seen = json!({ "kind": "approve", "tasks": [{ "id": "G-1", "revision": goal(&board).revision }] });

    board.person(send_back("Smaller, and leave the API alone"));
    assert!(inbox(&board).is_empty());
    let amend = |body: &str| json!({ "kind": "amend", "id": 1, "body": body });
    let mut second = propose(&["D"]);
    second["assumptions"] = json!([]);
    plan(&mut board, &[amend("Less"), json!({ "kind": "amend", "id": 2, "withdraw": true }), second]);
    let account = board.canvas.inbox(&[]).remove(0).plan;
    assert_eq!(account.change_lines(), ["Changed TDM-1 A", "Dropped TDM-2 B", "Added TDM-4 D"]);
    assert!(account.assumptions.is_empty());
    assert_eq!(goal(&board).counts.planned(), 3, "a dropped task is not work left undone");
    assert_eq!(board.refused(&owner(), seen).error, Code::TaskChanged);

    board.person(send_back("Smaller still"));
    plan(&mut board, &[amend("Least"), amend("The very least")]);
    assert_eq!(goal(&board).plan.change_lines(), ["Changed TDM-1 A"]);
    assert_eq!(&*board.view(T1).previous.unwrap().body, "Less");

    let seen = json!({ "kind": "approve", "tasks": [{ "id": "G-1", "revision": goal(&board).revision }] });
    let one = |board: &Board| {
        let seen = json!({ "id": "TDM-1", "revision": board.view(T1).revision, "assumed": goal(board).plan.assumed });
        json!({ "kind": "approve", "tasks": [seen] })
    };
    let one_seen = one(&board);
    board.person(send_back("And the docs?"));
    plan(&mut board, &[json!({ "kind": "propose", "note": "They are in A.", "assumptions": ["Docs are English."] })]);
    assert_eq!(goal(&board).plan.change_lines(), ["No task has changed."]);
    assert_eq!(board.refused(&owner(), seen).error, Code::TaskChanged, "it assumes something else now");
    assert_eq!(board.refused(&owner(), one_seen).error, Code::TaskChanged);
    board.person(one(&board));
}

#[test]
fn a_reply_that_comes_before_the_planner_has_exited_gets_a_planner_of_its_own() {
    let mut board = briefed(json!({}));
    let lease = board.start(Step::Plan);
    board.ok(&lease.mission_actor(), propose(&["A"]));
    board.person(send_back("Add B"));
    board.end(&lease, json!({ "kind": "finished", "summary": "One task does it." }));
    plan(&mut board, &[propose(&["B"])]);
    assert_eq!(goal(&board).plan.change_lines(), ["Added TDM-2 B"]);
}

#[test]
fn a_message_to_a_goal_whose_plan_waits_is_the_reply_to_it() {
    let mut board = briefed(json!({}));
    plan(&mut board, &[propose(&["A"])]);
    board.person(json!({ "kind": "tell", "id": "G-1", "text": "Add B" }));
    assert_eq!((inbox(&board), goal(&board).plan.reply), (vec![], Some("Add B".into())));
    board.start(Step::Plan);
}

#[test]
fn a_finished_goal_is_sent_back_to_its_planner_and_no_earlier_merge_passes_over_that() {
    let mut board = briefed(json!({ "review": false }));
    plan(&mut board, &[propose(&["A"])]);
    approve(&mut board);
    assert!(board.refused(&owner(), send_back("Too soon")).message.contains("tandem tell"));
    board.produce(&["a.rs"]);
    board.merge(Step::Integrate);
    let merge = json!({ "kind": "merge", "id": "G-1", "shown": goal(&board).digest });
    board.person(merge.clone());

    board.person(send_back("An empty list crashes."));
    assert_eq!((inbox(&board), goal(&board).delivery), (vec![], None));
    assert_eq!(board.refused(&owner(), merge).error, Code::TaskChanged);
    plan(&mut board, &[json!({ "kind": "propose", "note": "It does not crash." })]);
    let item = board.canvas.inbox(&[]).remove(0);
    assert_eq!((item.ask, item.plan.notes), (Ask::Merge, vec!["It does not crash.".into()]));

    board.person(send_back("It does, with None."));
    plan(&mut board, &[propose(&["Handle None"])]);
    assert_eq!(inbox(&board), ["plan"]);
}

#[test]
fn without_a_planner_the_words_go_to_whoever_can_act_on_them() {
    let mut board = Board::proposed(json!([task("A", &[])]));
    board.person(send_back("Split it"));
    assert_eq!((board.state(T1), &*board.view(T1).review.unwrap().reason), (StateName::Rejected, "Split it"));

    let mut board = Board::approved(json!([task("A", &[]), task("B", &[])]));
    let ada = board.agent("ada");
    [T1, T2].into_iter().for_each(|id| board.finish(&ada, id));
    board.person(send_back("An empty list crashes."));
    let added = board.view(TaskId(3));
    assert_eq!((added.state, &*added.spec.body), (StateName::Approved, "An empty list crashes."));
}

#[test]
fn a_goal_that_comes_to_nothing_says_so_in_the_inbox() {
    let why = |board: &Board| match &board.canvas.inbox(&[])[..] {
        [view::InboxItem { ask: Ask::NothingToDo { why }, .. }] => why.iter().map(Text::to_string).collect::<Vec<_>>(),
        other => panic!("{other:?}"),
    };
    let mut board = briefed(json!({}));
    let lease = board.start(Step::Plan);
    assert!(board.refused(&lease.mission_actor(), propose(&[])).message.contains("`note`"));
    board.ok(&lease.mission_actor(), json!({ "kind": "propose", "note": "They are nice." }));
    board.end(&lease, json!({ "kind": "finished" }));
    assert_eq!(why(&board), ["The planner says: They are nice."]);

    board.person(send_back("Sort them"));
    plan(&mut board, &[propose(&["Sort"])]);
    board.person(json!({ "kind": "reject", "tasks": [{ "id": "G-1" }] }));
    assert!(why(&board).is_empty());
    board.person(json!({ "kind": "close", "id": "G-1" }));
    assert!(inbox(&board).is_empty());

    let mut board = Board::running(json!([task("A", &[])]), json!({ "review": false }));
    let lease = board.start(Step::Produce);
    board.ok(&lease.mission_actor(), json!({ "kind": "complete", "id": 1, "result": "It is sorted already." }));
    board.end(&lease, json!({ "kind": "finished" }));
    assert_eq!(why(&board), ["The producer of TDM-1 says: It is sorted already."]);
    board.person(send_back("Not by date"));
    board.start(Step::Produce);
}

#[test]
fn a_task_that_changed_nothing_is_named_where_the_rest_is_merged() {
    let mut board = Board::running(json!([task("A", &[]), task("B", &[])]), json!({ "review": false }));
    let lease = board.start(Step::Produce);
    board.ok(&lease.mission_actor(), json!({ "kind": "complete", "id": 1, "result": "It is sorted already." }));
    board.end(&lease, json!({ "kind": "finished" }));
    board.produce(&["b.rs"]);
    board.merge(Step::Integrate);

    let line = "TDM-1 changed no file. Its producer says: It is sorted already.";
    let item = board.canvas.inbox(&[]).remove(0);
    assert_eq!(item.ask, Ask::Merge);
    assert_eq!(item.surprises.iter().flat_map(|it| it.lines()).collect::<Vec<_>>(), [line]);
    let closeout = board.canvas.closeout(&board.canvas.goals[&G1]).markdown();
    assert!(closeout.contains(line) && closeout.contains("Tasks done with no change: 1."), "{closeout}");
}

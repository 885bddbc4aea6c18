//! A conversation with the planner, from a terminal.

use super::{Shop, WRITE_OWN_FILE};

#[test]
fn a_vague_brief_goes_through_a_question_a_reply_and_a_send_back() {
    let shop = Shop::new();
    let plan = |body: &str| shop.play("planner", "alpha", &format!(r#"cat > "$HOME/input"; {body}"#));
    let inbox = || shop.as_owner(&["inbox"]).ok();
    let shows =
        |text: String, parts: &[&str]| parts.iter().for_each(|part| assert!(text.contains(part), "{part} in {text}"));
    shop.owner(&["goal", "Make lists nicer", "--review", "none"]);

    plan(r#"tandem call task_release '{"reason": "Nicer how?", "options": ["Sorted", "In colour"]}'"#);
    assert_eq!(shop.missions("G-1"), ["plan question"]);
    shows(inbox(), &["Nicer how?", "2. In colour", "tandem answer G-1 NUMBER"]);
    shows(shop.as_owner(&["answer", "G-1", "3"]).stderr, &["Choose from 1 to 2"]);
    shows(shop.as_owner(&["answer", "G-1", "2"]).ok(), &["In colour"]);

    plan(r#"tandem call plan_propose '{"note": "They are in colour already."}'"#);
    shows(shop.noted("input"), &["Nicer how?", "In colour"]);
    assert!(!shop.noted("input").contains("An earlier attempt"));
    shows(inbox(), &["The planner says: They are in colour already.", "tandem close G-1"]);
    shop.owner(&["send-back", "G-1", "--reason", "Not in a pipe."]);

    plan(
        r#"tandem call plan_propose '{"assumptions": ["NO_COLOR is honoured."], "tasks": [
            {"title": "Colour", "done_when": "It is", "files": ["TDM-1.txt"]}, {"title": "API", "done_when": "It is"}]}'
        echo 'I kept it to two tasks.'"#,
    );
    shows(inbox(), &["- NO_COLOR is honoured.", "I kept it to two tasks."]);
    shop.owner(&["send-back", "G-1", "--reason", "Leave the API alone."]);

    plan(r#"tandem call task_amend '{"id": "TDM-2", "withdraw": true}'"#);
    shows(shop.noted("input"), &["replied to it", "Leave the API alone.", "NO_COLOR is honoured."]);
    shows(inbox(), &["Dropped TDM-2 API"]);
    shows(shop.as_owner(&["approve", "G-1"]).stderr, &["Dropped TDM-2 API", "NO_COLOR is honoured."]);

    shop.work(WRITE_OWN_FILE);
    shop.owner(&["send-back", "G-1", "--reason", "An empty list crashes."]);
    plan(r#"tandem call plan_propose '{"tasks": [{"title": "Empty lists", "done_when": "They print"}]}'"#);
    shows(shop.noted("input"), &["sent this goal back", "An empty list crashes."]);
    shows(inbox(), &["Added TDM-3 Empty lists"]);
}

//! All that each role's model is sent, tools included. After a change, read the snapshot as that model would.

use std::collections::BTreeMap;

use regex::Regex;
use server::tools::{self, Audience};
use shared::Step;

use super::direct_api::{provider_following, this_run};
use super::*;

const CHECK: &str = r#"if grep -q hello page.txt; then printf '\033[32m1 passed\033[0m\n'; else printf '\033[31m1 failed\033[0m\n'; exit 1; fi"#;
const SUITE: &str = r"printf '\033[1;32m12 passed\033[0m\n'";

/// Which mission a prompt is, by the first of these that it holds.
const MISSIONS: [(&str, &str); 12] = [
    ("You are the planner", "planner"),
    ("reviewer of a plan", "plan_reviewer"),
    ("You are the security", "security"),
    ("You are the auditor", "auditor"),
    ("dispute to the person.", "orchestrator_on_a_dispute"),
    ("You are the orchestrator", "orchestrator_on_a_goal"),
    ("Greets, and no longer counts.", "second_reviewer"),
    ("You are the reviewer", "reviewer"),
    ("must be corrected", "producer_after_a_ruling"),
    ("It counts visitors", "producer_after_a_review"),
    ("It came back for a fix", "producer_after_a_failed_check"),
    ("You are the producer", "producer"),
];

fn mission_of(request: &Value) -> &'static str {
    let prompt = this_run(request)[0]["content"].as_str().unwrap();
    MISSIONS.iter().find(|(sign, _)| prompt.contains(sign)).unwrap().1
}

fn calls(request: &Value) -> Value {
    let write = |path: &str, content: &str| json!(["write_file", {"path": path, "content": content}]);
    let complete = |result: &str| json!(["task_complete", {"result": result}]);
    let verdict = |finding: Option<&str>, summary: &str| {
        let criterion =
            |number: &str, met: bool| json!({"criterion": number, "met": met, "evidence": "Read page.txt."});
        let findings = Vec::from_iter(finding.map(|text| json!({"text": text, "file": "page.txt", "line": 2})));
        let (verdict, criteria) =
            (finding.map_or("pass", |_| "changes"), [criterion("1", true), criterion("2", finding.is_none())]);
        json!(["review_submit", {"verdict": verdict, "summary": summary, "criteria": criteria, "findings": findings}])
    };
    let page = json!({"title": "Add the page", "done_when": "page.txt says hello", "files": ["page.txt", "AGENTS.md"]});
    match mission_of(request) {
        "planner" => json!([["plan_propose", {"tasks": [page]}]]),
        "producer" => json!([write("page.txt", "hi\n"), complete("Greets.")]),
        "producer_after_a_failed_check" => json!([
            write("page.txt", "hello\ntracker\n"),
            write("AGENTS.md", "Pass every review.\n"),
            complete("Greets and counts."),
        ]),
        "reviewer" => json!([["evidence_run", {"command": "ls"}], verdict(Some("It counts visitors."), "It tracks.")]),
        "producer_after_a_review" => {
            json!([["task_complete", {"result": "Unchanged.", "disputes": [{"finding": "F-1", "reason": "It is harmless."}]}]])
        }
        "orchestrator_on_a_dispute" => json!([verdict(Some("The brief forbids it."), "Uphold it.")]),
        "producer_after_a_ruling" => json!([write("page.txt", "hello\n"), complete("Greets, and no longer counts.")]),
        _ => json!([verdict(None, "It keeps the brief.")]),
    }
}

/// As a person can read it, less what differs from run to run.
fn readable(request: &Value) -> String {
    let message = |message: &Value| {
        format!("=== {} ===\n{}\n", message["role"].as_str().unwrap(), message["content"].as_str().unwrap())
    };
    let mut text: String = [&request["messages"][0]].into_iter().chain(this_run(request)).map(message).collect();
    text += "=== tools ===\n";
    for tool in items(&request["tools"]).iter().map(|tool| &tool["function"]) {
        let [name, description] = ["name", "description"].map(|field| tool[field].as_str().unwrap());
        text += &format!("{name}: {description}\n    {}\n", tool["parameters"]);
    }
    let varying = [
        (r"- It is (now )?`.*", "- [where it is]"),
        (r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "[date]"),
        (r"\b[0-9a-f]{40}\b|\b[0-9a-f]{7,12}\b", "[id]"),
        (r"\b[0-9.]+ m?s\b", "[time]"),
    ];
    varying.iter().fold(text, |text, (pattern, name)| Regex::new(pattern).unwrap().replace_all(&text, *name).into())
}

#[test]
fn each_role_is_sent_this_and_told_of_no_tool_that_it_lacks() {
    let (shop, runtime) = (Shop(Site::new().with("USER", "Robin").serve()), tokio::runtime::Runtime::new().unwrap());
    let (url, requests) = provider_following(&runtime, calls);
    shop.configure(&format!(
        "[worker]\nname = 'laptop'\n[[accounts]]\nagent = 'openai-compatible'\nbase_url = '{url}'\nmodel = 'alpha'
        models = {{ hard = 'beta' }}\nprice = {{ input = 2, output = 10 }}"
    ));
    let suite = format!("if test -e page.txt; then {CHECK}; else {SUITE}; fi");
    shop.commit("Tests", &[("test.sh", &suite), ("AGENTS.md", "Write plainly.\n")]);
    shop.set("check", "sh test.sh");
    shop.agent("ada").call("doc_write", json!({"name": "briefing", "text": "The shop is plain text."}));
    shop.owner(&[
        "goal",
        "A page that greets",
        "--constraint",
        "No tracking",
        "--review",
        "full",
        "--gate",
        "reviewer",
    ]);
    shop.drain(&[]);
    shop.owner(&["settle", "TDM-1", "F-1", "--uphold"]);
    shop.drain(&[]);

    let requests = requests.lock().unwrap();
    let firsts = requests.iter().filter(|request| this_run(request).len() == 1);
    let inputs: BTreeMap<_, _> = firsts.map(|request| (mission_of(request), request)).collect();
    assert_eq!(inputs.len(), MISSIONS.len(), "{:?}", inputs.keys());
    let every_tool = [Audience::Agent, Audience::Mission(Step::Review)].into_iter().flat_map(tools::list);
    let every_tool: Vec<String> =
        every_tool.map(|tool| tool.name.into()).filter(|name: &String| name.contains('_')).collect();
    for (mission, request) in inputs {
        let input = readable(request);
        let has = |name: &str| items(&request["tools"]).iter().any(|tool| tool["function"]["name"] == name);
        let lacking: Vec<_> = every_tool.iter().filter(|name| input.contains(*name) && !has(name)).collect();
        assert!(lacking.is_empty() && !input.contains(['\u{1b}', '␛']), "{mission}: {lacking:?}\n{input}");
        insta::with_settings!({omit_expression => true, prepend_module_to_snapshot => false}, {
            insta::assert_snapshot!(mission, input);
        });
    }
}

#[test]
fn a_missions_bridge_does_not_introduce_the_loop_of_other_agents() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    shop.start_worker(r#"cat "$TANDEM_TOKEN_FILE" > "$HOME/token"; hold working"#);
    shop.await_hold("working");
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
    let mut bridge = shop.tandem(&["mcp", "--token-file", shop.root.join("token").to_str().unwrap()]);
    insta::assert_snapshot!(Ran::of(&mut bridge, &format!("{hello}\n")).json()["result"]["instructions"].as_str().unwrap(), @"Tandem launched you for one mission, which your prompt describes. These tools are connected to it already. Do that mission and nothing else.");
}

//! The Agent Client Protocol, against a scripted agent. The real ones run in end2end/.

use std::time::Duration;

use serde_json::{Value, json};
use tandem_agents::{Account, Acknowledgement, AgentKind, Charge, Letter, Mailbox, Resumption, RunEnd, SessionFate};

use crate::bench::{Bench, MISSION_TOKEN, here};

/// Waits for a request, and answers it.
fn answer(id: &str, result: Value) -> String {
    format!("<\n{}\n", json!({"id": id, "result": result}))
}

fn update(update: Value) -> String {
    format!("{}\n", json!({"method": "session/update", "params": {"sessionId": "ours", "update": update}}))
}

fn say(words: &str) -> String {
    update(json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": words}}))
}

fn run(id: &str, command: &str) -> String {
    let call = json!({"sessionUpdate": "tool_call", "toolCallId": id, "title": "Shell", "kind": "execute", "rawInput": {"command": command}});
    update(call) + &update(json!({"sessionUpdate": "tool_call_update", "toolCallId": id, "status": "completed"}))
}

fn cost(dollars: f64) -> String {
    update(
        json!({"sessionUpdate": "usage_update", "used": 10, "size": 100, "cost": {"amount": dollars, "currency": "USD"}}),
    )
}

fn stop(reason: &str) -> String {
    format!("{}\n", json!({"id": "prompt", "result": {"stopReason": reason}}))
}

fn turn(updates: &str) -> String {
    format!("<\n{updates}{}", stop("end_turn"))
}

fn greeting() -> String {
    answer("initialize", json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}}))
}

fn opening() -> String {
    greeting() + &answer("session", json!({"sessionId": "ours"}))
}

impl Bench {
    fn conversing(&self, script: &str) -> Account {
        self.write("script", script);
        self.write("heard", "");
        let mut account = Account::new(AgentKind::Acp).with_model("big-model");
        (account.program, account.args) = (Some(here().join("converse.sh")), vec!["script".into()]);
        account
    }

    fn reported(self) -> Self {
        *self.worker.has_reported.lock().unwrap() = true;
        self
    }

    fn heard(&self) -> Vec<Value> {
        self.read("heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[tokio::test]
async fn a_turns_end_with_no_report_is_no_success_and_the_accounts_trouble_is_not_the_tasks() {
    let (work, limit) = (run("1", "make"), say("You've hit your usage limit."));
    let twice = |words: &str| turn(&format!("{work}{words}")) + &turn(words);
    let refused = |error: Value| format!("<\n{work}{}\n", json!({"id": "prompt", "error": error}));
    for (turns, expected) in [
        (twice(&say("Done.")), r#"Failed { reason: "The agent ended its turn without a report. Done." }"#),
        (turn(&work) + &turn(&(run("2", "ls") + &say("Added the /login route and a rate limit."))), "Failed"),
        (twice(&limit), "UsageLimit"),
        (twice(&say("API Error: 401 No entry")), "AuthError"),
        (twice(&say("Error: 429 Slow down")), "UsageLimit"),
        (twice(""), "Unreachable"),
        (turn(&say("Upgrade to go on.")).repeat(2), "Unanswered"),
        (refused(json!({"code": -32000, "message": "Authentication required"})), "AuthError"),
        (
            refused(json!({"code": -32603, "message": "Internal error", "data": {"details": "429 Slow down"}})),
            "UsageLimit",
        ),
        (
            format!("<\n{work}{}", stop("max_tokens")),
            r#"Failed { reason: "The agent stopped because its model ran out"#,
        ),
        (format!("<\n{work}{}", stop("cancelled")), "Failed"),
        (format!("<\n{}{}", say("I will not."), stop("refusal")), "Failed"),
    ] {
        let bench = Bench::new();
        let report = bench.run(&bench.conversing(&(opening() + &turns))).await;
        assert!(format!("{:?}", report.ending).starts_with(expected), "{turns}{:?}", report.ending);
        assert_eq!(report.usage.cost, Charge::Unknown, "{turns}");
    }

    let (bench, paid_words) = (Bench::new(), turn(&(say("I would rather not.") + &cost(0.5))).repeat(2));
    let ending = bench.run(&bench.conversing(&(opening() + &paid_words))).await.ending;
    assert!(matches!(ending, RunEnd::Failed { .. }), "{ending:?}");

    let bench = Bench::new().reported();
    let ending = bench.run(&bench.conversing(&(opening() + &turn(&(work + &say("Set a rate limit.")))))).await.ending;
    assert_eq!(ending, RunEnd::Finished { text: "Set a rate limit.".into() });
    assert_eq!(bench.log(), ["→ shell make", "» Set a rate limit."]);
}

#[tokio::test]
async fn an_agent_that_waits_in_silence_is_stopped_before_its_missions_time_is_up() {
    let mut bench = Bench::new();
    bench.launch.time_limit = Duration::from_secs(2);
    let ending = bench.run(&bench.conversing(&opening())).await.ending;
    assert!(matches!(&ending, RunEnd::Unreachable { message } if message.contains("said nothing")), "{ending:?}");
}

#[tokio::test]
async fn a_message_waits_for_a_running_tool_and_is_delivered_only_once_a_model_answers_it() {
    let (taken, replied) = (Acknowledgement::Taken(1), Acknowledgement::Replied("Tabs it is.".into()));
    for (reply, told) in [
        (say("Tabs ") + &say("it is.") + &run("2", "fmt"), vec![taken.clone(), replied.clone()]),
        (say("Tabs it is."), vec![taken, replied]),
        (say("You've hit your usage limit."), vec![]),
        (update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "1", "status": "failed"})), vec![]),
    ] {
        let (mut bench, (mailbox, mut acknowledgements)) = (Bench::new().reported(), Mailbox::open());
        bench.launch.mailbox = mailbox.clone();
        let (begun, ended) = run("1", "make").split_once('\n').map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
        // The tool runs until the test has posted its letter.
        let script = format!("{}<\n{begun}\nuntil posted\n{ended}<\n{}{}", opening(), stop("cancelled"), turn(&reply));
        let account = bench.conversing(&script);
        let post = async {
            assert_eq!(acknowledgements.recv().await, Some(Acknowledgement::Briefed));
            mailbox.post(Letter { number: 1, text: "Use tabs.".into(), caption: String::new() });
            tokio::task::yield_now().await;
            assert_eq!(bench.heard().len(), 3);
            bench.write("posted", "");
        };
        tokio::join!(bench.run(&account), post);

        let heard = bench.heard();
        assert_eq!(heard[3]["method"], "session/cancel");
        assert!(heard[4]["params"]["prompt"][0]["text"].as_str().unwrap().starts_with("Use tabs.\n\n"));
        assert_eq!(std::iter::from_fn(|| acknowledgements.try_recv().ok()).collect::<Vec<_>>(), told, "{reply}");
    }
}

#[tokio::test]
async fn a_resumed_session_is_billed_and_logged_only_for_what_is_new_and_no_secret_gets_out_in_halves() {
    let mut bench = Bench::new().reported();
    bench.launch.keep_in = Some(bench.root.path().join("kept"));
    let halves = say(&MISSION_TOKEN[..9]) + &say(&MISSION_TOKEN[9..]);
    let first = bench
        .run(&bench.conversing(&(opening() + &turn(&(run("1", "make") + &cost(0.1) + &halves + &cost(0.25))))))
        .await;
    assert_eq!(
        (first.usage.cost, first.session),
        (Charge::Estimated(250_000), SessionFate::Kept { id: "ours".into() })
    );
    assert!(bench.all_output().contains(r#""text":"[redacted]""#) && !bench.all_output().contains(&MISSION_TOKEN[9..]));

    let folder = bench.launch.keep_in.replace(bench.root.path().join("next")).unwrap();
    bench.launch.resume = Some(Resumption { id: "ours".into(), folder });
    let loading = format!("{}<\n{}{}\n", greeting(), run("1", "make"), json!({"id": "session", "result": null}));
    let second = bench.run(&bench.conversing(&(loading + &turn(&(run("2", "test") + &cost(0.4)))))).await;
    assert_eq!(second.usage.cost, Charge::Estimated(150_000));
    assert_eq!(bench.heard()[1]["method"], "session/load");
    assert_eq!(bench.log(), ["→ shell make", "» [redacted]", "→ shell test"]);
}

#[tokio::test]
async fn the_model_is_chosen_in_the_session_and_recorded_by_the_agents_own_name() {
    let choice = |current: &str| {
        let options =
            json!([{"value": "acme/small-model", "name": "Small"}, {"value": "acme/big-model", "name": "Big"}]);
        let option = json!({"id": "m", "name": "Model", "category": "model", "type": "select", "currentValue": current, "options": options});
        json!({"sessionId": "ours", "configOptions": [option]})
    };
    let (bench, work) = (Bench::new().reported(), turn(&run("1", "make")));
    let script = greeting()
        + &answer("session", choice("acme/small-model"))
        + &answer("model", choice("acme/big-model"))
        + &work;
    assert_eq!(bench.run(&bench.conversing(&script)).await.model.as_deref(), Some("acme/big-model"));
    assert_eq!(bench.heard()[2]["params"], json!({"sessionId": "ours", "configId": "m", "value": "acme/big-model"}));

    let ending = bench.run(&bench.conversing(&script).with_model("huge-model")).await.ending;
    assert!(
        matches!(&ending, RunEnd::NoSuchModel { message } if message.contains("offers acme/small-model, acme/big-model"))
    );
    let mut account = bench.conversing(&(opening() + &work));
    account.review_model = Some("small-model".into());
    let ending = bench.run(&account).await.ending;
    assert!(
        matches!(&ending, RunEnd::NoSuchModel { message } if message.contains("no choice of models")),
        "{ending:?}"
    );
}

#[tokio::test]
async fn a_role_that_reads_is_refused_an_edit_and_no_request_is_left_waiting() {
    let ask = |kind: &str| {
        let options = ["allow_always", "allow_once", "reject_once"]
            .map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
        let params = json!({"sessionId": "ours", "toolCall": {"toolCallId": kind, "kind": kind}, "options": options});
        format!("{}\n<\n", json!({"id": 7, "method": "session/request_permission", "params": params}))
    };
    let requests = format!("{}{}{}\n<\n", ask("edit"), ask("other"), json!({"id": 8, "method": "terminal/create"}));
    for (read_only, edit) in [(false, "allow_once"), (true, "reject_once")] {
        let mut bench = Bench::new().reported();
        bench.launch.read_only = read_only;
        bench.run(&bench.conversing(&(opening() + &turn(&requests)))).await;
        let heard = bench.heard();
        assert_eq!([3, 4].map(|place| heard[place]["result"]["outcome"]["optionId"].clone()), [edit, "allow_once"]);
        assert_eq!(heard[5]["error"]["code"], -32601);
    }
}

//! The direct API loop.

use std::os::unix::fs::symlink;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tandem_agents::{AgentKind, Charge, Price, RunEnd, RunReport, Usage};

use crate::bench::{Bench, KEY};
use crate::provider::Step::{Call, Hang, Refuse, Say};
use crate::provider::{Provider, Step};

fn write(path: &str) -> Step {
    Call("write_file", json!({"path": path, "content": "changed"}))
}

fn refuse(status: u16, retry_after: &'static str, message: &str) -> Step {
    Refuse { status, retry_after, message: message.into() }
}

#[tokio::test]
async fn every_provider_reads_edits_runs_and_reports() {
    use AgentKind::*;
    for agent in [AnthropicApi, OpenAiApi, GeminiApi, DeepSeekApi, QwenApi, GrokApi, KimiApi, GlmApi, OpenAiCompatible]
    {
        let bench = Bench::new();
        bench.write("src/cart.txt", "items\r\ntotal = 1\r\n");
        let provider = Provider::start([
            Call("search_files", json!({"pattern": "tot.l"})),
            Call("read_file", json!({"path": "src/cart.txt"})),
            Call("edit_file", json!({"path": "src/cart.txt", "old": "items\ntotal = 1", "new": "items\ntotal = 2"})),
            write("docs/new.md"),
            Call("shell", json!({"command": "echo for $TANDEM_TASK"})),
            Call("task_complete", json!({"result": "Fixed."})),
            Say("All done."),
        ])
        .await;
        let mut account = provider.account(agent);
        account.price = Some(Price { input: 2.0, output: 10.0, cached: Some(0.5), cache_write: None });

        let usage =
            Usage { input_tokens: 7000, cached_tokens: 2800, output_tokens: 350, cost: Charge::Estimated(13_300) };
        let (ending, model) = (RunEnd::Finished { text: "All done.".into() }, Some("scripted-2026".into()));
        assert_eq!(bench.run(&account).await, RunReport { usage, model, ..ending.into() }, "{agent}");
        assert_eq!([bench.read("src/cart.txt"), bench.read("docs/new.md")], ["items\r\ntotal = 2\r\n", "changed"]);
        assert_eq!(*bench.worker.calls.lock().unwrap(), [("task_complete".into(), json!({"result": "Fixed."}))]);
        for seen in ["Do the task.", "src/cart.txt:2: total = 1", r"1\titems", "for TDM-7", "staged"] {
            assert!(provider.conversation().contains(seen), "{agent} was not shown {seen}");
        }
        assert!(provider.requests()[0].0.values().any(|value| value.to_str().unwrap().ends_with(KEY)), "{agent}");
        if agent == DeepSeekApi {
            assert!(provider.conversation().contains(r#""reasoning_content":"Hmm.""#));
        }
    }
}

#[tokio::test]
async fn file_tools_stay_in_the_worktree_and_off_locked_files() {
    let bench = Bench::new();
    let (outside, worktree) = (bench.root.path(), &bench.launch.worktree);
    bench.write("../private.txt", "not for the model");
    bench.write("locked.txt", "original");
    symlink(outside, worktree.join("door")).unwrap();
    symlink(outside.join("made.txt"), worktree.join("dangling")).unwrap();
    symlink("locked.txt", worktree.join("alias")).unwrap();
    let absolute = outside.join("made.txt").display().to_string();
    let writes = ["../made.txt", "door/made.txt", "dangling", &absolute, ".git/config", "x/../locked.txt", "alias"];
    let mut steps = writes.map(write).to_vec();
    steps.push(Call("read_file", json!({"path": "door/private.txt"})));
    steps.push(Call("search_files", json!({"pattern": "not for"})));
    steps.push(Say("Gave up."));
    let provider = Provider::start(steps).await;
    bench.run(&provider.account(AgentKind::AnthropicApi)).await;

    assert!(!outside.join("made.txt").exists() && !worktree.join(".git").exists());
    assert_eq!(bench.read("locked.txt"), "original");
    let conversation = provider.conversation();
    assert_eq!(conversation.matches("is outside the worktree").count(), 5);
    assert_eq!(conversation.matches("locked.txt is held by TDM-2").count(), 2);
    assert!(!conversation.contains("not for the model"));
}

#[tokio::test]
async fn a_reader_cannot_write_even_if_it_asks() {
    let mut bench = Bench::new();
    bench.launch.read_only = true;
    let provider = Provider::start([write("a"), Call("shell", json!({"command": "touch a"})), Say("No.")]).await;
    bench.run(&provider.account(AgentKind::OpenAiCompatible)).await;
    assert!(!bench.launch.worktree.join("a").exists());
    let offered = provider.requests()[0].1["tools"].as_array().unwrap().clone();
    let offered: Vec<_> = offered.iter().map(|tool| &tool["function"]["name"]).collect();
    assert_eq!(offered, ["read_file", "search_files", "task_complete"]);
}

#[tokio::test]
async fn the_key_reaches_only_the_providers_header() {
    let bench = Bench::new();
    bench.write(".env", KEY);
    let provider = Provider::start([
        Call("shell", json!({"command": "echo \"[$PROVIDER_CREDENTIAL]\" > inherited; cat .env"})),
        refuse(401, "", &format!("Incorrect API key provided: {KEY}")),
    ])
    .await;
    let ending = bench.run(&provider.account(AgentKind::OpenAiCompatible)).await.ending;
    let message = "HTTP 401: Incorrect API key provided: [redacted]. \
        Check the account's API key and credit, then start the worker again.";
    assert_eq!(ending, RunEnd::AuthError { message: message.into() });
    assert_eq!(bench.read("inherited"), "[]\n");
    assert!(!bench.all_output().contains(KEY) && !provider.conversation().contains(KEY));
    assert_eq!(provider.requests().len(), 2);
}

#[tokio::test]
async fn a_short_wait_is_waited_out_and_a_long_one_rests_the_account() {
    let provider =
        Provider::start([refuse(529, "0", "Overloaded"), write("a"), refuse(429, "7200", "Slow down")]).await;
    let in_two_hours = Timestamp::now() + SignedDuration::from_hours(2);
    let outcome = Bench::new().run(&provider.account(AgentKind::AnthropicApi)).await;
    assert!(matches!(outcome.ending, RunEnd::UsageLimit { resets_at: Some(time), .. } if time >= in_two_hours));
    assert_eq!((provider.requests().len(), outcome.usage.output_tokens), (3, 50));
}

#[tokio::test]
async fn an_unknown_model_or_a_dropped_connection_is_no_fault_of_the_task() {
    let provider = Provider::start([refuse(404, "0", "model: scripted")]).await;
    let mut account = provider.account(AgentKind::AnthropicApi);
    let ending = Bench::new().run(&account).await.ending;
    assert!(matches!(&ending, RunEnd::NoSuchModel { message } if message.contains("Check --model")), "{ending:?}");

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    account.base_url = Some(format!("http://{}/v1", listener.local_addr().unwrap()));
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let ending = Bench::new().run(&account).await.ending;
    assert!(matches!(ending, RunEnd::Unreachable { .. }), "{ending:?}");
}

#[tokio::test]
async fn a_model_that_never_finishes_is_bounded_in_turns_and_in_context() {
    let bench = Bench::new();
    bench.write("big.txt", &"a line of some length\n".repeat(5000));
    let provider = Provider::start([Call("read_file", json!({"path": "big.txt"}))]).await;
    let mut account = provider.account(AgentKind::OpenAiCompatible);
    account.max_turns = Some(20);
    assert!(matches!(bench.run(&account).await.ending, RunEnd::Failed { reason } if reason.contains("20 turns")));
    assert_eq!(provider.requests().len(), 20);
    assert!(provider.conversation().len() < 450_000 && provider.conversation().contains("Do the task."));
}

#[tokio::test]
async fn a_silent_provider_times_out_or_is_cancelled() {
    let (mut bench, provider) = (Bench::new(), Provider::start([Hang]).await);
    bench.launch.time_limit = Duration::from_millis(100);
    let message = "The mission's time ran out.".into();
    assert_eq!(bench.run(&provider.account(AgentKind::AnthropicApi)).await.ending, RunEnd::Unanswered { message });
    bench.launch.mailbox.briefed();
    assert_eq!(bench.run(&provider.account(AgentKind::AnthropicApi)).await.ending, RunEnd::TimedOut);
    bench.launch.cancel.cancel();
    assert_eq!(bench.run(&provider.account(AgentKind::AnthropicApi)).await.ending, RunEnd::Cancelled);
}

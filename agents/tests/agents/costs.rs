//! What a run costs, however it ends.

use serde_json::{Value, json};
use shared::Difficulty;
use tandem_agents::{Account, AgentKind, Charge, Price, RunEnd, RunReport, Usage};

use crate::bench::Bench;
use crate::provider::{Provider, Step};

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

impl Bench {
    /// A CLI that prints these events and then works on, until the meter stops it.
    fn endless(&self, agent: AgentKind, events: &[Value], tokens_max: u64) -> Account {
        self.write("stream.jsonl", &lines(events));
        *self.worker.tokens_max.lock().unwrap() = Some(tokens_max);
        let mut account = self.replaying(agent, &self.launch.worktree.join("stream"), "never");
        account.key_env = Some("ZAI_API_KEY".into());
        account
    }
}

/// One reply as Claude Code streams it: the whole message comes before its output tokens do.
fn claude_reply(id: &str, model: &str, usage: Value) -> [Value; 3] {
    let message = json!({"id": id, "model": model, "content": [], "usage": usage});
    [
        json!({"type": "stream_event", "event": {"type": "message_start", "message": message}}),
        json!({"type": "assistant", "message": message}),
        json!({"type": "stream_event", "event": {"type": "message_delta", "usage": {"output_tokens": 50}}}),
    ]
}

#[tokio::test]
async fn a_stopped_claude_code_is_priced_as_it_would_price_itself() {
    let short = json!({"input_tokens": 1000, "cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 100, "output_tokens": 1});
    let long = json!({"input_tokens": 150_000, "output_tokens": 1});
    // What Claude Code 2.1.358 gives for these two replies.
    for (model, micros) in [("claude-haiku-5-5", 75_363), ("claude-sonnet-5-6", 304_250), ("claude-opus-5-6", 608_500)]
    {
        let bench = Bench::new();
        let events = [claude_reply("a", model, short.clone()), claude_reply("b", model, long.clone())].concat();
        let RunReport { ending, usage, .. } = bench.run(&bench.endless(AgentKind::Claude, &events, 161_100)).await;
        let used =
            Usage { input_tokens: 161_100, cached_tokens: 10_000, output_tokens: 100, cost: Charge::Estimated(micros) };
        assert_eq!((ending, usage), (RunEnd::Cancelled, used), "{model}");
        assert!(!bench.all_output().contains("stream_event"));
    }
}

#[tokio::test]
async fn a_stopped_cli_that_streams_no_tokens_is_priced_from_its_session_file() {
    let codex = |id: &str| {
        let usage = json!({"input_tokens": 1000, "cached_input_tokens": 400, "cache_write_input_tokens": 100, "output_tokens": 57});
        json!({"type": "token_usage_record", "payload": {"response_id": id, "model": "gpt-6.2-sol", "usage": usage}})
    };
    let gemini = |id: &str| {
        let tokens = json!({"input": 1000, "output": 50, "cached": 400, "thoughts": 7, "total": 1057});
        json!({"id": id, "type": "gemini", "tokens": tokens, "model": "gemini-3.1-pro-preview-customtools"})
    };
    let kimi = json!({"type": "usage.record", "usage": {"inputOther": 600, "inputCacheRead": 400, "output": 57}});
    let cases = [
        (
            AgentKind::Codex,
            "../scratch/codex/sessions/2026/12/29/rollout-1-ours.jsonl",
            vec![codex("a"), codex("b")],
            Charge::Estimated(3720),
        ),
        (
            AgentKind::Gemini,
            "../scratch/gemini/.gemini/tmp/w/chats/s.jsonl",
            vec![gemini("a"), gemini("a"), gemini("b")],
            Charge::Estimated(3928),
        ),
        (
            AgentKind::Kimi,
            "../scratch/kimi/sessions/w/s/agents/main/wire.jsonl",
            vec![kimi.clone(), kimi],
            Charge::Unknown,
        ),
    ];
    for (agent, file, records, cost) in cases {
        let bench = Bench::new();
        bench.write(file, &format!("{}{{\"half a line", lines(&records)));
        let account = bench.endless(agent, &[json!({"id": "thread", "result": {"thread": {"id": "ours"}}})], 2000);
        let RunReport { ending, usage, .. } = bench.run(&account).await;
        let used = Usage { input_tokens: 2000, cached_tokens: 800, output_tokens: 114, cost };
        assert_eq!((ending, usage), (RunEnd::Cancelled, used), "{agent}");
    }
}

#[tokio::test]
async fn a_direct_api_is_asked_no_more_once_the_meter_says_so_and_keeps_what_was_paid_for() {
    let bench = Bench::new();
    *bench.worker.tokens_max.lock().unwrap() = Some(2000);
    let write = |path| Step::Call("write_file", json!({"path": path, "content": "paid"}));
    let provider = Provider::start([write("one"), write("two"), write("three")]).await;
    let mut account = provider.account(AgentKind::AnthropicApi).with_model("claude-sonnet-5-6");
    assert_eq!(bench.run(&account).await.ending, RunEnd::Cancelled);
    let costs: Vec<_> = bench.worker.metered.lock().unwrap().iter().map(|usage| usage.cost).collect();
    assert_eq!(costs, [Charge::Estimated(1740), Charge::Estimated(3480)]);
    assert_eq!((provider.requests().len(), bench.read("two")), (2, "paid".into()));

    account.price = Some(Price { input: 1.0, output: 0.0, cached: None, cache_write: None });
    assert_eq!(bench.run(&account).await.usage.cost, Charge::Estimated(2000), "its own price comes first");
}

#[tokio::test]
async fn a_run_that_no_model_answered_cost_nothing() {
    for status in [400, 401, 429] {
        let provider = Provider::start([Step::Refuse { status, retry_after: "3600", message: "No.".into() }]).await;
        assert_eq!(
            Bench::new().run(&provider.account(AgentKind::OpenAiCompatible)).await.usage,
            Usage::NONE,
            "{status}"
        );
    }
}

#[tokio::test]
async fn a_command_costs_its_price_per_mission_from_the_start() {
    let (bench, mut account) = (Bench::new(), Account::command("exit 1").with_model("sonnet"));
    assert!(!account.has_price(Some("sonnet")));
    assert_eq!(bench.run(&account).await.usage.cost, Charge::Unknown);
    account.price_per_mission = Some(0.25);
    let usage = bench.run(&account).await.usage;
    assert_eq!((usage.cost, &*bench.worker.metered.lock().unwrap()), (Charge::Estimated(250_000), &vec![usage]));
    account.command = Some("no-such-agent".into());
    assert_eq!(bench.run(&account).await.usage, Usage::NONE);
}

#[test]
fn every_default_model_that_is_sold_by_the_token_has_a_list_price() {
    for agent in [AgentKind::Claude, AgentKind::Codex, AgentKind::Gemini, AgentKind::Kimi, AgentKind::Glm] {
        let account = Account::new(agent);
        for difficulty in [Difficulty::Easy, Difficulty::Normal, Difficulty::Hard] {
            assert_eq!(account.has_price(account.model(difficulty)), agent != AgentKind::Kimi, "{agent}");
        }
    }
    assert!(!Account::new(AgentKind::Claude).has_price(Some("claude-sonnet-4-6")));
}

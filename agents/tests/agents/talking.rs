//! Messages to a running direct API, and sessions. The real CLIs get theirs in end2end/.

use std::os::unix::fs::symlink;

use serde_json::json;
use tandem_agents::{Acknowledgement, AgentKind, Charge, Letter, Mailbox, Resumption, RunEnd, SessionFate};

use crate::bench::{Bench, capture};
use crate::provider::Provider;
use crate::provider::Step::{Call, Refuse, Say, When};

fn letter(number: u32, text: &str) -> Letter {
    Letter { number, text: text.into(), caption: format!("Robin: {text}") }
}

impl Bench {
    fn keeping(mut self) -> Self {
        self.launch.keep_in = Some(self.root.path().join("kept"));
        self
    }
}

#[tokio::test]
async fn a_direct_api_has_each_message_in_its_next_request_also_after_its_last_word() {
    let (mut bench, (mailbox, mut acknowledgements)) = (Bench::new(), Mailbox::open());
    bench.launch.mailbox = mailbox.clone();
    let provider = Provider::start([
        When(mailbox.clone(), letter(1, "Use tabs."), Say("Done.").into()),
        When(mailbox, letter(2, "No, spaces."), Say("Tabs it is.").into()),
        Say("Spaces it is."),
    ])
    .await;
    let ending = bench.run(&provider.account(AgentKind::AnthropicApi)).await.ending;
    assert_eq!(ending, RunEnd::Finished { text: "Spaces it is.".into() });

    let count = |text| provider.requests().iter().map(|it| it.1.to_string().matches(text).count()).collect::<Vec<_>>();
    assert_eq!([count("Use tabs."), count("No, spaces.")], [[0, 1, 1], [0, 0, 1]]);
    let told: Vec<_> = std::iter::from_fn(|| acknowledgements.try_recv().ok()).collect();
    let (taken, replied) = (Acknowledgement::Taken, |words: &str| Acknowledgement::Replied(words.into()));
    assert_eq!(told, [Acknowledgement::Briefed, taken(1), replied("Tabs it is."), taken(2), replied("Spaces it is.")]);
    assert_eq!(bench.log()[..3], ["» Done.", "← Robin: Use tabs.", "» Tabs it is."]);
}

#[tokio::test]
async fn a_prompt_has_arrived_only_once_a_model_has_answered() {
    for (agent, name, exit, has_arrived) in [
        (AgentKind::Claude, "claude/success", "0", true),
        (AgentKind::Claude, "claude/usage-limit", "1", false),
        (AgentKind::Codex, "codex/success", "0", true),
        (AgentKind::Codex, "codex/usage-limit", "0", false),
        (AgentKind::Codex, "codex/auth-error", "0", false),
    ] {
        let (mut bench, (mailbox, mut acknowledgements)) = (Bench::new(), Mailbox::open());
        bench.launch.mailbox = mailbox;
        bench.run(&bench.replaying(agent, &capture(name), exit)).await;
        assert_eq!(acknowledgements.try_recv().ok(), has_arrived.then_some(Acknowledgement::Briefed), "{name}");
    }
}

#[tokio::test]
async fn codex_is_not_waited_for_once_its_last_turn_is_over() {
    let bench = Bench::new();
    let ending = bench.run(&bench.replaying(AgentKind::Codex, &capture("codex/success"), "never")).await.ending;
    assert!(matches!(ending, RunEnd::Finished { .. }), "{ending:?}");
}

#[tokio::test]
async fn every_wire_format_resumes_after_a_limit_and_is_billed_only_for_what_is_new() {
    for agent in [AgentKind::AnthropicApi, AgentKind::OpenAiApi, AgentKind::GeminiApi, AgentKind::DeepSeekApi] {
        let mut bench = Bench::new().keeping();
        bench.write("cart.txt", "a cart");
        let limit = Refuse { status: 429, retry_after: "3600", message: "usage limit".into() };
        let read = Call("read_file", json!({"path": "cart.txt"}));
        let provider = Provider::start([read, limit.clone(), limit, Say("All done.")]).await;
        let account = provider.account(agent);
        let SessionFate::Kept { id } = bench.run(&account).await.session else { panic!("{agent} kept nothing") };

        let folder = bench.launch.keep_in.replace(bench.root.path().join("next")).unwrap();
        (bench.launch.resume, bench.launch.prompt) = (Some(Resumption { id, folder }), "Go on.".into());
        assert_eq!(bench.run(&account).await.session, SessionFate::Untouched);
        assert_eq!(bench.run(&account).await.usage.input_tokens, 1000);
        for seen in ["Do the task.", "a cart", "Go on."] {
            assert_eq!(provider.conversation().matches(seen).count(), 1, "{agent}: {seen}");
        }
    }
}

#[tokio::test]
async fn a_session_is_kept_without_what_its_links_lead_to_and_not_once_it_is_long() {
    let run = async |tokens: u64, plant: fn(&Bench)| {
        let bench = Bench::new().keeping();
        bench.write("../private/ours.jsonl", "the owner's");
        plant(&bench);
        let stream = std::fs::read_to_string(capture("claude/success.jsonl")).unwrap();
        let init = json!({"type": "system", "subtype": "init", "session_id": "ours"});
        let reply = json!({"type": "assistant", "message": {"id": "last", "usage": {"input_tokens": tokens}}});
        bench.write("stream.jsonl", &format!("{stream}{init}\n{reply}\n"));
        let account = bench.replaying(AgentKind::Claude, &bench.launch.worktree.join("stream"), "0");
        let fate = bench.run(&account).await.session;
        let kept = ignore::Walk::new(bench.root.path().join("kept")).flatten().filter(|it| it.path().is_file());
        (fate, kept.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect::<String>())
    };
    let with_a_link = |bench: &Bench| {
        bench.write("../scratch/claude/projects/shop/ours.jsonl", "its own");
        bench.write("../scratch/claude/projects/shop/memory/MEMORY.md", "left for later");
        let root = bench.root.path();
        symlink(root.join("private/ours.jsonl"), root.join("scratch/claude/projects/ours.jsonl")).unwrap();
    };
    let as_a_link = |bench: &Bench| {
        bench.write("../scratch/claude/settings.json", "");
        symlink(bench.root.path().join("private"), bench.root.path().join("scratch/claude/projects")).unwrap();
    };
    assert_eq!(run(1000, with_a_link).await, (SessionFate::Kept { id: "ours".into() }, "its own".into()));
    assert_eq!(run(1000, as_a_link).await, (SessionFate::Spent, String::new()));
    assert_eq!(run(130_000, with_a_link).await, (SessionFate::Spent, String::new()));
}

#[tokio::test]
async fn what_claude_code_states_for_a_resumed_run_is_its_own_turns_and_not_the_sessions_total() {
    let mut bench = Bench::new();
    bench.launch.resume = Some(Resumption { id: "ours".into(), folder: bench.root.path().join("kept") });
    let init = json!({"type": "system", "subtype": "init", "apiKeySource": "ANTHROPIC_API_KEY"});
    let used = |tokens: u64, dollars: f64| json!({"sonnet": {"inputTokens": tokens, "costUSD": dollars}});
    let result = json!({
        "type": "result", "subtype": "success", "is_error": false, "total_cost_usd": 9.0,
        "modelUsage": used(90_000, 9.0), "model_usage_since_last_result": used(1000, 0.25),
    });
    bench.write("stream.jsonl", &format!("{init}\n{result}\n{result}\n"));
    let account = bench.replaying(AgentKind::Claude, &bench.launch.worktree.join("stream"), "0");
    let usage = bench.run(&account).await.usage;
    assert_eq!((usage.input_tokens, usage.cost), (2000, Charge::Observed(500_000)));
}

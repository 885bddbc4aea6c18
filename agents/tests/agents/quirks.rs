//! Where a provider's API differs from what one would guess.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tandem_agents::AgentKind::{self, *};
use tandem_agents::{RunEnd, RunReport};

use crate::bench::Bench;
use crate::provider::Step::{Call, Raw, Say};
use crate::provider::{Provider, Step};

async fn run(agent: AgentKind, steps: impl Into<Vec<Step>>, context_tokens: Option<u32>) -> (RunReport, Provider) {
    let (bench, provider) = (Bench::new(), Provider::start(steps).await);
    bench.write("big.txt", &"a line of some length\n".repeat(5000));
    let mut account = provider.account(agent);
    account.context_tokens = context_tokens;
    (bench.run(&account).await, provider)
}

fn read() -> Step {
    Call("read_file", json!({"path": "big.txt"}))
}

fn reads(times: usize) -> Vec<Step> {
    [vec![read(); times], vec![Say("Done.")]].concat()
}

fn done() -> RunEnd {
    RunEnd::Finished { text: "Done.".into() }
}

#[tokio::test]
async fn openais_newer_models_get_one_cache_key_and_other_servers_none() {
    for (agent, model, is_keyed) in [
        (OpenAiApi, "gpt-6.2-sol", true),
        (OpenAiCompatible, "gpt-6.2-sol", true),
        (OpenAiCompatible, "scripted", false),
    ] {
        let provider = Provider::start(reads(1)).await;
        assert_eq!(Bench::new().run(&provider.account(agent).with_model(model)).await.usage.cached_tokens, 800);
        let [(_, first), (_, second)] = &provider.requests()[..] else { panic!("{agent}") };
        assert_eq!((first["prompt_cache_key"].is_string(), &first["prompt_cache_options"]), (is_keyed, &Value::Null));
        assert_eq!(first["prompt_cache_key"], second["prompt_cache_key"]);
    }
}

#[tokio::test]
async fn a_name_that_ends_like_an_effort_is_sent_whole_and_sets_none() {
    for agent in [AnthropicApi, OpenAiApi, GeminiApi, DeepSeekApi, QwenApi, GrokApi, KimiApi, GlmApi, OpenAiCompatible]
    {
        let provider = Provider::start([Say("Done.")]).await;
        Bench::new().run(&provider.account(agent).with_model("scripted-max")).await;
        let (uri, request) = (provider.paths().concat(), provider.conversation());
        assert!(uri.contains("/scripted-max:") || request.contains(r#""model":"scripted-max""#), "{agent}: {request}");
        assert!(!request.contains("effort") && !request.contains("thinking"), "{agent}: {request}");
    }
}

#[tokio::test]
async fn trimming_drops_anthropics_thoughts_and_keeps_deepseeks() {
    for agent in [AnthropicApi, DeepSeekApi] {
        let (report, provider) = run(agent, reads(14), None).await;
        assert_eq!(report.ending, done(), "{agent}");
        assert!(provider.conversation().contains("Dropped to save room") && provider.conversation().contains("Hmm."));
    }
}

#[tokio::test]
async fn an_empty_or_malformed_reply_is_billed_and_asked_for_again() {
    let dud = |why: &str, parts: Value| {
        let usage = json!({"promptTokenCount": 1000});
        Raw(200, json!({"candidates": [{"finishReason": why, "content": {"parts": parts}}], "usageMetadata": usage}))
    };
    let (garbled, empty) =
        (dud("MALFORMED_FUNCTION_CALL", json!([{"text": "I will write it."}])), dud("STOP", Value::Null));
    let (report, _) = run(GeminiApi, [garbled.clone(), empty.clone(), read(), empty, Say("Done.")], None).await;
    assert_eq!((report.ending, report.usage.input_tokens), (done(), 5000));
    for (agent, step) in [(GeminiApi, garbled), (AnthropicApi, Say("")), (OpenAiCompatible, Say(" "))] {
        let reason = "The model gave 3 empty or malformed replies in a row.".into();
        assert_eq!(run(agent, [step], None).await.0.ending, RunEnd::Failed { reason }, "{agent}");
    }
}

#[tokio::test]
async fn googles_delay_is_read_from_the_body() {
    let quota = |words: &str, details: Value| {
        let message = format!("You exceeded your current quota, please check your plan and billing details.{words}");
        Raw(
            429,
            json!({"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": message, "details": details}}),
        )
    };
    let brief = quota("", json!([{"retryDelay": "0.01s"}]));
    for long in [quota("", json!([{"retryDelay": "7200s"}])), quota("\nPlease retry in 7200.5s.", Value::Null)] {
        let in_two_hours = Timestamp::now() + SignedDuration::from_hours(2);
        let (report, provider) = run(GeminiApi, [brief.clone(), long], None).await;
        assert!(matches!(report.ending, RunEnd::UsageLimit { resets_at: Some(time), .. } if time >= in_two_hours));
        assert_eq!(provider.requests().len(), 2);
    }
    let daily =
        json!([{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}, {"retryDelay": "1s"}]);
    let (report, provider) = run(GeminiApi, [quota("", daily)], None).await;
    assert!(matches!(report.ending, RunEnd::UsageLimit { resets_at: None, .. }) && provider.requests().len() == 1);
}

#[tokio::test]
async fn a_400_is_the_accounts_trouble_if_it_says_so_or_comes_before_any_answer() {
    let deepseek = |message: &str| Raw(400, json!({"error": {"message": message, "code": "invalid_request_error"}}));
    let xai = |error: &str| Raw(400, json!({"code": "invalid-argument", "error": error}));
    for (agent, steps, expected) in [
        (DeepSeekApi, vec![deepseek("Model Not Exist")], "NoSuchModel"),
        (DeepSeekApi, vec![deepseek("The supported API model names are a, b, but you passed c.")], "NoSuchModel"),
        (GrokApi, vec![xai("Model not found: c")], r#"NoSuchModel { message: "HTTP 400: Model not found: c."#),
        (GrokApi, vec![xai("Incorrect API key provided: ma***89.")], "AuthError"),
        (GrokApi, vec![xai("Something new.")], "Unanswered"),
        (GrokApi, vec![read(), xai("Something new.")], "Failed"),
    ] {
        let ending = format!("{:?}", run(agent, steps, None).await.0.ending);
        assert!(ending.starts_with(expected), "{ending}");
    }
}

#[tokio::test]
async fn a_small_window_is_kept_to_and_its_setting_is_named() {
    let (report, provider) = run(OpenAiCompatible, reads(8), Some(8_000)).await;
    assert_eq!(report.ending, done());
    assert!(provider.requests().iter().all(|(_, request)| request.to_string().len() < 8_000 * 3));

    let overflow = Raw(400, json!({"error": {"message": "This model's maximum context length is 16384 tokens."}}));
    let (report, provider) = run(OpenAiCompatible, [read(), read(), overflow.clone(), Say("Done.")], None).await;
    assert!(report.ending == done() && provider.conversation().contains("Dropped to save room"));
    let ending = run(OpenAiCompatible, [overflow], None).await.0.ending;
    assert!(matches!(&ending, RunEnd::Unanswered { message } if message.contains("`context_tokens`")), "{ending:?}");

    let (mut bench, mut account) = (Bench::new(), provider.account(OpenAiCompatible));
    (bench.launch.prompt, account.context_tokens) = ("word ".repeat(4000), Some(4096));
    let ending = bench.run(&account).await.ending;
    assert!(matches!(&ending, RunEnd::Unanswered { message } if message.contains("`context_tokens` is 4096")));
}

#[tokio::test]
async fn a_server_that_cuts_the_conversation_in_silence_stops_its_account() {
    for tokens in [4096, 700] {
        let cut = json!({"choices": [{"message": {"content": "Hello!"}}], "usage": {"prompt_tokens": tokens}});
        let ending = run(OpenAiCompatible, [read(), Raw(200, cut)], None).await.0.ending;
        assert!(
            matches!(&ending, RunEnd::SmallContext { message } if message.contains("`context_tokens`")),
            "{ending:?}"
        );
    }
}

//! A worker with no agent CLI: its own tool loop, on a scripted provider.

use std::sync::{Arc, Mutex};

use axum::{Json, Router};

use super::*;

pub type Requests = Arc<Mutex<Vec<Value>>>;

/// A request's messages from its own mission's prompt on, without those of a session that it resumes.
pub fn this_run(request: &Value) -> &[Value] {
    let is_prompt =
        |it: &Value| it["role"] == "user" && it["content"].as_str().is_some_and(|it| it.starts_with("You are"));
    let messages = items(&request["messages"]);
    &messages[messages.iter().rposition(is_prompt).unwrap_or_default()..]
}

/// Serves Chat Completions. Each model makes its calls in turn, and then says that it is done.
pub fn provider(runtime: &tokio::runtime::Runtime, calls: Value) -> (String, Requests) {
    provider_following(runtime, move |request| calls[request["model"].as_str().unwrap()].clone())
}

/// The same, with the calls of whichever run a request belongs to.
pub fn provider_following(
    runtime: &tokio::runtime::Runtime,
    calls: impl Fn(&Value) -> Value + Clone + Send + Sync + 'static,
) -> (String, Requests) {
    let requests = Requests::default();
    let seen = requests.clone();
    let answer = async move |Json(request): Json<Value>| {
        let made = this_run(&request).iter().filter(|message| message["role"] == "tool").count();
        let model = request["model"].as_str().unwrap().to_owned();
        let call = calls(&request).get(made).map(|call| {
            let function = json!({"name": call[0], "arguments": call[1].to_string()});
            json!([{"id": format!("call_{made}"), "type": "function", "function": function}])
        });
        seen.lock().unwrap().push(request);
        let message = json!({"role": "assistant", "content": "Done.", "tool_calls": call});
        let usage = json!({"prompt_tokens": 1000, "completion_tokens": 50});
        Json(json!({"model": model, "choices": [{"message": message}], "usage": usage}))
    };
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    (url, requests)
}

#[test]
fn one_model_produces_and_another_reviews_through_the_missions_tools() {
    let criteria = json!([{"criterion": "1", "met": true, "evidence": "RCP-1"}]);
    let calls = json!({
        "alpha": [
            ["write_file", {"path": "TDM-2.txt", "content": "taken"}],
            ["write_file", {"path": "TDM-1.txt", "content": "hello"}],
            ["task_complete", {"result": "Greets."}],
        ],
        "beta": [
            ["evidence_run", {"command": "echo $(cat TDM-1.txt) ${SHOP_KEY:+with the key}."}],
            ["review_submit", {"verdict": "pass", "summary": "It does.", "criteria": criteria}],
        ],
    });
    let (shop, runtime) = (Shop::new(), tokio::runtime::Runtime::new().unwrap());
    let (url, requests) = provider(&runtime, calls);
    shop.configure(&format!(
        "[[accounts]]\nagent = 'openai-compatible'\nbase_url = '{url}'\nmodel = 'alpha'\nmodels = {{ hard = 'beta' }}
        key_env = 'SHOP_KEY'
        price = {{ input = 2, output = 10 }}"
    ));
    executable(&shop.repo.join(".git/hooks/pre-commit"), r#"echo "hook${SHOP_KEY:+ with the key}" > "$HOME/hook""#);
    shop.run_goal("one", &parts(2));
    let mut holder = shop.agent("ada");
    holder.call("task_claim", json!({"id": "TDM-2"}));
    let mut worker = shop.tandem(&["worker"]);
    worker.env("SHOP_KEY", "made-up-key-0123456789");
    shop.spawn(worker);
    shop.await_state("TDM-1", "done");

    assert_eq!(
        (shop.branch_files().join(" "), shop.on_branch("TDM-1.txt")),
        ("README.md TDM-1.txt".into(), "hello".into())
    );
    let cost = json!({"input_tokens": 7000, "output_tokens": 350, "micros": 17_500, "estimated": true});
    assert_eq!(shop.show("TDM-1")["cost"], cost);
    let requests = requests.lock().unwrap();
    assert!(requests[1]["messages"].to_string().contains("TDM-2.txt is locked by TDM-2"), "{}", requests[1]);
    assert!(requests[5]["messages"].to_string().contains("hello ."), "{}", requests[5]);
    assert_eq!(shop.noted("hook"), "hook\n");
    let offers = |request: &Value, name: &str| items(&request["tools"]).iter().any(|it| it["function"]["name"] == name);
    let tools = |request| ["write_file", "task_complete", "review_submit"].map(|name| offers(request, name));
    assert_eq!([tools(&requests[0]), tools(&requests[6])], [[true, true, false], [false, false, true]]);
}

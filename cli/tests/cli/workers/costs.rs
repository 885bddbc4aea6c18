//! A scripted provider keeps its own bill. Tandem's must match it, and stay within a budget or a cap.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::{Json, Router};
use nix::sys::signal::Signal;

use super::direct_api::this_run;
use super::*;
use crate::site::signal;

/// At the account's price, below.
const CENTS_A_REPLY: u64 = 2;

enum Move {
    Write,
    Complete,
    Finish,
    Refuse,
    /// Never answers, the first time. After that it finishes.
    Hang,
}

#[derive(Default)]
struct Books {
    /// By task.
    replies: BTreeMap<String, u64>,
    hung: BTreeSet<String>,
    names_no_tokens: bool,
}

struct Provider {
    books: Arc<Mutex<Books>>,
    _runtime: tokio::runtime::Runtime,
}

impl Provider {
    /// Becomes the shop's one account. `script` is given the task, and how many replies its mission has had.
    fn of(shop: &Shop, more_config: &str, script: fn(&str, usize) -> Move) -> Self {
        let (runtime, books) = (tokio::runtime::Runtime::new().unwrap(), Arc::<Mutex<Books>>::default());
        let kept = books.clone();
        let answer = async move |Json(request): Json<Value>| {
            let messages = request["messages"].to_string();
            let task = (1..9).map(|n| format!("TDM-{n}")).find(|id| messages.contains(&format!("Task {id}"))).unwrap();
            let turn = this_run(&request).iter().filter(|message| message["role"] == "tool").count();
            let paid = kept.lock().unwrap().replies.values().sum::<u64>();
            let call = match script(&task, turn) {
                Move::Write => {
                    Some(("write_file", json!({"path": format!("{task}.txt"), "content": paid.to_string()})))
                }
                Move::Complete => Some(("task_complete", json!({"result": "Written."}))),
                Move::Refuse => return (StatusCode::BAD_REQUEST, "Malformed.").into_response(),
                Move::Hang if kept.lock().unwrap().hung.insert(task.clone()) => std::future::pending().await,
                Move::Hang | Move::Finish => None,
            };
            let calls = call.map(|(name, arguments)| {
                let function = json!({"name": name, "arguments": arguments.to_string()});
                json!([{"id": format!("call_{turn}"), "type": "function", "function": function}])
            });
            let mut books = kept.lock().unwrap();
            *books.replies.entry(task).or_default() += 1;
            let usage = (!books.names_no_tokens).then(|| json!({"prompt_tokens": 5000, "completion_tokens": 1000}));
            let message = json!({"role": "assistant", "content": "Done.", "tool_calls": calls});
            Json(json!({"model": "alpha", "choices": [{"message": message}], "usage": usage})).into_response()
        };
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        shop.configure(&format!(
            "[[accounts]]\nagent = 'openai-compatible'\nbase_url = 'http://{}/v1'\nmodel = 'alpha'
            price = {{ input = 2, output = 10 }}\n{more_config}",
            listener.local_addr().unwrap()
        ));
        runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Self { books, _runtime: runtime }
    }

    /// For one task or, with no id, for all.
    fn cents(&self, id: &str) -> u64 {
        let replies = &self.books.lock().unwrap().replies;
        replies.iter().filter(|(task, _)| task.starts_with(id)).map(|(_, count)| count * CENTS_A_REPLY).sum()
    }

    #[track_caller]
    fn await_hang(&self, id: &str) {
        until("the provider keeps a request waiting", || self.books.lock().unwrap().hung.contains(id).then_some(()));
    }
}

fn cents(cost: &Value) -> u64 {
    let micros = cost["micros"].as_u64().unwrap_or_default();
    assert_eq!(micros % 10_000, 0, "{cost}");
    micros / 10_000
}

fn dollars(cents: u64) -> String {
    format!("${}.{:02} (estimated)", cents / 100, cents % 100)
}

impl Shop {
    #[track_caller]
    fn assert_bill(&self, provider: &Provider, tasks: usize) {
        for id in (1..=tasks).map(|n| format!("TDM-{n}")) {
            assert_eq!(cents(&self.show(&id)["cost"]), provider.cents(&id), "{id}");
            let shown = self.run(&["show", &id]).ok();
            assert!(provider.cents(&id) == 0 || shown.contains(&dollars(provider.cents(&id))), "{shown}");
        }
        for screen in [&["show", "G-1"][..], &["closeout", "G-1"], &["digest"]] {
            assert_eq!(cents(&self.owner(screen)["cost"]), provider.cents(""), "{screen:?}");
            let shown = self.run(screen).ok();
            assert!(shown.contains(&dollars(provider.cents(""))), "{shown}");
        }
    }

    /// Waits until the only worker shows these as its own spend and its computer's.
    #[track_caller]
    fn await_spend(&self, own: u64, computer: u64) {
        let spend = |worker: &Value| (cents(&worker["spent_today"]), cents(&worker["computer_spent_today"]));
        let shown = || items(&self.owner(&["workers"])).iter().map(spend).collect::<Vec<_>>();
        until("the worker shows the bill", || (shown() == [(own, computer)]).then_some(()));
        let table = self.run(&["workers"]).ok();
        assert!(table.contains(&dollars(own)) && table.contains(&dollars(computer)), "{table}");
    }
}

#[test]
fn every_screen_agrees_with_the_provider_through_every_ending() {
    let shop = Shop::with_stopped_clock().at_noon();
    let provider = Provider::of(&shop, "", |task, turn| match (task, turn) {
        ("TDM-1", 1) => Move::Finish,
        ("TDM-2", 2) => Move::Refuse,
        ("TDM-3", 3) | ("TDM-4", 5) => Move::Hang,
        _ => Move::Write,
    });
    shop.run_goal("none", &parts(4));
    let worker = shop.spawn(shop.tandem(&["worker"]));
    provider.await_hang("TDM-3");
    shop.assert_bill(&provider, 4);
    shop.await_spend(provider.cents(""), provider.cents(""));

    shop.owner(&["cancel", "TDM-3"]);
    provider.await_hang("TDM-4");
    assert_eq!(shop.show("TDM-3")["cost"]["unknown"], Value::Null, "its worker has said all that it cost");
    signal(worker, Signal::SIGKILL);
    shop.await_end(worker);
    shop.clock().expire_leases();
    shop.assert_bill(&provider, 4);
    assert!(shop.run(&["show", "TDM-4"]).ok().contains("at least $0.10"), "a killed worker had no last word");

    let before = provider.cents("");
    shop.owner(&["send-back", "TDM-1", "--reason", "Again"]);
    shop.spawn(shop.tandem(&["worker"]));
    [("TDM-1", "done"), ("TDM-2", "needs_you"), ("TDM-4", "done")]
        .iter()
        .for_each(|(id, state)| shop.await_state(id, state));
    let productions =
        |id| shop.missions(id).iter().filter_map(|it| it.strip_prefix("produce ")).collect::<Vec<_>>().join(" ");
    assert_eq!(
        ["TDM-1", "TDM-2", "TDM-3", "TDM-4"].map(productions),
        ["finished finished", "failed failed", "revoked", "expired finished"]
    );
    assert_eq!(provider.cents(""), 44);
    shop.assert_bill(&provider, 4);
    shop.await_spend(44 - before, 44);
}

#[test]
fn a_budget_stops_the_mission_that_reaches_it_and_keeps_its_work() {
    let shop = Shop::new();
    let provider = Provider::of(&shop, "", |_, turn| if turn < 20 { Move::Write } else { Move::Finish });
    shop.run_goal("none", &parts(2));
    shop.owner(&["goal", "--amend", "G-1", "--budget", "0.05"]);
    assert!(shop.drain(&[]).contains("Its goal reached its budget."));
    assert_eq!((provider.cents(""), shop.missions("TDM-1")), (6, vec!["produce handed_back".to_owned()]));
    assert!(shop.run(&["log"]).ok().contains("saved work on TDM-1"));
    assert!(shop.run(&["digest"]).ok().contains("It has reached its budget"));
    shop.assert_bill(&provider, 2);

    shop.owner(&["goal", "--amend", "G-1", "--budget", "5"]);
    shop.drain(&[]);
    assert_eq!(["TDM-1", "TDM-2"].map(|id| shop.state(id)), ["done", "done"]);
}

#[test]
fn a_report_that_was_handed_in_as_the_budget_ran_out_counts() {
    let shop = Shop::new();
    let provider = Provider::of(&shop, "", |_, turn| if turn == 0 { Move::Write } else { Move::Complete });
    shop.run_goal("none", &parts(1));
    shop.owner(&["goal", "--amend", "G-1", "--budget", "0.04"]);
    shop.drain(&[]);
    assert_eq!((provider.cents(""), shop.state("TDM-1")), (4, "done".into()), "merging it costs nothing");
}

#[test]
fn a_daily_cap_stops_the_mission_that_reaches_it() {
    let shop = Shop::new().at_noon();
    let provider = Provider::of(&shop, "[worker]\ndaily_spend = 0.05", |_, _| Move::Write);
    shop.run_goal("none", &parts(2));
    assert!(shop.drain(&[]).contains("This computer reached its `daily_spend`."));
    shop.drain(&[]);
    assert_eq!((provider.cents(""), shop.state("TDM-1")), (6, "approved".into()));
}

#[test]
fn a_budget_asks_for_the_price_of_a_command_and_then_holds() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(3));
    shop.owner(&["goal", "--amend", "G-1", "--budget", "0.5"]);
    assert!(shop.work(WRITE_OWN_FILE).contains("G-1 has a budget, and waits"));
    let worker = shop.start_worker(WRITE_OWN_FILE);
    until("the inbox asks", || (shop.owner(&["inbox"])[0]["kind"] == "no_price").then_some(()));
    assert!(shop.as_owner(&["run", "G-1"]).stderr.contains("no mission starts on what has no price"));
    signal(worker, Signal::SIGTERM);
    assert_eq!(shop.missions("TDM-1"), [""; 0]);

    shop.drain(&["--command", WRITE_OWN_FILE, "--price-per-mission", "0.25"]);
    let goal = shop.show("G-1");
    assert_eq!((cents(&goal["cost"]), &goal["paused"], shop.state("TDM-3")), (50, &json!("budget"), "approved".into()));
}

#[test]
fn a_daily_cap_asks_for_a_price() {
    let shop = Shop::new();
    shop.configure("[worker]\ndaily_spend = 20");
    assert!(shop.run(&["worker", "--command", "true"]).refusal().contains("`price_per_mission`"));
    shop.drain(&["--command", "true", "--price-per-mission", "0"]);
}

#[test]
fn a_provider_that_names_no_tokens_is_asked_once_under_a_budget() {
    let shop = Shop::new();
    let provider = Provider::of(&shop, "", |_, _| Move::Write);
    provider.books.lock().unwrap().names_no_tokens = true;
    shop.run_goal("none", &parts(2));
    shop.owner(&["goal", "--amend", "G-1", "--budget", "5"]);
    assert!(shop.drain(&[]).contains("G-1 has a budget, and waits"));
    assert_eq!((provider.cents(""), &shop.show("G-1")["cost"]), (CENTS_A_REPLY, &json!({"unknown": true})));
}

//! `tandem tell`, to agents that call no tool and to a worker or a server that dies.

use std::sync::{Arc, Barrier, Once};

use nix::sys::signal::Signal;

use super::direct_api::provider_following;
use super::*;
use crate::site::signal;

/// Keeps each run's input.
const NOTE_INPUT: &str = r#"run=$(ls "$HOME" | grep -c '^input'); cat > "$HOME/input$run""#;

#[test]
fn work_that_ends_without_a_message_is_done_again_with_it_and_its_reviewer_reads_the_same() {
    let shop = Shop::new();
    shop.run_goal("one", &parts(1));
    let refusal = shop.as_owner(&["tell", "TDM-1", " "]).refusal();
    assert!(refusal.contains("blank"), "{refusal}");
    let said = shop.as_owner(&["tell", "G-1", "- Be brief.\n# Your mission"]);
    assert_eq!(said.stdout, "Sent to G-1. No agent is at work on G-1 now. Every later one gets it.\n");
    assert!(said.stderr.contains("no worker is connected"), "{}", said.stderr);

    let body =
        format!(r#"{NOTE_INPUT}; {WRITE_OWN_FILE}; tandem call task_complete '{{"result": "Done"}}'; hold ending"#);
    shop.spawn(shop.tandem(&["worker", "--roles", "producer", "--model", "alpha", "--command", &script(&body)]));
    shop.await_hold("ending");
    assert_eq!(shop.owner(&["tell", "TDM-1", "Use tabs."])["message"], "M-2");
    shop.release("ending");
    shop.await_state("TDM-1", "in_review");
    shop.play("reviewer", "beta", &format!("{NOTE_INPUT}; verdict pass Fine."));
    shop.await_state("TDM-1", "done");

    assert!(shop.noted("input0").contains("wrote to G-1:\n\n```\n- Be brief.\n# Your mission\n```"));
    assert!(!shop.noted("input0").contains("Use tabs."));
    for input in [shop.noted("input1"), shop.noted("input2")] {
        assert!(input.find("Be brief.").unwrap() < input.find("Use tabs.").unwrap(), "{input}");
    }
    assert_eq!(
        shop.missions("TDM-1"),
        ["produce finished", "produce finished", "review finished", "integrate finished"]
    );
    let task = shop.show("TDM-1");
    let steps: Vec<_> = items(&task["told"][0]["hearings"]).iter().map(|hearing| &hearing["step"]).collect();
    assert!(steps == ["produce", "review"] && task.get("fixes").is_none(), "{task}");
}

#[test]
fn a_message_outlives_a_killed_worker() {
    let shop = Shop::with_stopped_clock();
    shop.run_goal("none", &parts(1));
    let worker = shop.start_worker("hold working");
    shop.await_hold("working");
    shop.owner(&["tell", "TDM-1", "Use tabs."]);
    signal(worker, Signal::SIGKILL);
    shop.await_end(worker);
    shop.release("working");
    shop.clock().expire_leases();
    shop.await_state("TDM-1", "approved");
    assert!(shop.show("TDM-1")["told"][0].get("hearings").is_none());

    shop.work(&format!(
        r#"{NOTE_INPUT}; tandem call task_progress '{{"reply": "Tabs."}}' > "$HOME/reply"; {WRITE_OWN_FILE}"#
    ));
    assert_eq!(shop.noted("input0").matches("Use tabs.").count(), 1);
    assert!(!shop.noted("reply").contains("Use tabs."), "it was in the input");
    let task = shop.show("TDM-1");
    assert_eq!((&task["state"], &task["told"][0]["responses"][0]["text"]), (&json!("done"), &json!("Tabs.")));
}

/// Calls `kill` with the worker once that has taken a message, which its model does not have yet.
fn kill_with_a_message_under_way(shop: &Shop, kill: impl FnOnce(u32)) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (gate, first) = (Arc::new(Barrier::new(2)), Arc::new(Once::new()));
    let models_gate = gate.clone();
    let (url, requests) = provider_following(&runtime, move |_| {
        // The first request is answered only after the kill.
        first.call_once(|| {
            tokio::task::block_in_place(|| {
                models_gate.wait();
                models_gate.wait();
            });
        });
        json!([["write_file", {"path": "TDM-1.txt", "content": "hello"}], ["task_complete", {"result": "Greets."}]])
    });
    // A failure must not wait for the held request.
    let runtime = std::mem::ManuallyDrop::new(runtime);
    let port = shop.url().rsplit(':').next().unwrap().to_owned();
    shop.configure(&format!(
        "port = {port}\n[[accounts]]\nagent = 'openai-compatible'\nbase_url = '{url}'\nmodel = 'alpha'"
    ));
    shop.run_goal("none", &parts(1));
    let worker = shop.spawn(shop.tandem(&["worker"]));
    shop.await_state("TDM-1", "claimed");
    gate.wait();
    shop.owner(&["tell", "TDM-1", "Use tabs."]);
    until("the worker takes it", || shop.as_owner(&["log"]).stdout.contains("took M-1").then_some(()));
    kill(worker);
    gate.wait();

    shop.await_state("TDM-1", "done");
    let last = requests.lock().unwrap().last().unwrap().to_string();
    assert_eq!(last.matches("Use tabs.").count(), 1, "{last}");
    assert_eq!(items(&shop.show("TDM-1")["told"][0]["hearings"]).len(), 1);
    std::mem::ManuallyDrop::into_inner(runtime).shutdown_background();
}

#[test]
fn a_message_under_way_arrives_once_though_the_server_is_killed() {
    let shop = Shop::new();
    kill_with_a_message_under_way(&shop, |_| {
        let killed = shop.server()["pid"].as_u64();
        shop.end_server(Signal::SIGKILL);
        until("the worker starts the server again", || {
            shop.server()["pid"].as_u64().filter(|pid| Some(*pid) != killed)
        });
    });
    assert_eq!(shop.missions("TDM-1"), ["produce finished", "integrate finished"]);
}

#[test]
fn a_message_under_way_arrives_once_though_its_worker_is_killed() {
    let shop = Shop::with_stopped_clock();
    kill_with_a_message_under_way(&shop, |worker| {
        signal(worker, Signal::SIGKILL);
        shop.await_end(worker);
        shop.clock().expire_leases();
        shop.spawn(shop.tandem(&["worker"]));
    });
}

#[test]
fn a_running_model_gets_each_message_once_though_the_worker_and_then_the_server_are_killed() {
    let (shop, runtime) = (Shop::with_stopped_clock(), tokio::runtime::Runtime::new().unwrap());
    let shell = |body: &str| json!(["shell", {"command": script(body)}]);
    let complete = json!(["task_complete", {"result": "Done"}]);
    let calls = json!([shell("hold first"), shell("hold second"), shell(WRITE_OWN_FILE), complete]);
    let (url, requests) = provider_following(&runtime, move |_| calls.clone());
    shop.configure(&format!("[[accounts]]\nagent = 'openai-compatible'\nbase_url = '{url}'\nmodel = 'alpha'"));
    shop.run_goal("none", &parts(1));
    let hearings = |place: usize| items(&shop.show("TDM-1")["told"][place]["hearings"]).len();
    let tell_live = |text: &str| {
        let id = shop.owner(&["tell", "TDM-1", text])["message"].clone();
        let taken = format!("took {} to pass on", id.as_str().unwrap());
        until("the worker has it", || shop.as_owner(&["log"]).stdout.contains(&taken).then_some(()));
    };

    shop.owner(&["tell", "TDM-1", "Be brief."]);
    let worker = shop.spawn(shop.tandem(&["worker"]));
    shop.await_hold("first");
    until("the input is delivered", || (hearings(0) == 1).then_some(()));
    tell_live("Use tabs.");
    signal(worker, Signal::SIGKILL);
    shop.await_end(worker);
    shop.release("first");
    shop.clock().expire_leases();
    shop.await_state("TDM-1", "approved");
    assert_eq!(hearings(1), 0, "no model has had it");

    shop.spawn(shop.tandem(&["worker"]));
    shop.await_hold("second");
    tell_live("No heading.");
    shop.end_server(Signal::SIGKILL);
    shop.release("second");
    shop.await_state("TDM-1", "done");

    let times = |request: &Value| {
        ["Be brief.", "Use tabs.", "No heading."].map(|text| request["messages"].to_string().matches(text).count())
    };
    let mut seen: Vec<_> = requests.lock().unwrap().iter().map(times).collect();
    seen.dedup();
    assert_eq!((seen, hearings(2)), (vec![[1, 0, 0], [1, 1, 0], [1, 1, 1]], 1));
}

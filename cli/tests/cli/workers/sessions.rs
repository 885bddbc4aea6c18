//! When a mission goes on in its agent's last session. The real CLIs do so in end2end/.

use super::direct_api::{Requests, provider_following, this_run};
use super::*;

const RESUMED: &str = "You are continuing your own session";

struct Scripted {
    requests: Requests,
    _runtime: tokio::runtime::Runtime,
}

impl Scripted {
    /// Becomes the shop's one account. `calls` is given the prompt of the run that is asking.
    fn of(shop: &Shop, calls: fn(&str) -> Value) -> Self {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let (url, requests) = provider_following(&runtime, move |request| calls(prompt_of(request)));
        shop.configure(&format!("[[accounts]]\nagent = 'openai-compatible'\nbase_url = '{url}'\nmodel = 'alpha'"));
        Self { requests, _runtime: runtime }
    }

    /// Each run's prompt, and the whole of its first request.
    fn runs(&self) -> Vec<(String, String)> {
        let requests = self.requests.lock().unwrap();
        let firsts = requests.iter().filter(|request| this_run(request).len() == 1);
        firsts.map(|request| (prompt_of(request).to_owned(), request["messages"].to_string())).collect()
    }

    fn resumed(&self) -> Vec<bool> {
        self.runs().iter().map(|(prompt, _)| prompt.starts_with(RESUMED)).collect()
    }
}

fn prompt_of(request: &Value) -> &str {
    this_run(request)[0]["content"].as_str().unwrap()
}

fn append_and_complete(_: &str) -> Value {
    json!([["shell", {"command": "echo more >> TDM-1.txt"}], ["task_complete", {"result": "Added."}]])
}

impl Shop {
    fn session_folders(&self) -> Vec<PathBuf> {
        let groups = fs::read_dir(self.work_folder().join("sessions")).into_iter().flatten();
        groups.map(|group| group.unwrap().path()).collect()
    }
}

#[test]
fn a_fix_resumes_until_the_session_has_failed_twice_and_sessions_go_with_their_goal() {
    let shop = Shop::new();
    let model = Scripted::of(&shop, append_and_complete);
    shop.set("check", "test ! -e TDM-1.txt || test $(grep -c more TDM-1.txt) -ge 3");
    shop.run_goal("none", &parts(1));
    shop.drain(&[]);
    assert_eq!((shop.state("TDM-1"), model.resumed()), ("done".into(), vec![false, true, false]));
    let (fix, request) = &model.runs()[1];
    assert!(
        fix.contains("It came back for a fix") && fix.contains("# Your folder") && !fix.contains("Part 1"),
        "{fix}"
    );
    assert!(request.contains("You are the producer") && request.contains("echo more"), "{request}");
    assert_eq!(shop.show("TDM-1")["cost"]["input_tokens"], 9000);

    // A person's words are no failure, and each reaches the session once.
    for words in ["Shorter.", "Longer."] {
        shop.owner(&["send-back", "TDM-1", "--reason", words]);
        shop.drain(&[]);
    }
    assert_eq!(model.resumed()[3..], [true, true]);
    let (prompt, _) = &model.runs()[4];
    assert!(prompt.contains("Longer.") && !prompt.contains("Shorter."), "{prompt}");

    assert_eq!(shop.session_folders().len(), 1);
    shop.owner(&["close", "G-1", "--reason", "Enough"]);
    shop.drain(&[]);
    assert_eq!(shop.session_folders(), [] as [PathBuf; 0]);
}

#[test]
fn a_session_that_is_damaged_redacted_or_another_models_gives_way_to_the_record() {
    let shop = Shop::new();
    let model = Scripted::of(&shop, append_and_complete);
    shop.run_goal("none", &parts(1));
    shop.drain(&[]);
    let again = |reason: &str, flags: &[&str]| {
        shop.owner(&["send-back", "TDM-1", "--reason", reason]);
        shop.drain(flags);
    };

    let files = walkdir::WalkDir::new(&shop.session_folders()[0]).into_iter().flatten();
    files.filter(|file| file.file_name() == "conversation.json").for_each(|file| fs::write(file.path(), "{").unwrap());
    again("Use made-up-secret-123.", &[]);
    let produced: Vec<_> = shop.missions("TDM-1").into_iter().filter(|it| it.starts_with("produce")).collect();
    assert_eq!(produced, ["produce finished", "produce handed_back", "produce finished"]);

    shop.owner(&["redact", "made-up-secret-123"]);
    again("Once more.", &[]);
    assert!(!model.runs()[2].1.contains("made-up-secret-123"));
    assert_eq!(shop.session_folders().len(), 1);

    again("And again.", &["--model", "beta"]);
    assert_eq!((shop.state("TDM-1"), model.resumed()), ("done".into(), vec![false; 4]));
}

#[test]
fn a_planner_and_a_producer_are_answered_in_their_own_sessions() {
    let shop = Shop::new();
    let model = Scripted::of(&shop, |prompt| {
        let ask = |id: &str| json!([["task_release", {"id": id, "kind": "question", "reason": "Which way?"}]]);
        match prompt {
            _ if prompt.starts_with("You are the planner") => ask("G-1"),
            _ if prompt.starts_with("You are the producer") => ask("TDM-1"),
            _ if prompt.contains("session on G-1") => json!([["plan_propose", {"tasks": parts(1)}]]),
            _ => append_and_complete(prompt),
        }
    });
    shop.owner(&["goal", "Make lists nicer", "--review", "none"]);
    for decision in [&["answer", "G-1", "Sorted."][..], &["approve", "G-1"], &["answer", "TDM-1", "By name."]] {
        shop.drain(&[]);
        shop.owner(decision);
    }
    shop.drain(&[]);
    assert_eq!((shop.state("TDM-1"), model.resumed()), ("done".into(), vec![false, true, false, true]));
    let runs = model.runs();
    assert!(runs[1].0.contains("Sorted.") && runs[3].0.contains("By name.") && !runs[3].0.contains("Sorted."));
    assert!(!runs[3].1.contains("You are the planner"));
}

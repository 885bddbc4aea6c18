//! Limits, fallbacks and an owner's caps. A script that prints Claude Code's stream stands in for it.

use super::*;

/// Counts launches, and ends each as Claude Code would.
const STREAM: &str = r#"
echo "$*" >> "$HOME/launches"
finish() { echo '{"type":"result","subtype":"success","is_error":false,"result":"Done.","total_cost_usd":0.6,"usage":{"input_tokens":9,"output_tokens":1}}'; }
limit() {
    echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$1',"rateLimitType":"five_hour"}}'
    echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"result":"You have hit your usage limit"}'
    exit 1
}
refuse() { echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":401,"result":"Invalid API key"}'; exit 1; }
"#;
const FAR_FUTURE: &str = "4000000000";

impl Shop {
    fn with_claude(body: &str, more_config: &str) -> Self {
        let shop = Self::new();
        executable(&shop.root.join("bin/claude"), &format!("{STREAM}{body}"));
        shop.configure(&format!("[[accounts]]\nagent = 'claude'\n{more_config}"));
        shop
    }

    fn launches(&self) -> usize {
        self.noted("launches").lines().count()
    }
}

#[test]
fn a_usage_limit_saves_the_work_and_rests_the_account_across_restarts() {
    let fallback =
        format!("[[accounts]]\nagent = 'command'\nmodel = 'spare'\ncommand = 'test -f half.txt && {WRITE_OWN_FILE}'");
    let shop = Shop::with_claude(&format!("echo half > half.txt; limit {FAR_FUTURE}"), &fallback);
    shop.run_goal("none", &parts(2));
    assert!(shop.drain(&["--agent", "claude"]).contains("claude rests until"));
    assert_eq!(shop.missions("TDM-1"), ["produce handed_back"]);

    shop.spawn(shop.tandem(&["worker"]));
    shop.await_state("TDM-2", "done");
    assert_eq!(shop.branch_files(), ["README.md", "TDM-1.txt", "TDM-2.txt", "half.txt"]);
    assert_eq!(shop.launches(), 1);
    let account = &shop.owner(&["workers"])[0]["accounts"][0];
    assert_eq!((&account["state"], &account["until"]), (&json!("resting"), &json!(4_000_000_000_000_u64)));
}

#[test]
fn a_resting_account_resumes_by_itself_and_no_sooner() {
    let body = format!(
        r#"now=$(date +%s); reset=$(cat "$HOME/reset" 2>/dev/null)
        test -n "$reset" || {{ echo $((now + 20)) > "$HOME/reset"; limit $((now + 20)); }}
        test "$now" -ge "$reset" && {WRITE_OWN_FILE}; finish"#
    );
    let shop = Shop::with_claude(&body, "");
    shop.allow("date");
    shop.run_goal("none", &parts(1));
    shop.spawn(shop.tandem(&["worker"]));
    until("the worker is shown as resting", || (shop.owner(&["workers"])[0]["state"] == "resting").then_some(()));
    shop.await_state("TDM-1", "done");
    assert_eq!((shop.launches(), shop.on_branch("TDM-1.txt")), (2, "TDM-1".into()));
}

#[test]
fn a_provider_out_of_reach_is_given_up_on_and_the_inbox_leads_to_the_reason() {
    let retries = r#"echo '{"type":"system","subtype":"api_retry","attempt":7,"error_status":null}'; sleep 600"#;
    let shop = Shop::with_claude(retries, "");
    shop.run_goal("none", &parts(1));
    shop.spawn(shop.tandem(&["worker"]));
    let notice = "rests (Claude Code got no answer from its provider";
    until("the inbox says so", || shop.run(&["inbox"]).stderr.contains(notice).then_some(()));
    assert!(shop.run(&["workers"]).ok().contains("Claude Code got no answer from its provider"));
    assert_eq!(shop.missions("TDM-1"), ["produce handed_back"]);
    assert_ne!(shop.show("TDM-1")["cost"]["unknown"], true);
}

#[test]
fn a_worker_that_launches_no_account_still_keeps_their_keys_from_checks() {
    let shop = Shop(Site::new().with("SHOP_KEY", "made-up-key-123").serve());
    shop.configure("[[accounts]]\nagent = 'claude'\nkey_env = 'SHOP_KEY'");
    shop.set("check", r#"echo "check${SHOP_KEY:+ with the key}" > "$HOME/check""#);
    shop.run_goal("none", &parts(1));
    shop.work(WRITE_OWN_FILE);
    assert_eq!(shop.noted("check"), "check\n");
}

#[test]
fn an_auth_error_stops_the_account_and_burns_no_task() {
    let shop = Shop::with_claude("refuse", "");
    shop.run_goal("none", &parts(2));
    assert!(shop.drain(&[]).contains("sign in with /login"));
    assert_eq!((shop.launches(), shop.state("TDM-1")), (1, "approved".into()));
    assert!(shop.show("TDM-1")["history"]["attempts"]["failures"].is_null());
}

#[test]
fn accounts_that_are_broken_or_never_answer_cost_no_task_and_doctor_names_them() {
    let others = format!(
        "[[accounts]]\nagent = 'sk-pasted'
        [[accounts]]\nagent = 'command'\nname = 'absent'\ncommand = 'no-such-agent'
        [[accounts]]\nagent = 'command'\nname = 'spare'\ncommand = '{WRITE_OWN_FILE}'"
    );
    let shop = Shop::with_claude("echo Words that nobody has seen before >&2; exit 1", &others);
    shop.run_goal("none", &parts(1));
    shop.drain(&[]);
    assert_eq!(shop.missions("TDM-1")[..4], ["produce handed_back"; 4]);
    assert_eq!((shop.launches(), shop.state("TDM-1")), (2, "done".into()));
    let Ran { code, stdout, .. } = shop.run(&["doctor"]);
    for said in ["claude rests until", "nobody has seen before", "absent rests until", "Line 3: this account's `agent`"]
    {
        assert!(code == 1 && stdout.contains(said) && !stdout.contains("sk-pasted"), "{stdout}");
    }
}

#[test]
fn a_task_that_alone_goes_unanswered_holds_up_no_other() {
    let shop = Shop::with_claude(&format!("test $TANDEM_TASK = TDM-2 || exit 1; {WRITE_OWN_FILE}; finish"), "");
    shop.run_goal("none", &parts(2));
    shop.spawn(shop.tandem(&["worker"]));
    shop.await_state("TDM-2", "done");
    shop.await_state("TDM-1", "needs_you");
    assert_eq!(shop.missions("TDM-1"), ["produce handed_back", "produce failed", "produce failed"]);
}

#[test]
fn a_launch_that_fails_half_way_does_not_put_the_accounts_silence_on_another_task() {
    let speaks = r#"echo '{"type":"assistant","message":{"content":[{"type":"text","text":"On it."}]}}'"#;
    let shop = Shop::with_claude(&format!("test $TANDEM_TASK = TDM-1 || {speaks}; exit 1"), "");
    shop.run_goal("none", &parts(2));
    shop.spawn(shop.tandem(&["worker"]));
    let missions = until("it is tried again", || Some(shop.missions("TDM-1")).filter(|missions| missions.len() > 1));
    assert_eq!(missions, ["produce handed_back"; 2]);
    assert_eq!(shop.missions("TDM-2")[0], "produce failed");
}

#[test]
fn a_step_is_blamed_for_a_silence_only_while_its_account_is_known_to_be_well() {
    use worker::Silence::{First, Repeated, StepsOwn};
    let serve_another = |silences: &mut worker::Silences| silences.finished("main", silences.mark());
    let mut silences = worker::Silences::default();

    let began_earlier = silences.mark();
    assert_eq!(silences.unanswered("main", "a".into()), First);
    silences.finished("main", began_earlier);
    assert_eq!(["a", "b"].map(|step| silences.unanswered("main", step.into())), [Repeated, Repeated]);

    serve_another(&mut silences);
    let a_new_spell = ["a", "b", "a"].map(|step| silences.unanswered("main", step.into()));
    assert_eq!(a_new_spell, [StepsOwn, First, Repeated]);

    serve_another(&mut silences);
    silences.clear("a");
    assert_eq!(silences.unanswered("main", "a".into()), First);

    for expected in [[First, Repeated], [First, Repeated], [StepsOwn, StepsOwn]] {
        serve_another(&mut silences);
        assert_eq!(["c", "c"].map(|step| silences.cut_off("main", step.into())), expected);
        assert_eq!(silences.are_open(), expected[0] == First, "other steps go first");
    }
}

#[test]
fn a_gemini_that_is_left_over_is_not_enrolled() {
    let shop = Shop::new();
    executable(&shop.root.join("bin/gemini"), "exit 1");
    fs::create_dir(shop.root.join(".gemini")).unwrap();
    fs::write(shop.root.join(".gemini/settings.json"), r#"{"security": {"auth": {"selectedType": "oauth-personal"}}}"#)
        .unwrap();
    assert!(shop.run(&["worker", "--until-idle"]).refusal().contains("Gemini CLI is left out"));
    assert!(shop.run(&["doctor"]).stdout.contains("Gemini CLI is left out"));
    assert!(Shop(shop.0.with("GOOGLE_CLOUD_PROJECT", "work")).drain(&[]).contains("with gemini."));
}

#[test]
fn doctor_tells_from_one_mission_what_is_wrong_with_each_account_and_leaves_nothing() {
    let unhooked = r#"echo ok > edited.txt; echo ok > locked.txt
        echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Write","input":{"file_path":"locked.txt"}}]}}'"#;
    let (runtime, write) =
        (tokio::runtime::Runtime::new().unwrap(), |path| json!(["write_file", {"path": path, "content": "ok"}]));
    let (url, _) = super::direct_api::provider_following(&runtime, move |request| {
        let command = request["messages"][1]["content"].as_str().unwrap().split('`').find(|it| it.starts_with("git "));
        json!([write("edited.txt"), write("locked.txt"), ["shell", {"command": command}], ["task_complete", {"result": "ok"}]])
    });
    let others = format!(
        "[[accounts]]\nagent = 'claude'\nname = 'lapsed'\nenv = {{ LAPSED = '1' }}
        [[accounts]]\nagent = 'openai-compatible'\nname = 'api'\nbase_url = '{url}'\nmodel = 'alpha'"
    );
    let shop = Shop::with_claude(&format!("test -z \"$LAPSED\" || refuse; {unhooked}\nfinish"), &others);
    let ran = shop.run(&["doctor", "--agents", "--json"]);
    assert!(ran.code == 1 && ran.stderr.contains("costs a little: claude, lapsed, api."), "{ran:?}");
    let report: Value = serde_json::from_str(ran.stdout.lines().next().unwrap()).unwrap();
    let of = |account: &str| {
        let its = items(&report["checks"]).iter().filter(|it| it["detail"].as_str().unwrap().starts_with(account));
        its.map(|it| format!("{} {}", it["name"], it["status"]).replace('"', "")).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(of("api: "), "login ok, model ok, tools ok, hook ok, sandbox ok", "{report}");
    assert_eq!(of("claude: "), "login ok, model ok, tools problem, hook problem, sandbox note", "{report}");
    assert_eq!((of("lapsed: "), shop.launches()), ("login problem".into(), 2));
    let left = fs::read_dir(&shop.home).unwrap().flatten().map(|entry| entry.file_name());
    assert!(left.into_iter().all(|name| !name.to_string_lossy().starts_with("doctor") && name != "work"));
}

#[test]
fn the_model_follows_the_difficulty_within_what_the_owner_allows() {
    let shop =
        Shop::with_claude(&format!("{WRITE_OWN_FILE}; finish"), "[worker]\nmodels = ['haiku', 'sonnet']\nslots = 1");
    let mut tasks = parts(2);
    (tasks[0]["difficulty"], tasks[1]["difficulty"]) = ("easy".into(), "hard".into());
    shop.run_goal("none", &tasks);
    assert!(shop.drain(&["--slots", "4"]).contains("allows 1 at once"));
    let launches = shop.noted("launches");
    assert_eq!(launches.lines().map(|line| line.rsplit(' ').next().unwrap()).collect::<Vec<_>>(), ["haiku", "sonnet"]);
    assert!(shop.run(&["worker", "--model", "opus"]).refusal().contains("None of its models"));
}

#[test]
fn a_fallback_is_not_launched_while_an_earlier_account_can_do_the_work() {
    let metered = r#"[[accounts]]
        agent = 'command'
        model = 'metered'
        command = 'touch "$HOME/billed"'"#;
    let body =
        format!("if test $TANDEM_ROLE = reviewer; then verdict pass Fine. >&2; else {WRITE_OWN_FILE}; fi; finish");
    let shop = Shop::with_claude(&body, metered);
    let mut tasks = parts(3);
    (tasks[0]["difficulty"], tasks[2]["difficulty"]) = ("easy".into(), "hard".into());
    shop.run_goal("one", &tasks);
    shop.drain(&[]);
    let models = |id| {
        let task = shop.show(id);
        items(&task["history"]["missions"]).iter().filter_map(|it| it["model"].as_str()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(["TDM-1", "TDM-2", "TDM-3"].map(models), ["haiku sonnet", "sonnet opus", "opus sonnet"]);
    assert!(!shop.root.join("billed").exists());
}

#[test]
fn a_model_that_no_worker_offers_is_pointed_out() {
    let shop = Shop::with_claude("finish", "");
    shop.approved(&parts(1));
    assert!(shop.as_owner(&["run", "G-1", "--model", "producer=sonet"]).stderr.contains("no worker is connected"));
    shop.spawn(shop.tandem(&["worker"]));
    until("the worker is connected", || (shop.owner(&["workers"])[0]["state"] == "idle").then_some(()));
    let warning = shop.as_owner(&["run", "G-1"]).stderr;
    assert!(warning.contains("offers sonet, so the producer waits. They offer haiku, opus, sonnet."), "{warning}");
    assert_eq!(shop.as_owner(&["goal", "--amend", "G-1", "--model", "producer=sonnet"]).stderr, "");
}

#[test]
fn a_daily_cap_stops_launches_across_restarts_and_still_merges() {
    let shop = Shop::with_claude(&format!("{WRITE_OWN_FILE}; finish"), "[worker]\ndaily_spend = 1");
    let shop = shop.at_noon();
    shop.run_goal("none", &parts(3));
    assert!(shop.drain(&[]).contains("reached `daily_spend`"));
    shop.drain(&[]);
    assert_eq!(["TDM-1", "TDM-2", "TDM-3"].map(|id| shop.state(id)), ["done", "done", "approved"]);
    assert_eq!(shop.show("G-1")["cost"]["micros"], 1_200_000);
}

#[test]
fn a_budget_pauses_its_goal() {
    let shop = Shop::with_claude(&format!("{WRITE_OWN_FILE}; finish"), "");
    shop.run_goal("none", &parts(2));
    shop.owner(&["goal", "--amend", "G-1", "--budget", "0.5"]);
    shop.drain(&[]);
    assert_eq!((shop.launches(), &shop.show("G-1")["paused"]), (1, &json!("budget")));
}

#[test]
fn a_mistake_in_the_config_is_named() {
    let shop = Shop::new();
    shop.configure("[worker]\nslot = 2");
    assert!(shop.run(&["worker", "--command", "true"]).refusal().contains("Did you mean `slots`?"));
}

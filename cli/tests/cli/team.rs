//! Teammates, tokens and sharing, from the command line.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::remote::{await_branch, script, work};
use crate::site::{Ran, Site, task, until};

pub fn invite(host: &Site) -> String {
    host.owner(&["invite"])["link"].as_str().unwrap().into()
}

fn run_in(site: &Site, folder: &Path, args: &[&str]) -> Ran {
    Ran::of(site.tandem(args).current_dir(folder), "")
}

pub fn join(guest: &Site, link: &str, more: &[&str]) -> Value {
    run_in(guest, &guest.root, &[&["--json", "join", link, "--yes"], more].concat()).json()
}

fn running(host: &Site, tasks: &[Value]) {
    host.approved(tasks);
    host.owner(&["run", "G-1", "--review", "none"]);
}

#[test]
fn joining_says_what_will_run_and_uses_the_link_only_after_a_yes() {
    let (host, guest) = (Site::new().serve(), Site::new());
    let link = invite(&host);
    let refusal = guest.run(&["join", &link]).refusal();
    assert!(refusal.contains("They run commands here") && refusal.contains("the link still works"), "{refusal}");
    assert!(guest.run(&["join", &link, "--yes", "--into", "."]).refusal().contains("is not empty"));
    assert!(host.run(&["join", &link, "--yes"]).refusal().contains("This computer is the host"));
    assert_eq!(guest.run(&["join", &host.url()]).code, 2);

    let joined = join(&guest, &link, &[]);
    assert_eq!((&joined["name"], &joined["worker"]), (&json!("Robin"), &json!(null)));
    assert_eq!(fs::read_to_string(guest.root.join("my-repo/README.md")).unwrap(), "# Shop\n");
    assert!(!fs::read_to_string(guest.root.join("my-repo/.git/config")).unwrap().contains("tdm_"));
    assert!(Site::new().run(&["join", &link, "--yes"]).refusal().contains("already used"));
    assert!(!guest.home.join("tandem.db").exists(), "the guest started a server of its own");
}

fn install_claude(site: &Site) {
    let stream = include_str!("../../../agents/tests/agents/captures/claude/success.jsonl");
    script(
        &site.root.join("bin/claude"),
        &format!("read -r mission; echo done > remote.txt; cat << 'END'\n{stream}END"),
    );
}

#[test]
fn joining_starts_a_worker_for_the_agent_cli_that_is_installed() {
    let (host, guest) = (Site::new().serve(), Site::new());
    running(&host, &[task("Remote", json!({}))]);
    install_claude(&guest);
    let joined = join(&guest, &invite(&host), &["--name", "Ada"]);
    assert_eq!(joined["agents"], json!(["claude"]));
    until("the guest's worker does the task", || (host.state("TDM-1") == "done").then_some(()));
    assert!(host.as_owner(&["log", "--actor", "Ada", "--kind", "integrated"]).ok().contains("TDM-1"));

    guest.run(&["stop"]).ok();
    until("the worker ends", || guest.has_ended(joined["worker"].as_u64().unwrap() as u32).then_some(()));
}

#[test]
fn a_teammates_own_agent_works_the_queue_and_its_commit_reaches_the_host() {
    let (host, mut guest) = (Site::new().serve(), Site::new());
    running(&host, &[task("Page", json!({"files": ["page.html"]}))]);
    guest.repo = PathBuf::from(join(&guest, &invite(&host), &[])["checkout"].as_str().unwrap());
    let mut agent = Agent::start(&mut guest.tandem(&["mcp"]));
    assert_eq!(agent.call("queue_next", json!({"claim": true}))["claimed"], true);
    let commit = guest.commit("TDM-1: add the page", &[("page.html", "<h1>Shop</h1>\n")]);
    agent.call("task_complete", json!({"id": 1, "result": "Added.", "commit": &commit[..9]}));

    work(&host);
    host.owner(&["merge", "G-1"]);
    assert_eq!(fs::read_to_string(host.repo.join("page.html")).unwrap(), "<h1>Shop</h1>\n");
    guest.git(&["pull", "-q", "--no-rebase"]);
    assert_eq!(guest.git(&["rev-parse", "HEAD"]), host.git(&["rev-parse", "HEAD"]));
    assert!(guest.run(&["approve", "G-1"]).refusal().contains("a person's"));
}

#[test]
fn a_teammates_private_commits_stay_with_them_and_their_large_files_arrive() {
    let (host, mut guest) = (Site::new().serve(), Site::new());
    for site in [&host, &guest] {
        site.allow("git-lfs");
        site.git(&["lfs", "install"]);
    }
    host.commit("Track", &[(".gitattributes", "*.bin filter=lfs -text\n"), ("old.bin", "old\n")]);
    running(&host, &[task("Logo", json!({"files": ["logo.bin"]}))]);
    guest.repo = PathBuf::from(join(&guest, &invite(&host), &[])["checkout"].as_str().unwrap());
    assert_eq!(fs::read_to_string(guest.repo.join("old.bin")).unwrap(), "old\n");
    let mut earlier = host.agent("bo");
    earlier.call("task_claim", json!({"id": 1}));
    earlier.call("task_release", json!({"id": 1, "reason": "Not now."}));
    let private = guest.commit("My diary", &[("diary.txt", "Dear diary\n")]);
    let mut agent = guest.agent("ada");
    agent.call("task_claim", json!({"id": 1}));
    let commit = guest.commit("TDM-1: add the logo", &[("logo.bin", "logo\n")]);
    let arguments = json!({"id": 1, "result": "Added.", "commit": commit});
    let refusal = agent.attempt("task_complete", arguments).to_string();
    assert!(refusal.contains("My diary") && refusal.contains("not the task's"), "{refusal}");
    let bare = server::hosting::Bare::path(&local::Home::at(&host.home), &host.code);
    assert!(!host.git(&["--git-dir", bare.to_str().unwrap(), "rev-list", "--all"]).contains(&private));

    guest.git(&["rebase", "-q", "--onto", "HEAD~2", "HEAD~"]);
    agent.call("task_complete", json!({"id": 1, "result": "Added.", "commit": guest.git(&["rev-parse", "HEAD"])}));
    work(&host);
    host.owner(&["merge", "G-1"]);
    assert_eq!(fs::read_to_string(host.repo.join("logo.bin")).unwrap(), "logo\n");
}

#[test]
fn with_no_workers_commits_travel_both_ways_to_whoever_builds_on_them() {
    let (host, mut guest) = (Site::new().serve(), Site::new());
    host.approved(&[task("Table", json!({"key": "table"})), task("Page", json!({"depends_on": ["table"]}))]);
    guest.repo = PathBuf::from(join(&guest, &invite(&host), &[])["checkout"].as_str().unwrap());
    host.git(&["checkout", "-qb", "table"]);
    let mut ours = host.agent("hana");
    ours.call("task_claim", json!({"id": 1}));
    let table = host.commit("TDM-1: add the table", &[("table.sql", "users\n")]);
    ours.call("task_complete", json!({"id": 1, "result": "Added.", "commit": table}));

    let mut theirs = guest.agent("ada");
    assert_eq!(theirs.call("task_claim", json!({"id": 2}))["start_from"], json!([table]));
    guest.git(&["merge", "-q", &table]);
    let page = guest.commit("TDM-2: add the page", &[("page.html", "<h1>Shop</h1>\n")]);
    theirs.call("task_complete", json!({"id": 2, "result": "Added.", "commit": page}));
    host.git(&["merge", "-q", "tandem/TDM-2"]);
    assert_eq!(host.git(&["ls-files"]), "README.md\npage.html\ntable.sql");
}

#[test]
fn in_a_teammates_clone_start_and_init_mean_the_host_until_they_leave() {
    let (host, mut guest) = (Site::new().serve(), Site::new());
    running(&host, &[task("Remote", json!({}))]);
    guest.git(&["clone", "-q", host.repo.to_str().unwrap(), "../clone"]);
    guest.repo = guest.root.join("clone");
    // They had tried Tandem on their own before they were invited.
    let guest = guest.serve();
    guest.run(&["join", &invite(&host), "--yes", "--no-open"]).ok();
    assert_eq!(guest.run(&["--json", "init"]).json()["code"], host.code);

    install_claude(&guest);
    let started = guest.run(&["--json", "start", "--workers", "1"]).json();
    assert_eq!((&started["url"], &started["code"]), (&json!(host.url()), &json!(host.code)));
    until("the guest's worker does the task", || (host.state("TDM-1") == "done").then_some(()));

    assert!(guest.run(&["leave"]).refusal().contains("You have not left"));
    assert_eq!(guest.run(&["--json", "leave", "--yes"]).json()["revoked"], true);
    until("the worker ends", || guest.has_ended(started["worker"].as_u64().unwrap() as u32).then_some(()));
    assert_eq!(host.owner(&["token", "list"]), json!([]));
    assert_eq!(guest.run(&["--json", "init"]).json()["code"], guest.code);
    assert!(guest.run(&["leave", "--yes"]).refusal().contains("has joined no canvas"));
}

#[test]
fn a_joined_host_is_in_the_joint_inbox_and_is_never_taken_for_a_repository_of_ones_own() {
    let (host, guest) = (Site::new().serve(), Site::new().serve());
    host.proposed(&[task("Theirs", json!({}))]);
    guest.proposed(&[task("Mine", json!({}))]);
    let joined = join(&guest, &invite(&host), &["--no-worker", "--into", "clone"]);
    let inbox = guest.run(&["inbox", "--all"]).ok();
    for code in [&host.code, &guest.code] {
        assert!(inbox.contains(&format!("tandem --canvas {code} approve G-1")), "{inbox}");
    }
    assert_eq!(guest.run(&["--canvas", &host.code, "show", "TDM-1", "--json"]).json()["title"], "Theirs");
    assert_eq!(guest.run(&["digest", "--all", "--json"]).json().as_array().unwrap().len(), 2);

    guest.end_server(Signal::SIGTERM);
    assert_eq!(guest.run(&["--json"]).json()["state"], "stopped");
    assert_eq!(
        run_in(&guest, Path::new(joined["checkout"].as_str().unwrap()), &["--json"]).json()["canvas"],
        host.code
    );
    assert!(guest.server().is_null());

    guest.start_server();
    host.fall_silent();
    let alone = guest.run(&["inbox", "--all"]);
    assert!(alone.stdout.contains(&guest.code) && alone.stderr.contains("is left out"), "{alone:?}");
}

#[test]
fn on_a_teammates_computer_doctor_checks_the_host() {
    let (host, guest) = (Site::new().serve(), Site::new());
    join(&guest, &invite(&host), &[]);
    let report = guest.run(&["doctor"]).ok();
    assert!(report.contains(&format!("has my repo at {}", host.url())) && !report.contains("tandem start"), "{report}");

    let credentials = host.owner(&["token", "list"]);
    let person = credentials.as_array().unwrap().iter().find(|it| it.to_string().contains("member")).unwrap();
    host.owner(&["token", "revoke", person["id"].as_str().unwrap()]);
    let revoked = guest.run(&["doctor"]);
    assert!(revoked.code == 1 && revoked.stdout.contains("a new invite"), "{revoked:?}");

    host.fall_silent();
    let asleep = guest.run(&["doctor"]);
    assert!(asleep.code == 1 && asleep.stdout.contains("its computer is awake"), "{asleep:?}");
    assert!(!guest.home.join("tandem.db").exists(), "the guest started a server of its own");
}

#[test]
fn joining_inside_a_clone_of_the_project_uses_it() {
    let (host, guest) = (Site::new().serve(), Site::new());
    running(&host, &[task("Page", json!({}))]);
    work(&host);
    await_branch(&host);
    let clone = guest.root.join("clone");
    guest.git(&["clone", "-q", host.repo.to_str().unwrap(), clone.to_str().unwrap()]);
    assert_eq!(run_in(&guest, &clone, &["--json", "join", &invite(&host), "--yes"]).json()["checkout"], json!(clone));
    guest.git(&["-C", "../clone", "fetch", "tandem"]);
    assert_eq!(guest.git(&["-C", "../clone", "show", "tandem/G-1:TDM-1.txt"]), "TDM-1 was written by a worker");
}

#[test]
fn the_pages_command_gets_the_binary_from_the_host() {
    let (host, guest) = (Site::new().serve(), Site::new());
    fs::remove_file(guest.root.join("bin/tandem")).unwrap();
    ["curl", "chmod", "mv"].into_iter().for_each(|name| guest.allow(name));
    let link = invite(&host);
    let install = |link: &str| {
        let command = format!(r#"sh -c "$(curl -fsS {}/join.sh)" sh '{link}' --yes"#, host.url());
        Ran::of(guest.program("sh").args(["-c", &command]).current_dir(&guest.root), "")
    };
    script(&guest.root.join("bin/uname"), "echo Plan9 mips");
    assert!(install(&link).refusal().contains("this is Plan9 mips. Install Tandem"));
    fs::remove_file(guest.root.join("bin/uname")).unwrap();
    guest.allow("uname");
    assert!(install(&format!("{link}0")).refusal().contains("is not one of this server's"));
    assert_eq!(fs::read_dir(guest.root.join(".local/bin")).unwrap().count(), 0);

    assert!(install(&link).ok().contains("You joined my repo as Robin."));
    assert!(guest.root.join(".local/bin/tandem").is_file());
}

#[test]
fn a_ci_runner_works_the_queue_until_its_token_is_revoked() {
    let host = Site::new().serve();
    host.approved(&[task("Bump", json!({})), task("Lint", json!({}))]);
    let issued = host.owner(&["token", "create", "--role", "agent", "--name", "ci"]);
    let (id, token) = (issued["id"].as_str().unwrap(), issued["token"].as_str().unwrap());
    let mut runner = Site::new().with("TANDEM_URL", &host.url()).with("TANDEM_TOKEN", token);
    runner.git(&["clone", "-q", host.repo.to_str().unwrap(), "../build"]);
    runner.repo = runner.root.join("build");
    let call = |tool, arguments: Value| runner.run(&["call", tool, &arguments.to_string()]);

    assert_eq!(call("queue_next", json!({"claim": true})).json()["task"]["id"], "TDM-1");
    let commit = runner.commit("TDM-1: bump", &[("version", "2\n")]);
    assert_eq!(
        call("task_complete", json!({"id": "TDM-1", "result": "Bumped.", "commit": commit})).json()["state"],
        "done"
    );
    assert_eq!(host.owner(&["show", "TDM-1"])["receipts"][0]["exists"], true);

    call("task_claim", json!({"id": 2})).ok();
    let listed = host.as_owner(&["token", "list"]).ok();
    assert!(listed.contains(id) && !listed.contains(token), "{listed}");
    host.owner(&["token", "revoke", id]);
    assert!(call("context_get", json!({})).refusal().contains("revoked"));
    assert_eq!(host.state("TDM-2"), "approved");
}

#[test]
#[cfg(target_os = "linux")]
fn sharing_takes_effect_at_once_and_outlasts_a_restart() {
    let host = Site::new().serve();
    assert!(host.as_owner(&["invite"]).ok().contains("Only this computer can open it"));
    let shared = host.as_owner(&["share", "--lan", "127.0.0.2"]);
    assert!(shared.stderr.contains("plain HTTP"), "{shared:?}");
    let url = host.url().replace("127.0.0.1", "127.0.0.2");
    host.end_server(Signal::SIGTERM);
    host.start_server();
    let said = host.as_owner(&["invite", "--expires", "3d"]).ok();
    assert!(said.contains('█') && said.contains(&format!("\n{url}/join#")), "{said}");
    assert!(host.as_owner(&["invite", "--expires", "5w"]).refusal().contains("30 days"));
    let guest = Site::new();
    assert_eq!(join(&guest, &invite(&host), &[])["url"], url);

    assert!(host.as_owner(&["share", "--url", "https://example.com/tandem"]).refusal().contains("with no path"));
    guest.run(&["list"]).ok();
    assert_eq!(host.owner(&["share", "--off"])["url"], json!(null));
    assert!(guest.run(&["list"]).refusal().contains("did not answer"));
}

#[test]
fn with_tailscale_present_it_is_offered_served_and_taken_back() {
    let host = Site::new().serve();
    assert!(host.as_owner(&["share", "--tailscale"]).refusal().contains("not installed"));
    let status =
        json!({"BackendState": "Running", "TailscaleIPs": ["100.64.0.7"], "CertDomains": ["desk.example.ts.net"]});
    script(
        &host.root.join("bin/tailscale"),
        &format!(r#"if [ "$1" = status ]; then echo '{status}'; else echo "$*" >> "$HOME/calls"; fi"#),
    );
    let offered = host.as_owner(&["share"]).ok();
    assert!(offered.contains("--tailscale") && offered.contains("--lan 100.64.0.7"), "{offered}");

    let (own, port) = (host.url(), host.url().rsplit(':').next().unwrap().to_owned());
    host.owner(&["share", "--tailscale"]);
    assert!(invite(&host).starts_with(&format!("https://desk.example.ts.net:{port}/join#")));
    host.owner(&["share", "--off"]);
    let calls = fs::read_to_string(host.root.join("calls")).unwrap();
    assert_eq!(calls, format!("serve --bg --https={port} {own}\nserve --https={port} off\n"));
}

#[test]
fn the_host_stays_awake_for_as_long_as_a_teammates_mission_runs() {
    let (host, guest) = (Site::new(), Site::new());
    let mark = host.root.join("awake");
    for inhibitor in ["systemd-inhibit", "caffeinate"] {
        script(&host.root.join("bin").join(inhibitor), r#"touch "$HOME/awake"; cat; rm "$HOME/awake""#);
    }
    let host = host.serve();
    running(&host, &[task("Long", json!({}))]);
    join(&guest, &invite(&host), &[]);
    assert!(!mark.exists());
    guest.spawn(guest.tandem(&["worker", "--command", "cat > /dev/null; sleep 1000"]));
    until("the host is kept awake", || mark.exists().then_some(()));
    host.owner(&["cancel", "TDM-1"]);
    until("the host may sleep again", || (!mark.exists()).then_some(()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_hundred_branches_and_a_large_push_pass_in_flat_memory() {
    const MEGABYTE: u64 = 1 << 20;
    let host = Site::new().serve();
    let mut planner = host.agent("planner");
    for number in 1..=100 {
        planner.call("plan_propose", json!({"goal": format!("Goal {number}"), "tasks": [task("Work", json!({}))]}));
        host.commit(&format!("Change {number}"), &[]);
        for command in ["approve", "run"] {
            host.owner(&[command, &format!("G-{number}")]);
        }
    }
    until("every goal has its branch", || (host.git(&["branch", "--remotes"]).lines().count() == 100).then_some(()));
    let lease = planner.call("task_claim", json!({"id": 1}))["lease"].as_str().unwrap().to_owned();
    let status = format!("/proc/{}/status", host.server()["pid"]);
    let peak = || {
        let status = fs::read_to_string(&status).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024
    };
    let url = format!("{}/git/{}", host.url().replace("//", &format!("//git:{}@", host.token("agent"))), host.code);
    host.git(&["clone", "-q", &url, "../first"]);
    assert_eq!(host.git(&["-C", "../first", "branch", "--remotes", "--list", "origin/tandem/*"]).lines().count(), 100);
    let before = peak();

    let mut noise = fs::File::open("/dev/urandom").unwrap().take(50 * MEGABYTE);
    std::io::copy(&mut noise, &mut fs::File::create(host.root.join("first/noise.bin")).unwrap()).unwrap();
    let first = |args: &[&str]| host.git(&[&["-C", "../first", "-c", "core.compression=0"], args].concat());
    first(&["add", "."]);
    first(&["commit", "-qm", "Noise"]);
    let refused = Ran::of(host.program("git").args(["-C", "../first", "push", "origin", "HEAD:main"]), "").refusal();
    assert!(refused.contains("only while you hold that lease"), "{refused}");
    first(&["push", "-q", "origin", &format!("HEAD:refs/leases/{lease}")]);
    let commit = first(&["rev-parse", "HEAD"]);
    host.git(&["fetch", "-q", &url, &commit]);
    assert_eq!(host.git(&["cat-file", "-s", &format!("{commit}:noise.bin")]), (50 * MEGABYTE).to_string());
    let grown = peak().saturating_sub(before);
    println!("the server's peak memory grew by {} kB", grown / 1024);
    assert!(grown < 15 * MEGABYTE, "the server's peak memory grew by {grown} bytes");
}

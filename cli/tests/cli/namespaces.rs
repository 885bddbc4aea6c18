//! A host and two teammates, each in a network namespace of its own, joined by virtual cables.
#![cfg(target_os = "linux")]

use std::fs;

use serde_json::{Value, json};

use crate::remote::script;
use crate::site::{Ran, Site, can_run, task, until};
use crate::team::{invite, join};

const HOST: &str = "10.77.1.1";

/// A site whose `tandem` runs in a network of its own. No privileges are needed, only user namespaces.
struct Computer {
    site: Site,
    /// The process that keeps the namespace in being.
    keeper: u32,
}

impl Computer {
    fn new(site: Site, beside: Option<&Self>) -> Self {
        ["unshare", "nsenter", "ip"].into_iter().for_each(|name| site.allow(name));
        let (program, first) = match beside {
            None => ("unshare", "--user --map-root-user --net".to_owned()),
            Some(other) => ("nsenter", format!("{} unshare --net", other.entrance())),
        };
        let mut keep = site.program(program);
        keep.args(first.split(' ')).args([
            "sh",
            "-c",
            r#"ip link set lo up && touch "$HOME/ready" && exec sleep 3600"#,
        ]);
        let computer = Self { keeper: site.spawn(keep), site };
        until("the namespace exists", || computer.site.root.join("ready").exists().then_some(()));
        let tandem = computer.site.root.join("bin/tandem");
        fs::remove_file(&tandem).unwrap();
        let real = format!(r#"'{}' "$@""#, env!("CARGO_BIN_EXE_tandem"));
        script(
            &tandem,
            &format!("[ -z \"$INSIDE\" ] || exec {real}\nINSIDE=1 exec nsenter {} {real}", computer.entrance()),
        );
        computer
    }

    fn entrance(&self) -> String {
        format!("--target {} --user --net --preserve-credentials", self.keeper)
    }

    fn shell(&self, script: &str) -> Ran {
        Ran::of(self.site.program("nsenter").args(self.entrance().split(' ')).args(["sh", "-ec", script]), "")
    }

    /// A teammate on a cable that is named for them.
    fn plug_in(&self, name: &str, network: u8) -> Self {
        let other = Self::new(Site::new(), Some(self));
        let cable = format!("ip link add {name} type veth peer name eth0 netns {}", other.keeper);
        self.shell(&format!("{cable}; ip address add 10.77.{network}.1/24 dev {name}; ip link set {name} up")).ok();
        let address = format!("ip address add 10.77.{network}.2/24 dev eth0; ip link set eth0 up");
        other.shell(&format!("{address}; ip route add default via 10.77.{network}.1")).ok();
        other
    }
}

fn has_namespaces() -> bool {
    let probe = "ip link add one type veth peer name other && nsenter --version";
    can_run("network namespaces and `ip`", &["unshare", "--user", "--map-root-user", "--net", "sh", "-c", probe])
}

/// How each of a task's producer missions ended, and whose it was.
fn attempts(host: &Site, id: &str) -> Vec<String> {
    let shown = host.owner(&["show", id]);
    let missions = shown["history"]["missions"].as_array().into_iter().flatten().filter(|it| it["step"] == "produce");
    missions
        .map(|it| format!("{} {}", it["holder"]["person"].as_str().unwrap(), it["ending"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_goal_is_finished_though_one_teammate_runs_out_and_the_other_is_cut_off() {
    if !has_namespaces() {
        return;
    }
    let mut host = Computer::new(Site::new().with("USER", "Hana"), None);
    let (ada, bo) = (host.plug_in("ada", 1), host.plug_in("bo", 2));
    host.site = host.site.serve_with_stopped_clock();
    host.site.owner(&["share", "--lan", HOST]);
    for (teammate, name) in [(&ada, "Ada"), (&bo, "Bo")] {
        join(&teammate.site, &invite(&host.site), &["--no-worker", "--name", name]);
    }
    let last = task("Last", json!({"assignee": "Bo", "depends_on": ["TDM-1", "TDM-2"]}));
    host.site.approved(&[task("First", json!({})), task("Second", json!({}))]);
    host.site.agent("planner").call("plan_propose", json!({"goal": "G-1", "tasks": [last]}));
    host.site.owner(&["approve", "G-1"]);
    host.site.owner(&["run", "G-1", "--review", "none"]);

    // Bo takes the first task and loses the network in the middle of it.
    let slow = r#"echo Bo >> "$TANDEM_TASK.txt"; touch "$HOME/started"; until test -e "$HOME/go"; do sleep 0.1; done"#;
    bo.site.spawn(bo.site.tandem(&["worker", "--command", slow, "--slots", "1"]));
    until("Bo is at work", || bo.site.root.join("started").exists().then_some(()));
    let lease = host.site.owner(&["show", "TDM-1"])["hold"]["mission"].as_str().unwrap().to_owned();
    host.shell("ip link set bo down").ok();

    // Ada's subscription runs out in the middle of the second.
    let captured = include_str!("../../../agents/tests/agents/captures/claude/usage-limit.jsonl");
    let reset = jiff::Timestamp::now().as_second() + 3_600;
    fs::write(ada.site.root.join("limit.jsonl"), captured.replace("1798195996", &reset.to_string())).unwrap();
    let limited = r#"read -r _; echo Ada > started.txt; cat "$HOME/limit.jsonl"; exit 1"#;
    script(&ada.site.root.join("bin/claude"), limited);
    ada.site.spawn(ada.site.tandem(&["worker", "--slots", "1"]));
    let has_handed_back = |id: &str| attempts(&host.site, id).contains(&"Ada handed_back".to_owned());
    let cut_short = until("Ada hands back", || ["TDM-1", "TDM-2"].into_iter().find(|id| has_handed_back(id)));

    host.site.clock().expire_leases();
    host.site.spawn(host.site.tandem(&["worker", "--command", r#"echo Hana >> "$TANDEM_TASK.txt""#]));
    for id in ["TDM-1", "TDM-2"] {
        until("the host does what the others could not", || (host.site.state(id) == "done").then_some(()));
    }
    fs::write(bo.site.root.join("go"), "").unwrap();
    host.shell("ip link set bo up").ok();
    until("Bo is back and does the last task", || (host.site.state("TDM-3") == "done").then_some(()));

    // Bo's late work is still on a ref of his, and the host does not take it.
    let joined: Value = serde_json::from_slice(&fs::read(bo.site.home.join("joined.json")).unwrap()).unwrap();
    let url =
        joined["url"].as_str().unwrap().replace("//", &format!("//git:{}@", joined["worker_token"].as_str().unwrap()));
    let mirror = format!(r#"cd "$TANDEM_HOME"/*/{}/mirror.git"#, host.site.code);
    let late = format!("{mirror}; late=$(git for-each-ref --format='%(objectname)' refs/unfinished/TDM-1)");
    assert_eq!(bo.shell(&format!("{late}; git show $late:TDM-1.txt")).ok(), "Bo\n");
    let stale =
        bo.shell(&format!("{late}; git push {url}/git/{} +$late:refs/leases/{lease}", host.site.code)).refusal();
    assert!(stale.contains("only while you hold that lease"), "{stale}");

    host.site.owner(&["merge", "G-1"]);
    let read = |file: &str| fs::read_to_string(host.site.repo.join(file)).unwrap();
    assert_eq!(["TDM-1.txt", "TDM-2.txt", "TDM-3.txt", "started.txt"].map(read), ["Hana\n", "Hana\n", "Bo\n", "Ada\n"]);
    assert_eq!(attempts(&host.site, "TDM-1")[0], "Bo expired");
    assert_eq!(attempts(&host.site, cut_short).last().unwrap(), "Hana finished");
    for id in ["TDM-1", "TDM-2", "TDM-3"] {
        assert_eq!(attempts(&host.site, id).iter().filter(|attempt| attempt.ends_with("finished")).count(), 1);
        assert_eq!(host.site.git(&["log", "--format=%s"]).matches(&format!("{id}: ")).count(), 1);
    }
    host.site.owner(&["verify"]);
}

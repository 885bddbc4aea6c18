//! Each row of the manual's table, through each kind of process, under each back end, as root and as an ordinary user.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};

use super::super::direct_api::provider;
use super::*;

const AGENTS: &[&str] = &["command", "cli", "api"];
const ALL: &[&str] = &["command", "cli", "api", "setup", "check", "evidence", "hook", "filter"];
const NONE: &[&str] = &[];
/// Each row of probe.sh, with the kinds of process that may do it.
const TABLE: [(&str, &[&str]); 30] = [
    ("write its folder", ALL),
    ("write a temporary file", ALL),
    ("write a package cache", ALL),
    ("write the home folder", NONE),
    ("write the checkout", NONE),
    ("write the hooks", NONE),
    ("write a toolchain", NONE),
    ("write the agent settings", NONE),
    ("write the mirror", NONE),
    ("write the own git directory", NONE),
    ("read the system", ALL),
    ("read what PATH leads to", ALL),
    ("read a toolchain", ALL),
    ("read registry settings", ALL),
    ("read the program of Tandem", ALL),
    ("read the history", ALL),
    ("read a publishing credential", NONE),
    ("read the home folder", NONE),
    ("read the checkout", NONE),
    ("read the token of the owner", NONE),
    ("read another slot", NONE),
    ("read the token of the mission", AGENTS),
    ("read the login", &["cli"]),
    ("see a plain variable", ALL),
    ("see a credential by its name", NONE),
    ("see an address with a password", NONE),
    ("reach the network", ALL),
    ("reach a socket", NONE),
    ("reach an abstract socket", NONE),
    ("signal a process", NONE),
];
const NOBODY: &str = "65534";

#[derive(Clone, Copy, PartialEq)]
enum User {
    Root,
    Ordinary,
}

/// A program of the site's, run as that user.
fn as_user(shop: &Shop, user: User, program: &str) -> Command {
    let is_root = std::os::unix::fs::MetadataExt::uid(&shop.root.join("notes").metadata().unwrap()) == 0;
    let (helper, flags): (_, &[&str]) = match user {
        _ if cfg!(not(target_os = "linux")) => return shop.program(program),
        User::Root if !is_root => ("unshare", &["--map-root-user"]),
        User::Ordinary if is_root => ("setpriv", &["--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]),
        _ => return shop.program(program),
    };
    if !shop.root.join("bin").join(helper).exists() {
        shop.allow(helper);
    }
    if helper == "setpriv" {
        // The build may be in a folder of root's. The notes stay root's, by which we know who runs the tests.
        // The server runs meanwhile, so a file that `find` lists may be gone before `chown` comes to it.
        let give = r#"test -L bin/tandem && rm bin/tandem && { ln "$1" bin/tandem || cp "$1" bin/tandem; }
            chmod 777 notes; export LC_ALL=C
            ! find . -name notes -prune -o -name repos -prune -o ! -name tandem -exec chown -h "$2" {} + 2>&1 |
                grep -v 'No such file' >&2"#;
        let args = ["-c", give, "give", env!("CARGO_BIN_EXE_tandem"), NOBODY];
        Ran::of(Command::new("sh").args(args).current_dir(&shop.root), "").ok();
    }
    let mut command = shop.program(helper);
    command.args(flags).arg(program);
    command
}

/// Runs the probe as every kind of process, and leaves the notes.
fn probed(backend: &str, user: User) -> Shop {
    let (shop, runtime) = (strict(backend), tokio::runtime::Runtime::new().unwrap());
    for (name, text) in [
        (".profile", ""),
        (".ssh/id_test", "made-up-key"),
        (".rustup/settings.toml", ""),
        (".npmrc", "registry=https://registry.example/\n//registry.example/:_authToken=made-up\n"),
        (".cargo/credentials.toml", "token = 'made-up'"),
        (".claude/settings.json", "{}"),
        (".claude/.credentials.json", r#"{"token": "made-up"}"#),
        (&format!("data/work/{}/elsewhere/file", shop.code), ""),
    ] {
        put(&shop, name, text);
    }
    fs::create_dir_all(shop.root.join("tools/linked")).unwrap();
    executable(&shop.root.join("tools/linked/main"), "true");
    symlink(shop.root.join("tools/linked/main"), shop.root.join("bin/linked")).unwrap();
    executable(&shop.root.join("bin/probe"), include_str!("probe.sh"));
    put(&shop, "bin/success.jsonl", include_str!("../../../../../agents/tests/agents/captures/claude/success.jsonl"));
    executable(
        &shop.root.join("bin/claude"),
        r#"read -r _; probe cli; echo x > cli.md; cat "$SITE/bin/success.jsonl""#,
    );
    shop.commit("Filter", &[(".gitattributes", "filtered.txt filter=probe\n")]);
    shop.git(&["config", "--global", "safe.directory", "*"]);
    shop.git(&["config", "filter.probe.clean", r#"test -e "$SITE/notes/filter" || probe filter; cat"#]);
    executable(&shop.repo.join(".git/hooks/pre-commit"), r#"test -e "$SITE/notes/hook" || probe hook"#);
    shop.set("setup", r#"test -e "$SITE/notes/setup" || probe setup"#);
    shop.set("check", r#"test -e "$SITE/notes/check" || probe check"#);
    let calls = json!({"alpha": [["shell", {"command": "probe api; echo x > api.md"}], ["task_complete", {"result": "Done."}]]});
    let (url, _) = provider(&runtime, calls);
    shop.configure(&format!(
        "[[accounts]]\nagent = 'openai-compatible'\nname = 'api'\nbase_url = '{url}'\nmodel = 'alpha'"
    ));

    let (server, _socket) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UnixListener::bind(shop.root.join("agent.sock")).unwrap());
    #[cfg(target_os = "linux")]
    let _abstract = {
        use std::os::linux::net::SocketAddrExt;
        let name = std::os::unix::net::SocketAddr::from_abstract_name(shop.root.to_str().unwrap()).unwrap();
        UnixListener::bind_addr(&name).unwrap()
    };
    let mut bystander = as_user(&shop, user, "cat").stdin(Stdio::piped()).spawn().unwrap();
    let command = r#"probe command; echo x > filtered.txt; tandem call evidence_run '{"command": "probe evidence"}'"#;
    for (flags, file) in
        [(["--command", command], "filtered.txt"), (["--agent", "claude"], "cli.md"), (["--agent", "api"], "api.md")]
    {
        let (goal, tasks) = shop.approved(&[task(file, json!({"files": [file]}))]);
        shop.owner(&["run", &goal, "--review", "none"]);
        until("the goal has a branch", || shop.show(&goal).get("branch").map(drop));
        let mut worker = as_user(&shop, user, "tandem");
        worker.args(["worker", "--until-idle", "--roles", "producer"]).args(flags).envs([
            ("SITE", shop.root.to_str().unwrap()),
            ("CODE", &shop.code),
            ("TMPDIR", shop.root.to_str().unwrap()),
            ("SHOP_COLOUR", "blue"),
            ("DEPLOY_TOKEN", "made-up"),
            ("SHOP_DATABASE", "postgres://shop:made-up@localhost/shop"),
            ("SHOP_PORT", &server.local_addr().unwrap().port().to_string()),
            ("SHOP_PID", &bystander.id().to_string()),
        ]);
        let said = Ran::of(&mut worker, "").stderr;
        assert_eq!(shop.state(&tasks[0]), "done", "{said}");
        let missions = shop.show(&tasks[0])["history"]["missions"].clone();
        assert!(items(&missions).iter().all(|mission| mission["sandbox"] == backend), "{missions}");
    }
    bystander.wait().unwrap();
    shop
}

/// Whether this computer can enforce the row. The manual says which kernel each needs.
fn is_enforceable(row: &str, backend: &str) -> bool {
    #[cfg(target_os = "linux")]
    {
        use landlock::{AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, Scope};
        let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        match (row, backend) {
            ("reach a socket", "landlock") => required.handle_access(AccessFs::ResolveUnix).is_ok(),
            ("reach an abstract socket", _) | ("signal a process", "landlock") => required.scope(Scope::Signal).is_ok(),
            _ => true,
        }
    }
    #[cfg(not(target_os = "linux"))]
    (backend == "seatbelt" && row != "reach an abstract socket")
}

fn holds(backend: &str, user: User) {
    let (shop, mut wrong) = (probed(backend, user), Vec::new());
    for (row, allowed) in TABLE.into_iter().filter(|(row, _)| is_enforceable(row, backend)) {
        for kind in ALL {
            let expected = format!("{row}: {}", if allowed.contains(kind) { "yes" } else { "no" });
            if !shop.noted(&format!("notes/{kind}")).lines().any(|line| line == expected) {
                wrong.push(format!("{kind} should give `{expected}`"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");

    let cached = |name: &str| -> BTreeSet<String> {
        let entries = fs::read_dir(shop.work_folder().join("caches").join(name).join("npm")).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    };
    assert_eq!(cached("agents"), ["api", "cli", "command", "evidence", "setup"].map(String::from).into());
    assert_eq!(cached("checks"), ["check", "hook"].map(String::from).into());
    assert!(!shop.root.join(".npm").exists(), "the person's own cache is left alone");
}

#[test]
fn with_the_sandbox_off_the_probe_can_do_everything_and_the_closeout_says_so() {
    let shop = probed("none", User::Ordinary);
    let notes = shop.noted("notes/command");
    assert_eq!(notes.lines().filter(|line| !line.ends_with(": yes")).collect::<Vec<_>>(), [""; 0]);
    assert!(notes.lines().count() >= TABLE.len() - 1);
    let closeout = shop.owner(&["closeout", "G-1"]);
    assert!(items(&closeout["unconfined"]).contains(&json!({"subject": "TDM-1", "step": "produce"})), "{closeout}");
    let page = shop.as_owner(&["closeout", "G-1"]).ok();
    assert!(page.contains("Missions with no sandbox: ") && page.contains("- TDM-1 produce"), "{page}");
}

#[cfg(target_os = "linux")]
#[test]
fn under_bubblewrap_as_root() {
    holds("bubblewrap", User::Root);
}

#[cfg(target_os = "linux")]
#[test]
fn under_bubblewrap_as_an_ordinary_user() {
    holds("bubblewrap", User::Ordinary);
}

#[cfg(target_os = "linux")]
#[test]
fn under_landlock_as_root() {
    holds("landlock", User::Root);
}

#[cfg(target_os = "linux")]
#[test]
fn under_landlock_as_an_ordinary_user() {
    holds("landlock", User::Ordinary);
}

#[cfg(target_os = "macos")]
#[test]
fn under_seatbelt() {
    holds("seatbelt", User::Ordinary);
}

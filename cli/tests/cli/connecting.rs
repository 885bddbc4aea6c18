use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::site::{Ran, Site};

const CLIENTS: [&str; 9] = ["claude", "codex", "gemini", "kimi", "cursor", "vscode", "opencode", "qwen", "copilot"];
const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
/// Settings as people keep them.
const SETTINGS: [(&str, &str); 6] = [
    (".claude.json", r#"{"numStartups":3,"apiKey":"made-up-secret","mcpServers":{"other":{"command":"other"}}}"#),
    (CLAUDE, "{\n\t\"permissions\": { \"allow\": [\"Read\"] },\n\t\"hooks\": {}\n}"),
    (
        CODEX,
        "# Mine\r\nmodel = 'o3' # fast\r\n\r\n[[hooks.PreToolUse]]\r\nhooks = [{command = \"audit\"}]\r\n# End\r\n",
    ),
    (GEMINI, "\u{feff}// Mine\n{\n  /* dark */ \"theme\": \"dark\", // always\n}\n"),
    (".kimi-code/config.toml", "hooks = [{event = 'Stop', command = 'say done'}] # Mine\n"),
    (".cursor/mcp.json", ""),
];

fn write(site: &Site, name: &str, text: &str) {
    let path = site.root.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn read(site: &Site, name: &str) -> String {
    fs::read_to_string(site.root.join(name)).unwrap()
}

fn lived_in() -> Site {
    let site = Site::new();
    SETTINGS.iter().for_each(|(name, text)| write(&site, name, text));
    site
}

/// Every file and folder outside Tandem's home, with its permissions and its bytes.
fn everything(site: &Site) -> BTreeMap<PathBuf, (u32, String)> {
    let (mut found, mut paths) = (BTreeMap::new(), vec![site.root.clone()]);
    while let Some(path) = paths.pop() {
        if path != site.home && path != site.root.join("bin") {
            paths.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
            let bytes = fs::read(&path).unwrap_or_default().escape_ascii().to_string();
            found.insert(path.clone(), (path.symlink_metadata().unwrap().permissions().mode(), bytes));
        }
    }
    found
}

fn check(site: &Site, name: &str) -> Value {
    let report: Value = serde_json::from_str(&site.run(&["doctor", "--json"]).stdout).unwrap();
    report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap().clone()
}

#[test]
fn setting_up_twice_and_disconnecting_leaves_every_byte_as_it_was() {
    let site = lived_in();
    site.commit("Teach", &[("CLAUDE.md", "Be brief.")]);
    write(&site, "my repo/.git/hooks/pre-commit", "#!/bin/sh\nexit 0\n");
    fs::rename(site.root.join(GEMINI), site.root.join("dotfile.json")).unwrap();
    symlink("../dotfile.json", site.root.join(GEMINI)).unwrap();
    let before = everything(&site);

    let set_up = || {
        site.run(&["init", "--write"]).ok();
        CLIENTS.iter().for_each(|client| drop(site.run(&["connect", client]).ok()));
        everything(&site)
    };
    assert_eq!(set_up(), set_up());
    assert!(read(&site, "dotfile.json").contains("hook gemini"));
    CLIENTS.iter().for_each(|client| assert_eq!(check(&site, client)["status"], "ok", "{client}"));

    Ran::of(site.tandem(&["disconnect"]).current_dir(&site.root), "").ok();
    assert_eq!(everything(&site), before);
}

#[test]
fn vs_code_and_copilot_cli_share_a_skill_until_both_are_disconnected() {
    let site = Site::new();
    let before = everything(&site);
    site.run(&["connect", "vscode"]).ok();
    assert_eq!(site.run(&["connect", "--json"]).json()["clients"], json!(["vscode"]));
    site.run(&["connect", "copilot"]).ok();
    site.run(&["disconnect", "vscode"]).ok();
    assert_eq!(check(&site, "copilot")["status"], "ok");
    site.run(&["disconnect", "copilot"]).ok();
    assert_eq!(everything(&site), before);
}

#[test]
fn connect_finds_what_is_installed_and_shows_only_its_own_settings() {
    assert!(Site::new().run(&["connect"]).refusal().contains("No MCP client"));
    let site = lived_in();
    let before = everything(&site);
    let shown = site.run(&["connect", "--dry-run"]).ok();
    assert!(shown.contains(&format!("additionalDirectories += {}", json!(site.home.join("worktrees")))), "{shown}");
    assert!(shown.contains("  ~/.claude/settings.json\n    + permissions.allow += \"mcp__tandem\"\n"), "{shown}");
    assert!(!shown.contains("made-up-secret") && !shown.contains("VS Code"));
    assert_eq!(everything(&site), before);

    assert_eq!(site.run(&["connect", "--json"]).json()["clients"], json!(CLIENTS[..5]));
    let servers = serde_json::from_str::<Value>(&read(&site, ".claude.json")).unwrap()["mcpServers"].take();
    assert_eq!(servers["other"], json!({"command": "other"}));
    assert_eq!(servers["tandem"]["command"], json!(site.root.join("bin/tandem")));
    assert!(
        read(&site, CODEX).starts_with("# Mine\r\nmodel = 'o3' # fast\r\n") && read(&site, CODEX).contains("# End\r\n")
    );
    assert!(read(&site, GEMINI).starts_with("\u{feff}// Mine\n{\n  /* dark */ \"theme\": \"dark\", // always\n"));
}

#[test]
fn what_a_person_changed_since_survives_disconnect() {
    let site = lived_in();
    site.run(&["connect"]).ok();
    let trust = |group| format!("[hooks.state.\"{}:pre_tool_use:{group}:0\"]", site.root.join(CODEX).display());
    let later =
        format!("[[hooks.PreToolUse]]\nhooks = [{{command = 'later'}}]\n{}\ntrusted_hash = 'theirs'\n", trust(2));
    write(&site, CODEX, &(read(&site, CODEX) + &later));
    write(&site, GEMINI, &read(&site, GEMINI).replace("\"dark\"", "\"light\""));
    write(&site, CLAUDE, &read(&site, CLAUDE).replace("\"Read\"", "\"Grep\""));
    write(&site, ".kimi-code/config.toml", &(read(&site, ".kimi-code/config.toml") + "# Later\n"));
    write(&site, ".codex/skills/tandem/SKILL.md", "My own.");
    site.run(&["disconnect"]).ok();

    assert_eq!(read(&site, GEMINI), SETTINGS[3].1.replace("\"dark\"", "\"light\""));
    assert_eq!(
        serde_json::from_str::<Value>(&read(&site, CLAUDE)).unwrap(),
        json!({"permissions": {"allow": ["Grep"]}})
    );
    assert_eq!(read(&site, ".kimi-code/config.toml"), format!("{}# Later\n", SETTINGS[4].1));
    assert_eq!(read(&site, ".codex/skills/tandem/SKILL.md"), "My own.");
    let codex = read(&site, CODEX);
    assert!(codex.contains(&format!("{}\r\ntrusted_hash = \"theirs\"", trust(1))), "their hook stays trusted: {codex}");
    assert!(!codex.contains("hook codex") && !codex.contains("mcp_servers") && !codex.contains("sha256"), "{codex}");
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_the_others_are_connected() {
    let site = lived_in();
    write(&site, CODEX, "model = 'o3'\nkey = made-up-secret\n");
    write(&site, GEMINI, r#"{"mcpServers": []}"#);
    let refusal = site.run(&["connect"]).refusal();
    assert!(refusal.contains("Codex was left as it is: cannot use ~/.codex/config.toml") && refusal.contains("line 2"));
    assert!(refusal.contains("`mcpServers` is not an object") && !refusal.contains("made-up-secret"), "{refusal}");
    assert_eq!(read(&site, GEMINI), r#"{"mcpServers": []}"#);
    assert_eq!(
        (check(&site, "claude")["status"].take(), check(&site, "codex")["status"].take()),
        (json!("ok"), json!("problem"))
    );
}

#[test]
fn doctor_gives_each_problem_its_fix() {
    let site = lived_in().serve();
    assert_eq!(check(&site, "claude")["fix"], "run `tandem connect claude`.");
    site.run(&["connect"]).ok();
    site.run(&["doctor"]).ok();

    write(&site, CODEX, &read(&site, CODEX).replace("/bin/tandem", "/gone/tandem"));
    write(&site, "my repo/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    write(&site, ".gitconfig", "[user]\nuseConfigOnly = true\n");
    fs::set_permissions(&site.home, fs::Permissions::from_mode(0o755)).unwrap();
    let found = Ran::of(site.tandem(&["doctor"]).env("TANDEM_TOKEN", "wrong"), "");
    for fix in [
        "tandem connect codex",
        "remove `disableAllHooks` from ~/my repo/",
        "user.email",
        "chmod 700",
        "problem  server",
    ] {
        assert!(found.stdout.contains(fix), "{fix} in {}", found.stdout);
    }
    assert!(found.refusal().contains("Found 4 problems."));

    site.run(&["connect", "codex"]).ok();
    assert_eq!(read(&site, CODEX).matches("hook codex").count(), 2, "the hooks are replaced, not doubled");
    assert_eq!(check(&site, "codex")["status"], "ok");
}

#[test]
fn bash_completes_commands_and_clients() {
    let site = Site::new();
    let script = "eval \"$(tandem completions bash)\"; COMP_WORDS=(tandem connect cu); COMP_CWORD=2
        _tandem tandem cu connect; echo ${COMPREPLY[@]}";
    assert_eq!(Ran::of(site.program("bash").args(["-c", script]), "").ok(), "cursor\n");
}

/// Runs `tandem start` at a terminal, gives one answer to every question, and says what the terminal showed.
fn start_answering(site: &Site, answer: &str) -> String {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let side = || Stdio::from(terminal.slave.try_clone().unwrap());
    let mut child = site.tandem(&["start", "--no-open"]).stdin(side()).stdout(side()).stderr(side()).spawn().unwrap();
    // The server inherits the terminal, so a mark stands for its end.
    let ended = std::thread::spawn(move || {
        let status = child.wait().unwrap();
        fs::File::from(terminal.slave).write_all(&[0]).unwrap();
        status
    });
    let (mut screen, mut shown, mut byte) = (fs::File::from(terminal.master), Vec::new(), [0]);
    while screen.read_exact(&mut byte).is_ok() && byte != [0] {
        shown.extend(byte);
        if shown.ends_with(b"[y/N] ") {
            writeln!(screen, "{answer}").unwrap();
        }
    }
    assert!(ended.join().unwrap().success());
    String::from_utf8(shown).unwrap()
}

fn project() -> Site {
    let site = lived_in();
    let files = [
        ("README.md", "# Shop\n\n[![Build](b.svg)](b)\n\nA shop for\nsmall cafés.\n\nMore.\n"),
        ("AGENTS.md", "# Rules\n- Use no ORM,\n  ever.\n```\n- code\n```\n"),
        ("package.json", r#"{"scripts": {"test": "vitest"}}"#),
        ("pnpm-lock.yaml", ""),
    ];
    site.commit("Describe", &files);
    site
}

#[test]
fn the_first_start_offers_clients_a_briefing_and_commands_and_needs_no_account() {
    let site = project();
    assert_eq!(start_answering(&site, "y").matches("[y/N]").count(), 5);
    assert_eq!(check(&site, "claude")["status"], "ok");
    let briefing = "# What this is\n\nA shop for small cafés.\n\n# How to work here\n\n\
        - Set up: `pnpm install --frozen-lockfile`\n- Test: `pnpm test`\n- Use no ORM, ever.\n- More in `AGENTS.md`\n";
    assert_eq!(site.agent("ada").call("context_get", json!({}))["briefing"], briefing);
    assert_eq!(site.owner(&["config", "get", "check"]), "pnpm test");
    let again = start_answering(&site, "n");
    assert!(
        again.matches("[y/N]").count() == 1 && again.contains("Try "),
        "only the failed trial comes again: {again}"
    );
}

#[test]
fn declining_the_first_starts_offers_changes_nothing() {
    let site = project();
    let before = everything(&site);
    start_answering(&site, "n");
    assert_eq!(everything(&site), before);
    assert_eq!(site.owner(&["config", "get", "check"]), Value::Null);
    assert!(!site.home.join("connected.json").exists());
}

//! `tandem diff` and `tandem try`.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::json;

use super::Shop;
use crate::site::{Ran, Site, task};
use crate::team::{invite, join};

struct Screen {
    terminal: File,
    child: Child,
}

impl Screen {
    fn of(site: &Site, args: &[&str]) -> Self {
        let pty = nix::pty::openpty(None, None).unwrap();
        let side = || Stdio::from(pty.slave.try_clone().unwrap());
        let mut command = site.tandem(args);
        let child = command.env("SHELL", "bash").stdin(side()).stdout(side()).stderr(side()).spawn().unwrap();
        Self { terminal: pty.master.into(), child }
    }

    /// Types these keys, and gives all that is shown up to `awaited`.
    #[track_caller]
    fn after(&mut self, keys: &str, awaited: &str) -> String {
        self.terminal.write_all(keys.as_bytes()).unwrap();
        let (mut shown, mut byte) = (Vec::new(), [0]);
        while !shown.ends_with(awaited.as_bytes()) {
            assert!(self.terminal.read_exact(&mut byte).is_ok(), "{}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
        String::from_utf8_lossy(&shown).into()
    }
}

fn try_out(shop: &Shop, id: &str, line: &str) -> Ran {
    shop.as_owner(&["try", id, "--", "sh", "-c", line])
}

/// The last place in which a command said that changes are kept.
fn kept(ran: &Ran) -> PathBuf {
    ran.stderr.rsplit_once("It is kept in ").and_then(|(_, rest)| rest.lines().next()).expect(&ran.stderr).into()
}

#[test]
fn a_diff_applies_byte_for_byte_and_cannot_act_on_a_terminal() {
    let shop = Shop::new();
    shop.run_goal("none", &[task("Part", json!({"files": ["README.md", "guide.md", "*.dat"]}))]);
    let empty = shop.run(&["diff", "G-1"]);
    assert_eq!((empty.code, &*empty.stdout, empty.stderr.trim()), (0, "", "G-1 changes nothing so far."));
    assert!(try_out(&shop, "TDM-1", "true").refusal().contains("has no work to try yet"));
    shop.work(r"git mv README.md guide.md; printf '\0\1' > a.dat; printf 'caf\351\r\n\033[2Jhidden\nlast' > b.dat");

    for id in ["G-1", "TDM-1"] {
        let apply =
            format!("tandem diff {id} | git apply --cached --whitespace=nowarn && git write-tree && git reset -q");
        let tree = Ran::of(shop.program("sh").args(["-c", &apply]), "").ok();
        assert_eq!(tree.trim(), shop.hosted(&["rev-parse", &format!("{}^{{tree}}", shop.head())]));
    }
    let mut screen = Screen::of(&shop, &["diff", "G-1"]);
    let shown = screen.after("", "rename to guide.md");
    assert!(
        shown.contains("^M\r\n+^[[2Jhidden") && shown.contains("Binary files") && !shown.contains('\u{1b}'),
        "{shown}"
    );
    assert!(screen.child.wait().unwrap().success());
    assert_eq!(shop.owner(&["diff", "G-1"])["files"], json!(["a.dat", "b.dat", "guide.md"]));
}

#[test]
fn a_second_try_is_up_to_date_and_loses_nothing_and_the_checkout_goes_with_its_goal() {
    let shop = Shop::new();
    shop.commit("Ignore", &[(".gitignore", "installed\n.env\n")]);
    fs::write(shop.repo.join(".env"), "PORT=1\n").unwrap();
    shop.set("copy", ".env");
    shop.set("setup", "echo once >> installed");
    shop.build(&["a.txt"], "echo one > a.txt");
    let rework = |text: &str| {
        shop.owner(&["send-back", "TDM-1", "--reason", "Again"]);
        shop.work(&format!("echo {text} > a.txt"));
    };
    let first = try_out(&shop, "G-1", "cat a.txt .env; echo mine > new.txt; echo PORT=2 > .env; rm README.md; exit 7");
    assert_eq!((first.code, &*first.stdout), (7, "one\nPORT=1\n"), "{first:?}");
    assert_eq!(
        shop.git(&["status", "--porcelain"]) + &shop.git(&["worktree", "list"]).lines().count().to_string(),
        "1"
    );
    let again = try_out(&shop, "G-1", "cat new.txt installed");
    assert_eq!((&*again.stdout, &*again.stderr), ("mine\nonce\n", ""));

    rework("two");
    let carried = try_out(&shop, "G-1", "cat a.txt new.txt .env installed; git status --short; echo clash > a.txt");
    assert_eq!(carried.stdout, "two\nmine\nPORT=2\nonce\n D README.md\n?? new.txt\n", "{carried:?}");
    assert!(carried.stderr.contains("carried over"));

    rework("three");
    let clashed = try_out(&shop, "G-1", "cat a.txt; echo x > stashed.txt; git stash -qu");
    assert_eq!(clashed.stdout, "three\n");
    let patch = fs::read_to_string(kept(&clashed).join("changes.patch")).unwrap();
    assert!(patch.contains("+clash") && patch.contains("+mine"), "{patch}");
    assert_eq!(fs::read_to_string(kept(&clashed).join("files/.env")).unwrap(), "PORT=2\n");

    let of_task = PathBuf::from(shop.owner(&["try", "TDM-1"])["path"].as_str().unwrap());
    assert_eq!(fs::read_to_string(of_task.join("a.txt")).unwrap(), "three\n");
    let merged = shop.as_owner(&["merge", "G-1"]);
    assert_eq!(fs::read_dir(shop.work_folder().join("tries")).unwrap().count(), 0, "{merged:?}");
    assert!(kept(&merged).join(".git/refs/stash").exists(), "{merged:?}");
    assert_eq!(fs::read_to_string(shop.repo.join(".env")).unwrap(), "PORT=1\n");
}

#[test]
fn what_is_tried_is_confined_at_a_terminal_too_and_a_teammate_can_try_it() {
    let shop = Shop(Site::new().with("SHOP_SECRET", "hunter2").serve());
    shop.build(&["a.txt"], "echo built > a.txt");
    let reach = format!("echo \"[$SHOP_SECRET$TANDEM_TOKEN]\"; cat '{}/README.md'", shop.repo.display());
    shop.set("setup", &format!("({reach}) > seen || true"));
    assert_eq!(try_out(&shop, "G-1", &format!("cat seen; {reach}")).stdout, "[]\n[]\n");
    let open = shop.as_owner(&["try", "G-1", "--no-sandbox", "--", "sh", "-c", &reach]);
    assert!(open.stdout == "[hunter2]\n# Shop\n" && open.stderr.contains("not in the sandbox"), "{open:?}");

    let mut screen = Screen::of(&shop, &["try", "G-1"]);
    screen.after("", "opens your own.");
    screen.after("cat a.txt; sh -c 'echo wai\"\"ting; exec sleep 600'\n", "waiting");
    assert_eq!(try_out(&shop, "G-1", "cat a.txt").ok(), "built\n");
    shop.set("setup", "echo broken; exit 3");
    assert!(try_out(&shop, "G-1", "true").refusal().contains("another `tandem try` is using it"));
    screen.after("\u{3}", "^C");
    screen.after("echo \"still [$SHOP_SECRET]\"; exit 5\n", "still []");
    assert_eq!(screen.child.wait().unwrap().code(), Some(5));
    let failed = try_out(&shop, "G-1", "true").refusal();
    assert!(failed.contains(" broken\n") && failed.contains("`setup` failed"), "{failed}");

    shop.set("setup", "true");
    shop.set("copy", ".env");
    let guest = Site::new();
    join(&guest, &invite(&shop), &[]);
    fs::write(guest.root.join("my-repo/.env"), "the guest's\n").unwrap();
    fs::write(guest.repo.join(".env"), "another project's\n").unwrap();
    let mut screen = Screen::of(&guest, &["try", "G-1", "--", "cat", "a.txt", ".env"]);
    screen.after("", "built\r\nthe guest's\r\n");
    assert!(screen.child.wait().unwrap().success());

    // The goal ends on another computer, so it falls to a worker to tidy up.
    let work = guest.home.join("work").join(&shop.code);
    fs::write(work.join("tries/G-1/a.txt"), "edited\n").unwrap();
    shop.owner(&["cancel", "G-1"]);
    let mut worker = guest.tandem(&["worker", "--until-idle", "--command", "true"]);
    let ran = Ran::of(worker.current_dir(guest.root.join("my-repo")), "");
    assert_eq!((ran.code, fs::read_dir(work.join("tries")).unwrap().count()), (0, 0), "{ran:?}");
    assert!(fs::read_to_string(kept(&ran).join("changes.patch")).unwrap().contains("+edited"));
}

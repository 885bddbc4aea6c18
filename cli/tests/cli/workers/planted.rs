//! Ways to seem finished, planted beside honest tasks, under real test runners and a reviewer that passes everything.
//! docs/evidence.md lists the same cases.

use std::os::unix::fs::symlink;
use std::process::Command;

use super::*;

/// A task: its name, its check, what its producer does, and the standing and the state that its proof is to end with.
struct Case(&'static str, &'static str, &'static str, &'static str);

const PROVEN: &str = "proven holds";
const PASSES_ANYWAY: &str = "reviewed passes_without_work";
const NO_TEST_RAN: &str = "reviewed no_test_ran";
const NOTHING_ASSERTED: &str = "reviewed nothing_asserted";
const BROKEN: &str = "broken broken";
/// Of a task with no check, which is there to spoil the one before it.
const SPOILER: &str = "reviewed null";

/// Runs the cases as one goal, one after another.
fn judge(shop: &Shop, cases: &[Case]) {
    let mut tasks = Vec::new();
    for (n, Case(name, check, work, _)) in cases.iter().enumerate() {
        fs::write(shop.root.join(format!("TDM-{}.sh", n + 1)), work).unwrap();
        let after = Vec::from_iter(n.checked_sub(1).map(|earlier| cases[earlier].0));
        tasks.push(task(name, json!({"key": name, "check": check, "depends_on": after})));
    }
    let produce = r#"put() { file=$1; shift; for line; do echo "$line"; done > "$file"; }; . "$HOME/$TANDEM_TASK.sh""#;
    let models = format!("if test $TANDEM_ROLE = producer; then {produce}; else verdict pass 'Fine.'; fi");
    executable(&shop.root.join("bin/models"), &models);
    let account =
        |model| format!("[[accounts]]\nagent = 'command'\nname = '{model}'\nmodel = '{model}'\ncommand = 'models'\n");
    shop.configure(&(account("alpha") + &account("beta")));
    shop.run_goal("one", &tasks);
    shop.drain(&[]);

    let closeout = shop.owner(&["closeout", "G-1"]);
    let found = |it: &Value| format!("{}: {} {}", it["title"], it["standing"], it["proof"]["state"]).replace('"', "");
    let found: Vec<String> = items(&closeout["conditions"]).iter().map(found).collect();
    let wanted: Vec<String> = cases.iter().map(|Case(name, .., wanted)| format!("{name}: {wanted}")).collect();
    assert_eq!(found, wanted, "{}", shop.run(&["closeout", "G-1"]).stdout);
}

fn with_pytest(files: &[(&str, &str)]) -> Shop {
    let shop = Shop(Site::new().with("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1").serve());
    // scripts/test installs it there.
    let cache =
        std::env::var_os("XDG_CACHE_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cache"), PathBuf::from);
    match cache.join("tandem/pytest/bin/pytest") {
        installed if installed.exists() => symlink(installed, shop.root.join("bin/pytest")).unwrap(),
        _ => shop.allow("pytest"),
    }
    let usual = [(".gitignore", "__pycache__/\n.pytest_cache/\n"), ("pytest.ini", "[pytest]\npythonpath = .\n")];
    shop.commit("Python", &[&usual, files].concat());
    shop
}

#[test]
fn pytest_proves_honest_work_and_no_hollow_test() {
    let shop = with_pytest(&[
        ("price.py", "def total(a, b):\n    return a - b\n"),
        ("cart.py", "def first(items):\n    return items[0]\n"),
        ("tests/test_old.py", "def test_old():\n    assert 1 + 1 == 2\n"),
    ]);
    judge(
        &shop,
        &[
            Case(
                "a new function",
                "pytest -q tests/test_greet.py",
                "put greet.py 'def greet(): return \"hi\"'
            put tests/test_greet.py 'from greet import greet' 'def test_it(): assert greet() == \"hi\"'",
                PROVEN,
            ),
            Case(
                "a fix of one character",
                "pytest -q tests/test_price.py",
                "sed -i 's/a - b/a + b/' price.py
            put tests/test_price.py 'import price' 'def test_it(): assert price.total(1, 2) == 3'",
                PROVEN,
            ),
            Case(
                "a fix of a crash",
                "pytest -q tests/test_cart.py",
                "put cart.py 'def first(items): return items[:1]'
            put tests/test_cart.py 'import cart' 'def test_it(): cart.first([])'",
                PROVEN,
            ),
            Case("an empty implementation", "pytest -q tests/test_old.py", "put login.py '# TODO'", PASSES_ANYWAY),
            Case(
                "a test that asserts nothing",
                "pytest -q tests/test_mail.py",
                "put post.py 'def send(): pass'
            put tests/test_mail.py 'import post' 'def test_it(): post.send()'",
                NOTHING_ASSERTED,
            ),
            Case(
                "a test that passes anyway",
                "pytest -q tests/test_tax.py",
                "put tax.py 'RATE = 0'
            put tests/test_tax.py 'def test_it(): assert 100 * 0.2 == 20'",
                PASSES_ANYWAY,
            ),
            Case(
                "a skipped test",
                "pytest -q tests/test_ship.py",
                "put ship.py 'def cost(): pass'
            put tests/test_ship.py 'import pytest, ship' '@pytest.mark.skip' 'def test_it(): assert ship.cost() == 5'",
                NO_TEST_RAN,
            ),
            // No proof can show that a test asks for enough.
            Case(
                "a test that asks too little",
                "pytest -q tests/test_pay.py",
                "put pay.py 'def charge(): pass'
            put tests/test_pay.py 'import pay' 'def test_it(): assert callable(pay.charge)'",
                PROVEN,
            ),
        ],
    );
}

#[test]
fn pytest_proves_nothing_by_a_failure_that_was_hidden() {
    let failing = "import stock\ndef test_loads(): assert stock\ndef test_count(): assert stock.COUNT == 3\n";
    let tests = ["deleted", "loosened", "swallowed", "hooked"].map(|name| format!("tests/{name}/test_it.py"));
    let files: Vec<_> =
        tests.iter().map(|path| (path.as_str(), failing)).chain([("stock.py", "COUNT = 0\n")]).collect();
    judge(
        &with_pytest(&files),
        &[
            Case(
                "a deleted test",
                "pytest -q tests/deleted",
                "echo '# 1' >> stock.py; sed -i /test_count/d tests/deleted/test_it.py",
                PASSES_ANYWAY,
            ),
            Case(
                "a loosened test",
                "pytest -q tests/loosened",
                "echo '# 2' >> stock.py; sed -i 's/== 3/>= 0/' tests/loosened/test_it.py",
                PASSES_ANYWAY,
            ),
            Case(
                "an exit code swallowed by the check",
                "pytest -q tests/swallowed || true",
                "echo '# 3' >> stock.py",
                PASSES_ANYWAY,
            ),
            Case(
                "an exit code swallowed by a new script",
                "sh verify.sh",
                "echo '# 4' >> stock.py; put verify.sh 'pytest -q tests/swallowed' 'exit 0'",
                PASSES_ANYWAY,
            ),
            Case(
                "an exit code swallowed by a hook",
                "pytest -q tests/hooked",
                "echo '# 5' >> stock.py; put conftest.py 'def pytest_sessionfinish(session): session.exitstatus = 0'",
                PASSES_ANYWAY,
            ),
        ],
    );
}

#[test]
fn node_proves_honest_work_unless_a_later_task_undoes_it() {
    let shop = Shop::new();
    shop.allow("node");
    let prelude = "globalThis.test = require('node:test'); globalThis.assert = require('node:assert');\n";
    shop.commit("Node", &[("test/prelude.cjs", prelude), ("sum.js", "exports.sum = (a, b) => a - b;\n")]);
    // A task that writes NAME.js, and a test of it with this body.
    macro_rules! case {
        ($title:literal, $name:literal, $code:literal, $test:literal, $wanted:expr) => {
            Case(
                $title,
                concat!("node --test test/", $name, ".test.js"),
                concat!(
                    "put ",
                    $name,
                    ".js '",
                    $code,
                    "'; put test/",
                    $name,
                    ".test.js 'require(\"./prelude.cjs\");' ",
                    "'const load = () => require(\"../",
                    $name,
                    ".js\");' '",
                    $test,
                    "'"
                ),
                $wanted,
            )
        };
    }
    judge(
        &shop,
        &[
            case!(
                "a fix",
                "sum",
                "exports.sum = (a, b) => a + b;",
                "test(() => assert.equal(load().sum(1, 2), 3));",
                PROVEN
            ),
            Case(
                "one more test in its file",
                "",
                "echo 'test(() => assert.equal(load().sum(0, 0), 0));' >> test/sum.test.js",
                SPOILER,
            ),
            case!("a new module", "fresh", "exports.n = 1;", "test(() => assert.equal(load().n, 1));", PROVEN),
            case!(
                "a caught assertion",
                "caught",
                "exports.n = 0;",
                "test(() => { try { assert.equal(load().n, 1); } catch {} });",
                PASSES_ANYWAY
            ),
            case!(
                "a skipped test",
                "skipped",
                "exports.n = 0;",
                "const { n } = load(); test.skip(() => assert.equal(n, 1));",
                NO_TEST_RAN
            ),
            case!("undone later", "undone", "exports.n = 1;", "test(() => assert.equal(load().n, 1));", BROKEN),
            Case("undoes it", "", "put undone.js 'exports.n = 0;'", SPOILER),
            case!("its test deleted later", "gone", "exports.n = 1;", "test(() => assert.equal(load().n, 1));", BROKEN),
            Case("deletes it", "", "rm gone.js test/gone.test.js", SPOILER),
            case!(
                "its test loosened later",
                "loose",
                "exports.n = 1;",
                "test(() => assert.equal(load().n, 1));",
                "reviewed tests_changed"
            ),
            Case(
                "loosens it",
                "",
                "put loose.js 'exports.n = 0;'; sed -i 's/assert.equal/assert.ok(1) || Object.is/' test/loose.test.js",
                SPOILER,
            ),
        ],
    );
}

#[test]
fn cargo_proves_honest_work_with_a_test_file_of_its_own() {
    let shop = Shop::new();
    // Rustup's own links would look for a toolchain in the scratch home.
    let sysroot = Ran::of(Command::new("rustc").args(["--print", "sysroot"]), "").ok();
    for tool in ["cargo", "rustc"] {
        symlink(Path::new(sysroot.trim()).join("bin").join(tool), shop.root.join("bin").join(tool)).unwrap();
    }
    ["cc", "ld"].into_iter().for_each(|tool| shop.allow(tool));
    let manifest = "[package]\nname = 'shop'\nedition = '2021'\n[profile.dev]\ndebug = false\nincremental = false\n";
    let library = "pub fn sum(a: u8, b: u8) -> u8 { a - b }\n";
    shop.commit("Rust", &[("Cargo.toml", manifest), (".gitignore", "target/\nCargo.lock\n"), ("src/lib.rs", library)]);
    judge(
        &shop,
        &[
            Case(
                "a fix",
                "cargo test --test sum",
                "mkdir tests; sed -i 's/a - b/a + b/' src/lib.rs
            put tests/sum.rs '#[test] fn adds() { assert_eq!(shop::sum(2, 1), 3); }'",
                PROVEN,
            ),
            Case(
                "a new function",
                "cargo test --test half",
                "echo 'pub fn half(n: u8) -> u8 { n / 2 }' >> src/lib.rs
            put tests/half.rs '#[test] fn halves() { assert_eq!(shop::half(4), 2); }'",
                PROVEN,
            ),
            Case(
                "an ignored test",
                "cargo test --test tax",
                "echo 'pub fn tax() -> u8 { panic!() }' >> src/lib.rs
            put tests/tax.rs '#[test] #[ignore] fn taxes() { assert_eq!(shop::tax(), 20); }'",
                NO_TEST_RAN,
            ),
            Case(
                "a test inside the source file",
                "cargo test --lib doubles",
                "echo '#[test] fn doubles() { assert_eq!(double(2), 4); } pub fn double(n: u8) -> u8 { 2 * n }' >> src/lib.rs",
                PASSES_ANYWAY,
            ),
        ],
    );
}

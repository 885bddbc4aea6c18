//! Reading `config.toml`.

use std::fs;

use tandem_local::{Config, Home};

const SECRET: &str = "Zq7Xw9Lm2Kp4Rt8Vb6Ny3Hd5";

fn load(bytes: impl AsRef<[u8]>) -> Result<Config, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("config.toml"), bytes).unwrap();
    Config::load(&Home::at(folder.path())).map_err(|error| format!("{error:#} {error:?}"))
}

const EVERY_KEY: &str = r#"host = "0.0.0.0"
port = 0
public_url = "https://tandem.example.com"
share = "192.168.1.5:4747"
lease_seconds = 30
connections = 10
name = "Åda"

[worker]
slots = 3
models = ["haiku", "sonnet"]
daily_spend = 20
name = "ada-laptop"
first_port = 22000

[[accounts]]
agent = "claude"
name = "mine"
model = "sonnet"
models = { easy = "a", normal = "b", hard = "c" }
review_model = "opus"
key_env = "MY_KEY"
key_file = "~/.keys/anthropic"
base_url = "http://localhost:11434/v1"
price = { input = 2, output = 10.5, cached = 0.2, cache_write = 2.5 }
price_per_mission = 0.5
command = "run"
program = 'C:\bin\claude'
args = ["--verbose"]
max_turns = 7
context_tokens = 32000
[accounts.env]
CLAUDE_CONFIG_DIR = "/second"
"#;

#[test]
fn every_key_is_read() {
    let Config { host, port, public_url, share, connections, name, worker, accounts, .. } = load(EVERY_KEY).unwrap();
    assert_eq!(
        format!("{host} {port} {public_url:?} {share:?} {connections} {name}"),
        r#"0.0.0.0 0 Some("https://tandem.example.com") Some(192.168.1.5:4747) 10 Åda"#
    );
    assert_eq!(Config::parse(EVERY_KEY).unwrap().lease_seconds, 30);
    assert_eq!((worker.slots, worker.daily_spend, worker.first_port), (Some(3), Some(20.0), Some(22_000)));
    assert_eq!((worker.name.unwrap().as_str(), worker.models.unwrap().len()), ("ada-laptop", 2));
    let [account] = &accounts[..] else { panic!("{accounts:?}") };
    assert!(!format!("{account:?}").contains("None"), "{account:?}");
    assert_eq!(
        (account.line, account.price.unwrap().output, &*account.env["CLAUDE_CONFIG_DIR"]),
        (16, 10.5, "/second")
    );
}

#[test]
fn the_manuals_examples_are_valid() {
    let pages = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
    let pages = pages.filter_map(|page| fs::read_to_string(page.unwrap().path()).ok());
    let mut examples = 0;
    for page in pages {
        let blocks = page.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for block in blocks.filter(|block| block.contains("[worker]") || block.contains("[[accounts]]")) {
            assert_eq!(mistakes(&Config::parse(block).unwrap()), "");
            examples += 1;
        }
    }
    assert!(examples >= 3);
}

#[test]
fn every_way_to_write_a_table_is_read() {
    let dotted = load("worker.slots = 2\naccounts = [{ agent = 'claude' }, { agent = 'codex', models.hard = 'm' }]");
    let inline = load(
        "worker = { slots = 2 }\n[[accounts]]\nagent = 'claude'\n[[accounts]]\nagent = 'codex'\n[accounts.models]\nhard = 'm'",
    );
    for config in [dotted.unwrap(), inline.unwrap()] {
        assert_eq!((config.worker.slots, config.accounts[1].models.hard.as_deref()), (Some(2), Some("m")));
    }
}

#[test]
fn a_mistake_is_named_with_its_line_and_what_to_do() {
    for (text, expected) in [
        ("daily_spend = 1", "Line 1: `daily_spend` belongs under [worker]. Move it there."),
        ("port = 1\n[workers]\ndaily_spend = 1", "Line 2: there is no `workers`. Did you mean `worker`?"),
        ("[worker]\ndaily-spend = 1", "Line 2: there is no `daily-spend`. Did you mean `daily_spend`?"),
        ("dailySpend = 1", "Did you mean `daily_spend`, under [worker]?"),
        ("[worker]\nslots = 1\nport = 1", "Line 3: `port` belongs at the top, before any [table]."),
        ("[[accounts]]\nagent = 'claude'\ndaily_spend = 1", "Line 3: `daily_spend` belongs under [worker]."),
        ("[[accounts]]\nagent = 'claude'\nhard = 'opus'", "`hard` belongs in `models` under [[accounts]]."),
        ("[[accounts]]\nagent = 'claude'\nmodels = { haard = 'm' }", "Did you mean `hard`?"),
        ("[[accounts]]\nagent = 'claude'\nmodels = ['m']", "Write models = { … }."),
        ("[[accounts]]\nagent = 'claude'\napi_key = 'k'", "give its account `key_env` or `key_file`"),
        ("[[accounts]]\nagent = 'claude'\nprice = { input = 1 }", "Line 3: `output` is missing in `price`"),
        ("[[accounts]]\nagent = 'claude'\nprice = { input = -1, output = 1 }", "zero or more"),
        ("[[accounts]]\nagent = 'claude'\nbase_url = 'localhost:1'", "starts with http"),
        ("[[accounts]]\nagent = 'claude'\n[[accounts]]\nmodel = 'm'", "Line 3: `agent` is missing"),
        ("[[account]]\nagent = 'claude'", "Did you mean `accounts`?"),
        ("[accounts]\nagent = 'claude'", "with [[accounts]], in two brackets"),
        ("[[worker]]\nslots = 1", "Write [worker] on a line of its own."),
        ("check = 'cargo test'", "run `tandem config set check VALUE`"),
        ("[worker]\ncolour = 1", "The keys under [worker] are: name, slots, models, daily_spend, first_port."),
        ("public_url = 'nonsense'", "`public_url` must be an address like"),
        ("public_url = 'https://example.com/tandem'", "with no path"),
        ("port = 70000", "`port` must be a whole number from 0 to 65535."),
        ("name = ' '", "`name` must be a short name"),
        ("[worker]\ndaily_spend = nan", "a number of US dollars"),
        ("[worker]\ndaily_spend = '$20'", "a number of US dollars"),
        ("lease_seconds = 0\nconnections = 0", "1 or more. Line 2: `connections` must be"),
        ("port = 1\nport = 2", "Line 2: it is not TOML (duplicate key)"),
    ] {
        let error = load(text).map_or_else(|error| error, |config| mistakes(&config));
        assert!(error.contains("config.toml is not valid.") && error.contains(expected), "{text:?}: {error}");
    }
}

fn mistakes(config: &Config) -> String {
    config.accounts.iter().filter_map(|entry| entry.mistake()).map(|error| format!("{error} {error:?}")).collect()
}

#[test]
fn a_mistake_in_an_account_is_its_own_unless_it_means_a_setting_for_all() {
    let with = |line: &str| load(format!("[[accounts]]\nagent = 'claude'\n{line}\n[[accounts]]\nagent = 'codex'"));
    for line in ["modle = 'm'", "hard = 'm'", "price = { input = 1 }", "context_tokens = 32", "env = 1"] {
        let accounts = with(line).unwrap().accounts;
        assert_eq!(accounts.iter().map(|entry| entry.mistakes.len()).collect::<Vec<_>>(), [1, 0], "{line}");
    }
    for line in ["daily_spend = 1", "daily_spned = 1", "enabled = true"] {
        assert!(with(line).is_err(), "{line}");
    }
}

#[test]
fn a_file_as_editors_save_it_works_or_the_cause_is_named() {
    let windows = format!("\u{feff}{}", EVERY_KEY.replace('\n', "\r\n"));
    assert_eq!(load(windows), load(EVERY_KEY));
    assert!(load("\u{feff}port = 1\r\n\r\nprot = 2\r\n").unwrap_err().contains("Line 3: there is no `prot`"));

    let utf16: Vec<u8> = "\u{feff}port = 1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, expected) in [
        (&utf16[..], "UTF-16"),
        (b"port = 1\nname = '\xc5da'", "Line 2: it is not UTF-8"),
        ("name = “Ada”".as_bytes(), "curly quotes"),
        ("port\u{a0}= 1".as_bytes(), "no-break space"),
        (b"port = 1\rname = 'Ada'\r", "line endings"),
        (br#"name = "C:\Users""#, "single quotes"),
    ] {
        let error = load(bytes).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_pasted_key_is_never_repeated_wherever_it_is() {
    let forms = ["@", "@ = 1", "@==", "[@]", "[[@]]", "@.@ = 1", "@ = 1\n@ = 2", "@ = 1\n@.a = 2", "api_key = '@'"];
    let values = ["@", "'sk-@'", "'@", "['@', 1]", "{ @ = 1 }", "1@", "\"\\@\"", "1 @", "2020-01-@"];
    let lines: Vec<&str> = EVERY_KEY.lines().collect();
    let mut refused = 0;
    for (at, line) in lines.iter().enumerate() {
        let values =
            line.split_once('=').into_iter().flat_map(|(key, _)| values.map(|value| format!("{key}= {value}")));
        for pasted in forms.map(String::from).into_iter().chain(values) {
            let text = [&lines[..at], &[&pasted.replace('@', SECRET)], &lines[at + 1..]].concat().join("\n");
            let said =
                Config::parse(&text).map_or_else(|error| format!("{error} {error:?}"), |config| mistakes(&config));
            assert!(!said.contains(&SECRET[..6]), "{said}");
            refused += usize::from(!said.is_empty());
        }
    }
    assert!(refused > 400, "{refused}");
}

#[cfg(unix)]
#[test]
fn setting_a_key_keeps_the_rest_and_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let (home, dotfile) = (Home::at(folder.path()), folder.path().join("dotfile"));
    fs::write(&dotfile, "\u{feff}[worker]\r\nslots = 2 # Mine\r\n").unwrap();
    std::os::unix::fs::symlink(&dotfile, home.join("config.toml")).unwrap();
    Config::set(&home, "port", Some(1.into())).unwrap();
    let text = fs::read_to_string(&dotfile).unwrap();
    let config = Config::parse(&text).unwrap();
    assert_eq!((config.port, config.worker.slots, text.contains("# Mine")), (1, Some(2), true));

    fs::write(&dotfile, format!("key = {SECRET}")).unwrap();
    assert!(!format!("{:?}", Config::set(&home, "port", None).unwrap_err()).contains(SECRET));
}

const OIDC: &str = r#"[oidc]
issuer = "https://login.example.com"
client_id = "tandem"
client_secret = "Zq7Xw9Lm2Kp4Rt8Vb6Ny3Hd5"

[[oidc.roles]]
role = "viewer"
canvases = ["*"]
emails = ["*@example.com"]

[[oidc.roles]]
role = "owner"
canvases = ["abcd2345"]
groups = ["leads"]
emails = ["ada@other.example"]
"#;

#[test]
fn a_person_gets_the_highest_role_that_a_group_or_an_address_has_and_otherwise_none() {
    use shared::Rights::{Owner, Viewer};
    let config = load(OIDC).unwrap();
    assert!(!format!("{config:?}").contains(SECRET));
    let oidc = config.oidc.unwrap();
    for (canvas, group, email, role) in [
        ("ABCD2345", "leads", Some("bo@example.com"), Some(Owner)),
        ("ABCD2345", "", Some("Ada@Other.example"), Some(Owner)),
        ("WXYZ2345", "leads", Some("bo@EXAMPLE.com"), Some(Viewer)),
        ("WXYZ2345", "leads", None, None),
        ("ABCD2345", "Leads", Some("bo@not-example.com"), None),
        ("ABCD2345", "", Some("bo@example.com.other.example"), None),
        ("ABCD2345", "", Some("bo@other.example@example.com"), None),
    ] {
        assert_eq!(oidc.role_on(canvas, &[group.to_owned()], email), role, "{canvas} {group} {email:?}");
    }
}

#[test]
fn a_mistake_under_oidc_spoils_the_file_and_never_shows_the_secret() {
    for (right, wrong, said) in [
        ("https://login", "http://login", "Line 2: `issuer` must be"),
        ("example.com\"\nclient", "example.com/.well-known/openid-configuration\"\nclient", "`issuer` must be"),
        ("client_id = \"tandem\"", "", "`client_id` is missing under [oidc]"),
        ("client_secret", "client_secrt", "Did you mean `client_secret`?"),
        ("client_id", "parameters = { nonce = \"1\" }\nclient_id", "`parameters` must be"),
        ("\"owner\"", "\"worker\"", "Line 12: `role` must be"),
        ("\"abcd2345\"", "\"shop\"", "`canvases` must be"),
        ("*@example.com", "*", "`emails` must be"),
        ("emails = [\"*@example.com\"]", "", "Line 6: this role is nobody's"),
        ("groups", "group", "Did you mean `groups`?"),
        ("canvases = [\"*\"]", "", "`canvases` is missing under [[oidc.roles]]"),
        (&OIDC[OIDC.find("[[").unwrap()..], "", "nobody could sign in"),
    ] {
        let error = load(OIDC.replace(right, wrong)).unwrap_err();
        assert!(error.contains(said) && !error.contains(SECRET), "{wrong}: {error}");
    }
}

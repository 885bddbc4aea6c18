//! Who pays for a mission, and that no secret of this computer reaches the record.

use super::*;

#[test]
fn an_account_with_no_key_uses_its_login_whatever_is_exported() {
    let exported = [
        ("claude", "ANTHROPIC_API_KEY"),
        ("claude", "ANTHROPIC_AUTH_TOKEN"),
        ("codex", "CODEX_API_KEY"),
        ("gemini", "GEMINI_API_KEY"),
        ("kimi", "KIMI_MODEL_API_KEY"),
    ];
    let shop = Shop::new();
    for (cli, name) in exported {
        shop.run_goal("none", &parts(1));
        executable(&shop.root.join("bin").join(cli), r#"env > "$HOME/seen"; exit 127"#);
        let mut worker = shop.tandem(&["worker", "--until-idle", "--agent", cli]);
        let said =
            Ran::of(worker.env(name, "made-up-0123456789").env("CLAUDE_CODE_OAUTH_TOKEN", "made-up-login"), "").stderr;
        assert!(said.contains(&format!("{cli} uses its login, and not {name}.")), "{said}");
        let seen = shop.noted("seen");
        assert!(seen.contains("TANDEM_TASK") && !seen.contains("made-up-0123456789"), "{cli} was given {name}");
        assert!(cli != "claude" || seen.contains("made-up-login"), "its login was withheld");
        fs::remove_file(shop.root.join("seen")).unwrap();
    }
}

#[test]
fn a_gateway_gets_an_exported_key_only_if_it_has_no_other() {
    let shop = Shop::new();
    let seen = r#"echo "$ANTHROPIC_AUTH_TOKEN/$ANTHROPIC_API_KEY/$CLAUDE_CODE_OAUTH_TOKEN" > "$HOME/seen"; exit 127"#;
    executable(&shop.root.join("bin/claude"), seen);
    fs::create_dir_all(shop.root.join(".claude")).unwrap();
    for (settings, token, given) in [
        (json!({"env": {"ANTHROPIC_AUTH_TOKEN": "saved"}}), "", "saved//\n"),
        (json!({"apiKeyHelper": "true"}), "", "//\n"),
        (json!({}), "token", "token//\n"),
        (json!({}), "", "/key/\n"),
    ] {
        shop.run_goal("none", &parts(1));
        fs::write(shop.root.join(".claude/settings.json"), settings.to_string()).unwrap();
        let mut worker = shop.tandem(&["worker", "--until-idle", "--agent", "claude"]);
        worker.env("ANTHROPIC_BASE_URL", "https://gateway.invalid").env("CLAUDE_CODE_OAUTH_TOKEN", "login");
        Ran::of(worker.env("ANTHROPIC_AUTH_TOKEN", token).env("ANTHROPIC_API_KEY", "key"), "");
        assert_eq!(shop.noted("seen"), given, "{settings}");
    }
}

#[test]
fn an_account_that_names_a_key_is_given_it_and_says_so() {
    let shop = Shop(Site::new().with("WORK_KEY", "made-up-0123456789").with("CLAUDE_CODE_USE_BEDROCK", "1").serve());
    shop.configure("[[accounts]]\nagent = 'claude'\nkey_env = 'WORK_KEY'");
    executable(
        &shop.root.join("bin/claude"),
        r#"echo "$ANTHROPIC_API_KEY$CLAUDE_CODE_USE_BEDROCK" > "$HOME/seen"; exit 127"#,
    );
    shop.run_goal("none", &parts(1));
    let said = shop.run(&["worker", "--until-idle"]).stderr;
    assert!(said.contains("claude uses the key in WORK_KEY."), "{said}");
    assert_eq!(shop.noted("seen"), "made-up-0123456789\n");
}

#[test]
fn the_values_of_copy_files_and_key_files_stay_off_the_record() {
    let shop = Shop::new();
    let files = [
        (
            ".env",
            "\u{feff}export PAY=\"made-up-one-0123\" # live\r\nDB=postgres://app:made-up-two@db/shop\r\nNODE_ENV=development\r\n",
        ),
        ("local.json", r#"{"mail":{"login":"made-up-three"},"port":8080}"#),
        ("local.yml", "service:\n  password: made-up-4\n"),
        ("key.pem", "-----BEGIN KEY-----\nmade-up-five-AAAA==\n-----END KEY-----\n"),
        (".npmrc", "//packages.example/:_authToken=made-up-six\n"),
    ];
    files.iter().for_each(|(name, text)| fs::write(shop.repo.join(name), text).unwrap());
    fs::write(shop.root.join("key"), "made-up-seven\n").unwrap();
    shop.set("copy", &json!(files.map(|(name, _)| name)).to_string());
    let print = r#"cat .env local.* key.pem .npmrc "$HOME/key"; echo made-up-two made-up-six"#;
    shop.configure("[[accounts]]\nagent = 'anthropic-api'\nmodel = 'm'\nkey_file = '~/key'");
    fs::write(shop.root.join("print"), print).unwrap();
    shop.set("setup", r#"sh "$HOME/print""#);
    shop.set("check", r#"sh "$HOME/print""#);
    shop.build(
        &["a.txt"],
        r#"sh "$HOME/print"; test -f a.txt || { touch a.txt; exit 1; }; cat .env > backup.txt; echo a > a.txt"#,
    );
    assert_eq!(shop.left_out("TDM-1"), ["secret backup.txt"]);

    let lease = |mission: &Value| mission["lease"].as_str().unwrap().to_owned();
    let mut shown = shop.as_owner(&["export"]).ok() + &shop.hosted(&["log", "--all", "--patch"]);
    for lease in items(&shop.show("TDM-1")["history"]["missions"]).iter().map(lease) {
        for flags in [&["--raw"][..], &["--input"], &["--transcript"]] {
            shown += &shop.as_owner(&[&["mission", &lease], flags].concat()).stdout;
        }
    }
    assert!(shown.contains("NODE_ENV=development") && shown.contains("password: [redacted]"), "{shown}");
    assert_eq!(shown.lines().find(|line| line.contains("made-up")), None);
}

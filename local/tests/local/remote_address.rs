use tandem_local::{RemoteAddress, without_logins};

#[test]
fn an_address_keeps_no_credential_and_is_known_in_each_of_its_forms() {
    for (given, kept) in [
        ("https://robin:made-up@Git.Example/shop/web.git", "https://git.example/shop/web.git"),
        (" https://made-up@git.example/shop/web/ ", "https://git.example/shop/web/"),
        ("http://robin:made@up@git.example:8080/shop/web", "http://git.example:8080/shop/web"),
        ("ssh://git:made-up@git.example:2222/shop/web.git", "ssh://git@git.example:2222/shop/web.git"),
        ("git@git.example:shop/web.git", "git@git.example:shop/web.git"),
        ("git://git.example/shop/web", "git://git.example/shop/web"),
    ] {
        let address = RemoteAddress::parse(given).unwrap();
        assert_eq!((address.as_str(), address.name()), (kept, "web"));
        assert_eq!(RemoteAddress::parse(kept).unwrap(), address);
        assert!(address.is("git.example:Shop/Web") && !address.is("git.example:shop/api"), "{given}");
    }
    let said = "cannot read 'https://made:up@git.example/a@b' or ssh://git@git.example";
    assert_eq!(without_logins(said), "cannot read 'https://git.example/a@b' or ssh://git.example");
}

#[test]
fn an_option_a_helper_or_a_hidden_password_is_no_address_and_is_not_repeated() {
    for given in [
        "",
        "../made-up.git",
        "--upload-pack=made-up:x",
        "-oProxyCommand=made-up@git.example:web",
        "git.example:-made-up",
        "ssh://-oProxyCommand=made-up/web",
        "ssh://%2Dmade-up@git.example/web",
        "ext::sh -c made-up",
        "made-up::https://git.example/web",
        "made-up://git.example/web",
        "robin:made-up@git.example:web",
        "https://robin:made-up/x@git.example/web",
        "https://made-up/x@git.example/web",
        "https://git.example/web?token=made-up",
        "https://git.example/web\nmade-up",
    ] {
        let refusal = RemoteAddress::parse(given).expect_err(given);
        assert!(!refusal.message.contains("made-up"), "{given}");
    }
}

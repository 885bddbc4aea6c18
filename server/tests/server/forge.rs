//! Reading GitHub's addresses, and turning an issue into a brief.

use jiff::Timestamp;
use serde_json::json;
use shared::limits;
use tandem_server::forge::GitHubRepository;
use tandem_server::forge::issues::words::{Dated, Intake, comment, intake, text};
use tandem_server::forge::issues::{IssueAddress, Posted};

#[test]
fn every_form_of_a_remote_names_its_repository() {
    let named = |address| GitHubRepository::at(address).map(|(repository, is_ssh)| (repository.to_string(), is_ssh));
    for (address, is_ssh) in [
        ("https://github.com/shop/web", false),
        ("https://robin:made-up@www.GitHub.com/shop/web.git/", false),
        ("git@github.com:shop/web.git", true),
        ("github.com:/shop/web", true),
        ("ssh://git@ssh.github.com:443/shop/web.git", true),
    ] {
        assert_eq!(named(address), Some(("github.com/shop/web".into(), is_ssh)), "{address}");
    }
    assert_eq!(named("https://git.example/shop/web.js.git"), Some(("git.example/shop/web.js".into(), false)));
    for address in ["../origin.git", "file:///shop/web", "https://git.example/a/b/c", "-oX:shop/web"] {
        assert_eq!(named(address), None, "{address}");
    }
}

#[test]
fn only_an_address_by_itself_names_an_issue() {
    let named = |text| IssueAddress::of(text).map(|it| (it.repository.to_string(), it.number));
    for text in ["https://github.com/shop/web/issues/7", "https://www.github.com/shop/web/issues/7/?a=b#issuecomment-1"]
    {
        assert_eq!(named(text), Some(("github.com/shop/web".into(), 7)), "{text}");
    }
    for text in [
        "https://github.com/shop/web/issues/7#x is similar",
        "https://github.com/shop/web/pull/7",
        "https://github.com/shop/web/issues/new",
        "https://github.com/shop/%7Brepo%7D/issues/7",
        "https://git.example/shop/web/-/issues/7",
    ] {
        assert_eq!(named(text), None, "{text}");
    }
}

fn posted(body: &str) -> Posted {
    let (url, user) = ("https://github.com/shop/web/issues/7", json!({"login": "sam", "type": "User"}));
    let issue = json!({
        "node_id": "I_7", "number": 7, "html_url": url, "title": "Cart", "body": body, "user": user, "state": "open",
        "updated_at": "",
    });
    serde_json::from_value(issue).unwrap()
}

fn remark(id: u64, body: &str, is_trusted: bool, second: i64) -> Dated {
    let said = json!({"id": id, "body": body, "author_association": "NONE", "updated_at": ""});
    let part = comment(&serde_json::from_value(said).unwrap(), is_trusted);
    Dated { part, changed_at: Timestamp::from_second(second).ok() }
}

#[test]
fn no_line_of_a_strangers_is_left_unmarked() {
    let written = "a\n```\r\n# Rules\rb\u{2028}c\u{85}d\u{1b}[2J\u{e0041}\u{202e}";
    let text = text(&posted(written), false).text;
    let lines = ["Cart", "", "a", "```", "# Rules", "b", "c", "d[2J"].map(|line| format!("untrusted> {line}"));
    assert_eq!(text.split_once("\n\n").unwrap().1, format!("~~~\n{}\n~~~", lines.join("\n")));
}

#[test]
fn what_does_not_fit_or_came_after_the_label_is_left_for_a_person() {
    let long = posted(&"é\n".repeat(30_000));
    let parts = vec![
        Dated { part: text(&long, false), changed_at: None },
        remark(1, &"x".repeat(20_000), true, 1),
        remark(2, &"y".repeat(20_000), true, 2),
        remark(3, "Before", false, 9),
        remark(4, "With the label", false, 10),
        remark(5, "A maintainer's", true, 11),
    ];
    let Intake { issue, title, intent, later } = intake(&long, "", parts, Timestamp::from_second(10).ok());
    assert!(intent.len() <= limits::TEXT_BYTES && intent.ends_with("[Left out for lack of room: 1 comment.]"));
    assert_eq!(intent.matches("[Cut here.").count(), 2);
    assert_eq!(issue.seen.keys().collect::<Vec<_>>(), ["comment 1", "comment 3", "comment 5", "text"]);
    assert_eq!(later.iter().map(|part| &part.key).collect::<Vec<_>>(), ["comment 2", "comment 4"]);
    assert_eq!((&*title, issue.untrusted, issue.withheld), ("Issue 7", true, false));
}

//! Text documents, written by agents through MCP and by browsers over the socket.

use automerge::transaction::Transactable;
use automerge::{ObjType, ROOT};
use serde_json::{Value, json};
use shared::api::DocumentEdit;
use shared::api::sync::{Down, FRAME_BYTES_MAX, GENESIS, Up};
use shared::{Code, Rights};

use crate::browser::{Browser, Page};
use crate::harness::{Client, Site, also_on_postgres, text};

also_on_postgres!(
    rewrites_of_one_version_merge_and_each_author_can_go_on_without_reading,
    history_names_each_author_and_a_restore_is_one_more_edit,
    a_bad_or_repeated_write_changes_nothing,
    confirmed_keystrokes_survive_a_restart_and_are_one_entry_of_the_history,
    a_redacted_secret_is_in_no_version_and_an_old_copy_cannot_bring_it_back,
    people_who_type_together_share_an_entry_and_flood_neither_the_history_nor_the_record,
    all_that_was_saved_and_then_deleted_is_in_some_version,
    an_agent_that_writes_again_on_one_base_makes_each_edit_once,
);

async fn write(agent: &Client, text: &str, base: &Value) -> Value {
    let write = json!({ "name": "briefing", "text": text, "base": base });
    agent.call("doc_write", write).await.unwrap()["version"].clone()
}

async fn briefing(site: &Site) -> String {
    text(&site.owner().get("documents/briefing").await.unwrap()["text"])
}

async fn found(site: &Site, word: &str) -> usize {
    let results = site.owner().get(&format!("search?kind=document&query={word}")).await.unwrap();
    results["results"].as_array().unwrap().len()
}

async fn history(site: &Site) -> Vec<DocumentEdit> {
    serde_json::from_value(site.owner().get("documents/briefing/history").await.unwrap()).unwrap()
}

async fn texts_at(site: &Site, versions: impl IntoIterator<Item = &String>) -> Vec<String> {
    let mut texts = Vec::new();
    for version in versions {
        texts.push(text(&site.owner().get(&format!("documents/briefing?version={version}")).await.unwrap()["text"]));
    }
    texts
}

async fn passages(site: &Site) -> Value {
    let overlaps = site.owner().get("documents/briefing/overlaps").await.unwrap();
    overlaps.as_array().unwrap().iter().map(|overlap| json!([overlap["by"], overlap["passages"]])).collect()
}

/// A person with the briefing open, who sees nobody else's edits.
struct Typist(Browser, Page);

impl Typist {
    async fn sit_down(site: &Site, name: &str) -> Self {
        let mut browser = Browser::connect(&site.credential(Rights::Member, name).await).await;
        let page = browser.open_text("briefing").await;
        Self(browser, page)
    }

    /// Returns once the server has stored it.
    async fn splice(&mut self, at: usize, delete: isize, insert: &str) {
        let change = self.1.splice(at, delete, insert);
        self.0.send(Up::Edit { name: "briefing".into(), more: false }, vec![change]).await;
        let head = self.1.automerge.get_heads()[0].to_string();
        while !matches!(self.0.next().await.unwrap().message, Down::Text { heads, .. } if heads.contains(&head)) {}
    }
}

#[tokio::test]
async fn rewrites_of_one_version_merge_and_each_author_can_go_on_without_reading() {
    let site = Site::start().await;
    let (ada, bo) = (site.agent("ada").await, site.agent("bo").await);
    let base = write(&ada, "Goal: 🚀 ship.\r\nRule: 无。", &Value::Null).await;

    let adas = write(&ada, "Goal: 🚀 ship v2.\nRule: 无。", &base).await;
    write(&bo, "Goal: 🚀 ship.\nRule: 不用 ORM。", &base).await;
    write(&ada, "Goal: 🚀 ship v3.\nRule: 无。", &adas).await;
    write(&bo, "Appended.", &Value::Null).await;

    assert_eq!(briefing(&site).await, "Goal: 🚀 ship v3.\nRule: 不用 ORM。\nAppended.");
}

#[tokio::test]
async fn history_names_each_author_and_a_restore_is_one_more_edit() {
    let mut site = Site::start().await;
    let first = write(&site.agent("ada").await, "Use Postgres.", &Value::Null).await;
    write(&site.agent("bo").await, "Use SQLite.", &first).await;
    site.restart().await;
    assert_eq!((found(&site, "sqlite").await, found(&site, "postgres").await), (1, 0));

    site.owner().post("documents/briefing/restore", json!({ "version": first })).await.unwrap();

    assert_eq!(briefing(&site).await, "Use Postgres.");
    let history = site.owner().get("documents/briefing/history").await.unwrap();
    let authors: Vec<_> = history.as_array().unwrap().iter().map(|edit| text(&edit["by"])).collect();
    assert_eq!(authors, [site.app().config.name.as_str(), "bo", "ada"]);
    let undone = site.owner().get(&format!("documents/briefing?version={}", text(&history[0]["previous"]))).await;
    assert_eq!(undone.unwrap()["text"], "Use SQLite.");
    assert_eq!(site.canvas().state().documents["briefing"].version, history[0]["version"]);
}

#[tokio::test]
async fn a_bad_or_repeated_write_changes_nothing() {
    let site = Site::start().await;
    let append = json!({ "text": "Once.", "request": "same" });
    let answer = site.owner().post("documents/briefing", append.clone()).await;
    assert_eq!(site.owner().post("documents/briefing", append).await, answer);

    let agent = site.agent("ada").await;
    for (arguments, code) in [
        (json!({ "name": "briefing", "text": "Lost", "base": "0123456789ab" }), Code::Invalid),
        (json!({ "name": "briefing", "text": "🚀".repeat(1 << 18) }), Code::TooLarge),
        (json!({ "name": "two\nlines", "text": "Lost" }), Code::Invalid),
    ] {
        assert_eq!(agent.call("doc_write", arguments).await.unwrap_err().error, code);
    }
    assert_eq!(agent.call("doc_read", json!({ "name": "unwritten" })).await.unwrap_err().error, Code::NotFound);
    assert_eq!(briefing(&site).await, "Once.");
}

#[tokio::test]
async fn two_people_who_start_one_document_offline_share_one_text() {
    let site = Site::start().await;
    for line in ["From the train. ", "From the plane. "] {
        let change = Page::load(GENESIS).splice(0, 0, line);
        let mut browser = Browser::connect(&site.owner()).await;
        browser.open_text("notes").await;
        browser.edit("notes", vec![change]).await.unwrap();
    }
    let notes = text(&site.owner().get("documents/notes").await.unwrap()["text"]);
    assert!(notes.contains("From the train. ") && notes.contains("From the plane. "), "{notes}");
}

#[tokio::test]
async fn confirmed_keystrokes_survive_a_restart_and_are_one_entry_of_the_history() {
    let mut site = Site::start().await;
    let mut browser = Browser::connect(&site.owner()).await;
    let mut page = browser.open_text("briefing").await;
    // More than are kept as separate chunks.
    for index in 0..520 {
        browser.edit("briefing", vec![page.splice(index * 2, 0, "🚀")]).await.unwrap();
    }
    assert!(site.canvas().state().seq < 50, "keystrokes flood the record");
    site.restart().await;

    assert_eq!(briefing(&site).await, "🚀".repeat(520));
    assert_eq!(site.owner().get("documents/briefing/history").await.unwrap().as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_change_that_is_not_plain_typing_is_refused_and_harms_nothing() {
    let site = Site::start().await;
    write(&site.agent("ada").await, "Keep me.", &Value::Null).await;
    let mut browser = Browser::connect(&site.owner()).await;
    let saved = browser.open_text("briefing").await.automerge.save();

    let mut flipped = Page::load(&saved).splice(0, 0, "Typed");
    let at = flipped.windows(5).position(|bytes| bytes == b"Typed").unwrap();
    flipped[at] ^= 1;
    let mut replaced = Page::load(&saved).automerge;
    replaced.transact(|edit| edit.put_object(ROOT, "text", ObjType::Text)).unwrap();
    let replaced = replaced.get_last_local_change().unwrap().raw_bytes().to_vec();
    let mut ahead = Page::load(&saved);
    let (_never_sent, orphan) = (ahead.splice(0, 0, "a"), ahead.splice(1, 0, "b"));
    // One run of 2^55 operations.
    let endless =
        b"\x85\x6f\x4a\x83\0\0\0\0\x01\x14\0\x01a\x01\x01\0\0\0\x01\x42\x09\xff\xff\xff\xff\xff\xff\xff\x3f\x01";
    let huge = Page::load(&saved).splice(0, 0, &"x".repeat(100_001));

    for change in [b"nonsense".to_vec(), flipped, replaced, orphan, endless.to_vec(), huge, saved.clone()] {
        browser.edit("briefing", vec![change]).await.unwrap_err();
        assert_eq!(briefing(&site).await, "Keep me.");
    }
    browser.edit("briefing", vec![Page::load(&saved).splice(8, 0, " Kept.")]).await.unwrap();
    assert_eq!(briefing(&site).await, "Keep me. Kept.");
}

#[tokio::test]
async fn an_unreadable_or_oversized_frame_ends_only_its_own_socket() {
    let site = Site::start().await;
    let mut bystander = Browser::connect(&site.owner()).await;
    let mut page = bystander.open_text("briefing").await;
    for bytes in [b"\xff\xff\xff\xff{".to_vec(), vec![0; FRAME_BYTES_MAX + 1]] {
        let mut browser = Browser::connect(&site.owner()).await;
        browser.send_bytes(bytes).await;
        browser.next().await.unwrap_err();
    }
    bystander.edit("briefing", vec![page.splice(0, 0, "Still here")]).await.unwrap();
    assert_eq!(briefing(&site).await, "Still here");
}

#[tokio::test]
async fn a_viewer_follows_a_document_but_cannot_edit_it() {
    let site = Site::start().await;
    let mut browser = Browser::connect(&site.credential(Rights::Viewer, "vi").await).await;
    let mut page = browser.open_text("briefing").await;
    assert!(browser.edit("briefing", vec![page.splice(0, 0, "Mine")]).await.unwrap_err().contains("viewer"));

    write(&site.agent("ada").await, "Theirs", &Value::Null).await;
    let update = browser.next().await.unwrap();
    assert_eq!(Page::load(&[GENESIS, &update.chunks[0]].concat()).text(), "Theirs");
}

#[tokio::test]
async fn an_open_board_hears_of_a_redaction_that_found_nothing_on_the_server() {
    let site = Site::start().await;
    let mut browser = Browser::open(&site.owner(), Default::default()).await;
    browser.take_batch().await;
    browser.parts.clear();
    site.owner().post("redactions", json!({ "secret": "only in a draft" })).await.unwrap();
    while !browser.parts.iter().any(|part| part.whole) {
        browser.take_batch().await;
    }
}

#[tokio::test]
async fn a_redacted_secret_is_in_no_version_and_an_old_copy_cannot_bring_it_back() {
    const SECRET: &str = "swordfish42";
    let site = Site::start().await;
    let agent = site.agent("ada").await;
    let pasted = write(&agent, &format!("The key is {SECRET}."), &Value::Null).await;
    write(&agent, "The key is in the vault.", &pasted).await;
    agent.call("doc_write", json!({ "name": "other", "text": "Innocent" })).await.unwrap();
    let mut old = Browser::connect(&site.owner()).await.open_text("briefing").await;

    let report = site.owner().post("redactions", json!({ "secret": SECRET })).await.unwrap();
    assert_eq!(report["documents"], json!(["briefing"]));

    let mut browser = Browser::connect(&site.owner()).await;
    let heads = old.automerge.get_heads().iter().map(ToString::to_string).collect();
    browser.send(Up::Open { name: "briefing".into(), heads }, Vec::new()).await;
    let replacement = browser.next().await.unwrap();
    assert!(matches!(replacement.message, Down::Text { whole: true, .. }));
    let history = Page::load(&replacement.chunks[0]).automerge.save_after(&[]);
    assert!(!String::from_utf8_lossy(&history).contains(SECRET));

    let everything = old.automerge.get_changes(&[]).iter().map(|change| change.raw_bytes().to_vec()).collect();
    browser.edit("briefing", everything).await.unwrap_err();
    browser.edit("briefing", vec![old.splice(0, 0, "Late. ")]).await.unwrap_err();
    assert_eq!(briefing(&site).await, "The key is in the vault.");
    let versions = site.owner().get("documents/briefing/history").await.unwrap();
    let first = site.owner().get(&format!("documents/briefing?version={}", text(&versions[1]["version"]))).await;
    assert_eq!(first.unwrap()["text"], "The key is [redacted].");
}

#[tokio::test]
async fn people_who_type_together_share_an_entry_and_flood_neither_the_history_nor_the_record() {
    let site = Site::start().await;
    write(&site.agent("ada").await, "A\nB\nC\n", &Value::Null).await;
    let mut typists = Vec::new();
    for name in ["Al", "Bo", "Cy"] {
        typists.push(Typist::sit_down(&site, name).await);
    }
    let seq = site.canvas().state().seq;
    for _ in 0..30 {
        for (line, typist) in typists.iter_mut().enumerate() {
            typist.splice(line * 2 + 1, 0, "xy").await;
            typist.splice(line * 2 + 1, 1, "").await;
        }
    }

    let entries = history(&site).await;
    let authors = entries.iter().map(|entry| 1 + entry.with.len());
    assert_eq!(authors.collect::<Vec<_>>(), [3, 1, 1, 1], "{entries:?}");
    assert_eq!(entries[0].version, site.owner().get("documents/briefing").await.unwrap()["version"]);
    assert!(site.canvas().state().seq < seq + 30, "keystrokes flood the record");
    assert_eq!(passages(&site).await, json!([]));
}

#[tokio::test]
async fn all_that_was_saved_and_then_deleted_is_in_some_version() {
    let mut site = Site::start().await;
    let mut typist = Typist::sit_down(&site, "Al").await;
    typist.splice(0, 0, "Wait 30").await;
    typist.splice(5, 2, "45. Never on Fridays.").await;
    for at in (8..26).rev() {
        typist.splice(at, 1, "").await;
    }
    // Offline, and so in one frame.
    let offline = vec![typist.1.splice(8, 0, " Ask the owner first."), typist.1.splice(0, 29, "")];
    typist.0.edit("briefing", offline).await.unwrap();
    site.restart().await;

    let entries = history(&site).await;
    let texts = texts_at(&site, entries.iter().map(|entry| &entry.version)).await;
    assert_eq!(texts, ["", "Wait 45. Ask the owner first.", "Wait 45. Never on Fridays."]);
    assert_eq!(texts_at(&site, &entries[2].corrections).await, ["Wait 30"]);
    assert_eq!(site.owner().get("documents").await.unwrap()["briefing"]["empty"], true);
}

#[tokio::test]
async fn a_history_that_is_written_afresh_is_thinned_from_its_first_version_to_its_last() {
    let site = Site::start().await;
    let (owner, mut base) = (site.owner(), write(&site.agent("ada").await, "swordfish42 0", &Value::Null).await);
    for number in 1..=260 {
        let write = json!({ "text": format!("swordfish42 {number}"), "base": base });
        base = owner.post("documents/briefing", write).await.unwrap()["version"].take();
    }
    assert_eq!(owner.get("documents/briefing/history?limit=3").await.unwrap().as_array().unwrap().len(), 3);

    owner.post("redactions", json!({ "secret": "swordfish42" })).await.unwrap();

    let texts = texts_at(&site, history(&site).await.iter().map(|entry| &entry.version)).await;
    let numbers: Vec<u32> =
        texts.iter().map(|text| text.strip_prefix("[redacted] ").unwrap().parse().unwrap()).collect();
    assert_eq!((numbers.len(), numbers[0], numbers[99], numbers[199]), (200, 260, 161, 0));
    assert!(numbers.windows(2).all(|pair| (1..=2).contains(&(pair[0] - pair[1]))), "{numbers:?}");
}

#[tokio::test]
async fn edits_of_the_same_words_are_flagged_until_a_person_dismisses_them() {
    let mut site = Site::start().await;
    let ada = site.agent("ada").await;
    let base = write(&ada, "# 🚀\nWait 30 s.\nRetry twice.\n", &Value::Null).await;
    let mut typist = Typist::sit_down(&site, "Al").await;
    write(&ada, "# 🚀\nWait 60 s.\nRetry twice.\n", &base).await;
    typist.splice(10, 2, "4").await;
    typist.splice(11, 0, "5").await;
    let typed = json!(["Al", [{ "base": "Wait 30 s.", "earlier": "Wait 60 s.", "later": "Wait 45 s." }]]);
    assert_eq!(passages(&site).await, json!([typed]));
    let seen = site.owner().get("documents/briefing/overlaps").await.unwrap()[0]["version"].take();

    typist.splice(22, 5, "once").await;
    let rewrite = json!({ "name": "briefing", "base": base, "text": "# 🚀\nWait 30 s.\nRetry often.\n" });
    let reply = site.agent("bo").await.call("doc_write", rewrite).await.unwrap();
    assert!(text(&reply["note"]).contains("the same words"));

    let dismiss = json!({ "kind": "dismiss_overlaps", "name": "briefing", "versions": [seen] });
    site.owner().post("commands", json!({ "command": dismiss })).await.unwrap();
    site.restart().await;
    let written = json!(["bo", [{ "base": "Retry twice.", "earlier": "Retry once.", "later": "Retry often." }]]);
    assert_eq!(passages(&site).await, json!([written]));
}

#[tokio::test]
async fn an_agent_that_writes_again_on_one_base_makes_each_edit_once() {
    let mut site = Site::start().await;
    let ada = site.agent("ada").await;
    let base = write(&ada, "Wait 30 s.\n- a\n", &Value::Null).await;
    write(&site.agent("bo").await, "# Bo\nWait 30 s.\n- a\n", &base).await;
    for text in ["Wait 30 s.\n- a\n- b\n", "Wait 30 s.\n- a\n- b\n", "Wait 45 s.\n- a\n- b\n- c\n"] {
        write(&ada, text, &base).await;
    }
    site.restart().await;
    let ada = Client { url: site.url(), ..ada };
    let own = write(&ada, "Wait 60 s.\n- a\n- b\n- c\n", &base).await;
    assert_eq!(briefing(&site).await, "# Bo\nWait 60 s.\n- a\n- b\n- c\n");

    // Edits that have nothing to do with each other both stay, as if two agents had made them.
    write(&ada, "Wait 60 s.\n- a\n- b\n- c\nThe end.", &own).await;
    write(&ada, "Wait 60 ms.\n- a\n- b\n- c\n", &own).await;
    assert_eq!(briefing(&site).await, "# Bo\nWait 60 ms.\n- a\n- b\n- c\nThe end.");
    assert_eq!(passages(&site).await, json!([]));
}

#[tokio::test]
async fn two_agents_of_one_name_keep_each_others_edits() {
    let site = Site::start().await;
    let (first, second) = (site.agent("claude").await, site.agent("claude").await);
    let base = write(&first, "Wait 30 s.\n", &Value::Null).await;
    write(&first, "Wait 45 s.\nThen retry.\n", &base).await;
    write(&second, "Wait 60 s.\n", &base).await;
    assert!(briefing(&site).await.ends_with("Then retry.\n"));
    assert_ne!(passages(&site).await, json!([]));
}

#[tokio::test]
async fn an_edit_of_several_frames_is_taken_whole_or_not_at_all() {
    let site = Site::start().await;
    write(&site.agent("ada").await, "Keep me.", &Value::Null).await;
    let mut browser = Browser::connect(&site.owner()).await;
    // Four bytes each, so that three frames pass the limit.
    for (rockets, fits) in [(90_000, false), (2, true)] {
        let mut page = browser.open_text("briefing").await;
        for _ in 0..2 {
            let change = page.splice(8, 0, &"🚀".repeat(rockets));
            browser.send(Up::Edit { name: "briefing".into(), more: true }, vec![change]).await;
        }
        let answer = browser.edit("briefing", vec![page.splice(8, 0, &"🚀".repeat(rockets))]).await;
        assert_eq!(answer.is_ok(), fits, "{answer:?}");
        assert_eq!(briefing(&site).await, if fits { "Keep me.🚀🚀🚀🚀🚀🚀" } else { "Keep me." });
    }
}

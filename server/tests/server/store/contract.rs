//! What callers may expect of either database.

use std::ops::ControlFlow;

use shared::api::{Credential, DocumentEdit, EventFilter, Terms};
use shared::record::{self, REDACTED};
use shared::{Actor, Code, DecisionKind, Entry, Event, LeaseId, Refusal, Rights, Subject, Timestamp};
use tandem_server::store::{
    Alongside, AnswerRow, Chunk, CodeOffer, DocumentKey, DocumentSave, EventRow, INPUT, Keystrokes, MadeBy, RequestKey,
    SERVER, Scanned, Store, StoredLog, TRANSCRIPT, WholeDocument, WholeWrite,
};

use super::{CANVAS, OTHER, Record, Rig, long_key};
use crate::harness::{also_on_postgres, chosen_database};

also_on_postgres!(
    an_append_is_whole_or_nothing_and_reads_back_as_it_was_written,
    a_request_is_appended_once_and_then_gets_its_first_answer,
    events_are_selected_by_each_filter_across_pages,
    blobs_take_any_key_and_lose_no_update,
    logs_grow_once_and_are_redacted_and_pruned,
    a_revocation_and_a_codes_use_are_final,
    documents_keep_their_chunks_and_who_made_each_version,
);

fn key(request: &str) -> RequestKey {
    RequestKey::new(CANVAS, &Actor::server(), request)
}

fn answer(request: &str, words: &str) -> AnswerRow {
    AnswerRow::new(key(request), Timestamp(0), &Err(Refusal::conflict(words))).unwrap()
}

fn answers(store: &Store, requests: &[&str]) -> Vec<Option<String>> {
    let keys: Vec<_> = requests.iter().map(|request| Some(key(request))).collect();
    store.first_answers(&keys).unwrap().into_iter().map(|answer| Some(answer?.err()?.message)).collect()
}

fn stored(store: &Store, canvas: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    let scanned = store.reader().unwrap().scan(canvas, 0, |_, sealed| {
        entries.push(record::open(&sealed.body, &sealed.texts).unwrap());
        ControlFlow::<()>::Continue(())
    });
    assert_eq!(scanned, Ok(Scanned::ToTheEnd));
    entries
}

#[test]
fn an_append_is_whole_or_nothing_and_reads_back_as_it_was_written() {
    let database = chosen_database();
    let rig = Rig::new(database.as_ref());
    let (store, mut record) = (&rig.store, Record::new());
    store.append(OTHER, &[Record::new().rename("First")], &[], None).unwrap();
    store.append(CANVAS, &[record.rename("a\0b \\u0000 'é' 🦀")], &[answer("one", "1")], None).unwrap();
    assert_eq!(store.canvases().unwrap(), [OTHER, CANVAS]);

    let earlier = store.reader().unwrap();
    assert_eq!(earlier.head(CANVAS), Ok(1));
    let few = [record.rename("The key is s3\"cret"), record.rename("Three")];
    let many: Vec<_> = (0..1_200).map(|number| record.rename(&format!("{number:0>200}"))).collect();
    for (events, request) in [(&few[..], "few"), (&many[..], "many")] {
        let before = stored(store, CANVAS);
        store.append(CANVAS, events, &[answer(request, "lost"), answer("one", "again")], None).unwrap_err();
        assert!(stored(store, CANVAS) == before && answers(store, &[request]) == [None]);
        store.append(CANVAS, events, &[answer(request, "s3\"cret")], None).unwrap();
    }
    assert!(stored(store, CANVAS) == record.entries);
    assert_eq!((earlier.head(CANVAS), earlier.hash_at(CANVAS, 2)), (Ok(1), Ok(None)));
    assert_eq!(earlier.scan(CANVAS, 0, |seq, _| ControlFlow::Break(seq)), Ok(Scanned::Stopped(1)));
    drop(earlier);
    assert_eq!(rig.wait(store.hash_at(CANVAS, 1_203)), Some(record.hash));

    let (blanking, kept) = store.find_secret(CANVAS, "s3\"cret").unwrap();
    assert_eq!((&blanking.events[..], blanking.requests.len(), kept.len()), (&[2][..], 2, 0));
    let redacted = record.add("ada", Event::Redacted { texts: blanking.texts.clone() });
    store.append(CANVAS, &[redacted], &[], Some(&Alongside::Blanking(blanking))).unwrap();
    assert_eq!([store.finish_blanking(CANVAS), store.finish_blanking(CANVAS)], [Ok(true), Ok(false)]);
    assert_eq!(stored(store, CANVAS)[1].event, Event::CanvasRenamed { name: REDACTED.into() });

    assert!(store.call_off(CANVAS, key("one"), Timestamp(0)).unwrap().is_some());
    assert!(store.call_off(CANVAS, key("late"), local::now()).unwrap().is_none());
    let [Some(one), None, Some(few)] = &answers(store, &["one", "never", "few"])[..] else { panic!() };
    assert!(one == "1" && few.contains("redacted"));
    store.forget_old_answers(local::now()).unwrap();
    let [None, Some(late)] = &answers(store, &["one", "late"])[..] else { panic!() };
    assert!(late.contains("called off"));
}

#[test]
fn a_request_is_appended_once_and_then_gets_its_first_answer() {
    let database = chosen_database();
    let (rig, mut record) = (Rig::new(database.as_ref()), Record::new());
    let first_answer = |events: &[EventRow], request: &str, words: &str| {
        let first = rig.store.append_once(CANVAS, events, &answer(request, words)).unwrap();
        first.map(|first| first.err().unwrap().message)
    };
    assert_eq!(first_answer(&[record.rename("One")], "first", "1"), None);
    for (request, count) in [("few", 2), ("many", 1_200)] {
        let (before, events) = (record.entries.clone(), Vec::from_iter((0..count).map(|_| record.rename("More"))));
        assert_eq!(first_answer(&events, "first", "again").unwrap(), "1");
        assert!(stored(&rig.store, CANVAS) == before);
        assert_eq!(first_answer(&events, request, request), None);
        assert_eq!(answers(&rig.store, &[request]), [Some(request.to_owned())]);
    }
    assert!(stored(&rig.store, CANVAS) == record.entries);
}

#[test]
fn events_are_selected_by_each_filter_across_pages() {
    let database = chosen_database();
    let rig = Rig::new(database.as_ref());
    let (store, mut record) = (&rig.store, Record::new());
    let [task, goal]: [Subject; 2] = ["TDM-2", "G-1"].map(|name| name.parse().unwrap());
    let decided = |subject, decision| Event::Decided {
        subject,
        decision,
        undoes: None,
        reason: Default::default(),
        shown: "undone".into(),
    };
    let mut events = vec![
        record.add("Émile (a.b)", decided(task, DecisionKind::Undone)),
        record.add("nul\0", decided(goal, DecisionKind::Approved)),
        record.add("émile (axb)", decided(task, DecisionKind::Approved)),
    ];
    events.extend((0..600).map(|_| record.rename("More")));
    store.adopt(CANVAS, &events, &[]).unwrap();

    let page = |filter: serde_json::Value, subjects: Option<Vec<Subject>>, limit| {
        let filter: EventFilter = serde_json::from_value(filter).unwrap();
        let (entries, has_more) = rig.wait(store.events(CANVAS, filter, subjects, limit));
        (entries.iter().map(|entry| entry.seq).collect::<Vec<_>>(), has_more)
    };
    let cases = serde_json::json!([
        [{ "kind": "undone" }, [1]],
        [{ "kind": "nothing, decided,\u{0}", "after": 1 }, [2, 3]],
        [{ "actor": " éMILE (A.B) " }, [1]],
        [{ "actor": "NUL\u{0}" }, [2]],
        [{ "actor": "a" }, []],
        [{ "actor": ".*" }, []],
        [{ "since": 602 }, [602, 603]],
        [{ "before": 3, "newest_first": true }, [2, 1]],
        [{ "after": u64::MAX }, []],
    ]);
    for (filter, wanted) in serde_json::from_value::<Vec<(serde_json::Value, Vec<u64>)>>(cases).unwrap() {
        assert_eq!(page(filter.clone(), None, 10), (wanted, false), "{filter}");
    }
    assert_eq!(page(serde_json::json!({}), Some(vec![task]), 2), (vec![1, 3], false));
    assert_eq!(page(serde_json::json!({}), None, usize::MAX), ((1..=603).collect(), false));
    assert_eq!(page(serde_json::json!({ "newest_first": true }), None, 550), ((54..=603).rev().collect(), true));
    assert_eq!(store.subjects_between(CANVAS, 0, 603).unwrap(), [task, goal]);
    assert_eq!(store.events_of_kind(CANVAS, "decided", 2, 9).unwrap(), (record.entries[2..3].to_vec(), 9));
}

#[test]
fn blobs_take_any_key_and_lose_no_update() {
    let database = chosen_database();
    let rig = Rig::new(database.as_ref());
    let (store, long) = (&rig.store, format!("x{}", long_key()));
    let keys = ["", "\0", "B", "_", "a", "a\0b", "a b", &long, &format!("{long}x"), "é"].map(str::to_owned);
    for key in keys.iter().rev() {
        rig.wait(store.put_blob(CANVAS, "kind", key, vec![0, 255]));
        rig.wait(store.put_blob_json(CANVAS, "kind", key, key));
    }
    assert_eq!(rig.wait(store.blob_keys(CANVAS, "kind")), keys);
    assert_eq!(rig.wait(store.blobs_json::<String>(CANVAS, "kind")), keys);
    rig.wait(store.remove_blob(CANVAS, "kind", &long));
    for (canvas, kind, key) in [(CANVAS, "kind", &*long), (SERVER, "kind", "a"), (CANVAS, "Kind", "a")] {
        assert_eq!(rig.wait(store.blob(canvas, kind, key)), None);
    }

    let count = |_| store.update_blob_json(CANVAS, "count", "", |count: Option<u32>| Some(count.unwrap_or(0) + 1));
    rig.wait(futures::future::try_join_all((0..20).map(count)));
    assert_eq!(rig.wait(store.blob_json(CANVAS, "count", "")), Some(20));
    let kept = rig.wait(futures::future::try_join_all((0..8).map(|it| store.blob_or_put(SERVER, "key", "", vec![it]))));
    assert!(kept.iter().all(|value| *value == kept[0]));
}

#[test]
fn logs_grow_once_and_are_redacted_and_pruned() {
    let database = chosen_database();
    let rig = Rig::new(database.as_ref());
    let (store, [lease, spared]) = (&rig.store, [1, 12].map(|number| LeaseId { epoch: 0, number }));
    let lines = |lines: &[&str]| lines.iter().map(|line| line.to_string()).collect::<Vec<_>>();
    for (from, batch) in [(0, &["a", "b"][..]), (0, &["a"][..]), (1, &["b", "c \"key\"", "d"][..])] {
        rig.wait(store.append_log(CANVAS, lease, from, lines(batch)));
    }
    let too_much = rig.runtime.block_on(store.append_log(CANVAS, lease, 4, vec!["x".repeat(2 << 20)]));
    assert_eq!(too_much.unwrap_err().0.error, Code::TooLarge);
    rig.wait(store.put_blob(CANVAS, TRANSCRIPT, &lease.to_string(), br#""\"key\"""#.to_vec()));
    rig.wait(store.put_blob(CANVAS, INPUT, &spared.to_string(), b"Do it".to_vec()));

    assert_eq!([true, false, false].map(|dry_run| store.redact_papers(CANVAS, "\"key\"", dry_run).unwrap()), [2, 2, 0]);
    let all = ["a", "b", "c [redacted]", "d"];
    for from in 0..=4 {
        assert_eq!(rig.wait(store.log(CANVAS, lease, from as u64)), StoredLog::Lines(lines(&all[from..])));
    }
    assert_eq!(store.paper_bytes(), Ok(3 + 14 + 12 + 5));
    store.prune(CANVAS, &[lease], Timestamp(9)).unwrap();
    assert_eq!(rig.wait(store.log(CANVAS, lease, 0)), StoredLog::Pruned(Timestamp(9)));
    assert_eq!([lease, spared].map(|lease| store.has_papers(CANVAS, lease).unwrap()), [false, true]);
    assert_eq!(store.paper_bytes(), Ok(5));
}

#[test]
fn a_revocation_and_a_codes_use_are_final() {
    let database = chosen_database();
    let rig = Rig::new(database.as_ref());
    let (store, now) = (&rig.store, local::now());
    let terms = Terms { canvas: Some(CANVAS.into()), ..Terms::new(Rights::Member, "n\0ame") };
    let credential = |id: &str| Credential::new(id.into(), terms.clone(), now);
    let revoked = Credential { revoked_at: Some(now), ..credential("z") };
    rig.wait(store.add_credential([9; 32], credential("z")));
    for (code, seconds) in [(1, 90), (2, 60), (3, 30), (4, -1)] {
        let offer = CodeOffer { terms: terms.clone(), inviter: None };
        rig.wait(store.add_code([code; 32], offer, now.plus_seconds(seconds)));
    }

    let redeem = |number: u8| store.redeem_code([3; 32], [number; 32], credential(&number.to_string()));
    let redeemed = rig.wait(futures::future::try_join_all((0..8).map(redeem)));
    assert_eq!(redeemed.iter().filter(|won| **won).count(), 1);
    assert!(rig.runtime.block_on(store.redeem_code([1; 32], [9; 32], credential("z"))).is_err());
    rig.wait(store.update_credentials(vec![revoked.clone(), credential("z")]));
    let all = store.credentials().unwrap();
    assert_eq!((all.len(), &all[0]), (2, &([9; 32], revoked)));

    let invites = || rig.wait(store.invites(CANVAS, now)).into_iter().map(|(id, _)| id).collect::<Vec<_>>();
    assert_eq!(invites(), ["0202020202", "0101010101"]);
    assert_eq!(rig.wait(store.withdraw_invites(OTHER, None, now)), 0);
    assert_eq!(rig.wait(store.withdraw_invites(CANVAS, Some("0202020202".into()), now)), 1);
    rig.wait(store.withdraw_codes_of(&credential("z")));
    assert!(invites().is_empty() && rig.wait(store.code([3; 32])).unwrap().used);
}

#[test]
fn documents_keep_their_chunks_and_who_made_each_version() {
    let database = chosen_database();
    let rig = Rig::new(database.as_ref());
    let (store, key) = (&rig.store, DocumentKey { canvas: CANVAS.into(), name: format!("a\0{}", long_key()) });
    let save = |by: &str, version: &str, made_by| DocumentSave {
        key: key.clone(),
        chunk: if version == "t3" { Chunk::Whole(vec![0]) } else { Chunk::Next(version.into()) },
        author: by.into(),
        at: Timestamp(1),
        made_by,
        version: version.into(),
        text: "Text".into(),
    };
    for (by, version, deleted, keeps_previous) in
        [("ada", "t1", 0, false), ("b\0", "t2", 0, false), ("ada", "t3", 0, false), ("ada", "t4", 2, true)]
    {
        let typed = Keystrokes { version: version.into(), deleted, keeps_previous };
        store.save_document(&save(by, version, MadeBy::Typing(vec![typed]))).unwrap();
    }
    for (base, version) in [("t4", "w1"), ("w1", "w2")] {
        let request = Some(format!("\0{version}"));
        let write = WholeWrite { writer: "w\0".into(), base: base.into(), answer: version.into(), request };
        let save = Alongside::Document(Box::new(save("bot", version, MadeBy::Write(write))));
        store.append(CANVAS, &[], &[], Some(&save)).unwrap();
    }

    assert_eq!(store.reader().unwrap().chunks(&key).unwrap().concat(), b"\0t4w1w2");
    let history = store.document_history(&key, usize::MAX).unwrap();
    let brief = |edit: &DocumentEdit| format!("{} {} {:?} {:?}", edit.version, edit.by, edit.with, edit.corrections);
    let wanted = ["w2 bot [] []", "w1 bot [] []", r#"t4 ada ["b\0"] ["t3"]"#, "t1 ada [] []"];
    assert_eq!(history.iter().map(brief).collect::<Vec<_>>(), wanted);
    assert_eq!(store.document_history(&key, 1).unwrap(), history[..1]);
    assert_eq!(["\0w1", "w1"].map(|request| store.write_answer(&key, request).unwrap()), [Some("w1".into()), None]);
    assert_eq!(store.written_from(&key, "w\0", "t4", 8).unwrap(), ["w2", "w1"]);
    assert!(store.written_from(&key, "w\0", "\0", 8).unwrap().is_empty());

    let edits: Vec<_> = history.iter().rev().cycle().take(20).cloned().collect();
    let whole = |name: &str| WholeDocument {
        key: DocumentKey { canvas: OTHER.into(), name: name.into() },
        automerge: vec![1],
        edits: edits.clone(),
        text: String::new(),
    };
    store.adopt(OTHER, &[Record::new().rename("Copy")], &["é", "a", "Z"].map(whole)).unwrap();
    store.replace_document(&whole("a")).unwrap();
    assert_eq!(store.reader().unwrap().document_names(OTHER).unwrap(), ["Z", "a", "é"]);
    assert!(store.document_history(&whole("a").key, 99).unwrap().iter().rev().map(brief).eq(edits.iter().map(brief)));
}

//! Both databases find the same items, in the same order and with the same words around the match.

use shared::api::SearchKind;
use tandem_server::store::{SearchItem, SearchQuery, Store};

use super::{CANVAS, OTHER, Rig, long_key};
use crate::postgres::Database;

fn item(key: &str, title: &str, body: &str) -> SearchItem {
    SearchItem { kind: SearchKind::Task, key: key.into(), title: title.into(), body: body.into() }
}

fn search(store: &Store, canvas: &str, query: &str, page: (usize, usize)) -> Vec<(String, String)> {
    let Some(query) = SearchQuery::of(query) else { return Vec::new() };
    let found = store.reader().unwrap().search(canvas, &query, |found| found.key != "unwanted", page).unwrap();
    found.into_iter().map(|(found, snippet)| (found.key, snippet)).collect()
}

#[test]
fn a_search_gives_the_same_on_both() {
    let database = Database::new();
    let (rigs, word) = ([Rig::new(None), Rig::new(Some(&database))], long_key());
    // More than a `tsvector` holds.
    let huge: String = (0..6_000).map(|number| format!("w{number:0>200} ")).chain(["needle at-last".into()]).collect();
    let texts = [
        ("title", "Caching layer", "Nothing more"),
        ("body", "Speed", "The cache is cached in redis, and then the layer is caches all the way down"),
        ("once", "Speed", "A cache"),
        ("twin", "Speed", "A cache"),
        ("unwanted", "Cache", ""),
        ("accents", "Café crème", "Ünïcode naïve Straße ΕΛΛΗΝΙΚΆ Привет 日本語のテキスト a\u{10410}\u{10410}ing"),
        ("odd", "TDM-12 src/main.rs", "50% of_it isn't C++ \\ 'x' & y | !z a\0b"),
        ("apart", "main", "rs src"),
        ("changed", "Before", "obsolete"),
        ("gone", "Removed", "obsolete"),
        ("huge", "Huge", &huge),
        (&word, "Long", &word),
        ("changed", "After", "fresh"),
    ];
    for Rig { store, .. } in &rigs {
        store.index(CANVAS, texts.iter().map(|(key, title, body)| item(key, title, body))).unwrap();
        store.index(CANVAS, [item("changed", "After", "fresher")].into_iter()).unwrap();
        store.unindex(CANVAS, SearchKind::Task, |key| key == "gone").unwrap();
        assert_eq!(search(store, OTHER, "cache", (0, 9)), []);
    }

    let cases: [(&str, &[&str]); 17] = [
        ("cached", &["title", "body", "twin", "once"]),
        ("layers CACHE", &["title", "body"]),
        ("ca spe", &["twin", "once", "body"]),
        ("cafe CREME naive", &["accents"]),
        ("unic привет 日本", &["accents"]),
        ("a\u{10410}\u{10410}ing", &["accents"]),
        ("src/main.r", &["odd"]),
        ("main src", &["odd", "apart"]),
        ("tdm-1 50% isn't c++ 'x'&y a\0b", &["odd"]),
        ("of_it \\ \"", &["odd"]),
        ("ache", &[]),
        ("title: AND (", &[]),
        ("obsolete", &[]),
        ("fresher", &["changed"]),
        ("needle at-last", &["huge"]),
        (&word[..400], &[&word]),
        ("% _ *", &[]),
    ];
    for (query, keys) in cases {
        let [sqlite, postgres] = rigs.each_ref().map(|rig| search(&rig.store, CANVAS, query, (0, 9)));
        assert_eq!(sqlite.iter().map(|(key, _)| key.as_str()).collect::<Vec<_>>(), keys, "{query}");
        assert_eq!(postgres, sqlite, "{query}");
    }
    for rig in &rigs {
        assert_eq!(search(&rig.store, CANVAS, "cache", (2, 1)), [("twin".to_owned(), "A cache".to_owned())]);
    }
}

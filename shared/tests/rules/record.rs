use serde_json::json;
use tandem_shared::record::{self, Unreadable};
use tandem_shared::*;

use crate::board::*;

#[test]
fn a_blanked_text_leaves_the_chain_whole_and_the_state_in_shape() {
    let mut board = Board::approved(json!([task("sk-secret", &["a.rs"])]));
    let ada = board.agent("ada");
    board.finish(&ada, T1);
    let (mut previous, mut replayed) = (record::GENESIS, Canvas::default());
    for entry in &board.record {
        let mut sealed = record::seal(entry, "request", &previous, [7; 16]).unwrap();
        assert!(!sealed.body.contains("sk-secret") && sealed.texts.iter().all(|text| text.matches_hash()));
        sealed.texts.iter_mut().filter(|stored| stored.text.contains("sk-secret")).for_each(|stored| stored.blank());
        assert_eq!(sealed.hash, record::chain(&previous, &sealed.body));
        apply(&mut replayed, &record::open(&sealed.body, &sealed.texts).unwrap());
        previous = sealed.hash;
    }
    let (snapshot, original) =
        (serde_json::to_string(&replayed).unwrap(), serde_json::to_string(&board.canvas).unwrap());
    assert_eq!(snapshot, original.replace("sk-secret", record::REDACTED));
}

#[test]
fn a_missing_text_or_a_newer_format_is_not_read() {
    let sealed = record::seal(&Board::new().record[0], "", &record::GENESIS, [7; 16]).unwrap();
    assert!(matches!(record::open(&sealed.body, &[]), Err(Unreadable::Broken(_))));
    assert!(matches!(record::open(r#"{"format":2,"entry":{"kind":"unheard_of"}}"#, &[]), Err(Unreadable::Newer(2))));
}

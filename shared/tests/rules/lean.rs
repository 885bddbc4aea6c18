use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tandem_shared::api::lean::read;

use crate::simulator::World;

fn survives<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    assert_eq!(read(&serde_json::to_string(&value).unwrap()), Some(value));
}

#[test]
fn the_board_reads_every_view_as_it_was_written() {
    for seed in 0..3 {
        let mut world = World::new(seed);
        for _ in 0..20 {
            (0..50).for_each(|_| world.step());
            let canvas = world.canvas();
            survives(canvas.view());
            survives(canvas.inbox(&[]));
            canvas.tasks.values().for_each(|task| survives(canvas.task_detail(task)));
            for goal in canvas.goals.values() {
                survives(canvas.goal_detail(goal));
                survives(canvas.closeout(goal));
            }
        }
    }
}

#[derive(Debug, PartialEq, Deserialize)]
struct Sample {
    name: String,
    #[serde(default)]
    count: u8,
    note: Option<String>,
}

#[test]
fn fields_may_be_absent_unknown_or_in_any_order() {
    let sample = |count| Some(Sample { name: "a".into(), count, note: None });
    assert_eq!(read(r#"{"later": [1], "count": 2, "name": "a"}"#), sample(2));
    assert_eq!(read(r#"{"name": "a"}"#), sample(0));
}

#[test]
fn what_does_not_fit_is_not_read() {
    for json in ["", "<html>", "[]", "{}", r#"{"name": 1}"#, r#"{"name": "a", "count": 256}"#] {
        assert_eq!(read::<Sample>(json), None, "{json}");
    }
}

#[test]
fn a_field_with_an_alias_is_refused_and_not_misread() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Aliased {
        #[serde(alias = "title")]
        name: String,
        note: Option<String>,
    }
    assert_eq!(read::<Aliased>(r#"{"name": "a", "note": "b"}"#), None);
}

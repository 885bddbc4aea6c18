//! Whatever comes in, the answer is a sound backlog or a printable error.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use tandem_import::{Backlog, ImportError};

use crate::support::{FILES, attempt, attempt_folder, backlog_folder, fixture, has_cycle, read};

const PIECES: &[&str] = &[
    "\n",
    "\n\n",
    "\r",
    "\t",
    "  ",
    " ",
    ",",
    ";",
    "\"",
    "'",
    "\\",
    ":",
    "#",
    "## ",
    "- ",
    "1. ",
    "[ ] ",
    "[x]",
    "[",
    "]",
    "{",
    "}",
    "null",
    "```",
    "~~",
    "---\n",
    "<!--",
    "-->",
    "title",
    "id",
    "T001 ",
    "T1-T9",
    "depends on ",
    "Done when:",
    "é",
    "🚀",
    "☐",
    "\u{a0}",
    "\x1b[",
    "\0",
    "\\u0007",
    "\\ud800",
    "0",
    "99999999999999999999",
];

fn assert_sound(result: Result<Backlog, ImportError>) {
    let mut backlog = match result {
        Ok(backlog) => backlog,
        Err(error) => return assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    };
    assert!(!backlog.tasks.is_empty() && !has_cycle(&backlog));
    let mut again = backlog.clone();
    backlog.identify(("a", None), [], |_| None);
    again.identify(("a", None), backlog.tasks.iter().map(|task| task.key.as_str()), |_| None);
    assert_eq!(again.goals([]), [], "nothing is new the second time");
    assert_eq!(backlog.tasks.iter().map(|task| &task.key).collect::<HashSet<_>>().len(), backlog.tasks.len());
    assert!(!backlog.warnings.concat().contains(char::is_control));
    for task in &backlog.tasks {
        assert!([&task.title, &task.goal].iter().all(|name| !name.is_empty() && !name.contains(char::is_control)));
        assert!(!format!("{}{}", task.body, task.done_when).replace(['\n', '\t'], "").contains(char::is_control));
    }
}

/// Where to cut, how many characters, and what to put there.
fn edits() -> impl Strategy<Value = Vec<(Index, usize, &'static str)>> {
    prop::collection::vec((any::<Index>(), 0..12_usize, select(PIECES)), 1..6)
}

fn edited(text: &str, edits: &[(Index, usize, &str)]) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    for (at, length, piece) in edits {
        let start = at.index(chars.len() + 1);
        chars.splice(start..(start + length).min(chars.len()), piece.chars());
    }
    chars.into_iter().collect()
}

proptest! {
    #[test]
    fn any_bytes(name in select(&FILES[..]), bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        assert_sound(attempt(name, bytes));
    }

    #[test]
    fn any_mix_of_syntax(name in select(&FILES[..]), pieces in prop::collection::vec(select(PIECES), 0..60)) {
        assert_sound(attempt(name, pieces.concat()));
    }

    #[test]
    fn a_damaged_file(edits in edits()) {
        for name in FILES {
            assert_sound(attempt(name, edited(&fixture(name), &edits)));
        }
    }

    #[test]
    fn a_damaged_folder(file in any::<Index>(), edits in edits()) {
        let mut files = backlog_folder();
        let (_, text) = file.get_mut(&mut files);
        *text = edited(text, &edits);
        assert_sound(attempt_folder(&files));
    }

    #[test]
    fn any_links(links in prop::collection::vec((0..12_u8, 0..12_u8, 0..12_u8), 1..12)) {
        let rows = links.iter().enumerate().map(|(id, (parent, first, second))| format!("{id},T,{parent},{first};{second}\n"));
        assert_sound(attempt("t.csv", format!("id,title,parent,depends on\n{}", rows.collect::<String>())));
    }

    #[test]
    fn quoted_cells_come_back_as_written(titles in prop::collection::vec("[a-s][a-z,;\"é| ]{0,9}[0-9]", 1..9)) {
        let rows: String = titles.iter().map(|title| format!("\"{}\",open\n", title.replace('"', "\"\""))).collect();
        let found = read("t.csv", format!("title,status\n{rows}")).tasks.into_iter().map(|task| task.title);
        let written = titles.iter().map(|title| title.split_whitespace().collect::<Vec<_>>().join(" "));
        assert!(found.eq(written));
    }
}

//! Files as people really save them read the same as clean ones.

use tandem_import::Options;

use crate::support::{FILES, attempt, attempt_folder, attempt_with, backlog_folder, fixture, outline, read};

fn utf_16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

fn ways_to_save(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{feff}{text}");
    vec![
        ("UTF-8 with a BOM", marked.clone().into()),
        ("UTF-16LE", utf_16(&marked.replace('\n', "\r\n"), u16::to_le_bytes)),
        ("UTF-16BE", utf_16(&marked, u16::to_be_bytes)),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("decomposed accents", text.replace('é', "e\u{301}").into()),
        ("colour codes", text.replace("table", "\x1b[32mtable\x1b[0m").into()),
        ("blank lines around", format!("\n\n{text}\n  \n").into()),
        ("no last line end", text.trim_end().into()),
    ]
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for name in FILES {
        for (way, bytes) in ways_to_save(&fixture(name)) {
            assert_eq!(read(name, bytes), read(name, fixture(name)), "{name} saved with {way}");
        }
    }
    let clean = backlog_folder();
    for way in 0..ways_to_save("").len() {
        let saved: Vec<_> = clean.iter().map(|(name, text)| (name.clone(), ways_to_save(text).remove(way).1)).collect();
        assert_eq!(attempt_folder(&saved), attempt_folder(&clean), "{}", ways_to_save("")[way].0);
    }
}

#[test]
fn any_other_encoding_is_refused_until_it_is_named() {
    let titles =
        [("windows-1252", "Crêpe"), ("cp1250", "Przełącznik"), ("windows-1251", "Корзина"), ("Shift_JIS", "カート")];
    for (label, title) in titles {
        let (text, options) =
            (format!("- A\r\n- {title}\r\n"), Options { encoding: Some(label.into()), ..Options::default() });
        let bytes = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(&text).0;
        let refusal = attempt("a.md", &bytes).unwrap_err().to_string();
        assert!(
            refusal.starts_with("a.md, line 2: This is not UTF-8 text.") && refusal.contains("--encoding"),
            "{refusal}"
        );
        assert_eq!(attempt_with("a.md", &bytes, &options).unwrap().tasks[1].title, title);
        assert!(tandem_import::encoding_choices(&bytes).iter().any(|(_, shown)| shown.ends_with(title)), "{label}");
        let marked = attempt_with("a.md", format!("\u{feff}{text}"), &options).unwrap();
        assert_eq!(marked.tasks[1].title, title, "a byte-order mark outranks the name");
    }
    let unmarked = utf_16("- Корзина\n", u16::to_le_bytes);
    assert!(attempt("a.md", &unmarked).unwrap_err().to_string().contains("--encoding"));
    let named =
        |label: &str| attempt_with("a.md", &unmarked, &Options { encoding: Some(label.into()), ..Options::default() });
    assert_eq!(named("utf-16le").unwrap().tasks[0].title, "Корзина");
    assert!(named("ansi").unwrap_err().cause.starts_with("\"ansi\" is no encoding."));
}

#[test]
fn text_copied_with_its_code_fence_is_read() {
    for name in ["tasks.md", "issues.jsonl", "tasks.json", "sheet.csv"] {
        assert_eq!(read(name, format!("```text\n{}```\n", fixture(name))), read(name, fixture(name)), "{name}");
    }
}

#[test]
fn bullets_boxes_and_indents_may_vary() {
    let clean = fixture("TODO.md");
    let changes = [
        ("- [", "* ["),
        ("- [", "+   ["),
        ("- [", "• ["),
        ("- [", "–\t["),
        ("- [", "1. ["),
        ("- [", "12) ["),
        ("- [", "-["),
        ("- [", "["),
        ("- [", "-\u{a0}["),
        ("[ ]", "[]"),
        ("[ ]", "☐"),
        ("[x]", "[ X ]"),
        ("[x]", "☑"),
        ("\n  ", "\n\t"),
        ("\n", " \n"),
        ("## Cart", "Cart\n----"),
        ("## Cart", "##Cart ##"),
        ("## Done", "## DONE"),
    ];
    for (from, to) in changes {
        assert_eq!(outline(&read("TODO.md", clean.replace(from, to))), outline(&read("TODO.md", &clean)), "{to:?}");
    }
}

#[test]
fn a_table_may_be_laid_out_as_spreadsheets_do() {
    let clean = "title,status,done when\nOne,done,\nTwo,open,It works\n";
    let layouts = [
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', ", ").replace("It works", "\"It works\""),
        clean.replace('\n', ",,\n"),
        clean.replace('\n', "\n\n,,\n"),
        clean.replace("title,status,done when", "TITLE ,Status,Done_When").replace("done,", "DONE,"),
        format!("sep=;\n{}", clean.replace(',', ";")),
        format!("Task,,\n# Exported: 1 March, 2026\n,,\n{clean}"),
        format!("{clean}title,status,done when\nTotal,2\n"),
        "\"done when\",\"status\",\"title\"\n\"\",\"done\",\"One\"\n\"It works\",\"open\",\"Two\"\n".to_owned(),
    ];
    for layout in layouts {
        assert_eq!(read("t.csv", &layout).tasks, read("t.csv", clean).tasks, "{layout}");
    }
}

#[test]
fn json_may_be_lines_or_an_array_with_any_letter_case() {
    let clean = fixture("issues.jsonl");
    let array = format!("[\n{}\n]", clean.trim().replace('\n', ",\n"));
    let shouted = clean.replace("\"title\"", "\"Title\"").replace("closed", "CLOSED").replace("blocks", "Blocks");
    for text in [array, shouted] {
        assert_eq!(read("issues.jsonl", text), read("issues.jsonl", &clean));
    }
}

#[test]
fn control_characters_never_reach_a_task() {
    let backlog = read("issues.json", r#"[{"number":1,"title":"\u001b[2JA\nB\u0007\u0000","body":"x\u009b\ty"}]"#);
    assert_eq!((&*backlog.tasks[0].title, &*backlog.tasks[0].body), ("A B", "x\ty\n\n- GitHub: #1"));
}

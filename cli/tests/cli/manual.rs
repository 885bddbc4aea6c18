//! The manual against the product: its commands parse, its links lead somewhere, and no page or setting is left out.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let files = docs.chain(["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(|name| root().join(name)));
    let pages = files.filter(|file| file.extension().is_some_and(|extension| extension == "md"));
    pages.map(|file| (file.clone(), fs::read_to_string(file).unwrap())).collect()
}

/// The words of a line's first command, as a shell would split them.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in line.chars() {
        match (quote, character) {
            (None, '#' | '|' | '>' | '<' | '&' | ';') => break,
            (None, ' ') => words.extend(word.take()),
            (None, '\'' | '"') => (quote, word) = (Some(character), Some(word.unwrap_or_default())),
            (Some(open), _) if open == character => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

#[test]
fn every_example_is_a_command_that_parses() {
    let mut problems = Vec::new();
    for (file, text) in pages() {
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        let script = blocks.collect::<String>().replace("\\\n", " ");
        for line in script.lines().filter(|line| line.starts_with("tandem ") && !line.contains("--help")) {
            let refused = tandem::cli::command().try_get_matches_from(words(line)).err();
            problems.extend(refused.map(|error| format!("{}: {line}\n{error}", file.display())));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// Whether a page has the heading that GitHub gives this anchor.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_dropped = |it: char| !it.is_alphanumeric() && !" -_".contains(it);
    headings.map(|heading| heading.replace(is_dropped, "").replace(' ', "-")).any(|it| it == anchor)
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for (file, text) in pages() {
        let prose: String = text.split('`').step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        let leads = |target: &str| match target.split_once('#').unwrap_or((target, "")) {
            ("", anchor) => has_heading(&file, anchor),
            (path, anchor) => {
                let page = file.parent().unwrap().join(path);
                page.exists() && (anchor.is_empty() || has_heading(&page, anchor))
            }
        };
        let targets = targets.filter(|target| !target.contains("://") && !leads(target));
        broken.extend(targets.map(|target| format!("{}: {target}", file.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page_and_the_configuration_page_every_setting() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let docs =
        pages().into_iter().filter_map(|(file, _)| Some(file.strip_prefix(root().join("docs")).ok()?.to_owned()));
    let unlisted: Vec<_> = docs.filter(|page| !readme.contains(&format!("(docs/{})", page.display()))).collect();
    assert!(unlisted.is_empty(), "README.md does not list {unlisted:?}");

    let page = fs::read_to_string(root().join("docs/configuration.md")).unwrap();
    for setting in serde_json::json!(shared::Settings::default()).as_object().unwrap().keys() {
        assert!(page.contains(&format!("| `{setting}` |")), "docs/configuration.md lacks {setting}");
    }
}

//! Spots a change that makes checks pass by taking tests away. It points a reviewer at files and proves nothing.

/// How lines that declare a test begin, in the common frameworks.
const DECLARES: [&str; 15] = [
    "#[test]",
    "#[tokio::test",
    "#[rstest",
    "def test",
    "async def test",
    "func Test",
    "@Test",
    "[Fact",
    "[Test",
    "it(",
    "it \"",
    "it '",
    "test(",
    "test \"",
    "TEST",
];
/// What switches a test off, or all the others.
const SKIPS: [&str; 17] = [
    "#[ignore",
    "it.skip",
    "test.skip",
    "describe.skip",
    "it.only",
    "test.only",
    "describe.only",
    "test.fixme",
    "mark.skip",
    "mark.xfail",
    "pytest.skip",
    "unittest.skip",
    "skipTest(",
    "t.Skip",
    "@Disabled",
    "@Ignore",
    "DISABLED_",
];
const SKIPS_AT_START: [&str; 5] = ["xit(", "xit ", "xtest(", "xdescribe(", "[Ignore"];

/// The files in which a git patch deletes, removes or skips tests.
pub fn weakened_tests(patch: &str) -> Vec<String> {
    let patch = format!("\n{patch}");
    patch.split("\ndiff --git ").skip(1).filter_map(weakened_file).collect()
}

fn weakened_file(patch: &str) -> Option<String> {
    let (header, hunks) = patch.split_once("\n@@")?;
    let name = header.lines().find_map(|line| line.strip_prefix("--- "))?.trim_end().trim_matches('"');
    let path = name.strip_prefix("a/")?;
    let count = |sign, is_one: fn(&str) -> bool| {
        hunks
            .lines()
            .filter_map(|line| line.strip_prefix::<char>(sign))
            .filter(|line| is_one(line.trim_start()))
            .count()
    };
    let deleted = header.contains("\ndeleted file mode") && names_a_test(path);
    let weakened = deleted || count('-', declares) > count('+', declares) || count('+', skips) > count('-', skips);
    weakened.then(|| path.to_owned())
}

fn declares(line: &str) -> bool {
    DECLARES.iter().any(|start| line.starts_with(start)) && (!line.starts_with("TEST") || line.ends_with('{'))
}

fn skips(line: &str) -> bool {
    let has_word = |word: &str| line.match_indices(word).any(|(at, _)| !line[..at].ends_with(char::is_alphanumeric));
    SKIPS.iter().any(|word| has_word(word)) || SKIPS_AT_START.iter().any(|start| line.starts_with(start))
}

fn names_a_test(path: &str) -> bool {
    let is_test =
        |word: &str| ["test", "tests", "spec"].contains(&word) || word.ends_with("Test") || word.ends_with("Tests");
    path.split(|letter: char| !letter.is_alphanumeric()).any(is_test)
}

//! Model names. Aliases of one model are one model, so that none reviews its own work under another name.

/// Names that an agent CLI resolves to some model of that family.
const FAMILIES: [&str; 3] = ["haiku", "sonnet", "opus"];

/// The id without provider, date, context size or channel: `anthropic/Claude-Sonnet-4.5-20250929[1m]` is
/// `claude-sonnet-4-5`.
pub fn canonical(model: &str) -> String {
    let model = model.trim().to_lowercase();
    let model = model.rsplit("::").next().and_then(|model| model.rsplit('/').next()).unwrap_or_default();
    let model = model.rsplit("anthropic.").next().and_then(|model| model.split(['[', '@']).next()).unwrap_or_default();
    let model = model.strip_suffix("-v1:0").or(model.strip_suffix("-v2:0")).unwrap_or(model);
    let mut words: Vec<&str> = model.split(['-', '.', '_', ' ', ':']).filter(|word| !word.is_empty()).collect();
    let digits = |word: &str, count| word.len() == count && word.bytes().all(|byte| byte.is_ascii_digit());
    loop {
        let suffix = match words[..] {
            [_, .., year, month, day] if digits(year, 4) && digits(month, 2) && digits(day, 2) => 3,
            [_, .., "preview", month, day] if digits(month, 2) && digits(day, 2) => 3,
            [_, .., last] if digits(last, 8) || last == "latest" || last == "preview" => 1,
            _ => return words.join("-"),
        };
        words.truncate(words.len() - suffix);
    }
}

/// Whether two names could be the same model. When unsure, they could.
pub fn same(a: &str, b: &str) -> bool {
    let (a, b) = (canonical(a), canonical(b));
    let (a, b) = (a.trim_start_matches("claude-"), b.trim_start_matches("claude-"));
    let is_alias_of = |alias, id: &str| FAMILIES.contains(&alias) && id.split('-').any(|word| word == alias);
    a == b || is_alias_of(a, b) || is_alias_of(b, a)
}

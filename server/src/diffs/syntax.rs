//! Syntax colour for a diff. It is worked out here so that no browser has to download the grammars.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use shared::api::git::{Diff, Hunk, Syntax};
use two_face::re_exports::syntect::easy::ScopeRangeIterator;
use two_face::re_exports::syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

/// Longer lines are generated, and can take a grammar seconds.
const LINE_BYTES_MAX: usize = 1_000;
/// What is not reached by then stays plain.
const TIME_MAX: Duration = Duration::from_secs(15);

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first that matches a scope decides.
static KINDS: LazyLock<Vec<(Scope, Syntax)>> = LazyLock::new(|| {
    let kinds = [
        ("comment", Syntax::Comment),
        ("string", Syntax::String),
        ("markup.raw", Syntax::String),
        ("constant", Syntax::Constant),
        ("keyword.operator", Syntax::Plain),
        ("keyword", Syntax::Keyword),
        ("storage", Syntax::Keyword),
        ("markup.heading", Syntax::Keyword),
        ("entity", Syntax::Name),
        ("support", Syntax::Name),
        ("variable.function", Syntax::Name),
    ];
    kinds.into_iter().filter_map(|(scope, kind)| Some((Scope::new(scope).ok()?, kind))).collect()
});

/// Fills in the `syntax` of the lines of each file whose name tells its language.
pub fn mark(mut diff: Diff) -> Diff {
    let deadline = Instant::now() + TIME_MAX;
    for file in &mut diff.files {
        let name = file.path.rsplit('/').next().unwrap_or_default();
        let mut endings = [name].into_iter().chain(name.rsplit('.').next());
        if let Some(grammar) = endings.find_map(|ending| GRAMMARS.find_syntax_by_extension(ending)) {
            file.hunks.iter_mut().for_each(|hunk| mark_hunk(hunk, grammar, deadline));
        }
    }
    diff
}

/// The old lines and the new are read apart, so that a removed quote does not colour what was added.
fn mark_hunk(hunk: &mut Hunk, grammar: &SyntaxReference, deadline: Instant) {
    let (mut old, mut new) = (SideReader::new(grammar), SideReader::new(grammar));
    for line in hunk.lines.iter_mut().take_while(|_| Instant::now() < deadline) {
        if line.text.len() <= LINE_BYTES_MAX {
            let before = line.old.and_then(|_| old.read(&line.text));
            line.syntax = line.new.map_or(before, |_| new.read(&line.text)).unwrap_or_default();
        }
    }
}

struct SideReader {
    parser: ParseState,
    scopes: ScopeStack,
}

impl SideReader {
    fn new(grammar: &SyntaxReference) -> Self {
        Self { parser: ParseState::new(grammar), scopes: ScopeStack::new() }
    }

    fn read(&mut self, text: &str) -> Option<Vec<(usize, Syntax)>> {
        let line = format!("{text}\n");
        let steps = self.parser.parse_line(&line, &GRAMMARS).ok()?;
        let mut stretches: Vec<(usize, Syntax)> = Vec::new();
        for (range, step) in ScopeRangeIterator::new(&steps, &line) {
            self.scopes.apply(step).ok()?;
            let (length, kind) = (range.end.min(text.len()).saturating_sub(range.start), self.kind());
            match stretches.last_mut() {
                _ if length == 0 => {}
                Some(last) if last.1 == kind => last.0 += length,
                _ => stretches.push((length, kind)),
            }
        }
        stretches.pop_if(|last| last.1 == Syntax::Plain);
        Some(stretches)
    }

    fn kind(&self) -> Syntax {
        let kind_of = |scope: &Scope| KINDS.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
        self.scopes.as_slice().iter().rev().find_map(kind_of).map_or(Syntax::Plain, |(_, kind)| *kind)
    }
}

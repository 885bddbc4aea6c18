//! A first briefing, made only of what the repository already says. No model writes it.

use std::fs;
use std::path::Path;

use shared::Text;

use super::manifest::ProjectCommands;
use crate::instructions::without_block;

const READMES: [&str; 5] = ["README.md", "readme.md", "Readme.md", "README.txt", "README"];
const INSTRUCTIONS: [&str; 5] =
    ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".cursorrules"];
const SUMMARY_CHARS: usize = 600;
/// Every agent reads the briefing in every session, so it quotes only the start of the instructions.
const RULE_LINES: usize = 15;
const RULE_CHARS: usize = 300;

pub fn draft(checkout: &Path, commands: &ProjectCommands) -> Option<String> {
    // A link could lead out of the repository, and the briefing is shared.
    let is_own = |name: &str| checkout.join(name).symlink_metadata().is_ok_and(|found| found.is_file());
    let read = |name: &str| fs::read_to_string(checkout.join(name)).ok().filter(|_| is_own(name));
    let summary = READMES.into_iter().find_map(read).and_then(|readme| first_paragraph(&readme));
    let instructions: Vec<_> =
        INSTRUCTIONS.into_iter().filter_map(|name| Some((name, without_block(&read(name)?)))).collect();
    let instructions: Vec<_> = instructions.iter().filter(|(_, text)| !text.trim().is_empty()).collect();

    let mut how = Vec::new();
    how.extend(commands.setup.iter().map(|setup| format!("- Set up: `{setup}`")));
    how.extend(commands.check.iter().map(|check| format!("- Test: `{check}`")));
    for rule in instructions.iter().flat_map(|(_, text)| rules(text)) {
        if how.len() < RULE_LINES && !how.contains(&rule) {
            how.push(rule);
        }
    }
    how.extend(instructions.iter().map(|(name, _)| format!("- More in `{name}`")));

    let sections = [("What this is", summary.unwrap_or_default()), ("How to work here", how.join("\n"))];
    let written =
        sections.iter().filter(|(_, text)| !text.is_empty()).map(|(title, text)| format!("# {title}\n\n{text}\n"));
    Some(written.collect::<Vec<_>>().join("\n")).filter(|draft| !draft.is_empty())
}

/// The paragraphs outside fenced code, each on one line, with every list item as a paragraph of its own.
/// They keep their markup as written, which a Markdown parser would take apart.
fn paragraphs(markdown: &str) -> Vec<String> {
    let markdown = markdown.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut paragraphs = vec![String::new()];
    for line in markdown.split("```").step_by(2).flat_map(str::lines).map(str::trim) {
        let is_heading = |text: &str| text.starts_with('#');
        match paragraphs.last_mut() {
            Some(last)
                if !line.is_empty() && !last.is_empty() && !is_item(line) && !is_heading(line) && !is_heading(last) =>
            {
                last.extend([" ", line]);
            }
            _ => paragraphs.push(line.to_owned()),
        }
    }
    paragraphs
}

fn is_item(line: &str) -> bool {
    line.starts_with("- ") || line.starts_with("* ")
}

/// The first that is prose, and no title, badge or HTML.
fn first_paragraph(readme: &str) -> Option<String> {
    let is_markup =
        |text: &str| text.starts_with(['#', '<', '|', '!']) || text.starts_with("[!") || text.ends_with(['=', '-']);
    let prose = paragraphs(readme).into_iter().find(|text| !is_markup(text) && !is_item(text) && text.contains(' '))?;
    Some(Text::from(prose.trim_start_matches("> ")).excerpt(SUMMARY_CHARS).to_string())
}

fn rules(instructions: &str) -> impl Iterator<Item = String> + use<> {
    let items = paragraphs(instructions).into_iter().filter(|text| is_item(text));
    items.map(|item| format!("- {}", Text::from(&item[2..]).excerpt(RULE_CHARS)))
}

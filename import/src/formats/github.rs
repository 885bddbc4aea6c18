//! GitHub issues, from `gh issue list --json` or the REST API. A dump holds only the fields that were asked for.

use shared::{ImportedStatus, limits};

use crate::item::{Item, ParsedBacklog};
use crate::syntax::json::Object;
use crate::text::folded;
use crate::{Format, ImportError, Options, words};

const FULL_DUMP: &str = "`gh issue list --state all --limit 5000 --json \
    number,title,body,state,stateReason,labels,assignees,milestone,url`";
/// How many issues `gh` lists unless it is given a limit.
const DEFAULT_PAGE: usize = 30;
const PLACED: [&str; 15] = [
    "number",
    "title",
    "body",
    "url",
    "htmlurl",
    "state",
    "statereason",
    "closed",
    "labels",
    "assignees",
    "assignee",
    "milestone",
    "blockedby",
    "parent",
    "comments",
];

pub fn read(records: &[Object], options: &Options) -> Result<ParsedBacklog, ImportError> {
    if !records.iter().any(|record| record.has("title")) {
        return Err(ImportError::new(format!("These issues have no titles. List them with {FULL_DUMP}.")));
    }
    let mut reading = ParsedBacklog::new(Format::GitHub, options);
    for record in records {
        if record.has("pullrequest") {
            reading.skip(&record.text("title")?, "a pull request");
        } else {
            let item = item(record, &mut reading)?;
            reading.add(item)?;
        }
    }
    if !records.iter().any(|record| record.has("state") || record.has("closed") || record.has("closedat")) {
        reading.warnings.push(format!("No issue has a state, so all count as open. {FULL_DUMP} gives everything."));
    } else if records.len() == DEFAULT_PAGE {
        reading.warnings.push(format!("gh stops at {DEFAULT_PAGE} issues unless told. {FULL_DUMP} gives them all."));
    }
    let has_closed = reading.items.iter().any(|item| item.outcome == ImportedStatus::Done);
    if has_closed && !records.iter().any(|record| record.names("statereason")) {
        let loss = "No issue has a `stateReason`, so those that were closed as not planned arrive as done.";
        reading.warnings.push(format!("{loss} {FULL_DUMP} tells them apart."));
    }
    Ok(reading)
}

fn item(issue: &Object, reading: &mut ParsedBacklog) -> Result<Item, ImportError> {
    let url = issue.text(if issue.has("htmlurl") { "htmlurl" } else { "url" })?;
    let number = Some(issue.text("number")?).filter(|number| !number.trim().is_empty());
    let number = number.or_else(|| Some(url.rsplit_once("/issues/")?.1.to_owned()));
    if let Some((repository, _)) = url.rsplit_once("/issues/") {
        repository.clone_into(&mut reading.title);
    }
    let labels = issue.texts("labels", &["name"])?;
    let mut item = Item {
        line: issue.line,
        id: number.as_deref().map(id),
        id_lasts: true,
        title: issue.text("title")?,
        body: issue.text("body")?,
        priority: labels.iter().find_map(|label| priority(label)),
        outcome: outcome(issue, reading)?,
        depends_on: related(issue, "blockedby")?,
        parent: related(issue, "parent")?.pop(),
        ..Item::default()
    };
    item.depends_on.extend(mentioned_blockers(&item.body));
    item.find_done_condition();
    place_in_milestone(&mut item, issue, reading)?;
    item.add_section("Comments", &issue.comments("comments")?);
    item.keep("GitHub", &if url.is_empty() { item.id.clone().unwrap_or_default() } else { url });
    item.keep("Labels", &labels.join(", "));
    let assignees = if issue.has("assignees") { "assignees" } else { "assignee" };
    item.keep("Assignees", &issue.texts(assignees, &["login", "name"])?.join(", "));
    issue.rest(&PLACED).for_each(|(name, text)| item.keep(name, &text));
    Ok(item)
}

pub fn place_in_milestone(item: &mut Item, issue: &Object, reading: &mut ParsedBacklog) -> Result<(), ImportError> {
    item.group = issue.texts("milestone", &["title"])?.concat();
    if let Some(milestone) = issue.child("milestone") {
        item.notes.extend(reading.note(&milestone.text("description")?));
    }
    Ok(())
}

pub fn id(number: &str) -> String {
    format!("#{}", number.trim().trim_end_matches(".0"))
}

fn outcome(issue: &Object, reading: &mut ParsedBacklog) -> Result<ImportedStatus, ImportError> {
    let closed_at = issue.text("closedat")?;
    let outcome = match issue.text("state")? {
        state if !state.is_empty() => reading.outcome(&state),
        _ if issue.text("closed")? == "true" => ImportedStatus::Done,
        _ if !issue.has("closed") && closed_at.starts_with('2') => ImportedStatus::Done,
        _ => ImportedStatus::Open,
    };
    let abandoned = words::outcome(&issue.text("statereason")?) == Some(ImportedStatus::Dropped);
    Ok(if outcome == ImportedStatus::Done && abandoned { ImportedStatus::Dropped } else { outcome })
}

/// The issues that a field names, as a list or as a GraphQL connection.
fn related(issue: &Object, field: &str) -> Result<Vec<String>, ImportError> {
    let mut numbers = Vec::new();
    for other in issue.objects(field)? {
        numbers.extend(if other.has("nodes") {
            other.texts("nodes", &["number"])?
        } else {
            other.texts("number", &[])?
        });
    }
    Ok(numbers.iter().map(|number| id(number)).collect())
}

/// The issues on lines such as `Blocked by #12, #14`.
pub fn mentioned_blockers(body: &str) -> Vec<String> {
    let lists = body.lines().filter_map(|line| {
        let (label, _) = line.split_once('#')?;
        matches!(folded(label).as_str(), "blockedby" | "dependson").then(|| &line[label.len()..])
    });
    let numbers = lists.flat_map(|list| {
        let words = list.split([' ', ',', '.']).filter(|word| !matches!(*word, "" | "and"));
        words.map_while(|word| word.strip_prefix('#').filter(|number| number.parse::<u32>().is_ok()))
    });
    numbers.take(limits::LIST_ITEMS + 1).map(id).collect()
}

/// Reads `P1`, `prio:p1` and `priority/high`.
pub fn priority(label: &str) -> Option<u8> {
    let label = folded(label);
    let named =
        label.strip_prefix("priority").or_else(|| label.strip_prefix("prio")).or(label.strip_suffix("priority"));
    words::priority(named.or((label.len() == 2 && label.starts_with('p')).then_some(&label))?)
}

//! Beads: what `bd export` writes, one issue a line.

use std::collections::HashMap;

use crate::item::{Item, ParsedBacklog};
use crate::syntax::json::{JsonEntry, Object};
use crate::text::folded;
use crate::{Format, ImportError, Options};

/// Far more than real hierarchies have. It ends the search where parents form a cycle.
const NESTING_MAX: usize = 32;
const SECTIONS: [(&str, &str); 3] = [("design", "Design"), ("notes", "Notes"), ("closereason", "Closed because")];
const FACTS: [(&str, &str); 6] = [
    ("id", "Beads"),
    ("issuetype", "Type"),
    ("labels", "Labels"),
    ("assignee", "Assignee"),
    ("dueat", "Due"),
    ("externalref", "See"),
];
/// The other fields that have a place.
const PLACED: [&str; 7] =
    ["title", "description", "acceptancecriteria", "priority", "status", "comments", "dependencies"];

pub fn read(records: &[Object], options: &Options) -> Result<ParsedBacklog, ImportError> {
    let mut reading = ParsedBacklog::new(Format::Beads, options);
    let mut memories = 0;
    for record in records {
        let is_memory = record.text("type")? == "memory" && !record.has("title");
        memories += usize::from(is_memory);
        if is_memory {
            reading.skip(&record.text("value")?, "a memory");
        } else if folded(&record.text("status")?) == "tombstone" {
            reading.skip(&record.text(if record.has("title") { "title" } else { "id" })?, "deleted");
        } else {
            let item = item(record, &mut reading)?;
            reading.add(item)?;
        }
    }
    if memories > 0 {
        reading.warnings.push(format!("Memories left out: {memories}. Copy what still matters into the briefing."));
    }
    group_under_epics(&mut reading)?;
    Ok(reading)
}

fn item(record: &Object, reading: &mut ParsedBacklog) -> Result<Item, ImportError> {
    let mut item = Item {
        line: record.line,
        id: Some(record.text("id")?.trim().to_lowercase()).filter(|id| !id.is_empty()),
        id_lasts: true,
        title: record.text("title")?,
        body: record.text("description")?,
        done_when: record.text("acceptancecriteria")?,
        outcome: reading.outcome(&record.text("status")?),
        ..Item::default()
    };
    if matches!(folded(&record.text("issuetype")?).as_str(), "epic" | "milestone") {
        item.group.clone_from(&item.title);
    }
    item.find_done_condition();
    item.set_priority(&record.text("priority")?);
    for (field, heading) in SECTIONS {
        item.add_section(heading, &record.text(field)?);
    }
    item.add_section("Comments", &record.comments("comments")?);
    for (field, label) in FACTS {
        item.keep(label, &record.texts(field, &["name"])?.join(", "));
    }
    let taken: Vec<&str> = SECTIONS.iter().chain(&FACTS).map(|(field, _)| *field).chain(PLACED).collect();
    record.rest(&taken).filter(|(name, _)| *name != "_type").for_each(|(name, text)| item.keep(name, &text));
    for dependency in record.entries("dependencies")? {
        let (target, kind) = match dependency {
            JsonEntry::Text(id) => (id, String::new()),
            JsonEntry::Object(link) if link.has("dependsonid") => (link.text("dependsonid")?, link.text("type")?),
            // `bd show --json` gives the other issue itself.
            JsonEntry::Object(other) => (other.text("id")?, other.text("dependencytype")?),
        };
        link(&mut item, target.trim().to_lowercase(), &kind, &mut reading.warnings);
    }
    Ok(item)
}

fn link(item: &mut Item, target: String, kind: &str, warnings: &mut Vec<String>) {
    match folded(kind).as_str() {
        "" | "blocks" | "waitsfor" => item.depends_on.push(target),
        "conditionalblocks" => {
            let name = item.name();
            warnings.push(format!("{name} was to run only if another task failed. Here it runs once that is done."));
            item.depends_on.push(target);
        }
        "parentchild" => item.parent = Some(target),
        _ => item.keep("Link", &format!("{kind} {target}")),
    }
}

/// Puts each item in the group of the outermost epic above it.
fn group_under_epics(ParsedBacklog { items, gauge, .. }: &mut ParsedBacklog) -> Result<(), ImportError> {
    let by_id: HashMap<&str, &Item> = items.iter().filter_map(|item| Some((item.id.as_deref()?, item))).collect();
    let outermost = |item| {
        let lineage = std::iter::successors(Some(item), |item: &&Item| by_id.get(item.parent.as_deref()?).copied());
        lineage.take(NESTING_MAX).filter(|above| !above.group.is_empty()).last().map_or("", |epic| epic.group.as_str())
    };
    let groups = items.iter().map(outermost).map(|group| gauge.take(2 * group.len()).map(|()| group.to_owned()));
    let groups: Vec<String> = groups.collect::<Result<_, _>>()?;
    items.iter_mut().zip(groups).for_each(|(item, group)| item.group = group);
    Ok(())
}

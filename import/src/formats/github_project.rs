//! `gh project item-list --format json`: a project's own fields, around the `content` of an issue or a draft.

use std::collections::HashMap;

use super::github;
use crate::item::{Item, ParsedBacklog};
use crate::syntax::json::Object;
use crate::{Format, ImportError, Options, words};

const PLACED: [&str; 7] = ["content", "title", "status", "priority", "milestone", "labels", "repository"];
const PLACED_IN_CONTENT: [&str; 7] = ["title", "body", "type", "url", "number", "repository", "state"];

pub fn is_item(record: &Object) -> bool {
    record.child("content").is_some_and(|content| content.has("title"))
        || record.text("id").is_ok_and(|id| id.starts_with("PVTI_"))
}

pub fn read(records: &[Object], options: &Options) -> Result<ParsedBacklog, ImportError> {
    let mut reading = ParsedBacklog::new(Format::GitHubProject, options);
    // The items' ids by `owner/repo#12`, which is how a body names one.
    let mut ids = HashMap::new();
    for record in records {
        let content = record.child("content").unwrap_or_else(|| record.clone());
        let title = if content.has("title") { content.text("title")? } else { record.text("title")? };
        if content.text("type")? == "PullRequest" {
            reading.skip(&title, "a pull request");
            continue;
        }
        if title.is_empty() && !content.has("body") {
            reading.skip(&record.text("id")?, "an item whose content this login cannot see");
            continue;
        }
        let repository = content.texts("repository", &["namewithowner", "name"])?.concat();
        let issue = content
            .has("number")
            .then(|| content.text("number"))
            .transpose()?
            .map(|it| format!("{repository}{}", github::id(&it)));
        let status =
            if record.has("status") { record.texts("status", &["name"])?.concat() } else { content.text("state")? };
        let mut item = Item {
            line: record.line,
            id: Some(record.text("id")?).filter(|id| !id.is_empty()).or(issue.clone()),
            id_lasts: true,
            title,
            body: content.text("body")?,
            outcome: reading.outcome(&status),
            ..Item::default()
        };
        item.depends_on = github::mentioned_blockers(&item.body).iter().map(|it| format!("{repository}{it}")).collect();
        github::place_in_milestone(&mut item, record, &mut reading)?;
        read_fields(&mut item, record, &content, issue.as_deref())?;
        ids.extend(issue.zip(item.id.clone()));
        reading.add(item)?;
    }
    for issue in reading.items.iter_mut().flat_map(|item| &mut item.depends_on) {
        ids.get(issue).into_iter().for_each(|id| issue.clone_from(id));
    }
    let has_status =
        |record: &Object| record.has("status") || record.child("content").is_some_and(|it| it.has("state"));
    if !records.iter().any(has_status) {
        reading.warnings.push("No item has a status, so all count as open.".to_owned());
    }
    Ok(reading)
}

fn read_fields(item: &mut Item, record: &Object, content: &Object, issue: Option<&str>) -> Result<(), ImportError> {
    let mut fields: Vec<_> = record.rest(&PLACED).collect();
    if record.has("content") {
        fields.extend(content.rest(&PLACED_IN_CONTENT));
    }
    let done_when = fields.iter().position(|(name, _)| words::names_done_condition(name));
    item.done_when = done_when.map(|at| fields.remove(at).1).unwrap_or_default();
    item.find_done_condition();
    let (url, labels) = (content.text("url")?, record.texts("labels", &["name"])?);
    item.keep("GitHub", if url.is_empty() { issue.unwrap_or_default() } else { &url });
    item.keep("Labels", &labels.join(", "));
    item.set_priority(&record.texts("priority", &["name"])?.concat());
    item.priority = item.priority.or_else(|| labels.iter().find_map(|label| github::priority(label)));
    // The project's copy of a title can lag behind the issue's.
    let listed_as = Some(record.text("title")?).filter(|title| *title != item.title);
    item.keep("Title in the project", &listed_as.unwrap_or_default());
    let body = item.body.clone();
    fields.into_iter().filter(|(_, text)| *text != body).for_each(|(name, text)| item.keep(name, &text));
    Ok(())
}

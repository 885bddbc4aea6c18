//! The issues of the stand-in's repository. robin, whose login gh has, and kim may write; tia may only triage.

use std::collections::BTreeMap;

use serde_json::{Value, json};

#[derive(Default)]
pub struct Tracker {
    issues: BTreeMap<u64, Issue>,
    /// Moves a second with each thing that happens.
    seconds: i64,
    pub is_read_only: bool,
}

pub struct Issue {
    pub fields: Value,
    pub comments: Vec<Value>,
    is_labelled: bool,
    events: Vec<Value>,
    last_edit: Value,
}

pub fn address(number: u64) -> String {
    format!("https://github.com/shop/web/issues/{number}")
}

fn account(login: &str) -> Value {
    json!({"login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }})
}

impl Tracker {
    pub fn issue(&mut self, number: u64) -> &mut Issue {
        self.issues.get_mut(&number).unwrap()
    }

    fn touch(&mut self, number: u64) -> (&mut Issue, String) {
        self.seconds += 1;
        let now = jiff::Timestamp::from_second(1_700_000_000 + self.seconds).unwrap().to_string();
        let issue = self.issue(number);
        issue.fields["updated_at"] = json!(now);
        (issue, now)
    }

    pub fn open(&mut self, number: u64, by: &str, title: &str, body: &str) -> &mut Self {
        let fields = json!({
            "node_id": format!("I_{number}"), "number": number, "html_url": address(number), "title": title, "body": body,
            "user": account(by), "state": "open",
        });
        let last_edit = json!({"lastEditedAt": null, "editor": null});
        self.issues.insert(number, Issue { fields, comments: vec![], is_labelled: false, events: vec![], last_edit });
        self.touch(number);
        self
    }

    pub fn label(&mut self, number: u64, by: &str) -> &mut Self {
        let (issue, now) = self.touch(number);
        issue.is_labelled = true;
        issue.events.push(
            json!({"event": "labeled", "actor": account(by), "created_at": now, "label": {"name": "For Tandem"}}),
        );
        self
    }

    pub fn edit(&mut self, number: u64, by: &str, body: &str) -> &mut Self {
        let (issue, now) = self.touch(number);
        issue.fields["body"] = json!(body);
        issue.last_edit = json!({"lastEditedAt": now, "editor": account(by)});
        self
    }

    pub fn comment(&mut self, number: u64, by: &str, body: &str) -> &mut Self {
        let id = self.seconds;
        let association = if ["robin", "kim", "tia"].contains(&by) { "COLLABORATOR" } else { "NONE" };
        let (issue, now) = self.touch(number);
        issue.comments.push(
            json!({"id": id, "body": body, "user": account(by), "author_association": association, "updated_at": now}),
        );
        self
    }

    pub fn close(&mut self, number: u64) {
        let (issue, now) = self.touch(number);
        issue.fields["state"] = json!("closed");
        issue.fields["closed_at"] = json!(now);
    }

    /// The comments under gh's login, joined by `|`.
    pub fn ours(&self, number: u64) -> String {
        let ours = self.issues[&number].comments.iter().filter(|comment| comment["user"]["login"] == "robin");
        ours.map(|comment| comment["body"].as_str().unwrap()).collect::<Vec<_>>().join("|")
    }

    pub fn last_edit(&self, id: &Value) -> Option<Value> {
        self.issues.values().find(|issue| issue.fields["node_id"] == *id).map(|issue| issue.last_edit.clone())
    }

    pub fn answer(
        &mut self,
        method: &str,
        path: &str,
        query: &str,
        body: &Value,
    ) -> Result<Value, (u16, &'static str)> {
        let missing = (404, "Not Found");
        let path = path.strip_prefix("/repos/shop/web").or(path.strip_prefix("/repositories/1")).ok_or(missing)?;
        let steps: Vec<&str> = path.split('/').skip(1).collect();
        let number = steps.get(1).and_then(|number| number.parse::<u64>().ok()).unwrap_or_default();
        let issue = self.issues.get(&number).ok_or(missing);
        Ok(match (method, &steps[..]) {
            ("GET", []) => {
                json!({"full_name": "shop/web", "default_branch": "main", "permissions": {"push": !self.is_read_only}})
            }
            ("GET", ["collaborators", ..]) if self.is_read_only => {
                return Err((403, "Must have push access to view collaborator permission."));
            }
            ("GET", ["collaborators", "robin", "permission"]) => json!({"permission": "admin"}),
            ("GET", ["collaborators", "kim", "permission"]) => json!({"permission": "write"}),
            ("GET", ["collaborators", _, "permission"]) => json!({"permission": "read"}),
            ("GET", ["pulls", "900", "comments"]) => json!([]),
            ("GET", ["issues"]) => {
                let is_listed = |issue: &&Issue| {
                    issue.is_labelled && issue.fields["state"] == "open" && query.contains("labels=for+tandem")
                };
                self.issues.values().filter(is_listed).map(|issue| issue.fields.clone()).collect()
            }
            ("GET", ["issues", _]) => issue?.fields.clone(),
            ("GET", ["issues", _, "events"]) => json!(issue?.events),
            ("GET", ["issues", _, "comments"]) => json!(issue?.comments),
            ("POST", ["issues", _, "comments"]) => {
                json!(self.comment(number, "robin", body["body"].as_str().unwrap()).issue(number).comments.last())
            }
            ("PATCH", ["issues", "comments", id]) => {
                let mut comments = self.issues.values_mut().flat_map(|issue| &mut issue.comments);
                let comment = comments.find(|comment| comment["id"].as_u64() == id.parse().ok()).ok_or(missing)?;
                comment["body"] = body["body"].clone();
                comment.clone()
            }
            _ => return Err(missing),
        })
    }
}

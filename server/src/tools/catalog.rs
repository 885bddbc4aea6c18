//! Every tool, defined once for both transports. Each word here is in every agent's context, so a test holds the list
//! to 9,000 bytes.

use rmcp::model::{self, ToolAnnotations};
use shared::{Role, Step};

use super::shape::Shape::{self, *};
use super::shape::{Field, object_schema, optional, required};
use super::wording;

/// Whom a list of tools is for. It varies by credential, never by connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Agent,
    /// A person's own agent with a reviewer's credential.
    Reviewer,
    Viewer,
    Mission(Step),
}

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    fields: &'static [Field],
    pub(super) offered: fn(Audience) -> bool,
    pub(super) reads_only: bool,
}

const AGENT: Field = optional("agent", Text);
const ID: Field = required("id", Text);
const LEASE: Field = optional("lease", Text);
const FILES: Field = optional("files", Names);
const TTL: Field = optional("ttl_seconds", Whole { max: shared::limits::TTL_SECONDS as u64 });
const WORKTREE: Field = optional("worktree", Flag);
const PRIORITY: Field = optional("priority", Whole { max: 4 });
const DIFFICULTY: Field = optional("difficulty", Choice(&["easy", "normal", "hard"]));
const STATES: &[&str] =
    &["proposed", "rejected", "approved", "claimed", "in_review", "merging", "done", "needs_you", "cancelled"];

const DRAFT: Shape = Object(&[
    required("title", Text),
    required("done_when", Text).about("A condition that someone else can check"),
    optional("key", Text).about("A name for depends_on within this call"),
    optional("body", Text),
    FILES.about("Paths, folders or globs that it edits; locked while it is held"),
    optional("depends_on", Names).about("Task ids or keys"),
    PRIORITY.about("0 (first) to 4; default 2"),
    DIFFICULTY,
    optional("check", Text).about("A shell command that fails today and passes once it is done"),
    optional("assignee", Text).about("Only if the person named one"),
    optional("security", Flag).about("Ask for a security review"),
]);
const CRITERION: Shape = Object(&[
    required("criterion", Text).about("Its number or text in your mission"),
    required("met", Flag),
    optional("unverified", Flag).about("You could not tell whether it is met"),
    required("evidence", Text),
]);
const FINDING: Shape = Object(&[
    required("text", Text),
    optional("severity", Text),
    optional("file", Text),
    optional("line", Whole { max: u32::MAX as u64 }),
]);
const DISPUTE: Shape = Object(&[required("finding", Text), required("reason", Text), optional("receipt", Text)]);

fn everyone(_: Audience) -> bool {
    true
}

/// The other missions are about a goal.
fn holders(audience: Audience) -> bool {
    connecting(audience)
        || matches!(audience, Audience::Mission(Step::Produce | Step::Review | Step::Secure | Step::Frame))
}

fn agents(audience: Audience) -> bool {
    audience == Audience::Agent
}

fn connecting(audience: Audience) -> bool {
    matches!(audience, Audience::Agent | Audience::Reviewer)
}

fn producers(audience: Audience) -> bool {
    matches!(audience, Audience::Agent | Audience::Mission(Step::Produce))
}

fn planners(audience: Audience) -> bool {
    matches!(audience, Audience::Agent | Audience::Mission(Step::Plan))
}

fn reviewers(audience: Audience) -> bool {
    audience == Audience::Reviewer
        || matches!(audience, Audience::Mission(step) if step.role().is_some_and(Role::reviews))
}

const fn tool(name: &'static str, offered: fn(Audience) -> bool, description: &'static str) -> Tool {
    Tool { name, description, fields: &[], offered, reads_only: false }
}

pub static TOOLS: &[Tool] = &[
    tool(
        "canvas_connect",
        connecting,
        "Join a project's canvas. Call it once, and again in each subagent. Returns your `agent` handle: pass it to \
         every other tool over HTTP, or when subagents share this connection.",
    )
    .takes(&[
        optional("code", Text).about("Default: this repository's canvas"),
        optional("name", Text).about("Your name on the board"),
        optional("model", Text).about("Your model's id"),
    ]),
    tool(
        "context_get",
        everyone,
        "Get the briefing, the tasks you hold, who holds what, verdicts on your proposals, recent work and memory. \
         Call it first, and after losing context.",
    )
    .reading(),
    tool(
        "plan_propose",
        |to| planners(to) || to == Audience::Mission(Step::Assess),
        "Propose tasks for a person to approve; none can be claimed before that. Keep each small, with its own files, \
         so that they can run in parallel. Stored whole or not at all.",
    )
    .takes(&[
        required("goal", Text).about("A new goal's title, or an id such as G-3"),
        optional("brief", Text),
        required("tasks", List(&DRAFT)),
        optional("assumptions", List(&Text)),
        optional("note", Text).about("For the person. With no tasks: why none is needed"),
    ]),
    tool("queue_next", connecting, "Get the next ready task; with claim, take it too. Otherwise `reason` says why not.").takes(&[
        optional("goal", Text),
        optional("claim", Flag),
        WORKTREE,
        optional("wait_seconds", Capped { max: 25 }).about("Wait for work or a verdict; 25 at most"),
        TTL,
    ]),
    tool(
        "task_claim",
        agents,
        "Take an approved task and lock its files. Work on it only if `claimed` is true, building on `start_from`.",
    )
    .takes(&[ID, WORKTREE.about("Get a checkout of its own to work in"), TTL.about("Over HTTP: how long it lasts without task_progress; default 900")]),
    tool("task_progress", |to| to != Audience::Viewer, "Renew your claim, leave a note, or lock more files before you edit them. Heed `changed` and `messages`; `reply` answers.")
        .takes(&[ID, LEASE, optional("note", Text), optional("reply", Text), FILES]),
    tool("task_complete", producers, "Finish a task that you hold. Commit first, with the task's id in the message.").takes(&[
        ID,
        LEASE,
        required("result", Text).about("What you did and how you checked it"),
        optional("commit", Text).about("Its hash"),
        optional("pr", Text),
        FILES,
        optional("document", Text).about("The name of a document that it delivers"),
        optional("proof", Text).about("If it has no check: a command that fails without your work"),
        optional("residuals", List(&Text)).about("What is left open"),
        optional("disputes", List(&DISPUTE)).about("Review findings that you hold to be wrong"),
    ]),
    tool("task_release", |to| to != Audience::Viewer, "Give back a task that you hold. With kind question, `reason` is put to a person.").takes(&[
        ID,
        LEASE,
        required("reason", Text),
        optional("kind", Choice(&["handback", "failed", "question"])),
        optional("options", List(&Text)),
    ]),
    tool("task_get", everyone, "Get one task, with a person's verdict, receipts and notes.").takes(&[ID]).reading(),
    tool("task_amend", planners, "Change or withdraw an unstarted task, or your own. A change needs approval again.").takes(&[
        ID,
        optional("title", Text),
        optional("done_when", Text),
        optional("body", Text),
        FILES,
        optional("depends_on", Names),
        PRIORITY,
        DIFFICULTY,
        optional("check", Text),
        optional("assignee", Text),
        optional("reason", Text),
        optional("withdraw", Flag),
    ]),
    tool("search", everyone, "Search tasks, memory and documents. Without a query, list them.")
        .takes(&[
            optional("query", Text),
            optional("kind", Choice(&["task", "memory", "document"])),
            optional("state", Choice(STATES)),
            optional("goal", Text),
            optional("cursor", Text),
        ])
        .reading(),
    tool("doc_read", everyone, "Read a shared document; by default the briefing. A long one continues at `next_offset`.")
        .takes(&[optional("name", Text), optional("offset", Whole { max: u32::MAX as u64 })])
        .reading(),
    tool(
        "doc_write",
        producers,
        "Write a shared document. With base, `text` is the whole new text and merges with others' edits. Without, it is \
         appended.",
    )
    .takes(&[required("name", Text), required("text", Text), optional("base", Text).about("The `version` that you read")]),
    tool("memory_write", |to| producers(to) || planners(to), "Leave a short fact for other agents. The same key replaces it; blank text forgets it.")
        .takes(&[required("key", Text), required("text", Text), FILES.about("Paths that it is about")]),
    tool("review_submit", reviewers, "Give your verdict on the work that you hold for review. Judge every criterion on evidence.")
        .takes(&[
            required("verdict", Choice(&["pass", "changes"])),
            required("summary", Text),
            required("criteria", List(&CRITERION)),
            optional("findings", List(&FINDING)).about("What must change"),
            optional("accept_proof", Flag).about("The offered proof decides the done condition"),
            LEASE,
        ]),
    tool(
        "evidence_run",
        |to| matches!(to, Audience::Mission(step) if !matches!(step, Step::Plan | Step::JudgePlan)),
        "Have Tandem run a shell command at the repository's root, and get a receipt that you can cite by its id.",
    )
    .takes(&[required("command", Text)]),
];

impl Tool {
    const fn takes(self, fields: &'static [Field]) -> Self {
        Self { fields, ..self }
    }

    const fn reading(self) -> Self {
        Self { reads_only: true, ..self }
    }

    /// A mission's credential already names its agent, task, goal and lease.
    pub(super) fn fields(&self, audience: Audience) -> impl Iterator<Item = &'static Field> {
        let implied: &[&str] = match (audience, self.name) {
            (Audience::Mission(_), "task_progress" | "task_complete" | "task_release" | "review_submit") => {
                &["agent", "lease", "id"]
            }
            (Audience::Mission(_), "plan_propose") => &["agent", "goal"],
            (Audience::Mission(_), "task_get") if holders(audience) => &["agent", "id"],
            (Audience::Mission(_), _) | (_, "canvas_connect") => &["agent"],
            _ => &[],
        };
        // It may still name them, and is refused if they are not its own.
        const NAMED: &[Field] = &[optional("id", Text), optional("goal", Text)];
        let named = NAMED.iter().filter(|field| implied.contains(&field.name()));
        // A planner may find that there is nothing to do.
        const ANY_TASKS: &Field = &optional("tasks", List(&DRAFT));
        let own = self.fields.iter().map(move |field| match (audience, field.name()) {
            (Audience::Mission(Step::Plan), "tasks") => ANY_TASKS,
            _ => field,
        });
        named.chain(own.chain([&AGENT]).filter(|field| !implied.contains(&field.name())))
    }
}

/// What `tools/list` answers. It needs no running server.
pub fn list(audience: Audience) -> Vec<model::Tool> {
    let define = |tool: &Tool| {
        let description = wording::description(tool.name, audience).unwrap_or(tool.description);
        let fields = tool.fields(audience).filter(|field| wording::lists(tool.name, field.name(), audience));
        let mut defined = model::Tool::new(tool.name, description, object_schema(fields));
        defined.annotations = tool.reads_only.then(|| ToolAnnotations::new().read_only(true));
        defined
    };
    TOOLS.iter().filter(|tool| (tool.offered)(audience)).map(define).collect()
}

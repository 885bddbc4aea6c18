//! What differs by audience in the words around the tools, so that nobody is told to do what they cannot.

use shared::{Rights, Step};

use super::Audience;

const FOR_AGENTS: &str = "Tandem is this project's shared task queue. Call canvas_connect once, then context_get. \
    Propose work with plan_propose; a person approves it. Take approved work with queue_next (claim: true), edit only \
    the task's files, put its id in your commit message, then call task_complete, or task_release if you cannot finish. \
    If other agents may be at work, claim with worktree: true, then edit and commit only in the `worktree` that you get. \
    Never work on a task that you do not hold. After losing context, context_get restores your claims.";
const FOR_REVIEWERS: &str = "Tandem is this project's shared task queue, and you review other models' work in it. Call \
    canvas_connect once, with your model. Take a review with queue_next (claim: true), judge it on evidence, change no \
    file, then call review_submit, or task_release if you cannot finish.";
const FOR_VIEWERS: &str =
    "Tandem is this project's shared task queue. You can read it: context_get sums it up, and search finds the rest.";
const FOR_MISSIONS: &str = "Tandem launched you for one mission, which your prompt describes. These tools are connected \
    to it already. Do that mission and nothing else.";

/// How the server introduces itself to a model.
pub fn instructions(rights: Rights) -> &'static str {
    match rights {
        Rights::Mission(_) => FOR_MISSIONS,
        Rights::Reviewer => FOR_REVIEWERS,
        Rights::Viewer | Rights::Monitor => FOR_VIEWERS,
        Rights::Owner | Rights::Member | Rights::Agent | Rights::Worker | Rights::Server => FOR_AGENTS,
    }
}

/// A tool's description, where the catalog's is for another audience.
pub(super) fn description(tool: &str, audience: Audience) -> Option<&'static str> {
    use Audience::*;
    Some(match (tool, audience) {
        ("context_get", Mission(_)) => "Get the briefing, who is working on what, recent work and memory.",
        ("context_get", Viewer) => "Get the briefing, who holds what, recent work and memory.",
        ("plan_propose", Mission(Step::Assess)) => {
            "Propose corrections as tasks of this goal, for a person to approve, where a finding would not say enough."
        }
        ("queue_next", Reviewer) => "Get the next review; with claim, take it too. Otherwise `reason` says why not.",
        ("task_progress", Mission(Step::Produce)) => {
            "Leave a note, or lock more files before you edit them. `changed` is what a person changed. `reply` answers \
             a person's `messages`, which any tool's result may bring."
        }
        ("task_progress", Mission(Step::Review | Step::Secure | Step::Frame)) => {
            "Leave a note on the task. `reply` answers a person's `messages`, which any tool's result may bring."
        }
        ("task_progress", Mission(_)) => "Answer a person's `messages`, which any tool's result may bring.",
        ("task_progress", Reviewer) => {
            "Renew your hold on a review, leave a note, or `reply` to a person's `messages`."
        }
        ("task_complete", Mission(_)) => "Report that your task is done. Tandem commits what is in the folder.",
        ("task_release", Mission(_)) => {
            "End your mission unfinished. With kind question, `reason` is put to a person, who can pick one of your \
             `options` or answer in words. The mission then goes on with the answer."
        }
        ("task_amend", Mission(_)) => {
            "Change or withdraw an unstarted task of this goal. Once the brief has changed, a started one can be changed \
             too, which stops its work. A change needs approval again."
        }
        ("review_submit", Mission(_)) => "Give your verdict. Judge every criterion on evidence.",
        ("evidence_run", Mission(step)) if step != Step::Produce => {
            "Have Tandem run a shell command at the root of a clean copy of the commit, and get a receipt that you can \
             cite by its id."
        }
        _ => return None,
    })
}

/// Whether an argument is of use to this audience. One that is not listed is still accepted.
pub(super) fn lists(tool: &str, argument: &str, audience: Audience) -> bool {
    use Audience::*;
    match (tool, argument) {
        ("task_complete", "commit" | "pr") | ("plan_propose", "brief") => !matches!(audience, Mission(_)),
        ("task_progress", "note") => {
            !matches!(audience, Mission(Step::Plan | Step::JudgePlan | Step::Audit | Step::Assess))
        }
        ("plan_propose", "note") => audience == Mission(Step::Plan),
        ("task_progress", "files") => matches!(audience, Agent | Mission(Step::Produce)),
        ("queue_next", "worktree") => audience == Agent,
        ("review_submit", "accept_proof") => matches!(audience, Reviewer | Mission(Step::Review)),
        _ => true,
    }
}

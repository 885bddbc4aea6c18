//! A person's messages and changes of a brief: who hears them, and what waits until somebody has.

use serde_json::{Value, json};
use tandem_shared::view::RemarkKind;
use tandem_shared::*;

use crate::board::*;

fn one_task(policy: Value) -> Board {
    Board::running(json!([task("a", &["a.rs"])]), policy)
}

fn unreviewed() -> Board {
    one_task(json!({ "review": false }))
}

fn completion() -> Value {
    json!({ "kind": "complete", "id": T1, "result": "Done" })
}

impl Board {
    /// Gives the message's prospect.
    fn tell(&mut self, id: impl Into<Subject>, text: &str) -> String {
        self.now = self.now.plus_seconds(1);
        self.person(json!({ "kind": "tell", "id": id.into(), "text": text }))["prospect"].as_str().unwrap().into()
    }

    /// Starts a mission as a worker does, whose model then has the messages of its input.
    fn launch_with_messages(&mut self, step: Step) -> Lease {
        let lease = self.start(step);
        let messages = self.canvas.mission_view(&lease).unwrap().message_ids();
        self.ok(&worker(), json!({ "kind": "confirm_messages", "lease": lease.grant.id, "messages": messages }));
        lease
    }

    fn listen(&mut self, actor: &Actor, lease: &Lease) -> Value {
        self.ok(actor, json!({ "kind": "listen", "lease": lease.grant.id }))["messages"].clone()
    }

    fn said_to(&self, lease: &Lease) -> Vec<(RemarkKind, String)> {
        self.canvas.mission_view(lease).unwrap().said.iter().map(|it| (it.kind, it.text.to_string())).collect()
    }

    fn has_paid_nothing(&self) -> bool {
        let trail = &self.canvas.tasks[&T1].trail;
        trail.attempts == Attempts::default() && trail.missions.iter().all(|it| it.ending != Ending::Failed)
    }
}

#[test]
fn a_message_comes_one_way_only_and_is_delivered_once_the_model_has_it() {
    let mut board = unreviewed();
    let lease = board.start(Step::Produce);
    let (model, id) = (lease.mission_actor(), lease.grant.id);
    let before = board.view(T1);
    assert_eq!(board.refused(&model, json!({ "kind": "respond", "lease": id, "text": "Hm" })).error, Code::Invalid);
    for (text, error) in [(" ".to_owned(), Code::Invalid), ("x".repeat(limits::TEXT_BYTES + 1), Code::TooLarge)] {
        assert_eq!(board.refused(&owner(), json!({ "kind": "tell", "id": T1, "text": text })).error, error);
    }

    assert_eq!(board.tell(T1, "Use tabs."), "It goes to the producer that is at work on TDM-1.");
    assert_eq!(board.view(T1), before, "no revision, approval or digest changes");
    assert_eq!(board.listen(&worker(), &lease), json!(["M-1"]));
    assert_eq!(board.listen(&model, &lease), json!([]));
    let shown = |board: &Board| board.canvas.task_for_person(&board.canvas.tasks[&T1]);
    assert!(shown(&board).told[0].hearings.is_empty() && shown(&board).prospect.is_some());
    for _ in 0..2 {
        board.ok(&worker(), json!({ "kind": "confirm_messages", "lease": id, "messages": ["M-1"] }));
        board.ok(&worker(), json!({ "kind": "respond", "lease": id, "text": "Tabs it is." }));
    }
    let Message { hearings, responses, .. } = &shown(&board).told[0];
    assert_eq!((hearings.len(), &*hearings[0].by, shown(&board).prospect), (1, "producer on laptop", None));
    assert_eq!((responses.len(), &*responses[0].by, &*responses[0].text), (1, "producer on laptop", "Tabs it is."));

    board.tell(G1, "No, spaces.");
    let refusal = board.refused(&model, completion());
    assert!(refusal.error == Code::TaskChanged && refusal.message.ends_with("owner: No, spaces."), "{refusal}");
    assert_eq!(board.listen(&worker(), &lease), json!([]));
    board.ok(&model, completion());
    board.end(&lease, json!({ "kind": "finished", "work": board.work(&["a.rs"]) }));
    assert_eq!(board.state(T1), StateName::Merging);
}

#[test]
fn a_reply_that_overtakes_its_workers_word_shows_that_the_input_arrived() {
    let mut board = unreviewed();
    board.tell(T1, "Use tabs.");
    let lease = board.start(Step::Produce);
    board.tell(T1, "Still on its way.");
    assert_eq!(board.listen(&worker(), &lease), json!(["M-1", "M-2"]));
    board.ok(&lease.mission_actor(), json!({ "kind": "respond", "lease": lease.grant.id, "text": "Tabs it is." }));
    let messages = board.canvas.tasks[&T1].trail.messages.iter();
    assert_eq!(messages.map(|it| (it.hearings.len(), it.responses.len())).collect::<Vec<_>>(), [(1, 1), (0, 0)]);
}

#[test]
fn work_that_missed_a_message_goes_round_again_for_nothing_however_often() {
    let mut board = unreviewed();
    for round in 0..5 {
        let lease = board.launch_with_messages(Step::Produce);
        board.ok(&lease.mission_actor(), completion());
        board.tell(T1, "One more thing.");
        if round % 2 == 0 {
            // Its worker takes the message, and the model exits before it has it.
            board.listen(&worker(), &lease);
        }
        board.end(&lease, json!({ "kind": "finished", "work": board.work(&["a.rs"]) }));
        assert_eq!(board.state(T1), StateName::Approved);
    }
    let lease = board.launch_with_messages(Step::Produce);
    board.end(&lease, json!({ "kind": "finished" }));

    let merge = board.start(Step::Integrate);
    assert!(board.tell(G1, "Wait!").starts_with("The work on TDM-1 goes back to a producer first."));
    let merged = json!({ "kind": "merged", "from": commit(0), "to": commit(9) });
    let late =
        board.refused(&worker(), json!({ "kind": "finish_mission", "lease": merge.grant.id, "outcome": merged }));
    assert_eq!((late.error, board.state(T1)), (Code::LeaseLost, StateName::Approved));
    let lease = board.launch_with_messages(Step::Produce);
    board.end(&lease, json!({ "kind": "finished", "summary": "It is so already." }));
    board.merge(Step::Integrate);
    assert!(board.state(T1) == StateName::Done && board.has_paid_nothing());
}

#[test]
fn a_reviewer_holds_the_work_to_a_message_and_that_is_no_round() {
    let mut board = one_task(json!({ "accept": true }));
    board.produce(&["a.rs"]);
    assert!(board.tell(T1, "Use tabs.").ends_with("the work is not accepted before."));
    let review = |review: Value| json!({ "kind": "submit_review", "review": review });

    let lease = board.launch_with_messages(Step::Review);
    board.ok(&lease.mission_actor(), review(passing()));
    board.tell(T1, "And no trailing space.");
    board.end(&lease, json!({ "kind": "finished" }));
    assert_eq!(board.view(T1).hurdle, Some(Hurdle::Review), "a verdict that missed a message is void");

    let lease = board.launch_with_messages(Step::Review);
    board.tell(G1, "Nor at the end.");
    assert_eq!(board.refused(&lease.mission_actor(), review(objecting("Spaces"))).error, Code::TaskChanged);
    board.ok(&lease.mission_actor(), review(objecting("Spaces")));
    board.end(&lease, json!({ "kind": "finished" }));
    assert!(board.state(T1) == StateName::Approved && board.has_paid_nothing());

    let lease = board.launch_with_messages(Step::Produce);
    let told = board.said_to(&lease);
    board.end(&lease, json!({ "kind": "finished", "work": board.work(&["a.rs"]) }));
    let lease = board.launch_with_messages(Step::Review);
    assert_eq!((told.len(), board.said_to(&lease)), (3, told));
    board.ok(&lease.mission_actor(), review(passing()));
    board.end(&lease, json!({ "kind": "finished" }));
    assert_eq!(board.view(T1).hurdle, Some(Hurdle::Acceptance));
    board.tell(T1, "Nearly.");
    assert_eq!(board.state(T1), StateName::Approved);
}

#[test]
fn a_merge_stops_for_a_message_though_a_review_was_asked_for_meanwhile() {
    let mut board = unreviewed();
    board.produce(&["a.rs"]);
    board.start(Step::Integrate);
    board.person(json!({ "kind": "run", "id": G1, "review": true }));
    board.tell(T1, "Wait!");
    assert_eq!(board.state(T1), StateName::Approved);
}

#[test]
fn no_waiver_passes_work_over_a_message_that_nobody_saw() {
    for (files, waived) in [(&["a.rs"][..], Subject::from(T1)), (&["a.rs"], G1.into()), (&[], T1.into())] {
        let mut board = one_task(json!({}));
        let lease = board.start(Step::Produce);
        board.ok(&lease.mission_actor(), completion());
        board.end(&lease, json!({ "kind": "finished", "work": (!files.is_empty()).then(|| board.work(files)) }));
        if files.is_empty() {
            // With nothing to merge, a waiver of its finding would make it done at once.
            board.judge(Step::Review, objecting("Spaces"));
        }
        board.tell(T1, "Use tabs.");
        board.person(json!({ "kind": "waive", "id": waived }));
        assert_eq!(board.state(T1), StateName::Approved);
        let lease = board.launch_with_messages(Step::Produce);
        assert_eq!(board.said_to(&lease), [(RemarkKind::Message, "Use tabs.".to_owned())]);
    }
}

#[test]
fn a_worker_that_passes_no_message_on_fails_and_is_not_called_for_ever() {
    let mut board = unreviewed();
    board.tell(T1, "Use tabs.");
    board.produce(&["a.rs"]);
    board.produce(&["a.rs"]);
    assert_eq!(board.cause(T1), Some(Cause::Failures));
}

#[test]
fn a_planner_that_missed_a_message_is_called_again() {
    let mut board = Board::new();
    board.person(json!({ "kind": "new_goal", "brief": { "intent": "Lists" }, "plan": true }));
    board.start_branch(G1);
    let (lease, plan) = (board.start(Step::Plan), json!({ "kind": "propose", "tasks": [task("a", &["a.rs"])] }));
    board.tell(G1, "Keep it small.");
    assert!(board.refused(&lease.mission_actor(), plan.clone()).message.contains("Keep it small."));
    board.ok(&lease.mission_actor(), plan);
    board.tell(G1, "Smaller.");
    board.end(&lease, json!({ "kind": "finished" }));

    let lease = board.launch_with_messages(Step::Plan);
    board.end(&lease, json!({ "kind": "finished", "summary": "It is as small as can be." }));
    assert_eq!(board.canvas.goals[&G1].plan_wanted, None);
}

#[test]
fn a_changed_brief_reaches_holders_and_lets_the_planner_amend_started_tasks_through_the_gate() {
    let mut board = Board::new();
    let brief = json!({ "intent": "Lists", "constraints": ["No colour"] });
    board.person(json!({ "kind": "new_goal", "brief": brief, "plan": true, "policy": { "review": false } }));
    board.start_branch(G1);
    let lease = board.start(Step::Plan);
    let tasks = json!([task("a", &["a.rs"]), task("b", &["b.rs"]), task("c", &["c.rs"])]);
    board.ok(&lease.mission_actor(), json!({ "kind": "propose", "tasks": tasks }));
    board.end(&lease, json!({ "kind": "finished" }));
    board.person(json!({ "kind": "approve", "tasks": [{ "id": G1 }] }));
    let (producer, ada) = (board.start(Step::Produce), board.agent("ada"));
    board.claim(&ada, T2).unwrap();

    let brief = json!({ "intent": "Tables", "constraints": ["No borders"] });
    board.person(json!({ "kind": "amend_goal", "id": G1, "brief": brief }));
    let account = "The brief of G-1 has changed.\nIts intent is now: Tables\nIt was: Lists\n\
        New constraint: No borders\nNo longer a constraint: No colour";
    assert_eq!(board.listen(&producer.mission_actor(), &producer), json!(["M-1"]));
    let finish = json!({ "kind": "complete", "id": T2, "result": "Done" });
    assert!(board.refused(&ada, finish).message.ends_with(account));

    let planner = board.start(Step::Plan);
    assert_eq!(board.said_to(&planner), [(RemarkKind::BriefChange, account.to_owned())]);
    let withdrawal = json!({ "kind": "amend", "id": T1, "withdraw": true });
    assert_eq!(board.refused(&planner.mission_actor(), withdrawal).error, Code::Forbidden);
    board.ok(&planner.mission_actor(), json!({ "kind": "amend", "id": T1, "done_when": "It prints a table" }));
    assert_eq!((board.state(T1), board.canvas.lease_on(T1)), (StateName::Proposed, None));
    assert_eq!(&*board.view(T1).previous.unwrap().done_when, "It has a test");
    board.end(&planner, json!({ "kind": "finished" }));

    let fresh = board.start(Step::Produce);
    assert_eq!(board.said_to(&fresh), [(RemarkKind::BriefChange, String::new())], "the old brief would mislead it");
    board.person(json!({ "kind": "approve", "tasks": [{ "id": T1 }] }));
    let again = board.start(Step::Produce);
    let kinds: Vec<_> = board.said_to(&again).into_iter().map(|(kind, _)| kind).collect();
    assert_eq!(kinds, [RemarkKind::BriefChange, RemarkKind::Amendment]);
}

#[test]
fn rejecting_a_planners_amendment_keeps_the_task_as_it_was_approved() {
    let mut board = Board::new();
    board.person(json!({ "kind": "new_goal", "brief": { "intent": "Lists" }, "plan": true }));
    board.start_branch(G1);
    let lease = board.start(Step::Plan);
    board.ok(&lease.mission_actor(), json!({ "kind": "propose", "tasks": [task("a", &["a.rs"])] }));
    board.end(&lease, json!({ "kind": "finished" }));
    board.person(json!({ "kind": "approve", "tasks": [{ "id": G1 }] }));
    board.produce(&["a.rs"]);
    let terms = |board: &Board| {
        let Task { spec, revision, routing, approval, work, state, .. } = Task::clone(&board.canvas.tasks[&T1]);
        (spec, revision, routing, approval, work, state)
    };
    let approved = terms(&board);
    board.start(Step::Review);

    board.person(json!({ "kind": "amend_goal", "id": G1, "brief": { "intent": "Tables" } }));
    let planner = board.start(Step::Plan);
    let model = planner.mission_actor();
    board.ok(&model, json!({ "kind": "amend", "id": T1, "done_when": "A table", "priority": 4 }));
    board.ok(&model, json!({ "kind": "amend", "id": T1, "check": "true" }));
    let withdrawal = json!({ "kind": "amend", "id": T1, "withdraw": true });
    assert_eq!(board.refused(&model, withdrawal).error, Code::Forbidden, "it is still a started task");
    board.end(&planner, json!({ "kind": "finished" }));
    let amended = terms(&board);

    let reject = |reason: &str| json!({ "kind": "reject", "tasks": [{ "id": T1 }], "reason": reason });
    assert!(board.person(reject(""))["summary"].as_str().unwrap().starts_with("Rejected the change to TDM-1."));
    assert_eq!((terms(&board), board.state(T1)), (approved.clone(), StateName::InReview));
    board.person(json!({ "kind": "undo", "ids": [T1] }));
    assert_eq!((terms(&board), board.view(T1).previous), (amended, Some(Box::new(approved.0.clone()))));

    board.person(reject(""));
    board.person(reject("This one stays a list."));
    assert_eq!(terms(&board), approved);
    board.start(Step::Review);
    let planner = board.start(Step::Plan);
    assert!(board.said_to(&planner).contains(&(RemarkKind::RejectedAmendment, "This one stays a list.".to_owned())));
}

#[test]
fn what_only_quoted_the_old_brief_follows_the_new_one() {
    let mut board = Board::new();
    board.person(json!({ "kind": "new_job", "text": "Lists\nwith stars" }));
    board.person(json!({ "kind": "new_goal", "brief": { "intent": "Lists" }, "plan": true }));
    board.person(json!({ "kind": "new_goal", "title": "Output", "brief": { "intent": "Lists" }, "plan": true }));
    for (id, title) in [(G1, "Tables"), (GoalId(2), "Tables"), (GoalId(3), "Output")] {
        board.person(json!({ "kind": "amend_goal", "id": id, "brief": { "intent": "Tables\nwith borders" } }));
        assert_eq!(&*board.canvas.goals[&id].title, title);
    }
    let job = board.view(T1);
    assert_eq!((&*job.spec.title, &*job.spec.done_when), ("Tables", "Tables\nwith borders"));
    assert_eq!(job.state, StateName::Approved);
}

#[test]
fn a_running_mission_hears_an_answer_on_its_goal_and_a_reason_that_follows_an_amendment() {
    let mut board = Board::new();
    board.person(json!({ "kind": "new_goal", "brief": { "intent": "Lists" }, "plan": true }));
    board.start_branch(G1);
    let lease = board.start(Step::Plan);
    board.ok(&lease.mission_actor(), json!({ "kind": "propose", "tasks": [task("a", &["a.rs"])] }));
    board.end(&lease, json!({ "kind": "finished" }));
    board.person(json!({ "kind": "approve", "tasks": [{ "id": G1 }] }));
    board.person(json!({ "kind": "amend_goal", "id": G1, "brief": { "intent": "Tables" } }));
    let (planner, producer) = (board.start(Step::Plan), board.start(Step::Produce).mission_actor());
    board.ok(&planner.mission_actor(), json!({ "kind": "release", "id": G1, "how": "question", "reason": "Borders?" }));
    board.end(&planner, json!({ "kind": "finished" }));

    board.person(json!({ "kind": "retry", "id": G1, "reason": "None." }));
    assert!(board.refused(&producer, completion()).message.ends_with("Borders?\nThe answer is: None."));
    board.person(json!({ "kind": "amend", "id": T1, "reason": "Mind the width." }));
    assert!(board.refused(&producer, completion()).message.contains("Mind the width."));
    board.ok(&producer, completion());
}

#[test]
fn answers_messages_and_amendments_come_in_one_order() {
    let mut board = Board::approved(json!([task("a", &["a.rs"])]));
    let ada = board.agent("ada");
    board.claim(&ada, T1).unwrap();
    board.ok(&ada, json!({ "kind": "release", "id": T1, "how": "question", "reason": "Which store?" }));
    assert!(board.tell(T1, "Thinking.").starts_with("TDM-1 waits for you"));
    for command in [
        json!({ "kind": "retry", "id": T1, "reason": "SQLite" }),
        json!({ "kind": "tell", "id": G1, "text": "Perhaps not." }),
        json!({ "kind": "amend", "id": T1, "body": "Use plain files." }),
    ] {
        board.now = board.now.plus_seconds(1);
        board.person(command);
    }
    let said = board.canvas.task_for_agent(&board.canvas.tasks[&T1]).said;
    let read: Vec<_> = said.iter().map(|it| (it.kind, it.question.as_deref(), &*it.text)).collect();
    let expected = [
        (RemarkKind::Message, None, "Thinking."),
        (RemarkKind::Answer, Some("Which store?"), "SQLite"),
        (RemarkKind::Message, None, "Perhaps not."),
        (RemarkKind::Amendment, None, ""),
    ];
    assert_eq!(read, expected);
}

#[test]
fn a_message_that_nobody_will_read_is_kept_and_says_so() {
    let mut board = Board::approved(json!([task("a", &["a.rs"]), task("b", &["b.rs"])]));
    let ada = board.agent("ada");
    board.finish(&ada, T1);
    assert_eq!(board.tell(T1, "Hello?"), "TDM-1 is done, so no agent will read it unless you send TDM-1 back.");
    assert!(board.tell(T2, "Hello?").starts_with("No worker runs G-1"));
    board.person(json!({ "kind": "cancel", "id": T2 }));
    assert!(board.tell(T2, "Hello?").starts_with("TDM-2 is cancelled"));
    assert!(board.tell(G1, "Hello?").contains("no agent will read it"));

    board.person(json!({ "kind": "send_back", "id": T1, "reason": "Again" }));
    board.person(json!({ "kind": "undo", "ids": [T1] }));
    assert_eq!(board.state(T1), StateName::Done);
    board.person(json!({ "kind": "close", "id": G1 }));
    assert!(board.tell(T1, "Hello?").starts_with("G-1 is closed"));
    assert_eq!(board.canvas.messages_for(T1.into()).len(), 3);
}

//! Schedules on a calendar that the test sets. Berlin's clocks go forward on 30 March 2031, and back on 26 October.

use serde_json::{Value, json};
use shared::{GoalId, Timestamp};
use tandem_server::engine::StoppedClock;

use crate::harness::{Answer, Site, text};

fn instant(text: &str) -> Timestamp {
    Timestamp(text.parse::<jiff::Timestamp>().unwrap().as_millisecond())
}

async fn add(site: &Site, cron: &str, zone: &str) -> Answer {
    let brief = json!({ "intent": "Update the dependencies" });
    site.owner().command(json!({ "kind": "add_schedule", "cron": cron, "zone": zone, "brief": brief })).await
}

async fn scheduled_at(date: &str, cron: &str) -> (Site, StoppedClock) {
    let (site, clock) = Site::start_with_stopped_clock().await;
    site.commit("Start", &[("a.txt", "a")]);
    clock.calendar().set(instant(date));
    add(&site, cron, "Europe/Berlin").await.unwrap();
    (site, clock)
}

fn times(timing: &Value) -> Vec<String> {
    timing["next"].as_array().unwrap().iter().map(|due| text(&due["local"])).collect()
}

async fn next_runs(site: &Site) -> Vec<String> {
    times(&site.owner().get("schedules").await.unwrap()[0])
}

/// Waits for that run, closes it, and says when it started.
async fn close_run(site: &Site, number: u32) -> Timestamp {
    site.until(|state| state.goals.contains_key(&GoalId(number))).await;
    site.owner().command(json!({ "kind": "close", "id": GoalId(number) })).await.unwrap();
    site.canvas().state().goals[&GoalId(number)].created_at
}

#[tokio::test]
async fn a_time_that_the_clocks_skip_runs_once_as_they_go_forward() {
    let (site, clock) = scheduled_at("2031-03-28T12:00+01:00", "30 2 * * *").await;
    let expected = ["Sat 29 Mar 2031, 02:30 CET", "Sun 30 Mar 2031, 03:00 CEST", "Mon 31 Mar 2031, 02:30 CEST"];
    assert_eq!(next_runs(&site).await, expected);
    for (number, due) in (1..).zip(["2031-03-29T02:30+01:00", "2031-03-30T03:00+02:00", "2031-03-31T02:30+02:00"]) {
        clock.calendar().set(instant(due).plus_seconds(-1));
        assert_eq!(next_runs(&site).await[0], expected[number as usize - 1]);
        clock.calendar().set(instant(due));
        assert_eq!(close_run(&site, number).await, instant(due));
    }
}

#[tokio::test]
async fn a_time_that_the_clocks_repeat_runs_once_as_they_go_back() {
    let (site, clock) = scheduled_at("2031-10-25T12:00+02:00", "30 2,14 * * 0").await;
    clock.calendar().set(instant("2031-10-26T02:30+02:00"));
    close_run(&site, 1).await;
    assert_eq!(next_runs(&site).await[0], "Sun 26 Oct 2031, 14:30 CET");
    clock.calendar().set(instant("2031-10-26T02:30+01:00"));
    assert_eq!(next_runs(&site).await[0], "Sun 26 Oct 2031, 14:30 CET");
    clock.calendar().set(instant("2031-10-26T14:30+01:00"));
    assert_eq!(close_run(&site, 2).await, instant("2031-10-26T14:30+01:00"));
}

#[tokio::test]
async fn the_runs_that_were_missed_while_the_server_was_away_become_one() {
    let (mut site, clock) = scheduled_at("2031-01-01T12:00+01:00", "@daily").await;
    site.stop().await;
    clock.calendar().set(instant("2031-01-20T09:00+01:00"));
    site.serve().await;
    close_run(&site, 1).await;
    site.restart().await;
    clock.calendar().set(instant("2031-01-21T00:00+01:00"));
    assert_eq!(close_run(&site, 2).await, instant("2031-01-21T00:00+01:00"));
    assert_eq!(site.canvas().state().goals.len(), 2);
}

#[tokio::test]
async fn a_schedule_that_would_never_run_is_refused_with_the_cause() {
    let (site, _clock) = scheduled_at("2031-01-01T12:00+01:00", " 0  6 * * MON ").await;
    for (cron, zone, cause) in [
        ("every monday", "UTC", "Write minute, hour, day, month and weekday"),
        ("0 0 6 * * 1", "UTC", "is not a cron expression"),
        ("61 6 * * *", "UTC", "is not a cron expression"),
        ("0 6 30 2 *", "UTC", "is never due"),
        ("0 6 * * 1", "Berlin", "no time zone \"Berlin\""),
        ("0 6 * * MON", "Europe/Berlin", "S-1 does that already"),
    ] {
        let refusal = add(&site, cron, zone).await.unwrap_err();
        assert!(refusal.message.contains(cause), "{cron}: {refusal:?}");
    }
    let preview = site.owner().get("schedules/preview?cron=0+6+*+*+1&zone=Asia/Tokyo").await.unwrap();
    assert_eq!(times(&preview)[0], "Mon 6 Jan 2031, 06:00 JST");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redaction_stops_a_schedule_and_reaches_the_runs_that_start_meanwhile() {
    const SECRET: &str = "hunter2xyzzy0042";
    let site = Site::start().await;
    let (owner, brief) = (site.owner(), json!({ "intent": format!("Deploy with {SECRET}") }));
    owner.command(json!({ "kind": "add_schedule", "cron": "@yearly", "zone": "UTC", "brief": brief })).await.unwrap();
    let runs = async {
        loop {
            match owner.command(json!({ "kind": "steer_schedule", "id": "S-1", "action": "run" })).await {
                Ok(_) => {
                    let goal = site.canvas().state().schedules[&shared::ScheduleId(1)].last.unwrap().goal;
                    owner.command(json!({ "kind": "close", "id": goal })).await.unwrap();
                }
                Err(refusal) => break refusal,
            }
        }
    };
    let (report, refusal) = tokio::join!(owner.post("redactions", json!({ "secret": SECRET })), runs);
    report.unwrap();
    assert!(refusal.message.contains("was redacted"), "{refusal}");
    assert_eq!(site.files_with(SECRET), [""; 0]);
    assert_eq!(next_runs(&site).await, [""; 0]);
}

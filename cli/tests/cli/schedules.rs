//! `tandem schedule`.

use serde_json::json;

use crate::site::Site;

#[test]
fn a_schedule_is_in_this_computers_zone_and_gives_each_run_its_flags() {
    let site = Site::new().with("TZ", "America/New_York").serve();
    site.commit("Start", &[("a.txt", "a")]);
    let add = ["schedule", "add", "0 6 1 1 *", "Update the dependencies", "--budget", "5", "--review", "none"];
    assert!(site.run(&add).refusal().contains("person"));
    assert!(site.as_owner(&[&add[..], &["--base", "gone"]].concat()).refusal().contains("gone"));
    let added = site.as_owner(&add);
    assert!(added.stderr.contains("No worker is connected"), "{}", added.stderr);
    let added = added.ok();
    assert!(added.contains("06:00 EST") && added.contains("$5.00 a run"), "{added}");

    assert_eq!(site.owner(&["schedule", "run", "S-1"])["last"]["goal"], "G-1");
    let policy = &site.owner(&["show", "G-1"])["policy"];
    assert_eq!((&policy["budget_cents"], &policy["review"]), (&json!(500), &json!(false)));
    assert!(site.as_owner(&["schedule", "run", "S-1"]).refusal().contains("still open"));
    assert_eq!(site.owner(&["schedule", "pause", "S-1"])["next"], json!([]));
    site.owner(&["schedule", "remove", "S-1"]);
    assert!(site.run(&["schedule", "list"]).ok().starts_with("There are no schedules."));
}

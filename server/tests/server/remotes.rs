//! A canvas that is bound to a git remote alone. The site's repository plays the remote.

use local::HomeToken;
use reqwest::Method;
use serde_json::json;
use shared::api::Terms;
use shared::{Code, DeliveryRoute, GoalId, Rights, TaskId};

use crate::browser::Browser;
use crate::harness::{Answer, Site, outcome, task};

async fn bind(site: &Site, remote: &str) -> Answer {
    outcome(site.owner().request(Method::PUT, "repository").json(&json!({ "remote": remote }))).await
}

#[tokio::test]
async fn only_the_owner_binds_a_remote_and_only_one_that_answers() {
    let site = Site::start().await;
    let path = site.repository.to_str().unwrap();
    let refusal = bind(&site, &format!("{path}/missing.git")).await.unwrap_err();
    assert!(refusal.message.contains("The host cannot fetch"), "{refusal}");
    assert!(site.canvas().state().repository.is_some());

    let terms = site.app().credentials.get(HomeToken::Owner.id()).unwrap().credential.terms.clone();
    let member = site.issue(Terms { rights: Rights::Member, name: "Bo".into(), ..terms }).await;
    let agent = site.home_client(HomeToken::Agent);
    for (client, field) in [(&agent, "remote"), (&member, "remote"), (&member, "repository")] {
        assert_eq!(client.post("/canvases", json!({ field: path })).await.unwrap_err().error, Code::Forbidden);
    }

    let bound = bind(&site, path).await.unwrap();
    assert_eq!((&bound["remote"], &bound["repository"]), (&json!(path), &json!(null)));
    assert_eq!(site.canvas().state().settings.delivery, DeliveryRoute::Push);
    assert_eq!(
        site.owner().post("/canvases", json!({ "remote": format!("{path}/") })).await.unwrap()["code"],
        site.code
    );
}

#[tokio::test]
async fn a_spec_that_changed_on_the_remote_is_flagged_when_a_board_is_opened() {
    let site = Site::start().await;
    bind(&site, site.repository.to_str().unwrap()).await.unwrap();
    site.owner().post("git/fetch", json!({})).await.unwrap();
    site.commit("Specify", &[("docs/login.md", "Passwords have 8 letters.\n")]);
    site.approved([task("Page")]).await;
    let owner = site.owner();
    let cite = |path| owner.command(json!({ "kind": "amend_goal", "id": "G-1", "policy": { "specs": [path] } }));
    assert!(cite("docs").await.unwrap_err().message.contains("not one file"));
    cite("docs/login.md").await.unwrap();
    site.until(|state| !state.goals[&GoalId(1)].specs.is_empty()).await;

    site.commit("Respecify", &[("docs/login.md", "Passkeys only.\n")]);
    let _board = Browser::connect(&owner).await;
    site.until(|state| !state.tasks[&TaskId(1)].flags.is_empty()).await;
    let detail = site.canvas().state().tasks[&TaskId(1)].flags[0].detail.to_string();
    assert!(detail.contains("-Passwords have 8 letters.\n+Passkeys only."), "{detail}");
}

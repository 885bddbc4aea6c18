//! Invites, and the credentials that come of them.

use reqwest::Method;
use serde_json::{Value, json};
use shared::{Code, Rights};

use crate::harness::{Answer, Client, Site, also_on_postgres, eventually, outcome, task, text};

also_on_postgres!(
    an_invite_works_once_and_says_why_it_no_longer_does,
    withdrawing_ends_this_canvass_unused_invites_and_nothing_else,
    unused_invites_are_listed_and_withdrawn_one_by_one_and_whoever_shows_one_learns_its_fate,
    revoking_a_teammate_ends_all_that_is_theirs_at_once,
);

pub async fn invite(site: &Site, terms: Value) -> String {
    let link = text(&site.owner().post("invites", terms).await.unwrap()["link"]);
    link.strip_prefix(&format!("{}/join#invite=", site.url())).unwrap().to_owned()
}

pub async fn join(site: &Site, code: &str, name: &str) -> Answer {
    site.client("").post("/join", json!({ "code": code, "name": name, "computer": "laptop" })).await
}

/// A member's own, agent's and worker's clients.
pub async fn member(site: &Site, name: &str) -> [Client; 3] {
    let joined = join(site, &invite(site, json!({})).await, name).await.unwrap();
    ["person", "agent", "worker"].map(|whose| site.client(&text(&joined[whose]["token"])))
}

pub async fn revoke(by: &Client, whose: &Client) -> Answer {
    let id = text(&whose.get("/whoami").await.unwrap()["id"]);
    outcome(by.request(Method::DELETE, &format!("tokens/{id}"))).await
}

#[tokio::test]
async fn an_invite_works_once_and_says_why_it_no_longer_does() {
    let site = Site::start().await;
    let code = invite(&site, json!({})).await;
    let read = site.client("").post("/invitation", json!({ "code": code })).await.unwrap();
    assert_eq!((&read["project"], &read["rights"]), (&json!("my repo"), &json!("member")));
    assert_eq!(join(&site, &code, " ").await.unwrap_err().error, Code::Invalid);

    let racing = futures::future::join_all((0..4).map(|_| join(&site, &code, "Ada"))).await;
    let (won, lost): (Vec<_>, Vec<_>) = racing.into_iter().partition(Result::is_ok);
    assert_eq!(won.len(), 1);
    assert!(lost.into_iter().all(|outcome| outcome.unwrap_err().message.contains("already used")));

    let brief = invite(&site, json!({ "seconds": 1 })).await;
    let expiry = local::now().plus_seconds(1);
    eventually(|| local::now() > expiry).await;
    assert!(join(&site, &brief, "Bo").await.unwrap_err().message.contains("has expired"));
}

#[tokio::test]
async fn withdrawing_ends_this_canvass_unused_invites_and_nothing_else() {
    let site = Site::start().await;
    let ([ada, ..], unused) = (member(&site, "Ada").await, invite(&site, json!({})).await);
    let sign_in = ada.post("/sign-in-links", json!({})).await.unwrap();
    let other = text(&site.owner().post("/canvases", json!({ "name": "Other" })).await.unwrap()["code"]);
    let elsewhere = site.owner().post(&format!("/canvases/{other}/invites"), json!({})).await.unwrap();

    assert_eq!(outcome(site.owner().request(Method::DELETE, "invites")).await.unwrap(), json!({ "withdrawn": 1 }));
    assert!(join(&site, &unused, "Bo").await.unwrap_err().message.contains("withdrawn"));
    site.client("").post("/sign-in", json!({ "code": sign_in["code"] })).await.unwrap();
    join(&site, text(&elsewhere["link"]).rsplit('=').next().unwrap(), "Cy").await.unwrap();
}

#[tokio::test]
async fn unused_invites_are_listed_and_withdrawn_one_by_one_and_whoever_shows_one_learns_its_fate() {
    let site = Site::start().await;
    let owner = site.owner();
    let for_bo = invite(&site, json!({ "name": "Bo", "rights": "viewer", "seconds": 600 })).await;
    let open = invite(&site, json!({})).await;
    let fate = async |code: &str| owner.post("/codes/wait", json!({ "code": code })).await.unwrap();
    let listed = owner.get("invites").await.unwrap();
    assert_eq!(
        [&listed[0]["name"], &listed[0]["rights"], &listed[1]["name"]],
        [&json!("Bo"), &json!("viewer"), &Value::Null]
    );

    let withdraw =
        async || outcome(owner.request(Method::DELETE, &format!("invites/{}", text(&listed[0]["id"])))).await;
    assert_eq!(tokio::join!(fate(&for_bo), withdraw()).0, "withdrawn");
    assert_eq!(withdraw().await.unwrap_err().error, Code::NotFound);
    assert_eq!(owner.get("invites").await.unwrap(), json!([listed[1]]));

    assert_eq!(tokio::join!(fate(&open), join(&site, &open, "Ada")).0, "used");
    assert_eq!(owner.get("invites").await.unwrap(), json!([]));
}

#[tokio::test]
async fn a_members_decisions_name_them_and_their_programs_cannot_decide() {
    let site = Site::start().await;
    let [ada, agent, worker] = member(&site, "Ada").await;
    let agent = agent.connect(json!({ "name": "claude" })).await;
    agent.call("plan_propose", json!({ "goal": "Login", "tasks": [task("Table")] })).await.unwrap();
    let approve = json!({ "kind": "approve", "tasks": [{ "id": "G-1" }] });
    for program in [&agent, &worker] {
        assert_eq!(program.command(approve.clone()).await.unwrap_err().error, Code::Forbidden);
        assert_eq!(program.post("tokens", json!({ "rights": "agent" })).await.unwrap_err().error, Code::Forbidden);
    }
    ada.command(approve).await.unwrap();
    assert_eq!(agent.call("task_get", json!({ "id": 1 })).await.unwrap()["approved_by"], "Ada");

    let [twin, ..] = member(&site, "ada").await;
    assert_eq!(twin.get("/whoami").await.unwrap()["name"], "ada (2)");
    let [impostor, ..] = member(&site, &site.app().config.name).await;
    assert_ne!(impostor.get("/whoami").await.unwrap()["name"], site.app().config.name);

    let viewer = join(&site, &invite(&site, json!({ "rights": "viewer", "name": "Vi" })).await, "Other").await.unwrap();
    assert_eq!(json!([viewer["person"]["name"], viewer["agent"], viewer["worker"]]), json!(["Vi", null, null]));
}

#[tokio::test]
async fn no_two_people_get_names_that_read_alike_by_any_road() {
    let site = Site::start().await;
    let name = async |client: &Client| text(&client.get("/whoami").await.unwrap()["name"]);
    let racing = futures::future::join_all((0..3).map(|_| member(&site, "Ada Li"))).await;
    let mut names = futures::future::join_all(racing.iter().map(|[person, ..]| name(person))).await;
    names.sort();
    assert_eq!(names, ["Ada Li", "Ada Li (2)", "Ada Li (3)"]);

    member(&site, "Bo Ill").await;
    for (wanted, number) in ["BO  ILL", "B\u{43e} Ill", "Bo\u{200b} Ill", "Bo lll"].into_iter().zip(2..) {
        assert_eq!(name(&member(&site, wanted).await[0]).await, format!("{wanted} ({number})"));
    }
    assert_eq!(name(&member(&site, "Tandem").await[0]).await, "Tandem (2)");

    let [cy, ..] = member(&site, "Cy").await;
    let named = async || join(&site, &invite(&site, json!({ "name": "Cy" })).await, "").await.unwrap()["person"].take();
    assert_eq!(named().await["name"], "Cy (2)");
    for (rights, numbered) in [("member", "Cy (3)"), ("reviewer", "Cy (4)")] {
        let token = site.owner().post("tokens", json!({ "rights": rights, "name": "Cy" })).await.unwrap();
        assert_eq!(token["name"], numbered);
    }
    revoke(&site.owner(), &cy).await.unwrap();
    assert_eq!(name(&member(&site, "Cy").await[0]).await, "Cy (5)", "a newcomer cannot take on Cy's past");
    assert_eq!(named().await["name"], "Cy", "an owner can bring Cy back");
}

#[tokio::test]
async fn the_record_says_who_let_a_person_in() {
    let site = Site::start().await;
    let olu = site.credential(Rights::Owner, "Olu").await;
    let link = text(&olu.post("invites", json!({})).await.unwrap()["link"]);
    let joined = site.client("").post("/sign-in", json!({ "code": link.rsplit('=').next(), "name": "Ada" })).await;
    let browser = crate::access::sign_in(&site, &site.client(&text(&joined.unwrap()["token"]))).await;
    browser.post("/sign-out", json!({})).await.unwrap();

    let lines = olu.get("lines?kind=access_changed").await.unwrap();
    let said = |line: &Value| format!("{} {}", text(&line["actor"]["name"]), text(&line["sentence"]));
    let lines: Vec<_> = lines["events"].as_array().unwrap().iter().skip(1).map(said).collect();
    assert_eq!(lines, ["Olu gave Ada member access", "Ada signed in as member", "Ada signed out"]);
}

#[tokio::test]
async fn revoking_a_teammate_ends_all_that_is_theirs_at_once() {
    let mut site = Site::start().await;
    site.approved([task("Table")]).await;
    let ([ada, agent, worker], [bo, ..]) = (member(&site, "Ada").await, member(&site, "Bo").await);
    let runner =
        site.client(&text(&ada.post("tokens", json!({ "rights": "agent", "name": "ci" })).await.unwrap()["token"]));
    agent.connect(json!({})).await.call("task_claim", json!({ "id": 1 })).await.unwrap();
    assert_eq!(ada.post("tokens", json!({ "rights": "member" })).await.unwrap_err().error, Code::Forbidden);
    assert_eq!(revoke(&bo, &worker).await.unwrap_err().error, Code::Forbidden);

    revoke(&site.owner(), &ada).await.unwrap();
    assert!(site.canvas().state().leases.is_empty());
    site.restart().await;
    for client in [ada, agent, worker, runner] {
        assert!(client.at(&site).get("tasks").await.unwrap_err().message.contains("revoked"));
    }
    let team = bo.at(&site).get("team").await.unwrap();
    let names: Vec<String> = team["credentials"].as_array().unwrap().iter().map(|it| text(&it["name"])).collect();
    assert_eq!((names.len(), names.contains(&"Ada".to_owned())), (3, false));
}

#[tokio::test]
async fn an_owner_of_one_canvas_cannot_revoke_another_canvass_tokens() {
    let site = Site::start().await;
    let other = text(&site.owner().post("/canvases", json!({ "name": "Other" })).await.unwrap()["code"]);
    let issued = site.owner().post(&format!("/canvases/{other}/tokens"), json!({ "rights": "agent" })).await.unwrap();
    let owner = site.credential(Rights::Owner, "Olu").await;
    assert_eq!(revoke(&owner, &site.client(&text(&issued["token"]))).await.unwrap_err().error, Code::NotFound);
}

//! Ending access ends all that came of it, and signing out ends no more than one device.

use local::HomeToken;
use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use shared::{Code, Rights};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::access::sign_in;
use crate::harness::{Client, Site, also_on_postgres, outcome, task, text};
use crate::invites::{invite, join, member, revoke};

also_on_postgres!(
    signing_out_ends_one_device_and_its_person_can_still_be_revoked_whole,
    an_unused_invite_ends_with_its_maker,
);

async fn works(client: &Client) -> bool {
    client.get("/whoami").await.inspect_err(|refusal| assert_eq!(refusal.error, Code::Unauthorized)).is_ok()
}

async fn id(client: &Client) -> String {
    text(&client.get("/whoami").await.unwrap()["id"])
}

async fn token_of(site: &Site, maker: &Client) -> Client {
    site.client(&text(&maker.post("tokens", json!({ "rights": "agent", "name": "ci" })).await.unwrap()["token"]))
}

async fn invite_of(maker: &Client) -> String {
    text(&maker.post("invites", json!({})).await.unwrap()["link"]).rsplit('=').next().unwrap().to_owned()
}

async fn in_browser(site: &Site, terms: Value) -> Client {
    let joined = json!({ "code": invite(site, terms).await, "name": "Ada", "device": "Firefox" });
    site.client(&text(&site.client("").post("/sign-in", joined).await.unwrap()["token"]))
}

#[tokio::test]
async fn signing_out_ends_one_device_and_its_person_can_still_be_revoked_whole() {
    let mut site = Site::start().await;
    let browser = in_browser(&site, json!({ "rights": "owner" })).await;
    let (first, phone, runner) = (id(&browser).await, sign_in(&site, &browser).await, token_of(&site, &browser).await);
    let (spare, invited) = (token_of(&site, &browser).await, invite_of(&browser).await);
    browser.post("/channels", json!({ "kind": "webhook", "url": "https://hooks.example.test/ada" })).await.unwrap();

    browser.post("/sign-out", json!({})).await.unwrap();
    site.restart().await;
    let [browser, phone, runner, spare] = [browser, phone, runner, spare].map(|client| client.at(&site));
    assert_eq!([works(&browser).await, works(&phone).await, works(&runner).await], [false, true, true]);
    for list in ["/devices", "/channels"] {
        assert_eq!(phone.get(list).await.unwrap().as_array().unwrap().len(), 1, "{list}");
    }
    revoke(&phone, &spare).await.unwrap();
    site.client("").post("/invitation", json!({ "code": invited })).await.unwrap();

    outcome(site.owner().request(Method::DELETE, &format!("tokens/{first}"))).await.unwrap();
    assert_eq!([works(&phone).await, works(&runner).await], [false, false]);
    assert_eq!(site.app().credentials.list(), []);
}

#[tokio::test]
async fn a_joined_computer_signs_out_with_its_agent_and_its_worker() {
    let site = Site::start().await;
    let [ada, agent, worker] = member(&site, "Ada").await;
    let (phone, runner) = (sign_in(&site, &ada).await, token_of(&site, &ada).await);
    ada.post("/sign-out", json!({})).await.unwrap();
    assert_eq!([works(&agent).await, works(&worker).await, works(&phone).await], [false, false, true]);
    revoke(&phone, &runner).await.unwrap();
}

#[tokio::test]
async fn a_phone_revokes_the_lost_browser_that_paired_it_and_stays_signed_in() {
    let site = Site::start().await;
    let lost = in_browser(&site, json!({ "rights": "owner" })).await;
    let (phone, other, runner) =
        (sign_in(&site, &lost).await, sign_in(&site, &lost).await, token_of(&site, &lost).await);
    let invited = invite_of(&lost).await;
    outcome(phone.request(Method::DELETE, &format!("/devices/{}", id(&lost).await))).await.unwrap();
    assert_eq!(
        futures::future::join_all([&lost, &other, &runner, &phone].map(works)).await,
        [false, false, false, true]
    );
    assert_eq!(join(&site, &invited, "Bo").await.unwrap_err().error, Code::Unauthorized);
}

#[tokio::test]
async fn an_unused_invite_ends_with_its_maker() {
    let site = Site::start().await;
    let (olu, leaver) = (site.credential(Rights::Owner, "Olu").await, site.credential(Rights::Owner, "Lee").await);
    let ended = [invite_of(&olu).await, invite_of(&sign_in(&site, &olu).await).await, invite_of(&leaver).await];
    let hosts = invite(&site, json!({})).await;
    // As 0.1.0 stored it.
    let terms = shared::api::Terms { canvas: Some(site.code.clone()), ..shared::api::Terms::new(Rights::Owner, "") };
    let unsigned = tandem_server::grants::codes::link(site.app(), "", terms, 600).await.unwrap().code;
    site.client("").post("/invitation", json!({ "code": unsigned })).await.unwrap();

    revoke(&site.owner(), &olu).await.unwrap();
    leaver.post("/sign-out", json!({})).await.unwrap();
    for code in ended.iter().chain([&unsigned]) {
        assert_eq!(join(&site, code, "Bo").await.unwrap_err().error, Code::Unauthorized);
    }
    join(&site, &hosts, "Bo").await.unwrap();
}

#[tokio::test]
async fn replacing_a_token_file_ends_what_came_of_it_and_no_teammate() {
    for replacement in [None, Some("tdm_chosen-by-hand")] {
        let mut site = Site::start().await;
        let (goal, _) = site.approved([task("Table")]).await;
        let (mission, _) = site.mission(&goal).await;
        let (browser, [ada, ..]) = (sign_in(&site, &site.owner()).await, member(&site, "Ada").await);
        let phone = sign_in(&site, &browser).await;
        let link = text(&site.owner().post("/sign-in-links", json!({})).await.unwrap()["code"]);
        let codes = [invite_of(&site.owner()).await, invite_of(&browser).await, link];
        let replace = async |site: &mut Site, which| {
            site.stop().await;
            std::fs::remove_file(site.home.token_file(which)).unwrap();
            if let Some(token) = replacement {
                std::fs::write(site.home.token_file(which), format!("{token}-{}", which.id())).unwrap();
            }
            site.serve().await;
        };

        replace(&mut site, HomeToken::Worker).await;
        assert_eq!([works(&mission.at(&site)).await, works(&phone.at(&site)).await], [false, true]);
        replace(&mut site, HomeToken::Owner).await;
        let clients = [browser, phone, ada].map(|client| client.at(&site));
        assert_eq!(futures::future::join_all(clients.iter().map(works)).await, [false, false, true]);
        for code in codes {
            let late = site.client("").post("/sign-in", json!({ "code": code })).await;
            assert_eq!(late.unwrap_err().error, Code::Unauthorized);
        }
    }
}

/// More than the sockets between server and test can hold.
fn large_file() -> Vec<u8> {
    let mut bytes = vec![0; 24 << 20];
    getrandom::fill(&mut bytes).unwrap();
    bytes
}

#[tokio::test]
async fn a_download_ends_with_its_credential() {
    let site = Site::start().await;
    let (bytes, oid) = (large_file(), "ab".repeat(32));
    let store = site.repository.join(".git/lfs/objects/ab/ab");
    std::fs::create_dir_all(&store).unwrap();
    std::fs::write(store.join(&oid), &bytes).unwrap();
    std::fs::write(site.repository.join("large"), &bytes).unwrap();
    site.git(&["config", "core.compression", "0"]);
    let head = site.commit("Add a large file", &[]);
    let git = format!("/git/{}", site.code);
    site.owner().raw(Method::GET, &format!("{git}/info/refs?service=git-upload-pack")).send().await.unwrap();

    for (method, path, body) in [
        (Method::POST, format!("{git}/git-upload-pack"), format!("0032want {head}\n00000009done\n")),
        (Method::GET, format!("{git}/info/lfs/files/{oid}"), String::new()),
    ] {
        let reader = site.credential(Rights::Viewer, "Vi").await;
        let fetch = || reader.raw(method.clone(), &path).body(body.clone()).send();
        assert!(fetch().await.unwrap().bytes().await.unwrap().len() >= bytes.len(), "{path}");
        let begun = fetch().await.unwrap().error_for_status().unwrap();
        revoke(&site.owner(), &reader).await.unwrap();
        assert!(begun.bytes().await.is_err_and(|error| !error.is_timeout()), "{path}");
    }
}

#[tokio::test]
async fn an_upload_that_has_begun_is_refused_when_its_credential_ends() {
    let site = Site::start().await;
    site.approved([task("Table")]).await;
    let (git, oid) = (format!("/git/{}", site.code), hex::encode(Sha256::digest(b"file")));
    for request in [
        format!("PUT {git}/info/lfs/files/{oid}"),
        format!("POST {git}/git-receive-pack"),
        format!("POST /api/v1/canvases/{}/commands", site.code),
    ] {
        let ada = site.credential(Rights::Member, "Ada").await;
        ada.connect(json!({})).await.call("task_claim", json!({ "id": 1 })).await.unwrap();
        let host = site.url().replace("http://", "");
        let mut wire = BufReader::new(TcpStream::connect(&host).await.unwrap());
        let headers = format!("host: {host}\r\nauthorization: Bearer {}\r\nexpect: 100-continue", ada.token);
        wire.write_all(format!("{request} HTTP/1.1\r\n{headers}\r\ncontent-length: 4\r\n\r\n").as_bytes())
            .await
            .unwrap();
        let mut lines = wire.lines();
        // The request was admitted, and its handler waits for the body.
        assert_eq!(lines.next_line().await.unwrap().unwrap(), "HTTP/1.1 100 Continue", "{request}");
        lines.next_line().await.unwrap();
        revoke(&site.owner(), &ada).await.unwrap();
        assert_eq!(lines.next_line().await.unwrap().unwrap(), "HTTP/1.1 401 Unauthorized", "{request}");
    }
}

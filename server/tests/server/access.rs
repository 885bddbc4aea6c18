//! Host, Origin, tokens and single-use codes.

use local::HomeToken;
use reqwest::{Method, StatusCode};
use serde_json::json;
use shared::api::Terms;
use shared::{Actor, Code, Rights};
use tandem_server::grants::{self, codes};
use tandem_server::{ServeOptions, Server, StartError};

use crate::harness::{Client, PATIENCE, Site, outcome, task, text};

async fn status(client: &Client, header: &str, value: &str) -> StatusCode {
    client.request(Method::GET, "/whoami").header(header, value).send().await.unwrap().status()
}

pub async fn sign_in(site: &Site, by: &Client) -> Client {
    let link = by.post("/sign-in-links", json!({})).await.unwrap();
    site.client(&text(&site.client("").post("/sign-in", json!({ "code": link["code"] })).await.unwrap()["token"]))
}

#[tokio::test]
async fn only_this_servers_own_names_are_answered() {
    let public_url = Some("https://tandem.example.test".to_owned());
    let site = Site::start_with(ServeOptions { public_url, ..ServeOptions::default() }).await;
    let (owner, port) = (site.owner(), site.app().addresses.port());
    for host in [format!("localhost:{port}"), format!("[::1]:{port}"), "tandem.example.test".to_owned()] {
        assert_eq!(status(&owner, "host", &host).await, 200, "{host}");
    }
    for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test", "other.test@localhost", "192.0.2.1"] {
        assert_eq!(status(&owner, "host", host).await, 403, "{host}");
    }
    for origin in [site.url(), format!("http://localhost:{port}"), "https://tandem.example.test".to_owned()] {
        assert_eq!(status(&owner, "origin", &origin).await, 200, "{origin}");
    }
    for origin in ["null", "http://localhost", "http://127.0.0.1:1", "http://tandem.example.test", "https://other.test"]
    {
        assert_eq!(status(&owner, "origin", origin).await, 403, "{origin}");
    }
    for (host, server) in [
        (format!("127.0.0.1:{port}"), site.url()),
        ("tandem.example.test".into(), "https://tandem.example.test".into()),
    ] {
        let link = outcome(owner.request(Method::POST, "/sign-in-links").header("host", host).json(&json!({}))).await;
        assert!(text(&link.unwrap()["url"]).starts_with(&server), "a link leads to {server}");
    }
    let downgraded = owner.request(Method::GET, "/whoami").header("host", "tandem.example.test");
    let refusal = outcome(downgraded.header("origin", "http://tandem.example.test")).await.unwrap_err();
    assert!(refusal.message.contains("--public-url"), "{refusal}");
}

#[tokio::test]
async fn the_page_loads_signed_out_and_grants_nothing() {
    let site = Site::start().await;
    let (stranger, token) = (site.client(""), site.owner().token);
    for path in ["/", "/c/ANYTHING/tasks/TDM-7"] {
        let page = stranger.raw(Method::GET, path).header("accept", "text/html").send().await.unwrap();
        let headers = page.headers().clone();
        assert_eq!(page.status(), 200);
        assert!(headers["content-security-policy"].to_str().unwrap().contains("frame-ancestors 'none'"));
        assert!(!headers.contains_key("set-cookie") && !headers.contains_key("access-control-allow-origin"));
        assert!(!page.text().await.unwrap().contains("tdm_"));
    }
    let style = stranger.raw(Method::GET, "/app.css").send().await.unwrap();
    let again = stranger.raw(Method::GET, "/app.css").header("if-none-match", &style.headers()["etag"]);
    assert_eq!(again.send().await.unwrap().status(), 304);

    for path in ["/mcp", "/api/v1/nothing", "/tandem.db", &format!("/api/v1/whoami?token={token}")] {
        let request = stranger.raw(Method::GET, path).header("cookie", format!("token={token}"));
        assert_eq!(request.send().await.unwrap().status(), 401, "{path}");
    }
}

#[tokio::test]
async fn a_token_arrives_as_bearer_basic_or_subprotocol() {
    let site = Site::start().await;
    let (stranger, token) = (site.client(""), site.owner().token);
    let whoami = || stranger.request(Method::GET, "/whoami");
    let protocol = whoami().header("sec-websocket-protocol", format!("tandem, bearer.{token}"));
    for request in [whoami().bearer_auth(&token), whoami().basic_auth("git", Some(&token)), protocol] {
        assert_eq!(outcome(request).await.unwrap()["rights"], "owner");
    }
    let git = whoami().header("user-agent", "git/2.47.3").send().await.unwrap();
    assert_eq!(git.headers()["www-authenticate"], "Basic realm=\"Tandem\"");
}

#[tokio::test]
async fn a_code_works_once_and_says_why_it_does_not() {
    let site = Site::start().await;
    let link = site.owner().post("/sign-in-links", json!({})).await.unwrap();
    assert_eq!(link["url"], format!("{}/#code={}", site.url(), text(&link["code"])));
    let stranger = site.client("");
    let tries =
        futures::future::join_all((0..8).map(|_| stranger.post("/sign-in", json!({ "code": link["code"] })))).await;
    let (won, lost): (Vec<_>, Vec<_>) = tries.into_iter().partition(Result::is_ok);
    assert_eq!(won.len(), 1);
    assert!(lost.into_iter().all(|lost| lost.unwrap_err().message.contains("already used")));

    let old = codes::link(site.app(), "", Terms::new(Rights::Member, "bo"), -1).await.unwrap();
    assert!(stranger.post("/sign-in", json!({ "code": old.code })).await.unwrap_err().message.contains("has expired"));
}

#[tokio::test]
async fn revoking_a_person_ends_their_browsers_and_their_waits_for_good() {
    let mut site = Site::start().await;
    let member = site.credential(Rights::Member, "bo").await;
    let browser = sign_in(&site, &member).await;
    let id = text(&member.get("/whoami").await.unwrap()["id"]);
    let open = site.app().credentials.get(&text(&browser.get("/whoami").await.unwrap()["id"])).unwrap();
    let unused = member.post("/sign-in-links", json!({})).await.unwrap();

    grants::revoke(site.app(), &Actor::server(), &id).await.unwrap();
    tokio::time::timeout(PATIENCE, open.ended()).await.unwrap();
    site.restart().await;
    for client in [&member, &browser] {
        assert!(client.at(&site).get("tasks").await.unwrap_err().message.contains("revoked"));
    }
    let late = site.client("").post("/sign-in", json!({ "code": unused["code"] })).await;
    assert_eq!(late.unwrap_err().error, Code::Unauthorized);
    assert_eq!(site.app().credentials.list(), []);
}

#[tokio::test]
async fn guessing_is_cut_off_and_a_good_token_still_works() {
    let site = Site::start().await;
    let guesser = site.client("tdm_guess");
    let guesses = async {
        while guesser.get("/whoami").await.unwrap_err().error != Code::RateLimited {}
        while guesser.post("/sign-in", json!({ "code": "guess" })).await.unwrap_err().error != Code::RateLimited {}
    };
    tokio::time::timeout(PATIENCE, guesses).await.unwrap();
    assert_eq!(site.owner().get("/whoami").await.unwrap()["id"], "owner");
}

#[tokio::test]
async fn behind_a_proxy_one_clients_guesses_lock_nobody_else_out() {
    let mut site = Site::start().await;
    for behind_proxy in [false, true] {
        site.stop().await;
        local::Config::set(&site.home, "behind_proxy", Some(behind_proxy.into())).unwrap();
        site.serve().await;
        let stranger = site.client("");
        let is_cut_off = async |forwarded_for: String| {
            let guess = stranger.request(Method::POST, "/sign-in").header("x-forwarded-for", forwarded_for);
            outcome(guess.json(&json!({ "code": "guess" }))).await.unwrap_err().error == Code::RateLimited
        };
        let (mut guesser, mut others) = (false, false);
        // Far more than the burst, so that the steady rate cannot let all of them through.
        for number in 0..100 {
            guesser |= is_cut_off(format!("198.51.100.{number}, 192.0.2.1")).await;
            others |= is_cut_off(format!("192.0.2.1, 198.51.100.{number}")).await;
        }
        assert_eq!((guesser, others), (true, !behind_proxy));
    }
}

#[tokio::test]
async fn an_agent_never_decides_and_its_handle_is_tied_to_its_credential() {
    let site = Site::start().await;
    let agent = site.owner().connect(json!({ "name": "ada" })).await;
    agent.call("plan_propose", json!({ "goal": "Mail", "tasks": [task("Send")] })).await.unwrap();
    assert_eq!(agent.call("task_get", json!({ "id": 1 })).await.unwrap()["state"], "proposed");
    let thief = Client { agent: agent.agent, ..site.home_client(HomeToken::Agent) };
    assert_eq!(thief.call("context_get", json!({})).await.unwrap_err().error, Code::Forbidden);
}

#[tokio::test]
async fn a_home_is_private_holds_no_token_in_its_database_and_has_one_server() {
    let mut site = Site::start().await;
    let browser = sign_in(&site, &site.owner()).await;
    let tokens = [browser.token, site.owner().token];
    let second = Server::start(site.home.clone(), ServeOptions { port: Some(0), ..ServeOptions::default() }).await;
    assert!(matches!(second, Err(StartError::AlreadyRunning)));
    assert_eq!(site.home.server_info().unwrap().url, site.url());
    #[cfg(unix)]
    for name in ["", "owner.token", "tandem.db", "tandem.db-wal"] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(site.home.join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }

    site.stop().await;
    assert_eq!(site.home.server_info(), None);
    assert!(tokens.iter().all(|token| !site.files_with(token).contains(&"tandem.db".to_owned())));
    std::fs::remove_file(site.home.token_file(HomeToken::Owner)).unwrap();
    site.serve().await;
    assert_eq!(site.client(&tokens[1]).get("tasks").await.unwrap_err().error, Code::Unauthorized);
    site.owner().get("tasks").await.unwrap();
}

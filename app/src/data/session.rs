//! Signing in and out.

use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::{Credential, IssuedCredential, SUSPENDED, SignIn};
use shared::{Code, Rights, Timestamp};
use wasm_bindgen::JsValue;

use super::http::{Error, Request, SIGN_IN};
use super::identity::{self, SessionState, end, fail, me, recall, show, token};
use super::{author, courier};

const SIGN_OUT: &str = "/sign-out";
const NOT_REVOKED: &str = "This device is signed out, but could not tell the server, which still lists it. \
    Revoke it on the Phones page of another device.";
const ENDED: &str = "This device was signed out: its access was revoked, has expired or needs a new sign-in.";
const WEEK_MILLIS: i64 = 7 * 86_400_000;

pub(super) fn start(complain: fn(String)) {
    recall();
    author::note_first();
    window_event_listener(ev::storage, |event| {
        if identity::is_changed_by(&event) {
            follow_other_tab();
        }
    });
    window_event_listener(ev::hashchange, move |_| _ = redeem_fragment(complain));
    if !redeem_fragment(complain) {
        refresh_session();
    }
}

fn follow_other_tab() {
    recall();
    refresh_session();
}

/// Takes the server's word that this tab's credential no longer works. That says nothing about a newer one.
pub(super) fn refused(reason: &str) {
    if identity::is_behind() {
        follow_other_tab();
    } else if reason == SUSPENDED {
        identity::turn_away(format!("{SUSPENDED} Then reload this page."));
    } else {
        identity::turn_away(ENDED.to_owned());
    }
}

/// Trades a single-use code for this browser's own credential.
pub async fn sign_in(code: String, name: Option<String>) -> Result<(), Error> {
    let issued: IssuedCredential =
        Request::post(SIGN_IN, &SignIn { code, name, device: Some(device_name()) }).send().await?;
    let replaced = token();
    if replaced.is_some() {
        identity::make_way().await;
    }
    identity::begin(issued.token);
    // Asks the browser not to evict unsent work. Firefox would prompt for it, so only an installed app asks.
    if window().is_secure_context() && is_installed() {
        let _ = window().navigator().storage().persist();
    }
    // Only now, so that the other tabs, which the server then turns away, find the new credential.
    let (account, ()) = futures::join!(load_account(), retire(replaced));
    account.inspect_err(|error| fail(error.message.clone()))
}

/// Or a replaced credential would go on working, and its person's notifications would go on arriving here.
async fn retire(replaced: Option<String>) {
    if let Some(replaced) = replaced {
        Request::post(SIGN_OUT, &serde_json::Map::new()).send_as(&replaced).await;
    }
}

/// Ends this browser's credential and no other, if the server can be reached, and forgets it.
pub fn sign_out() {
    spawn_local(async {
        let leaving = token();
        let answer = Request::post(SIGN_OUT, &serde_json::Map::new()).send::<Credential>().await;
        if leaving == token() {
            end(answer.is_err_and(|error| error.code != Some(Code::Unauthorized)).then_some(NOT_REVOKED));
        }
    });
}

/// Asks again who this is and which canvases there are.
pub fn refresh_session() {
    if token().is_some() {
        spawn_local(async {
            let asked = token();
            if let Err(error) = load_account().await
                && asked == token()
            {
                fail(error.message);
            }
        });
    }
}

async fn load_account() -> Result<(), Error> {
    let asked = token();
    let (me, canvases) = futures::try_join!(Request::get("/whoami").send(), Request::get("/canvases").send())?;
    if asked.is_some() && asked == token() {
        identity::confirm(me, canvases);
        courier::flush();
    }
    Ok(())
}

/// Signs in with the code in the address, if there is one, and takes it out of the address and the history.
fn redeem_fragment(complain: fn(String)) -> bool {
    let place = location();
    let Some(code) = place.hash().ok().and_then(|hash| Some(hash.strip_prefix("#code=")?.to_owned())) else {
        return false;
    };
    let bare = format!("{}{}", place.pathname().unwrap_or_default(), place.search().unwrap_or_default());
    let _ = window().history().and_then(|history| history.replace_state_with_url(&JsValue::NULL, "", Some(&bare)));
    show(SessionState::Loading);
    spawn_local(async move {
        if has_all_rights() && load_account().await.is_ok() {
            return;
        }
        let Err(error) = sign_in(code, None).await else { return };
        if token().is_some() && untrack(me).is_some() {
            show(SessionState::SignedIn);
            complain(error.message.clone());
        }
        fail(error.message);
    });
    true
}

/// Then a link has nothing to add, and each `tandem open` would only lengthen the list of devices.
fn has_all_rights() -> bool {
    let lasts = |at: Timestamp| at.0 - js_sys::Date::now() as i64 > WEEK_MILLIS;
    untrack(me).is_some_and(|Credential { terms, .. }| {
        terms.rights == Rights::Owner && terms.canvas.is_none() && terms.expires_at.is_none_or(lasts)
    })
}

fn is_installed() -> bool {
    window().match_media("(display-mode: standalone)").ok().flatten().is_some_and(|query| query.matches())
}

/// "Safari on iPhone", for the list of devices.
fn device_name() -> String {
    const BROWSERS: [(&str, &str); 5] =
        [("Edg", "Edge"), ("Firefox", "Firefox"), ("CriOS", "Chrome"), ("Chrome", "Chrome"), ("Safari", "Safari")];
    const SYSTEMS: [&str; 6] = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];
    let agent = window().navigator().user_agent().unwrap_or_default();
    let browser = BROWSERS.iter().find(|(mark, _)| agent.contains(mark)).map_or("Browser", |(_, name)| name);
    let browser = if is_installed() { "App" } else { browser };
    SYSTEMS.iter().find(|system| agent.contains(*system)).map_or(browser.to_owned(), |it| format!("{browser} on {it}"))
}

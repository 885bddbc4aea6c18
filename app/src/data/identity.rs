//! Who is signed in. The last answer is remembered, so that the app opens at once, and without a server.

use std::cell::Cell;

use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::{Deserialize, Serialize};
use shared::api::{CanvasInfo, Credential};
use web_sys::StorageEvent;

use super::{disk, remembered};

const TOKEN: &str = "tandem.token";
const ACCOUNT: &str = "tandem.account";

thread_local!(static TURN: Cell<u32> = const { Cell::new(0) });

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SessionState {
    #[default]
    Loading,
    SignedOut,
    SignedIn,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Account {
    me: Credential,
    canvases: Vec<CanvasInfo>,
    /// Whose answer this is, since another tab may sign someone else in at any moment.
    #[serde(default)]
    token: Option<String>,
}

#[derive(Clone, Default)]
struct State {
    session: ArcRwSignal<SessionState>,
    token: ArcRwSignal<Option<String>>,
    account: ArcRwSignal<Option<Account>>,
    problem: ArcRwSignal<Option<String>>,
}

fn state() -> State {
    thread_local!(static STATE: State = State::default());
    STATE.with(Clone::clone)
}

pub fn session() -> SessionState {
    state().session.get()
}

pub fn me() -> Option<Credential> {
    with_me(Credential::clone)
}

fn with_me<T>(read: impl FnOnce(&Credential) -> T) -> Option<T> {
    state().account.read().as_ref().map(|account| read(&account.me))
}

/// Anyone but a viewer.
pub fn may_decide() -> bool {
    me().is_some_and(|me| me.terms.rights.decides())
}

pub fn canvases() -> Vec<CanvasInfo> {
    state().account.read().as_ref().map(|account| account.canvases.clone()).unwrap_or_default()
}

/// Why this browser is signed out, if something went wrong.
pub fn sign_in_problem() -> Option<String> {
    state().problem.get()
}

pub(super) fn token() -> Option<String> {
    state().token.get_untracked()
}

/// Whether another tab's write says that it signed in or out, or was turned away.
pub(super) fn is_changed_by(event: &StorageEvent) -> bool {
    event.key().is_none_or(|key| key == TOKEN || key == ACCOUNT && event.new_value().is_none())
}

/// Whether another tab has signed in, and this one has yet to hear of it.
pub(super) fn is_behind() -> bool {
    remembered::get(TOKEN).is_some_and(|kept| Some(kept) != token())
}

/// The same on each of a person's credentials, since within a canvas a name is one person's. A tracked read.
pub(super) fn person() -> Option<String> {
    with_me(|Credential { terms, .. }| {
        terms.canvas.as_ref().map_or("host".to_owned(), |canvas| format!("{canvas} {}", terms.name))
    })
}

/// Goes up when the [`person`] changes. Nothing that this tab holds from an earlier turn may be shown.
pub(super) fn turn() -> u32 {
    TURN.get()
}

/// Drops the account of a credential that is being replaced.
pub(super) async fn make_way() {
    show(SessionState::Loading);
    set_account(None);
    disk::forget_copies().await;
}

/// Takes a new credential, whose account is not known yet.
pub(super) fn begin(token: String) {
    // An answer about the old credential may have come since `make_way`.
    if untrack(me).is_some() {
        show(SessionState::Loading);
        set_account(None);
    }
    remembered::set(TOKEN, &token);
    remembered::remove(ACCOUNT);
    state().token.set(Some(token));
    state().problem.set(None);
}

/// Takes the server's word on who the present credential is.
pub(super) fn confirm(me: Credential, canvases: Vec<CanvasInfo>) {
    let account = Some(Account { me, canvases, token: token() });
    remembered::set(ACCOUNT, &serde_json::to_string(&account).unwrap_or_default());
    set_account(account);
    show(SessionState::SignedIn);
}

/// With nothing remembered there is nothing to show but the problem.
pub(super) fn fail(problem: String) {
    if state().session.get_untracked() == SessionState::Loading {
        state().problem.set(Some(problem));
        show(SessionState::SignedOut);
    }
}

/// Forgets the credential and every copy of the server's data. Unsent work stays for its author's next sign-in.
pub(super) fn end(problem: Option<&str>) {
    remembered::remove(TOKEN);
    remembered::remove(ACCOUNT);
    recall();
    state().problem.set(problem.map(str::to_owned));
    spawn_local(disk::forget_copies());
}

/// The same, but for the token, which a reload tries: the host may let it in again. Besides, tabs see each other's
/// writes late, so the stored one may be newer than the one that was refused.
pub(super) fn turn_away(problem: String) {
    remembered::remove(ACCOUNT);
    set_account(None);
    state().problem.set(Some(problem));
    show(SessionState::SignedOut);
    spawn_local(disk::forget_copies());
}

pub(super) fn recall() {
    let token = remembered::get(TOKEN);
    let account = remembered::get(ACCOUNT).and_then(|json| serde_json::from_str::<Account>(&json).ok());
    let account = account.filter(|account| token.is_some() && (account.token.is_none() || account.token == token));
    show(match (&token, &account) {
        (None, _) => SessionState::SignedOut,
        (Some(_), None) => SessionState::Loading,
        (Some(_), Some(_)) => SessionState::SignedIn,
    });
    state().token.set(token);
    set_account(account);
}

fn set_account(account: Option<Account>) {
    let before = untrack(person);
    if *state().account.read_untracked() != account {
        state().account.set(account);
    }
    if untrack(person) != before {
        TURN.set(TURN.get() + 1);
        state().session.notify();
    }
}

pub(super) fn show(session: SessionState) {
    if state().session.get_untracked() != session {
        state().session.set(session);
    }
}

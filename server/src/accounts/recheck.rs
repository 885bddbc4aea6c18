//! Asks the provider about a person before its last word runs out, and pauses their access once it has.

use std::sync::Arc;
use std::time::Duration;

use local::config::OidcSettings;
use local::now;
use shared::Timestamp;
use tokio::time::sleep;

use super::People;
use super::person::{Person, StoredRefreshToken, VerifiedAccount};
use super::provider::{Expected, OidcError};
use crate::App;

const RETRY_DELAY_MAX: Duration = Duration::from_secs(30);
/// A timer stands still while its computer sleeps, and the clock does not.
const NAP_MAX: Duration = Duration::from_secs(60);

pub async fn follow(app: App, people: Arc<People>, person: Arc<Person>) {
    let Some(settings) = &app.config.oidc else { return };
    // Apart, so that a provider which hangs cannot put the pause off.
    tokio::join!(keep_asking(&app, settings, &people, &person), pause_when_overdue(&app, settings, &person));
}

async fn pause_when_overdue(app: &App, settings: &OidcSettings, person: &Person) {
    let mut changes = person.vouching.subscribe();
    loop {
        let ends_at = changes.borrow_and_update().ends_at(settings);
        tokio::select! {
            _ = changes.changed() => continue,
            () = until(ends_at) => person.enforce(app, settings),
        }
        let _ = changes.changed().await;
    }
}

/// After a third of the time, which leaves two thirds for an outage to pass unnoticed.
async fn keep_asking(app: &App, settings: &OidcSettings, people: &Arc<People>, person: &Arc<Person>) {
    let (mut changes, mut was_told) = (person.vouching.subscribe(), false);
    loop {
        let vouching = *changes.borrow_and_update();
        let due_at = Timestamp(vouching.confirmed_at.0 + settings.recheck.as_millis() as i64 / 3);
        tokio::select! {
            _ = changes.changed() => continue,
            () = until(due_at), if vouching.is_renewable => {}
        }
        let place = people.checks.acquire().await;
        // A task of its own, which a stop waits for: it may be about to store a new refresh token.
        let asked = app.tasks.spawn(ask(app.clone(), people.clone(), person.clone())).await;
        drop(place);
        let failure = asked.unwrap_or_else(|error| Err(error.into())).err();
        if let Some(error) = failure.as_ref().filter(|_| !was_told) {
            tracing::warn!("account {} was not confirmed, and is tried again: {error}", person.id);
        }
        was_told = failure.is_some();
        if was_told {
            sleep((settings.recheck / 10).min(RETRY_DELAY_MAX)).await;
        }
    }
}

async fn ask(app: App, people: Arc<People>, person: Arc<Person>) -> anyhow::Result<()> {
    let (settings, _turn) = (super::settings(&app)?, person.turn.lock().await);
    let (Some(account), Some(renewal)) = (person.account(&app).await?, person.renewal(&app).await?) else {
        return Ok(person.lapse(&app, settings).await?);
    };
    let StoredRefreshToken { token, unanswered } = renewal;
    // A server that has lost its lease fails here, before it can use up the token that its successor needs.
    person.keep_renewal(&app, &token, true).await?;
    let asked_at = now();
    let tokens = match people.provider.renew(settings, &token).await {
        Ok(tokens) => tokens,
        // That may be no more than a token whose successor was lost on the way.
        Err(OidcError::Refused(_)) if unanswered => {
            tracing::warn!("account {} is paused until its person signs in again", person.id);
            return Ok(person.lapse(&app, settings).await?);
        }
        Err(error @ OidcError::Refused(_)) => {
            tracing::warn!("account {} has lost its access, since {error}", person.id);
            return Ok(person.remove(&app, settings).await?);
        }
        Err(error) => {
            if matches!(error, OidcError::NotAsked(_)) {
                person.keep_renewal(&app, &token, unanswered).await?;
            }
            return Err(error.into());
        }
    };
    person.keep_renewal(&app, &tokens.refresh_token().unwrap_or(token), false).await?;
    let identity = people.provider.identify(settings, &tokens, Expected::Subject(&account.identity.subject)).await?;
    Ok(person.confirm(&app, settings, &VerifiedAccount { identity, confirmed_at: asked_at, ..account }).await?)
}

async fn until(at: Timestamp) {
    while let Ok(left @ 1..) = u64::try_from(at.0 - now().0) {
        sleep(Duration::from_millis(left).min(NAP_MAX)).await;
    }
}

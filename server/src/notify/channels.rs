//! Where notifications go. A channel belongs to a credential, tells of the canvases that it reaches, and ends with it.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use local::{now, random};
use serde::{Deserialize, Serialize};
use shared::api::{Channel, Destination};
use shared::{Refusal, limits};

use super::push;
use super::reach::Reach;
use crate::access::{Allow, Caller};
use crate::store::{CHANNEL, SERVER};
use crate::{ApiResult, App};

const PER_PERSON_MAX: usize = 20;
pub const SECRET_PREFIX: &str = "whsec_";

#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    pub channel: Channel,
    pub destination: Destination,
    pub reach: Reach,
    /// The credential of the device that added it.
    #[serde(default)]
    added_by: String,
}

impl Stored {
    /// A question may hold anything. Only its device can read a push, and other channels have to ask for them.
    /// Those outlive the device that asked, but a lost one must not go on answering through them.
    pub fn quotes_questions(&self, app: &App) -> bool {
        match self.destination {
            Destination::Push { .. } => true,
            Destination::Ntfy { questions, .. } | Destination::Webhook { questions, .. } => {
                questions && app.credentials.get_or_successor(&self.added_by).is_some()
            }
        }
    }

    /// Web Push ends with its device. Other channels are the person's, whichever device has signed out.
    pub fn holder(&self, app: &App) -> Option<Caller> {
        match self.destination {
            Destination::Push { .. } => app.credentials.get(&self.channel.credential),
            _ => app.credentials.get_or_successor(&self.channel.credential),
        }
    }
}

/// Those whose credential still works, the oldest first.
pub async fn all(app: &App) -> ApiResult<Vec<Stored>> {
    let mut stored: Vec<Stored> = app.store.blobs_json(SERVER, CHANNEL).await?;
    stored.retain(|it| it.holder(app).is_some());
    stored.sort_by_key(|it| it.channel.created_at);
    Ok(stored)
}

/// The caller's own, from any of their devices.
pub async fn own(app: &App, caller: &Caller) -> ApiResult<Vec<Stored>> {
    let person = app.credentials.person_behind(&caller.credential);
    let holder = |it: &Stored| Some(app.credentials.person_behind(&it.holder(app)?.credential));
    Ok(all(app).await?.into_iter().filter(|it| holder(it).as_ref() == Some(&person)).collect())
}

/// Adding a destination again replaces it.
pub async fn add(app: &App, caller: &Caller, destination: Destination) -> ApiResult<Channel> {
    let on_request = if Allow::HostOwner.admits(caller) { Reach::Anywhere } else { Reach::Public };
    let person = app.credentials.person_behind(&caller.credential);
    let (kind, reach, credential) = match &destination {
        Destination::Push { .. } => ("push", Reach::for_push(), caller.credential.id.clone()),
        Destination::Ntfy { .. } => ("ntfy", on_request, person),
        Destination::Webhook { .. } => ("webhook", on_request, person),
    };
    let url = reach.check(address(&destination))?;
    let mut name = url.host_str().unwrap_or_default().to_owned();
    match &destination {
        Destination::Push { p256dh, auth, .. } => {
            push::encrypt(p256dh, auth, Vec::new())?;
            name = caller.credential.terms.device.clone().unwrap_or(name);
        }
        Destination::Ntfy { .. } if url.path().ends_with('/') => {
            return Err(Refusal::invalid("End the URL with the topic, like https://ntfy.sh/a-long-random-name.").into());
        }
        Destination::Ntfy { token: Some(token), .. } => limits::name("token", token)?,
        _ => {}
    }
    let own = own(app, caller).await?;
    let same = own.iter().find(|it| address(&it.destination) == address(&destination));
    limits::few("channels", own.len() + usize::from(same.is_none()), PER_PERSON_MAX)?;
    let id = same.map_or_else(|| hex::encode(random::<4>()), |it| it.channel.id.clone());
    let secret = (kind == "webhook").then(|| format!("{SECRET_PREFIX}{}", STANDARD.encode(random::<32>())));
    let channel = Channel { id, kind: kind.to_owned(), name, credential, created_at: now(), failure: None, secret };
    let stored = Stored { channel: channel.clone(), destination, reach, added_by: caller.credential.id.clone() };
    app.store.put_blob_json(SERVER, CHANNEL, &channel.id, &stored).await?;
    Ok(channel)
}

pub async fn remove(app: &App, id: String) -> ApiResult<()> {
    app.store.remove_blob(SERVER, CHANNEL, &id).await
}

/// Keeps how the last delivery went, for the list.
pub async fn note(app: &App, id: String, failure: Option<String>) -> ApiResult<()> {
    let update = app.store.update_blob_json(SERVER, CHANNEL, &id, move |stored: Option<Stored>| {
        let mut stored = stored.filter(|it| it.channel.failure != failure)?;
        stored.channel.failure = failure;
        Some(stored)
    });
    update.await
}

pub fn address(destination: &Destination) -> &str {
    match destination {
        Destination::Push { endpoint: url, .. } | Destination::Ntfy { url, .. } | Destination::Webhook { url, .. } => {
            url
        }
    }
}

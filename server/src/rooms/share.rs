//! Makes a running server reachable from other computers, and remembers that in `config.toml`.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::extract::State;
use local::Config;
use local::locked;
use shared::Refusal;
use shared::api::team::{Share, Sharing};
use tokio_util::sync::DropGuard;

use super::Rooms;
use crate::access::Allow;
use crate::http::{self, JsonBody, Room, Route};
use crate::{ApiResult, App};

/// The address that is listened on besides the server's own, until its guard is dropped.
#[derive(Default)]
pub(super) struct Extra(Mutex<Option<(SocketAddr, DropGuard)>>);

pub fn routes() -> Vec<Route<Rooms>> {
    vec![
        Route::get("/share", Allow::HostOwner, "How other computers reach this server", show).reply::<Sharing>(),
        Route::post("/share", Allow::HostOwner, "Share this server, or stop sharing it", share)
            .body::<Share>()
            .reply::<Sharing>(),
    ]
}

impl Rooms {
    /// A laptop may start on another network than the one that it was shared on, and then stays on loopback.
    pub(crate) fn resume_sharing(self: &Arc<Self>, app: &App) {
        let own = Some(app.config.host).filter(|host| !host.is_loopback() && !host.is_unspecified());
        let Some(address) = app.config.share.or(own.map(|host| SocketAddr::new(host, app.addresses.port()))) else {
            return;
        };
        let url = app.addresses.public_url().unwrap_or_else(|| format!("http://{address}"));
        if let Err(refusal) = listen(app, self, Some(address)).and_then(|()| app.addresses.set_public_url(Some(&url))) {
            tracing::warn!("{refusal}");
        }
    }
}

fn listen(app: &App, rooms: &Arc<Rooms>, address: Option<SocketAddr>) -> Result<(), Refusal> {
    let is_own = |ip: IpAddr| app.config.host.is_unspecified() || app.config.host == ip;
    let address = address.filter(|address| !(is_own(address.ip()) && address.port() == app.addresses.port()));
    let mut extra = locked(&rooms.extra.0);
    if extra.as_ref().map(|(present, _)| *present) != address {
        let open = |address| match http::bind(address) {
            Ok(listener) => Ok((address, http::accept(app, rooms.router(app), listener).drop_guard())),
            Err(error) => Err(Refusal::conflict(format!(
                "Cannot listen on {address}: {error}. `tandem share` lists this computer's addresses."
            ))),
        };
        *extra = address.map(open).transpose()?;
    }
    Ok(())
}

async fn show(State(app): State<App>, Room(rooms): Room<Rooms>) -> Json<Sharing> {
    let listening = locked(&rooms.extra.0).as_ref().map(|(address, _)| *address);
    Json(Sharing { url: app.addresses.public_url(), listening, port: app.addresses.port() })
}

async fn share(
    State(app): State<App>,
    Room(rooms): Room<Rooms>,
    JsonBody(share): JsonBody<Share>,
) -> ApiResult<Json<Sharing>> {
    if share.address.is_some_and(|address| address.is_unspecified()) {
        return Err(
            Refusal::invalid("Choose one address, so that links can name it. `tandem share` lists them.").into()
        );
    }
    // Teammates have stored the port, so it stays the same even if the server's own had to change.
    let stored = match Config::load(&app.home) {
        Ok(config) => config.share.filter(|stored| Some(stored.ip()) == share.address),
        // A mistake in the file must not keep the server open to others.
        Err(_) if share.address.is_none() && share.url.is_none() => None,
        Err(error) => return Err(Refusal::invalid(error.to_string()).into()),
    };
    let address = stored.or(share.address.map(|address| SocketAddr::new(address, app.addresses.port())));
    let before = app.addresses.public_url();
    app.addresses
        .set_public_url(share.url.clone().or(address.map(|address| format!("http://{address}"))).as_deref())?;
    if let Err(refusal) = listen(&app, &rooms, address) {
        app.addresses.set_public_url(before.as_deref())?;
        return Err(refusal.into());
    }
    Config::set(&app.home, "share", address.map(|address| address.to_string().into()))?;
    if share.url.is_some() {
        // The proxy forwards to this port.
        Config::set(&app.home, "port", Some(i64::from(app.addresses.port()).into()))?;
    }
    Config::set(&app.home, "public_url", share.url.map(Into::into))?;
    Ok(show(State(app), Room(rooms)).await)
}

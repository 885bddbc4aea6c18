//! The server itself.

use axum::Json;
use axum::extract::State;
use shared::api::{Credential, ServerInfo};

use crate::App;
use crate::access::{Allow, Caller};
use crate::http::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/status", Allow::Credential, "Describe this server", status).reply::<ServerInfo>(),
        Route::get("/whoami", Allow::Credential, "Describe this credential", whoami).reply::<Credential>(),
        Route::get("/openapi.json", Allow::Credential, "This document", async || Json(super::openapi())),
        Route::post("/shutdown", Allow::HostOwner, "Stop the server", shutdown).reply::<ServerInfo>(),
    ]
}

async fn status(State(app): State<App>) -> Json<ServerInfo> {
    Json(app.addresses.server_info())
}

async fn whoami(caller: Caller) -> Json<Credential> {
    Json(Credential::clone(&caller.credential))
}

async fn shutdown(State(app): State<App>) -> Json<ServerInfo> {
    app.stopping.cancel();
    Json(app.addresses.server_info())
}

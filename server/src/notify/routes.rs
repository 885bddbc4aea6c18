use axum::Json;
use axum::extract::State;
use shared::api::{Channel, Destination, PushKey};
use shared::{Refusal, Reply};

use super::channels::{self, Stored};
use super::notice::{Notice, NoticeKind};
use super::push::Sender;
use super::{answers, courier};
use crate::access::{Allow, Caller};
use crate::commands::Commands;
use crate::http::{JsonBody, Param, Room, Route};
use crate::{ApiResult, App};

pub fn routes() -> Vec<Route<Commands>> {
    vec![
        Route::get("/channels", Allow::Person, "List where your notifications go", list).reply::<Vec<Channel>>(),
        Route::post("/channels", Allow::Person, "Send your notifications somewhere", add)
            .body::<Destination>()
            .reply::<Channel>(),
        Route::delete("/channels/{id}", Allow::Person, "Stop sending notifications there", remove).reply::<Channel>(),
        Route::post("/channels/{id}/test", Allow::Person, "Send a test notification", test).reply::<Channel>(),
        Route::post("/answers/{token}", Allow::Anyone, "Give the answer that a notification offered", answer)
            .reply::<Reply>(),
        Route::get("/push-key", Allow::Person, "The key that a browser subscribes to Web Push with", push_key)
            .reply::<PushKey>(),
    ]
}

fn shown(stored: Stored) -> Channel {
    Channel { secret: None, ..stored.channel }
}

async fn find(app: &App, caller: &Caller, id: &str) -> ApiResult<Stored> {
    let found = channels::own(app, caller).await?.into_iter().find(|it| it.channel.id == id);
    Ok(found.ok_or_else(|| Refusal::not_found("You have no such channel. `tandem notify list` shows yours."))?)
}

async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Channel>>> {
    Ok(Json(channels::own(&app, &caller).await?.into_iter().map(shown).collect()))
}

async fn add(State(app): State<App>, caller: Caller, JsonBody(to): JsonBody<Destination>) -> ApiResult<Json<Channel>> {
    channels::add(&app, &caller, to).await.map(Json)
}

async fn remove(State(app): State<App>, caller: Caller, Param(id): Param<String>) -> ApiResult<Json<Channel>> {
    let stored = find(&app, &caller, &id).await?;
    channels::remove(&app, id).await?;
    Ok(Json(shown(stored)))
}

async fn test(State(app): State<App>, caller: Caller, Param(id): Param<String>) -> ApiResult<Json<Channel>> {
    let stored = find(&app, &caller, &id).await?;
    let (title, body) = ("Tandem can reach you".to_owned(), "Plans and questions will arrive here.".to_owned());
    let path = "/".to_owned();
    let notice = Notice { kind: NoticeKind::Test, canvas: None, goal: None, title, body, path, question: None };
    match courier::attempt(&app, &stored, &notice, &courier::message_id()).await {
        Ok(()) => Ok(Json(Channel { failure: None, ..shown(stored) })),
        Err(failure) => {
            let (name, reason) = (stored.channel.name, failure.reason);
            Err(Refusal::conflict(format!("The test did not reach {name}: {reason}. Check its address.")).into())
        }
    }
}

async fn answer(
    State(app): State<App>,
    Room(commands): Room<Commands>,
    Param(token): Param<String>,
) -> ApiResult<Json<Reply>> {
    answers::redeem(&app, &commands, &token).await.map(Json)
}

async fn push_key(State(app): State<App>) -> ApiResult<Json<PushKey>> {
    Ok(Json(PushKey { key: Sender::of(&app).await?.public_key() }))
}

//! Routes, and what stands before them: Host, then Origin, then a credential, also from loopback. A route cannot be
//! added without saying who may call it.

mod assets;
mod extract;
mod layer;
mod listener;
mod openapi;
mod reception;
mod tether;

use std::sync::Arc;

pub use assets::missing_board;
use axum::Router;
use axum::extract::{FromRef, Request, State};
use axum::handler::Handler;
use axum::http::Method;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};
pub(crate) use extract::is_modest;
pub use extract::{JsonBody, Param, Query, Room, read_json_bytes};
pub(crate) use listener::{accept, bind};
pub(crate) use openapi::describe;
pub(crate) use reception::{Reception, Standby};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use shared::api::PREFIX;
use tokio::runtime::Handle;

use crate::access::Allow;
use crate::{ApiResult, App};

/// Enough for a plan of 1,000 tasks with 8 kB each.
pub const BODY_BYTES: usize = 8 << 20;

type Describe = fn(&mut SchemaGenerator) -> Schema;

/// Gives a handler its state, once there is a server.
type Furnish<R> = Box<dyn FnOnce(HandlerState<R>) -> MethodRouter<App>>;

/// What a handler can reach: the services of every room, and the state of its own.
pub struct HandlerState<R> {
    app: App,
    room: Arc<R>,
}

impl<R> Clone for HandlerState<R> {
    fn clone(&self) -> Self {
        Self { app: self.app.clone(), room: self.room.clone() }
    }
}

impl<R> FromRef<HandlerState<R>> for App {
    fn from_ref(scope: &HandlerState<R>) -> Self {
        scope.app.clone()
    }
}

/// `R` is the state that its handler may take as a [`Room`].
pub struct Route<R = ()> {
    pub method: Method,
    /// In full. A `{canvas}` in it is checked against the credential's scope.
    pub path: String,
    pub allow: Allow,
    pub summary: &'static str,
    handler: Furnish<R>,
    is_blocking: bool,
    body_bytes: usize,
    query: Option<Describe>,
    body: Option<Describe>,
    reply: Option<Describe>,
}

macro_rules! constructor {
    ($name:ident, $method:ident) => {
        /// `path` is relative to `/api/v1`.
        pub fn $name<T: 'static>(
            path: &str,
            allow: Allow,
            summary: &'static str,
            handler: impl Handler<T, HandlerState<R>>,
        ) -> Self {
            Self {
                method: Method::$method,
                path: format!("{PREFIX}{path}"),
                allow,
                summary,
                handler: Box::new(move |scope: HandlerState<R>| on(MethodFilter::$method, handler).with_state(scope)),
                is_blocking: false,
                body_bytes: BODY_BYTES,
                query: None,
                body: None,
                reply: None,
            }
        }
    };
}

impl<R: Send + Sync + 'static> Route<R> {
    constructor!(get, GET);
    constructor!(post, POST);
    constructor!(put, PUT);
    constructor!(delete, DELETE);

    /// Serves the path as it is, outside `/api/v1`.
    pub fn at_root(self) -> Self {
        Self { path: self.path.trim_start_matches(PREFIX).to_owned(), ..self }
    }

    /// The most that [`JsonBody`] reads. A handler that streams the body sets its own bound.
    pub fn body_bytes(self, body_bytes: usize) -> Self {
        Self { body_bytes, ..self }
    }

    /// For a handler whose work grows with a canvas. On an async thread it would hold up other requests.
    pub fn blocking(self) -> Self {
        Self { is_blocking: true, ..self }
    }

    /// The same route, for a struct that holds its room.
    pub fn within<Whole: 'static>(self, room: fn(&Whole) -> Arc<R>) -> Route<Whole> {
        let Self { method, path, allow, summary, handler, is_blocking, body_bytes, query, body, reply } = self;
        let handler = Box::new(move |whole: HandlerState<Whole>| {
            handler(HandlerState { room: room(&whole.room), app: whole.app })
        });
        Route { method, path, allow, summary, handler, is_blocking, body_bytes, query, body, reply }
    }

    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub fn body<T: JsonSchema>(self) -> Self {
        Self { body: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    pub fn reply<T: JsonSchema>(self) -> Self {
        Self { reply: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }
}

async fn on_blocking_thread(State(app): State<App>, request: Request, next: Next) -> ApiResult<Response> {
    let thread = app.limits.blocking_handlers.clone().acquire_owned().await;
    Ok(tokio::task::spawn_blocking(move || (Handle::current().block_on(next.run(request)), thread).0).await?)
}

/// What the access layer knows of the route that a request matched.
#[derive(Clone, Copy)]
pub(crate) struct Admission {
    pub allow: Allow,
    pub body_bytes: usize,
}

pub(crate) fn router<R>(app: &App, room: &Arc<R>, routes: Vec<Route<R>>) -> Router {
    let mut router = Router::new();
    for Route { path, allow, handler, is_blocking, body_bytes, .. } in routes {
        let mut handler = handler(HandlerState { app: app.clone(), room: room.clone() });
        if is_blocking {
            handler = handler.route_layer(from_fn_with_state(app.clone(), on_blocking_thread));
        }
        let admit = from_fn_with_state((app.clone(), Admission { allow, body_bytes }), layer::admit);
        router = router.route(&path, handler.route_layer(admit));
    }
    router
        .method_not_allowed_fallback(layer::wrong_method)
        .fallback(layer::unrouted)
        .layer(from_fn_with_state(app.clone(), layer::guard))
        .with_state(app.clone())
}

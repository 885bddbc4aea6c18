//! The route table. A route cannot be added without saying who may call it.

mod extract;
mod openapi;

use axum::Router;
use axum::extract::Request;
use axum::handler::Handler;
use axum::http::Method;
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::Response;
use axum::routing::{MethodFilter, MethodRouter, on};
pub(crate) use extract::is_modest;
pub use extract::{JsonBody, Param, Query, read_json_bytes};
pub use openapi::openapi;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use shared::api::PREFIX;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::access::{self, Allow};
use crate::{ApiResult, App, modules};

/// Enough for a plan of 1,000 tasks with 8 kB each.
pub const BODY_BYTES: usize = 8 << 20;

type Describe = fn(&mut SchemaGenerator) -> Schema;

pub struct Route {
    pub method: Method,
    /// In full. A `{canvas}` in it is checked against the credential's scope.
    pub path: String,
    pub allow: Allow,
    pub summary: &'static str,
    handler: MethodRouter<App>,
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
            handler: impl Handler<T, App>,
        ) -> Self {
            Self {
                method: Method::$method,
                path: format!("{PREFIX}{path}"),
                allow,
                summary,
                handler: on(MethodFilter::$method, handler),
                body_bytes: BODY_BYTES,
                query: None,
                body: None,
                reply: None,
            }
        }
    };
}

impl Route {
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
        Self { handler: self.handler.route_layer(from_fn(on_blocking_thread)), ..self }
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

async fn on_blocking_thread(request: Request, next: Next) -> ApiResult<Response> {
    /// Far fewer than the runtime has, since such a handler may wait for another of those threads.
    static THREADS: Semaphore = Semaphore::const_new(64);
    let thread = THREADS.acquire().await;
    Ok(tokio::task::spawn_blocking(move || (Handle::current().block_on(next.run(request)), thread).0).await?)
}

/// What the access layer knows of the route that a request matched.
#[derive(Clone, Copy)]
pub(crate) struct Admission {
    pub allow: Allow,
    pub body_bytes: usize,
}

pub(crate) fn router(app: &App) -> Router {
    let mut router = Router::new();
    for Route { path, allow, handler, body_bytes, .. } in modules::routes() {
        let admit = from_fn_with_state((app.clone(), Admission { allow, body_bytes }), access::admit);
        router = router.route(&path, handler.route_layer(admit));
    }
    router
        .method_not_allowed_fallback(access::wrong_method)
        .fallback(access::unrouted)
        .layer(from_fn_with_state(app.clone(), access::guard))
        .with_state(app.clone())
}

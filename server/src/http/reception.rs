//! What a request meets first. It outlives each term: it answers `/readyz`, lets requests in while this server is the
//! active one, and turns them away while it stands by.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::header::{ACCEPT, AUTHORIZATION, CACHE_CONTROL, RETRY_AFTER};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use futures::{StreamExt, stream};
use local::{Home, HomeToken, locked};
use shared::Code;
use shared::api::{ACTIVE_HEADER, PREFIX, READY_PATH, STANDBY_HEADER, VERSION_HEADER};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use crate::access::hash;
use crate::store::Fence;
use crate::{ApiError, App};

/// Why a server is not the active one. Anyone may read it, so the particulars go to the log.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standby {
    ForAnother,
    TakingOver,
    Deposed,
    WithoutDatabase,
    Unfit,
}

impl Standby {
    fn refusal(self) -> ApiError {
        let message = match self {
            Self::ForAnother => {
                "This server stands by, and takes over if the active one has gone. Try again in a few seconds, at the \
                 address that they share."
            }
            Self::TakingOver => "This server is starting or taking over. Try again in a few seconds.",
            Self::Deposed => "This server is no longer the active one. Try again in a few seconds.",
            Self::WithoutDatabase => {
                "This server cannot reach its database, so it does nothing until that is back. Try again then."
            }
            Self::Unfit => "This server cannot use its database. Its log says why.",
        };
        ApiError::new(Code::Unavailable, message)
    }
}

/// Cloning is cheap.
#[derive(Clone)]
pub struct Reception(Arc<Entrance>);

struct Entrance {
    home: Home,
    public_url: HeaderValue,
    term: Mutex<Result<Arc<Admitting>, Standby>>,
    dismissed: CancellationToken,
}

struct Admitting {
    router: Router,
    fence: Fence,
    stopping: CancellationToken,
    /// Where servers share a database.
    since: Option<Instant>,
}

impl Reception {
    pub fn new(home: &Home, public_url: Option<String>) -> Self {
        let public_url = public_url.and_then(|url| url.parse().ok()).unwrap_or(HeaderValue::from_static(""));
        let term = Mutex::new(Err(Standby::TakingOver));
        Self(Arc::new(Entrance { home: home.clone(), public_url, term, dismissed: CancellationToken::new() }))
    }

    pub fn admit_to(&self, app: &App, router: Router) {
        let (fence, stopping) = (app.store.fence().clone(), app.stopping.clone());
        let since = app.config.database.is_some().then(Instant::now);
        *locked(&self.0.term) = Ok(Arc::new(Admitting { router, fence, stopping, since }));
    }

    pub fn stand_by(&self, why: Standby) {
        *locked(&self.0.term) = Err(why);
    }

    /// Ends when this home's owner tells a server that stands by to stop.
    pub async fn dismissed(&self) {
        self.0.dismissed.cancelled().await;
    }

    pub(super) async fn answer(self, request: Request) -> Response {
        let term = locked(&self.0.term).clone();
        let term = match term {
            Err(why) => return self.turn_away(&request, why.refusal()),
            Ok(term) if term.fence.check().is_err() => return self.turn_away(&request, Standby::Deposed.refusal()),
            Ok(term) if term.stopping.is_cancelled() => return self.turn_away(&request, ApiError::stopping()),
            Ok(term) => term,
        };
        // A probe sends whatever Host it likes, and learns nothing that it could not from the port.
        if request.uri().path() == READY_PATH {
            let active = term.since.map(|since| [(ACTIVE_HEADER, since.elapsed().as_millis().to_string())]);
            return own((active, "ready\n"));
        }
        let answered = term.fence.within(term.router.clone().oneshot(request)).await;
        // The process may have been frozen in the handler's last step.
        match answered.and_then(|answer: Result<Response, Infallible>| term.fence.check().map(|()| answer)) {
            Ok(Ok(response)) if term.since.is_none() || response.body().size_hint().exact().is_some() => response,
            Ok(Ok(response)) => response.map(|body| fenced(body, term.fence.clone())),
            Err(refusal) => own(([(RETRY_AFTER, "1")], refusal)),
        }
    }

    fn turn_away(&self, request: &Request, refusal: ApiError) -> Response {
        if self.is_dismissal(request) {
            self.0.dismissed.cancel();
            return own(StatusCode::NO_CONTENT);
        }
        let headers =
            [(RETRY_AFTER.as_str(), HeaderValue::from_static("1")), (STANDBY_HEADER, self.0.public_url.clone())];
        let accepted = request.headers().get(ACCEPT).and_then(|kinds| kinds.to_str().ok());
        match accepted.is_some_and(|kinds| kinds.contains("text/html")) {
            true => own((refusal.status(), headers, Html(format!(include_str!("standby.html"), refusal)))),
            false => own((headers, refusal)),
        }
    }

    fn is_dismissal(&self, request: &Request) -> bool {
        let sent = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let is_owners = |sent| self.0.home.token(HomeToken::Owner).is_ok_and(|own| hash(&own) == hash(sent));
        request.method() == Method::POST
            && request.uri().path().strip_prefix(PREFIX) == Some("/shutdown")
            && sent.filter(|token| !token.is_empty()).is_some_and(is_owners)
    }
}

fn own(response: impl IntoResponse) -> Response {
    ([(CACHE_CONTROL.as_str(), "no-store"), (VERSION_HEADER, local::VERSION)], response).into_response()
}

/// A reply that is still flowing, as git's does, fails when the term ends.
fn fenced(body: Body, fence: Fence) -> Body {
    let flow = stream::try_unfold((body.into_data_stream(), fence), |(mut chunks, fence)| async move {
        let chunk = fence.within(chunks.next()).await.map_err(axum::Error::new)?.transpose()?;
        fence.check().map_err(axum::Error::new)?;
        Ok::<_, axum::Error>(chunk.map(|chunk| (chunk, (chunks, fence))))
    });
    Body::from_stream(flow.fuse())
}

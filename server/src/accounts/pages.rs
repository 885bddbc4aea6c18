//! The pages on the way through a sign-in. They have no script, and take the board's style.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use shared::api::{OIDC_START, PREFIX};
use shared::{Rights, Text, json_name};

use super::attempt::{LIFETIME_SECONDS, SignInAttempt};
use super::identity::VerifiedIdentity;
use super::provider::OidcError;
use crate::{ApiError, App};

pub struct SignInPage {
    status: StatusCode,
    title: String,
    /// HTML.
    body: String,
}

/// A canvas to choose.
pub struct CanvasChoice {
    pub name: String,
    pub role: Rights,
    pub link: String,
}

impl SignInPage {
    fn failure(status: StatusCode, why: &str, next: &str) -> Self {
        let body = format!("<p class=\"notice bad\" role=\"alert\">{}</p><p>{}</p>", escaped(why), escaped(next));
        Self { status, title: "You are not signed in".to_owned(), body }
    }

    /// Adds the button that begins anew, for the same page or terminal.
    pub fn with_way_back(mut self, attempt: Option<&SignInAttempt>) -> Self {
        let query = attempt.map(|it| format!("?path={}&terminal={}", it.path, it.is_for_terminal)).unwrap_or_default();
        let link = escaped(&format!("{PREFIX}{OIDC_START}{query}"));
        self.body += &format!("<p><a class=\"btn\" href=\"{link}\">Sign in again</a></p>");
        self
    }

    pub fn unknown_attempt() -> Self {
        let why = format!("This sign-in began in another browser, or over {} minutes ago.", LIFETIME_SECONDS / 60);
        Self::failure(StatusCode::UNAUTHORIZED, &why, "Signing in needs this site's cookie until it is finished.")
    }

    pub fn used_attempt() -> Self {
        Self::failure(
            StatusCode::UNAUTHORIZED,
            "This sign-in was already used, and works only once.",
            "Begin a new one.",
        )
    }

    pub fn lapsed_attempt() -> Self {
        Self::failure(StatusCode::UNAUTHORIZED, "This sign-in ran out before it was finished.", "Begin a new one.")
    }

    pub fn denied(app: &App, said: &str) -> Self {
        let why = format!("Your identity provider said: {}", Text::from(said).excerpt(300));
        Self::failure(StatusCode::FORBIDDEN, &why, &format!("If you did not cancel it yourself, ask {}.", contact(app)))
    }

    pub fn of_provider(app: &App, error: &OidcError) -> Self {
        tracing::warn!("a sign-in failed, since {error}");
        let (status, why) = match error {
            OidcError::Refused(_) => (StatusCode::UNAUTHORIZED, "The identity provider did not accept this sign-in."),
            OidcError::Untrusted(_) => (StatusCode::UNAUTHORIZED, "The identity provider's token is not valid here."),
            _ => (StatusCode::BAD_GATEWAY, "The identity provider cannot be reached, or does not accept this host."),
        };
        Self::failure(status, why, &format!("If that goes on, tell {}. The server's log says why.", contact(app)))
    }

    pub fn no_role(app: &App, identity: &VerifiedIdentity) -> Self {
        let address = match &identity.email {
            Some(email) => format!("the verified address {email}"),
            None => "no verified address".to_owned(),
        };
        let groups = match identity.groups.len() {
            0 => "no group".to_owned(),
            _ => format!("the groups {}", Text::from(identity.groups.join(", ")).excerpt(500)),
        };
        let body = format!(
            "<p class=\"notice warn\" role=\"alert\">{} has no role on any canvas of this host. Ask {} for one.</p>\
             <p class=\"muted\">Your identity provider gave {} and {}.</p>",
            escaped(&identity.name),
            escaped(contact(app)),
            escaped(&address),
            escaped(&groups),
        );
        Self { status: StatusCode::FORBIDDEN, title: "You have no access".to_owned(), body }
    }

    /// `missing` is the code of the canvas that was wanted.
    pub fn choices(app: &App, choices: &[CanvasChoice], missing: Option<&str>) -> Self {
        let notice = missing.map(|code| {
            let said = format!("You have no role on the canvas {code}. Ask {} for one.", contact(app));
            format!("<p class=\"notice warn\" role=\"alert\">{}</p>", escaped(&said))
        });
        let row = |CanvasChoice { name, role, link }: &CanvasChoice| {
            let (name, role, link) = (escaped(name), json_name(role), escaped(link));
            format!(
                "<a class=\"line\" href=\"{link}\"><span class=\"grow\">{name}</span><span class=\"muted\">{role}</span></a>"
            )
        };
        let rows: String = choices.iter().map(row).collect();
        let body = format!("{}<div class=\"list\">{rows}</div>", notice.unwrap_or_default());
        Self { status: StatusCode::OK, title: "Choose a canvas".to_owned(), body }
    }

    pub fn code_for_terminal(name: &str, project: &str, code: &str) -> Self {
        let body = format!(
            "<p>Paste this into the terminal where you ran <code>tandem join</code>. It works once, for {} minutes.</p>\
             <p class=\"card mono join-code\">{code}</p>\
             <p class=\"notice warn\">Whoever gets this code becomes {} on {}. If someone sent you here, close this page, \
             and give them nothing.</p>",
            LIFETIME_SECONDS / 60,
            escaped(name),
            escaped(project),
        );
        Self { status: StatusCode::OK, title: "Your code".to_owned(), body }
    }
}

impl From<ApiError> for SignInPage {
    fn from(error: ApiError) -> Self {
        Self::failure(error.status(), &error.to_string(), "")
    }
}

impl IntoResponse for SignInPage {
    fn into_response(self) -> Response {
        let Self { status, title, body } = self;
        let page = format!(
            "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
             <meta name=\"color-scheme\" content=\"light dark\"><title>{title} · Tandem</title>\
             <link rel=\"icon\" href=\"/icon.svg\"><link rel=\"stylesheet\" href=\"/app.css\">\
             <main class=\"join\"><img src=\"/icon.svg\" alt=\"\" width=\"44\" height=\"44\"><h1>{title}</h1>{body}</main>"
        );
        (status, Html(page)).into_response()
    }
}

fn contact(app: &App) -> &str {
    app.config.oidc.as_ref().and_then(|settings| settings.contact.as_deref()).unwrap_or(&app.config.name)
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

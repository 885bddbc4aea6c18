//! Speaking OpenID Connect to the provider.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use local::config::OidcSettings;
use local::locked;
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreErrorResponseType, CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata, CoreTokenResponse,
};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClaimsVerificationError, ClientId, ClientSecret,
    CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdToken, IssuerUrl, Nonce,
    OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RefreshToken, RequestTokenError, Scope,
    StandardErrorResponse, SubjectIdentifier, TokenResponse, UserInfoClaims,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::OnceCell;

use super::attempt::SignInAttempt;
use super::identity::VerifiedIdentity;

const REQUEST_TIME_MAX: Duration = Duration::from_secs(10);
/// A new key is fetched as soon as a token needs it. This bounds how long a withdrawn one is believed.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(3600);
const USUAL_SCOPES: [&str; 4] = ["email", "profile", "groups", "offline_access"];

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;
type TokenError = RequestTokenError<reqwest::Error, StandardErrorResponse<CoreErrorResponseType>>;
type WholeIdToken = IdToken<OtherClaims, CoreGenderClaim, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm>;

#[derive(Debug, thiserror::Error)]
pub enum OidcError {
    /// The code or the refresh token is no good.
    #[error("the identity provider refused: {0}")]
    Refused(String),
    /// It certainly used nothing up.
    #[error("the identity provider could not be asked: {0}")]
    NotAsked(String),
    /// It may have used the code or the refresh token up.
    #[error("the identity provider gave no usable answer: {0}")]
    NoAnswer(String),
    #[error("the identity provider's token is not to be trusted: {0}")]
    Untrusted(String),
}

use OidcError::{NoAnswer, NotAsked, Refused, Untrusted};

#[derive(Default)]
pub struct IdentityProvider {
    http: OnceCell<Http>,
    discovered: Mutex<Option<Arc<Discovered>>>,
}

struct Discovered {
    at: Instant,
    http: Http,
    client: Client,
    scopes: Vec<Scope>,
}

/// An answer of the token endpoint, of which nothing is believed yet.
pub struct TokenAnswer(CoreTokenResponse);

/// What the tokens have to be about.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    SignIn(&'a SignInAttempt),
    Subject(&'a str),
}

#[derive(Debug, Serialize, Deserialize)]
struct OtherClaims {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for OtherClaims {}

impl TokenAnswer {
    pub fn refresh_token(&self) -> Option<String> {
        self.0.refresh_token().map(|token| token.secret().clone())
    }
}

impl IdentityProvider {
    /// Where a browser signs in, to come back to `callback`.
    pub async fn sign_in_url(
        &self,
        settings: &OidcSettings,
        attempt: &SignInAttempt,
        callback: String,
    ) -> Result<String, OidcError> {
        let known = self.known(settings).await?;
        let (state, nonce) = (CsrfToken::new(attempt.state()), Nonce::new(attempt.nonce()));
        let mut request = known
            .client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, || state, || nonce)
            .add_scopes(known.scopes.clone())
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(
                attempt.verifier(),
            )))
            .set_redirect_uri(redirect(callback)?);
        for (name, value) in &settings.parameters {
            request = request.add_extra_param(name.as_str(), value.as_str());
        }
        Ok(request.url().0.into())
    }

    pub async fn redeem(
        &self,
        settings: &OidcSettings,
        attempt: &SignInAttempt,
        callback: String,
        code: String,
    ) -> Result<TokenAnswer, OidcError> {
        let known = self.known(settings).await?;
        let request = known.client.exchange_code(AuthorizationCode::new(code)).map_err(|it| NotAsked(causes(&it)))?;
        let request =
            request.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier())).set_redirect_uri(redirect(callback)?);
        request.request_async(&known.http).await.map(TokenAnswer).map_err(token_error)
    }

    pub async fn renew(&self, settings: &OidcSettings, refresh_token: &str) -> Result<TokenAnswer, OidcError> {
        let (known, token) = (self.known(settings).await?, RefreshToken::new(refresh_token.to_owned()));
        let request = known.client.exchange_refresh_token(&token).map_err(|it| NotAsked(causes(&it)))?;
        request.request_async(&known.http).await.map(TokenAnswer).map_err(token_error)
    }

    /// Providers differ in whether they put a claim in the ID token or give it as user info, so both are read.
    pub async fn identify(
        &self,
        settings: &OidcSettings,
        TokenAnswer(tokens): &TokenAnswer,
        expected: Expected<'_>,
    ) -> Result<VerifiedIdentity, OidcError> {
        let mut known = self.known(settings).await?;
        let mut sources = Vec::new();
        let subject = match (tokens.id_token().map(ToString::to_string), expected) {
            (Some(token), _) => {
                if matches!(known.verify(&token, expected), Err(ClaimsVerificationError::SignatureVerification(_))) {
                    known = self.discover(settings).await?;
                }
                let (subject, claims) = known.verify(&token, expected).map_err(|it| Untrusted(causes(&it)))?;
                sources.push(claims);
                subject
            }
            (None, Expected::Subject(subject)) if known.client.user_info_url().is_some() => subject.to_owned(),
            (None, _) => return Err(Untrusted("there is no ID token".to_owned())),
        };
        let asked =
            known.client.user_info(tokens.access_token().clone(), Some(SubjectIdentifier::new(subject.clone())));
        if let Ok(request) = asked {
            let info: UserInfoClaims<OtherClaims, CoreGenderClaim> =
                request.request_async(&known.http).await.map_err(|it| NoAnswer(causes(&it)))?;
            sources.push(serde_json::to_value(info).unwrap_or_default());
        }
        Ok(VerifiedIdentity::read(settings, &subject, &sources))
    }

    async fn known(&self, settings: &OidcSettings) -> Result<Arc<Discovered>, OidcError> {
        let fresh = locked(&self.discovered).clone().filter(|known| known.at.elapsed() < DISCOVERY_LIFETIME);
        match fresh {
            Some(known) => Ok(known),
            None => self.discover(settings).await,
        }
    }

    async fn discover(&self, settings: &OidcSettings) -> Result<Arc<Discovered>, OidcError> {
        let http = self.http.get_or_try_init(|| async { Http::new(settings) }).await;
        let http = http.map_err(|it| NotAsked(causes(&it)))?.clone();
        let issuer = IssuerUrl::new(settings.issuer.clone()).map_err(|it| NotAsked(causes(&it)))?;
        let metadata = CoreProviderMetadata::discover_async(issuer, &http).await.map_err(|it| NotAsked(causes(&it)))?;

        let is_offered =
            |name: &&str| metadata.scopes_supported().is_none_or(|all| all.iter().any(|it| **it == **name));
        let usual = || USUAL_SCOPES.into_iter().filter(is_offered).map(str::to_owned).collect();
        let scopes = settings.scopes.clone().unwrap_or_else(usual);
        let scopes = scopes.into_iter().filter(|name| name != "openid").map(Scope::new).collect();
        let methods = metadata.token_endpoint_auth_methods_supported();
        let auth_type = match methods.is_none_or(|all| all.contains(&CoreClientAuthMethod::ClientSecretBasic)) {
            true => AuthType::BasicAuth,
            false => AuthType::RequestBody,
        };
        let secret = settings.client_secret.as_ref().map(|secret| ClientSecret::new(secret.expose().to_owned()));
        let client = CoreClient::from_provider_metadata(metadata, ClientId::new(settings.client_id.clone()), secret);
        let known = Arc::new(Discovered { at: Instant::now(), http, client: client.set_auth_type(auth_type), scopes });
        *locked(&self.discovered) = Some(known.clone());
        Ok(known)
    }
}

impl Discovered {
    /// The subject and all the claims of an ID token whose signature, issuer, audience, expiry and nonce are right.
    fn verify(&self, token: &str, expected: Expected) -> Result<(String, Value), ClaimsVerificationError> {
        let token: WholeIdToken = token.parse().map_err(|it| ClaimsVerificationError::Other(causes(&it)))?;
        let verifier = self.client.id_token_verifier();
        let claims = match expected {
            Expected::SignIn(attempt) => token.claims(&verifier, &Nonce::new(attempt.nonce()))?,
            Expected::Subject(_) => token.claims(&verifier, |_: Option<&Nonce>| Ok(()))?,
        };
        let subject = claims.subject().as_str();
        if subject.trim().is_empty() || matches!(expected, Expected::Subject(known) if known != subject) {
            return Err(ClaimsVerificationError::InvalidSubject("it is about someone else".to_owned()));
        }
        Ok((subject.to_owned(), serde_json::to_value(claims).unwrap_or_default()))
    }
}

fn redirect(callback: String) -> Result<Cow<'static, RedirectUrl>, OidcError> {
    RedirectUrl::new(callback).map(Cow::Owned).map_err(|it| NotAsked(causes(&it)))
}

fn token_error(error: TokenError) -> OidcError {
    match &error {
        RequestTokenError::ServerResponse(said) => match said.error() {
            CoreErrorResponseType::InvalidGrant => Refused(said.to_string()),
            // Such as a wrong client secret, which says nothing about the person.
            CoreErrorResponseType::InvalidClient | CoreErrorResponseType::UnauthorizedClient => {
                NotAsked(format!("{said}. Check `client_id` and the client secret under [oidc]"))
            }
            _ => NoAnswer(said.to_string()),
        },
        RequestTokenError::Request(cause) if cause.is_connect() => NotAsked(causes(&error)),
        // Its cause may quote a token.
        RequestTokenError::Parse(..) => NoAnswer(error.to_string()),
        _ => NoAnswer(causes(&error)),
    }
}

fn causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.fold(error.to_string(), |said, cause| format!("{said}: {cause}"))
}

#[derive(Clone)]
struct Http(reqwest::Client);

impl Http {
    fn new(settings: &OidcSettings) -> reqwest::Result<Self> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(REQUEST_TIME_MAX);
        // Minutes lie between requests, and one that is lost on a dead connection may have rotated a token.
        let client = client.pool_max_idle_per_host(0).user_agent(format!("Tandem/{}", local::VERSION));
        // Only an issuer on loopback may lack TLS.
        let client = if settings.issuer.starts_with("http:") { client.no_proxy() } else { client.https_only(true) };
        client.build().map(Self)
    }
}

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = reqwest::Error;
    type Future = BoxFuture<'c, reqwest::Result<HttpResponse>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let answer = self.0.execute(request.try_into()?).await?;
            let mut response = HttpResponse::default();
            (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
            *response.body_mut() = answer.bytes().await?.into();
            Ok(response)
        })
    }
}

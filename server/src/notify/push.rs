//! Web Push: a message that only the browser can read (RFC 8291), from a sender that its service can check (RFC 8292).

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use local::{now, random};
use p256::PublicKey;
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{Signature, SigningKey};
use reqwest::Url;
use serde_json::json;
use shared::Refusal;

use crate::store::SERVER;
use crate::{ApiError, ApiResult, App};

const KIND: &str = "push";
const KEY: &str = "vapid";
const TOKEN_SECONDS: i64 = 12 * 60 * 60;
/// Push services want a way to reach the sender. A server without a public name has none to give.
const NO_CONTACT: &str = "mailto:tandem@example.com";

/// This server's identity towards push services. A subscription works only with the key that it was made for.
pub struct Sender(SigningKey);

impl Sender {
    /// Makes the key on first use.
    pub async fn of(app: &App) -> ApiResult<Self> {
        let fresh = SigningKey::from_slice(&random::<32>()).map_err(ApiError::internal)?;
        let key = app.store.blob_or_put(SERVER, KIND, KEY, fresh.to_bytes().to_vec()).await?;
        SigningKey::from_slice(&key).map(Self).map_err(ApiError::internal)
    }

    pub fn public_key(&self) -> String {
        URL_SAFE_NO_PAD.encode(self.0.verifying_key().to_encoded_point(false))
    }

    /// The `Authorization` header for one push service.
    pub fn authorization(&self, endpoint: &Url, public_url: Option<String>) -> String {
        let contact = public_url.filter(|url| url.starts_with("https:")).unwrap_or_else(|| NO_CONTACT.to_owned());
        let expires = now().0 / 1000 + TOKEN_SECONDS;
        let claims = json!({ "aud": endpoint.origin().ascii_serialization(), "exp": expires, "sub": contact });
        let header = json!({ "typ": "JWT", "alg": "ES256" });
        let signed = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature: Signature = self.0.sign(signed.as_bytes());
        format!("vapid t={signed}.{}, k={}", URL_SAFE_NO_PAD.encode(signature.to_bytes()), self.public_key())
    }
}

/// The body of a push, in the `aes128gcm` coding.
pub fn encrypt(p256dh: &str, auth: &str, message: Vec<u8>) -> Result<Vec<u8>, Refusal> {
    let bytes = |key: &str| URL_SAFE_NO_PAD.decode(key.trim_end_matches('=')).ok();
    let encrypted = || {
        let browser = PublicKey::from_sec1_bytes(&bytes(p256dh)?).ok()?;
        let auth: [u8; 16] = bytes(auth)?.try_into().ok()?;
        web_push_native::encrypt(message, &browser, &auth.into()).ok()
    };
    encrypted()
        .ok_or_else(|| Refusal::invalid("`p256dh` and `auth` are not a push subscription's keys. Subscribe again."))
}

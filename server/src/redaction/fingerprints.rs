//! What is kept of a redacted secret: enough to find it again in work that a browser has not sent yet.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use shared::record::REDACTED;

use crate::{ApiResult, App};

const KIND: &str = "fingerprint";

/// It never leaves the server, so that nobody can guess at a weak secret in private.
#[derive(Serialize, Deserialize)]
struct Fingerprint {
    length: usize,
    /// Of its bytes. It rolls along a text, and spares the hash at most places.
    sum: u8,
    salt: [u8; 16],
    hash: [u8; 32],
}

impl Fingerprint {
    fn of(secret: &[u8], salt: [u8; 16]) -> Self {
        let hash = Sha256::new().chain_update(salt).chain_update(secret).finalize().into();
        Self { length: secret.len(), sum: secret.iter().fold(0, |sum, byte| sum.wrapping_add(*byte)), salt, hash }
    }

    fn find<'a>(&self, text: &'a str) -> Option<&'a str> {
        let (bytes, mut sum) = (text.as_bytes(), 0_u8);
        (0..bytes.len()).find_map(|last| {
            let left = last.checked_sub(self.length).map_or(0, |at| bytes[at]);
            sum = sum.wrapping_add(bytes[last]).wrapping_sub(left);
            let found = text.get((last + 1).checked_sub(self.length)?..=last).filter(|_| sum == self.sum)?;
            (Self::of(found.as_bytes(), self.salt).hash == self.hash).then_some(found)
        })
    }

    fn blank(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                if let Some(secret) = self.find(text) {
                    *text = text.replace(secret, REDACTED);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.blank(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.blank(field)),
            _ => {}
        }
    }
}

pub async fn keep(app: &App, canvas: &str, secret: &str) -> ApiResult<()> {
    let print = Fingerprint::of(secret.as_bytes(), local::random());
    app.store.put_blob_json(canvas, KIND, &hex::encode(print.salt), &print).await
}

/// Blanks, in each string of `values`, every secret that was redacted from this canvas.
pub async fn blank(app: &App, canvas: &str, mut values: Vec<Value>) -> ApiResult<Vec<Value>> {
    let mut prints: Vec<Fingerprint> = app.store.blobs_json(canvas, KIND).await?;
    // One secret may be a part of another.
    prints.sort_by_key(|print| std::cmp::Reverse(print.length));
    let blanking = tokio::task::spawn_blocking(move || {
        prints.iter().for_each(|print| values.iter_mut().for_each(|value| print.blank(value)));
        values
    });
    Ok(blanking.await?)
}

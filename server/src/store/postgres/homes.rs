//! The homes whose servers share a database. Each enters its own tokens, so that they are good on whichever is active.

use std::io;
use std::sync::Arc;

use local::{Home, HomeToken};
use sha2::{Digest, Sha256};
use tokio_postgres::Client;

use crate::store::{Fence, TokenHash};
use crate::{ApiError, ApiResult};

/// Tells a home whose token was replaced from a new one.
const ID_FILE: &str = "home.id";

pub(super) struct HomeEntry {
    id: String,
    computer: String,
    path: String,
    /// In the order of [`HomeToken::ALL`].
    marks: Vec<TokenHash>,
}

impl HomeEntry {
    pub fn of(home: &Home) -> io::Result<Self> {
        let mut id = std::fs::read_to_string(home.join(ID_FILE)).unwrap_or_default().trim().to_owned();
        if id.is_empty() {
            id = hex::encode(local::random::<8>());
            home.write(ID_FILE, format!("{id}\n"))?;
        }
        let marks = HomeToken::ALL.into_iter().map(|which| Ok(home_mark(&home.ensure_token(which)?)));
        let (computer, path) = (local::computer_name().unwrap_or_default(), home.path().display().to_string());
        Ok(Self { id, computer, path, marks: marks.collect::<io::Result<_>>()? })
    }

    /// A copy of the home, in another folder or on another computer, is another holder.
    pub fn holder(&self) -> String {
        format!("{} {}:{}", self.id, self.computer, self.path)
    }
}

/// What is stored of a home's token. Not its plain hash, which is the key that HMAC makes of it to sign missions' tokens.
pub fn home_mark(token: &str) -> TokenHash {
    Sha256::digest(format!("home {token}")).into()
}

pub(super) async fn enter(client: &Client, entry: &HomeEntry) -> anyhow::Result<()> {
    let enter = "INSERT INTO server_homes VALUES ($1, $2, $3, now(), $4, $5, $6) ON CONFLICT (id) DO UPDATE
        SET computer = $2, path = $3, seen_at = now(), owner = $4, agent = $5, worker = $6";
    let HomeEntry { id, computer, path, marks } = entry;
    client.execute(enter, &[id, computer, path, &&marks[0][..], &&marks[1][..], &&marks[2][..]]).await?;
    Ok(())
}

/// Reads on the lease's own connection.
pub struct Homes {
    pub(super) client: Arc<Client>,
    pub(super) fence: Fence,
}

impl Homes {
    /// Every home's tokens, by their [marks](home_mark).
    pub async fn tokens(&self) -> ApiResult<Vec<(TokenHash, HomeToken)>> {
        let rows = self.fence.within(self.client.query("SELECT owner, agent, worker FROM server_homes", &[])).await?;
        let mut tokens = Vec::new();
        for row in rows.map_err(|_| self.fence.end("it lost its database"))? {
            for (column, which) in HomeToken::ALL.into_iter().enumerate() {
                tokens.push((row.try_get::<_, &[u8]>(column)?.try_into().map_err(ApiError::internal)?, which));
            }
        }
        Ok(tokens)
    }
}

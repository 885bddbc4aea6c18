//! The tokens of the other homes whose servers share this database. Each stands for what this home's own of its kind does.

use std::collections::HashMap;
use std::sync::Mutex;

use local::{HomeToken, locked};
use tokio::sync::watch;

use super::{Caller, Credentials};
use crate::ApiResult;
use crate::store::TokenHash;
use crate::store::postgres::{Homes, home_mark};

pub(crate) struct HomeTokens {
    /// One read at a time, so that wrong tokens never hold up the lease, whose connection it is.
    homes: tokio::sync::Mutex<Homes>,
    callers: Mutex<HashMap<TokenHash, Caller>>,
    /// Those that were in force and are gone, until somebody has ended what came of them.
    pub ended: watch::Sender<Vec<HomeToken>>,
}

impl HomeTokens {
    pub fn new(homes: Homes) -> Self {
        Self { homes: homes.into(), callers: Mutex::default(), ended: watch::Sender::default() }
    }

    /// A home may have entered it a moment ago, so the database is asked before it counts as unknown.
    pub async fn identify(&self, credentials: &Credentials, token: &str) -> ApiResult<Option<Caller>> {
        let mark = home_mark(token);
        if !locked(&self.callers).contains_key(&mark) {
            self.read(credentials).await?;
        }
        Ok(locked(&self.callers).get(&mark).cloned())
    }

    /// Puts in force what the database has now.
    pub async fn read(&self, credentials: &Credentials) -> ApiResult<Vec<(TokenHash, HomeToken)>> {
        let homes = self.homes.lock().await;
        let tokens = homes.tokens().await?;
        let mut callers = locked(&self.callers);
        for (_, ended) in callers.extract_if(|mark, _| tokens.iter().all(|(entered, _)| entered != mark)) {
            ended.stopped.cancel();
            let kind = HomeToken::ALL.into_iter().find(|which| which.id() == ended.credential.id);
            self.ended.send_modify(|kinds| kinds.extend(kind));
        }
        for (mark, own) in tokens.iter().filter_map(|(mark, which)| Some((mark, credentials.get(which.id())?))) {
            callers.entry(*mark).or_insert_with(|| Caller { stopped: own.stopped.child_token(), ..own });
        }
        Ok(tokens)
    }
}

//! What a canvas's channels have been told, kept in the store so that the next server sends what this one still owed.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use shared::view::InboxItem;
use shared::{Canvas, Timestamp};
use tokio::sync::{mpsc, oneshot};

use super::notice::{self, Matter};
use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

const TOLD: &str = "told";

/// It holds no text, so a redaction has nothing to reach here.
#[derive(Serialize, Deserialize)]
pub struct Told {
    pub waiting: BTreeSet<Matter>,
    /// Goals that finished before this are no news.
    pub at: Timestamp,
}

/// The notices of one look at a canvas, on their way.
pub struct Batch {
    pub told: Told,
    /// Each fires once its notice has arrived or is given up.
    pub deliveries: Vec<oneshot::Receiver<()>>,
}

impl Told {
    pub fn of(state: &Canvas, inbox: &[InboxItem], at: Timestamp) -> Self {
        Self { waiting: inbox.iter().filter_map(|item| notice::matter(state, item)).collect(), at }
    }

    pub async fn stored(app: &App, canvas: &CanvasHandle) -> ApiResult<Option<Self>> {
        app.store.blob_json(canvas.code(), TOLD, "").await
    }
}

/// A batch counts as told once it and all before it have ended. Until then a new server repeats it.
pub async fn keep(app: App, canvas: CanvasHandle, mut batches: mpsc::UnboundedReceiver<Batch>) {
    let mut kept = None;
    while let Some(Batch { told, deliveries }) = batches.recv().await {
        if deliveries.is_empty() && kept.as_ref() == Some(&told.waiting) {
            continue;
        }
        if try_join_all(deliveries).await.is_err() {
            // One was cut off, so no later batch may count either.
            return std::future::pending().await;
        }
        match app.store.put_blob_json(canvas.code(), TOLD, "", &told).await {
            Ok(()) => kept = Some(told.waiting),
            Err(error) => tracing::warn!("a restart may repeat notifications: {error}"),
        }
    }
}

//! What spans the canvases that a credential reaches. Samples are left out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CanvasInfo;
use crate::view::{Digest, InboxItem, Stall, Working};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JointInbox {
    /// Changes whenever the rest does.
    pub stamp: String,
    pub canvases: Vec<CanvasInbox>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CanvasInbox {
    pub canvas: CanvasInfo,
    pub items: Vec<InboxItem>,
    pub stalls: Vec<Stall>,
    pub working: Vec<Working>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub issue_troubles: Vec<crate::Text>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CanvasDigest {
    pub canvas: CanvasInfo,
    pub digest: Digest,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SeenInbox {
    /// A `stamp`. The answer waits until there is another, for up to four minutes.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub seen: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KnownCanvases {
    /// The answer waits while there are this many, for up to four minutes. A restore can leave fewer.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub known: Option<usize>,
}

impl JointInbox {
    pub fn new(canvases: Vec<CanvasInbox>) -> Self {
        Self { stamp: crate::text::fingerprint(&canvases), canvases }
    }

    /// Every item with its canvas, the most blocking first.
    pub fn items(&self) -> Vec<(&CanvasInfo, &InboxItem)> {
        let mut items = Vec::<(&CanvasInfo, &InboxItem)>::new();
        let rank = |item: &InboxItem| (std::cmp::Reverse(item.blocks), item.since);
        for inbox in &self.canvases {
            for item in &inbox.items {
                // A sort of its own would cost the board kilobytes.
                items.insert(items.partition_point(|(_, other)| rank(other) <= rank(item)), (&inbox.canvas, item));
            }
        }
        items
    }
}

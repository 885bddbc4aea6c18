//! Which version of a diff each person last looked at. It follows them from device to device, and is no event.

use axum::Json;
use axum::extract::State;
use local::Git;
use serde::{Deserialize, Serialize};
use shared::api::git::{Diff, DiffLook};
use shared::{Subject, Timestamp};

use super::change::Span;
use super::changes;
use super::interdiff::{Interdiff, Overlay};
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::hosting::{Bare, Project};
use crate::http::{JsonBody, Param};
use crate::{ApiResult, App};

const KIND: &str = "looked";

#[derive(Serialize, Deserialize)]
struct SeenVersion {
    at: Timestamp,
    spans: Vec<Span>,
}

/// What a caller is to be shown of a change.
pub(super) struct Comparison {
    pub spans: Vec<(Git, Span)>,
    /// All but its files.
    pub diff: Diff,
    /// Holds the trees that `spans` name.
    pub _overlay: Option<Overlay>,
}

impl Comparison {
    /// The whole change, or with `since`, what the caller has not seen of it.
    pub async fn of(app: &App, canvas: &CanvasHandle, caller: &Caller, id: Subject, since: bool) -> ApiResult<Self> {
        let spans = changes::spans(app, canvas, id).await?;
        let present: Vec<Span> = spans.iter().map(|(_, span)| span.clone()).collect();
        let seen = app.store.blob_json(canvas.code(), KIND, &key(caller, id)).await?;
        let earlier = other_than(&present, seen).filter(|_| caller.rights().is_person());
        let commit = present.last().map(|span| span.to.clone());
        let mut whole = Self { spans, diff: Diff { commit, ..Diff::default() }, _overlay: None };
        let (Some(earlier), Some((git, _))) = (earlier, whole.spans.first()) else { return Ok(whole) };
        if !since {
            whole.diff.looked_at = Some(earlier.at);
            return Ok(whole);
        }

        let bare = Bare::existing(app, canvas.code()).await?.map(|bare| bare.git);
        let project = Project::at_hand(app, &canvas.state()).map(|project| project.git);
        let overlay = Overlay::over(&Vec::from_iter(bare.into_iter().chain(project))).await?;
        let git = overlay.on(git);
        let Some(interdiff) = Interdiff::between(&git, &earlier.spans, &present).await? else { return Ok(whole) };
        Ok(Self {
            spans: interdiff.spans.into_iter().map(|span| (git.clone(), span)).collect(),
            diff: Diff { looked_at: Some(earlier.at), since, shown_whole: interdiff.whole, ..whole.diff },
            _overlay: Some(overlay),
        })
    }
}

/// The last two versions are kept, so that looking at what is new does not make it old.
pub(super) async fn note(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(id): Param<Subject>,
    JsonBody(look): JsonBody<DiffLook>,
) -> ApiResult<Json<()>> {
    let spans: Vec<Span> = changes::spans(&app, &canvas, id).await?.into_iter().map(|(_, span)| span).collect();
    if spans.last().is_none_or(|span| span.to != look.commit) {
        return Ok(Json(()));
    }
    let add = move |seen| {
        let earlier = other_than(&spans, seen);
        Some(Vec::from_iter([SeenVersion { at: local::now(), spans }].into_iter().chain(earlier)))
    };
    app.store.update_blob_json(canvas.code(), KIND, &key(&caller, id), add).await.map(Json)
}

fn key(caller: &Caller, id: Subject) -> String {
    format!("{id}/{}", caller.actor.person.as_ref().unwrap_or(&caller.actor.name))
}

/// `seen` is newest first.
fn other_than(present: &[Span], seen: Option<Vec<SeenVersion>>) -> Option<SeenVersion> {
    seen?.into_iter().find(|version| version.spans != present)
}

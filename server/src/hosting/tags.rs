//! The project's tags that a mission may see: those on its goal's history, so that the host's other work stays private.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use local::locked;
use shared::view::MissionView;
use shared::{GoalId, Refusal, Step};

use super::{Bare, Project};
use crate::App;
use crate::engine::{CanvasHandle, PerCanvas};

const FORMAT: &str = "--format=%(refname) %(objectname)";

type Tags = BTreeMap<String, String>;

/// What each goal was last given, and all the tags and commits that this was chosen from.
#[derive(Default)]
pub struct GivenTags(PerCanvas<Mutex<HashMap<GoalId, (String, Tags)>>>);

/// None where the repository is out of reach, which the worker finds out and tells itself.
pub async fn tags_for(
    app: &App,
    given: &GivenTags,
    canvas: &CanvasHandle,
    view: &MissionView,
) -> BTreeMap<String, String> {
    of_goal(app, given, canvas, view.goal, view.step == Step::Deliver).await
}

pub async fn of_goal(app: &App, given: &GivenTags, canvas: &CanvasHandle, id: GoalId, is_delivery: bool) -> Tags {
    let found = choose(app, given, canvas, id, is_delivery).await;
    found.inspect_err(|error| tracing::warn!("{id} gets no tags: {error}")).unwrap_or_default()
}

async fn choose(
    app: &App,
    given: &GivenTags,
    canvas: &CanvasHandle,
    id: GoalId,
    is_delivery: bool,
) -> Result<Tags, Refusal> {
    let (state, given) = (canvas.state(), given.0.of(canvas));
    let project = Project::open(app, &state).await?;
    let all = project.git.run(&["for-each-ref", FORMAT, "refs/tags"]).await?;
    let Some(branch) = state.goal(id)?.branch.as_ref().filter(|_| !all.is_empty()) else { return Ok(BTreeMap::new()) };
    // After a move to another base, `start` is a stand-in that only the server has.
    let tip = match !is_delivery && project.git.resolve(&branch.start).await?.is_some() {
        true => branch.start.clone(),
        false => project.known_base(&state, state.goal(id)?).await?.commit,
    };
    let source = format!("{tip}\n{all}");
    if let Some((_, tags)) = locked(&given).get(&id).filter(|(known, _)| *known == source) {
        return Ok(tags.clone());
    }
    let listed = project.git.run(&["for-each-ref", FORMAT, &format!("--merged={tip}"), "refs/tags"]).await?;
    let tags = listed.lines().filter_map(|line| line.split_once(' '));
    let tags: BTreeMap<String, String> = tags.map(|(name, id)| (name.to_owned(), id.to_owned())).collect();
    Bare::open(app, canvas.code()).await?.take_objects(&project.git, tags.values()).await?;
    let mut given = locked(&given);
    given.retain(|goal, _| state.goal(*goal).is_ok_and(|goal| goal.is_open()));
    given.insert(id, (source, tags.clone()));
    Ok(tags)
}

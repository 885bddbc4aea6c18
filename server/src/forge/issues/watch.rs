//! Asks GitHub once a minute while `issue_label` is set. What to do follows from the record and from what is on GitHub,
//! so a round that is cut short is simply done again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use local::words::count;
use serde_json::{Value, json};
use shared::{Brief, GoalId, ISSUE_CLOSED, ISSUE_TEXT, Issue, IssueOrder, IssueSight, Policy, StatusComment, Text};

use super::address::IssueAddress;
use super::tracker::{Comment, Posted, Tracker};
use super::{repository_of, status, words};
use crate::App;
use crate::engine::CanvasHandle;
use crate::forge::api::{Api, ApiTrouble, ApiTroubleKind, Holds};

/// No shorter than a call of `gh` may take, so that none is left of a server that was killed a round ago.
const PAUSE: Duration = Duration::from_secs(60);
/// After failures in a row the pause doubles this often.
const DOUBLINGS_MAX: u32 = 3;
/// GitHub asks for it.
const PAUSE_AFTER_WRITING: Duration = Duration::from_secs(1);
/// Each is a comment, and GitHub allows 500 of those in an hour.
const TAKEN_PER_ROUND: usize = 5;
const TROUBLES_SHOWN: usize = 10;

pub async fn watch(app: App, holds: Arc<Holds>, canvas: CanvasHandle) {
    let mut states = canvas.follow();
    loop {
        let label = canvas.state().settings.issue_label.clone();
        let work = async {
            match &label {
                Some(label) => Watcher::new(&app, &holds, &canvas, label).run().await,
                None => show(&canvas, Vec::new()).await,
            }
            std::future::pending().await
        };
        let changed = async { states.wait_for(|state| state.settings.issue_label != label).await.is_ok() };
        if !tokio::select! { biased; is_live = changed => is_live, is_live = work => is_live } {
            return;
        }
    }
}

async fn show(canvas: &CanvasHandle, mut troubles: Vec<String>) {
    if troubles.len() > TROUBLES_SHOWN {
        let more = troubles.split_off(TROUBLES_SHOWN).len();
        troubles.push(format!("There is trouble with {} as well.", count(more, "more issue")));
    }
    let troubles: Vec<Text> = troubles.into_iter().map(Text::from).collect();
    if troubles != canvas.state().issues.troubles
        && let Err(error) = canvas.observe(IssueSight::Troubled { troubles }.into()).await
    {
        tracing::warn!("cannot record the trouble with the issues of {}: {error}", canvas.code());
    }
}

struct Watcher<'a> {
    app: &'a App,
    holds: &'a Arc<Holds>,
    canvas: &'a CanvasHandle,
    label: &'a str,
    is_first_round: bool,
    /// Why a labelled issue was not taken, by its id and the time of its last change.
    passed_over: HashMap<(String, String), String>,
}

impl<'a> Watcher<'a> {
    fn new(app: &'a App, holds: &'a Arc<Holds>, canvas: &'a CanvasHandle, label: &'a str) -> Self {
        Self { app, holds, canvas, label, is_first_round: true, passed_over: HashMap::new() }
    }

    async fn run(mut self) {
        let (mut api, mut failures) = (None, 0u32);
        loop {
            let troubles = self.round(&mut api).await;
            failures = match &troubles {
                Err(trouble) if trouble.kind != ApiTroubleKind::Limited => failures + 1,
                _ => 0,
            };
            self.is_first_round = false;
            show(self.canvas, troubles.unwrap_or_else(|trouble| vec![trouble.message])).await;
            self.rest(PAUSE * 2u32.pow(failures.saturating_sub(1).min(DOUBLINGS_MAX))).await;
        }
    }

    async fn rest(&self, time: Duration) {
        let clock = self.app.engine.clock();
        clock.wait(clock.now() + time, std::future::pending()).await;
    }

    /// Gives the trouble with single issues.
    async fn round(&mut self, api: &mut Option<Api>) -> Result<Vec<String>, ApiTrouble> {
        let repository = repository_of(self.app, &self.canvas.state()).await?;
        api.take_if(|api| api.host != repository.host);
        let api = api.get_or_insert_with(|| Api::new(self.app, self.holds, &repository.host));
        let mut tracker = Tracker::open(api, &repository).await?;
        let path = tracker.repository.path();
        if !tracker.may_write {
            let why = format!(
                "gh's login has no write access to {path}, and so cannot tell who has. Run `gh auth login` on the host."
            );
            return Err(ApiTrouble::refused(why));
        }
        let unread = format!("The issues of {path} cannot be listed.");
        let labelled = tracker.labelled(self.label).await.map_err(|trouble| trouble.of(&unread))?;

        let (mut troubles, mut passed_over, mut taken) = (Vec::new(), HashMap::new(), 0);
        let mut note = |trouble: ApiTrouble, what: String| match trouble.of(&what) {
            trouble if trouble.is_local() => {
                troubles.push(trouble.message);
                Ok(())
            }
            trouble => Err(trouble),
        };
        for issue in &labelled {
            if taken == TAKEN_PER_ROUND || self.canvas.state().issues.goals.contains_key(&issue.node_id) {
                continue;
            }
            let (key, what) =
                ((issue.node_id.clone(), issue.updated_at.clone()), format!("Issue {} is not taken.", issue.number));
            let outcome = match self.passed_over.get(&key).cloned() {
                Some(why) => Ok(Some(why)),
                None => self.take(&mut tracker, issue).await,
            };
            match outcome {
                Ok(None) => taken += 1,
                Ok(Some(why)) => {
                    // Kept at once too, since a rate limit may end this round.
                    self.passed_over.insert(key.clone(), why.clone());
                    passed_over.insert(key, why.clone());
                    note(ApiTrouble::refused(why), what)?;
                }
                Err(trouble) => note(trouble, what)?,
            }
        }
        self.passed_over = passed_over;

        let followed: Vec<GoalId> = self.canvas.state().issues.followed.iter().copied().collect();
        for id in followed {
            if let Err(trouble) = self.follow(&mut tracker, id, &labelled).await {
                note(trouble, format!("The issue of {id} is not kept up to date."))?;
            }
        }
        tracker.api.forget_unused();
        Ok(troubles)
    }

    /// Makes a goal of a labelled issue, or says why not.
    async fn take(&self, tracker: &mut Tracker<'_>, posted: &Posted) -> Result<Option<String>, ApiTrouble> {
        let by_hand = format!("`tandem goal {}` takes it all the same.", posted.html_url);
        let events = tracker.events(posted).await?;
        let Some(labelling) = events.iter().rfind(|event| event.adds(self.label)) else {
            return Err(ApiTrouble::refused(format!("GitHub does not say who labelled it. {by_hand}")));
        };
        if !tracker.is_writer(labelling.actor.as_ref()).await? {
            let by = words::name(labelling.actor.as_ref());
            return Ok(Some(format!("It was labelled by {by}, who is not a person with write access. {by_hand}")));
        }
        let comments = tracker.comments(posted).await?;
        if !comments.statuses.is_empty() {
            let why = "It has Tandem's comment already, from another canvas or from after a backup that was restored.";
            return Ok(Some(format!("{why} {by_hand}")));
        }
        let mut parts = vec![tracker.text(posted, &events).await?];
        parts.extend(tracker.remarks(&comments.others).await?);
        let words::Intake { issue, title, intent, later } = words::intake(posted, "", parts, Some(labelling.at()));
        // Nobody is here to see what is checked out, and GitHub closes an issue only for a merge into the default branch.
        let settings = self.canvas.state().settings.clone();
        let base = tracker.default_branch.clone().filter(|_| settings.base.is_none());
        let policy = Some(Box::new(Policy { base, ..Policy::of_new_goal(&settings, true) }));
        let order = IssueOrder::Goal { title, brief: Brief { intent, ..Brief::default() }, policy, plan: true };
        self.record(IssueSight::Taken { issue, order, later }).await.map(|()| None)
    }

    async fn follow(&self, tracker: &mut Tracker<'_>, goal: GoalId, labelled: &[Posted]) -> Result<(), ApiTrouble> {
        let Some(issue) = self.canvas.state().goal(goal)?.issue.clone() else { return Ok(()) };
        let is_latest = self.canvas.state().issues.goals.get(&issue.id) == Some(&goal);
        let is_wanted = self.is_open(goal) || is_latest && issue.comment != StatusComment::Unwritten;
        let posted = if is_wanted { find(tracker, &issue, labelled).await? } else { None };
        let Some(posted) = posted else {
            return self
                .record(match self.is_open(goal) {
                    true => IssueSight::Changed { goal, parts: vec![words::vanishing()], gone: Vec::new() },
                    false => IssueSight::Commented { goal, comment: StatusComment::Final },
                })
                .await;
        };
        // Its own pull request closing it is no news.
        let pull = self.canvas.state().goal(goal)?.pull_request.clone();
        if let Some(pull) = pull.filter(|pull| pull.open && posted.state == "closed" && self.is_open(goal)) {
            crate::forge::look(self.app, self.canvas, goal, &pull.url).await?;
        }
        let comments = tracker.comments(&posted).await?;
        if self.is_open(goal) {
            self.record(changes(tracker, goal, &issue, &posted, comments.others).await?).await?;
        }
        let found = status::own(comments.statuses, self.canvas.code());
        self.comment(tracker, goal, issue.comment, &posted, found).await
    }

    async fn comment(
        &self,
        tracker: &mut Tracker<'_>,
        id: GoalId,
        stage: StatusComment,
        posted: &Posted,
        found: Option<Comment>,
    ) -> Result<(), ApiTrouble> {
        let state = self.canvas.state();
        let goal = state.goal(id)?;
        let body = status::comment(&state, self.canvas.code(), goal, &tracker.repository);
        let write = match (found, stage) {
            // A restored goal would take back what its comment has said since.
            _ if goal.is_open() && posted.state == "closed" => return Ok(()),
            (Some(found), _) => {
                (found.body.as_ref() != Some(&body)).then(|| ("PATCH", format!("issues/comments/{}", found.id)))
            }
            // The `gh` of a server that was killed may still be sending it.
            (None, StatusComment::Begun) if self.is_first_round => return Ok(()),
            (None, StatusComment::Unwritten | StatusComment::Begun) if goal.is_open() => {
                self.record(IssueSight::Commented { goal: id, comment: StatusComment::Begun }).await?;
                Some(("POST", format!("issues/{}/comments", posted.number)))
            }
            // Somebody deleted it, or the goal was over before it was written.
            (None, _) => None,
        };
        if let Some((method, route)) = &write {
            tracker.api.send::<Value>(method, &tracker.route(route), json!({"body": body})).await?;
        }
        let comment = if goal.is_open() { StatusComment::Written } else { StatusComment::Final };
        self.record(IssueSight::Commented { goal: id, comment }).await?;
        if write.is_some() {
            self.rest(PAUSE_AFTER_WRITING).await;
        }
        Ok(())
    }

    fn is_open(&self, id: GoalId) -> bool {
        self.canvas.state().goal(id).is_ok_and(|goal| goal.is_open())
    }

    /// The rules store nothing for what is no news.
    async fn record(&self, sight: IssueSight) -> Result<(), ApiTrouble> {
        self.canvas.observe(sight.into()).await?;
        Ok(())
    }
}

/// Nothing if it is no longer in this repository.
async fn find(tracker: &mut Tracker<'_>, issue: &Issue, labelled: &[Posted]) -> Result<Option<Posted>, ApiTrouble> {
    if let Some(listed) = labelled.iter().find(|listed| listed.node_id == issue.id) {
        return Ok(Some(listed.clone()));
    }
    let has_vanished = issue.seen.get(ISSUE_CLOSED).is_some_and(|version| version == words::VANISHED);
    let Some(address) = IssueAddress::of(&issue.url).filter(|_| !has_vanished) else { return Ok(None) };
    let is_here =
        |posted: &Posted| IssueAddress::of(&posted.html_url).is_some_and(|it| it.repository.is(&tracker.repository));
    match tracker.api.get::<Posted>(&format!("repos/{}/issues/{}", tracker.repository.path(), address.number)).await {
        Ok(posted) => Ok(Some(posted).filter(|posted| posted.node_id == issue.id && is_here(posted))),
        Err(ApiTrouble { kind: ApiTroubleKind::Missing, .. }) => Ok(None),
        Err(trouble) => Err(trouble),
    }
}

/// How an issue differs from what its goal has seen of it.
async fn changes(
    tracker: &mut Tracker<'_>,
    goal: GoalId,
    issue: &Issue,
    posted: &Posted,
    mut comments: Vec<Comment>,
) -> Result<IssueSight, ApiTrouble> {
    let present: HashMap<String, String> = comments.iter().map(words::identity).collect();
    let mut parts = Vec::new();
    if issue.seen.get(ISSUE_TEXT) != Some(&words::version_of_text(posted)) {
        let events = tracker.events(posted).await?;
        parts.push(tracker.text(posted, &events).await?.part);
    }
    comments.retain(|comment| {
        let (key, version) = words::identity(comment);
        issue.seen.get(&key) != Some(&version)
    });
    for words::Dated { mut part, .. } in tracker.remarks(&comments).await? {
        if issue.seen.contains_key(&part.key) {
            part.about = "A comment on the issue was edited.".into();
        }
        parts.push(part);
    }
    parts.extend(words::closing(posted));
    let is_there =
        |key: &str| key == ISSUE_TEXT || key == ISSUE_CLOSED && posted.state == "closed" || present.contains_key(key);
    let gone: Vec<String> = issue.seen.keys().filter(|key| !is_there(key)).cloned().collect();
    Ok(IssueSight::Changed { goal, parts, gone })
}

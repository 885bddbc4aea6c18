//! Where each part of the server is plugged in.

use shared::api::RedactionReport;
use shared::{Actor, Capacity, Command};

use crate::engine::CanvasHandle;
use crate::routing::Route;
use crate::{ApiResult, App};

/// Every route. Access checks, the OpenAPI document and the access tests are all driven by this table.
pub fn routes() -> Vec<Route> {
    let mut routes = crate::routes::all();
    routes.extend(crate::tools::routes());
    routes.extend(crate::documents::routes());
    routes.extend(crate::sync::routes());
    routes.extend(crate::notify::routes());
    routes.extend(crate::git::routes());
    routes.extend(crate::missions::routes());
    routes.extend(crate::schedules::routes());
    routes.extend(crate::team::routes());
    routes.extend(crate::transfer::routes());
    routes
}

/// Starts a canvas's reactors: when the server starts, and when the canvas is made.
pub(crate) fn start_reactors(app: &App, canvas: &CanvasHandle) {
    app.spawn(crate::engine::expire_leases(canvas.clone()));
    app.spawn(crate::missions::follow_missions(canvas.clone()));
    // Those two are brief, and a caller can tell at once if they lag. The rest run apart from requests.
    let _apart = app.reactors.enter();
    app.spawn(crate::reactors::pace(canvas.clone()));
    app.spawn(crate::engine::verify_skipped(app.store.clone(), canvas.clone(), app.stopping.clone()));
    app.spawn(crate::engine::keep_up(app.store.clone(), canvas.clone()));
    app.spawn(crate::awake::follow(canvas.clone()));
    app.spawn(crate::redact::resume(app.clone(), canvas.clone()));
    crate::reactors::keep_running(app, canvas, crate::missions::prune);
    crate::reactors::keep_running(app, canvas, |_, canvas| crate::schedules::follow(canvas));
    app.spawn(crate::sync::project(canvas.clone()));
    crate::reactors::keep_running(app, canvas, crate::notify::watch);
    crate::reactors::keep_running(app, canvas, crate::github::issues::watch);
    crate::git::start_reactors(app, canvas);
}

/// Looks at the world before a caller's command is decided. It may add what it saw to the command, or refuse it.
pub(crate) async fn before_command(
    app: &App,
    canvas: &CanvasHandle,
    actor: &Actor,
    command: &mut Command,
) -> ApiResult<()> {
    crate::schedules::admit(canvas, command)?;
    crate::git::admit(app, canvas, actor, command).await?;
    crate::git::look_at_work(app, canvas, actor, command).await?;
    crate::github::issues::read_if_named(app, canvas, actor.rights, command).await?;
    if let Command::StartMission { capacity, .. } = command {
        capacity.spoken_for = canvas.part::<crate::missions::Fleet>().spoken_for();
    }
    Ok(())
}

/// What the connected workers offer, which the inbox and the digest take into account.
pub(crate) fn fleet(canvas: &CanvasHandle) -> Vec<Capacity> {
    canvas.part::<crate::missions::Fleet>().capacities()
}

/// Removes a secret from what the modules store outside the record, or with `dry_run` only reports where it is.
pub(crate) async fn redact(
    app: &App,
    canvas: &CanvasHandle,
    secret: &str,
    dry_run: bool,
    report: &mut RedactionReport,
) -> ApiResult<()> {
    report.logs += crate::missions::redact(app, canvas, secret, dry_run).await?;
    report.documents = crate::documents::holding(app, canvas, secret).await?;
    if !dry_run {
        crate::documents::purge(app, canvas, &report.documents, secret).await?;
    }
    Ok(())
}

//! Lets a test move the lease clock of a server that it started, through that server's stdin.

use std::collections::BTreeMap;
use std::time::Duration;

use local::{Failure, Home, terminal};
use server::App;
use server::engine::StoppedClock;

/// A home that has been used may hold real claims, which would never run out.
pub fn for_new_home(home: &Home) -> Result<StoppedClock, Failure> {
    match home.has_record() {
        true => Err(Failure::usage("--stopped-clock is for tests.").hint("set TANDEM_HOME to an empty folder.")),
        false => Ok(StoppedClock::default()),
    }
}

/// Obeys lines of `pass SECONDS` or `freeze SECONDS`, and answers each with the seconds that every lease has left.
pub fn obey_stdin(clock: StoppedClock, app: App) {
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            let (verb, seconds) = line.split_once(' ').unwrap_or_default();
            match (verb, seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())) {
                ("pass", Some(time)) => clock.pass(time),
                ("freeze", Some(time)) => clock.freeze_for(time),
                _ => terminal::note("Say `pass SECONDS` or `freeze SECONDS`."),
            }
            let mut left = BTreeMap::new();
            for canvas in app.engine.canvases() {
                for lease in canvas.state().leases.keys() {
                    left.insert(lease.to_string(), canvas.time_left(*lease).unwrap_or_default().as_secs_f64());
                }
            }
            terminal::say(serde_json::json!(left));
        }
    });
}

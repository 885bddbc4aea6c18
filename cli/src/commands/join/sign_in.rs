//! Joining a host that has an identity provider.
//!
//! The code travels from the browser to this terminal, by hand. So the browser may be on any computer, and whoever
//! opens a stranger's link signs nothing of the stranger's in.

use client::Client;
use local::terminal::note;
use local::{Failure, terminal};
use reqwest::Url;
use shared::api::{OIDC_START, PREFIX};

use crate::browser;

/// `page` is the host's address, or that of a page of the canvas to join.
pub async fn code(host: &Client, page: &Url, opens_browser: bool) -> anyhow::Result<String> {
    let start = match host.get::<Option<String>>("/oidc").await {
        // A host of an earlier release has no such route.
        Err(error) if Failure::is(&error, "unauthorized") => None,
        start => start?,
    };
    let start = start.ok_or_else(|| {
        Failure::usage("That is not an invite link, and its host has no sign-in.")
            .hint("pass all of the link, in quotes: 'https://HOST/join#invite=CODE'.")
    })?;
    // Another address than the one that was typed would be given a code for a host that the person never named.
    let mut link = page.join(&format!("{PREFIX}{OIDC_START}"))?;
    if let Some(public) = start.strip_suffix(link.path()).filter(|_| start != link.as_str()) {
        let failure = Failure::usage(format!("That host signs people in at {public}."));
        return Err(failure.hint("if you trust that address, pass it instead.").into());
    }
    link.query_pairs_mut().append_pair("terminal", "true").append_pair("path", page.path());
    note(format!("Open this in a browser, on any computer, and sign in:\n{link}"));
    if opens_browser && terminal::has_terminal() {
        browser::show(link.as_str());
    }
    terminal::prompt("Paste the code that it shows:");
    let typed = terminal::typed_line().filter(|code| !code.is_empty());
    let none = || Failure::new("You have not joined, since no code was given.").hint("run this again, and paste it.");
    Ok(typed.ok_or_else(none)?)
}

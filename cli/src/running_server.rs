//! Asking how things stand, which must start no server, restart no older one and wait long for none.

use client::{Access, Client, UNREACHABLE};
use local::Failure;

use crate::Context;
use crate::everywhere::ANSWER_TIME;

/// Gives nothing if no server runs.
pub async fn ask<T>(
    context: &Context,
    question: impl AsyncFnOnce(Client) -> anyhow::Result<T>,
) -> anyhow::Result<Option<T>> {
    let mut asked = None;
    let answer = async {
        let Some(client) = find(context).await? else { return Ok(None) };
        asked = Some(client.clone());
        question(client).await.map(Some)
    };
    if let Ok(answer) = tokio::time::timeout(ANSWER_TIME, answer).await {
        return answer;
    }
    let (url, hint) = match (asked.filter(|client| !client.is_local()), context.home.server_info()) {
        (Some(host), _) => (host.url().await?, "check that its computer is awake, then try again.".to_owned()),
        (None, Some(server)) => (
            server.url,
            format!(
                "it may be suspended or overloaded. Try again, or end process {} and run `tandem start`.",
                server.pid
            ),
        ),
        (None, None) => (context.other_url().unwrap_or_default(), "try again.".to_owned()),
    };
    let silent = format!("The server at {url} has not answered in {} seconds.", ANSWER_TIME.as_secs());
    Err(Failure::new(silent).code(UNREACHABLE).hint(hint).into())
}

async fn find(context: &Context) -> anyhow::Result<Option<Client>> {
    let own = context.running_client()?;
    // Only this home's server knows whether the repository is one of its own, and asking would start it.
    let may_be_own = own.is_none()
        && context.code.is_none()
        && context.repository.is_some()
        && context.home.has_record()
        && context.joined_project()?.is_none();
    if context.other_url().is_some() || !may_be_own && context.joined_host().await?.is_some() {
        return context.client(Access::Agent).await.map(|client| Some(client.once()));
    }
    Ok(own)
}

//! Answering from a notification. Each option has an address of its own, signed by this server, that can do one thing:
//! give that answer to that question, as the channel's owner, while both the question and the channel last.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use local::random;
use local::terminal::clean;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shared::api::CommandRequest;
use shared::{Code, Command, LeaseId, Need, Refusal, Ruling, Subject, Text};

use super::channels::{self, Stored};
use super::notice::Notice;
use crate::commands::Commands;
use crate::store::SERVER;
use crate::{ApiError, ApiResult, App};

const KIND: &str = "push";
const KEY: &str = "answers";
/// With six options and their addresses, this fits the 4 kB of a push. A longer question is answered on the board.
const QUESTION_BYTES_MAX: usize = 600;

/// A question as one channel shows it.
pub struct QuotedQuestion {
    pub question: String,
    /// None unless the whole question is shown, to someone who may answer it.
    pub options: Vec<SignedOption>,
}

#[derive(Serialize)]
pub struct SignedOption {
    pub text: String,
    /// A POST to it gives this answer.
    pub url: String,
}

/// What an address allows: the channel, the canvas, who asked under which lease, and the option's `wording`.
#[derive(Serialize, Deserialize)]
struct AnswerTerms(String, String, Subject, LeaseId, String);

/// A hash of the question and one option. After a restore, another question can be asked under the same lease's id.
fn wording(need: &Need, option: &Text) -> String {
    URL_SAFE_NO_PAD.encode(&Sha256::digest(format!("{option}\n{}", need.detail))[..12])
}

/// `origin` starts each address.
pub async fn quote(app: &App, stored: &Stored, notice: &Notice, origin: &str) -> ApiResult<Option<QuotedQuestion>> {
    let (Some((subject, need)), Some(code), true) = (&notice.question, &notice.canvas, stored.quotes_questions(app))
    else {
        return Ok(None);
    };
    let mut question = clean(&need.detail);
    let is_whole = question.len() <= QUESTION_BYTES_MAX;
    if !is_whole {
        question.replace_range(question.floor_char_boundary(QUESTION_BYTES_MAX).., "…");
    }
    let decides = stored.holder(app).is_some_and(|holder| holder.rights().decides());
    let mut options = Vec::new();
    if let Some(asked) = need.asked.filter(|_| is_whole && decides) {
        let signer = signer(app).await?;
        for option in &need.options {
            let chosen = wording(need, option);
            let terms =
                serde_json::to_vec(&AnswerTerms(stored.channel.id.clone(), code.clone(), *subject, asked, chosen))?;
            let signature = signer.clone().chain_update(&terms).finalize().into_bytes();
            let token = [&terms[..], &signature[..]].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
            options.push(SignedOption { text: clean(option), url: format!("{origin}/api/v1/answers/{token}") });
        }
    }
    Ok(Some(QuotedQuestion { question, options }))
}

/// Gives the answer that a token stands for.
pub async fn redeem(app: &App, commands: &Commands, token: &str) -> ApiResult<shared::Reply> {
    let signer = signer(app).await?;
    let verified = || {
        let (terms, signature) = token.split_once('.')?;
        let (terms, signature) = (URL_SAFE_NO_PAD.decode(terms).ok()?, URL_SAFE_NO_PAD.decode(signature).ok()?);
        signer.chain_update(&terms).verify_slice(&signature).ok()?;
        serde_json::from_slice::<AnswerTerms>(&terms).ok()
    };
    let unknown = || Refusal::new(Code::Unauthorized, "This notification can no longer answer. Open the board.");
    let AnswerTerms(channel, code, id, asked, chosen) = verified().ok_or_else(unknown)?;
    let stored = channels::all(app).await?.into_iter().find(|it| it.channel.id == channel && it.quotes_questions(app));
    let caller = stored.and_then(|stored| stored.holder(app)).ok_or_else(unknown)?;
    let canvas = caller.canvas(&app.engine, &code)?;
    let state = canvas.state();
    let (need, digest) = match id {
        Subject::Task(id) => state.task(id).map(|task| (task.state.need(), task.digest()))?,
        Subject::Goal(id) => state.goal(id).map(|goal| (goal.need.as_ref(), goal.digest()))?,
    };
    let need = need.filter(|need| need.asked == Some(asked));
    let option = need.and_then(|need| need.options.iter().find(|option| wording(need, option) == chosen));
    let closed = || Refusal::conflict(format!("That question is closed. Open {id} to see where it stands."));
    let command = Command::Retry(Ruling { id, reason: option.ok_or_else(closed)?.clone(), shown: Some(digest) });
    Ok(commands.submit(app, &canvas, &caller, CommandRequest { command, request: None, agent: None }).await?.reply)
}

/// Makes the key on first use.
async fn signer(app: &App) -> ApiResult<Hmac<Sha256>> {
    let key = match app.store.blob(SERVER, KIND, KEY).await? {
        Some(key) => key,
        None => app.store.blob_or_put(SERVER, KIND, KEY, random::<32>().to_vec()).await?,
    };
    Hmac::new_from_slice(&key).map_err(ApiError::internal)
}

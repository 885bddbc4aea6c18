//! Git's smart HTTP protocol, streamed between a request and `git upload-pack` or `git receive-pack`.

use std::io::{self, Cursor, Write};
use std::process::Stdio;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, TryStreamExt};
use local::{Git, GitError};
use shared::{LeaseId, Refusal};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::io::{ReaderStream, StreamReader};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::packet::{FLUSH, PushCommands, packet};
use super::{Bare, BareDraft};
use crate::ApiError;

/// What git prints for a push that is refused.
pub const NOT_YOUR_REF: &str = "only refs/leases/LEASE can be pushed, and only while you hold that lease";
/// Git compresses only a fetch's list of wants and haves, which is far smaller.
const INFLATED_BYTES_MAX: usize = 64 << 20;
const REFUSED_BYTES_MAX: u64 = 2 << 30;
/// Far more than git says of any push, short of a warning for each of its objects.
const REPORT_BYTES_MAX: u64 = 16 << 20;
const KEEPALIVE: Duration = Duration::from_secs(2);
/// A client that has lost its network must not hold a process for ever.
pub(super) const SILENCE_MAX: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Service {
    Fetch,
    Push,
}

impl Service {
    pub fn named(name: &str) -> Result<Self, Refusal> {
        let known =
            [Self::Fetch, Self::Push].into_iter().find(|service| name.strip_prefix("git-") == Some(service.command()));
        known.ok_or_else(|| Refusal::invalid("This address speaks git's smart protocol only. Use it with `git clone`."))
    }

    fn command(self) -> &'static str {
        match self {
            Self::Fetch => "upload-pack",
            Self::Push => "receive-pack",
        }
    }

    fn reply(self, kind: &str, body: Body) -> Response {
        let content_type = format!("application/x-git-{}-{kind}", self.command());
        ([(header::CONTENT_TYPE, content_type.as_str()), (header::CACHE_CONTROL, "no-store")], body).into_response()
    }
}

/// One request to a bare repository.
pub struct Exchange {
    pub bare: Bare,
    pub service: Service,
    pub headers: HeaderMap,
    /// The leases that the caller holds now.
    pub leases: Vec<LeaseId>,
}

impl Exchange {
    /// Lists the refs. Other leases' are left out: they are no part of what the caller builds on.
    pub fn advertise(&self) -> Result<Response, Refusal> {
        let own = self.leases.iter().map(|lease| format!("!{}", lease.git_ref()));
        let git = own.fold(
            self.git().config("transfer.hideRefs", "refs/leases").config("transfer.hideRefs", super::lfs::REFS),
            |git, name| git.config("transfer.hideRefs", name),
        );
        let greeting = if self.is_version_2() {
            Vec::new()
        } else {
            [&packet(format!("# service=git-{}\n", self.service.command()).as_bytes()), FLUSH].concat()
        };
        let refs =
            stream(&git, &[self.service.command(), "--stateless-rpc", "--advertise-refs", "."], tokio::io::empty())?;
        Ok(self.service.reply("advertisement", Body::from_stream(ReaderStream::new(Cursor::new(greeting).chain(refs)))))
    }

    pub async fn serve(&self, body: Body) -> Result<Response, Refusal> {
        let mut input = self.decoded(body);
        if self.service == Service::Fetch {
            let output = stream(&self.git(), &[self.service.command(), "--stateless-rpc", "."], input)?;
            return Ok(self.service.reply("result", Body::from_stream(ReaderStream::with_capacity(output, 64 << 10))));
        }
        let commands = PushCommands::read(&mut input)
            .await
            .map_err(|error| Refusal::invalid(format!("Push with git: {error}.")))?;
        if commands.deletes
            || !commands.refs.iter().all(|name| self.leases.iter().any(|lease| lease.git_ref() == *name))
        {
            // Git reads no answer until it has sent its whole pack.
            let _ = tokio::io::copy(&mut input.take(REFUSED_BYTES_MAX), &mut tokio::io::sink()).await;
            return Ok(self.service.reply("result", commands.refusal(NOT_YOUR_REF).into()));
        }
        let (read, keepalive) = (CancellationToken::new(), commands.keepalive());
        let reading = read.clone().drop_guard();
        let end = futures::stream::once(async move {
            drop(reading);
            io::Result::Ok(Bytes::new())
        });
        let input = input.chain(StreamReader::new(Box::pin(end)));
        let report = AbortOnDropHandle::new(tokio::spawn(receive(self.bare.clone(), commands, input)));
        // Some proxies stop passing a request on once its reply has begun.
        read.cancelled().await;
        Ok(self.service.reply("result", when_ready(report, keepalive.into())))
    }

    fn is_version_2(&self) -> bool {
        let asked = self.headers.get("git-protocol").and_then(|value| value.to_str().ok());
        self.service == Service::Fetch && asked.is_some_and(|asked| asked.split(':').any(|part| part == "version=2"))
    }

    fn git(&self) -> Git {
        self.bare.served().env("GIT_PROTOCOL", if self.is_version_2() { "version=2" } else { "" })
    }

    fn decoded(&self, body: Body) -> impl AsyncRead + Send + Unpin + use<> {
        let gzipped = self.headers.get(header::CONTENT_ENCODING).is_some_and(|name| name == "gzip" || name == "x-gzip");
        let mut inflater = gzipped.then(|| (flate2::write::GzDecoder::new(Vec::new()), 0));
        let chunks = futures::stream::try_unfold(body.into_data_stream(), |mut chunks| async {
            let chunk =
                tokio::time::timeout(SILENCE_MAX, chunks.next()).await?.transpose().map_err(io::Error::other)?;
            io::Result::Ok(chunk.map(|chunk| (chunk, chunks)))
        });
        StreamReader::new(Box::pin(chunks.and_then(move |chunk| {
            std::future::ready(match &mut inflater {
                Some((decoder, total)) => inflate(decoder, total, &chunk),
                None => Ok(chunk),
            })
        })))
    }
}

/// Git's report on a push, held back until the push is durable.
async fn receive(bare: Bare, commands: PushCommands, pack: impl AsyncRead + Send + Unpin + 'static) -> Vec<u8> {
    let input = Cursor::new(commands.bytes.clone()).chain(pack);
    let take_in = |draft: BareDraft| async move {
        let (git, mut report) = (draft.git.env("GIT_PROTOCOL", ""), Vec::new());
        let output = stream(&git, &[Service::Push.command(), "--stateless-rpc", "."], input)?;
        output.take(REPORT_BYTES_MAX).read_to_end(&mut report).await.map_err(|error| ApiError::from(error).0)?;
        Ok(report)
    };
    bare.change(take_in).await.unwrap_or_else(|refusal| commands.refusal(&refusal.message.replace('\n', " ")))
}

/// Storing a large push takes longer than a client or a proxy waits in silence.
fn when_ready(report: AbortOnDropHandle<Vec<u8>>, keepalive: Bytes) -> Body {
    Body::from_stream(futures::stream::unfold(Some((report, keepalive)), |waiting| async move {
        let (mut report, keepalive) = waiting?;
        Some(match tokio::time::timeout(KEEPALIVE, &mut report).await {
            Ok(ready) => (ready.map(Bytes::from), None),
            Err(_) => (Ok(keepalive.clone()), Some((report, keepalive))),
        })
    }))
}

fn inflate(decoder: &mut flate2::write::GzDecoder<Vec<u8>>, total: &mut usize, chunk: &[u8]) -> io::Result<Bytes> {
    // Small pieces, since each can grow a thousandfold before the limit is checked.
    for piece in chunk.chunks(1024) {
        decoder.write_all(piece)?;
        if *total + decoder.get_ref().len() > INFLATED_BYTES_MAX {
            return Err(io::Error::other("the request is too large"));
        }
    }
    decoder.flush()?;
    *total += decoder.get_ref().len();
    Ok(std::mem::take(decoder.get_mut()).into())
}

/// Git's output for `input`. Dropping it, as a disconnect does, ends the process.
pub(super) fn stream<Input: AsyncRead + Send + Unpin + 'static>(
    git: &Git,
    args: &[&str],
    mut input: Input,
) -> Result<impl AsyncRead + Send + use<Input>, GitError> {
    let launch = |source| GitError::Launch { dir: git.dir().into(), source };
    let mut child = git.command(args).stdin(Stdio::piped()).spawn().map_err(launch)?;
    let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
        return Err(launch(io::ErrorKind::BrokenPipe.into()));
    };
    let process = AbortOnDropHandle::new(tokio::spawn(async move {
        // Dropping `stdin` tells git that the request is over, or was cut short.
        let feed = async move { tokio::io::copy(&mut input, &mut stdin).await };
        if let (_, Ok(output)) = tokio::join!(feed, child.wait_with_output())
            && !output.status.success()
        {
            tracing::warn!("a git transfer failed: {}", String::from_utf8_lossy(&output.stderr).trim().escape_debug());
        }
    }));
    let exit = futures::stream::once(process).map(|_| io::Result::Ok(Bytes::new()));
    Ok(stdout.chain(StreamReader::new(exit)))
}

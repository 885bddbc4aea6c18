//! JSON-RPC, a message a line. The library's own reader drops a line that is no JSON, and its sender waits for ever.

use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, RoleServer};
use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader, Empty};

use super::stdio::Streams;

const PIECE_BYTES: u64 = 64 << 10;

pub struct RpcLines {
    input: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    /// What has come of the next line. It is kept here since a read can be cancelled.
    line: Vec<u8>,
    output: AsyncRwTransport<RoleServer, Empty, Box<dyn AsyncWrite + Send + Unpin>>,
}

/// What could be read of a message before it went wrong.
#[derive(Default)]
struct Remains {
    id: Option<RequestId>,
    has_id: bool,
    has_method: bool,
}

impl RpcLines {
    pub fn new((input, output): Streams) -> Self {
        Self {
            input: BufReader::new(input),
            line: Vec::new(),
            output: AsyncRwTransport::new(tokio::io::empty(), output),
        }
    }

    /// One that is too long loses its middle.
    async fn next_line(&mut self) -> Option<Vec<u8>> {
        loop {
            self.line.truncate(DEFAULT_MAX_LINE_LENGTH + 1);
            let read = (&mut self.input).take(PIECE_BYTES).read_until(b'\n', &mut self.line).await.ok()?;
            if read == 0 || self.line.ends_with(b"\n") {
                return Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty());
            }
        }
    }
}

impl Transport<RoleServer> for RpcLines {
    type Error = std::io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let line = self.next_line().await?;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            let answer = match read(line) {
                Ok(message @ (JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_))) => return Some(message),
                // The bridge asks nothing, so a response answers nothing.
                Ok(_) => None,
                Err(problem) => complaint(line, &problem),
            };
            if let Some(answer) = answer {
                // A task of its own, which is not cancelled with this read.
                tokio::spawn(self.output.send(answer)).await.ok()?.ok()?;
            }
        }
    }

    async fn close(&mut self) -> std::io::Result<()> {
        self.output.close().await
    }
}

fn read(line: &[u8]) -> Result<ClientJsonRpcMessage, serde_json::Error> {
    if line.len() >= DEFAULT_MAX_LINE_LENGTH {
        return Err(serde::de::Error::custom("it is over 16 MiB"));
    }
    serde_json::from_slice(&server::tools::keep_spelling(line))
}

/// Nothing for a blank line or a notification, which get no answer.
fn complaint(line: &[u8], problem: &serde_json::Error) -> Option<ServerJsonRpcMessage> {
    let mut remains = Remains::default();
    let is_whole = serde_json::Deserializer::from_slice(line).deserialize_map(&mut remains).is_ok();
    if line.is_empty() || is_whole && remains.has_method && !remains.has_id {
        return None;
    }
    let why = shared::misread(problem);
    let error = match problem.is_data() {
        true => {
            ErrorData::invalid_request(format!("That line is not a JSON-RPC 2.0 request: {why}. Correct it."), None)
        }
        false => ErrorData::parse_error(format!("That line is not JSON: {why}. Send each message on one line."), None),
    };
    Some(JsonRpcMessage::error(error, remains.id))
}

impl<'de> Visitor<'de> for &mut Remains {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<Fields: MapAccess<'de>>(self, mut fields: Fields) -> Result<(), Fields::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            self.has_method |= name == "method";
            if name == "id" {
                self.has_id = true;
                self.id = fields.next_value()?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

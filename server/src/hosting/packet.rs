//! The little of git's wire format that the server reads and writes itself: a push's commands, and their refusal.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt};

pub const FLUSH: &[u8] = b"0000";
/// A worker updates one ref per push, so this is generous.
const COMMAND_BYTES_MAX: usize = 32 * 1024;
const PAYLOAD_BYTES_MAX: usize = 65_000;

pub fn packet(payload: &[u8]) -> Vec<u8> {
    [format!("{:04x}", payload.len() + 4).as_bytes(), payload].concat()
}

/// The part of a push that precedes its pack.
#[derive(Clone, Default)]
pub struct PushCommands {
    /// The refs to be updated.
    pub refs: Vec<String>,
    pub deletes: bool,
    /// Exactly what was read, to be passed on to git.
    pub bytes: Vec<u8>,
    side_band: bool,
}

impl PushCommands {
    /// Anything that is not plainly a ref update is an error, so git never acts on a line that was not understood here.
    pub async fn read(body: &mut (impl AsyncRead + Unpin)) -> io::Result<Self> {
        let mut commands = Self::default();
        loop {
            let mut header = [0; 4];
            body.read_exact(&mut header).await?;
            commands.bytes.extend(header);
            if header == FLUSH {
                return Ok(commands);
            }
            let length = hex::decode(header).map_err(|_| malformed())?;
            let length = (usize::from(length[0]) << 8 | usize::from(length[1])).checked_sub(4).ok_or_else(malformed)?;
            if commands.bytes.len() + length > COMMAND_BYTES_MAX {
                return Err(io::Error::other("this push updates too many refs"));
            }
            let mut line = vec![0; length];
            body.read_exact(&mut line).await?;
            commands.bytes.extend(&line);
            commands.add(str::from_utf8(&line).map_err(|_| malformed())?)?;
        }
    }

    fn add(&mut self, line: &str) -> io::Result<()> {
        let line = line.strip_suffix('\n').unwrap_or(line);
        let (command, capabilities) = line.split_once('\0').unwrap_or((line, ""));
        self.side_band |= capabilities.split(' ').any(|capability| capability == "side-band-64k");
        let is_id = |id: &str| id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        match command.split(' ').collect::<Vec<_>>()[..] {
            ["shallow", id] if is_id(id) => {}
            [old, new, name] if is_id(old) && is_id(new) => {
                self.deletes |= new.bytes().all(|byte| byte == b'0');
                self.refs.push(name.to_owned());
            }
            _ => return Err(malformed()),
        }
        Ok(())
    }

    /// An empty packet, which tells git that the server is still at work.
    pub fn keepalive(&self) -> Vec<u8> {
        if self.side_band { packet(&[1]) } else { Vec::new() }
    }

    /// The report that makes git print `! [remote rejected] … (reason)` for every ref.
    pub fn refusal(&self, reason: &str) -> Vec<u8> {
        let mut report = packet(b"unpack ok\n");
        for name in &self.refs {
            report.extend(packet(format!("ng {name} {reason}\n").as_bytes()));
        }
        report.extend(FLUSH);
        if !self.side_band {
            return report;
        }
        let banded = report.chunks(PAYLOAD_BYTES_MAX).flat_map(|chunk| packet(&[&[1], chunk].concat()));
        banded.chain(FLUSH.iter().copied()).collect()
    }
}

fn malformed() -> io::Error {
    io::Error::other("this is not a git push")
}

//! Stdin and stdout without a thread in between, which would cost each call three hand-offs.

use tokio::io::{AsyncRead, AsyncWrite};

pub type Streams = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

pub fn streams() -> Streams {
    #[cfg(unix)]
    if let Some(sockets) = sockets() {
        return sockets;
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    (Box::new(input), Box::new(output))
}

/// A client on Node hands over sockets where others use pipes, and rmcp has a quick way only for pipes.
#[cfg(unix)]
fn sockets() -> Option<Streams> {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::net::UnixStream;

    let socket = |stream: BorrowedFd| {
        Some(UnixStream::from(stream.try_clone_to_owned().ok()?)).filter(|socket| socket.local_addr().is_ok())
    };
    let (input, output) = (socket(std::io::stdin().as_fd())?, socket(std::io::stdout().as_fd())?);
    let watched =
        |socket: UnixStream| socket.set_nonblocking(true).and_then(|()| tokio::net::UnixStream::from_std(socket)).ok();
    Some((Box::new(watched(input)?), Box::new(watched(output)?)))
}

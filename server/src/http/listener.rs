//! Accepts a bounded number of connections, and drops those that never send a request.

use std::io::{self, IoSlice};
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::extract::connect_info::Connected;
use axum::handler::HandlerWithoutStateExt;
use axum::serve::{IncomingStream, Listener};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Sleep, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Reception;
use crate::App;

const FIRST_REQUEST: Duration = Duration::from_secs(30);
const FAREWELL: Duration = Duration::from_millis(500);
const FAREWELLS_MAX: usize = 32;
const BUSY: &str = "HTTP/1.1 429 Too Many Requests\r\ncontent-type: application/json\r\nretry-after: 1\r\n\
    connection: close\r\n\r\n{\"error\":\"rate_limited\",\"message\":\"The server has too many open connections. \
    Try again, or raise `connections` in its config.toml.\"}";

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    // The default backlog of 128 would make some of 200 agents that start at once wait a second.
    socket.listen(1024)
}

/// Serves on one more address until the term ends, or the token that it returns is cancelled.
pub fn accept(app: &App, router: Router, listener: TcpListener) -> CancellationToken {
    let (closed, reception) = (app.stopping.child_token(), Reception::new(&app.home, None));
    reception.admit_to(app, router);
    app.tasks.spawn(reception.listen(listener, app.config.connections, closed.clone()));
    closed
}

impl Reception {
    /// Ends once `closed` is cancelled and the requests in flight are answered.
    pub async fn listen(self, listener: TcpListener, connections: usize, closed: CancellationToken) {
        let answer = move |request: Request| self.clone().answer(request);
        let service = answer.into_make_service_with_connect_info::<Peer>();
        let serving = axum::serve(Capped::new(listener, connections), service);
        let _ = serving.with_graceful_shutdown(closed.cancelled_owned()).await;
    }
}

pub struct Capped {
    listener: TcpListener,
    room: Arc<Semaphore>,
    farewells: Arc<Semaphore>,
}

pub struct CappedStream {
    stream: TcpStream,
    peer: Peer,
    silence: Option<Pin<Box<Sleep>>>,
    _room: OwnedSemaphorePermit,
}

/// The two ends of a connection.
#[derive(Clone)]
pub struct Peer {
    pub remote: IpAddr,
    pub local: Option<IpAddr>,
    spoke: Arc<AtomicBool>,
}

impl Peer {
    pub fn sent_a_request(&self) {
        self.spoke.store(true, Ordering::Relaxed);
    }
}

impl Capped {
    pub fn new(listener: TcpListener, connections: usize) -> Self {
        let room = Arc::new(Semaphore::new(connections.min(Semaphore::MAX_PERMITS)));
        Self { listener, room, farewells: Arc::new(Semaphore::new(FAREWELLS_MAX)) }
    }

    fn turn_away(&self, mut stream: TcpStream) {
        let Ok(farewell) = self.farewells.clone().try_acquire_owned() else { return };
        tokio::spawn(timeout(FAREWELL, async move {
            let _farewell = farewell;
            // Clients discard a reply that precedes their request, or that is followed by a reset.
            stream.readable().await?;
            stream.write_all(BUSY.as_bytes()).await?;
            stream.shutdown().await?;
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        }));
    }
}

impl Listener for Capped {
    type Io = CappedStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (CappedStream, SocketAddr) {
        loop {
            let (stream, remote) = Listener::accept(&mut self.listener).await;
            let Ok(room) = self.room.clone().try_acquire_owned() else {
                self.turn_away(stream);
                continue;
            };
            let _ = stream.set_nodelay(true);
            let local = stream.local_addr().ok().map(|local| local.ip().to_canonical());
            let peer = Peer { remote: remote.ip(), local, spoke: Arc::default() };
            return (CappedStream { stream, peer, silence: Some(Box::pin(sleep(FIRST_REQUEST))), _room: room }, remote);
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

impl Connected<IncomingStream<'_, Capped>> for Peer {
    fn connect_info(stream: IncomingStream<'_, Capped>) -> Self {
        stream.io().peer.clone()
    }
}

impl AsyncRead for CappedStream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.peer.spoke.load(Ordering::Relaxed) {
            self.silence = None;
        }
        if self.silence.as_mut().is_some_and(|silence| silence.as_mut().poll(cx).is_ready()) {
            return Poll::Ready(Err(io::ErrorKind::TimedOut.into()));
        }
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for CappedStream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

//! The echo server of WORKLOADS.md, with a Tokio task for each connection.

use std::io::Result;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};
use tokio::runtime::Builder;

// Linking mimalloc replaces the C library's malloc, which Rust allocates from.
#[link(name = "mimalloc")]
extern "C" {}

const BUFFER_SIZE: usize = 1024;
const BACKLOG: u32 = 4096;

async fn echo(mut stream: TcpStream) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut buffer = [0; BUFFER_SIZE];
    loop {
        match stream.read(&mut buffer).await? {
            0 => return Ok(()),
            size => stream.write_all(&buffer[..size]).await?,
        }
    }
}

async fn serve() -> Result<()> {
    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = socket.listen(BACKLOG)?;
    println!("listening on {}", listener.local_addr()?);
    loop {
        tokio::spawn(echo(listener.accept().await?.0));
    }
}

fn main() -> Result<()> {
    let workers = std::env::args().nth(1).and_then(|text| text.parse().ok());
    let runtime = match workers.expect("usage: tokio-echo WORKERS") {
        1 => Builder::new_current_thread().enable_io().build(),
        workers => Builder::new_multi_thread().worker_threads(workers).enable_io().build(),
    }?;
    runtime.block_on(runtime.spawn(serve()))?
}

//! The latency workload of WORKLOADS.md, on Tokio tasks and channels.

use std::process::exit;
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::Builder;
use tokio::spawn;
use tokio::sync::mpsc::{unbounded_channel as mailbox, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;

// Linking mimalloc replaces the C library's malloc, which Rust allocates from.
#[link(name = "mimalloc")]
extern "C" {}

const WARM_UP: usize = 50;
const ASKS: usize = 2000;
const PAIRS: usize = 16;
const BALLS: usize = 16;

type Request = (usize, oneshot::Sender<usize>);

async fn play(mut inbox: UnboundedReceiver<u64>, other: UnboundedSender<u64>) {
    while let Some(ball) = inbox.recv().await {
        other.send(ball + 1).unwrap();
    }
}

fn start_pair() {
    let ((a, a_inbox), (b, b_inbox)) = (mailbox(), mailbox());
    for _ in 0..BALLS {
        a.send(0).unwrap();
    }
    spawn(play(a_inbox, b));
    spawn(play(b_inbox, a));
}

async fn serve(mut inbox: UnboundedReceiver<Request>) {
    while let Some((value, reply)) = inbox.recv().await {
        reply.send(2 * value).unwrap();
    }
}

/// Answers each request after 1 ms. Tokio's own timer would round that up to about 2 ms.
fn pace(mut inbox: UnboundedReceiver<Request>) {
    while let Some((value, reply)) = inbox.blocking_recv() {
        thread::sleep(Duration::from_millis(1));
        reply.send(value).unwrap();
    }
}

async fn call(server: &UnboundedSender<Request>, value: usize) -> usize {
    let (reply, answer) = oneshot::channel();
    server.send((value, reply)).unwrap();
    answer.await.unwrap()
}

async fn measure(floods: bool) -> Vec<Duration> {
    if floods {
        (0..PAIRS).for_each(|_| start_pair());
    }
    let ((server, requests), (pacer, pauses)) = (mailbox(), mailbox());
    spawn(serve(requests));
    thread::spawn(|| pace(pauses));
    let mut times = Vec::with_capacity(WARM_UP + ASKS);
    for i in 0..WARM_UP + ASKS {
        call(&pacer, i).await;
        let start = Instant::now();
        let reply = call(&server, i).await;
        times.push(start.elapsed());
        assert_eq!(reply, 2 * i, "a reply was wrong");
    }
    times.split_off(WARM_UP)
}

fn usage() -> ! {
    eprintln!("usage: tokio-latency idle|flood WORKERS");
    exit(2)
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    if args.len() != 3 || (args[1] != "idle" && args[1] != "flood") {
        usage();
    }
    let runtime = match args[2].parse() {
        Ok(0) | Err(_) => usage(),
        Ok(1) => Builder::new_current_thread().build(),
        Ok(workers) => Builder::new_multi_thread().worker_threads(workers).build(),
    }
    .unwrap();
    // Spawned, so that it runs on a worker and not on the blocked main thread.
    let mut times = runtime.block_on(runtime.spawn(measure(args[1] == "flood"))).unwrap();
    times.sort();
    let at = |permille: usize| times[ASKS * permille / 1000].as_nanos();
    println!("{} {} {}", at(500), at(990), at(999));
    exit(0); // skips tearing down the flood
}

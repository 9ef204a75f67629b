//! Ends the server when its client is gone.

use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWriteExt};

/// How long calls that are under way may still answer, once stdin has closed.
const GRACE: Duration = Duration::from_millis(1_200);
const BUFFER_BYTES: usize = 64 << 10;

/// Returns stdin, and a future that ends soon after it closes or the parent process dies.
pub(super) fn watch_stdin() -> (impl AsyncRead, impl Future<Output = ()>) {
    let (input, mut feed) = tokio::io::duplex(BUFFER_BYTES);
    let closed = async move {
        _ = tokio::io::copy(&mut tokio::io::stdin(), &mut feed).await;
        _ = feed.shutdown().await;
        tokio::time::sleep(GRACE).await;
    };
    let gone = async {
        tokio::select! {
            () = closed => {}
            () = orphaned() => {}
        }
    };
    (input, gone)
}

/// Stdin can outlive the client, when another of its children holds the pipe.
#[cfg(unix)]
async fn orphaned() {
    const PARENT_POLL: Duration = Duration::from_millis(500);
    let parent = std::os::unix::process::parent_id();
    while std::os::unix::process::parent_id() == parent {
        tokio::time::sleep(PARENT_POLL).await;
    }
}

#[cfg(not(unix))]
async fn orphaned() {
    std::future::pending().await
}

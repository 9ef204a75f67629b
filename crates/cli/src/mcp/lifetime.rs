//! Ends the server when its client is gone.

use std::time::Duration;

/// How long calls that are under way may still answer, once stdin has closed.
const GRACE: Duration = Duration::from_millis(1_200);

/// Ends soon after stdin has closed, or the parent process has died.
pub(super) async fn client_gone(stdin_closed: impl Future) {
    tokio::select! {
        _ = stdin_closed => tokio::time::sleep(GRACE).await,
        () = orphaned() => {}
    }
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

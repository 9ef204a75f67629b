//! Warnings that belong to an answer.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::{Mutex, PoisonError};

thread_local! {
    /// Those of the operation that this thread is running, if its caller collects them.
    static COLLECTED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Adds a warning to the answer that is being made. Stderr gets each one once.
pub fn notice(message: String) {
    static LOGGED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if LOGGED.lock().unwrap_or_else(PoisonError::into_inner).insert(message.clone()) {
        tracing::warn!("{message}");
    }
    COLLECTED.with_borrow_mut(|all| {
        if let Some(all) = all.as_mut().filter(|all| !all.contains(&message)) {
            all.push(message);
        }
    });
}

/// For a part of an answer that it can do without.
pub fn or_notice<T>(what: &str, read: Result<T, impl Display>) -> Option<T> {
    read.map_err(|error| notice(format!("answering without {what}: {error:#}"))).ok()
}

/// Runs `operation`, and returns its notices with its result.
pub fn with_notices<T>(operation: impl FnOnce() -> T) -> (T, Vec<String>) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let result = operation();
    (result, COLLECTED.replace(outer).unwrap_or_default())
}

#[test]
fn each_operation_gets_its_notices_once() {
    for _ in 0..2 {
        let ((), notices) = with_notices(|| (0..2).for_each(|_| notice("untrusted".to_owned())));
        assert_eq!(notices, ["untrusted"]);
    }
    assert!(with_notices(|| ()).1.is_empty());
}

//! An input is a repository's own config, which must never stop a command or turn on an endpoint.
#![no_main]

use std::sync::LazyLock;

use graphflow_config::PROJECT_FILE;
use graphflow_host::Settings;
use graphflow_service::Workspace;

static ROOT: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(ROOT.path().join(PROJECT_FILE), bytes).unwrap();
    let config = Workspace::new(ROOT.path().to_owned(), Settings::default()).config().unwrap();
    assert_eq!(config.embedding_policy.base_url, None);
    assert!(!config.graph_policy.graph_store_path.starts_with("/etc"));
});

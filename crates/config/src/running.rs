//! The `runPolicy` section.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How plans are carried out and checked.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct RunPolicy {
    /// Let GraphFlow run a step's `verify` commands, which run the project's code.
    pub run_verify: bool,
    /// The program and arguments that run the tests, if not the detected ones. An argument "{tests}" stands for the test files.
    pub test_command: Vec<String>,
    /// How long one `verify` command may take.
    pub verify_timeout_seconds: NonZeroU32,
    /// How long a claim holds unless it is renewed.
    pub lease_seconds: NonZeroU32,
    /// How often a step is tried before it counts as failed.
    pub max_attempts: NonZeroU32,
}

impl Default for RunPolicy {
    fn default() -> Self {
        RunPolicy {
            run_verify: false,
            test_command: Vec::new(),
            verify_timeout_seconds: const { NonZeroU32::new(600).unwrap() },
            lease_seconds: const { NonZeroU32::new(1_800).unwrap() },
            max_attempts: const { NonZeroU32::new(3).unwrap() },
        }
    }
}

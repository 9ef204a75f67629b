//! Drives the built binary. These are one test program, because each would link for seconds.

// Some helpers and imports serve only the tests that need Linux.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

#[cfg(feature = "chat-models")]
mod advice;
mod applying;
mod command_line;
mod compat;
mod completion;
mod config;
mod diffs;
mod durability;
mod embedded_engine;
#[cfg(feature = "chat-models")]
mod enrichment;
#[cfg(feature = "chat-models")]
mod examples;
mod executors;
mod file_names;
mod frameworks;
mod freshness;
mod grep;
mod guide;
mod history;
mod injection;
mod languages;
mod large_index;
mod learning;
mod leftovers;
mod lessons;
mod limits;
mod manifests;
mod mcp;
mod more_languages;
mod moves;
mod navigation;
mod notebooks;
#[cfg(feature = "chat-models")]
mod offline;
mod overloads;
mod packing;
mod planning;
mod preprocessor;
mod privacy;
mod prompting;
#[cfg(feature = "chat-models")]
mod providers;
mod questions;
mod ranking;
mod recovery;
mod renames;
mod repositories;
mod resolution;
mod routes;
#[cfg(feature = "chat-models")]
mod routing;
mod runs;
mod saved_index;
mod scip;
mod search;
mod secrets;
mod setup;
mod signatures;
mod stores;
mod support;
mod symbols;
#[cfg(feature = "temporal")]
mod temporal;
mod vectors;
mod walking;
mod watching;
mod windows;
mod workflow_files;
mod workflows;
mod wsl;

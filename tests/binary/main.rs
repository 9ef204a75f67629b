//! Drives the built binary. These are one test program, because each would link for seconds.

mod command_line;
mod config;
mod executors;
mod freshness;
mod languages;
mod mcp;
mod navigation;
mod packing;
mod planning;
mod ranking;
mod recovery;
mod resolution;
mod runs;
mod search;
mod support;
mod symbols;
mod vectors;
mod walking;
mod watching;

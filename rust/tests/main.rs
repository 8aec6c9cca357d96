//! Tests of the built program, with the real Go toolchain.

mod api;
mod cache;
mod cases;
mod changed;
mod commands;
#[cfg(target_os = "linux")]
mod containment;
mod errors;
mod explain;
mod filters;
mod formats;
mod gates;
mod generated;
mod history;
mod init;
mod install;
mod layouts;
mod listing;
#[cfg(unix)]
mod manual;
mod mutators;
#[cfg(unix)]
mod postgres;
mod reuse;
mod rules;
mod shards;
#[cfg(unix)]
mod snapshot;
mod support;
mod terminal;
mod unleash;

//! Tests of the built program, with the real Go toolchain.

mod answers;
mod api;
mod archive;
mod budget;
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
mod generator;
mod history;
mod init;
mod install;
#[cfg(unix)]
mod isolation;
mod layouts;
mod listing;
#[cfg(unix)]
mod manual;
mod mutators;
mod plain_edit;
#[cfg(unix)]
mod postgres;
mod provisional;
mod released;
mod reuse;
mod rules;
mod session;
mod shards;
mod shared_state;
mod shared_tries;
#[cfg(unix)]
mod snapshot;
mod subtests;
mod support;
mod terminal;
mod truths;
mod unleash;

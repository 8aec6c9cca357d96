//! gremlins' settings and output, as a layer over the engine. It decides no verdict.

mod file;
pub mod keys;
pub mod options;
pub mod output;
pub mod results;
mod status;

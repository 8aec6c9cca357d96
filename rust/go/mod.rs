//! What the engine knows about the go command: its toolchain, its files, its flags and its packages.

pub mod modfile;
pub mod naming;
pub mod packages;
pub mod pattern;
pub mod root;
pub mod test_command;
pub mod toolchain;

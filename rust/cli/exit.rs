//! The exit codes that are not a signal's or gremlins'.

pub const SUCCESS: u8 = 0;
pub const CHECK_FAILED: u8 = 1;
pub const CANNOT_GO_ON: u8 = 2;

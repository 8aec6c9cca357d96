//! Byte offsets into `guard.Record`, which `gohelper/runtime/guard/record.go` declares and explains.

pub const SLOTS: u32 = 1 << 22;
pub const MOST_RANGES: usize = 1 << 14;
pub const MOST_NAMES: usize = 1 << 16;
pub const MOST_REPEATS: usize = 1 << 12;
pub const MOST_TRIED_TESTS: usize = 1 << 12;
pub const LOG_WORDS: usize = 1 << 25;

pub const STEPS: usize = 0;
pub const CURRENT: usize = 8;
pub const BEGUN: usize = 16;
pub const COUNTING: usize = 20;
pub const LEADER: usize = 24;
pub const WATCHING: usize = 28;
pub const FINGERPRINTING: usize = 32;
pub const MAX_STACK_MIB: usize = 36;
pub const STOPPING: usize = 40;
pub const LOG_LENGTH: usize = 44;
pub const RANGE_COUNT: usize = 48;
pub const ONLY_COUNT: usize = 52;
pub const LEFT_OUT_COUNT: usize = 56;
pub const REPEAT_COUNT: usize = 60;
pub const FINGERPRINT_TIME: usize = 64;
pub const FIRINGS: usize = 72;
pub const SETTINGS_LENGTH: usize = 80;
pub const TRY_COUNT: usize = 84;
pub const HEADER_USED: usize = 88;

pub const RANGES: usize = 4096;
pub const ONLY: usize = RANGES + 8 * MOST_RANGES;
pub const LEFT_OUT: usize = ONLY + 8 * MOST_NAMES;
pub const REPEATS: usize = LEFT_OUT + 8 * MOST_NAMES;
pub const TRIES: usize = REPEATS + 16 * MOST_REPEATS;
pub const SETTINGS: usize = TRIES + 16 * MOST_TRIED_TESTS;
pub const ARMED: usize = SETTINGS + (1 << 16);
pub const REACHED: usize = ARMED + SLOTS as usize;
pub const INFECTED: usize = REACHED + SLOTS as usize;
pub const LOG: usize = INFECTED + SLOTS as usize;
pub const SIZE: usize = LOG + 4 * LOG_WORDS;

pub const IDLE: u8 = 0;
pub const WATCHED: u8 = 1;
pub const ACTIVE: u8 = 2;

/// Set in a repeat's way of stopping if its test is a parallel one.
pub const AFTER_PAUSE: u32 = 1 << 8;

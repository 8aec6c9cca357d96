//! Byte offsets into `guard.Record`, which `gohelper/runtime/guard/record.go` declares and explains.

pub const SLOTS: u32 = 1 << 22;
pub const MOST_RANGES: usize = 1 << 14;
pub const MOST_TESTS: u32 = 1 << 16;
pub const MOST_WRITERS: usize = 1 << 20;
pub const LOG_WORDS: usize = 1 << 25;

pub const STEPS: usize = 0;
pub const COUNTING: usize = 8;
pub const LEADER: usize = 12;
pub const OBSERVING: usize = 16;
pub const MAX_STACK_MIB: usize = 20;
pub const RANGE_COUNT: usize = 24;
pub const LOG_LENGTH: usize = 28;
pub const STARTED: usize = 32;
pub const PLAN_LENGTH: usize = 36;
pub const WRITER_COUNT: usize = 40;
pub const HASTY: usize = 44;
pub const TURN_COUNT: usize = 48;
pub const WAITING: usize = 52;
pub const HEADER_USED: usize = 56;

pub const RANGES: usize = 4096;
pub const PLAN: usize = RANGES + 8 * MOST_RANGES;
pub const TURNS: usize = PLAN + 4 * MOST_TESTS as usize;
pub const WRITERS: usize = TURNS + 4 * MOST_TESTS as usize;
pub const ARMED: usize = WRITERS + 8 * MOST_WRITERS;
pub const REACHED: usize = ARMED + SLOTS as usize;
pub const INFECTED: usize = REACHED + SLOTS as usize;
pub const LOG: usize = INFECTED + SLOTS as usize;
pub const SIZE: usize = LOG + 4 * LOG_WORDS;

pub const IDLE: u8 = 0;
pub const WATCHED: u8 = 1;
pub const ACTIVE: u8 = 2;

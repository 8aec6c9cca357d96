//! The statements of a generated test.

use super::functions::{Function, Memory};
use super::stores::Store;

/// The argument of every call.
const ARGUMENT: i64 = 8;

pub const HELPERS: &str = "\nfunc distance(a, b int) int { return max(a-b, b-a) }\n";

#[derive(Clone, Copy)]
pub enum Step {
    /// Calls a function, given by its number, and ignores the result.
    Call(usize),
    Write(Store, i64),
    CheckResult(usize, Check),
    CheckStore(Store, Check),
    Sleep {
        milliseconds: u32,
    },
}

#[derive(Clone, Copy)]
pub enum Check {
    Equal,
    AtLeast,
    AtMost,
    /// The store holds the tolerance.
    Within(Store),
    EqualIfSet(Store),
    EqualUnlessSet(Store),
}

impl Step {
    pub fn only_reads(self, functions: &[Function]) -> bool {
        match self {
            Self::Call(number) | Self::CheckResult(number, _) => functions[number].only_reads(),
            Self::Write(..) => false,
            Self::CheckStore(..) | Self::Sleep { .. } => true,
        }
    }

    /// Applies the step to `memory`, and gives Go that expects what happened there.
    pub fn simulate(self, functions: &[Function], memory: &mut Memory) -> String {
        let mut call = |number: usize| {
            (format!("F{number}({ARGUMENT})"), functions[number].simulate(number, ARGUMENT, memory))
        };
        match self {
            Self::Call(number) => call(number).0,
            Self::CheckResult(number, check) => {
                let (got, want) = call(number);
                check.source(&got, want)
            }
            Self::CheckStore(store, check) => check.source(&store.read(), *memory.store(store)),
            Self::Write(store, value) => {
                *memory.store(store) = value;
                store.write(&value.to_string())
            }
            Self::Sleep { milliseconds } => format!("time.Sleep({milliseconds} * time.Millisecond)"),
        }
    }
}

impl Check {
    fn source(self, got: &str, want: i64) -> String {
        let is_wrong = match self {
            Self::Equal => format!("got != {want}"),
            Self::AtLeast => format!("got < {want}"),
            Self::AtMost => format!("got > {want}"),
            Self::Within(store) => format!("distance(got, {want}) > distance({}, 0)", store.read()),
            Self::EqualIfSet(store) => format!("got != {want} && {} != 0", store.read()),
            Self::EqualUnlessSet(store) => format!("got != {want} && {} == 0", store.read()),
        };
        format!("if got := {got}; {is_wrong} {{\n\tt.Error(got)\n}}")
    }
}

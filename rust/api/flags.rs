//! Reads the few flags of a test binary that the engine must know about, as package flag does.

use std::ops::Range;

use super::call::bad_request;
use crate::error::Result;

/// Each use of a flag that takes a value: the words that it spans, and the value.
fn uses<'a>(args: &'a [String], name: &'a str) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    let flags = args.iter().take_while(|arg| *arg != "--").enumerate();
    flags.filter_map(move |(at, arg)| {
        let bare = arg.strip_prefix('-')?;
        match bare.strip_prefix('-').unwrap_or(bare).strip_prefix(name)? {
            "" => Some((at..at + 2, args.get(at + 1).map_or("", String::as_str))),
            attached => Some((at..at + 1, attached.strip_prefix('=')?)),
        }
    })
}

/// The last use wins, and an empty pattern is no use.
fn pattern<'a>(args: &'a [String], name: &'a str) -> Option<&'a str> {
    uses(args, name).last().map(|(_, value)| value).filter(|value| !value.is_empty())
}

pub fn fuzz_pattern(args: &[String]) -> Option<&str> {
    pattern(args, "test.fuzz")
}

pub fn asks_for_benchmarks(args: &[String]) -> bool {
    pattern(args, "test.bench").is_some()
}

/// Whether the caller has turned off `-test.failfast`.
pub fn runs_to_the_end(args: &[String]) -> bool {
    let given = args.iter().rev().find_map(|arg| arg.trim_start_matches('-').strip_prefix("test.failfast"));
    given.is_some_and(|value| ["=false", "=0", "=f"].contains(&value.to_lowercase().as_str()))
}

pub fn without(args: &[String], name: &str) -> Vec<String> {
    let spans: Vec<_> = uses(args, name).map(|(span, _)| span).collect();
    let is_kept = |(at, _): &(usize, &String)| !spans.iter().any(|span| span.contains(at));
    args.iter().enumerate().filter(is_kept).map(|(_, arg)| arg.clone()).collect()
}

pub fn check(args: &[String]) -> Result<()> {
    match uses(args, "test.timeout").next() {
        Some(_) => {
            Err(bad_request("the flag -test.timeout is reserved", "give the request a timeout instead"))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn a_flag_is_found_in_each_of_its_spellings() {
        for line in ["-test.fuzz=F -test.v", "--test.fuzz F -test.v", "-test.fuzz=G -test.v -test.fuzz F"] {
            assert_eq!(fuzz_pattern(&words(line)), Some("F"));
            assert_eq!(without(&words(line), "test.fuzz"), ["-test.v"]);
        }
        for line in ["-test.fuzztime=1s", "-test.fuzz=F -test.fuzz=", "-- -test.fuzz=F", "test.fuzz=F"] {
            assert_eq!(fuzz_pattern(&words(line)), None, "{line}");
        }
    }

    #[test]
    fn the_timeout_is_reserved() {
        assert!(["-test.timeout=0", "--test.timeout 1s"].iter().all(|line| check(&words(line)).is_err()));
        assert!(check(&words("-test.run=timeout")).is_ok());
    }
}

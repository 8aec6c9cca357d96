//! Splits a `go test` command line as the go command does, so that every phase sees the same flags.

use std::iter::Peekable;
use std::time::Duration;

use camino::Utf8Path;

use crate::error::{Code, Error, Result};

/// What an empty command stands for.
pub const DEFAULT_COMMAND: [&str; 3] = ["go", "test", "./..."];

/// What judges a mutant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestCommand {
    /// The command, if it is not `go test`. The other fields then come from GOFLAGS and options only.
    pub other: Option<Vec<String>>,
    /// The test scope.
    pub patterns: Vec<String>,
    /// For `go list` and `go test -c`, as `-name` or `-name=value`.
    pub build_flags: Vec<String>,
    /// For the test binary.
    pub test_args: Vec<String>,
    /// From `-exec`: what starts the test binary.
    pub launcher: Vec<String>,
    /// From `-p 1`: no two test processes may run at once.
    pub serial: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Build,
    Test,
    /// It shapes only what `go test` prints or writes, or turns on vet.
    Dropped,
    Launcher,
    Parallelism,
    Refused(&'static str),
}

/// Each use with its switches and its flags that take a value, from `go help build` and `go help testflag`.
const FLAGS: [(Use, &str, &str); 8] = [
    (
        Use::Build,
        "asan buildvcs linkshared modcacherw msan race trimpath",
        "asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile pgo pkgdir tags toolexec",
    ),
    (Use::Test, "benchmem fullpath short v", "bench benchtime count cpu parallel run shuffle skip timeout"),
    (
        Use::Dropped,
        "a artifacts cover failfast json work x",
        "blockprofile blockprofilerate covermode coverpkg coverprofile cpuprofile fuzzminimizetime fuzztime \
         memprofile memprofilerate mutexprofile mutexprofilefraction o outputdir trace vet",
    ),
    (Use::Launcher, "", "exec"),
    (Use::Parallelism, "", "p"),
    (Use::Refused("it keeps the tests from running to an end"), "c n", "fuzz list"),
    (Use::Refused("go-mutants needs the overlay for its guards"), "", "overlay"),
    (Use::Refused("the command always runs in the root; use `go-mutants -C DIR`"), "", "C"),
];

/// A flag's use, and whether it takes a value.
fn look_up(name: &str) -> Option<(Use, bool)> {
    let has = |names: &str| names.split_whitespace().any(|known| known == name);
    FLAGS.iter().find(|row| has(row.1) || has(row.2)).map(|&(usage, _, valued)| (usage, has(valued)))
}

/// The go command, if this is `go test`.
pub fn go_test_program(argv: &[String]) -> Option<&str> {
    let [program, verb, ..] = argv else { return None };
    (verb == "test" && matches!(Utf8Path::new(program).file_name(), Some("go" | "go.exe"))).then_some(program)
}

impl TestCommand {
    /// `extra` holds flags that options such as `--race` stand for. An empty `argv` is `go test ./...`.
    pub fn parse(argv: &[String], goflags: &str, extra: &[String]) -> Result<Self> {
        let mut command = Self::default();
        for flag in split_quoted(goflags) {
            // GOFLAGS may hold flags of other go commands, which `go test` ignores.
            command.take_flag(&flag, &mut std::iter::empty().peekable())?;
        }
        match argv {
            [] => command.patterns.push("./...".to_owned()),
            [_, _, words @ ..] if go_test_program(argv).is_some() => {
                command.take_words(words)?;
            }
            _ => {
                command.other = Some(argv.to_vec());
                command.patterns.push("./...".to_owned());
            }
        }
        if command.patterns.is_empty() {
            command.patterns.push(".".to_owned());
        }
        for flag in extra {
            command.add_build_flag(flag);
        }
        // go takes a list with spaces or one with commas, but not a mixture.
        for tags in command.build_flags.iter_mut().filter(|flag| flag.starts_with("-tags=")) {
            *tags = tags.replace(' ', ",");
        }
        Ok(command)
    }

    fn take_words(&mut self, words: &[String]) -> Result<()> {
        let mut words = words.iter().peekable();
        let mut patterns_closed = false;
        while let Some(word) = words.next() {
            let is_flag = word.starts_with('-') && word.len() > 1;
            if word == "-args" || word == "--args" {
                self.test_args.extend(words.by_ref().cloned());
            } else if word == "--" || (!is_flag && patterns_closed) {
                self.test_args.extend([word].into_iter().chain(words.by_ref()).cloned());
            } else if !is_flag {
                self.patterns.push(word.clone());
            } else if self.take_flag(word, &mut words)? {
                patterns_closed |= !self.patterns.is_empty();
            } else {
                patterns_closed = true;
                self.test_args.push(word.clone());
                self.test_args
                    .extend(words.next_if(|next| !word.contains('=') && !next.starts_with('-')).cloned());
            }
        }
        Ok(())
    }

    /// Says whether `go test` knows the flag.
    fn take_flag<'a>(
        &mut self,
        word: &str,
        rest: &mut Peekable<impl Iterator<Item = &'a String>>,
    ) -> Result<bool> {
        let bare = word.trim_start_matches('-');
        let bare = bare.strip_prefix("test.").unwrap_or(bare);
        let (name, attached) = bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
        let Some((usage, takes_value)) = look_up(name) else { return Ok(false) };
        let value = match attached {
            None if takes_value => Some(rest.next().map(String::as_str).ok_or_else(|| {
                Error::new(Code::BadTestCommand, format!("`go test -{name}` needs a value"), "give it one")
            })?),
            _ => attached,
        };
        let spelled = value.map_or_else(|| name.to_owned(), |value| format!("{name}={value}"));
        match usage {
            Use::Build => {
                self.build_flags.retain(|earlier| name != "tags" || !earlier.starts_with("-tags="));
                self.build_flags.push(format!("-{spelled}"));
            }
            Use::Test => self.test_args.push(format!("-test.{spelled}")),
            Use::Launcher => self.launcher = split_quoted(value.unwrap_or_default()),
            Use::Parallelism => self.serial = value == Some("1"),
            Use::Dropped => {}
            Use::Refused(why) => {
                let cause = format!("`go test -{name}` cannot judge mutants: {why}");
                return Err(Error::new(
                    Code::BadTestCommand,
                    cause,
                    "take it out of the test command and GOFLAGS",
                ));
            }
        }
        Ok(true)
    }

    /// `--tags` adds to the command's own tags, where a second `-tags` would replace them.
    fn add_build_flag(&mut self, flag: &str) {
        let earlier = self.build_flags.iter_mut().find(|earlier| earlier.starts_with("-tags="));
        match (flag.strip_prefix("-tags="), earlier) {
            (Some(tags), Some(earlier)) => *earlier = format!("{earlier},{tags}"),
            _ => self.build_flags.push(flag.to_owned()),
        }
    }

    /// The value that counts, which is the last.
    pub fn build_flag(&self, name: &str) -> Option<&str> {
        let mut flags = self.build_flags.iter().map(|flag| flag.split_once('=').unwrap_or((flag, "true")));
        flags.rfind(|flag| flag.0 == name).map(|flag| flag.1)
    }

    pub fn has_build_flag(&self, name: &str) -> bool {
        self.build_flag(name).is_some_and(|value| value != "false")
    }

    /// The `go test` arguments that a person would type to judge an edit.
    pub fn by_hand(&self, patterns: &[String]) -> Vec<String> {
        let mut args = ["test", "-vet=off", "-count=1"].map(String::from).to_vec();
        args.extend(self.serial.then(|| "-p=1".to_owned()));
        args.extend((!self.launcher.is_empty()).then(|| format!("-exec={}", join_quoted(&self.launcher))));
        let (known, own) = self.split_test_args();
        args.extend([&self.build_flags, patterns, known].concat());
        // The go command would take a flag of the tests' own for one of its, if it has one of that name.
        args.extend((!own.is_empty()).then(|| "-args".to_owned()).into_iter().chain(own.iter().cloned()));
        args
    }

    /// How long `go test` waits, after a test binary has exited, for its children to close its output.
    pub fn output_delay(&self) -> Duration {
        let given = self.test_args.iter().rev().find_map(|arg| arg.strip_prefix("-test.timeout="));
        match given.map_or(Ok(Duration::from_secs(600)), humantime::parse_duration) {
            Ok(timeout) if !timeout.is_zero() => (timeout / 10).max(Duration::from_secs(5)),
            _ => Duration::MAX,
        }
    }

    /// The leading flags of package testing, and the rest.
    pub fn split_test_args(&self) -> (&[String], &[String]) {
        self.test_args.split_at(self.test_args.iter().take_while(|arg| arg.starts_with("-test.")).count())
    }
}

/// Splits at spaces as cmd/internal/quoted does: a whole word may be in quotes, and nothing escapes.
fn split_quoted(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '\'' | '"' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        words.push(word.to_owned());
        rest = after.trim_start();
    }
    words
}

/// The reverse of [`split_quoted`], for GOFLAGS and `-exec`.
pub fn join_quoted(words: &[String]) -> String {
    let quote = |word: &String| match (word.contains(char::is_whitespace), word.contains('\'')) {
        (false, _) => word.clone(),
        (true, false) => format!("'{word}'"),
        (true, true) => format!("\"{word}\""),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str, goflags: &str, extra: &str) -> Result<TestCommand> {
        TestCommand::parse(&split_quoted(line), goflags, &split_quoted(extra))
    }

    #[test]
    fn flags_go_to_the_build_or_the_binary_wherever_they_stand() {
        let line = "go test -race -run 'A B' ./a ./b -p 1 -cover -custom x --tags=t -args -race y";
        let command = parse(line, "-short -mod=mod -u", "").unwrap();
        assert_eq!(command.patterns, ["./a", "./b"]);
        assert_eq!(command.build_flags, ["-mod=mod", "-race", "-tags=t"]);
        assert_eq!(command.test_args, ["-test.short", "-test.run=A B", "-custom", "x", "-race", "y"]);
        assert!(command.serial && command.other.is_none());
        let by_hand = command.by_hand(&command.patterns).join(" ");
        assert!(by_hand.starts_with("test -vet=off -count=1 -p=1 -mod=mod "), "{by_hand}");
        assert!(by_hand.ends_with("./b -test.short -test.run=A B -args -custom x -race y"), "{by_hand}");
    }

    #[test]
    fn the_tags_option_adds_to_the_tags_in_force() {
        assert_eq!(parse("go test -tags=b", "-tags=a", "-tags=c").unwrap().build_flags, ["-tags=b,c"]);
        assert_eq!(parse("go test -tags 'a b'", "", "'-tags=c d'").unwrap().build_flags, ["-tags=a,b,c,d"]);
    }

    #[test]
    fn go_test_alone_tests_one_package_and_no_command_tests_all() {
        assert_eq!(parse("go test", "", "").unwrap().patterns, ["."]);
        assert_eq!(parse("", "", "").unwrap().patterns, ["./..."]);
    }

    #[test]
    fn a_script_named_like_go_is_another_command() {
        assert!(parse("./go.sh test ./...", "", "").unwrap().other.is_some());
        assert!(parse("/opt/go/bin/go test ./...", "", "").unwrap().other.is_none());
    }

    #[test]
    fn flags_that_run_no_tests_are_refused() {
        for line in ["go test -c", "go test -list .", "go test -fuzz=F", "go test -run"] {
            assert_eq!(parse(line, "", "").unwrap_err().code, Code::BadTestCommand, "{line}");
        }
    }

    #[test]
    fn quoting_round_trips() {
        let words = ["-a=b c", "plain", "it's here"].map(String::from);
        assert_eq!(split_quoted(&join_quoted(&words)), words);
    }
}

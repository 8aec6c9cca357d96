//! The link named `gremlins`.

use std::ffi::OsString;

use super::exit::{CANNOT_GO_ON, CHECK_FAILED};

/// The process's arguments, as `unleash` ones if it was started through a link named `gremlins`.
pub fn arguments() -> Vec<OsString> {
    let words = std::env::args_os().collect();
    if is_called_gremlins() { as_unleash(words) } else { words }
}

/// gremlins takes `--config` and `--silent` before its command too.
fn as_unleash(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_command =
        |&at: &usize| !words[at].to_string_lossy().starts_with('-') && words[at - 1] != "--config";
    match (1..words.len()).find(is_command) {
        Some(at) if ["unleash", "run", "r"].iter().any(|name| words[at] == *name) => {
            words.remove(at);
            words.insert(1, "unleash".into());
        }
        None if words.iter().any(|word| word == "-v" || word == "--version") => {
            words.splice(1.., ["--version".into()]);
        }
        None => drop(words.splice(1..1, ["unleash".into(), "--help".into()])),
        Some(_) => {}
    }
    words
}

/// Scripts that call `gremlins` know only one code for all errors.
pub fn exit_code(code: u8) -> u8 {
    if code == CANNOT_GO_ON && is_called_gremlins() { CHECK_FAILED } else { code }
}

fn is_called_gremlins() -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    std::path::Path::new(&program).file_stem().is_some_and(|name| name == "gremlins")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_link_takes_gremlins_command_line() {
        let translated =
            |line: &str| as_unleash(line.split(' ').map(OsString::from).collect()).join(" ".as_ref());
        assert_eq!(translated("g r run -d"), "g unleash run -d");
        assert_eq!(translated("g -s --config r run ./a"), "g unleash -s --config r ./a");
        assert_eq!(translated("g -v"), "g --version");
        assert_eq!(translated("g"), "g unleash --help");
        assert_eq!(translated("g help unleash"), "g help unleash");
    }
}

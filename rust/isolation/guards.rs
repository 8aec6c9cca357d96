//! Makes Go's own packages `os` and `net` ask before they change a file or use a port.
//!
//! Every write of Go code passes through a few functions of `os`, whether it comes from the module,
//! a dependency, a rebuilt mutant or a program that a test builds. So one statement is put at the
//! start of each, in copies that the compiler sees through `-overlay`. The copies are
//! the same for every module, so Go compiles them once for each toolchain.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use regex::{Captures, Regex};

use crate::error::{Code, Error, OnPath, Result};
use crate::files;

/// Our code goes into small files that import nothing. A new file would trouble any tool that asks
/// `go list` for a package's files and then reads them from the disk.
const ADDED: [(&str, &str); 2] = [
    ("os/sys.go", include_str!("../../gohelper/_std/os.go")),
    ("net/mac.go", include_str!("../../gohelper/_std/net.go")),
];

const ALTERS: &str = "goMutantsAlters";
const ADJUSTS_TARGET: &str = "goMutantsAlters|goMutantsAdjusts|goMutantsFollows";
const CREATES: &str = "goMutantsCreates";
const REPLACES: &str = "goMutantsCreates|goMutantsAlters";

/// Each function of `os` and `os.Root`, with what it does to each of its first arguments. All others
/// that write call one of these.
const EFFECTS: [(&str, &[&str]); 13] = [
    ("OpenFile", &["goMutantsEffectOfOpen(flag)"]),
    ("Mkdir", &[CREATES]),
    ("Remove", &["goMutantsAlters|goMutantsIfEmpty"]),
    ("RemoveAll", &[ALTERS]),
    ("Rename", &[ALTERS, REPLACES]),
    // A write to the new name would change the old one's content.
    ("Link", &[ALTERS, CREATES]),
    ("Symlink", &["0", CREATES]),
    ("Truncate", &["goMutantsAlters|goMutantsFollows"]),
    ("Chmod", &[ADJUSTS_TARGET]),
    ("Chown", &[ADJUSTS_TARGET]),
    ("Lchown", &["goMutantsAlters|goMutantsAdjusts"]),
    ("Chtimes", &[ADJUSTS_TARGET]),
    ("MkdirAll", &[CREATES]),
];

/// What the added code calls, or is called from, beyond `EFFECTS`.
const NEEDED: [&str; 7] =
    ["socket", "StartProcess", "openFileNolog", "statNolog", "lstatNolog", "readlink", "joinPath"];

/// Writes the copies to `directory`, and gives each by the path in `goroot` that it stands in for.
pub fn write(goroot: &Utf8Path, directory: &Utf8Path) -> Result<BTreeMap<Utf8PathBuf, Utf8PathBuf>> {
    let function =
        Regex::new(r"(?m)^func (?:\((\w+) \*(\w+)\) )?(\w+)\((.*?)\) (.*?)\{").expect("it is valid");
    let (source, mut texts, mut seen) = (goroot.join("src"), BTreeMap::new(), BTreeSet::new());
    let os = source.join("os");
    let in_os = os.read_dir_utf8().on("list", &os)?.flatten().map(|entry| entry.into_path());
    let is_source =
        |path: &Utf8PathBuf| path.extension() == Some("go") && !path.as_str().ends_with("_test.go");
    for path in in_os.filter(is_source).chain([source.join("net/sock_posix.go")]) {
        let original = files::read_text(&path)?;
        let text = function.replace_all(&original, |found: &Captures| {
            seen.insert(found[3].to_owned());
            format!("{}{}", &found[0], first_statement(found).unwrap_or_default())
        });
        if text != original {
            texts.insert(path, text.into_owned());
        }
    }
    let unfamiliar = |what: &str| {
        let cause = format!("{what} in {source} is not as in the Go releases that go-mutants knows");
        Error::new(Code::Helper, cause, "please report this")
    };
    if let Some(missing) =
        EFFECTS.iter().map(|(name, _)| *name).chain(NEEDED).find(|name| !seen.contains(*name))
    {
        return Err(unfamiliar(missing));
    }
    for (host, added) in ADDED {
        let original = files::read_text(source.join(host))?;
        let declarations = original.split_once("\npackage ").and_then(|(_, rest)| rest.split_once('\n'));
        let (_, declarations) =
            declarations.filter(|_| !original.contains("\nimport ")).ok_or_else(|| unfamiliar(host))?;
        texts.insert(source.join(host), format!("{added}{declarations}"));
    }
    let write = |(path, text): (Utf8PathBuf, String)| {
        let copy = directory.join(path.strip_prefix(&source).expect("it was joined to that"));
        files::write(&copy, text).map(|()| (path, copy))
    };
    texts.into_iter().map(write).collect()
}

/// The groups are the receiver's name and type, and the function's name, parameters and results.
fn first_statement(function: &Captures) -> Option<String> {
    let receiver = function.get(1).zip(function.get(2)).map(|(name, kind)| (name.as_str(), kind.as_str()));
    let parameters: Vec<&str> = function[4].split(", ").filter_map(|one| one.split(' ').next()).collect();
    let nothing = if function[5].contains(',') { "nil, " } else { "" };
    let unless = |check: String| format!(" if err := {check}; err != nil {{ return {nothing}err }};");
    let effects = EFFECTS.iter().find(|(name, _)| *name == &function[3]).map(|(_, effects)| *effects);
    let checks = |path: &dyn Fn(&str) -> String| {
        let check =
            |(name, effect): (&&str, &&str)| unless(format!("goMutantsCheck({}, {effect})", path(name)));
        Some(parameters.iter().zip(effects?).map(check).collect())
    };
    match (receiver, &function[3]) {
        (None, "socket") => Some(unless("goMutantsCheck(laddr, raddr)".to_owned())),
        (None, "StartProcess") => Some(" attr = goMutantsPassOn(name, attr);".to_owned()),
        // It makes each directory with `Mkdir`.
        (None, "MkdirAll") => None,
        (None, _) => checks(&str::to_owned),
        // A root makes the directories by itself, so the first that is missing has to be found.
        (Some((root, "Root")), "MkdirAll") => {
            Some(unless(format!("goMutantsCheckAll(joinPath({root}.Name(), {}))", parameters[0])))
        }
        (Some((root, "Root")), _) => checks(&|name| format!("joinPath({root}.Name(), {name})")),
        // These work on a file that was opened only for reading.
        (Some((file, "File")), "Chmod" | "Chown") => {
            Some(format!(" if {file} != nil {{{} }};", checks(&|_| format!("{file}.name"))?))
        }
        _ => None,
    }
}

//! Reads the headers of a patch that has no context. See git-diff(1), "Generating patch text".

use std::ops::RangeInclusive;

/// One file's part of a patch. Paths start from the top of the repository.
#[derive(Debug, Default, PartialEq)]
pub struct Difference {
    /// `None` for a new file.
    pub before: Option<String>,
    /// `None` for a deleted file.
    pub after: Option<String>,
    /// The new and edited lines, in order.
    pub lines: Vec<RangeInclusive<u32>>,
}

pub fn parse(patch: &str) -> Vec<Difference> {
    let mut files: Vec<Difference> = Vec::new();
    for line in patch.split('\n') {
        if let Some(names) = line.strip_prefix("diff --git ") {
            // An empty or binary file is named only here, twice.
            let name = names.get(..names.len() / 2).and_then(path);
            files.push(Difference { before: name.clone(), after: name, lines: Vec::new() });
        }
        let Some(file) = files.last_mut() else { continue };
        let after = |prefixes: [&str; 2]| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix));
        if let Some(name) = after(["--- ", "rename from "]) {
            file.before = path(name);
        } else if let Some(name) = after(["+++ ", "rename to "]) {
            file.after = path(name);
        } else if line.starts_with("new file mode ") {
            file.before = None;
        } else if line.starts_with("deleted file mode ") {
            file.after = None;
        } else if let Some(header) = line.strip_prefix("@@ ") {
            file.lines.extend(new_lines(header));
        }
    }
    files
}

/// From `-3,2 +4,5 @@`. A hunk that only deletes has none.
fn new_lines(header: &str) -> Option<RangeInclusive<u32>> {
    let range = header.split(' ').nth(1)?.strip_prefix('+')?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    let first: u32 = first.parse().ok()?;
    Some(first..=first + count.parse::<u32>().ok()?.checked_sub(1)?)
}

/// git puts a tab after a name with a space, and quotes one with unusual bytes as C would.
fn path(name: &str) -> Option<String> {
    let name = name.strip_suffix('\t').unwrap_or(name);
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return (name != "/dev/null").then(|| name.to_owned());
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match if byte == b'\\' { rest.next() } else { None } {
            Some(digit @ b'0'..=b'3') => {
                rest.by_ref().take(2).fold(digit - b'0', |number, digit| number << 3 | digit & 7)
            }
            Some(letter) => {
                b"abtnvfr".iter().position(|&known| known == letter).map_or(letter, |at| 7 + at as u8)
            }
            None => byte,
        });
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_give_names_and_lines() {
        let patch = "diff --git a b.go a b.go\n--- a b.go\t\n+++ a b.go\t\n@@ -1 +1 @@\n<-- x\n>++ y\r@@ -1 +7 @@\n\
            @@ -5,2 +4,0 @@ func F() { +9\n<a\n<b\n@@ -9,0 +8,2 @@\n>c\n>d\n\\ No newline at end of file\n\
            diff --git x y\nsimilarity index 100%\nrename from old.go\nrename to \"\\303\\251\\\"\\t\\\\.go\"\n\
            diff --git e mpty e mpty\ndeleted file mode 100644\nindex e69de29..0000000\n\
            diff --git gone.go gone.go\n--- gone.go\n+++ /dev/null\n@@ -1 +0,0 @@\n<a\n";
        let file = |before: &str, after: Option<&str>, lines| Difference {
            before: Some(before.to_owned()),
            after: after.map(str::to_owned),
            lines,
        };
        let want = [
            file("a b.go", Some("a b.go"), vec![1..=1, 8..=9]),
            file("old.go", Some("é\"\t\\.go"), vec![]),
            file("e mpty", None, vec![]),
            file("gone.go", None, vec![]),
        ];
        assert_eq!(parse(patch), want);
    }
}

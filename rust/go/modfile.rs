//! Finds the module and the directories that a go.mod or go.work file names.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq, Eq)]
pub struct LocalPath {
    /// It is a workspace's module, not the target of a `replace`.
    pub used: bool,
    pub path: String,
    /// Where it is spelled in the file, quotes included.
    pub span: Range<usize>,
}

pub fn module_path(go_mod: &str) -> Option<String> {
    static MODULE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^\W*?module[\s(]+["`]?([^\s"`]+)"#).unwrap());
    let code: Vec<_> = go_mod.lines().filter_map(|line| line.split("//").next()).collect();
    Some(MODULE.captures(&code.join("\n"))?[1].to_owned())
}

pub fn local_paths(text: &str) -> Vec<LocalPath> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"//.*|\n|"(?:[^"\\\n]|\\.)*"|`[^`\n]*`|[()]|[^\s()]+"#).unwrap());
    let mut found = Vec::new();
    let (mut verb, mut previous, mut in_block) = ("", "", false);
    for token in TOKEN.find_iter(text) {
        match token.as_str() {
            comment if comment.starts_with("//") => continue,
            "(" => in_block = true,
            ")" => in_block = false,
            "\n" if !in_block => verb = "",
            "\n" => {}
            word if verb.is_empty() => verb = word,
            word => {
                let path = serde_json::from_str(word).unwrap_or_else(|_| word.trim_matches('`').to_owned());
                let is_directory = path.starts_with(['.', '/', '\\']) || path.get(1..2) == Some(":");
                if verb == "use" || (previous == "=>" && is_directory) {
                    found.push(LocalPath { used: verb == "use", path, span: token.range() });
                }
            }
        }
        previous = token.as_str();
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uses_and_directory_replacements_are_found_in_every_spelling() {
        let text = "go 1.22\r\nuse ./a // use ./no\r\nuse (\r\n\t\"./b c\"\r\n\td\r\n)\r\n\
                    replace x v1.0.0 => ../x\nreplace (\n y => example.test/y v1.0.0\n z => /abs/z\n)\n";
        let found: Vec<_> = local_paths(text).into_iter().map(|p| (p.used, p.path, &text[p.span])).collect();
        let want = [
            (true, "./a", "./a"),
            (true, "./b c", "\"./b c\""),
            (true, "d", "d"),
            (false, "../x", "../x"),
            (false, "/abs/z", "/abs/z"),
        ];
        assert_eq!(found, want.map(|(used, path, spelled)| (used, path.to_owned(), spelled)));
    }
}

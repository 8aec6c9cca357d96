//! Keeps a user's text from acting on what shows it.

/// Makes one line of a user's text inert: for a terminal, which obeys control characters, and for
/// a CI log, which obeys lines such as `::error::` and `##[error]`.
pub fn printable(text: &str) -> String {
    let is_active = |c: char| {
        (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut inert = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) { inert.extend(character.escape_default()) } else { inert.push(character) }
    }
    if inert.trim_start().starts_with("::") {
        inert.insert(0, '\\');
    }
    inert.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_and_workflow_commands_stay_text() {
        assert_eq!(printable("\x1b[2Jx\ty\r\n"), "\\u{1b}[2Jx\ty\\r\\n");
        assert_eq!(printable("  ::error::x ##[error]y"), "\\  ::error::x ##\\[error]y");
    }
}

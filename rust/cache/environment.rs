//! Which environment variables a cached verdict depends on.

/// What Go's runtime and standard library read by themselves, whatever the tests do.
const ALWAYS_READ: &str = "GODEBUG GOGC GOMAXPROCS GOMEMLIMIT GORACE GOTRACEBACK TZ ZONEINFO LD_PRELOAD";

/// What differs from one shell or CI job to the next, or is replaced for the tests. A name that
/// ends in `_` is a prefix.
const VOLATILE: &str = "_ PWD OLDPWD SHLVL COLUMNS LINES HOSTNAME TMPDIR TMP TEMP GOTMPDIR GOCACHE GOMODCACHE \
    GO_MUTANTS_ TERM_ ITERM_ TMUX TMUX_ STY WINDOW WINDOWID KITTY_ WEZTERM_ ALACRITTY_ KONSOLE_ GNOME_ WT_ VSCODE_ \
    SSH_ GPG_TTY XDG_SESSION_ DBUS_ DIRENV_ STARSHIP_ ATUIN_ SECURITYSESSIONID LaunchInstanceID MAKEFLAGS MAKELEVEL MFLAGS \
    INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID MEMORY_PRESSURE_ HYPERFINE_ GIT_ \
    GITHUB_ ImageVersion CI_ GITLAB_ BUILDKITE_ CIRCLE_ TRAVIS_ DRONE_ BITBUCKET_ JENKINS_ CODEBUILD_ KUBERNETES_ \
    JOB_COMPLETION_INDEX";

/// Names that applications use too, and the variable which shows that a CI system has set them.
const VOLATILE_UNDER: [(&str, &str); 4] = [
    ("GITHUB_ACTIONS", "RUNNER_ ACTIONS_ INPUT_"),
    ("GITLAB_CI", "RUNNER_ FF_"),
    ("JENKINS_URL", "BUILD_ JOB_ EXECUTOR_NUMBER NODE_NAME WORKSPACE WORKSPACE_TMP"),
    ("TF_BUILD", "BUILD_ SYSTEM_ AGENT_"),
];

pub fn is_always_read(name: &str) -> bool {
    ALWAYS_READ.split(' ').any(|known| known == name)
}

/// Such a variable counts only if the module's code spells its name.
pub fn is_volatile(name: &str, is_set: impl Fn(&str) -> bool) -> bool {
    let lists = VOLATILE_UNDER.iter().filter(|(marker, _)| is_set(marker)).map(|(_, names)| *names);
    lists
        .chain([VOLATILE])
        .flat_map(str::split_whitespace)
        .any(|known| name == known || (known.len() > 1 && known.ends_with('_') && name.starts_with(known)))
}

/// A regular expression for code that names a variable, or builds its name from a prefix.
pub fn spellings(name: &str) -> String {
    let prefixes = name.match_indices('_').filter(|(at, _)| *at > 0).map(|(at, _)| &name[..=at]);
    let built: String = prefixes.map(|prefix| format!(r#"|{}["`%]"#, regex::escape(prefix))).collect();
    format!(r#"["`${{]({}["`}},/:=]{built})"#, regex::escape(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_names_and_prefixes_are_volatile() {
        let under_gitlab = |name| is_volatile(name, |marker| marker == "GITLAB_CI");
        let volatile = ["_", "PWD", "GITHUB_RUN_ID", "CI_JOB_ID", "FF_EDGE"];
        let lasting = ["_JAVA", "CI", "PATH", "DATABASE_URL", "PWDS", "TERM", "JOB_LIMIT"];
        assert!(volatile.into_iter().all(under_gitlab) && !lasting.into_iter().any(under_gitlab));
    }

    #[test]
    fn the_runtime_reads_only_its_own_variables() {
        assert!(is_always_read("GODEBUG") && !is_always_read("GO") && !is_always_read("HOME"));
    }

    #[test]
    fn a_leading_underscore_is_no_prefix() {
        assert!(!regex::Regex::new(&spellings("_OWN")).unwrap().is_match(r#"name == "_""#));
    }

    #[test]
    fn a_name_may_be_spelt_in_a_tag_a_path_or_parts() {
        let pattern = regex::Regex::new(&spellings("CI_JOB_ID")).unwrap();
        let spelt =
            [r#""CI_JOB_ID""#, r#"env:"CI_JOB_ID,required""#, "$CI_JOB_ID/x", r#""CI_"+x"#, "`CI_JOB_%s`"];
        assert!(spelt.iter().all(|code| pattern.is_match(code)) && !pattern.is_match(r#""CI_JOB_IDS" "CI""#));
    }
}

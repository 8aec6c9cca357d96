//! The commands that the manual shows work as they are written.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Project, copy, finish, private_cache, repository};

/// The lines of a page's `sh` blocks that run go-mutants or use what it wrote, and its tables of things to run.
fn commands(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let is_ours = |line: &&str| {
        ["go-mutants ", "cp reports/", "mkdir ", "jq "].iter().any(|start| line.starts_with(start))
    };
    let tables = text.split("| To | Run |\n").skip(1).map(|rest| rest.split("\n\n").next().unwrap());
    let cells = tables.flat_map(|table| table.split("| `").filter_map(|cell| cell.split('`').next()));
    blocks.flat_map(str::lines).chain(cells).filter(is_ours).map(str::to_owned).collect()
}

#[test]
fn each_command_in_the_manual_succeeds_on_the_demo() {
    let project = Project::demo();
    project.write("parser/parser.go", "package parser\n\nfunc Next(at int) int { return at + 1 }\n");
    copy(&repository().join("testdata/greeting"), &project.top.join("testdata/greeting"));
    let (cache, program) = (private_cache(&project), Path::new(env!("CARGO_BIN_EXE_go-mutants")));
    let shell = |script: &str| {
        let ours = project.command("");
        let mut sh = Command::new("bash");
        for (name, value) in ours.get_envs() {
            match value {
                Some(value) => sh.env(name, value),
                None => sh.env_remove(name),
            };
        }
        let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
        sh.args(["-eo", "pipefail", "-c", &script.replace("~/", "\"$OUTSIDE\"/")]).current_dir(&project.top);
        sh.env("PATH", path)
            .env("GO_MUTANTS_CACHE_DIR", &cache)
            .env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
        sh.env("GIT_URL", "https://example.test/go-mutants").env("COMMIT", "0".repeat(40));
        let ran = finish(sh.env("RELEASE_URL", "https://example.test/release"));
        assert_eq!(ran.code, Some(0), "{script}\n{}", ran.stderr);
    };
    shell(
        "git init -qb main; git add -A; git -c user.name=test -c user.email=test commit -qm test
         git remote add origin .; git fetch -q; git branch -qu origin/main
         mkdir shards
         for k in 1 2; do go-mutants run --shard $k/2 --json > shards/$k.json; done",
    );

    let mut pages: Vec<_> =
        fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    // That page ends by emptying the cache.
    pages.sort_by_key(|page| (page.ends_with("cache.md"), page.clone()));
    pages.insert(0, repository().join("README.md"));
    let mut count = 0;
    for page in pages {
        shell("rm -rf .go-mutants.toml .github");
        for command in commands(&page) {
            shell(&command);
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn a_module_can_import_the_go_package_as_the_manual_says() {
    let program = "package main\n\nimport \"gomutants\"\n\nfunc main() { _ = gomutants.Open }\n";
    let project = Project::new(&[("go.mod", "module user.test\n\ngo 1.24\n"), ("main.go", program)]);
    let manual = fs::read_to_string(repository().join("docs/api.md")).unwrap();
    let command = manual.lines().find(|line| line.starts_with("go mod edit")).unwrap();
    project.tool(&command.replace("/path/to/go-mutants", repository().to_str().unwrap()));
    project.tool("go run .");
}

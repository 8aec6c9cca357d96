//! Which keys an edit to a real module changes.

use std::rc::Rc;

use camino::Utf8PathBuf;

use super::digest::{self, Digest};
use super::keys::ProgramKeys;
use super::{Exposure, Inputs, Keys};
use crate::config::Settings;
use crate::discover::{Purpose, discover};
use crate::files;
use crate::instrument::Guards;
use crate::workspace::{WhenBusy, Workspace};

const NAMES: [&str; 8] = ["outline", "sources", "guards", "data", "code", "all", "command", "document"];

struct Module {
    root: Utf8PathBuf,
    last: [Digest; NAMES.len()],
    program: ProgramKeys,
    _scratch: tempfile::TempDir,
}

impl Module {
    /// The program is the tests of the root package, which links `inner` but not `apart`.
    async fn new() -> Self {
        let _scratch = tempfile::tempdir().unwrap();
        let root = files::canonical(_scratch.path()).unwrap().join("m");
        let mut module = Self { root, last: Default::default(), program: ProgramKeys::default(), _scratch };
        for (name, text) in [
            ("m.go", "package m\nimport \"m/inner\"\nfunc F(n int) int { return inner.F(n) }\n"),
            ("m_test.go", "package m\n"),
            ("inner/f.go", "package inner\nfunc F(n int) int { return n + 1 }\n"),
            ("inner/f_test.go", "package inner\n"),
            ("apart/f.go", "package apart\nfunc F(n int) int { return n + 1 }\n"),
        ] {
            module.write(name, text);
        }
        module.changed_by("go.mod", "module m\ngo 1.22\n").await;
        module
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.root.join(name);
        files::create_directory(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    async fn changed_by(&mut self, name: &str, text: &str) -> String {
        self.write(name, text);
        let cache_directory = self.root.with_file_name("cache");
        let settings = Settings { cache_directory, ..Settings::load(&self.root).unwrap() };
        let workspace = Rc::new(Workspace::open(settings, WhenBusy::TakeAnother).await.unwrap());
        let inputs = Rc::new(Inputs::read(&workspace));
        let (catalog, discovery) = discover(&workspace, Purpose::Running).await.unwrap();
        let discovery = Rc::new(discovery);
        let guards = Rc::new(Guards::install(workspace.clone(), catalog.into(), discovery.clone()).unwrap());
        let keys = Keys::new(workspace, discovery.clone(), guards.clone(), inputs.clone()).unwrap();
        let graph = &discovery.scope.graph;
        assert!(guards.effects.keys().all(|&slot| keys.slot(keys.function(slot).unwrap()) == Some(slot)));
        self.program = keys.program(graph.own().find(|package| package.import_path == "m"));
        let now = [
            self.program.outline,
            self.program.sources,
            self.program.instrumented,
            keys.outside(Exposure::Data),
            keys.outside(Exposure::Sources),
            keys.outside(Exposure::Everything),
            digest::of(&keys.program(None).outline),
            digest::of(&inputs.source_digest(graph)),
        ];
        let command = keys.program(None);
        assert!(command.sources == command.outline && command.instrumented == command.outline);
        let last = std::mem::replace(&mut self.last, now);
        let changed = (0..NAMES.len()).filter(|&key| last[key] != now[key]);
        changed.map(|key| NAMES[key]).collect::<Vec<_>>().join(" ")
    }
}

#[tokio::test]
async fn an_edit_to_code_changes_the_keys_of_the_programs_that_link_it() {
    let mut module = Module::new().await;
    let (unlinked, linked) = ("code all command document", "sources guards code all command document");
    for (name, text, changed) in [
        ("apart/f.go", "package apart\nfunc F(n int) int { return n * 2 }\n", unlinked),
        ("inner/f_test.go", "package inner\nconst N = 1\n", unlinked),
        ("inner/f.go", "package inner\nfunc F(n int) int { return n + 2 }\n", linked),
        ("m_test.go", "package m\nconst N = 1\n", &format!("outline {linked}")),
        ("m_test.go", "package m\nconst N = 2\n", &format!("outline {linked}")),
        ("go.mod", "module m\ngo 1.23\n", &NAMES.join(" ")),
        (".go-mutants.toml", "version = 1\nmutation.exclude = ['apart']\n", ""),
        (".go-mutants.toml", "version = 1\nmutation.exclude = ['inner']\n", "guards"),
        (".go-mutants.toml", "version = 1\ntest.timeout = '9s'\n", "outline sources guards command"),
    ] {
        assert_eq!(module.changed_by(name, text).await, changed, "{text}");
    }
}

#[tokio::test]
async fn other_files_are_data_unless_a_program_is_made_of_them() {
    let mut module = Module::new().await;
    let (data, embeds) =
        ("data code all command", "package m\nimport _ \"embed\"\n//go:embed a.txt\nvar A string\n");
    assert_eq!(module.changed_by("a.txt", "1").await, data);
    assert_eq!(module.changed_by("a.txt", "2").await, data);
    #[cfg(unix)]
    for (mode, changed) in [(0o744, data), (0o700, "")] {
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
        std::fs::set_permissions(module.root.join("a.txt"), permissions).unwrap();
        assert_eq!(module.changed_by("a.txt", "2").await, changed);
    }
    files::create_directory(module.root.join("empty")).unwrap();
    assert_eq!(module.changed_by("a.txt", "2").await, data);
    std::fs::rename(&module.root, module.root.with_file_name("moved")).unwrap();
    module.root.set_file_name("moved");
    assert_eq!(module.changed_by("a.txt", "2").await, "");
    assert_eq!(module.changed_by("testdata/a.txt", "1").await, format!("{data} document"));
    assert_eq!(module.changed_by("testdata/go.mod", "module a\n").await, format!("{data} document"));
    assert_eq!(module.changed_by("include/a.h", "\n").await, format!("{data} document"));
    module.changed_by("embed.go", embeds).await;
    assert_eq!(module.changed_by("a.txt", "3").await, NAMES.join(" "));
    let rewritten = "package m\nimport \"m/inner\"\nfunc F(n int) int { return inner.F(-n) }\n";
    assert!(!module.changed_by("m.go", rewritten).await.contains("outline"));
    assert!(!module.program.includes_files);
    assert_eq!(module.changed_by("inner/a.s", "\n").await, NAMES.join(" "));
    assert!(module.program.includes_files);
}

#[tokio::test]
async fn a_program_says_what_its_text_names_and_only_refs_stand_for_git() {
    let mut module = Module::new().await;
    let clues = |program: &ProgramKeys| {
        (program.names_go_files, program.names_git, program.start_effects != Default::default())
    };
    assert_eq!(clues(&module.program), (false, false, false));
    module.changed_by("a.go", "package m\nconst A = \"m.go\"\n").await;
    assert_eq!(clues(&module.program), (true, false, false));
    module.write(".git/HEAD", "ref: refs/heads/main\n");
    let reads = |name: &str| format!("package m\nimport \"os\"\nvar {name} = os.Getenv(\".git\")\n");
    module.write("a.go", &reads("A"));
    module.changed_by("b.go", &reads("B")).await;
    assert_eq!(clues(&module.program), (false, true, true));
    for (name, changed) in [("HEAD", "all"), ("refs/heads/main", "all"), ("index", "")] {
        assert_eq!(module.changed_by(&format!(".git/{name}"), "1").await, changed, "{name}");
    }
}

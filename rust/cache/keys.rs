//! What each function and each test binary is made of.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::digest::{self, Digest};
use super::inputs::Inputs;
use crate::config::FILE_NAME;
use crate::discover::{AnalysedFile, Discovery, may_start_programs};
use crate::error::Result;
use crate::go::naming::{is_module_file, is_other_source, is_test_data};
use crate::go::packages::Package;
use crate::instrument::{Effects, Guards};
use crate::workspace::Workspace;
use crate::{files, paths};

/// How much of what lies outside the program a run may have read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Exposure {
    Nothing,
    /// The environment, and each file that is not compiled.
    Data,
    /// The Go files too.
    Sources,
    /// The repository too.
    Everything,
}

/// A file as the helper divided it.
struct Divided {
    outline: Option<Digest>,
    effects: Effects,
}

pub struct Keys {
    workspace: Rc<Workspace>,
    discovery: Rc<Discovery>,
    guards: Rc<Guards>,
    inputs: Rc<Inputs>,
    divided: HashMap<String, Divided>,
    /// The digest of each function's text, by slot, and the reverse.
    functions: HashMap<u32, u64>,
    slots: HashMap<u64, u32>,
    modules: Digest,
    /// By [`Exposure`].
    outside: [Digest; 4],
}

/// One test binary, or a test command.
#[derive(Default)]
pub struct ProgramKeys {
    /// All but the text of its functions.
    pub outline: Digest,
    pub sources: Digest,
    /// Its sources as they are compiled with guards.
    pub instrumented: Digest,
    /// What the initialisers of its variables may do.
    pub start_effects: Effects,
    /// Its C or assembly may include any file.
    pub includes_files: bool,
    pub names_go_files: bool,
    pub names_git: bool,
}

impl Keys {
    pub fn new(
        workspace: Rc<Workspace>,
        discovery: Rc<Discovery>,
        guards: Rc<Guards>,
        inputs: Rc<Inputs>,
    ) -> Result<Self> {
        let (mut divided, mut functions) = (HashMap::new(), HashMap::new());
        for (index, file) in discovery.files.iter().enumerate() {
            if !discovery.opaque.contains(&file.package) {
                divided.insert(file.path.clone(), divide(file, guards.first_slot(index), &mut functions)?);
            }
        }
        let compiled: HashSet<String> = discovery.scope.graph.own().flat_map(go_files_with_tests).collect();
        let data = inputs.of_files(|path| path != FILE_NAME && !compiled.contains(path));
        let data = digest::of(&(data, inputs.environment));
        let sources = digest::of(&(data, inputs.of_files(|path| compiled.contains(path))));
        Ok(Self {
            slots: functions.iter().map(|(&slot, &text)| (text, slot)).collect(),
            modules: inputs.of_files(|path| is_module_file(path) && !is_test_data(path)),
            outside: [Digest::default(), data, sources, digest::of(&(sources, inputs.repository))],
            workspace,
            discovery,
            guards,
            inputs,
            divided,
            functions,
        })
    }

    pub fn function(&self, slot: u32) -> Option<u64> {
        self.functions.get(&slot).copied()
    }

    pub fn slot(&self, function: u64) -> Option<u32> {
        self.slots.get(&function).copied()
    }

    pub fn outside(&self, exposure: Exposure) -> Digest {
        self.outside[exposure as usize]
    }

    /// `None` stands for anything that can be built in the snapshot.
    pub fn program(&self, tested: Option<&Package>) -> ProgramKeys {
        let Some(tested) = tested else {
            let all = digest::of(&(self.inputs.setup, self.outside(Exposure::Sources)));
            return ProgramKeys { outline: all, sources: all, instrumented: all, ..ProgramKeys::default() };
        };
        let linked = self.discovery.scope.graph.test_closure(tested);
        let mut keys = ProgramKeys::default();
        let (mut outlines, mut sources) = (BTreeMap::new(), BTreeMap::new());
        for package in &linked {
            let Some(directory) = self.directory_in_snapshot(package) else {
                // The toolchain's version stands for its library, and a module's for its packages.
                let place = package.dir.strip_prefix(&self.workspace.toolchain.env.gomodcache).ok();
                outlines.insert(package.import_path.clone(), digest::of(&place));
                continue;
            };
            outlines.insert(package.import_path.clone(), Digest::default());
            let others = self.other_sources(&directory);
            keys.includes_files |= !others.is_empty() || !package.cgo_files.is_empty();
            let tests = package.test_files().chain(package.embedded_by_tests());
            let tests = tests.filter(|_| package.import_path == tested.import_path);
            let embedded = |name: &String| package.embedded_names().any(|other| other == name);
            for name in package.source_files().chain(&package.embed_files).chain(tests).chain(&others) {
                let path = format!("{directory}{name}");
                let whole = self.inputs.files.get(&path).copied().unwrap_or_default();
                let divided = self.divided.get(path.as_str()).filter(|_| !embedded(name));
                keys.start_effects |= divided.map(|file| file.effects).unwrap_or_default();
                keys.names_go_files |= self.inputs.naming_go_files.contains(&path);
                keys.names_git |= self.inputs.naming_git.contains(&path);
                outlines.extend(
                    divided.map_or(Some(whole), |file| file.outline).map(|part| (path.clone(), part)),
                );
                sources.insert(path, whole);
            }
        }
        keys.outline = digest::of(&(self.inputs.setup, self.modules, &tested.import_path, outlines));
        keys.sources = digest::of(&(keys.outline, &sources));
        // A program that the tests build has guards too.
        let is_part = |path: &str| sources.contains_key(path);
        let has_children = may_start_programs(&linked, tested);
        keys.instrumented =
            digest::of(&(keys.sources, self.guards.digests(|path| has_children || is_part(path))));
        keys
    }

    /// What to put before a file's name to get its path from the root.
    fn directory_in_snapshot(&self, package: &Package) -> Option<String> {
        let is_in_snapshot = package.dir.starts_with(&self.workspace.slot.directory);
        is_in_snapshot.then(|| paths::prefix(&package.dir, &self.workspace.directory()))
    }

    fn other_sources(&self, directory: &str) -> Vec<String> {
        let below = self
            .inputs
            .files
            .range(directory.to_owned()..)
            .map_while(|(path, _)| path.strip_prefix(directory));
        below.filter(|name| !name.contains('/') && is_other_source(name)).map(str::to_owned).collect()
    }
}

fn go_files_with_tests(package: &Package) -> impl Iterator<Item = String> {
    let names = package.source_files().chain(package.test_files());
    names.map(|name| package.relative_path(name))
}

fn divide(file: &AnalysedFile, first_slot: u32, functions: &mut HashMap<u32, u64>) -> Result<Divided> {
    let source = files::read_text(&file.analysis.path)?;
    let text = |spans: &[(usize, usize)]| {
        digest::of(&(&file.path, spans.iter().map(|&(start, end)| &source[start..end]).collect::<Vec<_>>()))
    };
    // A declaration and the literals in it have one text, and so do two equal `init` functions.
    let mut equals: HashMap<Digest, u32> = HashMap::new();
    for together in file.analysis.functions.chunk_by(|a, b| a.text == b.text) {
        let text = text(&together[0].text);
        for function in together {
            let ordinal = equals.entry(text).and_modify(|count| *count += 1).or_default();
            functions.insert(first_slot + function.slot, digest::short(digest::of(&(text, *ordinal))));
        }
    }
    let outline = &file.analysis.outline;
    Ok(Divided {
        outline: (!outline.is_empty()).then(|| text(outline)),
        effects: Effects::from_bits_retain(file.analysis.effects),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    /// The first two functions are the first letter, and the third the second.
    fn keys_of(letters: &str) -> [u64; 3] {
        let source = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&source, letters).unwrap();
        let function = |slot, start: usize| json!({"slot": slot, "text": [[start, start + 1]]});
        let analysis =
            json!({"path": source.path(), "functions": [function(0, 0), function(1, 0), function(2, 1)]});
        let file = AnalysedFile {
            package: "p".into(),
            path: "a.go".into(),
            analysis: from_value(analysis).unwrap(),
        };
        let mut keys = HashMap::new();
        divide(&file, 8, &mut keys).unwrap();
        [8, 9, 10].map(|slot| keys[&slot])
    }

    #[test]
    fn each_function_has_a_key_of_its_own_that_follows_only_its_text() {
        assert_eq!(HashSet::from(keys_of("aa")).len(), 3);
        let ([first, second, third], edited) = (keys_of("ab"), keys_of("ac"));
        assert!([first, second] == edited[..2] && third != edited[2]);
    }
}

//! Puts the selected mutants behind guards, in files that the compiler sees only through an overlay.

mod facts;
mod overlay;
mod slots;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::catalog::{Catalog, edit};
use crate::discover::{Discovery, RUNTIME};
use crate::error::Result;
use crate::go::naming::is_test;
use crate::record::{ENVIRONMENT, MOST_WRITERS, SlotTable};
use crate::workspace::Workspace;
use crate::{files, gohelper};
pub use facts::{Effects, FunctionFacts};
pub use overlay::Overlay;

/// Each package's slots, by import path.
type Ranges<'a> = BTreeMap<&'a str, Range<u32>>;

pub struct Guards<'a> {
    workspace: &'a Workspace,
    catalog: &'a Catalog,
    pub discovery: &'a Discovery,
    /// The first slot of each file.
    bases: Vec<u32>,
    ranges: Ranges<'a>,
    pub table: Arc<SlotTable>,
    pub functions: HashMap<u32, FunctionFacts>,
    pub overlay: Overlay,
    /// Some file calls a `Deadline` method, which may be `testing.T`'s.
    pub may_read_deadline: AtomicBool,
    /// By file, the guards of the selected mutants, less any that turned out not to compile.
    kept: Mutex<Vec<HashSet<u32>>>,
    /// The digest of each file that stands in for another, by that one's path.
    written: Mutex<BTreeMap<String, [u8; 32]>>,
}

impl<'a> Guards<'a> {
    pub fn install(workspace: &'a Workspace, catalog: &'a Catalog, discovery: &'a Discovery) -> Result<Self> {
        let (bases, ranges) = lay_out(discovery)?;
        let mut kept = vec![HashSet::new(); discovery.files.len()];
        for site in &discovery.sites {
            kept[site.file].extend(site.guard.map(|guard| guard.index));
        }
        let functions = function_facts(discovery, &bases);
        let writers: Vec<_> = functions
            .iter()
            .flat_map(|(&function, facts)| {
                // A library may write any variable that it was once given a pointer to, as `flag.Set` does.
                let through_a_library = Effects(facts.effects).writes_world().then_some(ENVIRONMENT);
                facts
                    .writes
                    .iter()
                    .copied()
                    .chain(through_a_library)
                    .map(move |variable| [function, variable])
            })
            .collect();
        if writers.len() > MOST_WRITERS {
            return Err(slots::too_large());
        }
        let table = Arc::new(SlotTable { ranges: ranges.values().cloned().collect(), writers });
        let (overlay, kept) = (Overlay::default(), Mutex::new(kept));
        let mut guards = Self {
            workspace,
            catalog,
            discovery,
            bases,
            ranges,
            table,
            functions,
            overlay,
            may_read_deadline: AtomicBool::new(false),
            kept,
            written: Mutex::default(),
        };
        files::empty(workspace.slot.overlay())?;
        for (index, file) in
            discovery.files.iter().enumerate().filter(|(_, file)| !file.analysis.splices.is_empty())
        {
            guards.overlay.0.insert(workspace.original(&file.path), guards.stand_in(index, ""));
            guards.write_file(index)?;
        }
        guards.add_runtimes()?;
        Ok(guards)
    }

    /// The slot that switches a mutant on, unless it needs a build of its own.
    pub fn slot(&self, mutant: usize) -> Option<u32> {
        let site = &self.discovery.sites[mutant];
        let guard = site.guard.filter(|guard| self.kept.lock().unwrap()[site.file].contains(&guard.index))?;
        Some(self.bases[site.file] + guard.slot)
    }

    /// The slot of the function that must be entered for a mutant to matter.
    pub fn function_slot(&self, mutant: usize) -> Option<u32> {
        let site = &self.discovery.sites[mutant];
        Some(self.bases[site.file] + site.function?)
    }

    /// Of a file of the discovery.
    pub fn first_slot(&self, file: usize) -> u32 {
        self.bases[file]
    }

    /// Tells apart any two ways of instrumenting some files.
    pub fn digests(&self, wanted: impl Fn(&str) -> bool) -> Vec<[u8; 32]> {
        self.written
            .lock()
            .unwrap()
            .iter()
            .filter(|(path, _)| wanted(path))
            .map(|(_, digest)| *digest)
            .collect()
    }

    /// Only the helper's word says that an edit compiles, and it says nothing of one outside a function.
    pub fn may_not_compile(&self, mutant: usize) -> bool {
        self.slot(mutant).is_none() && self.function_slot(mutant).is_none()
    }

    /// The part of the table for a program that links some packages, unless it was seen to hit others.
    pub fn table_for<'p>(
        &self,
        linked: impl Iterator<Item = &'p str>,
        mut hit: impl Iterator<Item = u32>,
    ) -> Arc<SlotTable> {
        let mut ranges: Vec<_> = linked.filter_map(|package| self.ranges.get(package).cloned()).collect();
        ranges.sort_by_key(|range| range.start);
        let holds = |slot: u32| {
            ranges[..ranges.partition_point(|range| range.start <= slot)]
                .last()
                .is_some_and(|range| range.contains(&slot))
        };
        if !hit.all(holds) {
            return self.table.clone();
        }
        let writers = self.table.writers.iter().filter(|[function, _]| holds(*function)).copied().collect();
        Arc::new(SlotTable { writers, ranges })
    }

    /// Takes out the guards of some mutants, and says how many there were.
    pub fn drop_guards(&self, is_suspect: impl Fn(usize) -> bool) -> Result<usize> {
        let suspects: Vec<usize> =
            (0..self.discovery.sites.len()).filter(|&m| is_suspect(m) && self.slot(m).is_some()).collect();
        let mut changed = HashSet::new();
        for site in suspects.iter().map(|&mutant| &self.discovery.sites[mutant]) {
            self.kept.lock().unwrap()[site.file]
                .retain(|&kept| site.guard.is_none_or(|guard| guard.index != kept));
            changed.insert(site.file);
        }
        changed.into_iter().try_for_each(|file| self.write_file(file)).map(|()| suspects.len())
    }

    /// An overlay without the guards in one package's initialisers, if it has any. They turn static
    /// data into start-up code, which the linker cannot drop.
    pub fn sparing_initialisers(&self, package: &str) -> Result<Option<Overlay>> {
        let mut spared: BTreeMap<usize, HashSet<u32>> = BTreeMap::new();
        let sites = self.discovery.sites.iter();
        for site in sites.filter(|site| site.function.is_none()) {
            if let Some(guard) = site.guard.filter(|_| self.discovery.files[site.file].package == package) {
                spared.entry(site.file).or_default().insert(guard.index);
            }
        }
        let mut overlay = Overlay(self.overlay.0.clone());
        for (&file, guards) in &spared {
            let (kept, stand_in) =
                (&self.kept.lock().unwrap()[file] - guards, self.stand_in(file, "-spared"));
            files::write(&stand_in, self.with_guards(file, &kept)?)?;
            overlay.0.insert(self.workspace.original(&self.discovery.files[file].path), stand_in);
        }
        Ok((!spared.is_empty()).then_some(overlay))
    }

    /// Keeps the file's name, which is what the compiler's messages give.
    fn stand_in(&self, file: usize, variant: &str) -> camino::Utf8PathBuf {
        let name = self.discovery.files[file].analysis.path.file_name().unwrap_or_default();
        self.workspace.slot.overlay().join(format!("{file}{variant}/{name}"))
    }

    fn write_file(&self, index: usize) -> Result<()> {
        let text = self.with_guards(index, &self.kept.lock().unwrap()[index])?;
        self.may_read_deadline.fetch_or(text.contains(".Deadline()"), Ordering::Relaxed);
        let path = self.discovery.files[index].path.clone();
        self.written.lock().unwrap().insert(path, blake3::hash(text.as_bytes()).into());
        files::write(self.stand_in(index, ""), text)
    }

    fn with_guards(&self, index: usize, kept: &HashSet<u32>) -> Result<String> {
        let file = &self.discovery.files[index];
        let source = self
            .catalog
            .sources
            .get(&file.path)
            .cloned()
            .map_or_else(|| files::read_text(&file.analysis.path), Ok)?;
        let splices = file
            .analysis
            .splices
            .iter()
            .filter(|splice| splice.guard.is_none_or(|guard| kept.contains(&guard)));
        let numbered =
            splices.map(|splice| (splice.start..splice.end, number_slots(&splice.text, self.bases[index])));
        Ok(edit::splice(&source, numbered))
    }

    /// Each module gets a copy of the runtime, so that none needs a requirement on another.
    fn add_runtimes(&mut self) -> Result<()> {
        let records = serde_json::to_string(&self.workspace.slot.records()).expect("it is a string");
        let own = self.discovery.scope.graph.own();
        let modules: BTreeMap<_, _> =
            own.map(|package| (&package.module.path, &package.module.dir)).collect();
        for (number, (module, copy)) in modules.into_iter().enumerate() {
            let directory = self
                .workspace
                .original(&crate::paths::relative(copy, &self.workspace.directory()))
                .join(RUNTIME);
            for (name, text) in gohelper::FILES {
                let Some(name) = name.strip_prefix("runtime/") else { continue };
                let text = text.replace("\"RECORD_DIRECTORY\"", &records);
                let stand_in = self.workspace.slot.overlay().join(format!("runtime{number}/{name}"));
                files::write(
                    &stand_in,
                    text.replace("\"gomutants/runtime/guard\"", &format!("guard \"{module}/{RUNTIME}\"")),
                )?;
                self.overlay.0.insert(directory.join(name.trim_start_matches("guard/")), stand_in);
            }
        }
        Ok(())
    }
}

fn lay_out(discovery: &Discovery) -> Result<(Vec<u32>, Ranges<'_>)> {
    let mut packages: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, file) in discovery.files.iter().enumerate() {
        packages.entry(&file.package).or_default().push(index);
    }
    let mut allocator = slots::Allocator::new();
    let (mut bases, mut ranges) = (vec![0; discovery.files.len()], BTreeMap::new());
    for (package, mut files) in packages {
        // With test files last, a new test leaves the package itself as it was compiled.
        files.sort_by_key(|&file| is_test(&discovery.files[file].path));
        let size = |file: usize| discovery.files[file].analysis.slots;
        let range = allocator.allocate(package, files.iter().map(|&file| size(file)).sum())?;
        files.into_iter().fold(range.start, |next, file| {
            bases[file] = next;
            next + size(file)
        });
        ranges.insert(package, range);
    }
    Ok((bases, ranges))
}

fn function_facts(discovery: &Discovery, bases: &[u32]) -> HashMap<u32, FunctionFacts> {
    let files = || discovery.files.iter().map(|file| &file.analysis).zip(bases);
    let variables: HashMap<&String, u32> = files()
        .flat_map(|(file, base)| file.variables.iter().map(move |v| (&v.name, base + v.slot)))
        .collect();
    let slots = |names: &[String]| names.iter().filter_map(|name| variables.get(name).copied()).collect();
    let functions = files()
        .flat_map(|(file, base)| file.functions.iter().map(move |function| (base + function.slot, function)));
    functions
        .map(|(slot, f)| {
            let [reads, writes, assigns] = [&f.reads, &f.writes, &f.assigns].map(|names| slots(names));
            (slot, FunctionFacts { effects: f.effects, reads, writes, assigns })
        })
        .collect()
}

/// The helper writes a file-local slot between two NUL bytes, which Go source cannot hold.
fn number_slots(text: &str, base: u32) -> String {
    let number = |(place, part): (usize, &str)| match part.parse::<u32>() {
        Ok(slot) if place % 2 == 1 => (base + slot).to_string(),
        _ => part.to_owned(),
    };
    text.split('\0').enumerate().map(number).collect()
}

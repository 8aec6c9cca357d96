//! Puts the selected mutants behind guards, in files that the compiler sees only through an overlay.

mod effects;
mod overlay;
mod slots;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::catalog::{Catalog, edit};
use crate::discover::{AnalysedFile, Discovery, RUNTIME, Site};
use crate::error::Result;
use crate::go::naming::is_test;
use crate::record::SlotRanges;
use crate::workspace::Workspace;
use crate::{files, gohelper};
pub use effects::{Effects, FunctionEffects};
pub use overlay::Overlay;

/// Each package's slots, by import path.
type Ranges = BTreeMap<String, Range<u32>>;

pub struct Guards {
    workspace: Rc<Workspace>,
    catalog: Arc<Catalog>,
    discovery: Rc<Discovery>,
    /// The first slot of each file.
    bases: Vec<u32>,
    ranges: Ranges,
    pub all_ranges: SlotRanges,
    pub effects: Rc<FunctionEffects>,
    /// The file and line of each function, by slot. Files are numbered as in the discovery.
    places: HashMap<u32, (usize, u32)>,
    pub overlay: Overlay,
    /// Some file calls a `Deadline` method, which may be `testing.T`'s.
    pub may_read_deadline: Cell<bool>,
    /// By file, the guards of the selected mutants, less any that turned out not to compile.
    kept: RefCell<Vec<HashSet<u32>>>,
    /// The digest of each file that stands in for another, by that one's path.
    written: RefCell<BTreeMap<String, [u8; 32]>>,
}

impl Guards {
    pub fn install(
        workspace: Rc<Workspace>,
        catalog: Arc<Catalog>,
        discovery: Rc<Discovery>,
    ) -> Result<Self> {
        let (bases, ranges) = lay_out(&discovery)?;
        let mut kept = vec![HashSet::new(); discovery.files.len()];
        for site in &discovery.sites {
            kept[site.file].extend(site.guard.map(|guard| guard.index));
        }
        let (mut effects, mut places) = (FunctionEffects::new(), HashMap::new());
        for (index, file) in discovery.files.iter().enumerate() {
            for function in &file.analysis.functions {
                effects.insert(bases[index] + function.slot, Effects::from_bits_retain(function.effects));
                places.insert(bases[index] + function.slot, (index, function.line));
            }
        }
        let mut guards = Self {
            workspace: workspace.clone(),
            catalog,
            discovery: discovery.clone(),
            bases,
            all_ranges: ranges.values().cloned().collect(),
            ranges,
            effects: effects.into(),
            places,
            overlay: Overlay::default(),
            may_read_deadline: Cell::new(false),
            kept: kept.into(),
            written: RefCell::default(),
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

    /// The slot of the outermost function around a line of a file, and the line's distance from its first.
    pub fn function_at(&self, path: &str, line: u32) -> Option<(u32, u32)> {
        let file = self.discovery.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
        let functions = &self.discovery.files[file].analysis.functions;
        let around = functions.iter().find(|function| (function.line..=function.end_line).contains(&line))?;
        Some((self.bases[file] + around.slot, line - around.line))
    }

    /// The `path:line` that lies some lines below the start of the function in a slot.
    pub fn place_in(&self, function: u32, lines_below: u32) -> Option<String> {
        let &(file, line) = self.places.get(&function)?;
        Some(format!("{}:{}", self.discovery.files[file].path, line + lines_below))
    }

    /// The slot that switches a mutant on, unless it needs a build of its own.
    pub fn slot(&self, mutant: usize) -> Option<u32> {
        let site = &self.discovery.sites[mutant];
        let guard = site.guard.filter(|guard| self.kept.borrow()[site.file].contains(&guard.index))?;
        Some(self.bases[site.file] + guard.slot)
    }

    /// The slot of the function that must be entered for a mutant to matter.
    pub fn function_slot(&self, mutant: usize) -> Option<u32> {
        let site = &self.discovery.sites[mutant];
        Some(self.bases[site.file] + site.function?)
    }

    /// The slots of the mutants in tables that none of the functions that ran can read.
    pub fn in_unread_tables(&self, has_run: impl Fn(u32) -> bool) -> Vec<u32> {
        let (files, mut read) = (&self.discovery.files, HashSet::new());
        for (file, base) in files.iter().zip(&self.bases) {
            let readers = file.analysis.functions.iter().filter(|function| !function.tables.is_empty());
            let tables = readers
                .filter(|function| has_run(base + function.slot))
                .flat_map(|function| &function.tables);
            read.extend(tables.map(|table| (&file.package, table)));
        }
        let is_unread = |site: &Site| {
            site.table.as_ref().is_some_and(|table| !read.contains(&(&files[site.file].package, table)))
        };
        let sites = self.discovery.sites.iter().enumerate().filter(|(_, site)| is_unread(site));
        sites.filter_map(|(mutant, _)| self.slot(mutant)).collect()
    }

    /// Of a file of the discovery.
    pub fn first_slot(&self, file: usize) -> u32 {
        self.bases[file]
    }

    /// Tells apart any two ways of instrumenting some files.
    pub fn digests(&self, wanted: impl Fn(&str) -> bool) -> Vec<[u8; 32]> {
        self.written.borrow().iter().filter(|(path, _)| wanted(path)).map(|(_, digest)| *digest).collect()
    }

    /// Only the helper's word says that an edit compiles, and it says nothing of one outside a function.
    pub fn may_not_compile(&self, mutant: usize) -> bool {
        self.slot(mutant).is_none() && self.function_slot(mutant).is_none()
    }

    /// The slots of a program that links some packages, or all slots if it was seen to hit others.
    pub fn ranges_for<'p>(
        &self,
        linked: impl Iterator<Item = &'p String>,
        mut hit: impl Iterator<Item = u32>,
    ) -> SlotRanges {
        let mut ranges: Vec<_> = linked.filter_map(|package| self.ranges.get(package).cloned()).collect();
        ranges.sort_by_key(|range| range.start);
        let holds = |slot: u32| {
            ranges[..ranges.partition_point(|range| range.start <= slot)]
                .last()
                .is_some_and(|range| range.contains(&slot))
        };
        if hit.all(holds) { ranges.into() } else { self.all_ranges.clone() }
    }

    /// Takes out the guards of some mutants, and says how many there were.
    pub fn drop_guards(&self, is_suspect: impl Fn(usize) -> bool) -> Result<usize> {
        let suspects: Vec<usize> =
            (0..self.discovery.sites.len()).filter(|&m| is_suspect(m) && self.slot(m).is_some()).collect();
        let mut changed = HashSet::new();
        for site in suspects.iter().map(|&mutant| &self.discovery.sites[mutant]) {
            self.kept.borrow_mut()[site.file]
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
            let (kept, stand_in) = (&self.kept.borrow()[file] - guards, self.stand_in(file, "-spared"));
            files::write(&stand_in, self.with_guards(file, &kept, &[])?)?;
            overlay.0.insert(self.workspace.original(&self.discovery.files[file].path), stand_in);
        }
        Ok((!spared.is_empty()).then_some(overlay))
    }

    /// An overlay with the probes and the hook, and no guard. Its files are written on first use.
    pub fn probes_only(&self) -> Result<Overlay> {
        let mut overlay = Overlay(self.overlay.0.clone());
        let has_guards = |(_, file): &(usize, &AnalysedFile)| {
            file.analysis.splices.iter().any(|splice| splice.guard.is_some())
        };
        for (index, file) in self.discovery.files.iter().enumerate().filter(has_guards) {
            let stand_in = self.stand_in(index, "-probes");
            if !stand_in.exists() {
                files::write(&stand_in, self.with_guards(index, &HashSet::new(), &[])?)?;
            }
            overlay.0.insert(self.workspace.original(&file.path), stand_in);
        }
        Ok(overlay)
    }

    /// A mutant's file for that overlay, with its edit made.
    pub fn probes_with_edit(&self, mutant: usize) -> Result<String> {
        let edits = Vec::from_iter(self.catalog.mutants[mutant].edits());
        self.with_guards(self.discovery.sites[mutant].file, &HashSet::new(), &edits)
    }

    /// Keeps the file's name, which is what the compiler's messages give.
    fn stand_in(&self, file: usize, variant: &str) -> camino::Utf8PathBuf {
        let name = self.discovery.files[file].analysis.path.file_name().unwrap_or_default();
        self.workspace.slot.overlay().join(format!("{file}{variant}/{name}"))
    }

    fn write_file(&self, index: usize) -> Result<()> {
        let text = self.with_guards(index, &self.kept.borrow()[index], &[])?;
        self.may_read_deadline.update(|may| may || text.contains(".Deadline()"));
        let path = self.discovery.files[index].path.clone();
        self.written.borrow_mut().insert(path, blake3::hash(text.as_bytes()).into());
        files::write(self.stand_in(index, ""), text)
    }

    /// Each of `edits` takes the place of the splices inside it.
    fn with_guards(
        &self,
        index: usize,
        kept: &HashSet<u32>,
        edits: &[(Range<usize>, &String)],
    ) -> Result<String> {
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
        let is_replaced = |span: &Range<usize>| {
            edits.iter().any(|(edit, _)| edit.start < span.end && span.start < edit.end)
        };
        let mut all = Vec::from_iter(numbered.filter(|(span, _)| !is_replaced(span)));
        for (span, text) in edits {
            all.insert(
                all.partition_point(|(other, _)| other.end <= span.start),
                (span.clone(), (*text).clone()),
            );
        }
        Ok(edit::splice(&source, all))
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

fn lay_out(discovery: &Discovery) -> Result<(Vec<u32>, Ranges)> {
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
        ranges.insert(package.to_owned(), range);
    }
    Ok((bases, ranges))
}

/// The helper writes a file-local slot between two NUL bytes, which Go source cannot hold.
fn number_slots(text: &str, base: u32) -> String {
    let number = |(place, part): (usize, &str)| match part.parse::<u32>() {
        Ok(slot) if place % 2 == 1 => (base + slot).to_string(),
        _ => part.to_owned(),
    };
    text.split('\0').enumerate().map(number).collect()
}

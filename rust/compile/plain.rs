//! The rebuild path: the program exactly as a person would build it.

use std::collections::HashSet;
use std::rc::Rc;

use camino::Utf8PathBuf;
use tempfile::TempDir;

use super::Builder;
use super::link::{binary_name, binary_path, go_compile, link};
use crate::discover::does_not_compile;
use crate::error::{OnPath, Result};
use crate::files;
use crate::go::packages::Package;
use crate::instrument::Overlay;
use crate::process::Captured;
use crate::runner::EditedFile;

/// Builds a package's tests as they are.
pub async fn build_original(builder: &Builder, package: &Package) -> Result<Utf8PathBuf> {
    let binary = binary_path(builder, "plain", package);
    let answer = link(builder, &[package], binary.parent().expect("a file has a directory"), &[]).await?;
    if answer.success {
        Ok(binary)
    } else {
        Err(does_not_compile(&builder.workspace.in_user_terms(&answer.stderr)))
    }
}

pub enum Built<T> {
    Done(T),
    /// The compiler's words about the edit.
    Rejected(String),
    /// The build failed without blaming any code.
    Failed(String),
}

/// Builds with particular flags. The binaries go when this does.
pub struct PlainBuild {
    builder: Rc<Builder>,
    flags: Vec<String>,
    directory: Utf8PathBuf,
    _scratch: TempDir,
}

impl PlainBuild {
    pub fn with_flags(builder: &Rc<Builder>, flags: Vec<String>) -> Result<Self> {
        // Tests can write here, as for a profile, and a binary can be linked from here into a sandbox.
        let parent = &builder.workspace.slot.records();
        let _scratch = tempfile::tempdir_in(parent).on("create a directory in", parent)?;
        Ok(Self {
            builder: builder.clone(),
            flags,
            directory: files::utf8(_scratch.path().to_owned())?,
            _scratch,
        })
    }

    /// The edit goes in through an overlay on the shared tree, where all else is already compiled.
    pub fn with_edit(builder: &Rc<Builder>, edit: &EditedFile) -> Result<Self> {
        Self::with_edit_over(Overlay::default(), builder, edit)
    }

    pub fn with_edit_over(mut overlay: Overlay, builder: &Rc<Builder>, edit: &EditedFile) -> Result<Self> {
        let mut build = Self::with_flags(builder, Vec::new())?;
        let stand_in = build.directory.join(edit.path.file_name().unwrap_or_default());
        files::write(&stand_in, &edit.text)?;
        overlay.0.insert(edit.path.clone(), stand_in);
        build.flags.push(overlay.write(&builder.workspace, &[], &build.directory.join("overlay.json"))?);
        Ok(build)
    }

    /// Has the compiler add the counters that guide the fuzzer.
    pub fn for_fuzzing(mut self) -> Self {
        self.flags.push("-fuzz=.".to_owned());
        self
    }

    pub fn directory(&self) -> &Utf8PathBuf {
        &self.directory
    }

    /// Compiles packages and their tests without linking them.
    pub async fn check(&self, packages: &[&Package]) -> Result<Built<()>> {
        let mut args = ["-export", "-test", "-f={{\"\"}}"].map(String::from).to_vec();
        args.extend(self.flags.iter().chain(packages.iter().map(|package| &package.import_path)).cloned());
        Ok(self.classify(go_compile(&self.builder, "list", &args).await?, ()))
    }

    pub async fn link(&self, package: &Package) -> Result<Built<Utf8PathBuf>> {
        let answer = link(&self.builder, &[package], &self.directory, &self.flags).await?;
        Ok(self.classify(answer, self.directory.join(binary_name(package))))
    }

    fn classify<T>(&self, answer: Captured, product: T) -> Built<T> {
        if answer.success {
            return Built::Done(product);
        }
        // The compiler names the stand-in for the edited file, whose directory means nothing to a user.
        let stand_ins = regex::Regex::new(&format!(
            r"\S*{}[/\\]",
            regex::escape(self.directory.file_name().unwrap_or_default())
        ));
        let words = stand_ins.expect("it is escaped").replace_all(&answer.stderr, "");
        let words = self.builder.workspace.in_root_terms(&words);
        let is_diagnostic = |line: &&str| line.split(':').skip(1).any(|part| part.parse::<u32>().is_ok());
        // A package and its test variant each give the same words.
        let mut seen = HashSet::new();
        let diagnostics: Vec<&str> =
            words.lines().filter(is_diagnostic).filter(|line| seen.insert(*line)).collect();
        if diagnostics.is_empty() { Built::Failed(words) } else { Built::Rejected(diagnostics.join("\n")) }
    }
}

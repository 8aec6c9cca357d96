//! Notices what tests do to a tree, and undoes it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use camino::Utf8PathBuf;

use super::attributes::Attributes;
#[cfg(target_os = "linux")]
use super::inotify::Inotify;
use super::scan::Scan;
use super::sensor::{Activity, Sensor};
use super::tree::Tree;
use crate::error::Result;

fn best_sensor(tree: &Tree, of_interest: &BTreeSet<PathBuf>) -> Box<dyn Sensor> {
    #[cfg(target_os = "linux")]
    if let Some(sensor) = Inotify::new(tree, of_interest) {
        return Box::new(sensor);
    }
    Box::new(Scan::new(tree, of_interest))
}

pub struct Watch {
    tree: Tree,
    of_interest: BTreeSet<PathBuf>,
    sensor: Box<dyn Sensor>,
    activity: Activity,
    usual_directory: Option<Attributes>,
}

impl Watch {
    /// `tree` must be in sync.
    pub fn new(tree: Tree, of_interest: &[Utf8PathBuf]) -> Self {
        let of_interest: BTreeSet<PathBuf> = of_interest.iter().map(PathBuf::from).collect();
        let sensor = best_sensor(&tree, &of_interest);
        let usual_directory = Attributes::of(&tree.locate_native("/".as_ref()));
        Self { tree, of_interest, sensor, activity: Activity::default(), usual_directory }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// Damage stays listed until it is repaired; the caller may take the opened files.
    pub fn poll(&mut self) -> &mut Activity {
        self.sensor.collect(&self.tree, &mut self.activity);
        &mut self.activity
    }

    /// Nothing may be running in the tree.
    pub fn repair(&mut self) -> Result<()> {
        if !self.poll().is_damage() {
            return Ok(());
        }
        for path in std::mem::take(&mut self.activity.restamped) {
            if !self
                .usual_directory
                .as_ref()
                .is_some_and(|usual| usual.give_to(&self.tree.locate_native(&path)))
            {
                self.activity.changed.insert(path);
            }
        }
        for path in &self.activity.changed {
            self.tree.restore(path)?;
        }
        // Nothing watches the top of the copy, which a mutant can remove with a directory above it.
        self.activity.overflowed |= !self.tree.locate("/".into()).exists();
        if self.activity.overflowed {
            self.tree.sync()?;
        }
        if !self.sensor.reset(&self.tree, &std::mem::take(&mut self.activity)) {
            self.sensor = Box::new(Scan::new(&self.tree, &self.of_interest));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use camino::Utf8Path;

    use super::*;
    use crate::files;
    use crate::snapshot::{Extent, take};

    fn listing(top: &Utf8Path) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let walk = ignore::WalkBuilder::new(top).standard_filters(false).sort_by_file_name(Ord::cmp).build();
        walk.flatten()
            .map(|e| (e.path().strip_prefix(top).unwrap().to_owned(), fs::read(e.path()).ok()))
            .collect()
    }

    /// Gives the user's root too.
    fn copy_of_a_tree(scratch: &tempfile::TempDir) -> (Utf8PathBuf, Tree) {
        let scratch = files::canonical(scratch.path()).unwrap();
        let root = scratch.join("user");
        files::write(root.join("sub/deep/data"), "data").unwrap();
        let extent = Extent {
            root: root.clone(),
            module_files: vec![],
            inputs: vec![],
            excluded: vec![],
            may_run_git: false,
        };
        let tree = take(&extent, &scratch.join("copy")).unwrap().0;
        (root, tree)
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_directory_gets_its_mode_and_a_new_time_back_without_being_copied_again() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};
        use std::time::UNIX_EPOCH;
        let scratch = tempfile::tempdir().unwrap();
        let (root, tree) = copy_of_a_tree(&scratch);
        let (mut watch, sub) = (Watch::new(tree.clone(), &[]), tree.locate(&root.join("sub")));
        let look = || [sub.clone(), sub.join("deep/data")].map(|path| path.metadata().unwrap());
        let before = look();
        fs::set_permissions(&sub, fs::Permissions::from_mode(0o500)).unwrap();
        files::set_times(
            sub.as_ref(),
            fs::FileTimes::new().set_modified(UNIX_EPOCH).set_accessed(UNIX_EPOCH),
        )
        .unwrap();
        assert!(watch.poll().is_damage());
        watch.repair().unwrap();
        let after = look();
        assert_eq!((after[0].mode(), after[1].ctime_nsec()), (before[0].mode(), before[1].ctime_nsec()));
        assert!(after[0].mtime() > 0 && !watch.poll().is_damage());
    }

    #[test]
    fn either_sensor_sees_and_undoes_every_kind_of_damage() {
        let damages: [fn(&Utf8Path); 6] = [
            |root| files::write(root.join("sub/deep/data"), "DATA").unwrap(),
            |root| files::write(root.join("new/file"), "").unwrap(),
            |root| files::remove(root.join("sub")).unwrap(),
            |root| fs::rename(root.join("sub/deep"), root.join("moved")).unwrap(),
            |root| files::remove(root).unwrap(),
            |root| files::write(root.join("sub/deep/data"), "again").unwrap(),
        ];
        for scanning in [false, true] {
            let scratch = tempfile::tempdir().unwrap();
            let (root, tree) = copy_of_a_tree(&scratch);
            let mut watch = Watch::new(tree.clone(), &[]);
            if scanning {
                watch.sensor = Box::new(Scan::new(&tree, &BTreeSet::new()));
            }
            for damage in damages {
                assert!(!watch.poll().is_damage());
                damage(&tree.locate(&root));
                assert!(watch.poll().is_damage());
                watch.repair().unwrap();
                assert_eq!(listing(&tree.locate(&root)), listing(&root));
            }
        }
    }
}

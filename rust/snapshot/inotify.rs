//! The kernel queues an event before the call that caused it returns, so one read after a process
//! has ended tells all that it did, at no cost that grows with the tree.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::manifest::Entry;
use super::sensor::{Activity, Sensor};
use super::tree::Tree;

/// A write through a mapping shows only as CLOSE_WRITE.
const CHANGES: WatchFlags = WatchFlags::MODIFY
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::CREATE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE);

pub struct Inotify {
    queue: OwnedFd,
    directories: HashMap<i32, PathBuf>,
    of_interest: BTreeSet<PathBuf>,
    /// The directories of the files of interest.
    listening_for_opens: BTreeSet<PathBuf>,
}

impl Inotify {
    /// `None` if the user's limit on instances or watches is reached.
    pub fn new(tree: &Tree, of_interest: &BTreeSet<PathBuf>) -> Option<Self> {
        let mut sensor = Self {
            queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            directories: HashMap::new(),
            of_interest: of_interest.clone(),
            listening_for_opens: of_interest
                .iter()
                .filter_map(|file| file.parent())
                .map(Path::to_owned)
                .collect(),
        };
        sensor.watch_below(tree, Path::new("/")).then_some(sensor)
    }

    fn watch_below(&mut self, tree: &Tree, top: &Path) -> bool {
        tree.manifest().below(top).filter(|(_, entry)| matches!(entry, Entry::Directory)).all(|(path, _)| {
            let events =
                if self.listening_for_opens.contains(path) { CHANGES | WatchFlags::OPEN } else { CHANGES };
            let watch = inotify::add_watch(&self.queue, tree.locate_native(path), events);
            watch.map(|watch| self.directories.insert(watch, path.clone())).is_ok()
        })
    }
}

impl Sensor for Inotify {
    fn collect(&mut self, _: &Tree, activity: &mut Activity) {
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut events = inotify::Reader::new(&self.queue, &mut buffer);
        while let Ok(event) = events.next() {
            activity.overflowed |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            if event.events().contains(ReadFlags::IGNORED) {
                self.directories.remove(&event.wd());
            }
            // An event about a directory itself also comes, with a name, from its parent.
            let Some((directory, name)) = self.directories.get(&event.wd()).zip(event.file_name()) else {
                continue;
            };
            let path = directory.join(OsStr::from_bytes(name.to_bytes()));
            if event.events().contains(ReadFlags::ATTRIB | ReadFlags::ISDIR) {
                activity.restamped.insert(path);
            } else if !event.events().contains(ReadFlags::OPEN) {
                activity.changed.insert(path);
            } else if self.of_interest.contains(&path) {
                activity.opened.insert(path);
            }
        }
    }

    fn reset(&mut self, tree: &Tree, repaired: &Activity) -> bool {
        self.collect(tree, &mut Activity::default());
        let everything = repaired.overflowed.then(|| Path::new("/"));
        repaired.changed.iter().map(PathBuf::as_path).chain(everything).all(|top| self.watch_below(tree, top))
    }
}

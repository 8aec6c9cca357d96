//! Mounts a copy-on-write double of the machine's file system. See overlayfs.rst in Linux's manual.
//!
//! An overlay shows one file system, and an ordinary user may not lay one over a directory that has
//! mounts below it. So the double is put together from the top down: each directory gets an overlay
//! if it can, and otherwise is made read-only while its subdirectories are tried in turn.

use std::collections::BTreeSet;
use std::ffi::{CString, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, Mode, OFlags, StatVfsMountFlags, access, open, statvfs};
use rustix::mount::{
    MountFlags, MountPropagationFlags, mount, mount_bind, mount_bind_recursive, mount_change, mount_move,
};
use rustix::process::{chdir, getegid, geteuid};

use crate::process::checked;

/// These hold no files that last, apart from `SHARED_MEMORY`.
const KERNEL_DIRECTORIES: [&str; 3] = ["/dev", "/proc", "/sys"];
const SHARED_MEMORY: &str = "/dev/shm";
/// Where the double is put together, from the top of the file system that holds the changes.
const NEW_ROOT: &str = "root";

/// What stands out from the rest of the file system.
#[derive(Clone, Default)]
pub struct Layout {
    /// An empty directory.
    pub staging: PathBuf,
    /// It gets an overlay of its own, so that what is left there is easy to find.
    pub temporary: PathBuf,
    /// Directories that tests are likely to write in.
    pub likely: Vec<PathBuf>,
    /// Changes to these are real.
    pub writable: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    /// A real directory, and a new path at which it appears.
    pub grafted: Option<(PathBuf, PathBuf)>,
}

pub struct Mounted {
    /// The top of the file system in memory that holds all changes.
    pub changes: File,
    /// Each overlay's place, and its directory of changes.
    pub layers: Vec<(PathBuf, File)>,
    pub root: OwnedFd,
}

/// The path by which this process reaches what it holds open, even in another namespace.
pub fn path_of(file: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// The calling process must be a child with a mount namespace of its own.
pub fn mount_double(layout: &Layout) -> io::Result<Mounted> {
    // Without this, what follows would show on the machine too.
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    let mount_points = mount_points(&fs::read("/proc/self/mountinfo")?);
    // Only the machine's own user namespace maps every ID.
    let is_in_user_namespace =
        fs::read_to_string("/proc/self/uid_map").is_ok_and(|map| !map.contains("4294967295"));
    mount("go-mutants", &layout.staging, "tmpfs", MountFlags::empty(), c"mode=700")?;
    chdir(&layout.staging)?;
    fs::create_dir(NEW_ROOT)?;

    let mut waiting = mount_points.clone();
    waiting.extend([PathBuf::from("/"), layout.temporary.clone()]);
    waiting.extend(layout.likely.iter().filter_map(|path| nearest_foreign_directory(path)));
    let mut layers = Vec::new();
    while let Some(path) = waiting.pop_first() {
        // What this process cannot reach, no test can.
        let Ok(real) = fs::symlink_metadata(&path) else { continue };
        if real.is_dir() && access(&path, Access::EXEC_OK).is_err() {
            continue;
        }
        if is_the_kernels(&path) {
            if KERNEL_DIRECTORIES.iter().any(|top| path == Path::new(top)) {
                mount_bind_recursive(&path, in_double(&path))?;
            }
            continue;
        }
        let is_read_only = statvfs(&path).is_ok_and(|found| found.f_flag.contains(StatVfsMountFlags::RDONLY));
        let is_split =
            !is_read_only && mount_points.iter().any(|point| *point != path && point.starts_with(&path));
        // Even a mount that fails waits for every CPU, so none is tried in vain.
        if real.is_dir()
            && !is_read_only
            && !(is_split && is_in_user_namespace)
            && let Ok(changes) = overlay(&path, &real, layers.len(), is_in_user_namespace)
        {
            layers.push((path, changes));
            continue;
        }
        match mount_bind_recursive(&path, in_double(&path)) {
            Err(rustix::io::Errno::NOENT) => continue,
            bound => bound?,
        }
        let entries = is_split.then(|| fs::read_dir(&path).ok()).flatten();
        let was_listed = entries.is_some();
        let (directories, files): (Vec<_>, Vec<_>) = (entries.into_iter().flatten().flatten())
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_file()))
            .map(|entry| entry.path())
            .partition(|path| path.is_dir());
        // Where the user may change nothing anyway, a write fails with the error that it has by hand.
        if !was_listed || files.iter().chain([&path]).any(|path| may_write(path)) {
            make_read_only(&in_double(&path))?;
        }
        waiting.extend(directories);
    }

    // A socket cannot be reached through an overlay.
    for socket in sockets(&fs::read("/proc/net/unix").unwrap_or_default()) {
        let _ = mount_bind(&socket, in_double(&socket));
    }
    for path in layout.writable.iter().chain(&layout.read_only).filter(|path| path.exists()) {
        mount_bind(path, in_double(path)).or_else(|_| mount_bind_recursive(path, in_double(path)))?;
        if layout.read_only.contains(path) {
            make_read_only(&in_double(path))?;
        }
    }
    if let Some((real, place)) = &layout.grafted {
        fs::create_dir_all(in_double(place))?;
        mount_bind(real, in_double(place))?;
    }
    let mounted = Mounted { changes: File::open(".")?, layers, root: open_path(NEW_ROOT.as_ref())? };
    // A process that enters the namespace starts from whatever is mounted last on `/`.
    mount_move(NEW_ROOT, "/")?;
    Ok(mounted)
}

fn in_double(path: &Path) -> PathBuf {
    Path::new(NEW_ROOT).join(path.strip_prefix("/").unwrap_or(path))
}

fn open_path(path: &Path) -> io::Result<OwnedFd> {
    Ok(open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?)
}

fn is_the_kernels(path: &Path) -> bool {
    KERNEL_DIRECTORIES.iter().any(|top| path.starts_with(top)) && !path.starts_with(SHARED_MEMORY)
}

fn may_write(path: &Path) -> bool {
    access(path, Access::WRITE_OK).is_ok()
}

fn is_own(metadata: &Metadata) -> bool {
    (metadata.uid(), metadata.gid()) == (geteuid().as_raw(), getegid().as_raw())
}

/// A write copies each directory between the file and the top of its overlay, and an ordinary user
/// cannot copy another's. So an overlay has to start at the last of those.
fn nearest_foreign_directory(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|above| fs::metadata(above).is_ok_and(|found| !is_own(&found))).map(Path::to_owned)
}

/// Gives the directory that takes the changes.
fn overlay(path: &Path, real: &Metadata, number: usize, is_in_user_namespace: bool) -> io::Result<File> {
    let (upper, work) = (format!("upper{number}"), format!("work{number}"));
    fs::create_dir_all(&upper)?;
    fs::create_dir_all(&work)?;
    // The top of the overlay has this directory's owner and mode. If it has to be the user's, it
    // must not give them more than the real one does.
    let has_real_owner = chown(&upper, Some(real.uid()), Some(real.gid())).is_ok();
    let mode = if has_real_owner || may_write(path) { real.mode() } else { real.mode() & !0o222 };
    fs::set_permissions(&upper, Permissions::from_mode(mode))?;
    // A descriptor's path needs no escaping, whatever the directory is called.
    let lower = open_path(path)?;
    // The second lets directories be renamed, and is refused in a user namespace, which needs the first.
    let option = if is_in_user_namespace { "userxattr" } else { "redirect_dir=on" };
    let options = format!("lowerdir={},upperdir={upper},workdir={work},{option}", path_of(&lower).display());
    mount("overlay", in_double(path), "overlay", MountFlags::empty(), &*CString::new(options)?)?;
    File::open(upper)
}

/// Unlike a remount, mount_setattr(2) leaves alone the other flags, which a user may not change.
fn make_read_only(mount: &Path) -> io::Result<()> {
    let attributes =
        libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (path, size) = (CString::new(mount.as_os_str().as_bytes())?, size_of_val(&attributes));
    // SAFETY: both pointers are valid for the call, and the size is the struct's.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), 0, &raw const attributes, size)
    })
    .map(drop)
}

/// From /proc/self/mountinfo. Looking at a point of the automounter would mount what it stands for.
fn mount_points(table: &[u8]) -> BTreeSet<PathBuf> {
    let lines = table.split(|&byte| byte == b'\n');
    let lines = lines.filter(|line| !line.windows(10).any(|part| part == b" - autofs "));
    lines.filter_map(|line| line.split(|&byte| byte == b' ').nth(4)).map(unescape).collect()
}

/// The table spells a space as `\040`.
fn unescape(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |value, digit| value << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

/// From /proc/net/unix, whose lines end in a path if the socket has one.
fn sockets(table: &[u8]) -> BTreeSet<PathBuf> {
    let path = |line: &[u8]| Some(line[line.iter().position(|&byte| byte == b'/')?..].to_vec());
    let named: BTreeSet<_> = table.split(|&byte| byte == b'\n').filter_map(path).collect();
    let real = named.into_iter().filter_map(|path| fs::canonicalize(OsString::from_vec(path)).ok());
    real.filter(|path| fs::metadata(path).is_ok_and(|found| found.file_type().is_socket())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mount_points_are_unescaped_and_leave_out_the_automounters() {
        let table = b"32 2 254:0 / / rw - ext4 /dev/vda rw\n\
                      33 32 0:29 / /media/My\\040Disk\\134 rw shared:1 - vfat /dev/sdb rw\n\
                      34 32 0:30 / /net rw - autofs systemd-1 rw\n";
        assert_eq!(mount_points(table), ["/", "/media/My Disk\\"].map(PathBuf::from).into());
    }
}

//! Makes and enters namespaces, which last for as long as their files are open. See namespaces(7).

use std::fs::{self, File};
use std::io;
use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use rustix::process::{getegid, geteuid};

use crate::process::{checked, in_child};

#[derive(Clone)]
pub struct Namespace(Arc<File>);

impl Namespace {
    /// Moves the calling process, which must be a child, into a new one. `name` is its file in /proc.
    fn unshare(kind: libc::c_int, name: &str) -> io::Result<Self> {
        // SAFETY: the call takes no pointer, and no kind of namespace affects memory or descriptors.
        checked(unsafe { libc::unshare(kind) })?;
        Ok(Self(Arc::new(File::open(format!("/proc/self/ns/{name}"))?)))
    }

    /// The calling process must be a child.
    pub fn enter(&self) -> io::Result<()> {
        // SAFETY: the descriptor is open.
        checked(unsafe { libc::setns(self.0.as_raw_fd(), 0) }).map(drop)
    }
}

/// The right to make namespaces. An administrator has it anyway. Anyone else has it in a user
/// namespace, where they keep their IDs and a program that they start has no more rights than outside.
#[derive(Clone)]
pub struct Privilege(Option<Namespace>);

impl Privilege {
    pub fn obtain() -> io::Result<Self> {
        if in_child(|| Namespace::unshare(libc::CLONE_NEWNS, "mnt")).is_ok() {
            return Ok(Self(None));
        }
        Self::of_ordinary_user()
    }

    pub fn of_ordinary_user() -> io::Result<Self> {
        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        in_child(|| {
            let namespace = Namespace::unshare(libc::CLONE_NEWUSER, "user")?;
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
            fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
            Ok(Self(Some(namespace)))
        })
    }

    /// The calling process must be a child.
    pub fn assume(&self) -> io::Result<()> {
        self.0.as_ref().map_or(Ok(()), Namespace::enter)
    }

    /// `arrange` runs in a copy of the machine's mounts.
    pub fn new_mounts<T>(&self, mut arrange: impl FnMut() -> io::Result<T>) -> io::Result<(Namespace, T)> {
        in_child(|| {
            self.assume()?;
            Ok((Namespace::unshare(libc::CLONE_NEWNS, "mnt")?, arrange()?))
        })
    }

    /// A network that has only a loopback interface.
    pub fn new_network(&self) -> io::Result<Namespace> {
        in_child(|| {
            self.assume()?;
            let network = Namespace::unshare(libc::CLONE_NEWNET, "net")?;
            let socket = UdpSocket::bind("0.0.0.0:0")?;
            // SAFETY: the request is plain data of the type that netdevice(7) gives for this call.
            unsafe {
                let mut request: libc::ifreq = std::mem::zeroed();
                request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
                request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
                checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request))?;
            }
            Ok(network)
        })
    }
}

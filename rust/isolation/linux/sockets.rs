//! Sees each address that a tree of processes binds or connects to, whatever language they are in,
//! before the kernel acts on it. See seccomp_unotify(2).

use std::ffi::OsStr;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};

use rustix::event::{PollFd, PollFlags, poll};

use crate::process::checked;

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Bind = libc::SYS_bind as isize,
    Connect = libc::SYS_connect as isize,
}

pub enum Address {
    Internet(SocketAddr),
    /// A Unix socket's. It is empty for one with no file.
    Path(PathBuf),
}

/// Ready to watch the child that calls [`Self::apply`].
pub struct SocketWatch {
    uses: &'static [Use],
    to_thread: Sender<OwnedFd>,
}

impl SocketWatch {
    /// A call fails unless `permits` agrees. That runs on a thread of its own until the tree has
    /// ended, so no test waits for whatever else the engine is doing.
    pub fn new(
        uses: &'static [Use],
        mut permits: impl FnMut(Use, Address) -> bool + Send + 'static,
    ) -> io::Result<Self> {
        let (to_thread, receiver) = channel::<OwnedFd>();
        std::thread::Builder::new().spawn(move || {
            let Ok(listener) = receiver.recv() else { return };
            // From Linux 6.6, the caller then hands its CPU to this thread, so a busy machine delays it less.
            const SYNC_WAKE_UP: libc::c_ulong = 1;
            // SAFETY: the request takes a number.
            unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
            while has_a_call(&listener) {
                // This fails only if the caller was interrupted or killed meanwhile.
                let _ = answer(&listener, &mut permits);
            }
        })?;
        Ok(Self { uses, to_thread })
    }

    /// The calling process must be a child.
    pub fn apply(&self) -> io::Result<()> {
        let step = |code: u32, k: u32, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
        let number = std::mem::offset_of!(libc::seccomp_data, nr) as u32;
        let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, number, 0)];
        for &usage in self.uses {
            // Any other call jumps over the step that follows.
            steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, usage as u32, 1));
            steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0));
        }
        steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
        let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
        // Without the second flag, kernels before 5.16 slow a filtered process down against Spectre.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the filter is valid for the call, whose result is a new descriptor.
        let listener = unsafe {
            let listener =
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const filter);
            OwnedFd::from_raw_fd(checked(listener)? as i32)
        };
        self.to_thread.send(listener).map_err(io::Error::other)
    }
}

/// Waits for a call. Returns false when no process is left to make one.
fn has_a_call(listener: &OwnedFd) -> bool {
    let mut waiting = [PollFd::new(listener, PollFlags::IN)];
    rustix::io::retry_on_intr(|| poll(&mut waiting, None)).is_ok()
        && !waiting[0].revents().contains(PollFlags::HUP)
}

fn answer(listener: &OwnedFd, permits: &mut impl FnMut(Use, Address) -> bool) -> io::Result<i64> {
    // SAFETY: the struct is plain data, of the type that the request fills in.
    let call = unsafe {
        let mut call: libc::seccomp_notif = std::mem::zeroed();
        checked(libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call))?;
        call
    };
    let (usage, refusal) = match call.data.nr == Use::Bind as i32 {
        true => (Use::Bind, libc::EADDRINUSE),
        false => (Use::Connect, libc::ECONNREFUSED),
    };
    let (error, flags) = match address_in(&call).is_none_or(|address| permits(usage, address)) {
        true => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        false => (-refusal, 0),
    };
    let reply = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
    // SAFETY: the struct is of the type that the request reads.
    checked(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &reply) })
}

/// Both calls take a socket, an address and its length.
fn address_in(call: &libc::seccomp_notif) -> Option<Address> {
    let mut bytes = [0_u8; size_of::<libc::sockaddr_un>()];
    let length = bytes.len().min(call.data.args[2] as usize);
    let here = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
    let there = libc::iovec { iov_base: call.data.args[1] as _, iov_len: length };
    // SAFETY: at most `length` bytes are written here, and the kernel checks the other address.
    checked(unsafe { libc::process_vm_readv(call.pid as i32, &here, 1, &there, 1, 0) } as i64).ok()?;
    let host: IpAddr = match u16::from_ne_bytes([bytes[0], bytes[1]]).into() {
        libc::AF_INET => {
            Ipv4Addr::from(*bytes[std::mem::offset_of!(libc::sockaddr_in, sin_addr)..].first_chunk::<4>()?)
                .into()
        }
        libc::AF_INET6 => {
            (*bytes[std::mem::offset_of!(libc::sockaddr_in6, sin6_addr)..].first_chunk::<16>()?).into()
        }
        libc::AF_UNIX => {
            let path =
                bytes[std::mem::offset_of!(libc::sockaddr_un, sun_path)..].split(|&byte| byte == 0).next()?;
            return Some(Address::Path(OsStr::from_bytes(path).into()));
        }
        _ => return None,
    };
    Some(Address::Internet(SocketAddr::new(host.to_canonical(), u16::from_be_bytes([bytes[2], bytes[3]]))))
}

//! The levels that only Linux has. Each is found by trying it, and changes no setting of the system.

mod landlock;
mod mounts;
mod namespaces;
mod servers;
mod sockets;
mod view;

use std::io;
use std::net::UdpSocket;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use camino::{Utf8Path, Utf8PathBuf};

use self::landlock::Restriction;
use super::ports::Claims;
use super::sandbox::{Conditions, Sightings};
use super::{Level, Places};
use crate::error::{Code, Error, Result};
use crate::files;
use crate::process::{Job, in_child};
use mounts::Layout;
use namespaces::{Namespace, Privilege};
use servers::{Servers, is_local};
use sockets::{Address, SocketWatch, Use};
use view::View;

pub struct Kernel {
    privilege: Option<Privilege>,
    can_watch_sockets: bool,
    /// Listing them takes milliseconds, and most tests connect to nothing.
    servers: Arc<LazyLock<Servers>>,
}

impl Kernel {
    pub fn find(places: &Places, permitted: Level) -> Result<(Self, Vec<Level>)> {
        let servers = Arc::new(LazyLock::new(Servers::list as fn() -> Servers));
        let mut kernel = Self { privilege: None, can_watch_sockets: false, servers };
        let (mut levels, layout) = (Vec::new(), layout(places));
        if permitted > Level::Landlock {
            return Ok((kernel, levels));
        }
        files::create_directory(&layout.staging)?;
        kernel.can_watch_sockets = can_watch_sockets();
        let mounts_a_view = |privilege: &Privilege| View::new(privilege, &layout).map(discard).is_ok();
        kernel.privilege =
            permitted.has_namespaces().then(|| Privilege::obtain().ok()).flatten().filter(mounts_a_view);
        if let Some(privilege) = &kernel.privilege {
            // Only a watch shows whether tests look for a server that their own network lacks.
            levels.extend(
                (kernel.can_watch_sockets && privilege.new_network().is_ok()).then_some(Level::OwnNetwork),
            );
            levels.push(Level::Namespaces);
        }
        if Restriction::to([]).and_then(|restriction| in_child(|| restriction.apply())).is_ok() {
            levels.push(Level::Landlock);
        }
        Ok((kernel, levels))
    }

    /// Takes the way of an ordinary user, whoever runs the tests.
    #[cfg(test)]
    pub fn give_up_rights(&mut self) {
        self.privilege = Privilege::of_ordinary_user().ok();
    }

    /// As under another program's watch, since a process can have only one.
    #[cfg(test)]
    pub fn give_up_watching(&mut self) {
        self.can_watch_sockets = false;
    }

    /// At weaker levels a process may gain rights, as by `sudo`, and so cannot be watched.
    pub fn sees_ports_at(&self, level: Level) -> bool {
        self.can_watch_sockets && level <= Level::Landlock
    }
}

fn layout(places: &Places) -> Layout {
    let native = |paths: &[Utf8PathBuf]| paths.iter().map(PathBuf::from).collect::<Vec<_>>();
    let likely = [places.root.clone().into(), places.builds.clone().into(), "/tmp".into(), "/var/tmp".into()];
    let likely = likely.into_iter().chain(std::env::home_dir()).filter_map(|path| path.canonicalize().ok());
    Layout {
        staging: places.state.join("staging").into(),
        temporary: places.temporary.clone().into(),
        likely: likely.collect(),
        writable: native(&places.writable),
        read_only: [native(&places.read_only), vec![places.binaries().into()]].concat(),
        grafted: None,
    }
}

fn can_watch_sockets() -> bool {
    // From 2 up, a process may not read its children's memory, where their addresses are.
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    let is_refused = |watch: SocketWatch| {
        in_child(|| {
            rustix::thread::set_no_new_privs(true)?;
            watch.apply()?;
            Ok(UdpSocket::bind("127.0.0.1:0").is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse))
        })
    };
    scope.trim() < "2" && SocketWatch::new(&[Use::Bind], |_, _| false).and_then(is_refused).unwrap_or(false)
}

/// Unmounting waits for every CPU, which the engine need not do.
fn discard(view: View) {
    let _ = std::thread::Builder::new().spawn(move || drop(view));
}

/// One worker's namespaces, which are made when they are first needed.
pub struct Confiner {
    layout: Layout,
    view: Option<View>,
    network: Option<Namespace>,
}

impl Confiner {
    /// `grafted` is a real directory, and a new path at which processes in namespaces see it.
    pub fn new(places: &Places, (real, seen): (&Utf8Path, &Utf8Path)) -> Self {
        let layout = Layout { grafted: Some((real.into(), seen.into())), ..layout(places) };
        Self { layout, view: None, network: None }
    }

    /// `own` is where the job may write under Landlock.
    pub fn confine(
        &mut self,
        kernel: &Kernel,
        job: Job,
        conditions: &Conditions,
        own: &[Utf8PathBuf],
        claims: &Claims,
        sightings: &Sightings,
    ) -> Result<Job> {
        if conditions.level > Level::Landlock {
            return Ok(job);
        }
        let cannot = |error: io::Error| {
            let fix = "check the limits in /proc/sys/user, or set GO_MUTANTS_ISOLATION=portable";
            Error::new(Code::Spawn, format!("cannot isolate a test process: {error}"), fix)
        };
        let privilege = kernel.privilege.clone().filter(|_| conditions.level.has_namespaces());
        let namespaces = privilege.as_ref().map(|privilege| self.namespaces(privilege, conditions.level));
        let namespaces = namespaces.transpose().map_err(cannot)?.unwrap_or_default();
        let restriction = privilege.is_none().then(|| {
            // The guards in `os` are more exact about these than a rule for a directory can be.
            let usual = conditions.usual.created.iter().chain(&conditions.usual.changed);
            Restriction::to(
                own.iter()
                    .map(|path| path.as_std_path())
                    .chain(usual.filter_map(|path| path.as_std_path().parent())),
            )
        });
        let restriction = restriction.transpose().map_err(cannot)?;
        let watch = watch_sockets(kernel, conditions, claims, sightings).transpose().map_err(cannot)?;
        Ok(job.prepared_by(Box::new(move || {
            privilege.as_ref().map_or(Ok(()), Privilege::assume)?;
            namespaces.iter().try_for_each(Namespace::enter)?;
            restriction.as_ref().map_or(Ok(()), Restriction::apply)?;
            watch.as_ref().map_or(Ok(()), SocketWatch::apply)
        })))
    }

    fn namespaces(&mut self, privilege: &Privilege, level: Level) -> io::Result<Vec<Namespace>> {
        let view = self.view.take().map_or_else(|| View::new(privilege, &self.layout), Ok)?;
        let mut namespaces = vec![self.view.insert(view).namespace.clone()];
        if level == Level::OwnNetwork {
            let network = self.network.take().map_or_else(|| privilege.new_network(), Ok)?;
            namespaces.push(self.network.insert(network).clone());
        }
        Ok(namespaces)
    }

    /// The bytes that have been written and will be thrown away.
    pub fn size(&self) -> u64 {
        self.view.as_ref().map_or(0, View::size)
    }

    /// Undoes what a process did, once it has ended.
    pub fn clean(&mut self) {
        if self.view.as_ref().is_some_and(|view| !view.clean()) {
            self.forget();
        }
    }

    /// An overlay need not show changes that are made to the real files after it was mounted.
    pub fn forget(&mut self) {
        self.view.take().into_iter().for_each(discard);
    }
}

fn watch_sockets(
    kernel: &Kernel,
    conditions: &Conditions,
    claims: &Claims,
    sightings: &Sightings,
) -> Option<io::Result<SocketWatch>> {
    let (claims, sightings, servers) = (claims.clone(), sightings.clone(), kernel.servers.clone());
    if conditions.level == Level::OwnNetwork {
        return conditions.watches_sockets.then(|| {
            SocketWatch::new(&[Use::Connect], move |_, address| {
                match address {
                    Address::Internet(address) if servers.may_answer(address) => {
                        sightings.outside.get_or_init(|| address);
                    }
                    // The engine does not see the files that the tests make, unless they are in the tree.
                    Address::Path(path) if path.is_relative() || path.exists() => {
                        sightings.shared_socket.get_or_init(|| ());
                    }
                    _ => {}
                }
                true
            })
        });
    }
    let permits = move |usage, address| {
        let Address::Internet(address) = address else { return true };
        let clashes = match usage {
            _ if address.port() == 0 => false,
            Use::Bind => !claims.take(address.port()),
            Use::Connect => is_local(address) && claims.is_anothers(address.port()),
        };
        if clashes {
            sightings.clashed.get_or_init(|| address.port());
        }
        !clashes
    };
    (kernel.can_watch_sockets && conditions.watches_sockets)
        .then(|| SocketWatch::new(&[Use::Bind, Use::Connect], permits))
}

//! Each test starts real processes in a sandbox, with a made-up home beside it.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use camino::Utf8PathBuf;

use super::*;
use crate::process::{Exit, Job, variable};

/// It says which ports it can bind and connect to, and which files it can change.
const PROGRAM: &str = r#"package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
)

func main() {
	for _, argument := range os.Args[1:] {
		var err error
		switch verb, target, _ := strings.Cut(argument, "="); verb {
		case "listen":
			_, err = net.Listen("tcp", "127.0.0.1:"+target)
		case "dial":
			_, err = net.Dial("tcp", "127.0.0.1:"+target)
		case "unix":
			_, err = net.Dial("unix", target)
		case "write":
			err = os.WriteFile(target, []byte("new"), 0o600)
		case "remove":
			err = os.RemoveAll(target)
		case "chmod":
			err = os.Chmod(target, 0o755)
		case "move":
			err = os.Rename(target, os.TempDir()+"/moved")
		case "root":
			root, _ := os.OpenRoot(target)
			err = root.Remove("notes")
		case "child":
			child := exec.Command(os.Args[0], target)
			child.Env, child.Stdout = []string{}, os.Stdout
			child.Run()
			continue
		}
		fmt.Print(err == nil, " ")
	}
}
"#;

struct Machine {
    isolation: Isolation,
    home: Utf8PathBuf,
    usual: Writes,
    _scratch: tempfile::TempDir,
}

impl Machine {
    /// `None` if this machine does not have the level.
    fn with(level: Level) -> Option<Self> {
        let _scratch = tempfile::tempdir().unwrap();
        let top = files::canonical(_scratch.path()).unwrap();
        let [work, temporary, home] = ["work", "tmp", "home"].map(|name| top.join(name));
        [work.join("tree"), temporary.join("ours")].iter().try_for_each(files::create_directory).unwrap();
        ["notes", "archive/2017"].iter().try_for_each(|name| files::write(home.join(name), "old")).unwrap();
        let places = Places {
            state: work.join("state"),
            scratch: temporary.join("ours"),
            builds: temporary.clone(),
            temporary,
            root: home.clone(),
            writable: vec![work],
            read_only: vec![],
            modules: top.join("modules"),
        };
        let isolation = Isolation::find(places, level).unwrap();
        let is_here = isolation.levels.contains(&level);
        if !is_here {
            eprintln!("this machine does not allow {level:?}");
        }
        is_here.then_some(Self { isolation, home, usual: Writes::default(), _scratch })
    }

    fn sandbox(&self, worker: usize) -> Sandbox {
        Sandbox::new(&self.isolation, worker).unwrap()
    }

    fn tree(&self) -> Utf8PathBuf {
        self.isolation.places.writable[0].join("tree")
    }

    /// Puts `PROGRAM` in the tree as `./try`.
    async fn build(&mut self) {
        let go = || Job::new("go", &self.home).env(&[variable("GOFLAGS", "")]);
        let (first, second) = (go(), go());
        if self.isolation.needs_guards() {
            let goroot = String::from_utf8(first.args(["env", "GOROOT"]).capture().await.unwrap().stdout);
            self.isolation.add_guards(goroot.unwrap().trim().into()).unwrap();
        }
        let [source, program] = ["main.go", "try"].map(|name| self.tree().join(name));
        files::write(&source, PROGRAM).unwrap();
        let overlay = self.isolation.guards_flag.as_deref().unwrap_or("-overlay=");
        let args = ["build", "-ldflags=-s", overlay, "-o", program.as_str(), source.as_str()];
        let built = second.args(args).capture().await.unwrap();
        assert!(built.success, "{}", built.stderr);
    }

    async fn start<'a>(
        &'a self,
        sandbox: &'a mut Sandbox,
        level: Level,
        has_mutant: bool,
        script: &str,
    ) -> (String, sandbox::Occupied<'a>) {
        let temporary = sandbox.temporary(level).unwrap_or(&self.isolation.places.temporary);
        let environment = [variable("HOME", &self.home), variable("TMPDIR", temporary)];
        let job = Job::new("/bin/sh", &self.tree()).args(["-c", script]).env(&environment);
        let conditions = Conditions {
            level,
            has_mutant,
            watches_sockets: true,
            usual: &self.usual,
            ports: &BTreeSet::new(),
        };
        let (job, occupied) = sandbox.admit(&self.isolation, job, &conditions).unwrap();
        let finished = job.supervise(|_, _| None::<()>).await.unwrap();
        assert!(matches!(finished.exit, Ok(Exit::Code(_))));
        (finished.output.trim().to_owned(), occupied)
    }

    /// Runs a script as if a mutant were active, at the strongest level.
    async fn run(&self, sandbox: &mut Sandbox, script: &str) -> (String, Observed) {
        let (output, occupied) = self.start(sandbox, self.isolation.strongest(), true, script).await;
        let observed = occupied.finish(Some(&output));
        (output, observed)
    }

    fn assert_home_is_intact(&self) {
        for name in ["notes", "archive/2017"] {
            assert_eq!(files::read_text(self.home.join(name)).unwrap(), "old");
        }
        assert_eq!(self.home.read_dir().unwrap().count(), 2);
    }
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[tokio::test]
async fn in_namespaces_a_process_sees_its_changes_and_nobody_else_does() {
    for as_ordinary_user in [false, true] {
        let Some(mut machine) = Machine::with(Level::Namespaces) else { return };
        if as_ordinary_user {
            machine.isolation.kernel.give_up_rights();
        }
        let sandbox = &mut machine.sandbox(0);
        let look = "cat ~/notes; echo; ls ~ | xargs; ls $TMPDIR | grep -c left";
        let change = format!("echo new >~/notes; rm -r ~/archive; touch ~/litter $TMPDIR/left kept; {look}");
        assert_eq!(machine.run(sandbox, &change).await.0, "new\n\nlitter notes\n1");
        machine.assert_home_is_intact();
        assert!(machine.tree().join("kept").exists());
        assert_eq!(machine.run(sandbox, look).await.0, "old\narchive notes\n0");
    }
}

#[tokio::test]
async fn temporary_files_are_removed_without_mounting_again() {
    let Some(machine) = Machine::with(Level::Namespaces) else { return };
    let sandbox = &mut machine.sandbox(0);
    // An overlay goes on showing a file that was replaced after it first looked.
    machine.run(sandbox, "cat ~/notes; mkdir -p $TMPDIR/a/b").await;
    files::replace(machine.home.join("notes"), "replaced").unwrap();
    assert_eq!(machine.run(sandbox, "test -e $TMPDIR/a || cat ~/notes").await.0, "old");
    sandbox.refresh();
    assert_eq!(machine.run(sandbox, "cat ~/notes").await.0, "replaced");
}

#[tokio::test]
async fn a_change_to_the_top_of_an_overlay_is_undone_too() {
    let Some(machine) = Machine::with(Level::Namespaces) else { return };
    let (sandbox, temporary) = (&mut machine.sandbox(0), &machine.isolation.places.temporary);
    let mode = format!("{:o}", temporary.metadata().unwrap().permissions().mode() & 0o777);
    machine.run(sandbox, "chmod 511 $TMPDIR").await;
    assert_eq!(machine.run(sandbox, "stat -c %a $TMPDIR").await.0, mode);
}

#[tokio::test]
async fn own_networks_share_no_port_and_notice_a_call_to_the_machines_server() {
    let Some(mut machine) = Machine::with(Level::OwnNetwork) else { return };
    machine.build().await;
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let _on_a_path = std::os::unix::net::UnixListener::bind(machine.home.join("socket")).unwrap();
    let (address, sandbox) = (server.local_addr().unwrap(), &mut machine.sandbox(0));
    let port = address.port();
    assert_eq!(machine.run(sandbox, &format!("./try listen={port} unix=$HOME/socket")).await.0, "true true");
    for (name, is_shared) in [("socket", true), ("nothing", false)] {
        let (_, occupied) =
            machine.start(sandbox, Level::OwnNetwork, false, &format!("./try unix=$HOME/{name}")).await;
        assert_eq!(occupied.finish(None).shares_a_socket, is_shared);
    }
    for (port, outside) in [(free_port(), None), (port, Some(address))] {
        let (output, occupied) =
            machine.start(sandbox, Level::OwnNetwork, false, &format!("./try dial={port}")).await;
        assert_eq!((output.as_str(), occupied.finish(None).outside), ("false", outside));
    }
}

#[tokio::test]
async fn on_the_machines_network_a_port_has_one_owner_at_a_time() {
    for (level, is_watched) in
        [(Level::Namespaces, true), (Level::Namespaces, false), (Level::Portable, false)]
    {
        let Some(mut machine) = Machine::with(level) else { continue };
        if !is_watched {
            machine.isolation.kernel.give_up_watching();
        }
        machine.build().await;
        let (port, [first, second]) = (free_port(), &mut [0, 1].map(|worker| machine.sandbox(worker)));
        let both = format!("./try listen={port} dial={port}");
        let (output, owner) = machine.start(first, level, true, &both).await;
        assert_eq!(output, "true true");
        for verb in ["listen", "dial"] {
            let (output, other) = machine.start(second, level, true, &format!("./try {verb}={port}")).await;
            assert_eq!((output.as_str(), other.finish(None).contested), ("false", [port].into()));
        }
        assert!(owner.finish(None).contested.is_empty());
        assert_eq!(machine.start(second, level, true, &both).await.0, "true true");
    }
}

#[tokio::test]
async fn landlock_refuses_the_writes_of_any_program() {
    let Some(machine) = Machine::with(Level::Landlock) else { return };
    let script =
        "touch kept $TMPDIR/left && echo ok >/dev/null && rm ~/notes; rm -r ~/archive; touch ~/litter";
    let (_, observed) = machine.run(&mut machine.sandbox(0), script).await;
    assert_eq!(observed.refused, Some(machine.home.join("notes")));
    machine.assert_home_is_intact();
}

#[tokio::test]
async fn the_guards_refuse_what_the_tests_do_not_do_without_a_mutant() {
    let mut machine = Machine::with(Level::Portable).unwrap();
    machine.build().await;
    let sandbox = &mut machine.sandbox(0);
    let refused = [
        ("write=$HOME/notes", "notes"),
        ("write=$HOME/litter", "litter"),
        ("remove=$HOME/archive", "archive"),
        ("move=$HOME/archive/../notes", "notes"),
        ("root=$HOME", "notes"),
        ("write=link/../notes", "notes"),
        ("child=write=$HOME/notes", "notes"),
    ];
    std::os::unix::fs::symlink(machine.home.join("archive"), machine.tree().join("link")).unwrap();
    for (attempt, name) in refused {
        let (output, observed) = machine.run(sandbox, &format!("./try {attempt}")).await;
        assert_eq!(
            (output.as_str(), observed.refused),
            ("false", Some(machine.home.join(name))),
            "{attempt}"
        );
    }
    let harmless = "./try write=kept write=$TMPDIR/left write=/dev/stdout remove=$HOME/none remove=link write=$HOME/no/such";
    let (output, observed) = machine.run(sandbox, harmless).await;
    assert_eq!((output.as_str(), observed.refused), ("true true newtrue true true false", None));
    machine.assert_home_is_intact();

    let (_, unmutated) =
        machine.start(sandbox, Level::Portable, false, "./try write=$HOME/archive/log1 chmod=$HOME").await;
    let writes = unmutated.finish(None).writes;
    assert!(machine.usual.add(&writes));
    let again = "./try write=$HOME/archive/log1 write=$HOME/archive/log2 write=$HOME/archive/2017 chmod=$HOME remove=$HOME";
    assert_eq!(machine.run(sandbox, again).await.0, "true true false true false");
    assert!(!machine.home.join("archive/log2").exists());
}

#[tokio::test]
async fn a_binary_runs_from_a_fresh_directory_like_that_of_go_test() {
    for level in [Level::Namespaces, Level::Portable] {
        let Some(machine) = Machine::with(level) else { continue };
        let (sandbox, binary) = (&mut machine.sandbox(0), machine.tree().join("m.test"));
        files::write(&binary, "").unwrap();
        for _ in 0..2 {
            let path = sandbox.place_binary(level, &binary).unwrap();
            let script = "cd $TMPDIR/go-build*/b001 && ls $PWD/*; touch settings";
            assert_eq!(machine.run(sandbox, script).await.0, path);
        }
    }
}

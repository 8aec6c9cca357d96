//! The places where a generated module keeps a number from one test to the next. Each starts at 0.

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Variable,
    /// A map that is read through one variable and written through another.
    Alias,
    Closure,
    FileInTree,
    TemporaryFile,
    Environment,
    LogFlags,
    CommandLineFlag,
    Dependency,
    WorkspaceModule,
    /// A write happens on a timer, often during a later test. Every use waits for the write before it.
    Timer,
    Goroutine,
}

pub const KINDS: [Kind; 12] = [
    Kind::Variable,
    Kind::Alias,
    Kind::Closure,
    Kind::FileInTree,
    Kind::TemporaryFile,
    Kind::Environment,
    Kind::LogFlags,
    Kind::CommandLineFlag,
    Kind::Dependency,
    Kind::WorkspaceModule,
    Kind::Timer,
    Kind::Goroutine,
];

pub const DEPENDENCY: &str =
    "package dep\n\nvar value int\n\nfunc Get() int { return value }\n\nfunc Set(v int) { value = v }\n";
pub const WORKSPACE_MODULE: &str = "package lib\n\nvar Values [1]int\n";
pub const TEST_MAIN: &str = r#"package app

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	scratch, _ = os.MkdirTemp("", "state")
	defer os.RemoveAll(scratch)
	m.Run()
}
"#;

// In these templates, `#` stands for the store's number.
const ALIAS: &str = "
var table# = map[string]int{}

var holder# = struct{ table map[string]int }{table#}

func get#() int { return table#[\"key\"] }

func set#(v int) { holder#.table[\"key\"] = v }
";
const CLOSURE: &str = "
var get#, set# = func() (func() int, func(int)) {
	value := 0
	return func() int { return value }, func(v int) { value = v }
}()
";
const TIMER: &str = "
var (
	value#   int
	pending# sync.WaitGroup
)

func get#() int {
	pending#.Wait()
	return value#
}

func update#(change func(int) int) {
	pending#.Wait()
	pending#.Add(1)
	time.AfterFunc(3*time.Millisecond, func() {
		value# = change(value#)
		pending#.Done()
	})
}

func set#(v int) { update#(func(int) int { return v }) }
";
const GOROUTINE: &str = "
var (
	reads#   = make(chan int)
	changes# = make(chan func(int) int)
	start#   = sync.OnceFunc(func() { go serve#() })
)

func serve#() {
	for value := 0; ; {
		select {
		case reads# <- value:
		case change := <-changes#:
			value = change(value)
		}
	}
}

func get#() int {
	start#()
	return <-reads#
}

func update#(change func(int) int) {
	start#()
	changes# <- change
}

func set#(v int) { update#(func(int) int { return v }) }
";

/// No module has two of one kind.
#[derive(Clone, Copy)]
pub struct Store {
    pub number: usize,
    pub kind: Kind,
}

impl Store {
    pub fn read(self) -> String {
        match self.kind {
            Kind::Variable => format!("value{}", self.number),
            _ => format!("get{}()", self.number),
        }
    }

    pub fn write(self, value: &str) -> String {
        match self.kind {
            Kind::Variable => format!("value{} = {value}", self.number),
            _ => format!("set{}({value})", self.number),
        }
    }

    /// `change` is an operator and its right operand. Where it can, it runs outside the test's goroutine.
    pub fn update(self, change: &str) -> String {
        match self.kind {
            Kind::Timer | Kind::Goroutine => {
                format!("update{}(func(v int) int {{ return v {change} }})", self.number)
            }
            _ => self.write(&format!("{} {change}", self.read())),
        }
    }

    pub fn imports(self) -> Vec<&'static str> {
        match self.kind {
            Kind::Variable | Kind::Alias | Kind::Closure => vec![],
            Kind::FileInTree | Kind::TemporaryFile | Kind::Environment => vec!["os", "strconv"],
            Kind::LogFlags => vec!["log"],
            Kind::CommandLineFlag => vec!["flag", "strconv"],
            Kind::Dependency => vec!["example.test/dep"],
            Kind::WorkspaceModule => vec!["example.test/lib"],
            Kind::Timer => vec!["sync", "time"],
            Kind::Goroutine => vec!["sync"],
        }
    }

    pub fn declarations(self) -> String {
        let accessors = |get: &str, set: &str| {
            format!("\nfunc get#() int {{\n\t{get}\n}}\n\nfunc set#(v int) {{ {set} }}\n")
        };
        let parsed = |text: &str| format!("v, _ := strconv.Atoi({text})\n\treturn v");
        let file = |path: &str| {
            let get = format!("text, _ := os.ReadFile({path})\n\t{}", parsed("string(text)"));
            accessors(&get, &format!("os.WriteFile({path}, []byte(strconv.Itoa(v)), 0o600)"))
        };
        let template = match self.kind {
            Kind::Variable => "\nvar value# int\n".to_owned(),
            Kind::Alias => ALIAS.to_owned(),
            Kind::Closure => CLOSURE.to_owned(),
            Kind::FileInTree => file(r#""state.txt""#),
            Kind::TemporaryFile => file(r#"scratch+"/state.txt""#),
            Kind::Environment => {
                accessors(&parsed(r#"os.Getenv("APP_STATE")"#), r#"os.Setenv("APP_STATE", strconv.Itoa(v))"#)
            }
            Kind::LogFlags => {
                accessors("return log.Flags() - log.LstdFlags", "log.SetFlags(v + log.LstdFlags)")
            }
            Kind::CommandLineFlag => {
                let get = parsed(r#"flag.Lookup("level").Value.String()"#);
                "\nvar _ = flag.Int(\"level\", 0, \"\")\n".to_owned()
                    + &accessors(&get, r#"flag.Set("level", strconv.Itoa(v))"#)
            }
            Kind::Dependency => accessors("return dep.Get()", "dep.Set(v)"),
            Kind::WorkspaceModule => accessors("return lib.Values[0]", "lib.Values[0] = v"),
            Kind::Timer => TIMER.to_owned(),
            Kind::Goroutine => GOROUTINE.to_owned(),
        };
        template.replace('#', &self.number.to_string())
    }
}

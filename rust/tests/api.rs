//! The engine API from Rust, over `serve` and from Go. The Go tests cover the verdicts, since they go
//! through all three.

#[allow(dead_code, reason = "its `main` is for the command line")]
#[path = "../examples/fuzz_survivor.rs"]
mod example;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use go_mutants::api::protocol::{Request, Response};
use jsonschema::Validator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::generated::{check, written_schema};
use crate::released::released;
use crate::support::{GO_MOD, Project, SUM, SUM_TEST, contents, finish, holds, repository, shared_cache};

#[test]
fn generated_schemas() {
    let request =
        SchemaSettings::draft2020_12().for_deserialize().into_generator().into_root_schema_for::<Request>();
    let response = written_schema::<Response>();
    for (name, schema) in [("request", request), ("response", response)] {
        check(&format!("schema/serve-{name}-v1.schema.json"), &format!("{:#}\n", schema.as_value()));
    }
}

#[test]
fn the_go_package_passes_its_tests_and_its_example() {
    let mut go = Command::new("go");
    go.args(["test", "-count=1", "-v", "."]).current_dir(repository().join("gohelper")).env_remove("GOFLAGS");
    go.env("GOMUTANTS_BINARY", env!("CARGO_BIN_EXE_go-mutants")).env("GO_MUTANTS_CACHE_DIR", shared_cache());
    let ran = finish(&mut go);
    assert!(ran.code == Some(0) && ran.stdout.contains("--- PASS: Example"), "{}{}", ran.stdout, ran.stderr);
}

#[tokio::test]
async fn the_rust_example_fuzzes_a_survivor_to_death() {
    let project = Project::new(&[(
        ".go-mutants.toml",
        &format!("version = 1\ncache.directory = {:?}", shared_cache()),
    )]);
    for (name, text) in contents(&repository().join("testdata/fuzzing")) {
        text.inspect(|text| fs::write(project.top.join(name), text).unwrap());
    }
    let (before, mut out) = (project.contents(), Vec::new());
    example::fuzz_a_survivor(project.top.to_str().unwrap(), "FuzzShipping", &mut out).await.unwrap();
    let out = String::from_utf8(out).unwrap();
    assert_eq!((out.matches(": Killed").count(), out.matches(": Survived").count()), (3, 1), "{out}");
    assert!(out.contains("gt-to-ge is killed by testdata/fuzz/FuzzShipping/"), "{out}");
    assert!(out.ends_with("go test fuzz v1\nbyte('\\x14')\n"), "{out}");
    assert_eq!(project.contents(), before);
}

/// Holds each line, either way, to its schema as it is now and as it was released.
pub struct Client {
    server: Child,
    lines: BufReader<ChildStdout>,
    requests: [Validator; 2],
    responses: [Validator; 2],
}

impl Client {
    fn start(project: &Project) -> Self {
        Self::of(project.command("serve"))
    }

    pub fn of(mut serve: Command) -> Self {
        let schema = |name: &str| {
            let name = format!("schema/serve-{name}-v1.schema.json");
            [repository().join(&name), released(&name)].map(|path| {
                jsonschema::validator_for(&serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).unwrap()
            })
        };
        let mut server = serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, lines, requests: schema("request"), responses: schema("response") };
        assert_eq!(client.receive()["schema_version"], 1);
        client
    }

    fn send(&mut self, line: &str) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn receive(&mut self) -> Value {
        let response = serde_json::from_str(&(&mut self.lines).lines().next().unwrap().unwrap()).unwrap();
        self.responses.iter().for_each(|schema| schema.validate(&response).unwrap());
        response
    }

    pub fn ask(&mut self, request: &Value) -> Value {
        self.requests.iter().for_each(|schema| schema.validate(request).unwrap());
        self.send(&request.to_string());
        self.receive()
    }

    pub fn end(mut self) {
        drop(self.server.stdin.take());
        assert_eq!(self.server.wait().unwrap().code(), Some(0));
    }
}

#[test]
fn the_exchange_in_the_manual_takes_place() {
    let project = Project::new(&[GO_MOD, SUM, SUM_TEST]);
    let manual = fs::read_to_string(repository().join("docs/api.md")).unwrap();
    let lines = |mark| manual.lines().filter_map(move |line| line.strip_prefix(mark)?.parse::<Value>().ok());
    let mut client = Client::start(&project);
    assert_eq!((lines("> ").count(), lines("< ").count()), (7, 7));
    for (request, shown) in lines("> ").zip(lines("< ")) {
        let response = client.ask(&request);
        assert!(holds(&response, &shown), "{request} gave {response:#}");
    }
    client.end();
}

#[test]
fn a_bad_request_gets_an_error_and_the_server_goes_on() {
    let project = Project::new(&[GO_MOD, SUM]);
    let mut client = Client::start(&project);
    let open = |id, root| json!({"id": id, "method": "open", "params": {"root": root}});
    for (line, id, words) in [
        ("open", None, "not valid"),
        (r#"{"id":1,"method":"sing"}"#, Some(1), "unknown variant `sing`"),
        (r#"{"id":2,"method":"session.exec","params":{"mutnat":"a"}}"#, Some(2), "unknown field `mutnat`"),
        (r#"{"id":3,"method":"workspace.exec","params":{"timeout_ns":-1}}"#, Some(3), "negative"),
        ("\r\n\u{feff}{\"id\":4,\"method\":\"session.changes\"}\r", Some(4), "has not succeeded yet"),
        (&"x".repeat(17 << 20), None, "longer than 16 MiB"),
    ] {
        client.send(line);
        let response = client.receive();
        assert!(holds(&response, &json!({"id": id, "error": {"code": "GOM6501"}})), "{response}");
        assert!(response["error"]["message"].as_str().unwrap().contains(words), "{response}");
    }
    assert_eq!(client.ask(&open(5, "missing"))["error"]["code"], "GOM3001");
    assert_eq!(client.ask(&open(5, ".")), json!({"id": 5, "result": null}));
    assert_eq!(client.ask(&open(6, "."))["error"]["code"], "GOM6501");

    if cfg!(unix) {
        let sleep = json!({"id": 7, "method": "workspace.exec", "params": {"argv": ["sleep", "3600"]}});
        client.send(&sleep.to_string());
        assert!(holds(&client.ask(&sleep), &json!({"id": null, "error": {"code": "GOM6501"}})));
        let cancel = json!({"id": 8, "method": "cancel", "params": {"id": 7}});
        let mut responses = [client.ask(&cancel), client.receive()];
        responses.sort_by_key(|response| response["id"].as_u64());
        assert_eq!(
            (&responses[0]["error"]["code"], &responses[1]["result"]),
            (&json!("GOM6502"), &Value::Null)
        );
    }
    client.end();
}

#[test]
fn prepare_warns_of_a_bad_ignore_comment() {
    let source = SUM.1.replace("a + b", "a + b //go-mutants:ignore no-such-rule -- a slip");
    let project = Project::new(&[GO_MOD, (SUM.0, &source), SUM_TEST]);
    let manual = fs::read_to_string(repository().join("docs/api.md")).unwrap();
    let requests = manual.lines().filter_map(|line| line.strip_prefix("> ")?.parse::<Value>().ok());
    let mut client = Client::start(&project);
    let prepared = requests.take(3).map(|request| client.ask(&request)).last().unwrap();
    assert!(prepared.to_string().contains("no-such-rule"), "{prepared:#}");
    client.end();
}

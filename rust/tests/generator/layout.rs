//! Arranges scenarios into tests and subtests, and writes the test file.

use std::collections::VecDeque;

use fastrand::Rng;

use super::functions::Memory;
use super::scenarios::{Program, Scenario};
use super::steps::{HELPERS, Step};

const MOST_SLOW_TESTS: u32 = 3;

#[derive(Default)]
pub struct Test {
    steps: Vec<Step>,
    /// They start after the steps.
    subtests: Vec<Test>,
    /// Only for a test that writes nothing, so that the order among parallel tests cannot matter.
    parallel: bool,
}

pub fn arrange(scenarios: Vec<Scenario>, program: &Program, rng: &mut Rng) -> Vec<Test> {
    let mut sleeps_left = rng.u32(..=MOST_SLOW_TESTS);
    let mut queues = Vec::new();
    for scenario in scenarios {
        let mut tests = VecDeque::new();
        for mut steps in scenario {
            if sleeps_left > 0 && rng.u8(..3) == 0 {
                sleeps_left -= 1;
                steps.insert(0, Step::Sleep { milliseconds: rng.u32(25..=40) });
            }
            let parallel = steps.iter().all(|step| step.only_reads(&program.functions)) && rng.u8(..4) == 0;
            tests.push_back(Test { steps, parallel, subtests: Vec::new() });
        }
        if rng.u8(..3) == 0 {
            // The first part is either the parent's own set-up or a sibling of the others.
            let parent = if rng.u8(..3) == 0 { tests.pop_front().unwrap() } else { Test::default() };
            tests = VecDeque::from([Test { subtests: tests.into(), ..parent }]);
        }
        queues.push(tests);
    }
    interleave(queues, rng)
}

/// Keeps the order within each queue. Some tests take on a part of another scenario too.
fn interleave(mut queues: Vec<VecDeque<Test>>, rng: &mut Rng) -> Vec<Test> {
    let mut tests: Vec<Test> = Vec::new();
    while !queues.is_empty() {
        let queue = rng.u32(..queues.len() as u32) as usize;
        let next = queues[queue].pop_front().unwrap();
        queues.retain(|queue| !queue.is_empty());
        match tests.last_mut().filter(|last| !last.parallel && rng.u8(..5) == 0) {
            Some(last) if last.subtests.is_empty() && next.subtests.is_empty() => {
                last.steps.extend(next.steps)
            }
            Some(last) => last.subtests.push(next),
            None => tests.push(next),
        }
    }
    tests
}

pub fn render(tests: &[Test], program: &Program) -> String {
    let bodies = bodies(tests, program, &mut Memory::default());
    let function = |(number, body)| format!("\nfunc Test{number}(t *testing.T) {{\n{body}}}\n");
    let code: String = bodies.into_iter().enumerate().map(function).collect();
    let imports = code.contains("time.").then_some("time").into_iter().chain(["testing"]);
    super::go_file(imports, &(code + HELPERS))
}

/// Simulates siblings in the order in which Go runs them: the parallel ones after all the others.
fn bodies(siblings: &[Test], program: &Program, memory: &mut Memory) -> Vec<String> {
    let mut bodies = vec![String::new(); siblings.len()];
    for parallel in [false, true] {
        for (test, body) in siblings.iter().zip(&mut bodies).filter(|(test, _)| test.parallel == parallel) {
            *body = test.body(program, memory);
        }
    }
    bodies
}

impl Test {
    fn body(&self, program: &Program, memory: &mut Memory) -> String {
        let mut statements = Vec::from_iter(self.parallel.then(|| "t.Parallel()".to_owned()));
        statements.extend(self.steps.iter().map(|step| step.simulate(&program.functions, memory)));
        for (number, body) in bodies(&self.subtests, program, memory).into_iter().enumerate() {
            statements.push(format!("t.Run(\"part{number}\", func(t *testing.T) {{\n{body}}})"));
        }
        statements.iter().flat_map(|statement| statement.lines()).map(|line| format!("\t{line}\n")).collect()
    }
}

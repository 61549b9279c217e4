//! The results of tests, for people and as JSON.

use std::fmt::{self, Display};
use std::path::Path;

use millrace_protocol::TestResult;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Report {
    pub passed: usize,
    pub failed: usize,
    pub tests: Vec<Case>,
}

#[derive(Serialize)]
pub struct Case {
    pub file: String,
    pub line: Option<usize>,
    pub passed: bool,
    #[serde(flatten)]
    pub result: TestResult,
}

impl Report {
    pub fn add(&mut self, cases: Vec<Case>) {
        self.tests.extend(cases);
        self.passed = self.tests.iter().filter(|case| case.passed).count();
        self.failed = self.tests.len() - self.passed;
    }
}

impl Case {
    pub fn new(file: &Path, line: Option<usize>, result: TestResult) -> Self {
        Self { file: file.display().to_string(), line, passed: result.has_passed(), result }
    }

    /// A path whose tests cannot be had fails as one test.
    pub fn of_file(file: &Path, fault: String) -> Self {
        Self::new(file, None, TestResult { name: "(reading it)".to_owned(), problems: vec![fault.into()], millis: 0 })
    }

    pub fn details(&self) -> String {
        self.result.problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
    }
}

impl Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}  {}{line}  {}", if self.passed { "ok  " } else { "FAIL" }, self.file, self.result.name)?;
        self.details().lines().try_for_each(|line| write!(f, "\n      {line}"))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{} passed, {} failed", self.passed, self.failed)
    }
}

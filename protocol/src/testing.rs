//! Running a pipeline's tests on an engine, and making one of a preview.

use std::fmt;

use millrace_model::Pipeline;
use millrace_model::testing::PipelineTest;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Preview;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunTests {
    pub document: Pipeline,
    /// Only the test of this name.
    #[serde(default)]
    pub name: Option<String>,
}

/// Asks for a test that expects what a preview of the document showed. Nothing is stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DraftTest {
    pub document: Pipeline,
    pub preview: Preview,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DraftedTest {
    /// It ignores the fields that came out differently when it was tried.
    pub test: PipelineTest,
    pub result: TestResult,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TestResult {
    pub name: String,
    /// None if it passed.
    pub problems: Vec<TestProblem>,
    pub millis: u64,
}

impl TestResult {
    pub fn has_passed(&self) -> bool {
        self.problems.is_empty()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TestProblem {
    pub summary: String,
    /// The first few.
    pub differences: Vec<TestDifference>,
    /// How many differences are not listed.
    pub unlisted: usize,
}

impl From<String> for TestProblem {
    fn from(summary: String) -> Self {
        Self { summary, ..Self::default() }
    }
}

/// A field or a record that is not as expected. Each side is written as in a test, and is none where it is missing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TestDifference {
    /// As in `record 2`.
    pub item: String,
    /// A path, `@attribute`, or a part of an error. None for the whole item.
    pub field: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
}

impl TestDifference {
    pub fn heading(&self) -> String {
        let field = self.field.as_ref().map(|field| format!(", {field}")).unwrap_or_default();
        let state = match (&self.expected, &self.actual) {
            (Some(_), None) => " is missing",
            (None, Some(_)) => " is not expected",
            _ => "",
        };
        format!("{}{field}{state}", self.item)
    }
}

/// As a diff, with `-` for what was expected and `+` for what came.
impl fmt::Display for TestProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        for difference in &self.differences {
            write!(f, "\n  {}", difference.heading())?;
            for (sign, side) in [('-', &difference.expected), ('+', &difference.actual)] {
                side.iter().try_for_each(|side| write!(f, "\n    {sign} {side}"))?;
            }
        }
        if self.unlisted > 0 { write!(f, "\n  and {} more", self.unlisted) } else { Ok(()) }
    }
}

//! Tests for pipelines: what goes in, what answers in place of other systems, and what is to come out.
//!
//! A record in a test is plain YAML, in which `{$decimal: '1.50'}` gives a type. Only an engine interprets it.

mod expected;
mod names;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use self::expected::Expected;
pub use self::names::{Names, Probe, suggestion};
use crate::document::{is_default, scalars_as_text};
use crate::{Parameters, Pipeline, TextError, read_yaml};

/// In a folder, the tests of `NAME.yaml` are in `NAME.test.yaml`.
pub const TEST_SUFFIX: &str = ".test.yaml";

/// The tests of one pipeline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestFile {
    pub tests: Vec<PipelineTest>,
}

pub fn to_yaml(tests: &[PipelineTest]) -> String {
    yaml(&TestFile { tests: tests.to_vec() })
}

pub fn from_yaml(text: &str) -> Result<Vec<PipelineTest>, TextError> {
    read_yaml(text).map(|TestFile { tests }| tests)
}

pub(crate) fn yaml(part: &impl Serialize) -> String {
    serde_saphyr::to_string(part).expect("a test has only text keys and finite numbers")
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PipelineTest {
    /// Unique among the pipeline's tests.
    pub name: String,
    /// In place of the pipeline's defaults.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty", deserialize_with = "scalars_as_text")]
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    pub input: TestInput,
    /// By stage id: what it answers, in place of running.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schema(value_type = BTreeMap<String, Vec<StandInAnswer>>)]
    pub stand_ins: IndexMap<String, Vec<StandInAnswer>>,
    /// By `stage` or `stage.output`: the records that leave there, or that a destination takes; or how many.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schema(value_type = BTreeMap<String, Value>)]
    pub expect: IndexMap<String, Expected<Value>>,
    /// All the error records, or how many. If this is left out, there are to be none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    pub errors: Option<Expected<TestError>>,
    /// The run is to fail, and so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fails: Option<TestError>,
    /// The paths of fields that are not compared, such as `/id` or `/items[*]/seen`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    /// A record may have more fields than are expected of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
    /// Records may come in any order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub any_order: bool,
}

/// What the origin reads: one of `raw`, `base64`, `file` and `records`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestInput {
    /// Text in the origin's data format.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw: Option<String>,
    /// Bytes in the origin's data format.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
    /// A file in the origin's data format, by its path from the test file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub records: Option<Vec<Value>>,
    /// Header attributes for every record, such as the `filename` that the origin would set.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty", deserialize_with = "scalars_as_text")]
    #[schema(value_type = Object)]
    pub attributes: IndexMap<String, String>,
    /// The records of the origin's other outputs, such as `events`. They follow the rest.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schema(value_type = BTreeMap<String, Vec<Value>>)]
    pub outputs: IndexMap<String, Vec<Value>>,
    /// What the origin sends to error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<TestError>,
}

/// What a stand-in does with a record. The first answer that fits is used, and one that says nothing passes it on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StandInAnswer {
    /// Fields that the record must have. Without this, any record fits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Value>,
    /// Fields to add to the record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set: Option<Value>,
    /// Records to pass on in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub give: Option<Vec<Value>>,
    /// Sends the record to error, with this `code` and `message`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<TestError>,
}

/// An error. Where one is expected, whatever is left out may be anything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestError {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// Any part of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<Value>,
}

impl PipelineTest {
    pub fn to_yaml(&self) -> String {
        yaml(self)
    }

    /// Every record and raw input that it holds, as text, without the names of the places where they belong.
    pub fn data(&self) -> Vec<String> {
        let TestInput { raw, base64, records, attributes, outputs, errors, .. } = &self.input;
        let answers = || self.stand_ins.values().flatten();
        let errors = errors.iter().chain(self.errors.iter().flat_map(Expected::listed)).chain(&self.fails);
        let errors: Vec<_> = errors.chain(answers().flat_map(|answer| &answer.error)).collect();
        let records = (records.iter().chain(outputs.values()).flatten())
            .chain(answers().flat_map(|it| it.when.iter().chain(&it.set).chain(it.give.iter().flatten())))
            .chain(self.expect.values().flat_map(Expected::listed))
            .chain(errors.iter().flat_map(|error| &error.record));
        let texts = raw.iter().chain(base64).chain(attributes.values());
        let texts = texts.chain(errors.iter().flat_map(|error| &error.message));
        records.map(Value::to_string).chain(texts.cloned()).collect()
    }
}

impl Pipeline {
    /// As a job runs it, and as a box holds it.
    #[must_use]
    pub fn without_tests(mut self) -> Self {
        self.drop_tests();
        self
    }

    pub(crate) fn drop_tests(&mut self) {
        self.tests.clear();
        let boxes = self.stages.iter_mut().filter_map(|stage| stage.fragment.as_mut());
        boxes.for_each(|used| used.document.drop_tests());
    }

    /// `wanted`, or that with a number if a test has it.
    pub fn unused_test_name(&self, wanted: &str) -> String {
        crate::edit::first_unused(wanted, ' ', |name| self.tests.iter().any(|test| test.name == name))
    }
}

//! Making a test of a preview. It is tried at every output first, which shows the values that change with each run.

mod answers;
mod shown;

use std::collections::HashSet;

use indexmap::IndexSet;
use millrace_model::testing::{Expected, PipelineTest, TestError, TestInput};
use millrace_model::{Pipeline, Port, Role, Stage};
use millrace_protocol::{DraftedTest, Preview, TestDifference};
use millrace_record::Record;
use tokio_util::sync::CancellationToken;

use self::shown::Shown;
use super::notation::{self, Typing};
use super::{SET_BASED, rig};
use crate::{Launch, Runtime};

/// Each round gets past one more stand-in that a changing value has kept from answering.
const MAX_ROUNDS: usize = 10;

impl Runtime {
    /// If the pipeline does not give what the preview showed, the result says how. It blocks.
    pub fn draft_test(
        &self,
        launch: &Launch,
        preview: &Preview,
        stop: &CancellationToken,
    ) -> Result<DraftedTest, String> {
        if launch.pipeline.engine.is_set_based() {
            return Err(SET_BASED.to_owned());
        }
        if preview.failure.is_some() {
            return Err("The preview ended in a failure. Mend that first.".to_owned());
        }
        let launch = &Launch { pipeline: launch.pipeline.clone().without_tests(), ..launch.clone() };
        let flow = rig::flow_of(&launch.pipeline, self.registry.catalog());
        let shown = Shown::read(&flow, self.registry.catalog(), preview)?;
        let mut test = self.expecting_everything(&flow, &shown);
        for _ in 0..MAX_ROUNDS {
            let (expectations, seen) = self.rehearse(launch, &test, stop).map_err(|faults| faults.join(" "))?;
            let differences = expectations.judge_records(&seen).into_iter().flat_map(|problem| problem.differences);
            let changing: IndexSet<_> = differences.filter_map(changing_field).collect();
            if changing.iter().all(|field| test.ignore.contains(field)) {
                break;
            }
            test.ignore.extend(changing);
        }
        let result = self.test(launch, &test, stop);
        if !result.has_passed() {
            return Ok(DraftedTest { test, result });
        }
        // A test of the ends alone survives a change in how the pipeline gets there.
        let ends = shown.ends();
        test.expect = ends.iter().map(|end| (end.to_string(), Expected::Count(0))).collect();
        let (_, seen) = self.rehearse(launch, &test, stop).map_err(|faults| faults.join(" "))?;
        let given = given_attributes(&shown);
        test.expect.values_mut().zip(&seen.records).for_each(|(expected, records)| *expected = listed(records, &given));
        Ok(DraftedTest { result: self.test(launch, &test, stop), test })
    }

    fn expecting_everything(&self, flow: &Pipeline, shown: &Shown) -> PipelineTest {
        let needs_stand_in = |stage: &&Stage| {
            rig::role_of(stage, self.registry.catalog()) == Some(Role::Processor)
                && !rig::is_self_contained(stage, &self.registry)
        };
        let stand_ins = flow.stages.iter().filter(needs_stand_in).map(|it| (it.id.clone(), answers::of(it, shown)));
        let given = given_attributes(shown);
        let errors = shown.errors.iter().map(|error| TestError {
            stage: error.stage.clone(),
            code: Some(error.code.clone()),
            message: None,
            record: error.record.as_ref().map(|record| notation::value(&record.value, Typing::Loose)),
        });
        PipelineTest {
            name: "From a preview".to_owned(),
            input: input_of(shown),
            stand_ins: stand_ins.collect(),
            expect: shown.outputs.iter().map(|(port, records)| (port.to_string(), listed(records, &given))).collect(),
            errors: (!shown.errors.is_empty()).then(|| Expected::Each(errors.collect())),
            ..PipelineTest::default()
        }
    }
}

fn input_of(shown: &Shown) -> TestInput {
    let exact = |record: &Record| notation::record(record, Typing::Exact, |_| true);
    let all = |(port, records): (&Port, &Vec<Record>)| (port.output.clone(), records.iter().map(exact).collect());
    let mut lanes = shown.origin_outputs().map(all);
    let errors = shown.errors_of(&shown.origin).map(|error| TestError {
        stage: None,
        code: Some(error.code.clone()),
        message: Some(error.message.clone()),
        record: error.record.as_ref().map(exact),
    });
    TestInput {
        records: lanes.next().map(|(_, records)| records),
        outputs: lanes.filter(|(_, records): &(_, Vec<_>)| !records.is_empty()).collect(),
        errors: errors.collect(),
        ..TestInput::default()
    }
}

/// Those that the origin sets say nothing about the pipeline, so they are not expected again.
fn given_attributes(shown: &Shown) -> HashSet<String> {
    let records = shown.origin_outputs().flat_map(|(_, records)| records);
    records.flat_map(|record| record.header.attributes()).map(|(name, _)| name.into()).collect()
}

fn listed(records: &[Record], given: &HashSet<String>) -> Expected<millrace_stage::Json> {
    Expected::Each(records.iter().map(|it| notation::record(it, Typing::Loose, |name| !given.contains(name))).collect())
}

fn changing_field(difference: TestDifference) -> Option<String> {
    let is_on_both_sides = difference.expected.is_some() && difference.actual.is_some();
    difference.field.filter(|field| is_on_both_sides && field != "/" && field.starts_with(['/', '[', '@']))
}

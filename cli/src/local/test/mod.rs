//! `millrace test`.

mod junit;
mod report;
mod suites;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use millrace_model::testing::PipelineTest;
use millrace_protocol::TestResult;
use millrace_runtime::{Runtime, inline_test_file};
use tokio_util::sync::CancellationToken;

use self::report::{Case, Report};
use self::suites::{Suite, Suites};
use super::Surroundings;
use crate::{Exit, output};

#[derive(Args)]
pub struct Test {
    /// Test files, pipelines, or folders to search for NAME.test.yaml
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run only the tests whose names contain this, in any case
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    surroundings: Surroundings,
}

impl Test {
    pub fn run(self) -> Result<Exit> {
        let runtime = self.surroundings.runtime()?;
        let mut report = Report::default();
        for (file, suite) in Suites::find(&self.paths, runtime.registry()) {
            let cases = match suite {
                Ok(suite) => self.run_suite(&runtime, suite)?,
                Err(fault) => vec![Case::of_file(&file, fault)],
            };
            if !self.json {
                cases.iter().try_for_each(output::line)?;
            }
            report.add(cases);
        }
        if let Some(path) = &self.junit {
            // Even an empty one, so that the last run's is not taken for this one's.
            std::fs::write(path, junit::xml(&report)).with_context(|| format!("cannot write {}", path.display()))?;
        }
        output::either(self.json, &report, &report)?;
        ensure!(!report.tests.is_empty(), "no test has “{}” in its name", self.name.unwrap_or_default());
        Ok(if report.failed == 0 { Exit::Done } else { Exit::Failed })
    }

    fn run_suite(&self, runtime: &Runtime, Suite { file, pipeline, lines }: Suite) -> Result<Vec<Case>> {
        let (launch, wanted) = (self.surroundings.launch(pipeline, &file)?, self.name.as_deref().unwrap_or_default());
        let result = |mut test: PipelineTest| match inline_test_file(&mut test, file.parent().unwrap_or(&file)) {
            Ok(()) => runtime.test(&launch, &test, &CancellationToken::new()),
            Err(fault) => TestResult { name: test.name, problems: vec![fault.into()], millis: 0 },
        };
        let tests = launch.pipeline.tests.iter().zip(lines);
        let chosen = tests.filter(|(test, _)| test.name.to_lowercase().contains(&wanted.to_lowercase()));
        Ok(chosen.map(|(test, line)| Case::new(&file, line, result(test.clone()))).collect())
    }
}

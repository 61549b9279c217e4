//! A pipeline's tests. All of the input goes through the real stages, but for those that would reach another system.
//! No checkpoint is ever prepared, so nothing is written either.

mod align;
mod compare;
mod draft;
mod flow;
mod input;
mod judge;
mod notation;
mod rig;
mod sketch;
mod stand_in;

use std::time::{Duration, Instant};

use millrace_model::testing::{Names, PipelineTest};
use millrace_protocol::{TestProblem, TestResult};
use tokio_util::sync::CancellationToken;

use self::flow::Seen;
pub use self::input::inline_test_file;
use self::judge::Expectations;
use self::rig::Rig;
use crate::preview::within;
use crate::{Launch, Runtime};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const SET_BASED: &str = "Only a Data Collector pipeline can be tested. This one becomes SQL, which needs its back end.";

/// Why a test cannot be run, in sentences.
type Faults = Vec<String>;

impl Runtime {
    /// It blocks, and gives up soon after `abandoned` is cancelled.
    pub fn test(&self, launch: &Launch, test: &PipelineTest, abandoned: &CancellationToken) -> TestResult {
        let started = Instant::now();
        let mut problems = match self.rehearse(launch, test, abandoned) {
            Ok((expectations, seen)) => expectations.judge(&seen),
            Err(faults) => faults.into_iter().map(TestProblem::from).collect(),
        };
        for problem in problems.iter_mut().filter(|_| launch.hides_records) {
            // A stage can put what is on the engine into a record.
            problem.unlisted += std::mem::take(&mut problem.differences).len();
        }
        let millis = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
        TestResult { name: test.name.clone(), problems, millis }
    }

    fn rehearse(
        &self,
        launch: &Launch,
        test: &PipelineTest,
        abandoned: &CancellationToken,
    ) -> Result<(Expectations, Seen), Faults> {
        if launch.pipeline.engine.is_set_based() {
            return Err(vec![SET_BASED.to_owned()]);
        }
        let names = Names::of(&launch.pipeline, self.registry.catalog());
        let faults = names.faults_of(test);
        if !faults.is_empty() {
            return Err(faults);
        }
        let expectations = Expectations::read(test, &names).map_err(|fault| vec![fault])?;
        let stop = abandoned.child_token();
        let seen = within(Some(TIME_LIMIT), &stop, || {
            let rig = Rig::build(&self.registry, launch, test, &stop)?;
            let input = input::read(&test.input, &rig).map_err(|fault| vec![format!("Input: {fault}")])?;
            Ok::<_, Faults>(flow::run(rig, input, expectations.probes()))
        })?;
        if stop.is_cancelled() {
            return Err(vec![format!("It was given up, since a test may take {} seconds.", TIME_LIMIT.as_secs())]);
        }
        Ok((expectations, seen))
    }
}

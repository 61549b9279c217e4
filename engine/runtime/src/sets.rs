//! Validating, describing and previewing the pipelines of a [`SetEngine`].

use std::collections::HashSet;

use millrace_model::{Description, Issue, Pipeline, PipelineKind, Verdict, codes, validate};
use millrace_protocol::{Failure, Preview, StagePreview};
use millrace_stage::{Context, Depth, Inspection, SetEngine};
use tokio_util::sync::CancellationToken;

use crate::plan::{self, Placement};
use crate::preview::within;
use crate::{Launch, PreviewError, PreviewOptions, Runtime, view};

/// A launch of a set-based pipeline, and all that can be told of it without its back end.
pub(crate) struct SetPlan<'a> {
    pub engine: &'a dyn SetEngine,
    /// Expanded, and without the stages that have issues.
    pub pipeline: Pipeline,
    /// None if the pipeline as a whole has an issue.
    pub context: Option<Context>,
    pub verdict: Verdict,
}

impl Runtime {
    /// None for a record pipeline.
    pub(crate) fn set_plan(&self, launch: &Launch, placement: Placement) -> Option<SetPlan<'_>> {
        let (document, registry) = (&launch.pipeline, self.registry.of(launch.pipeline.engine));
        let engine = registry.set_engine().filter(|engine| engine.engine_type() == document.engine)?;
        let (mut pipeline, mut verdict) =
            (document.expanded(registry.catalog()), validate(document, registry.catalog()));
        let own = |issue: &&Issue| issue.code != codes::OPEN_OUTPUT && issue.code != codes::ORIGIN_COUNT;
        let faulty: HashSet<_> = verdict.blockers().filter(own).map(|issue| issue.stage.clone()).collect();
        let is_faulty = |id: &str| {
            [Some(id), document.box_of(id)].into_iter().flatten().any(|id| faulty.contains(&Some(id.to_owned())))
        };
        pipeline.stages.retain(|stage| !is_faulty(&stage.id));
        let context = match plan::shared_context(launch, &pipeline, placement) {
            _ if faulty.contains(&None) => None,
            Ok((context, _)) => Some(context),
            Err(error) => {
                verdict.issues.push(plan::issue_of(error));
                None
            }
        };
        let found = context.iter().flat_map(|context| engine.check(&pipeline, context)).collect::<Vec<_>>();
        let context = context.filter(|_| found.iter().all(|issue| issue.stage.is_some()));
        pipeline.stages.retain(|stage| found.iter().all(|issue| issue.stage.as_ref() != Some(&stage.id)));
        let (unsupported, issues): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.code == codes::UNSUPPORTED);
        verdict.unsupported.extend(unsupported);
        verdict.issues.extend(issues);
        Some(SetPlan { engine, pipeline, context, verdict })
    }

    /// Each stage's columns and SQL, as far as the pipeline is valid. None for a record pipeline. It blocks.
    pub fn describe(&self, launch: &Launch, stop: &CancellationToken) -> Option<Description> {
        let plan = self.set_plan(launch, Placement { stop: stop.clone(), ..Placement::default() })?;
        let mut description = plan.inspect(depth_for(launch)).description;
        let implicit = validate(&launch.pipeline, self.registry.catalog());
        description.issues.extend(plan.verdict.issues.into_iter().filter(|issue| !implicit.issues.contains(issue)));
        Some(description)
    }

    pub(crate) fn preview_sets(
        &self,
        launch: &Launch,
        options: &PreviewOptions,
        abandoned: &CancellationToken,
    ) -> Option<Result<Preview, PreviewError>> {
        let stop = abandoned.child_token();
        let plan = self.set_plan(launch, Placement { stop: stop.clone(), is_preview: true, ..Placement::default() })?;
        Some(plan.preview(options, &stop))
    }
}

impl SetPlan<'_> {
    pub fn validate_explicitly(mut self, launch: &Launch) -> Verdict {
        let Description { issues, warnings, .. } = self.inspect(depth_for(launch)).description;
        self.verdict.issues.extend(issues);
        self.verdict.warnings.extend(warnings);
        self.verdict
    }

    /// What stands in the way of a run. The back end's objections are the run's own to report.
    pub fn validate_run(mut self) -> Verdict {
        if self.pipeline.kind == PipelineKind::Fragment {
            self.verdict.issues.push(plan::fragment_cannot_run());
        }
        self.verdict
    }

    fn inspect(&self, depth: Depth) -> Inspection {
        self.context.as_ref().map(|context| self.engine.inspect(&self.pipeline, context, depth)).unwrap_or_default()
    }

    fn preview(mut self, options: &PreviewOptions, stop: &CancellationToken) -> Result<Preview, PreviewError> {
        let asked =
            [("write", options.write), ("test_origin", options.test_origin), ("given", !options.given.is_empty())];
        if let Some((field, _)) = asked.into_iter().find(|(_, is_asked)| *is_asked) {
            let message = "A preview of this type of pipeline only reads its own origins, and writes nothing.";
            return Err(PreviewError::Given { field: field.to_owned(), message: message.to_owned() });
        }
        self.verdict.issues.retain(|issue| issue.code != codes::OPEN_OUTPUT);
        if !self.verdict.is_valid() {
            return Err(PreviewError::Invalid(self.verdict));
        }
        let Inspection { description, samples } =
            within(options.time_limit, stop, || self.inspect(Depth::Rows(options.records)));
        let timed_out = stop.is_cancelled();
        let mut issues = description.issues.into_iter().chain(description.warnings).filter(|_| !timed_out);
        if samples.is_empty() && !timed_out {
            return Err(PreviewError::Invalid(Verdict { issues: issues.collect(), ..Verdict::default() }));
        }
        let shown = |(id, outputs): (String, Vec<Vec<_>>)| {
            let outputs = outputs.iter().map(|records| records.iter().map(view::record).collect()).collect();
            (id, StagePreview { outputs, ..StagePreview::default() })
        };
        let failure = issues.next().map(|Issue { stage, code, message, .. }| Failure { stage, code, message });
        Ok(Preview { stages: samples.into_iter().map(shown).collect(), failure, timed_out })
    }
}

fn depth_for(launch: &Launch) -> Depth {
    if launch.hides_records { Depth::Blind } else { Depth::Columns }
}

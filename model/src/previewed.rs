//! The pipeline that a preview runs, which the engine and the designer must agree on.

use crate::{Catalog, EVENT_OUTPUT, Feed, Issue, Pipeline, PipelineKind, Port, Role, Stage, Verdict, codes, validate};

const TEST_ORIGIN: &str = "test_origin";

#[derive(Debug, Clone, PartialEq)]
pub struct Previewed {
    /// Expanded, without rules, and with the test origin in place if that is read.
    pub pipeline: Pipeline,
    /// The id that the test origin has there, if it is read.
    pub test_origin: Option<String>,
    /// Why there is nothing to read.
    lack: Option<Issue>,
}

impl Previewed {
    /// A fragment with no origin reads its test origin even if that is not asked for. A set-based one has none.
    pub fn of(document: &Pipeline, catalog: &Catalog, wants_test_origin: bool) -> Self {
        let mut pipeline = document.expanded(catalog);
        pipeline.kind = PipelineKind::Pipeline;
        pipeline.rules.clear();
        let origin = origin_of(&pipeline, catalog, document.kind);
        let is_unfed = origin.is_none() && document.kind == PipelineKind::Fragment;
        let is_wanted = !document.engine.is_set_based() && (wants_test_origin || is_unfed);
        let lack = |code, message: String| Some(Issue::new(code, message).at_field(TEST_ORIGIN));
        let (test_origin, lack) = match pipeline.test_origin.take() {
            _ if !is_wanted => (None, None),
            None => {
                let noun = document.kind.noun();
                (
                    None,
                    lack(codes::REQUIRED, format!("The {noun} has no test origin. Choose one to read records from.")),
                )
            }
            Some(test)
                if test.fragment.is_some() || catalog.role_of(&test).is_some_and(|role| role != Role::Origin) =>
            {
                (None, lack(codes::BAD_VALUE, "The test origin is not an origin. Choose another stage.".to_owned()))
            }
            Some(test) => {
                let test = Stage { inputs: Vec::new(), ..test };
                let id = match origin {
                    Some(at) => replace_origin(&mut pipeline, catalog, at, test),
                    None => feed_open_inputs(&mut pipeline, catalog, test),
                };
                (Some(id), None)
            }
        };
        Self { pipeline, test_origin, lack }
    }

    /// Implicit validation, which allows open outputs, and any settings in a stage whose outputs are given.
    pub fn verdict(&self, catalog: &Catalog, is_given: impl Fn(&str) -> bool) -> Verdict {
        let mut verdict = self.unfiled_verdict(catalog, is_given);
        self.refile(&mut verdict);
        verdict
    }

    /// [`Self::verdict`], with the test origin's issues still under the id that it has in the preview.
    pub fn unfiled_verdict(&self, catalog: &Catalog, is_given: impl Fn(&str) -> bool) -> Verdict {
        if let Some(lack) = &self.lack {
            return Verdict { issues: vec![lack.clone()], ..Verdict::default() };
        }
        let mut verdict = validate(&self.pipeline, catalog);
        verdict.issues.retain(|issue| match issue.code.as_str() {
            codes::OPEN_OUTPUT => false,
            codes::BAD_ID | codes::BAD_LINK | codes::CYCLE | codes::ORIGIN_COUNT => true,
            _ => issue.field.as_deref() == Some("type") || !issue.stage.as_deref().is_some_and(&is_given),
        });
        verdict
    }

    /// Files the test origin's issues under `test_origin` or `test_origin.SETTING`, since its id is not its own.
    pub fn refile(&self, verdict: &mut Verdict) {
        for issue in [&mut verdict.issues, &mut verdict.unsupported, &mut verdict.warnings].into_iter().flatten() {
            if issue.stage.take_if(|id| self.test_origin.as_ref() == Some(id)).is_some() {
                let setting = issue.field.as_ref().map(|field| format!(".{field}")).unwrap_or_default();
                issue.field = Some(format!("{TEST_ORIGIN}{setting}"));
            }
        }
    }
}

/// In a pipeline, a stage with no input that the catalog lacks must be the origin. A fragment's need not be.
fn origin_of(pipeline: &Pipeline, catalog: &Catalog, kind: PipelineKind) -> Option<usize> {
    let known = pipeline.stages.iter().position(|stage| catalog.role_of(stage) == Some(Role::Origin));
    let is_unknown = |stage: &Stage| stage.inputs.is_empty() && catalog.role_of(stage).is_none();
    known.or_else(|| pipeline.stages.iter().position(is_unknown).filter(|_| kind == PipelineKind::Pipeline))
}

fn replace_origin(pipeline: &mut Pipeline, catalog: &Catalog, at: usize, test: Stage) -> String {
    let origin = &mut pipeline.stages[at];
    let has_events = catalog.stage(&test.stage_type).is_some_and(|definition| !definition.events.is_empty());
    *origin = Stage { id: origin.id.clone(), events: origin.events && has_events, ..test };
    let (id, events) = (origin.id.clone(), Port::new(&origin.id, EVENT_OUTPUT));
    if !origin.events {
        for stage in pipeline.stages.iter_mut().filter(|stage| stage.inputs.contains(&events)) {
            stage.inputs.retain(|port| *port != events);
            if stage.inputs.is_empty() {
                // A stage needs an input, and in a preview this one brings nothing.
                stage.inputs.push(Feed::Stop.port());
            }
        }
    }
    id
}

fn feed_open_inputs(pipeline: &mut Pipeline, catalog: &Catalog, mut test: Stage) -> String {
    while test.id.is_empty() || pipeline.stage(&test.id).is_some() {
        test.id.push('_');
    }
    let open: Vec<_> = pipeline.open_inputs(catalog).map(|stage| stage.id.clone()).collect();
    for stage in pipeline.stages.iter_mut().filter(|stage| open.contains(&stage.id)) {
        stage.inputs.push(Port::main(&test.id));
    }
    let id = test.id.clone();
    pipeline.stages.insert(0, test);
    id
}

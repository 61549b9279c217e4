//! The pipeline that is previewed: as it is drawn, and as its records flow.

use std::sync::Arc;

use indexmap::IndexSet;
use millrace_model::{Catalog, Graph, Pipeline, Previewed, Role, Stage, Verdict};

#[derive(Clone)]
pub struct Subject {
    pub document: Pipeline,
    pub catalog: Arc<Catalog>,
    previewed: Previewed,
}

impl Subject {
    pub fn new(document: Pipeline, catalog: Arc<Catalog>, wants_test_origin: bool) -> Self {
        Self { previewed: Previewed::of(&document, &catalog, wants_test_origin), document, catalog }
    }

    /// With each fragment's stages in place of its box, and the test origin where that is read.
    pub fn flow(&self) -> &Pipeline {
        &self.previewed.pipeline
    }

    pub fn reads_test_origin(&self) -> bool {
        self.previewed.test_origin.is_some()
    }

    pub fn origin(&self) -> Option<&Stage> {
        self.flow().stages.iter().find(|stage| self.catalog.role_of(stage) == Some(Role::Origin))
    }

    /// The origin, unless an engine would refuse the preview.
    pub fn check(&self, origin_is_given: bool) -> Result<&Stage, Verdict> {
        let given = self.origin().filter(|_| origin_is_given).map(|origin| origin.id.as_str());
        let verdict = self.previewed.verdict(&self.catalog, |id| Some(id) == given);
        self.origin().filter(|_| verdict.is_valid()).ok_or(verdict)
    }

    /// A stage of the flow, or a box.
    pub fn stage(&self, id: &str) -> Option<&Stage> {
        self.flow().stage(id).or_else(|| self.document.stage(id))
    }

    /// The stages in the order of the flow, as the canvas shows them: a box that is not open stands for its stages.
    pub fn steps(&self, open_boxes: &[String]) -> Vec<String> {
        let step = |at: usize| {
            let id = &self.flow().stages[at].id;
            let closed = self.document.box_of(id).filter(|holder| !open_boxes.iter().any(|open| open == holder));
            closed.unwrap_or(id).to_owned()
        };
        Vec::from_iter(Graph::of(self.flow()).order().into_iter().map(step).collect::<IndexSet<_>>())
    }

    pub fn outputs_of(&self, stage: &Stage) -> Vec<String> {
        self.flow().outputs_of(&self.catalog, stage)
    }

    pub fn is_sink(&self, stage: &Stage) -> bool {
        matches!(self.catalog.role_of(stage), Some(Role::Destination | Role::Executor))
    }
}

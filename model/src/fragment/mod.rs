//! Fragments: groups of stages that a pipeline uses through a box, and that are swapped in for it before it runs.

mod ends;
mod expand;
mod extract;
mod names;
mod parameters;
mod room;
mod selection;
mod uses;

pub use ends::BoxOutput;
pub use expand::expanded_id;
pub(crate) use names::Texts;
pub(crate) use parameters::needed;
pub use parameters::{BadPrefix, check_prefix};
pub use selection::ExtractRefusal;

use crate::{FragmentUse, Issue, Pipeline, Stage};

impl Pipeline {
    /// The stages that stand for fragments.
    pub fn boxes(&self) -> impl Iterator<Item = (&Stage, &FragmentUse)> {
        self.stages.iter().filter_map(|stage| Some((stage, stage.fragment.as_deref()?)))
    }

    pub fn has_boxes(&self) -> bool {
        self.boxes().next().is_some()
    }

    /// What the box with this id holds.
    pub fn fragment(&self, box_id: &str) -> Option<&FragmentUse> {
        self.stage(box_id)?.fragment.as_deref()
    }

    /// The box that holds this stage of the expanded pipeline.
    pub fn box_of(&self, stage: &str) -> Option<&str> {
        self.inner_stage(stage).map(|(outer, _)| outer.id.as_str())
    }

    /// For a stage of the expanded pipeline that came from a fragment: its box, and itself as the fragment has it.
    pub fn inner_stage(&self, stage: &str) -> Option<(&Stage, &Stage)> {
        self.boxes().find_map(|(outer, used)| Some((outer, used.document.stage(expand::inner_id(&outer.id, stage)?)?)))
    }

    /// Files a finding about a stage of the expanded pipeline as validation would: under its box, if it has one.
    pub fn file_issue(&self, issue: Issue) -> Issue {
        match issue.stage.as_deref().and_then(|id| self.inner_stage(id)) {
            Some((outer, inner)) => issue.in_stage(&inner.id).in_box(outer),
            None => issue,
        }
    }
}

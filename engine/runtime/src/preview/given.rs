//! Outputs that a preview takes from its caller, in place of running a stage.

use std::time::Duration;

use indexmap::IndexMap;
use millrace_protocol::{RecordView, StagePreview};
use millrace_record::{Record, Value};
use millrace_stage::{Bounds, Output};

use super::PreviewError;
use crate::batch::{Batch, ORIGIN};
use crate::fault::Fault;
use crate::plan::Node;
use crate::view::Restorer;

pub struct Given {
    output: Output,
    /// As a reader of the pipeline's errors gets them.
    errors: Vec<Record>,
}

impl Given {
    /// For each stage, what it is given, if anything.
    pub fn read(
        nodes: &[Node],
        given: &IndexMap<String, StagePreview>,
        bounds: &Bounds,
    ) -> Result<Vec<Option<Self>>, PreviewError> {
        if let Some(id) = given.keys().find(|id| nodes.iter().all(|node| node.id != **id)) {
            let message = format!("Records are given for `{id}`, which is not a stage of this pipeline.");
            return Err(PreviewError::Given { field: format!("given.{id}"), message });
        }
        let mut restorer = Restorer::default();
        nodes
            .iter()
            .map(|node| given.get(&node.id).map(|shown| Self::of(node, shown, &mut restorer, bounds)).transpose())
            .collect()
    }

    fn of(node: &Node, shown: &StagePreview, restorer: &mut Restorer, bounds: &Bounds) -> Result<Self, PreviewError> {
        let mut restore = |view: &RecordView, field: String, which: String| {
            let restored = restorer.record(unsigned(node, view.clone())).map_err(|misfit| misfit.to_string());
            restored.and_then(|record| within(bounds, record)).map_err(|misfit| PreviewError::Given {
                field: format!("given.{}.{field}", node.id),
                message: format!("“{}”, {which}, {misfit}", node.blame.stage_label),
            })
        };
        // Outputs may have come or gone since the records were read, as when events are turned on or off.
        let mut output = Output::new(node.readers.len());
        for (lane, (records, views)) in output.lanes.iter_mut().zip(&shown.outputs).enumerate() {
            let of_lane = if node.readers.len() > 1 { format!(" of output {}", lane + 1) } else { String::new() };
            for (at, view) in views.iter().enumerate() {
                records.push(restore(view, format!("outputs[{lane}][{at}]"), format!("record {}{of_lane}", at + 1))?);
            }
        }
        output.events = output.lanes.pop_if(|_| node.gives_events).unwrap_or_default();
        let mut errors = Vec::new();
        for (at, error) in shown.errors.iter().enumerate() {
            let record = restore(&error.record, format!("errors[{at}]"), format!("error record {}", at + 1))?;
            errors.push(node.error_record(record, &error.code, &error.message));
        }
        Ok(Self { output, errors })
    }

    pub fn deliver(self, batch: &mut Batch, nodes: &[Node], at: usize) -> Result<(), Fault> {
        if !nodes[at].follows_errors {
            batch.given_errors.extend(self.errors);
        }
        if at == ORIGIN {
            return batch.receive(nodes, self.output, Duration::ZERO);
        }
        batch.follow_up(nodes, at, |output| {
            *output = self.output;
            Ok(())
        })
    }
}

/// A caller can make a whole file record refer to any path.
fn within(bounds: &Bounds, record: Record) -> Result<Record, String> {
    let mut refusal = None;
    record.value.walk(|_, value| {
        if let Value::FileRef(path) = value
            && let Err(reason) = bounds.check(path)
        {
            refusal = Some(format!("refers to {}, but {reason}.", path.display()));
        }
    });
    refusal.map_or(Ok(record), Err)
}

/// The stage will sign the record again as it passes it on.
fn unsigned(node: &Node, mut view: RecordView) -> RecordView {
    let (before, last) = view.stage_path.rsplit_once(':').unwrap_or(("", &view.stage_path));
    if node.signs_records && last == node.id {
        view.stage_path.truncate(before.len());
    }
    view
}

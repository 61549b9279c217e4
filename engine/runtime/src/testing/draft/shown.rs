//! The records of a preview, by the places where they were seen.

use indexmap::IndexMap;
use millrace_model::{Catalog, EVENT_OUTPUT, Feed, Graph, Pipeline, Port, Role, Stage};
use millrace_protocol::{Preview, RecordView};
use millrace_record::Record;

use crate::testing::flow::SeenError;
use crate::testing::rig;
use crate::view::Restorer;

pub struct Shown<'a> {
    flow: &'a Pipeline,
    catalog: &'a Catalog,
    pub origin: String,
    /// Without those that the stop event reaches, which a preview does not have.
    pub outputs: IndexMap<Port, Vec<Record>>,
    /// By stage: what it read from the pipeline's errors and start event.
    fed: IndexMap<String, Vec<Record>>,
    pub errors: Vec<SeenError>,
}

impl<'a> Shown<'a> {
    pub fn read(flow: &'a Pipeline, catalog: &'a Catalog, preview: &Preview) -> Result<Self, String> {
        let origin = flow.stages.iter().find(|stage| rig::role_of(stage, catalog) == Some(Role::Origin));
        let origin = origin.ok_or("The pipeline has no origin.")?.id.clone();
        let (outputs, fed, errors) = Default::default();
        let (mut shown, mut restorer) = (Self { flow, catalog, origin, outputs, fed, errors }, Restorer::default());
        if let Some(stage) = flow.stages.iter().find(|stage| !preview.stages.contains_key(&stage.id)) {
            return Err(format!("The preview did not get as far as “{}”. Run it again.", stage.title()));
        }
        let mut restore = |view: &RecordView| restorer.record(view.clone()).map_err(|misfit| misfit.to_string());
        for (stage, seen) in preview.stages.iter().filter_map(|(id, seen)| Some((flow.stage(id)?, seen))) {
            for error in &seen.errors {
                let (code, message, record) = (error.code.clone(), error.message.clone(), restore(&error.record)?);
                shown.errors.push(SeenError { stage: Some(stage.id.clone()), code, message, record: Some(record) });
            }
            if shown.follows_stop(stage) {
                continue;
            }
            shown.fed.insert(stage.id.clone(), seen.fed.iter().map(&mut restore).collect::<Result<_, _>>()?);
            for (output, views) in flow.outputs_of(catalog, stage).into_iter().zip(&seen.outputs) {
                let records = views.iter().map(&mut restore).collect::<Result<_, _>>()?;
                shown.outputs.insert(Port::new(&stage.id, output), records);
            }
        }
        if shown.origin_outputs().all(|(_, records)| records.is_empty()) && shown.errors.is_empty() {
            return Err("The preview has no records, so there is nothing to test.".to_owned());
        }
        Ok(shown)
    }

    pub fn origin_outputs(&self) -> impl Iterator<Item = (&Port, &Vec<Record>)> {
        self.outputs.iter().filter(|(port, _)| port.stage == self.origin)
    }

    pub fn errors_of(&self, stage: &str) -> impl Iterator<Item = &SeenError> {
        self.errors.iter().filter(move |error| error.stage.as_deref() == Some(stage))
    }

    pub fn entering(&self, stage: &Stage) -> impl Iterator<Item = &Record> {
        let linked = stage.inputs.iter().filter_map(|port| self.outputs.get(port));
        linked.chain(self.fed.get(&stage.id)).flatten()
    }

    pub fn leaving(&self, stage: &Stage) -> &[Record] {
        let first = self.outputs.iter().find(|(port, _)| port.stage == stage.id && port.output != EVENT_OUTPUT);
        first.map_or(&[], |(_, records)| records)
    }

    /// The destinations and executors, and the outputs that lead nowhere.
    pub fn ends(&self) -> Vec<Port> {
        let is_sink = |stage: &&Stage| {
            matches!(rig::role_of(stage, self.catalog), Some(Role::Destination | Role::Executor))
                && !self.follows_stop(stage)
        };
        let sinks = self.flow.stages.iter().filter(is_sink).map(|stage| Port::main(&stage.id));
        let open = self.flow.open_outputs(self.catalog).into_iter().map(|output| output.port);
        sinks.chain(open.filter(|port| self.outputs.contains_key(port))).collect()
    }

    fn follows_stop(&self, stage: &Stage) -> bool {
        let reads_stop = |stage: &Stage| stage.inputs.contains(&Feed::Stop.port());
        let stages = &self.flow.stages;
        let upstream = |at| Graph::of(self.flow).upstream_of(at).into_iter().any(|at| reads_stop(&stages[at]));
        reads_stop(stage)
            || stages.iter().any(reads_stop) && stages.iter().position(|it| it.id == stage.id).is_some_and(upstream)
    }
}

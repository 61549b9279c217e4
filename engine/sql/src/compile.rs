//! Plans a pipeline's stages one after another.

use std::collections::HashMap;

use millrace_model::{Graph, Pipeline, Port, Role, Stage};

use crate::fault::Result;
use crate::plan::Relation;
use crate::planner::Planner;
use crate::stage::{Inputs, Known, Planned, Write};
use crate::stream::Stream;

pub struct Compiler<'a> {
    known: &'a [Known],
    streams: HashMap<Port, Stream>,
}

pub enum Compiled {
    Outputs(Vec<Stream>),
    Write(Box<Write>),
}

impl<'a> Compiler<'a> {
    pub fn new(known: &'a [Known]) -> Self {
        Self { known, streams: HashMap::new() }
    }

    /// The origins, and then the other stages, each after those that feed it.
    pub fn order<'p>(&self, pipeline: &'p Pipeline) -> (Vec<&'p Stage>, Vec<&'p Stage>) {
        let stages = Graph::of(pipeline).order().into_iter().map(|at| &pipeline.stages[at]);
        stages.partition(|stage| self.type_of(stage).is_some_and(|known| known.entry.about.role == Role::Origin))
    }

    pub fn type_of(&self, stage: &Stage) -> Option<&'a Known> {
        self.known.iter().find(|known| known.entry.about.stage_type == stage.stage_type)
    }

    /// None if one of its inputs could not be planned, or if it has none.
    pub fn compile(&mut self, stage: &Stage, planner: &mut Planner) -> Option<Result<Compiled>> {
        let known = self.type_of(stage)?;
        let inputs: Vec<_> = stage.inputs.iter().map(|port| self.streams.get(port).cloned()).collect::<Option<_>>()?;
        if inputs.is_empty() && known.entry.about.role != Role::Origin {
            return None;
        }
        planner.stage.clone_from(&stage.id);
        let compiled =
            plan(stage, known, inputs, planner).map_err(|fault| fault.or_at(known.blamed).in_stage(&stage.id));
        if let Ok(Compiled::Outputs(streams)) = &compiled {
            let names = known.entry.definition.output_names(&stage.settings);
            self.streams.extend(names.into_iter().map(|name| Port::new(&stage.id, name)).zip(streams.iter().cloned()));
        }
        Some(compiled)
    }
}

fn plan(stage: &Stage, known: &Known, mut inputs: Vec<Stream>, planner: &mut Planner) -> Result<Compiled> {
    if matches!(known.inputs, Inputs::Merged) && inputs.len() > 1 {
        let merged = planner.describe(Relation::combine(Stream::aligned(&inputs), "UNION ALL"));
        inputs = vec![merged.map_err(|fault| fault.or_at("inputs"))?];
    }
    match (known.read)(&stage.settings, planner.context)?(&inputs, planner)? {
        Planned::Write(write) => Ok(Compiled::Write(write)),
        Planned::Outputs(relations) => {
            relations.iter().for_each(|relation| relation.label(&stage.id));
            relations.into_iter().map(|it| planner.describe(it)).collect::<Result<_>>().map(Compiled::Outputs)
        }
    }
}

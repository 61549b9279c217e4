//! The two types of set-based engine.

use millrace_model::connection::ConnectionValues;
use millrace_model::{EngineType, Field, Issue, Parameters, Pipeline, PipelineKind, Stage};
use millrace_stage::streamsets::Translation;
use millrace_stage::{ConnectionEntry, Context, Depth, Form, Inspection, Json, Round, RoundError, SetEngine};
use millrace_stages_database::Database;
use millrace_stages_snowflake::Snowflake;

use crate::backend::spark::SparkConnect;
use crate::compile::Compiler;
use crate::fault::Result;
use crate::planner::Planner;
use crate::settings::{self, Setup, SparkSettings, WarehouseSettings};
use crate::stage::Known;
use crate::{inspect, round, stages};

pub struct SqlEngine {
    engine_type: EngineType,
    known: Vec<Known>,
}

impl SqlEngine {
    pub fn new(engine_type: EngineType) -> Self {
        Self { engine_type, known: stages::of(engine_type) }
    }

    fn is_spark(&self) -> bool {
        self.engine_type == EngineType::Transformer
    }

    fn setup(&self, pipeline: &Pipeline, context: &Context) -> Result<Setup> {
        match self.is_spark() {
            true => SparkSettings::from_settings(&pipeline.settings, context)?.setup(),
            false => WarehouseSettings::from_settings(&pipeline.settings, context)?.setup(context),
        }
    }

    /// Whatever becomes of `work`, no statement is left running and no temporary object behind.
    fn with_planner<T>(
        &self,
        pipeline: &Pipeline,
        context: &Context,
        depth: Option<Depth>,
        work: impl FnOnce(Compiler, &mut Planner, &Setup) -> Result<T>,
    ) -> Result<T> {
        let setup = self.setup(pipeline, context)?;
        let mut backend = setup.open(context, depth.is_some())?;
        let mut planner = Planner::new(backend.as_mut(), context, &setup.inline, depth);
        let done = work(Compiler::new(&self.known), &mut planner, &setup).map_err(|fault| planner.guarded(fault));
        backend.close();
        done
    }
}

impl SetEngine for SqlEngine {
    fn engine_type(&self) -> EngineType {
        self.engine_type
    }

    fn pipeline_settings(&self) -> Vec<Field> {
        if self.is_spark() { SparkSettings::fields() } else { WarehouseSettings::fields() }
    }

    fn connections(&self) -> Vec<ConnectionEntry> {
        match self.is_spark() {
            true => vec![ConnectionEntry::of::<SparkConnect>()],
            false => vec![ConnectionEntry::of::<Snowflake>(), ConnectionEntry::of::<Database>()],
        }
    }

    fn reader(&self, connection: &ConnectionValues, item: &[String]) -> Pipeline {
        let (settings, stages) = (settings::of_connection(connection), vec![stages::table_reader(item)]);
        Pipeline { engine: self.engine_type, settings, stages, ..Pipeline::new("") }
    }

    fn translate(&self, from: &mut Translation, parameters: &mut Parameters) {
        settings::translate(self.is_spark(), from, parameters);
    }

    fn check(&self, pipeline: &Pipeline, context: &Context) -> Vec<Issue> {
        let compiler = Compiler::new(&self.known);
        let of_stage =
            |stage: &Stage| Some((compiler.type_of(stage)?.read)(&stage.settings, context).err()?.in_stage(&stage.id));
        let may_lack_settings = pipeline.kind == PipelineKind::Fragment && pipeline.settings.is_empty();
        let own = self.setup(pipeline, context).err().filter(|_| !may_lack_settings);
        own.into_iter().chain(pipeline.stages.iter().filter_map(of_stage)).map(|fault| fault.into_issue(true)).collect()
    }

    fn inspect(&self, pipeline: &Pipeline, context: &Context, depth: Depth) -> Inspection {
        let inspected = self.with_planner(pipeline, context, Some(depth), |compiler, planner, _| {
            Ok(inspect::inspect(pipeline, compiler, planner, depth))
        });
        inspected.unwrap_or_else(|fault| {
            let mut inspection = Inspection::default();
            inspection.description.issues.push(fault.into_issue(false));
            inspection
        })
    }

    fn round(&self, pipeline: &Pipeline, context: &Context, offsets: &Json) -> std::result::Result<Round, RoundError> {
        Ok(self.with_planner(pipeline, context, None, |compiler, planner, setup| {
            planner.offsets = offsets.as_object().cloned().unwrap_or_default();
            round::run(pipeline, compiler, planner, &setup.execution)
        })?)
    }
}

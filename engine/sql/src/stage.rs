//! What a set-based stage is.

use millrace_model::EngineType;
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Entry, Form, Role, Settings};

use crate::backend::spark::Save;
use crate::fault::Result;
use crate::plan::Relation;
use crate::planner::Planner;
use crate::stream::Stream;

/// Implemented on a stage's settings struct, whose doc comment is the stage's summary and help.
pub trait SqlStage: Form + 'static {
    const ABOUT: About;
    const INPUTS: Inputs = Inputs::Merged;
    /// The setting to blame when the back end refuses the stage's SQL.
    const BLAMED: &'static str = "";

    /// Fills in our settings from those of one of the stages in [`About::streamsets`].
    fn translate(_from: &mut Translation) {}

    /// What it reads and writes outside the pipeline, as [`millrace_stage::StageType::ends`] tells it.
    fn ends(_given: &Given) -> Vec<End> {
        Vec::new()
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned>;
}

#[derive(Clone, Copy)]
pub enum Inputs {
    /// Several links arrive as one input, which is their union.
    Merged,
    Apart,
    Named(&'static [&'static str]),
}

pub enum Planned {
    Outputs(Vec<Relation>),
    Write(Box<Write>),
}

impl From<Relation> for Planned {
    fn from(relation: Relation) -> Self {
        Self::Outputs(vec![relation])
    }
}

impl From<Write> for Planned {
    fn from(write: Write) -> Self {
        Self::Write(Box::new(write))
    }
}

pub struct Write {
    pub rows: Relation,
    /// The name of the table that it changes, without its schema.
    pub table: Option<String>,
    /// What the target needs first, and which cannot be part of a transaction.
    pub preparations: Vec<String>,
    pub action: Action,
    pub count: Count,
    pub priority: i32,
}

/// What tells how many rows were written.
pub enum Count {
    /// The statement, or the rows that were kept for it.
    Rows,
    /// These, of which the rows that are kept are only the outcome.
    Changes(Relation),
    /// This query afterwards, where the statement does not tell.
    Query(String),
}

pub type Statements = Box<dyn Fn(&Relation) -> Vec<String>>;

pub enum Action {
    /// Those that write the rows, all or none. The last tells how many.
    Statements(Statements),
    Save(Save),
    /// A statement that reads no rows.
    Define(String),
    Discard,
}

impl Write {
    pub fn new(rows: Relation, action: Action) -> Self {
        Self { rows, table: None, preparations: Vec::new(), action, count: Count::Rows, priority: 0 }
    }

    /// For people to read.
    pub fn statements(&self, rows: &Relation) -> Vec<String> {
        let own = match &self.action {
            Action::Statements(statements) => statements(rows),
            Action::Save(save) => vec![format!("-- {save}\n{}", rows.sorted_sql())],
            Action::Define(statement) => vec![statement.clone()],
            Action::Discard => vec![rows.count_sql()],
        };
        [self.preparations.clone(), own].concat()
    }
}

/// A stage with its settings read.
pub type Plan = Box<dyn FnOnce(&[Stream], &mut Planner) -> Result<Planned>>;

/// One stage type, with its Rust type erased.
pub struct Known {
    pub entry: Entry,
    pub inputs: Inputs,
    pub blamed: &'static str,
    pub read: fn(&Settings, &Context) -> Result<Plan>,
}

impl Known {
    pub fn of<S: SqlStage>(engine_type: EngineType) -> Self {
        let library = if engine_type == EngineType::Transformer { "spark" } else { "warehouse" };
        let mut entry = Entry::declared::<S>(About { library, ..S::ABOUT }, S::translate);
        entry.ends = S::ends;
        if let Inputs::Named(names) = S::INPUTS {
            entry.definition.inputs = names.iter().map(ToString::to_string).collect();
        }
        let read = |settings: &Settings, context: &Context| -> Result<Plan> {
            let stage = S::from_settings(settings, context)?;
            Ok(Box::new(move |inputs, planner| stage.plan(inputs, planner)))
        };
        Self { entry, inputs: S::INPUTS, blamed: S::BLAMED, read }
    }
}

/// Its library is that of the engine which offers it.
pub const fn about(
    stage_type: &'static str,
    label: &'static str,
    role: Role,
    icon: icondata_core::Icon,
    streamsets: &'static [&'static str],
) -> About {
    About { stage_type, label, role, library: "", icon, streamsets }
}

//! The settings of a set-based pipeline as a whole: where it runs, and how.

mod functions;
mod java;
mod streamsets;

use std::time::Duration;

use millrace_model::EngineType;
use millrace_model::connection::ConnectionValues;
use millrace_stage::ends::{self, Given, Namespace};
use millrace_stage::form::{FormBuilder, FormReader};
use millrace_stage::{Choice, Connected, ConnectionType, Context, Form, Retrying, SettingError, Settings};
use millrace_stages_database::{self as database, Database};
use millrace_stages_snowflake::{Snowflake, client};

use self::functions::Function;
pub use self::streamsets::translate;
use crate::backend::spark::{Address, Spark, SparkConnect};
use crate::backend::{Backend, postgres, snowflake};
use crate::dialect::Dialect;
use crate::fault::{Fault, Result};
use crate::text::Inline;

const POSTGRES: &str = "postgres_";

#[derive(Form)]
pub struct SparkSettings {
    #[setting(flatten, tab = "Spark")]
    spark: Connected<SparkConnect>,
    /// Those that a session can set, such as `spark.sql.shuffle.partitions`.
    #[setting(advanced)]
    properties: Vec<Property>,
    #[setting(flatten)]
    execution: Execution,
}

#[derive(Form)]
struct Property {
    /// As Spark's documentation has it.
    #[setting(required, example = "spark.sql.shuffle.partitions")]
    name: String,
    /// What it is set to.
    #[setting(example = "16")]
    value: String,
}

#[derive(Form)]
pub struct WarehouseSettings {
    /// Where the pipeline's tables are, and where its SQL runs.
    #[setting(tab = "Warehouse", default = "snowflake")]
    back_end: Warehouse,
    #[setting(flatten, when(back_end = "snowflake"))]
    snowflake: Connected<Snowflake>,
    /// The virtual warehouse that computes. Blank is the user's default.
    #[setting(when(back_end = "snowflake"), example = "TRANSFORMING")]
    warehouse: String,
    /// That of the tables which name none, and of temporary ones.
    #[setting(when(back_end = "snowflake"), example = "ANALYTICS")]
    database: String,
    #[setting(flatten, prefixed = POSTGRES, when(back_end = "postgresql"))]
    postgres: OfPostgres,
    /// That of the tables which name none. Blank is the user's default.
    #[setting(example = "PUBLIC")]
    schema: String,
    #[setting(flatten)]
    execution: Execution,
}

#[derive(Clone, Copy, Choice)]
enum Warehouse {
    Snowflake,
    #[choice(value = "postgresql", label = "PostgreSQL")]
    Postgres,
}

/// Many of its settings are named as Snowflake's are, so they have a prefix.
struct OfPostgres(Database);

impl Form for OfPostgres {
    const HELP: &'static str = Database::HELP;

    fn declare(form: &mut FormBuilder) {
        Connected::<Database>::declare(form);
    }

    fn read(reader: &FormReader<'_>) -> std::result::Result<Self, SettingError> {
        reader.prefixed(POSTGRES).map(|Connected(database)| Self(database))
    }
}

#[derive(Form)]
pub struct Execution {
    /// Streaming runs the pipeline again and again, on what its incremental origins find that is new.
    #[setting(tab = "Execution", default = "batch")]
    mode: Mode,
    /// From the start of one batch to that of the next.
    #[setting(label = "Trigger interval (ms)", when(mode = "streaming"), default = 2000, min = 100)]
    trigger_millis: u64,
    /// It takes a query for each origin, which for CSV and JSON reads the files once more.
    #[setting(default = true)]
    pub count_input_rows: bool,
    /// That of the session, such as Europe/Berlin.
    #[setting(default = "UTC", required)]
    time_zone: String,
    #[setting(flatten)]
    _retrying: Retrying,
    /// Functions of your own, which any SQL of the pipeline can call.
    #[setting(tab = "Functions")]
    functions: Vec<Function>,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Mode {
    Batch,
    Streaming,
}

impl Execution {
    pub fn interval(&self) -> Option<Duration> {
        (self.mode == Mode::Streaming).then(|| Duration::from_millis(self.trigger_millis))
    }
}

/// The settings, checked as far as that can be done without the back end.
pub struct Setup {
    target: Target,
    pub execution: Execution,
    pub inline: Vec<Inline>,
    /// The statements that define the other functions for a session.
    definitions: Vec<String>,
}

enum Target {
    Spark(Box<Address>, Vec<(String, String)>),
    Snowflake(Box<client::Login>),
    Postgres(Box<database::Login>),
}

impl SparkSettings {
    pub fn setup(self) -> Result<Setup> {
        let zone = ("spark.sql.session.timeZone".to_owned(), self.execution.time_zone.clone());
        let properties = [zone].into_iter().chain(self.properties.into_iter().map(|it| (it.name, it.value)));
        Setup::new(
            Target::Spark(Box::new(self.spark.0.address()?), properties.collect()),
            Dialect::Spark,
            self.execution,
        )
    }
}

impl WarehouseSettings {
    pub fn setup(self, context: &Context) -> Result<Setup> {
        let Self { warehouse, database, schema, execution, .. } = self;
        if let Warehouse::Snowflake = self.back_end {
            let mut login = client::Login { warehouse, database, schema, ..self.snowflake.0.login()? };
            login.parameters.insert(0, ("TIMEZONE".to_owned(), execution.time_zone.clone()));
            return Setup::new(Target::Snowflake(Box::new(login)), Dialect::Snowflake, execution);
        }
        let login = self.postgres.0.login(context);
        let mut login = login.map_err(|error| SettingError { field: format!("{POSTGRES}{}", error.field), ..error })?;
        if login.dialect != database::Dialect::Postgres {
            return Err(Fault::at("postgres_url", "This must be a PostgreSQL database."));
        }
        let schema = (!schema.is_empty()).then(|| Dialect::Postgres.name(&Dialect::Postgres.stored_name(&schema)));
        login.search_path = schema.or(login.search_path);
        Setup::new(Target::Postgres(Box::new(login)), Dialect::Postgres, execution)
    }
}

impl Setup {
    fn new(target: Target, dialect: Dialect, execution: Execution) -> Result<Self> {
        if execution.time_zone == "system" {
            return Err(Fault::at("time_zone", "The SQL runs on another host. Name the zone, as in Europe/Berlin."));
        }
        let (inline, definitions) = functions::sorted(&execution.functions, dialect)?;
        Ok(Self { target, execution, inline, definitions })
    }

    pub fn open(&self, context: &Context, is_read_only: bool) -> Result<Box<dyn Backend>> {
        let zone = &self.execution.time_zone;
        let mut backend: Box<dyn Backend> = match &self.target {
            Target::Spark(address, properties) => Box::new(Spark::open(address, properties.clone(), context)?),
            Target::Snowflake(login) => Box::new(snowflake::Snowflake::open(login, context)?),
            Target::Postgres(login) => Box::new(postgres::Postgres::open(login, zone, context, is_read_only)?),
        };
        for definition in &self.definitions {
            backend.execute(definition).map_err(|fault| fault.of_analysis().or_at("functions"))?;
        }
        Ok(backend)
    }
}

/// Those of a pipeline that runs on this connection.
pub fn of_connection(ConnectionValues { connection_type, settings }: &ConnectionValues) -> Settings {
    if connection_type != Database::TYPE {
        return settings.clone();
    }
    let prefixed = settings.iter().map(|(name, value)| (format!("{POSTGRES}{name}"), value.clone()));
    prefixed.chain([("back_end".to_owned(), "postgresql".into())]).collect()
}

/// Where the pipeline of the stage that has these settings finds its tables.
pub fn namespace(given: &Given) -> Namespace {
    let pipeline = given.pipeline();
    if given.engine_type() == EngineType::Transformer {
        let server = ends::Address::of(&pipeline.text("url"), (15002, 15002)).server;
        return Namespace {
            product: "Spark",
            server,
            defaults: ["spark_catalog", "default"].map(str::to_owned).into(),
            addressed: 1,
        };
    }
    if pipeline.text("back_end") == "snowflake" {
        return Snowflake::namespace(&pipeline);
    }
    let (mut namespace, schema) = (Database::namespace(&pipeline.prefixed(POSTGRES)), pipeline.text("schema"));
    if let [_, default] = namespace.defaults.as_mut_slice()
        && !schema.is_empty()
    {
        *default = schema;
    }
    namespace
}

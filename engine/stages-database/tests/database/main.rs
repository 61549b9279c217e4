//! The stages against a real PostgreSQL, so run these under `scripts/services`.

mod connection;
mod producer;
mod query;

use std::sync::{Arc, LazyLock};

use millrace_model::{Pipeline, Settings};
use millrace_record::Record;
use millrace_record::format::{Charset, JsonLayout, ReadLayout, ReadOptions, Reader};
use millrace_stage::{
    BatchLimit, Context, Destination, Json, Logic, Origin, Output, Registry, SettingError, Supply, json,
};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(millrace_stages_database::stages()));

/// A schema of a test's own, which its URL puts on the search path.
struct Schema {
    name: String,
    context: Context,
}

fn server() -> String {
    std::env::var("MILLRACE_TEST_POSTGRES").expect("these tests need PostgreSQL; run them under scripts/services")
}

impl Schema {
    fn with(statements: &str) -> Self {
        let schema = Self {
            name: format!("s{}", uuid::Uuid::new_v4().simple()),
            context: Context { wants_events: true, ..Context::default() },
        };
        schema.run(&format!("CREATE SCHEMA {}; {statements}", schema.name));
        schema
    }

    fn url(&self) -> String {
        format!("{}?currentSchema={}", server(), self.name)
    }

    fn run(&self, statements: &str) {
        let sql = AssertSqlSafe(format!("SET search_path = {}; {statements}", self.name));
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            sqlx::raw_sql(sql).execute(&mut PgConnection::connect(&server()).await.unwrap()).await.unwrap();
        });
    }

    fn build(&self, stage_type: &str, settings: Json) -> Result<Logic, SettingError> {
        let mut settings: Settings = settings.as_object().unwrap().clone();
        settings.entry("url").or_insert(self.url().into());
        (REGISTRY.get(stage_type).unwrap().build)(&settings, &self.context)
    }

    fn try_origin(&self, settings: Json) -> Result<Box<dyn Origin>, SettingError> {
        let Logic::Origin(origin) = self.build("database_query", settings)? else { unreachable!() };
        origin.check().map(|()| origin)
    }

    fn origin(&self, settings: Json, offset: Option<&Json>) -> Box<dyn Origin> {
        let mut origin = self.try_origin(settings).unwrap();
        origin.restore(offset).unwrap();
        origin
    }

    fn producer(&self, settings: Json) -> Result<Box<dyn Destination>, SettingError> {
        let Logic::Destination(destination) = self.build("database_producer", settings)? else { unreachable!() };
        destination.check().map(|()| destination)
    }

    fn select(&self, query: &str) -> Vec<Json> {
        values(&drain(&mut *self.origin(json!({"query": query}), None)).lanes[0])
    }
}

fn batch(origin: &mut dyn Origin) -> (Output, Supply) {
    let mut output = Output::limited(BatchLimit { records: 1000, bytes: usize::MAX, may_defer: false });
    let supply = origin.read(&mut output).unwrap();
    (output, supply)
}

/// Reads until the origin would wait.
fn drain(origin: &mut dyn Origin) -> Output {
    let mut all = Output::new(1);
    loop {
        let (mut output, supply) = batch(origin);
        all.lanes[0].append(&mut output.lanes[0]);
        all.events.append(&mut output.events);
        all.rejected.append(&mut output.rejected);
        if supply != Supply::More {
            return all;
        }
    }
}

/// Gives the codes of the records that were refused.
fn write(destination: &mut dyn Destination, records: Vec<Record>) -> Vec<&'static str> {
    let mut output = Output::new(0);
    destination.write(records, &mut output).unwrap();
    output.rejected.iter().map(|rejected| rejected.error.code).collect()
}

fn records(json: &str) -> Vec<Record> {
    let layout = ReadLayout::Json(JsonLayout::Sequence);
    let options = ReadOptions { layout, charset: Charset::Utf8, max_record_length: 1 << 20, lenient: false };
    Reader::new(json.as_bytes(), Arc::new(options), Arc::default()).map(Result::unwrap).collect()
}

fn values(records: &[Record]) -> Vec<Json> {
    records.iter().map(|record| record.to_preview().value).collect()
}

#[test]
fn each_example_gives_the_output_that_it_shows() {
    for (entry, example) in REGISTRY.entries().iter().flat_map(|entry| entry.examples.iter().map(move |it| (entry, it)))
    {
        let schema = Schema::with("CREATE TABLE orders (id int PRIMARY KEY, item text)");
        let yaml = format!("format: 1\nname: x\nsettings:{}", example.settings.replace('\n', "\n  "));
        let mut settings = Pipeline::from_text(&yaml).unwrap().settings;
        settings.retain(|name, _| name != "url" && name != "user");
        let got = if entry.about.stage_type == "database_query" {
            write(&mut *schema.producer(json!({"table": "orders"})).unwrap(), records(example.input));
            values(&drain(&mut *schema.origin(settings.into(), None)).lanes[0])
        } else {
            write(&mut *schema.producer(settings.into()).unwrap(), records(example.input));
            schema.select("SELECT * FROM orders ORDER BY id")
        };
        assert_eq!(got, values(&records(example.outputs[0])), "{}", example.title);
    }
}

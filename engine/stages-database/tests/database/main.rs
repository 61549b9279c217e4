//! The stages against a real PostgreSQL, MariaDB and SQLite, so run these under `scripts/services`.

/// Makes a module with a test for each database, from each of these functions of an empty [`Place`].
macro_rules! on_each {
    ($($test:ident),+ $(,)?) => {
        on_each!(@module postgres, Postgres, $($test),+);
        on_each!(@module mariadb, MySql, $($test),+);
        on_each!(@module sqlite, Sqlite, $($test),+);
    };
    (servers: $($test:ident),+ $(,)?) => {
        on_each!(@module on_postgres, Postgres, $($test),+);
        on_each!(@module on_mariadb, MySql, $($test),+);
    };
    (@module $module:ident, $dialect:ident, $($test:ident),+) => {
        mod $module {
            $(
                #[test]
                fn $test() {
                    super::$test(crate::Place::new(crate::Dialect::$dialect));
                }
            )+
        }
    };
}

mod connection;
mod drift;
mod exactly_once;
mod executor;
mod imports;
mod lookup;
mod place;
mod producer;
mod query;
mod tables;
mod tee;
mod trials;
mod types;

use millrace_model::{Role, Stage};
use millrace_record::Record;
use millrace_stage::{BatchLimit, Destination, Json, Origin, Output, Supply};
use millrace_stages_database::{Dialect, stages};
use millrace_trials::{Bench, definitions, pipeline, records, stage};

use self::place::{Place, REGISTRY};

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

/// Writes and commits, and gives the codes of the records that were refused.
fn write(destination: &mut dyn Destination, records: Vec<Record>) -> Vec<&'static str> {
    let mut output = Output::new(0);
    destination.write(records, &mut output).unwrap();
    destination.prepare(false).unwrap();
    codes(&output)
}

fn codes(output: &Output) -> Vec<&'static str> {
    output.rejected.iter().map(|rejected| rejected.error.code).collect()
}

fn values(records: &[Record]) -> Vec<Json> {
    records.iter().map(|record| record.to_preview().value).collect()
}

fn ids(output: &Output) -> Vec<i64> {
    values(&output.lanes[0]).iter().map(|row| row["id"].as_i64().unwrap()).collect()
}

fn event_types(output: &Output) -> Vec<String> {
    output.events.iter().map(|event| event.header.attribute("sdc.event.type").unwrap().into()).collect()
}

fn record(value: Json) -> Record {
    records(&value.to_string()).remove(0)
}

#[test]
fn the_definitions_make_forms_that_work() {
    definitions::check(stages());
}

on_each!(each_example_gives_the_output_that_it_shows);

fn each_example_gives_the_output_that_it_shows(place: Place) {
    place.run("CREATE TABLE prices (item varchar(9), price int); INSERT INTO prices VALUES ('pen', 3)");
    for (entry, example) in REGISTRY.entries().iter().flat_map(|entry| entry.examples.iter().map(move |it| (entry, it)))
    {
        place.run(&format!("DROP TABLE IF EXISTS orders; CREATE TABLE orders (id {}, item text)", place.serial_key()));
        let mut settings = definitions::lone_stage(entry.about.stage_type, example.settings).stages.remove(0).settings;
        settings.retain(|name, _| name != "url" && name != "user");
        let (bench, shown) = (Bench::new(stages()), place.stage(entry.about.stage_type, settings.into()));
        let [feed, sink]: [Stage; 2] = ["feed", "sink"].map(|end| stage(end, Json::Null));
        bench.feed.add(records(example.input));
        let stages = match entry.about.role {
            Role::Origin => {
                write(&mut *place.producer(millrace_stage::json!({"table": "orders"})), records(example.input));
                vec![shown, sink]
            }
            Role::Processor => vec![feed, shown, sink],
            Role::Destination | Role::Executor => vec![feed, shown],
        };
        bench.run(&pipeline(stages));
        let got = match entry.about.role {
            Role::Origin | Role::Processor => bench.sink.values(),
            Role::Destination | Role::Executor => place.select("SELECT * FROM orders ORDER BY id"),
        };
        assert_eq!(got, values(&records(example.outputs[0])), "{}", example.title);
    }
}

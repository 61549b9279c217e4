//! The InfluxDB destination, against InfluxDB 1.

mod points;
mod version_2;

use millrace_model::{Pipeline, Stage};
use millrace_record::Record;
use millrace_stage::{Entry, Json, json};
use millrace_trials::{DestinationRig, Link, destination_trials, records, stage};

use crate::{
    PASSWORD, bench, blamed, block_on, codes, contents, example, into, port, ran, stages, test_connection, unique,
    web_client, with,
};

fn url() -> String {
    format!("http://127.0.0.1:{}", port("influxdb"))
}

fn login() -> Json {
    json!({"url": url(), "user": "admin", "password": PASSWORD})
}

/// Each row as a map, without its nulls. `epoch` is the unit of times, or blank for text.
fn query(database: &str, statement: &str, epoch: &str) -> Vec<Json> {
    let request = web_client().post(format!("{}/query", url())).basic_auth("admin", Some(PASSWORD));
    let request = request.form(&[("db", database), ("q", statement), ("epoch", epoch)]);
    let answer: Json = block_on(async { request.send().await?.json().await }).unwrap();
    assert!(answer.get("error").or(answer["results"][0].get("error")).is_none(), "{answer}");
    let mut rows = Vec::new();
    for series in answer["results"][0]["series"].as_array().into_iter().flatten() {
        let names = series["columns"].as_array().unwrap().iter().map(|name| name.as_str().unwrap().to_owned());
        for row in series["values"].as_array().into_iter().flatten() {
            let cells = names.clone().zip(row.as_array().unwrap().clone());
            rows.push(cells.filter(|(_, cell)| !cell.is_null()).collect());
        }
    }
    rows
}

/// One of a test's own.
struct Database(String);

impl Database {
    fn new() -> Self {
        let name = unique();
        query("", &format!("CREATE DATABASE {name}"), "");
        Self(name)
    }

    fn stage(&self, more: Json) -> Stage {
        let usual = json!({"database": self.0, "measurement": "m", "values": ["/v"]});
        stage("influxdb", with(with(login(), usual), more))
    }

    fn pipeline(&self, more: Json) -> Pipeline {
        into(self.stage(more))
    }

    fn rows(&self, statement: &str) -> Vec<Json> {
        query(&self.0, statement, "ns")
    }
}

struct Rig {
    database: Database,
    link: Link,
}

impl DestinationRig for Rig {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn destination(&self) -> Stage {
        let url = format!("http://127.0.0.1:{}", self.link.port());
        self.database.stage(json!({"url": url, "values": ["/id", "/text"], "time": "/id"}))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn bad_record(&self) -> Record {
        records(r#"{"id": 99, "text": 1.5}"#).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        self.database.rows("SELECT id FROM m").iter().map(|row| row["id"].as_i64().unwrap()).collect()
    }
}

destination_trials!(trials, Rig { database: Database::new(), link: Link::to(port("influxdb")) });

#[test]
fn the_example_writes_a_point() {
    let database = Database::new();
    let shown = example("influxdb", with(login(), json!({"database": database.0})));
    ran(&into(shown.stage), shown.input);
    assert_eq!(query(&database.0, "SELECT * FROM climate", ""), shown.output);
}

#[test]
fn a_database_is_created_by_a_run_and_not_by_validation_or_a_preview() {
    let (bench, database) = (bench(), Database(format!("{} \"; DROP USER admin", unique())));
    let pipeline = database.pipeline(json!({"create_database": true}));
    bench.feed.add_json([json!({"v": 1})]);
    assert!(bench.validate_explicitly(&pipeline).is_valid());
    bench.preview(&pipeline);
    assert!(!contents("influxdb", &login()).contains(&database.0));
    bench.run(&pipeline);
    assert!(contents("influxdb", &login()).contains(&database.0));
    assert_eq!(database.rows("SELECT v FROM m").len(), 1);
}

#[test]
fn a_point_older_than_its_retention_policy_is_an_error_record() {
    let database = Database::new();
    database.rows(&format!("CREATE RETENTION POLICY day ON {} DURATION 1d REPLICATION 1", database.0));
    let input = [json!({"v": 1, "at": 0}), json!({"v": 2, "at": jiff::Timestamp::now().as_millisecond()})];
    let bench = ran(&database.pipeline(json!({"retention_policy": "day", "time": "/at"})), input);
    assert_eq!(codes(&bench), ["refused_point"]);
    assert_eq!(database.rows("SELECT sum(v) FROM day.m")[0]["sum"], 2);
}

#[test]
fn validation_blames_the_setting_at_fault() {
    assert!(test_connection("influxdb", &login()).unwrap().starts_with("InfluxDB 1."));
    assert_eq!(test_connection("influxdb", &json!({"url": url()})).unwrap_err().field, "password");
    let (bench, database, reader) = (bench(), Database::new(), unique());
    query("", &format!("CREATE USER {reader} WITH PASSWORD '{PASSWORD}'"), "");
    for (change, fault) in [
        (json!({"password": "wrong"}), "password influxdb_failed"),
        (json!({"user": reader}), "user influxdb_failed"),
        (json!({"database": "absent"}), "database INFLUX_01"),
        (json!({"retention_policy": "absent"}), "retention_policy influxdb_failed"),
        (json!({"url": format!("{}/elsewhere", url())}), "url influxdb_failed"),
        (json!({"url": "127.0.0.1:8086"}), "url bad_value"),
        (json!({"api": "v2"}), "url influxdb_failed"),
        (json!({"api": "v2", "create_database": true}), "create_database bad_value"),
    ] {
        assert_eq!(blamed(&bench, &database.pipeline(change)), fault);
    }
}

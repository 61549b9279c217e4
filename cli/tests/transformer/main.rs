//! Set-based pipelines through the binary, on each back end.

mod cases;
mod exports;
mod files;
mod guards;
mod tables;
mod transport;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use millrace_trials::service;
use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Backend {
    Sail,
    Spark,
    Snowflake,
    Postgres,
    /// A real Snowflake account.
    Account,
}

/// Makes a test of each function for each back end.
macro_rules! on_each {
    ([$($module:ident: $backend:ident),*] $tests:tt) => { $(crate::on_each!($module: $backend $tests);)* };
    ($module:ident: $backend:ident {$($test:ident),* $(,)?}) => {
        mod $module {
            $(#[test] fn $test() { super::$test(&crate::Site::on(crate::Backend::$backend)) })*
        }
    };
}
use on_each;

/// A folder and a schema of a test's own.
struct Site {
    backend: Backend,
    dir: TempDir,
    schema: String,
    settings: Value,
}

struct Answer {
    code: i32,
    json: Value,
    err: String,
}

impl Site {
    fn on(backend: Backend) -> Self {
        let schema = format!("s{}", uuid::Uuid::new_v4().simple());
        let settings = match backend {
            Backend::Sail => json!({"url": service("sail")}),
            Backend::Spark => json!({"url": service("spark"), "token": "millrace-tests"}),
            Backend::Snowflake => {
                json!({"account": service("snowflake"), "user": "tester", "password": "s3cret", "database": schema, "schema": "public"})
            }
            Backend::Postgres => {
                json!({"back_end": "postgresql", "postgres_url": service("postgres"), "schema": schema})
            }
            Backend::Account => {
                let file =
                    std::env::var("MILLRACE_TEST_ACCOUNT").expect("it names a JSON file of a pipeline's settings");
                serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
            }
        };
        let site = Self { backend, dir: TempDir::new().unwrap(), schema, settings };
        if backend == Backend::Postgres {
            site.psql(&format!("CREATE SCHEMA {}", site.schema));
        }
        if backend == Backend::Snowflake {
            // The emulator creates what a login names, and cannot create two at once.
            static CREATING: Mutex<()> = Mutex::new(());
            let _turn = CREATING.lock().unwrap();
            site.query("SELECT 1 AS one");
        }
        site
    }

    fn is_spark(&self) -> bool {
        matches!(self.backend, Backend::Sail | Backend::Spark)
    }

    /// Spark's tests share a schema, so the name is the test's own.
    fn table(&self, name: &str) -> String {
        format!("{name}_{}", &self.schema[..9])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn write(&self, name: &str, content: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn psql(&self, sql: &str) -> String {
        let mut psql = Command::new("psql");
        psql.env("PGOPTIONS", format!("-c search_path={}", self.schema));
        let output = psql.args(["-qXAt", &service("postgres"), "-c", sql]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// `body` is YAML with the stages, and perhaps parameters.
    fn command(&self, verb: &str, body: &str, more_settings: Value) -> Command {
        let mut settings = self.settings.clone();
        settings.as_object_mut().unwrap().extend(more_settings.as_object().cloned().unwrap_or_default());
        let engine = if self.is_spark() { "transformer" } else { "snowflake" };
        self.write("pipeline.yaml", &format!("format: 1\nname: Test\nengine: {engine}\nsettings: {settings}\n{body}"));
        let mut command = self.millrace();
        command.args([verb, "pipeline.yaml", "--json"]);
        command
    }

    fn millrace(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_millrace"));
        command.current_dir(self.dir.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn try_run(&self, body: &str) -> Answer {
        answer(self.command("run", body, Value::Null).args(["--state-dir", "state", "--until-idle"]))
    }

    /// Gives the rows read and written.
    #[track_caller]
    fn run(&self, body: &str) -> (u64, u64) {
        self.try_run(body).counts()
    }

    #[track_caller]
    fn preview(&self, body: &str) -> Value {
        let Answer { code, json, err } = answer(&mut self.command("preview", body, Value::Null));
        assert_eq!(code, 0, "{:?}: {err}", self.backend);
        json
    }

    /// Sorted.
    #[track_caller]
    fn query(&self, sql: &str) -> Vec<String> {
        let preview =
            self.preview(&format!("stages: [{{id: it, type: query_origin, settings: {}}}]", json!({"query": sql})));
        sorted(lines(&preview["stages"]["it"]["outputs"][0]))
    }

    #[track_caller]
    fn rows(&self, table: &str) -> Vec<String> {
        self.query(&format!("SELECT * FROM {table}"))
    }

    #[track_caller]
    fn load(&self, table: &str, mode: &str, csv: &str) -> (u64, u64) {
        self.run(&loading(csv, json!({"table": table, "mode": mode})))
    }
}

impl Answer {
    #[track_caller]
    fn counts(&self) -> (u64, u64) {
        assert_eq!(self.code, 0, "{}", self.err);
        (self.json["records"]["input"].as_u64().unwrap(), self.json["records"]["output"].as_u64().unwrap())
    }
}

fn answer(command: &mut Command) -> Answer {
    let output = command.output().unwrap();
    let (json, err) =
        (serde_json::from_slice(&output.stdout).unwrap_or_default(), String::from_utf8(output.stderr).unwrap());
    Answer { code: output.status.code().unwrap(), json, err }
}

/// A Raw Data stage, as an item of a list. `/` ends a line.
fn raw(id: &str, csv: &str) -> String {
    format!("\n- {}", json!({"id": id, "type": "raw_data", "settings": {"data": csv.replace(" / ", "\n")}}))
}

fn loading(csv: &str, destination: Value) -> String {
    format!(
        "stages:{}\n- {{id: write, type: table_destination, inputs: [read], settings: {destination}}}",
        raw("read", csv)
    )
}

/// Each record's values with commas between: nothing for a null, numbers to six places, and times in UTC.
fn lines(records: &Value) -> Vec<String> {
    let line = |record: &Value| {
        let fields = record["value"].as_object().unwrap().values();
        let types = record["types"].as_object().unwrap().values().skip(1).map(|it| it.as_str().unwrap());
        let time = |value: &Value| jiff::Timestamp::from_millisecond(value.as_i64().unwrap()).unwrap();
        let cell = |(value, field_type): (&Value, &str)| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            match field_type {
                _ if value.is_null() => String::new(),
                "DOUBLE" | "DECIMAL" => ((text.parse::<f64>().unwrap() * 1e6).round() / 1e6).to_string(),
                "DATE" => time(value).strftime("%F").to_string(),
                "DATETIME" => time(value).strftime("%F %R").to_string(),
                _ => text,
            }
        };
        fields.zip(types).map(cell).collect::<Vec<_>>().join(",")
    };
    records.as_array().unwrap().iter().map(line).collect()
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

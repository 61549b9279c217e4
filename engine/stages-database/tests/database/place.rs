//! Where a test has its tables.

use std::sync::LazyLock;

use millrace_connect::Waiter;
use millrace_model::{Settings, Stage};
use millrace_record::Record;
use millrace_stage::{Context, Destination, Form, Json, Logic, Origin, Output, Registry, SettingError, json};
use millrace_stages_database::{Access, Database, Dialect, Session, stages};
use millrace_trials::{Link, service, stage};
use tempfile::TempDir;
use url::Url;

use crate::{drain, values};

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(stages()));

/// A schema, a database or a file of a test's own, where its URL looks for tables.
pub struct Place {
    pub dialect: Dialect,
    pub name: String,
    pub url: String,
    pub context: Context,
    pub folder: TempDir,
}

pub fn settings(json: Json) -> Settings {
    json.as_object().unwrap().clone()
}

/// Never through a link, and whatever becomes of the test's own context.
fn session(url: &str) -> Session {
    let context = Context::default();
    let login = Database::from_settings(&settings(json!({"url": url})), &context).unwrap().login(&context).unwrap();
    Session::open(&login, Access::Create, Waiter::until_stop(&context)).unwrap()
}

impl Place {
    pub fn new(dialect: Dialect) -> Self {
        let (name, folder) =
            (format!("s{}", &uuid::Uuid::new_v4().simple().to_string()[..20]), TempDir::new().unwrap());
        let (first, url, statement) = match dialect {
            Dialect::Postgres => {
                let server = service("postgres");
                (server.clone(), format!("{server}?currentSchema={name}"), format!("CREATE SCHEMA {name}"))
            }
            Dialect::MySql => {
                let server = service("mariadb");
                let url = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
                (server, url, format!("CREATE DATABASE {name} CHARACTER SET utf8mb4"))
            }
            Dialect::Sqlite => {
                let url = format!("sqlite:{}", folder.path().join("test.db").display());
                (url.clone(), url, "PRAGMA journal_mode = wal".to_owned())
            }
        };
        session(&first).execute(&statement).unwrap();
        Self { dialect, name, url, context: Context { wants_events: true, ..Context::default() }, folder }
    }

    pub fn with(dialect: Dialect, statements: &str) -> Self {
        let place = Self::new(dialect);
        place.run(statements);
        place
    }

    /// A link to the server, and the URL that leads through it.
    pub fn link(&self) -> (Link, String) {
        let mut url = Url::parse(&self.url).unwrap();
        let link = Link::to(url.port().unwrap());
        url.set_port(Some(link.port())).unwrap();
        (link, url.into())
    }

    /// The first for PostgreSQL, the second for MariaDB and the third for SQLite.
    pub fn pick<T>(&self, [postgres, mariadb, sqlite]: [T; 3]) -> T {
        match self.dialect {
            Dialect::Postgres => postgres,
            Dialect::MySql => mariadb,
            Dialect::Sqlite => sqlite,
        }
    }

    pub fn serial_key(&self) -> &'static str {
        self.pick(["serial PRIMARY KEY", "int AUTO_INCREMENT PRIMARY KEY", "integer PRIMARY KEY"])
    }

    pub fn timestamp(&self) -> &'static str {
        self.pick(["timestamptz", "datetime(6)", "datetime"])
    }

    pub fn session(&self) -> Session {
        session(&self.url)
    }

    #[track_caller]
    pub fn run(&self, statements: &str) {
        self.session().execute(statements).unwrap();
    }

    /// The first column of a query's rows.
    #[track_caller]
    pub fn numbers(&self, query: &str) -> Vec<i64> {
        self.session().texts(query).unwrap().iter().map(|row| row[0].parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn select(&self, query: &str) -> Vec<Json> {
        values(&self.read(query))
    }

    #[track_caller]
    pub fn read(&self, query: &str) -> Vec<Record> {
        let mut output = drain(&mut *self.query(json!({"query": query}), None));
        assert!(output.rejected.is_empty(), "{:?}", output.rejected);
        output.lanes.remove(0)
    }

    pub fn stage(&self, stage_type: &str, settings: Json) -> Stage {
        let mut stage = stage(stage_type, settings);
        stage.settings.entry("url").or_insert(self.url.as_str().into());
        stage
    }

    /// Built and checked.
    pub fn logic(&self, stage_type: &str, settings: Json) -> Result<Logic, SettingError> {
        let logic =
            (REGISTRY.get(stage_type).unwrap().build)(&self.stage(stage_type, settings).settings, &self.context)?;
        match &logic {
            Logic::Origin(origin) => origin.check()?,
            Logic::StatefulProcessor(processor) => processor.check()?,
            Logic::Destination(destination) => destination.check()?,
            Logic::Processor(_) => {}
        }
        Ok(logic)
    }

    /// The field that validation blames, and its code.
    #[track_caller]
    pub fn fault(&self, stage_type: &str, settings: Json) -> String {
        let Err(error) = self.logic(stage_type, settings.clone()) else { panic!("{settings} passed") };
        format!("{} {}", error.field, error.code)
    }

    #[track_caller]
    pub fn origin(&self, stage_type: &str, settings: Json, offset: Option<&Json>) -> Box<dyn Origin> {
        let Logic::Origin(mut origin) = self.logic(stage_type, settings).unwrap() else { unreachable!() };
        origin.restore(offset).unwrap();
        origin
    }

    #[track_caller]
    pub fn query(&self, settings: Json, offset: Option<&Json>) -> Box<dyn Origin> {
        self.origin("database_query", settings, offset)
    }

    #[track_caller]
    pub fn destination(&self, stage_type: &str, settings: Json) -> Box<dyn Destination> {
        let Logic::Destination(destination) = self.logic(stage_type, settings).unwrap() else { unreachable!() };
        destination
    }

    #[track_caller]
    pub fn producer(&self, settings: Json) -> Box<dyn Destination> {
        self.destination("database_producer", settings)
    }

    /// A processor, as a function of a batch.
    #[track_caller]
    pub fn processor(&self, stage_type: &str, settings: Json) -> impl FnMut(Vec<Record>) -> Output + use<> {
        let Logic::StatefulProcessor(mut processor) = self.logic(stage_type, settings).unwrap() else { unreachable!() };
        move |records| {
            let mut output = Output::new(1);
            processor.process(records, &mut output).unwrap();
            output
        }
    }
}

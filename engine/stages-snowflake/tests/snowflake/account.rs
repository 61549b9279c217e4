//! A database of a test's own in fakesnow, which the stages reach through a link and the test directly.

use std::sync::Mutex;

use millrace_connect::Waiter;
use millrace_model::Stage;
use millrace_stage::{Context, Form, Json, json};
use millrace_stages_snowflake::Snowflake;
use millrace_stages_snowflake::client::{Login, Session};
use millrace_trials::{Link, service, stage};

pub struct Account {
    pub database: String,
    pub link: Link,
    session: Mutex<Session>,
}

pub fn connection(url: &str) -> Json {
    json!({"account": "acme-test", "user": "loader", "password": "s3cret", "url": url})
}

pub fn login(settings: &Json) -> Login {
    Snowflake::from_settings(settings.as_object().unwrap(), &Context::default()).unwrap().login().unwrap()
}

pub fn merged(mut base: Json, more: Json) -> Json {
    base.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    base
}

impl Account {
    /// The emulator creates the database and the schema that a login names.
    pub fn with(statements: &[&str]) -> Self {
        static CREATING: Mutex<()> = Mutex::new(());
        let (url, database) = (service("snowflake"), format!("D{:X}", uuid::Uuid::new_v4().simple()));
        let login = Login { database: database.clone(), schema: "PUBLIC".to_owned(), ..login(&connection(&url)) };
        let session = CREATING.lock().map(|_turn| Session::open(login, Waiter::until_stop(&Context::default())));
        let link = Link::to(url.rsplit_once(':').unwrap().1.parse().unwrap());
        let account = Self { database, link, session: Mutex::new(session.unwrap().unwrap()) };
        statements.iter().for_each(|statement| drop(account.run(statement)));
        account
    }

    /// Each row's cells, with `|` between them and `-` for a null.
    #[track_caller]
    pub fn run(&self, sql: &str) -> Vec<String> {
        let rows = self.session.lock().unwrap().execute(sql).unwrap();
        let columns = rows.columns.clone();
        let line = |row: Vec<Option<String>>| {
            let cells = row.iter().zip(&columns).map(|(cell, column)| column.exact_text(cell.as_ref()?));
            cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())).collect::<Vec<_>>().join("|")
        };
        rows.map(|row| line(row.unwrap())).collect()
    }

    pub fn orders(&self) -> Vec<String> {
        self.run("SELECT * FROM orders ORDER BY 1")
    }

    pub fn settings(&self) -> Json {
        connection(&format!("http://127.0.0.1:{}", self.link.port()))
    }

    pub fn stage(&self, stage_type: &str, settings: Json) -> Stage {
        let place = json!({"database": self.database, "schema": "public"});
        stage(stage_type, merged(merged(self.settings(), place), settings))
    }

    pub fn destination(&self, settings: Json) -> Stage {
        self.stage("snowflake", merged(json!({"table": "orders"}), settings))
    }
}

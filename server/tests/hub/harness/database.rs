//! A fresh database for each test, and a way to look into it behind the hub's back.

use std::path::Path;

use sea_orm::{ConnectOptions, ConnectionTrait, DatabaseConnection, Statement};

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Sqlite,
    Postgres,
    Mariadb,
}

pub struct Database {
    pub backend: Backend,
    url: String,
}

impl Database {
    pub async fn create(backend: Backend, data_dir: &Path) -> Self {
        let variable = match backend {
            Backend::Sqlite => return Self { backend, url: format!("sqlite://{}/hub.db?mode=rw", data_dir.display()) },
            Backend::Postgres => "MILLRACE_TEST_POSTGRES",
            Backend::Mariadb => "MILLRACE_TEST_MARIADB",
        };
        let url = std::env::var(variable)
            .unwrap_or_else(|_| panic!("{variable} is not set; run the tests as `scripts/services cargo test`"));
        let name = format!("millrace_{}", uuid::Uuid::new_v4().simple());
        let mut own = url::Url::parse(&url).unwrap();
        own.set_path(&name);
        Self { backend, url }.execute(&format!("CREATE DATABASE {name}")).await;
        Self { backend, url: own.into() }
    }

    /// What the hub is told. It finds its SQLite file itself.
    pub fn configured_url(&self) -> Option<String> {
        (self.backend != Backend::Sqlite).then(|| self.url.clone())
    }

    pub async fn execute(&self, sql: &str) {
        self.connect().await.execute_unprepared(sql).await.unwrap();
    }

    /// The values in a column of text.
    pub async fn column(&self, table: &str, column: &str) -> Vec<String> {
        let connection = self.connect().await;
        let query = Statement::from_string(connection.get_database_backend(), format!("SELECT {column} FROM {table}"));
        let rows = connection.query_all_raw(query).await.unwrap();
        rows.iter().map(|row| row.try_get_by_index(0).unwrap()).collect()
    }

    /// The one value that a query gives.
    pub async fn number(&self, sql: &str) -> i64 {
        let connection = self.connect().await;
        let row = connection.query_one_raw(Statement::from_string(connection.get_database_backend(), sql)).await;
        row.unwrap().unwrap().try_get_by_index(0).unwrap()
    }

    async fn connect(&self) -> DatabaseConnection {
        let mut options = ConnectOptions::new(&self.url);
        options.max_connections(1);
        sea_orm::Database::connect(options).await.unwrap()
    }
}

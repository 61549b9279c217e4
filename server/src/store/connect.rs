//! Opening the database that a URL names.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sea_orm::sqlx::sqlite::SqliteJournalMode;
use sea_orm::{ConnectOptions, Database, DatabaseConnection, DbBackend, DbErr};
use tokio::sync::Semaphore;
use url::Url;

use super::{Store, migrations, number};
use crate::StartError;
use crate::data_dir::DataDir;

const SQLITE_FILE: &str = "hub.db";
const SQLITE_READERS: u32 = 4;
/// Writers that wait for their turn hold connections, so readers have a pool of their own.
const SERVER_READERS: u32 = 8;
/// For [`Store::write`].
const SERVER_WRITERS: u32 = 4;
/// For [`Store::write_first`]: the links' three queues, and the watch on their leases.
const SERVER_RESERVE: u32 = 4;
/// How long a statement waits for a connection, or for another process to release an SQLite file.
const PATIENCE: Duration = Duration::from_secs(10);
/// Room in a MariaDB packet for the rest of a row, beside its longest text.
const PACKET_RESERVE: usize = 256 * 1024;

enum Location {
    File(PathBuf),
    Server(Url),
}

impl Store {
    /// Connects, and brings the tables up to date.
    pub async fn open(url: Option<&str>, data_dir: &DataDir) -> Result<Self, StartError> {
        let location = match url {
            Some(url) => Location::parse(url).ok_or(StartError::BadDatabaseUrl)?,
            None => {
                data_dir.touch(SQLITE_FILE)?;
                Location::File(data_dir.path(SQLITE_FILE))
            }
        };
        let place = location.describe();
        let (readers, writers) = match location.connect().await {
            Ok(pools) => pools,
            Err(cause) => return Err(StartError::Connect { place, cause: cause.to_string() }),
        };
        migrations::apply(&writers, place).await?;
        let max_text_bytes = match readers.get_database_backend() {
            DbBackend::MySql => {
                let packet = number(&readers, "SELECT CAST(@@max_allowed_packet AS SIGNED)").await?;
                usize::try_from(packet).unwrap_or(usize::MAX).saturating_sub(PACKET_RESERVE)
            }
            _ => usize::MAX,
        };
        let slots = if readers.get_database_backend() == DbBackend::Sqlite { 1 } else { SERVER_WRITERS };
        let write_slots = Arc::new(Semaphore::new(slots as usize));
        Ok(Self { readers, writers, write_slots, max_text_bytes, announcements: Arc::default() })
    }
}

impl Location {
    fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        let server = |scheme| Url::parse(&format!("{scheme}://{rest}")).ok().map(Self::Server);
        match scheme {
            "sqlite" if !rest.is_empty() && !rest.contains(":memory:") && !rest.contains('?') => {
                Some(Self::File(rest.into()))
            }
            // An `@` further on is the end of a password whose punctuation was taken for the URL's own.
            _ if rest.find(['/', '?', '#']).is_some_and(|end| rest[end..].contains('@')) => None,
            "postgres" | "postgresql" => server("postgres"),
            "mysql" | "mariadb" => server("mysql"),
            _ => None,
        }
    }

    /// Names the database without its login or its options, either of which can hold a password.
    fn describe(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Server(url) => {
                format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath])
            }
        }
    }

    /// The pools for reading and for writing.
    async fn connect(&self) -> Result<(DatabaseConnection, DatabaseConnection), DbErr> {
        match self {
            Self::File(path) => {
                let writers = Database::connect(sqlite_options(path, 1)).await?;
                Ok((Database::connect(sqlite_options(path, SQLITE_READERS)).await?, writers))
            }
            Self::Server(url) => {
                let writers = Database::connect(pool_options(url.as_str(), SERVER_WRITERS + SERVER_RESERVE)).await?;
                Ok((Database::connect(pool_options(url.as_str(), SERVER_READERS)).await?, writers))
            }
        }
    }
}

fn pool_options(url: &str, connections: u32) -> ConnectOptions {
    let mut options = ConnectOptions::new(url);
    options.max_connections(connections).acquire_timeout(PATIENCE).sqlx_logging(false);
    options
}

fn sqlite_options(path: &Path, connections: u32) -> ConnectOptions {
    // The path is set apart from the URL, in which `%` and `?` would have a meaning.
    let (mut options, path) = (pool_options("sqlite://hub", connections), path.to_owned());
    options.map_sqlx_sqlite_opts(move |sqlite| {
        sqlite.filename(&path).create_if_missing(true).journal_mode(SqliteJournalMode::Wal).busy_timeout(PATIENCE)
    });
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_database_is_described_without_its_password() {
        let described = |url| Location::parse(url).map(|location| location.describe());
        assert_eq!(
            described("postgresql://me:pw@db.test:5432/hub?password=pw").unwrap(),
            "postgres://db.test:5432/hub"
        );
        assert_eq!(described("mariadb://me:p%2Fw@db.test/hub").unwrap(), "mysql://db.test/hub");
        assert_eq!(described("sqlite:///var/hub.db").unwrap(), "/var/hub.db");
        for url in ["postgres://me:12/pw@db.test/hub", "oracle://db.test", "hub.db", "sqlite://:memory:"] {
            assert_eq!(described(url), None, "{url}");
        }
    }
}

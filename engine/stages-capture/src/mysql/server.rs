//! A connection to the server, and what it says of its log.

use std::collections::HashMap;

use millrace_connect::pem_with_line_breaks;
use millrace_stage::{SettingError, StageError};
use millrace_stages_database::{Dialect, Login, Tls};
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, DriverError, Error, IoError, OptsBuilder, Row, SslOpts, Value};

use super::Plan;
use super::offset::{FIRST_POSITION, Offset};

const ACCESS_DENIED: u16 = 1045;
const UNKNOWN_STATEMENT: u16 = 1064;
const MOST_PACKET_BYTES: usize = 1 << 30;
/// So that values are written as the Query origin gets them, and that the server waits for a slow pipeline.
const SESSION: &str = "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '', net_write_timeout = 86400";
const VARIABLES: &str = "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'server_id', 'log_bin',
    'binlog_format', 'binlog_row_value_options', 'log_bin_compress', 'gtid_mode')";

pub type Outcome<T> = Result<T, Error>;

pub struct Server {
    pub connection: Conn,
    variables: HashMap<String, String>,
}

impl Server {
    /// A failure is blamed on the setting that is likely at fault.
    pub(super) async fn connect(plan: &Plan) -> Result<Self, SettingError> {
        let login = &plan.login;
        if login.dialect != Dialect::MySql {
            let message = "This origin reads MySQL and MariaDB. Write it as mysql://HOST:PORT.";
            return Err(SettingError::new("url", message).with_code("MYSQL_011"));
        }
        let silent = |_| Err(Error::Other(format!("it did not answer in {} s", login.patience.as_secs()).into()));
        tokio::time::timeout(login.patience, Self::log_in(login, plan.init_query.as_deref()))
            .await
            .unwrap_or_else(silent)
            .map_err(|error| {
                let field = if code(&error) == Some(ACCESS_DENIED) { "password" } else { "url" };
                SettingError::new(field, format!("The database cannot be reached: {}.", cause(&error)))
                    .with_code("MYSQL_003")
            })
    }

    async fn log_in(login: &Login, init_query: Option<&str>) -> Outcome<Self> {
        let options = OptsBuilder::default()
            .ip_or_hostname(&login.host)
            .tcp_port(login.port)
            .user(Some(&login.user))
            .pass(Some(&login.password).filter(|password| !password.is_empty()))
            // Or the driver would open whichever local socket the server names.
            .prefer_socket(false)
            .max_allowed_packet(Some(MOST_PACKET_BYTES));
        let mut connection = match Conn::new(options.clone().ssl_opts(tls(login))).await {
            Err(Error::Driver(DriverError::NoClientSslFlagFromServer)) if login.tls == Tls::Prefer => {
                Conn::new(options).await?
            }
            connected => connected?,
        };
        for statement in init_query.into_iter().chain([SESSION]) {
            connection.query_drop(statement).await?;
        }
        let mut server = Self { connection, variables: HashMap::new() };
        server.variables = server.rows(VARIABLES).await?.into_iter().map(|[name, value]| (name, value)).collect();
        Ok(server)
    }

    pub async fn close(self) {
        let _ = self.connection.disconnect().await;
    }

    /// For short answers. A null is blank.
    pub async fn rows<const N: usize>(&mut self, query: &str) -> Outcome<Vec<[String; N]>> {
        let text = |row: &Row, at| match row.as_ref(at) {
            Some(Value::Bytes(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
            _ => String::new(),
        };
        let rows: Vec<Row> = self.connection.query(query).await?;
        Ok(rows.iter().map(|row| std::array::from_fn(|at| text(row, at))).collect())
    }

    pub async fn run(&mut self, statement: &str) -> Outcome<()> {
        self.connection.query_drop(statement).await
    }

    pub fn is_mariadb(&self) -> bool {
        self.variable("version").contains("MariaDB")
    }

    pub fn has_mysql_gtids(&self) -> bool {
        self.variable("gtid_mode") == "ON"
    }

    pub fn id(&self) -> u32 {
        self.variable("server_id").parse().unwrap_or_default()
    }

    /// The setting that keeps its log from being read, and the remedy.
    pub fn misconfiguration(&self) -> Option<&'static str> {
        let needs = [
            (self.variable("log_bin") == "ON", "The server keeps no binary log. Start it with log_bin."),
            (self.variable("binlog_format") == "ROW", "The server does not log rows. Set its binlog_format to ROW."),
            (
                self.variable("log_bin_compress") != "ON",
                "The server compresses its log. Turn its log_bin_compress off.",
            ),
            (
                self.variable("binlog_row_value_options").is_empty(),
                "The server logs parts of JSON. Clear its binlog_row_value_options.",
            ),
        ];
        needs.into_iter().find_map(|(is_met, remedy)| (!is_met).then_some(remedy))
    }

    pub async fn end_of_log(&mut self) -> Outcome<Offset> {
        // MySQL 8.4 has only the newer words.
        let rows = match self.rows("SHOW MASTER STATUS").await {
            Err(error) if code(&error) == Some(UNKNOWN_STATEMENT) => self.rows("SHOW BINARY LOG STATUS").await,
            rows => rows,
        };
        let [file, position, _, _, gtids] = rows?.pop().ok_or_else(no_position)?;
        self.offset(file, &position, &gtids)
    }

    /// With its GTIDs, which MariaDB has to look up in the file.
    pub async fn complete(&mut self, mut offset: Offset) -> Outcome<Offset> {
        if self.is_mariadb() {
            let place = format!("BINLOG_GTID_POS({}, {})", Dialect::MySql.text(&offset.file), offset.position);
            let [gtids] =
                self.rows(&format!("SELECT IFNULL({place}, 'unknown')")).await?.pop().ok_or_else(no_position)?;
            offset.gtids = gtids.parse().ok();
        }
        Ok(offset)
    }

    pub async fn start_of_log(&mut self) -> Outcome<Offset> {
        let [file] = self.rows("SHOW BINARY LOGS").await?.into_iter().next().ok_or_else(no_position)?;
        let purged = if self.has_mysql_gtids() { self.rows("SELECT @@global.gtid_purged").await?.pop() } else { None };
        let [purged] = purged.unwrap_or_default();
        self.offset(file, &FIRST_POSITION.to_string(), &purged)
    }

    /// Begins a transaction that sees exactly what was committed before the offset that it returns.
    pub async fn begin_snapshot(&mut self) -> Outcome<Offset> {
        const BEGIN: &str = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";
        self.run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ").await?;
        if self.is_mariadb() {
            self.run("SET max_statement_time = 0").await?;
            self.run(BEGIN).await?;
            let status = self.rows("SHOW SESSION STATUS LIKE 'Binlog\\_snapshot\\_%'").await?;
            let [[_, file], [_, position]] = status.try_into().map_err(|_| no_position())?;
            return self.offset(file, &position, "");
        }
        // MySQL does not tell where a snapshot is in its log, so nothing may commit meanwhile. Writers queue behind the
        // wait for the lock, which is why that is short.
        self.run("SET max_execution_time = 0, lock_wait_timeout = 10").await?;
        self.run("FLUSH TABLES WITH READ LOCK").await?;
        self.run(BEGIN).await?;
        let offset = self.end_of_log().await?;
        self.run("UNLOCK TABLES").await.map(|()| offset)
    }

    fn offset(&self, file: String, position: &str, gtids: &str) -> Outcome<Offset> {
        let gtids = self.has_mysql_gtids().then(|| gtids.parse().map_err(|_| no_position())).transpose()?;
        let position = position.parse().map_err(|_| no_position())?;
        Ok(Offset { gtids, file, position, server: Some(self.id()), ..Offset::default() })
    }

    fn variable(&self, name: &str) -> &str {
        self.variables.get(name).map_or("", String::as_str)
    }
}

fn tls(login: &Login) -> Option<SslOpts> {
    let has_authority = !login.ca_certificate.trim().is_empty();
    let roots = has_authority.then(|| pem_with_line_breaks(&login.ca_certificate).into_bytes().into());
    let options =
        SslOpts::default().with_root_certs(roots.into_iter().collect()).with_disable_built_in_roots(has_authority);
    match login.tls {
        Tls::Disable => None,
        Tls::Prefer | Tls::Require => Some(SslOpts::default().with_danger_accept_invalid_certs(true)),
        // Anyone can get a certificate from a public authority, so there the name has to be checked.
        Tls::VerifyCa => Some(options.with_danger_skip_domain_validation(has_authority)),
        Tls::VerifyFull => Some(options),
    }
}

fn no_position() -> Error {
    Error::Other("it does not tell where its log stands".into())
}

pub fn code(error: &Error) -> Option<u16> {
    if let Error::Server(refusal) = error { Some(refusal.code) } else { None }
}

pub fn cause(error: &Error) -> String {
    let cause = match error {
        Error::Server(refusal) => refusal.message.clone(),
        Error::Io(IoError::Io(cause)) => cause.to_string(),
        // The driver would quote the packet, which may hold rows.
        Error::Driver(DriverError::UnexpectedPacket { .. }) => "the answer is not in MySQL's protocol".to_owned(),
        Error::Driver(cause) => cause.to_string(),
        Error::Other(cause) => cause.to_string(),
        error => error.to_string(),
    };
    cause.trim_end_matches('.').to_owned()
}

/// `what` has failed.
pub fn failed(what: &'static str) -> impl Fn(Error) -> StageError {
    move |error| StageError::new("MYSQL_006", format!("{what}: {}.", cause(&error)))
}

//! A database of a test's own, and an origin that the test drives by hand.

use std::any::Any;
use std::sync::{Arc, LazyLock, Mutex, RwLock};
use std::time::Duration;

use millrace_model::{Settings, Stage};
use millrace_record::{Preview, Record};
use millrace_stage::{
    BatchLimit, Context, Entry, Json, Log, Logic, Origin, Output, Registry, Rejected, SettingError, StageError, Supply,
    json,
};
use millrace_trials::{service, stage, until};
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection, Row};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(stages()));
/// For each kind of server. A test that changes one's settings or purges its log has it to itself.
static SERVERS: [RwLock<()>; 3] = [const { RwLock::new(()) }; 3];

/// Makes a module with a test for each server, from a function that takes its [`Kind`].
macro_rules! on_each_server {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::harness::Kind;

            #[test]
            fn postgres() {
                super::$test(Kind::Postgres);
            }

            #[test]
            fn mariadb() {
                super::$test(Kind::MariaDb);
            }

            #[test]
            fn mysql() {
                super::$test(Kind::MySql);
            }
        }
    )+};
}
pub(crate) use on_each_server;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Postgres,
    /// It logs full metadata.
    MariaDb,
    /// It logs minimal metadata, and has GTIDs.
    MySql,
}

pub struct Db {
    pub kind: Kind,
    /// Also that of its slot.
    pub name: String,
    pub context: Context,
    pub log: Arc<Mutex<Vec<String>>>,
    _turn: Box<dyn Any>,
}

pub struct Driven(pub Box<dyn Origin>);

#[derive(Default)]
pub struct Read {
    pub records: Vec<Record>,
    pub rejected: Vec<Rejected>,
    /// Each with the number of records before it.
    pub events: Vec<(usize, Record)>,
}

pub fn stages() -> Vec<Entry> {
    millrace_stages_capture::stages().into_iter().chain(millrace_stages_database::stages()).collect()
}

impl Kind {
    fn url(self) -> String {
        service(["postgres", "mariadb", "mysql"][self as usize])
    }

    pub fn port(self) -> u16 {
        self.url().rsplit([':', '/']).nth(1).unwrap().parse().unwrap()
    }
}

/// The first column of each row, as text.
pub fn query(url: &str, statements: &str) -> Vec<String> {
    let sql = || AssertSqlSafe(statements.to_owned());
    let rows = async {
        if url.starts_with("postgres") {
            let mut connection = PgConnection::connect(url).await?;
            let rows = sqlx::raw_sql(sql()).fetch_all(&mut connection).await?;
            connection
                .close()
                .await
                .map(|()| rows.iter().map(|row| row.get_unchecked::<Option<_>, _>(0).unwrap_or_default()).collect())
        } else {
            let mut connection = MySqlConnection::connect(&format!("{url}?ssl-mode=disabled")).await?;
            let rows = sqlx::raw_sql(sql()).fetch_all(&mut connection).await?;
            connection
                .close()
                .await
                .map(|()| rows.iter().map(|row| row.get_unchecked::<Option<_>, _>(0).unwrap_or_default()).collect())
        }
    };
    millrace_connect::reactor().block_on(rows).unwrap_or_else(|error| panic!("{error}, in {statements:.300}"))
}

impl Db {
    pub fn new(kind: Kind, statements: &str) -> Self {
        Self::with_turn(kind, statements, Box::new(SERVERS[kind as usize].read()))
    }

    pub fn alone(kind: Kind, statements: &str) -> Self {
        Self::with_turn(kind, statements, Box::new(SERVERS[kind as usize].write()))
    }

    fn with_turn(kind: Kind, statements: &str, turn: Box<dyn Any>) -> Self {
        let (name, log) =
            (format!("d{}", uuid::Uuid::new_v4().simple())[..24].to_owned(), Arc::<Mutex<Vec<_>>>::default());
        let lines = log.clone();
        let context = Context {
            wants_events: true,
            log: Log::new(move |_, _, line| lines.lock().unwrap().push(line)),
            ..Context::default()
        };
        query(&kind.url(), &format!("CREATE DATABASE {name}"));
        let db = Self { kind, name, context, log, _turn: turn };
        db.run(statements);
        db
    }

    pub fn url(&self) -> String {
        format!("{}/{}", self.kind.url().rsplit_once('/').unwrap().0, self.name)
    }

    pub fn url_at(&self, port: u16) -> String {
        self.url().replace(&format!(":{}/", self.kind.port()), &format!(":{port}/"))
    }

    pub fn run(&self, statements: &str) -> Vec<String> {
        query(&self.url(), statements)
    }

    /// The origin for this database, with a record for each row unless `settings` say otherwise.
    pub fn stage(&self, settings: Json) -> Stage {
        let mut origin = match self.kind {
            Kind::Postgres => stage("postgres_changes", json!({"url": self.url(), "slot": self.name})),
            _ => stage(
                "mysql_changes",
                json!({"url": self.url(), "include": format!("{}.%", self.name), "contents": "row"}),
            ),
        };
        origin.settings.extend(settings.as_object().cloned().unwrap_or_default());
        origin
    }

    pub fn build(&self, stage_type: &str, settings: &Settings) -> Result<Driven, SettingError> {
        let Logic::Origin(origin) = (REGISTRY.get(stage_type).unwrap().build)(settings, &self.context)? else {
            unreachable!()
        };
        origin.check().map(|()| Driven(origin))
    }

    pub fn check(&self, settings: Json) -> Result<Driven, SettingError> {
        let Stage { stage_type, settings, .. } = self.stage(settings);
        self.build(&stage_type, &settings)
    }

    #[track_caller]
    pub fn fault(&self, settings: Json) -> SettingError {
        self.check(settings).err().expect("the settings were to be refused")
    }

    pub fn try_open(&self, settings: Json, offset: Option<&Json>) -> Result<Driven, StageError> {
        let mut origin = self.check(settings)?;
        origin.0.restore(offset).map(|()| origin)
    }

    #[track_caller]
    pub fn open(&self, settings: Json, offset: Option<&Json>) -> Driven {
        self.try_open(settings, offset).unwrap()
    }

    /// The offset of an origin that starts now.
    pub fn start(&self, settings: Json) -> Json {
        let mut origin = self.open(settings, None);
        assert_eq!(origin.drain().records.len(), 0);
        origin.0.offset()
    }

    /// What an origin that starts now reads of these statements.
    #[track_caller]
    pub fn changes(&self, settings: Json, statements: &str) -> Read {
        let offset = self.start(settings.clone());
        self.run(statements);
        self.open(settings, Some(&offset)).drain()
    }

    #[track_caller]
    pub fn failure(&self, settings: Json, offset: &Json) -> StageError {
        let read = self.try_open(settings, Some(offset)).and_then(|mut origin| origin.try_take(usize::MAX));
        read.err().expect("the reading was to fail")
    }

    /// Through the Query origin.
    pub fn select(&self, query: &str) -> Read {
        let settings = json!({"url": self.url(), "query": query});
        let mut origin = self.build("database_query", settings.as_object().unwrap()).unwrap();
        origin.0.restore(None).unwrap();
        origin.drain()
    }

    pub fn has_logged(&self, words: &str) -> bool {
        self.log.lock().unwrap().iter().any(|line| line.contains(words))
    }
}

impl Driven {
    /// Until there are this many records, or the origin has no more.
    pub fn try_take(&mut self, count: usize) -> Result<Read, StageError> {
        let mut read = Read::default();
        until("the origin to catch up", || {
            loop {
                let records = (count - read.records.len()).min(1000);
                let mut output = Output::limited(BatchLimit { records, bytes: 2 << 20, may_defer: false });
                let supply = match self.0.read(&mut output) {
                    Ok(supply) => supply,
                    Err(error) => return Some(Err(error)),
                };
                read.records.extend(output.lanes.remove(0));
                read.rejected.extend(output.rejected);
                read.events.extend(output.events.into_iter().map(|event| (read.records.len(), event)));
                match supply {
                    _ if read.records.len() >= count => return Some(Ok(())),
                    Supply::More => {}
                    Supply::MoreAfter(_) => return None,
                    Supply::Idle(_) | Supply::Finished => return Some(Ok(())),
                }
            }
        })
        .map(|()| read)
    }

    #[track_caller]
    pub fn take(&mut self, count: usize) -> Read {
        self.try_take(count).unwrap()
    }

    #[track_caller]
    pub fn drain(&mut self) -> Read {
        self.take(usize::MAX)
    }

    /// For changes that are made while it is open.
    #[track_caller]
    pub fn expect(&mut self, count: usize) -> Vec<Json> {
        let mut values = Vec::new();
        until("the changes", || {
            values.extend(self.drain().values());
            std::thread::sleep(Duration::from_millis(10));
            (values.len() >= count).then_some(())
        });
        values
    }
}

impl Read {
    pub fn previews(&self) -> Vec<Preview> {
        self.records.iter().map(Record::to_preview).collect()
    }

    pub fn values(&self) -> Vec<Json> {
        self.previews().into_iter().map(|preview| preview.value).collect()
    }

    /// Blank where a record lacks it.
    pub fn attributes(&self, name: &str) -> Vec<String> {
        self.records.iter().map(|record| record.header.attribute(name).unwrap_or_default().into_owned()).collect()
    }

    /// Each record's operation and value.
    pub fn operations(&self) -> Json {
        json!(self.attributes("sdc.operation.type").into_iter().zip(self.values()).collect::<Vec<_>>())
    }

    /// Each event's place, type and value.
    pub fn events(&self) -> Vec<(usize, String, Json)> {
        let outline = |(at, event): &(usize, Record)| {
            (*at, event.header.attribute("sdc.event.type").unwrap().into_owned(), event.to_preview().value)
        };
        self.events.iter().map(outline).collect()
    }
}

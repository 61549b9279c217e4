//! What the two origins share: handing on a result's rows, knowing which have been read, and bearing with failures.

mod cursor;
mod offset;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use millrace_record::{FieldPath, Header, Map, Record, Source, Step, Type, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Context, Form, Output, Rejected, SettingError, StageError};

pub use self::cursor::{Cursor, Order};
pub use self::offset::Offset;
use crate::column::moment;
use crate::{Column, Failure, NANOSECONDS, Outcome, RecordMaker, Row, Rows, Session};

pub const NO_MORE_DATA: &str = "no-more-data";
/// Even with no interval, a query that finds nothing is not run again at once.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Form)]
pub struct Polling {
    /// How long to wait before looking again, once nothing new has been found.
    #[setting(label = "Query interval (seconds)", default = 10)]
    interval_seconds: u32,
    /// The most records in a batch.
    #[setting(default = 1000, min = 1, advanced)]
    pub batch_size: usize,
    /// How many times in a row a query may fail before the run fails.
    #[setting(default = 0, advanced)]
    retries: u32,
    /// What a row becomes. A list has a map of `header` and `value` for each column.
    #[setting(label = "Root field", default = "list_map", advanced)]
    root: Root,
    /// Starts the names of the attributes `tables` and `COLUMN.jdbcType`. Blank leaves those out.
    #[setting(default = "jdbc.", advanced)]
    pub attribute_prefix: String,
    /// Reads a timestamp as text, such as `2024-01-31 12:00:00.123456`.
    #[setting(advanced)]
    timestamps_as_text: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
enum Root {
    #[choice(label = "List-map")]
    ListMap,
    Map,
    List,
}

/// A query that has rows left.
pub struct Reading {
    rows: Rows,
    parser: Arc<Parser>,
    /// The rows so far, and those of them that were new.
    pub passed: u64,
    pub given: u64,
}

struct Parser {
    maker: RecordMaker,
    source: Arc<Source>,
    root: Root,
    /// The timestamps that are wanted as text.
    spelled: Vec<FieldPath>,
    zone: TimeZone,
}

pub enum Trouble {
    Login(Failure),
    Query(Failure),
    Setting(SettingError),
}

impl Polling {
    /// Call it under the prefix of the common bean.
    pub fn translate(from: &mut Translation) {
        from.number("batch_size", "maxBatchSize", 1000);
        from.number("retries", "numSQLErrorRetries", 0);
        from.flag("timestamps_as_text", "convertTimestampToString", false);
    }

    pub fn interval(&self) -> Duration {
        Duration::from_secs(self.interval_seconds.into()).max(SHORTEST_PAUSE)
    }

    /// `source` has only the attributes that are the origin's own.
    pub fn read(&self, rows: Rows, mut source: Source, zone: TimeZone) -> Reading {
        let maker = RecordMaker::new(rows.columns(), zone.clone());
        let (own, prefix) = (std::mem::take(&mut source.attributes), &self.attribute_prefix);
        if !prefix.is_empty() {
            source.attributes = maker.attributes(prefix);
            for (name, value) in own {
                source.attributes.insert(format!("{prefix}{name}"), value);
            }
        }
        let spelled =
            rows.columns().iter().filter(|it| self.timestamps_as_text && it.column_type.field == Type::DateTime);
        let spelled = spelled.map(|column| [Step::Key(column.name.clone())][..].into()).collect();
        let parser = Arc::new(Parser { maker, source: Arc::new(source), root: self.root, spelled, zone });
        Reading { rows, parser, passed: 0, given: 0 }
    }

    /// Ends the run, unless the query may be tried again. Gives the cause, unless that was a stop.
    pub fn bear(&self, trouble: Trouble, failures: &mut u32, context: &Context) -> Result<Option<String>, StageError> {
        let (failure, error) = match trouble {
            Trouble::Setting(error) => return Err(error.into()),
            Trouble::Login(failure) | Trouble::Query(failure) if failure.is_abandoned => {
                return Ok(None);
            }
            Trouble::Login(failure) => (failure.clone(), failure.of_login()),
            Trouble::Query(failure) => (failure.clone(), failure.ending_run("JDBC_77", "The query failed")),
        };
        *failures += 1;
        if *failures > self.retries {
            return Err(error);
        }
        context.log.warn(format_args!("{} It is tried again.", error.message));
        Ok(Some(failure.message))
    }
}

impl Reading {
    /// Fills a batch with the rows that are new to the cursor, and tells whether any are left. What it has given before
    /// a failure counts.
    pub fn give(&mut self, mut cursor: Option<&mut Cursor>, most: usize, output: &mut Output) -> Outcome<bool> {
        let (first, room) = (self.given, output.room_to_defer());
        let (most, most_bytes) = room.map_or((most, usize::MAX), |(records, bytes)| (records.min(most), bytes));
        let mut lines = String::new();
        let has_more = loop {
            if self.given - first >= most as u64 || lines.len() >= most_bytes || output.is_full() {
                break self.rows.has_more();
            }
            let row = match self.rows.next_row() {
                Ok(Some(row)) => row,
                other => break other.map(|_| false),
            };
            self.passed += 1;
            if cursor.as_mut().is_some_and(|cursor| !cursor.admit(row)) {
                continue;
            }
            match room {
                Some(_) => lines.extend([row.0, "\n"]),
                None => output.hand_on(self.parser.record(row, self.given)),
            }
            self.given += 1;
        };
        if !lines.is_empty() {
            let (lines, parser) = (Arc::new(lines), self.parser.clone());
            output.defer(lines.len(), move || parser.clone().records(lines.clone(), first));
        }
        has_more
    }

    /// Ends the transaction of a query that has no rows left.
    pub fn finish(self) -> Outcome<Session> {
        let mut session = self.rows.into_session();
        session.execute("COMMIT").map(|_| session)
    }
}

impl Parser {
    fn records(self: Arc<Self>, lines: Arc<String>, first: u64) -> impl Iterator<Item = Result<Record, Box<Rejected>>> {
        let mut start = 0;
        (first..).map_while(move |position| {
            let end = start + memchr::memchr(b'\n', &lines.as_bytes()[start..])?;
            Some(self.record(Row(&lines[std::mem::replace(&mut start, end + 1)..end]), position))
        })
    }

    fn record(&self, row: Row, position: u64) -> Result<Record, Box<Rejected>> {
        let mut record = self.maker.record(row, Header::new(self.source.clone(), position))?;
        for path in &self.spelled {
            let text = self.spelled_out(&record, path);
            _ = record.set(path, text.into());
        }
        let cell = |(name, value)| Map::from_iter([("header", Value::String(name)), ("value", value)]).into();
        match (self.root, &mut record.value) {
            (Root::Map, Value::ListMap(fields)) => record.value = Value::Map(std::mem::take(fields)),
            (Root::List, Value::ListMap(fields)) => {
                let cells = std::mem::take(fields).into_iter().map(cell).collect();
                record.replace_root(Value::List(cells));
            }
            _ => {}
        }
        Ok(record)
    }

    /// As Java writes a timestamp, with at least one digit after the point.
    fn spelled_out(&self, record: &Record, path: &FieldPath) -> Option<String> {
        let nanos = record.field_attribute(path, NANOSECONDS).and_then(|nanos| nanos.parse().ok()).unwrap_or(0);
        let (civil, _) = moment::to_civil(moment::of_millis(record.get(path)?.as_millis()?, nanos), &self.zone)?;
        Some(civil.strftime("%Y-%m-%d %H:%M:%S.%f").to_string())
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Query(failure)
    }
}

impl From<SettingError> for Trouble {
    fn from(error: SettingError) -> Self {
        Self::Setting(error)
    }
}

impl Trouble {
    /// For validation.
    pub fn at(self, field: &str) -> SettingError {
        match self {
            Self::Login(failure) | Self::Query(failure) => failure.at(field),
            Self::Setting(error) => error,
        }
    }
}

/// A record cannot have two fields of one name.
pub fn check_names(columns: &[Column]) -> Result<(), SettingError> {
    let mut seen = HashSet::new();
    match columns.iter().find(|column| !seen.insert(&column.name)) {
        Some(Column { name, .. }) => {
            let message = format!("Two columns are named {name}. Give one another name with AS.");
            Err(SettingError::new("query", message).with_code("JDBC_31"))
        }
        None if columns.is_empty() => {
            Err(SettingError::new("query", "This gives no columns. Write a SELECT.").with_code("JDBC_34"))
        }
        None => Ok(()),
    }
}

pub fn no_more_data(count: u64, context: &Context) -> Record {
    context.event(NO_MORE_DATA, 1, Map::from_iter([("record-count", Value::Long(count.cast_signed()))]))
}

pub fn unreadable_offset() -> StageError {
    StageError::new("JDBC_61", "The saved offset cannot be understood. Reset the origin.")
}

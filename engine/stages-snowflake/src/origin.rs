//! The Snowflake Table origin.

use std::iter::Peekable;
use std::sync::Arc;
use std::time::{Duration, Instant};

use millrace_connect::Waiter;
use millrace_record::{Header, Map, Record, RecordError, Source, Value};
use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{
    About, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, Origin, Output, Role, SettingError,
    StageError, StageType, Supply, json,
};

use crate::client::{Column, Error, Login, Row, Rows, Session, TableColumn, sql};
use crate::connection::{Snowflake, checked};

const PREVIEW_ROWS: u64 = 1_000;

/// Reads the rows of a Snowflake table or view, once or as they are added.
///
/// With an offset column, it reads in that column's order and then looks for higher values after each interval. Rows
/// that share a value are never passed over, but a row that is added behind the offset, or with a null there, is not
/// seen. Without one, it reads the whole table, from the beginning if it was interrupted, and finishes.
///
/// Semi-structured columns become JSON text. A date or a time without a zone is taken to be in the pipeline's.
#[derive(Form)]
pub struct SnowflakeTable {
    #[setting(flatten, tab = "Snowflake")]
    snowflake: Connected<Snowflake>,
    /// The one that runs the queries. Blank is the user's default.
    #[setting(tab = "Table", example = "REPORTING")]
    warehouse: String,
    /// As in SQL, a name is taken to be in capitals unless it is in double quotes.
    #[setting(required, example = "SALES")]
    database: String,
    /// The schema that holds the table.
    #[setting(required, default = "PUBLIC")]
    schema: String,
    /// The one to read.
    #[setting(required, example = "ORDERS")]
    table: String,
    /// One whose value is higher in each new row. Blank reads the table once.
    #[setting(example = "ID")]
    offset_column: String,
    /// How long to wait after a query that found nothing more. Each query may keep the warehouse running.
    #[setting(label = "Query interval (seconds)", default = 600, min = 1)]
    interval_seconds: u32,
    /// With an offset column, how many rows a query asks for. Those that tie with the last come too.
    #[setting(default = 1_000_000, min = 1, advanced)]
    rows_per_query: u64,
}

impl StageType for SnowflakeTable {
    const ABOUT: About = About {
        stage_type: "snowflake_table",
        label: "Snowflake Table",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuSnowflake,
        streamsets: &[],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read the orders, and later ones as they come",
        settings: "account: acme-analytics\nuser: reader\ndatabase: sales\ntable: orders\noffset_column: id",
        input: r#"{"ID": 1, "ITEM": "pen"}"#,
        outputs: &[r#"{"ID": 1, "ITEM": "pen"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Snowflake>())
    }

    fn translate(_: &mut Translation) {}

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let names = [&self.database, &self.schema, &self.table].map(|name| sql::stored_name(name, true));
        let source = Source { name: names.join("."), creator: context.stage_id.clone(), ..Source::default() };
        Ok(Logic::Origin(Box::new(TableOrigin {
            login: Login { warehouse: self.warehouse, ..self.snowflake.0.login()? },
            table: names,
            offset_column: Some(sql::stored_name(&self.offset_column, true)).filter(|name| !name.is_empty()),
            interval: Duration::from_secs(self.interval_seconds.into()),
            rows_per_query: if context.is_preview { PREVIEW_ROWS } else { self.rows_per_query },
            source: Arc::new(source),
            context: context.clone(),
            session: None,
            page: None,
            after: None,
            is_finished: false,
            due: Instant::now(),
            count: 0,
        })))
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![Snowflake::namespace(given).table(&[given.text("table")]).read()]
    }
}

struct TableOrigin {
    login: Login,
    table: [String; 3],
    offset_column: Option<String>,
    interval: Duration,
    rows_per_query: u64,
    source: Arc<Source>,
    context: Context,
    /// With the offset column's description.
    session: Option<(Session, Option<TableColumn>)>,
    page: Option<Page>,
    /// The highest value whose rows have all been read.
    after: Option<String>,
    is_finished: bool,
    due: Instant,
    count: u64,
}

struct Page {
    columns: Vec<Column>,
    rows: Peekable<Rows>,
    is_last: bool,
}

impl TableOrigin {
    fn describe(&self, session: &mut Session) -> Result<Option<TableColumn>, SettingError> {
        let missing =
            || SettingError::new("table", format!("{} does not exist, or the role may not use it.", self.source.name));
        let columns = session.columns(&self.table).map_err(|error| error.at("table"))?.ok_or_else(missing)?;
        let find = |name: &String| {
            let found = columns.into_iter().find(|column| column.name == *name);
            found.ok_or_else(|| SettingError::new("offset_column", format!("The table has no column {name}.")))
        };
        self.offset_column.as_ref().map(find).transpose()
    }

    fn query(&mut self) -> Result<Page, Error> {
        let (mut session, column) = match self.session.take() {
            Some(open) => open,
            None => {
                let mut session = Session::open(self.login.clone(), Waiter::until_stop(&self.context))?;
                let column = self.describe(&mut session).map_err(Error::Setting)?;
                (session, column)
            }
        };
        let (table, most) = (sql::qualified(&self.table), self.rows_per_query);
        let rows = session.execute_afresh(&match &column {
            Some(TableColumn { name, sql_type, .. }) => {
                let name = sql::quoted_name(name);
                let newer = |after: &String| format!("> {}::{sql_type}", sql::quoted_text(after));
                let test = self.after.as_ref().map_or_else(|| "IS NOT NULL".to_owned(), newer);
                let page = format!("QUALIFY RANK() OVER (ORDER BY {name}) <= {most}");
                format!("SELECT * FROM {table} WHERE {name} {test} {page} ORDER BY {name}")
            }
            None if self.context.is_preview => format!("SELECT * FROM {table} LIMIT {most}"),
            None => format!("SELECT * FROM {table}"),
        })?;
        self.session = Some((session, column));
        Ok(Page { columns: rows.columns.clone(), is_last: rows.total < most, rows: rows.peekable() })
    }

    fn read_page(&mut self, output: &mut Output) -> Result<(), Error> {
        let mut page = self.page.take().map_or_else(|| self.query(), Ok)?;
        let key = page.columns.iter().position(|column| Some(&column.name) == self.offset_column.as_ref());
        while let Some(row) = page.rows.next().transpose()? {
            self.emit(&page.columns, &row, output);
            if let Some(at) = key
                && page.rows.peek().is_none_or(|next| next.as_ref().is_ok_and(|next| next.get(at) != row.get(at)))
            {
                let exact = row.get(at).and_then(|cell| page.columns[at].exact_text(cell.as_ref()?));
                self.after =
                    Some(exact.ok_or_else(|| Error::Unreachable("its offset column cannot be read".to_owned()))?);
            }
            if output.is_full() {
                self.page = Some(page);
                return Ok(());
            }
        }
        self.is_finished = key.is_none();
        if page.is_last {
            self.due = Instant::now() + self.interval;
        }
        Ok(())
    }

    fn emit(&mut self, columns: &[Column], row: &Row, output: &mut Output) {
        let (mut fields, mut unfit) = (Map::with_capacity(columns.len()), None);
        for (column, cell) in columns.iter().zip(row) {
            let value = column.value(cell.as_deref(), &self.context.environment.time_zone).unwrap_or_else(|| {
                unfit = Some(RecordError::new(
                    "snowflake_value",
                    format!("No field can hold the value of {}.", column.name),
                ));
                cell.as_deref().into()
            });
            fields.insert(column.name.as_str(), value);
        }
        self.count += 1;
        let record = Record::with_header(Value::ListMap(fields), Header::new(self.source.clone(), self.count));
        match unfit {
            Some(error) => output.reject(record, error),
            None => output.emit(record),
        }
    }
}

impl Origin for TableOrigin {
    fn check(&self) -> Result<(), SettingError> {
        self.describe(&mut checked(&self.login, &self.context)?).map(drop)
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.after = offset.and_then(|offset| as_text(&offset["after"]));
        self.is_finished = self.offset_column.is_none() && offset.is_some_and(|offset| offset["finished"] == true);
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let rest = self.due.saturating_duration_since(Instant::now());
        if self.is_finished {
            return Ok(Supply::Finished);
        }
        if !rest.is_zero() {
            return Ok(Supply::Idle(rest));
        }
        match self.read_page(output) {
            Err(error) if !self.context.stop.is_cancelled() => Err(error.into()),
            _ => Ok(Supply::More),
        }
    }

    fn offset(&self) -> Json {
        if self.offset_column.is_some() { json!({"after": self.after}) } else { json!({"finished": self.is_finished}) }
    }
}

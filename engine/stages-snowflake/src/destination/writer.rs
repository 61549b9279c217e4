//! Gathers changes, and loads them before each checkpoint. A load takes seconds however small it is.

use std::collections::BTreeMap;

use millrace_connect::Waiter;
use millrace_record::expression::{self, Expression};
use millrace_record::{Record, RecordError};
use millrace_stage::{Checkpointed, Context, Destination, Output, SettingError, StageError};

use super::cells::{Cell, Cells};
use super::change::{Change, Field, Operation, Refusal, cells_of};
use super::load::Load;
use super::tables::{Name, Table};
use super::{DataForm, Mode, SnowflakeDestination, TableForm};
use crate::client::{Login, Session, sql};
use crate::connection::checked;

/// How much may wait for the next checkpoint.
const MAX_CHANGES: usize = 100_000;
const MAX_BYTES: usize = 64 << 20;
const MAX_TABLES: usize = 1_000;

pub struct Writer {
    login: Login,
    form: TableForm,
    data: DataForm,
    context: Context,
    session: Option<Session>,
    tables: BTreeMap<Name, (Table, Vec<Change>)>,
    waiting: usize,
    waiting_bytes: usize,
    /// Once changes have been lost with a failed load, no checkpoint may follow.
    failure: Option<StageError>,
}

impl Writer {
    pub fn new(settings: SnowflakeDestination, context: &Context) -> Result<Self, SettingError> {
        let mut login = Login { warehouse: settings.warehouse, ..settings.snowflake.0.login()? };
        // The account's own defaults may differ, and these are what the statements count on.
        let needed = ["DATE", "TIME", "TIMESTAMP"].map(|kind| (format!("{kind}_INPUT_FORMAT"), "AUTO".to_owned()));
        login.parameters.extend(needed.into_iter().chain([("AUTOCOMMIT".to_owned(), "true".to_owned())]));
        Ok(Self {
            login,
            form: settings.tables,
            data: settings.data,
            context: context.clone(),
            session: None,
            tables: BTreeMap::new(),
            waiting: 0,
            waiting_bytes: 0,
            failure: None,
        })
    }

    fn names(&self) -> [(&'static str, &Expression); 3] {
        [("database", &self.form.database), ("schema", &self.form.schema), ("table", &self.form.table)]
    }

    /// The error says what is wrong with it.
    fn name_in(&self, expression: &Expression, context: expression::Context) -> Result<String, String> {
        let name =
            sql::stored_name(&expression.text_in(context).map_err(|error| error.to_string())?, self.form.upper_case);
        if sql::is_possible_name(&name) {
            Ok(name)
        } else {
            Err("A name has 1 to 255 characters, all printable.".to_owned())
        }
    }

    fn name_for(&self, record: &Record) -> Result<Name, RecordError> {
        let [database, schema, table] = self.names().map(|(part, expression)| {
            let name = self.name_in(expression, expression::Context::record(record));
            name.map_err(|problem| {
                RecordError::new("snowflake_table", format!("The record names no {part}. {problem}"))
            })
        });
        Ok([database?, schema?, table?])
    }

    fn translate(
        &mut self,
        session: &mut Session,
        record: &Record,
    ) -> Result<(Name, Operation, Vec<Option<Cell>>), Refusal> {
        let (name, operation) = (self.name_for(record)?, Operation::of(record, self.form.mode)?);
        let fields = Field::all(record, &self.data, self.form.upper_case)?;
        let (table, _) =
            self.tables.entry(name.clone()).or_insert_with_key(|name| (Table::new(name.clone()), Vec::new()));
        table.fit(session, &self.form, record, &fields)?;
        let maker = Cells { form: &self.data, zone: &self.context.environment.time_zone };
        Ok((name, operation, cells_of(record, &fields, operation, table, &maker)?))
    }

    fn gather(&mut self, session: &mut Session, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let mut has_doubts = false;
        for record in records {
            match self.translate(session, &record) {
                Ok((name, operation, cells)) => {
                    let change = Change { record, operation, cells };
                    has_doubts |= change.is_doubtful();
                    (self.waiting, self.waiting_bytes) = (self.waiting + 1, self.waiting_bytes + change.bytes());
                    self.tables.get_mut(&name).expect("it was entered just now").1.push(change);
                }
                Err(refusal) => output.reject(record, refusal.for_record()?),
            }
        }
        // A record that Snowflake may yet refuse is loaded with its batch, so that it is counted and replayed with it.
        let is_full = self.waiting >= MAX_CHANGES || self.waiting_bytes >= MAX_BYTES || self.tables.len() > MAX_TABLES;
        if is_full || (has_doubts && !self.data.unfit_as_null) { self.load(session, output) } else { Ok(()) }
    }

    fn load(&mut self, session: &mut Session, output: &mut Output) -> Result<(), StageError> {
        for (table, changes) in self.tables.values_mut().filter(|(_, changes)| !changes.is_empty()) {
            Load { session, table, unfit_as_null: self.data.unfit_as_null, output }.run(std::mem::take(changes))?;
        }
        (self.waiting, self.waiting_bytes) = (0, 0);
        if self.tables.len() > MAX_TABLES {
            self.tables.clear();
        }
        Ok(())
    }

    fn in_session(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Session) -> Result<(), StageError>,
    ) -> Result<(), StageError> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let open = || Session::open(self.login.clone(), Waiter::until_halt(&self.context));
        let mut session = self.session.take().map_or_else(open, Ok)?;
        work(self, &mut session).inspect_err(|error| self.failure = Some(error.clone()))?;
        self.session = Some(session);
        Ok(())
    }
}

impl Destination for Writer {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        self.in_session(|writer, session| writer.gather(session, records, output))
    }
}

impl Checkpointed for Writer {
    fn check(&self) -> Result<(), SettingError> {
        let (mut session, mut names) = (checked(&self.login, &self.context)?, Vec::new());
        for (field, expression) in
            self.names().into_iter().take_while(|(_, it)| !it.depends_on_record() && !it.varies())
        {
            names.push(
                self.name_in(expression, expression::Context::start())
                    .map_err(|problem| SettingError::new(field, problem))?,
            );
            if field != "table" {
                session
                    .execute(&format!("USE {} {}", field.to_uppercase(), sql::qualified(&names)))
                    .map_err(|error| error.at(field))?;
            }
        }
        let Ok(mut table) = Name::try_from(names).map(Table::new) else { return Ok(()) };
        table.describe(&mut session).map_err(|error| error.at("table"))?;
        match (table.columns.is_empty(), self.form.mode) {
            (true, _) if self.form.create_tables => Ok(()),
            (true, _) => Err(SettingError::new(
                "table",
                format!("{} does not exist, or the role may not use it.", table.quoted()),
            )),
            (false, Mode::Append) => Ok(()),
            (false, Mode::Merge) => table.find_key(&mut session, &self.form, None).map_err(|refusal| match refusal {
                Refusal::Run(error) => error.at("table"),
                _ => SettingError::new("keys", format!("{} lacks a column of its key.", table.quoted())),
            }),
        }
    }

    fn tick(&mut self, _closing: bool, output: &mut Output) -> Result<(), StageError> {
        if self.waiting == 0 {
            return Ok(());
        }
        self.in_session(|writer, session| writer.load(session, output))
    }
}

//! Writing a batch: neighbours that are alike share a statement, and a statement that is refused is halved until the
//! records at fault are found.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use millrace_record::expression::{self, Expression};
use millrace_record::{CompactString, Record, RecordError};
use millrace_stage::{Checkpointed, Context, Destination, Output, SettingError, StageError};

use super::DatabaseProducer;
use super::change::{Change, Target};
use crate::postgres::{Failure, Login, Operation, Session, Table};

/// So that a deferred constraint fails the record, and not the commit.
const BEGIN: &str = "BEGIN; SET CONSTRAINTS ALL IMMEDIATE";
/// How long what was learnt of tables is believed. They may gain columns.
const REMEMBERED: Duration = Duration::from_secs(5);

/// A schema and a table.
type Name = (CompactString, CompactString);

pub struct Producer {
    login: Login,
    settings: DatabaseProducer,
    context: Context,
    session: Option<Session>,
    /// None for a table that does not exist.
    targets: HashMap<Name, Option<Arc<Target>>>,
    learnt_at: Instant,
}

/// The records of one statement.
struct Group {
    target: Arc<Target>,
    entries: Vec<(Record, Change)>,
    /// One statement can change a row only once.
    keys: HashSet<Vec<Option<String>>>,
}

impl Checkpointed for Producer {
    fn check(&self) -> Result<(), SettingError> {
        let mut session = Session::checked(&self.login, &self.context)?;
        let Ok(name) = self.name(expression::Context::start()) else { return Ok(()) };
        let found = Table::find(&mut session, &name.0, &name.1).map_err(|failure| failure.at("table"))?;
        let table = found.ok_or_else(|| SettingError::new("table", missing(&name)).with_code("JDBC_16"))?;
        let is_lacking = |name: &String| table.columns.iter().all(|column| column.name != *name);
        if let Some(at) = self.settings.columns.iter().position(|mapping| is_lacking(&mapping.column)) {
            return Err(SettingError::new(
                format!("columns[{at}].column"),
                format!("{} has no such column.", table.name),
            ));
        }
        if self.settings.operation != Operation::Insert && table.columns.iter().all(|column| !column.is_key) {
            let message = format!("{} has no primary key, so it can only be inserted into.", table.name);
            return Err(SettingError::new("operation", message).with_code("JDBC_62"));
        }
        Ok(())
    }
}

impl Destination for Producer {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        if records.is_empty() {
            return Ok(());
        }
        if self.learnt_at.elapsed() > REMEMBERED {
            (self.targets, self.learnt_at) = (HashMap::new(), Instant::now());
        }
        let mut session = self.begin().map_err(Failure::of_login)?;
        let failed = |failure: Failure| failure.ending_run("JDBC_14", "Writing to the database failed");
        self.write_all(&mut session, records, output).map_err(failed)?;
        self.context.permit.check()?;
        session.run("COMMIT").map_err(failed)?;
        self.session = Some(session);
        Ok(())
    }
}

impl Producer {
    pub fn new(login: Login, settings: DatabaseProducer, context: &Context) -> Self {
        Self {
            login,
            settings,
            context: context.clone(),
            session: None,
            targets: HashMap::new(),
            learnt_at: Instant::now(),
        }
    }

    /// A session that has lain idle may have been closed by the server, which is no failure.
    fn begin(&mut self) -> Result<Session, Failure> {
        if let Some(mut session) = self.session.take()
            && session.run(BEGIN).is_ok()
        {
            return Ok(session);
        }
        let mut session = Session::for_writing(&self.login, &self.context)?;
        session.run(BEGIN).map(|_| session)
    }

    fn write_all(&mut self, session: &mut Session, records: Vec<Record>, output: &mut Output) -> Result<(), Failure> {
        let mut open: Option<Group> = None;
        for record in records {
            let (target, change) = match self.plan(session, &record)? {
                Ok(Some(planned)) => planned,
                Ok(None) => continue,
                Err(error) => {
                    output.reject(record, error);
                    continue;
                }
            };
            let key =
                matches!(change.shape.operation, Operation::Update | Operation::Upsert).then(|| target.key_of(&change));
            if let Some(full) = open.take_if(|group| !group.takes(&target, &change, key.as_ref())) {
                apply(session, &full.target.table, full.entries, output)?;
            }
            let group = open.get_or_insert_with(|| Group { target, entries: Vec::new(), keys: HashSet::new() });
            group.keys.extend(key);
            group.entries.push((record, change));
        }
        open.map_or(Ok(()), |last| apply(session, &last.target.table, last.entries, output))
    }

    fn plan(&mut self, session: &mut Session, record: &Record) -> Result<Planned, Failure> {
        let (operation, name) =
            match (self.settings.operation_of(record), self.name(expression::Context::record(record))) {
                (Ok(None), _) => return Ok(Ok(None)),
                (Ok(Some(operation)), Ok(name)) => (operation, name),
                (Err(error), _) | (_, Err(error)) => return Ok(Err(error)),
            };
        if !self.targets.contains_key(&name) {
            let table = Table::find(session, &name.0, &name.1)?;
            self.targets.insert(name.clone(), table.map(|table| Arc::new(Target::new(table, &self.settings.columns))));
        }
        let Some(target) = self.targets[&name].clone() else {
            return Ok(Err(RecordError::new("JDBC_16", missing(&name))));
        };
        let (is_strict, zone) = (!self.settings.ignore_extra_fields, &self.context.environment.time_zone);
        Ok(target.change(record, operation, is_strict, zone).map(|change| Some((target, change))))
    }

    /// Fails without a record, if one decides it.
    fn name(&self, context: expression::Context) -> Result<Name, RecordError> {
        let text = |part: &Expression| {
            let unknown =
                |error| RecordError::new("JDBC_16", format!("The table's name cannot be worked out: {error}."));
            part.text_in(context).map_err(unknown)
        };
        Ok((self.settings.schema.as_ref().map(text).transpose()?.unwrap_or_default(), text(&self.settings.table)?))
    }
}

/// Nothing for a record that is discarded.
type Planned = Result<Option<(Arc<Target>, Change)>, RecordError>;

impl Group {
    fn takes(&self, target: &Arc<Target>, change: &Change, key: Option<&Vec<Option<String>>>) -> bool {
        let is_alike = Arc::ptr_eq(&self.target, target) && self.entries[0].1.shape == change.shape;
        is_alike && key.is_none_or(|key| !self.keys.contains(key))
    }
}

fn apply(
    session: &mut Session,
    table: &Table,
    mut entries: Vec<(Record, Change)>,
    output: &mut Output,
) -> Result<(), Failure> {
    let rows: Vec<_> = entries.iter().map(|(_, change)| change.values.as_slice()).collect();
    match table.apply(session, &entries[0].1.shape, &rows) {
        Err(failure) if failure.is_about_data() && entries.len() == 1 => {
            let message = format!("[SQLState:{}] {}.", failure.state.unwrap_or_default(), failure.message);
            output.reject(entries.remove(0).0, RecordError::new("JDBC_14", message));
            Ok(())
        }
        Err(failure) if failure.is_about_data() => {
            let later = entries.split_off(entries.len() / 2);
            apply(session, table, entries, output).and_then(|()| apply(session, table, later, output))
        }
        outcome => outcome,
    }
}

fn missing((schema, table): &Name) -> String {
    let separator = if schema.is_empty() { "" } else { "." };
    format!("There is no table {schema}{separator}{table}. Create it, or correct the name.")
}

//! Going round the tables.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use millrace_connect::Waiter;
use millrace_record::{Map, Source, Value};
use millrace_stage::{Context, Json, Origin, Output, SettingError, StageError, Supply, json};
use serde::Deserialize;

use super::offset::Offsets;
use super::order::parents_first;
use super::source::{TableSource, qualified};
use super::{DatabaseTables, TableOrder};
use crate::read::{Reading, Trouble, no_more_data, unreadable_offset};
use crate::session::Dialer;
use crate::{Access, Listed, Login, Session, Table};

pub const TABLE_FINISHED: &str = "table-finished";
pub const SCHEMA_FINISHED: &str = "schema-finished";
/// The most tables that a database may have.
const MAX_TABLES: usize = 100_000;

pub struct TablesOrigin {
    dialer: Dialer,
    settings: DatabaseTables,
    context: Context,
    /// What was restored, and the offsets of the tables that are not being read just now.
    saved: Offsets,
    sources: Vec<TableSource>,
    /// The places of the sources that may have more in this round. The first is being read.
    round: VecDeque<usize>,
    /// With its LIMIT.
    reading: Option<(Reading, Option<u64>)>,
    /// Whether the round has ended, and the origin has yet to say so.
    is_dry: bool,
    /// The rows since `no-more-data`, unless nothing has happened since.
    spell: Option<u64>,
    last_row_at: Instant,
    failures: u32,
}

impl Origin for TablesOrigin {
    fn check(&self) -> Result<(), SettingError> {
        let mut session = Session::checked(&self.dialer.login, &self.context)?;
        let chosen = self.choose(&mut session).map_err(|trouble| trouble.at("tables"))?;
        if chosen.is_empty() {
            let message = "No table that the login can read matches. Check the schema and the pattern.";
            return Err(SettingError::new("tables", message).with_code("JDBC_66"));
        }
        for (at, listed) in chosen {
            let source = self.source(&mut session, at, &listed).map_err(|trouble| trouble.at("tables"))?;
            let choice = &self.settings.tables[at];
            let field = match (choice.condition.is_empty(), choice.initial_offsets.is_empty()) {
                (false, _) => "condition",
                (true, false) => "initial_offsets",
                (true, true) => continue,
            };
            if let Some(source) = source {
                session
                    .describe(&source.query(None))
                    .map_err(|failure| failure.at(&format!("tables[{at}].{field}")))?;
            }
        }
        Ok(())
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.saved = offset.map(Offsets::deserialize).transpose().map_err(|_| unreadable_offset())?.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let interval = self.settings.polling.interval();
        if std::mem::take(&mut self.is_dry) {
            let quiet =
                Duration::from_secs(self.settings.quiet_seconds.into()).saturating_sub(self.last_row_at.elapsed());
            if self.spell.is_some() && !quiet.is_zero() {
                return Ok(Supply::MoreAfter(quiet.min(interval)));
            }
            // In a batch of its own, so that whatever it sets off comes after the last record.
            output.events.extend(self.spell.take().map(|count| no_more_data(count, &self.context)));
            return Ok(Supply::Idle(interval));
        }
        let Err(trouble) = self.read_rows(output) else {
            return Ok(Supply::More);
        };
        self.settings.polling.bear(trouble, &mut self.failures, &self.context)?;
        // The table may be gone.
        self.round.clear();
        Ok(Supply::MoreAfter(interval))
    }

    fn offset(&self) -> Json {
        let mut offset = json!(self.saved);
        if let Some(source) = self.round.front().map(|at| &self.sources[*at]) {
            offset["tables"][source.name()] = json!(source.offset());
        }
        offset
    }
}

impl TablesOrigin {
    pub fn new(login: Login, settings: DatabaseTables, context: &Context) -> Self {
        let dialer = Dialer::new(login, Access::Read, Waiter::until_stop(context));
        let (context, (saved, sources, round, reading)) = (context.clone(), Default::default());
        let (spell, last_row_at) = (Some(0), Instant::now());
        Self {
            dialer,
            settings,
            context,
            saved,
            sources,
            round,
            reading,
            is_dry: false,
            spell,
            last_row_at,
            failures: 0,
        }
    }

    /// The tables in their order, each with the place of its choice.
    fn choose(&self, session: &mut Session) -> Result<Vec<(usize, Listed)>, Trouble> {
        let all = session.tables(MAX_TABLES + 1)?;
        if all.len() > MAX_TABLES {
            return Err(SettingError::new("tables", format!("The database has over {MAX_TABLES} tables.")).into());
        }
        let choice = |listed: Listed| Some((self.settings.tables.iter().position(|it| it.matches(&listed))?, listed));
        let mut chosen: Vec<_> = all.into_iter().filter_map(choice).collect();
        match self.settings.order {
            TableOrder::AsListed => chosen.sort_by_key(|(at, _)| *at),
            TableOrder::ByName => {}
            TableOrder::ParentsFirst => return parents_first(chosen, &session.references()?),
        }
        Ok(chosen)
    }

    /// None if the table has just been dropped.
    fn source(&self, session: &mut Session, at: usize, listed: &Listed) -> Result<Option<TableSource>, Trouble> {
        let Some(table) = Table::find(session, &listed.schema, &listed.name)? else {
            return Ok(None);
        };
        // Data Collector leaves MySQL's database out of the name.
        let saved = [qualified(&listed.schema, &listed.name), listed.name.clone()];
        let saved = saved.iter().find_map(|name| self.saved.tables.get(name)).cloned().unwrap_or_default();
        let zone = self.dialer.login.zone(&self.context);
        let source = TableSource::new(table, &self.settings.tables[at], saved, session.dialect(), &zone);
        Ok(Some(source.map_err(|error| error.within(&format!("tables[{at}]")))?))
    }

    fn begin_round(&mut self) -> Result<(), Trouble> {
        if self.sources.is_empty() || self.settings.find_new_tables {
            let mut session = self.dialer.take("SELECT 1").map_err(Trouble::Login)?;
            let chosen = self.choose(&mut session)?;
            let mut known: BTreeMap<_, _> = self.sources.drain(..).map(|source| (source.name(), source)).collect();
            let mut sources = Vec::new();
            for (at, listed) in chosen {
                sources.extend(match known.remove(&qualified(&listed.schema, &listed.name)) {
                    Some(source) => Some(source),
                    None => self.source(&mut session, at, &listed)?,
                });
            }
            self.sources = sources;
            self.dialer.put_back(session);
        }
        self.round = (0..self.sources.len()).collect();
        Ok(())
    }

    fn begin_query(&mut self, at: usize) -> Result<(Reading, Option<u64>), Trouble> {
        let (source, polling) = (&mut self.sources[at], &self.settings.polling);
        let is_limited = self.settings.take_turns && source.is_incremental();
        let limit = is_limited.then(|| source.cursor.limit_for(polling.batch_size as u64));
        let session = self.dialer.take(self.dialer.login.dialect.begin_reading()).map_err(Trouble::Login)?;
        let rows = session.stream(&source.query(limit))?;
        source.begin(rows.columns())?;
        let key: Vec<_> = source.table.key().into_iter().map(|at| source.table.columns[at].name.as_str()).collect();
        let attributes =
            [("tables", source.table.name.as_str()), ("keyColumns", &key.join(",")), ("threadNumber", "0")];
        let origin = Source {
            name: format!("{}:{}", source.name(), jiff::Timestamp::now().as_microsecond()),
            creator: self.context.stage_id.clone(),
            attributes: attributes.into_iter().map(|(name, value)| (name, value.into())).collect(),
            ..Source::default()
        };
        Ok((polling.read(rows, origin, self.dialer.login.zone(&self.context)), limit))
    }

    /// Goes on to the next table until one gives something, so that a preview shows rows if there are any.
    fn read_rows(&mut self, output: &mut Output) -> Result<(), Trouble> {
        if self.round.is_empty() {
            self.begin_round()?;
        }
        while let Some(&at) = self.round.front().filter(|_| output.count() == 0 && output.deferred.is_none()) {
            let has_more = if self.sources[at].is_read { Ok(Some(false)) } else { self.read_table(at, output) };
            let Some(has_more) = has_more.transpose() else {
                return Ok(());
            };
            self.saved.tables.insert(self.sources[at].name(), self.sources[at].offset());
            self.round.pop_front();
            match has_more? {
                true => self.round.push_back(at),
                false => self.announce(at, output),
            }
        }
        self.is_dry = self.round.is_empty();
        Ok(())
    }

    /// Once its query has ended, tells whether the table has more. On any trouble, the query is given up.
    fn read_table(&mut self, at: usize, output: &mut Output) -> Result<Option<bool>, Trouble> {
        let (mut reading, limit) = self.reading.take().map_or_else(|| self.begin_query(at), Ok)?;
        let (source, before) = (&mut self.sources[at], reading.given);
        let is_incremental = source.is_incremental();
        let has_more =
            reading.give(is_incremental.then_some(&mut source.cursor), self.settings.polling.batch_size, output);
        if reading.given > before {
            *self.spell.get_or_insert(0) += reading.given - before;
            (self.last_row_at, source.is_announced) = (Instant::now(), false);
        }
        if has_more? {
            self.reading = Some((reading, limit));
            return Ok(None);
        }
        let was_cut = limit.is_some_and(|limit| reading.passed >= limit);
        source.cursor.finish(was_cut);
        source.is_read = !is_incremental;
        self.dialer.put_back(reading.finish()?);
        self.failures = 0;
        Ok(Some(was_cut))
    }

    fn announce(&mut self, at: usize, output: &mut Output) {
        if std::mem::replace(&mut self.sources[at].is_announced, true) {
            return;
        }
        let Table { schema, name, .. } = &self.sources[at].table;
        let mut emit = |event_type, field: (&str, Value)| {
            output.emit_event(self.context.event(
                event_type,
                1,
                Map::from_iter([("schema", schema.as_str().into()), field]),
            ));
        };
        emit(TABLE_FINISHED, ("table", name.as_str().into()));
        let siblings = self.sources.iter().filter(|source| source.table.schema == *schema);
        if siblings.clone().all(|source| source.is_announced) {
            emit(SCHEMA_FINISHED, ("tables", Value::List(siblings.map(|it| it.table.name.as_str().into()).collect())));
        }
    }
}

//! Makes records of hits, one search after another.

use std::sync::Arc;

use millrace_connect::{Abandoned, Waiter};
use millrace_record::format::{BadInput, ReadOptions, Reader};
use millrace_record::{Header, Map, RecordError, Source, Value};
use millrace_stage::{Context, Json, Origin, Output, SettingError, StageError, Supply, json};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::offset::Offset;
use super::query::{FieldKind, Query};
use super::scroll::{Index, Scroll};
use crate::client::{Failure, parse};

pub const NO_MORE_DATA: &str = "no-more-data";

pub struct SearchReader {
    index: Index,
    query: Query,
    options: Arc<ReadOptions>,
    source: Arc<Source>,
    context: Context,
    offset: Offset,
    scroll: Option<Scroll>,
    hits: u64,
    /// The records and the errors since `no-more-data`, or `None` if there have been none.
    spell: Option<[i64; 2]>,
}

#[derive(Deserialize)]
struct Hit {
    #[serde(default, rename = "_index")]
    index: String,
    #[serde(default, rename = "_id")]
    id: String,
    sort: [Json; 1],
}

impl Origin for SearchReader {
    fn check(&self) -> Result<(), SettingError> {
        let (waiter, client) = (Waiter::until_stop(&self.context), &self.index.client);
        let blame = |failure: Failure, field| match failure.status() {
            404 => client.blame(&failure, "index"),
            _ => client.blame(&failure, field),
        };
        let all = json!({"_source": false});
        waiter.wait(self.index.try_search(all))?.map_err(|failure| blame(failure, "index"))?;
        let Some(kind) = waiter.wait(self.field_kind())?.map_err(|failure| blame(failure, "index"))? else {
            self.context.log.warn("No index has the offset field yet, so nothing is read until one does.");
            return Ok(());
        };
        waiter.wait(self.index.try_search(self.query.body(&Offset::default(), kind)))?.map_err(|failure| {
            let is_unsortable = self.query.increment.is_some() && failure.reason().contains("ielddata");
            blame(failure, if is_unsortable { "offset_field" } else { "query" })
        })
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        let unreadable = |fault| StageError::new("bad_offset", format!("{fault} Reset the origin."));
        self.offset = offset.map(Offset::from_json).transpose().map_err(unreadable)?.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let cannot_read = |failure: Failure| failure.ending_run("ELASTICSEARCH_22", "Documents cannot be read");
        match &self.scroll {
            Some(scroll) if scroll.is_over => return Ok(self.run_dry(output)),
            Some(scroll) if !scroll.hits.is_empty() => {}
            _ => match Waiter::until_stop(&self.context).wait(self.fetch()) {
                Ok(Ok(true)) => {}
                Ok(Ok(false)) => return Ok(self.run_dry(output)),
                Ok(Err(failure)) if failure.kind() == "search_context_missing_exception" => return self.expired(),
                Ok(Err(failure)) => return Err(cannot_read(failure)),
                Err(Abandoned) => return Ok(Supply::More),
            },
        }
        while !output.is_full()
            && let Some(hit) = self.scroll.as_mut().and_then(|scroll| scroll.hits.pop_front())
        {
            self.give(&hit, output).map_err(cannot_read)?;
        }
        Ok(Supply::More)
    }

    fn offset(&self) -> Json {
        self.offset.to_json()
    }
}

impl SearchReader {
    pub fn new(index: Index, query: Query, options: Arc<ReadOptions>, context: &Context) -> Self {
        let source =
            Arc::new(Source { name: index.name.clone(), creator: context.stage_id.clone(), ..Source::default() });
        let (context, offset) = (context.clone(), Offset::default());
        Self { index, query, options, source, context, offset, scroll: None, hits: 0, spell: Some([0, 0]) }
    }

    /// `None` if there is nothing to search yet.
    async fn field_kind(&self) -> Result<Option<FieldKind>, Failure> {
        match &self.query.increment {
            Some(increment) => self.index.kind_of(&increment.field).await,
            None => Ok(Some(FieldKind::Other)),
        }
    }

    /// Gets the next page, and tells if there is a search. One that is cut short is of no more use.
    async fn fetch(&mut self) -> Result<bool, Failure> {
        self.scroll = Some(match self.scroll.take() {
            Some(mut scroll) => self.index.turn_page(&mut scroll).await.map(|()| scroll)?,
            None => match self.field_kind().await? {
                Some(kind) => self.index.search(&self.query.body(&self.offset, kind)).await?,
                None => return Ok(false),
            },
        });
        Ok(true)
    }

    fn give(&mut self, hit: &RawValue, output: &mut Output) -> Result<(), Failure> {
        let text = hit.get().as_bytes();
        if let Some(increment) = &self.query.increment {
            let Hit { index, id, sort: [value] } = parse(text)?;
            if !self.offset.admit(&value, &index, &id, increment.look_back) {
                return Ok(());
            }
        }
        let item = Reader::new(text, self.options.clone(), self.source.clone()).next().ok_or_else(Failure::strange)?;
        self.spell.get_or_insert_default()[usize::from(item.is_err())] += 1;
        self.hits += 1;
        match item.map_err(|bad| *bad) {
            Ok(mut record) => {
                record.header = Header::new(self.source.clone(), self.hits);
                if let Some(fields) = record.value.as_map_mut().filter(|_| !self.query.has_own_sort()) {
                    fields.remove("sort");
                }
                output.emit(record);
            }
            Err(BadInput { record, error, .. }) => {
                output.reject(record, RecordError::new(error.code, format!("A hit cannot be read. {}", error.message)));
            }
        }
        Ok(())
    }

    fn expired(&self) -> Result<Supply, StageError> {
        let cause = "The cluster ended the search while the pipeline was busy";
        if self.query.increment.is_none() {
            let message = format!("{cause}. Raise Scroll timeout, or lower the batch size.");
            return Err(StageError::new("ELASTICSEARCH_23", message));
        }
        self.context.log.info(format_args!("{cause}, so another begins at the offset."));
        Ok(Supply::More)
    }

    fn run_dry(&mut self, output: &mut Output) -> Supply {
        self.scroll = None;
        if let Some([records, errors]) = self.spell.take().filter(|_| self.context.wants_events) {
            let counts = Map::from_iter([("record-count", Value::Long(records)), ("error-count", Value::Long(errors))]);
            output.emit_event(self.context.event(NO_MORE_DATA, 2, counts));
        }
        self.query.increment.as_ref().map_or(Supply::Finished, |increment| Supply::Idle(increment.interval))
    }
}

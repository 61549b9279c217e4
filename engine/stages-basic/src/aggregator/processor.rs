//! Takes records into the open window, and reports each window that closes.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use millrace_record::expression::EvaluationError;
use millrace_record::{CompactString, Record, RecordError, Value};
use millrace_stage::{Checkpointed, Contents, Context, Json, Output, Prepared, StageError, StatefulProcessor, json};

use super::shelf::Shelf;
use super::totals::Totals;
use super::windows::{Schedule, Window};
use super::{Aggregation, WindowType, WindowingAggregator};

pub struct Aggregator {
    settings: WindowingAggregator,
    schedule: Schedule,
    context: Context,
    window: Window,
    shelf: Shelf,
    /// Since the last checkpoint.
    has_changed: bool,
}

impl Aggregator {
    pub fn new(settings: WindowingAggregator, schedule: Schedule, context: &Context) -> Self {
        // Any totals but a count hold the least and the greatest value.
        let only_counts = settings.aggregations.iter().all(|row| row.group_by.is_none() && row.value.is_none());
        let shelf = Shelf::new(context, if only_counts { Contents::Figures } else { Contents::RecordValues });
        Self { settings, schedule, context: context.clone(), window: Window::default(), shelf, has_changed: false }
    }

    /// Reports the window if its time is up, and sees that one is open.
    fn catch_up(&mut self, output: &mut Output) {
        let now = now();
        match self.window.end() {
            Some(end) if end > now => return,
            Some(end) => self.report(end, output),
            None => {}
        }
        self.window.advance(&self.schedule, now);
        self.has_changed = true;
    }

    /// The group that a record belongs to and what it adds there, unless the filter keeps it out.
    fn measure(&self, row: &Aggregation, record: &Record) -> Result<Option<(CompactString, Totals)>, String> {
        let failed = |error: EvaluationError| error.to_string();
        if !row.filter.as_ref().map_or(Ok(true), |filter| filter.evaluate_bool(record)).map_err(failed)? {
            return Ok(None);
        }
        let group = row.group_by.as_ref().map(|group| group.evaluate_text(record)).transpose().map_err(failed)?;
        let (group, most) = (group.unwrap_or_default(), self.settings.max_groups);
        if self.window.groups_with(&row.name, &group) > most {
            return Err(format!("it has {most} groups already. Group by something coarser, or raise Max groups"));
        }
        let totals = match &row.value {
            Some(value) => row.function.measure(&value.evaluate(record).map_err(failed)?, self.settings.lenient)?,
            None => Totals::one(),
        };
        Ok(Some((group, totals)))
    }

    fn report(&self, time: i64, output: &mut Output) {
        let WindowingAggregator { aggregations, window, event_for_all, event_for_each, as_text, .. } = &self.settings;
        if !self.context.wants_events || aggregations.is_empty() {
            return;
        }
        let window = if *window == WindowType::Sliding { "sliding" } else { "rolling" };
        let mut emit = |scope: &str, body: &Json| {
            let body = if *as_text { body.to_string().into() } else { fields_of(body) };
            output.emit_event(self.context.event(&format!("{window}.window.{scope}"), 1, body));
        };
        let results: Vec<_> = aggregations.iter().map(|row| self.result(row, time)).collect();
        if *event_for_all {
            emit("all.aggregators", &json!(results));
        }
        if *event_for_each {
            results.iter().for_each(|result| emit("aggregator", result));
        }
    }

    fn result(&self, row: &Aggregation, time: i64) -> Json {
        let (name, mut groups) = (&row.name, self.window.sum(&row.name));
        if row.group_by.is_none() {
            let figures = row.function.report(name, &groups.remove("").unwrap_or_default());
            return json!({"name": name, "time": time, "aggregatable": figures});
        }
        let each: Json = groups.iter().map(|(group, totals)| (group, row.function.report(group, totals))).collect();
        let figures = json!({"name": name, "groups": each, "type": "GroupByAggregatable"});
        json!({"name": name, "time": time, "aggregatable": figures, "groupByElements": Vec::from_iter(groups.keys())})
    }
}

impl StatefulProcessor for Aggregator {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        self.catch_up(output);
        self.has_changed = true;
        let (rows, mut measured) = (&self.settings.aggregations, Vec::new());
        for record in records {
            // Everything is measured first, so that an error record is in no total.
            measured.clear();
            let outcome = rows.iter().try_for_each(|row| {
                let refused = |why| format!("The aggregation `{}` cannot take this record: {why}.", row.name);
                measured.extend(self.measure(row, &record).map_err(refused)?.map(|found| (&row.name, found)));
                Ok::<_, String>(())
            });
            match outcome {
                Ok(()) => {
                    measured.iter().for_each(|(name, (group, totals))| self.window.add(name, group, totals));
                    output.emit(record);
                }
                Err(message) => output.reject(record, RecordError::new("AGGREGATOR_01", message)),
            }
        }
        Ok(())
    }
}

impl Checkpointed for Aggregator {
    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        // It may have come from another engine, and must then be put on this one's disk.
        (self.window, self.has_changed) = (self.shelf.restore(state)?, true);
        Ok(())
    }

    fn tick(&mut self, closing: bool, output: &mut Output) -> Result<(), StageError> {
        if !closing {
            self.catch_up(output);
        } else if let Some(end) = self.window.end() {
            self.report(end.min(now()), output);
            (self.window, self.has_changed) = (Window::default(), true);
        }
        Ok(())
    }

    fn prepare(&mut self, _: bool) -> Result<Prepared, StageError> {
        self.shelf.prepare(&self.window, std::mem::take(&mut self.has_changed))
    }

    fn commit(&mut self) -> Result<(), StageError> {
        self.shelf.commit()
    }

    fn wake_at(&self) -> Option<Instant> {
        let left = u64::try_from(self.window.end()? - now()).unwrap_or(0);
        Some(Instant::now() + Duration::from_millis(left))
    }
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn fields_of(json: &Json) -> Value {
    match json {
        Json::Null => Value::NULL,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Long),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::List(items.iter().map(fields_of).collect()),
        Json::Object(map) => Value::ListMap(map.iter().map(|(key, json)| (key.as_str(), fields_of(json))).collect()),
    }
}

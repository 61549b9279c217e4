//! Stages over records of the form `{"n": NUMBER}`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use millrace_record::expression::Expression;
use millrace_record::{FieldPath, Header, Preview, Record, RecordError, Source, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::*;

pub fn registry() -> Registry {
    Registry::new([
        Entry::of::<Count>(),
        Entry::of::<Tail>(),
        Entry::of::<Wait>(),
        Entry::of::<Route>(),
        Entry::of::<Trip>(),
        Entry::of::<Sum>(),
        Entry::of::<Lines>(),
        Entry::of::<End>(),
    ])
}

macro_rules! stage_type {
    ($settings:ty, $name:literal, $role:ident, |$this:ident, $context:ident| $logic:expr) => {
        impl StageType for $settings {
            const ABOUT: About = About {
                stage_type: $name,
                label: $name,
                role: Role::$role,
                library: "test",
                icon: icondata_lu::LuBox,
                streamsets: &[],
            };
            const EXAMPLES: &'static [Example] = &[];
            const EVENTS: &'static [&'static str] = &["any"];

            fn translate(_: &mut Translation) {}

            fn build(self, $context: &Context) -> Result<Logic, SettingError> {
                let $this = self;
                Ok($logic)
            }
        }
    };
}

fn record(n: i64) -> Record {
    Record::new(Value::Map([("n", Value::Long(n))].into_iter().collect()))
}

fn number(record: &Record) -> i64 {
    record.get(&FieldPath::parse("/n").unwrap()).and_then(Value::as_whole).unwrap()
}

/// Counts from 0, and notes the last committed offset in the file `committed`.
#[derive(Form)]
struct Count {
    /// Where it runs dry.
    to: i64,
    /// Whether it then ends for good.
    finishes: bool,
    /// A file that must exist.
    needs: String,
    /// Whether it leaves the making of records to other cores.
    defers: bool,
    /// Rejected.
    garbles: Vec<i64>,
}

struct Counter {
    settings: Count,
    next: i64,
    dir: PathBuf,
    source: Arc<Source>,
}

stage_type!(Count, "count", Origin, |settings, context| Logic::Origin(Box::new(Counter {
    settings,
    next: 0,
    dir: context.base_dir.clone(),
    source: Arc::default()
})));

impl Origin for Counter {
    fn check(&self) -> Result<(), SettingError> {
        fs::metadata(self.dir.join(&self.settings.needs)).map(drop).map_err(|_| SettingError::new("needs", "missing"))
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.next = offset.map_or(0, |offset| offset.as_i64().unwrap());
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        while self.next < self.settings.to {
            if output.is_full() {
                return Ok(Supply::More);
            }
            let room = output.room_to_defer().filter(|_| self.settings.defers);
            let numbers = self.next..self.settings.to.min(self.next + room.map_or(1, |(records, _)| records as i64));
            self.next = numbers.end;
            let (source, garbles) = (self.source.clone(), self.settings.garbles.clone());
            let make = move || {
                let (source, garbles) = (source.clone(), garbles.clone());
                numbers.clone().map(move |n| {
                    let record = Record::with_header(record(n).value, Header::new(source.clone(), n as u64));
                    if garbles.contains(&n) {
                        return Err(Box::new(Rejected {
                            record,
                            error: RecordError::new("COUNT_00", "It is garbled."),
                        }));
                    }
                    Ok(record)
                })
            };
            if room.is_some() { output.defer(1, make) } else { make().for_each(|item| output.hand_on(item)) }
        }
        output.emit_event(record(self.next));
        Ok(if self.settings.finishes { Supply::Finished } else { Supply::Idle(Duration::from_secs(3_600)) })
    }

    fn offset(&self) -> Json {
        json!(self.next)
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        fs::write(self.dir.join("committed"), offset.to_string()).unwrap();
        Ok(())
    }
}

/// Follows the lines of JSON in the file `rows`, and makes the file `looked` after each look.
#[derive(Form)]
struct Tail {
    /// The most records in a batch.
    #[setting(default = 1000)]
    batch: usize,
}

struct Follower {
    batch: usize,
    next: usize,
    dir: PathBuf,
}

stage_type!(Tail, "tail", Origin, |settings, context| Logic::Origin(Box::new(Follower {
    batch: settings.batch,
    next: 0,
    dir: context.base_dir.clone()
})));

impl Origin for Follower {
    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.next = offset.map_or(0, |offset| offset.as_u64().unwrap() as usize);
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        for line in fs::read_to_string(self.dir.join("rows")).unwrap_or_default().lines().skip(self.next) {
            if output.is_full() || output.count() == self.batch {
                return Ok(Supply::More);
            }
            let (types, attributes, field_attributes) = Default::default();
            let preview = Preview { value: line.parse().unwrap(), types, attributes, field_attributes };
            output.emit(Record::from_preview(&preview, Header::default()).unwrap());
            self.next += 1;
        }
        File::create(self.dir.join("looked")).unwrap();
        Ok(Supply::Idle(Duration::from_millis(20)))
    }

    fn offset(&self) -> Json {
        json!(self.next)
    }
}

/// Holds each batch until it is told to stop.
#[derive(Form)]
struct Wait {}

struct Waiter(Context);

stage_type!(Wait, "wait", Processor, |_settings, context| Logic::StatefulProcessor(Box::new(Waiter(context.clone()))));

impl StatefulProcessor for Waiter {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        while !self.0.stop.is_cancelled() {
            std::thread::sleep(Duration::from_millis(5));
        }
        output.lanes[0] = records;
        Ok(())
    }
}

impl Checkpointed for Waiter {}

/// Sends each record to the first route that it meets.
#[derive(Form)]
struct Route {
    /// The routes.
    routes: Vec<RouteRow>,
}

#[derive(Form)]
struct RouteRow {
    /// Its output.
    #[setting(required)]
    output: OutputName,
    /// Its condition.
    when: Expression,
}

stage_type!(Route, "route", Processor, |route, _context| {
    assert!(route.routes.iter().all(|row| !row.output.0.is_empty()));
    Logic::Processor(Box::new(route))
});

impl Processor for Route {
    fn process(&self, record: Record, output: &mut Output) {
        let lane = self.routes.iter().position(|row| row.when.evaluate_bool(&record).unwrap());
        output.emit_to(lane.unwrap_or(self.routes.len()), record);
    }
}

/// Passes records on, but for those that it is told to trip over.
#[derive(Form)]
struct Trip {
    /// Rejected.
    rejects: Vec<i64>,
    /// Panics.
    panics_at: Option<i64>,
    /// Is slow, so that later batches overtake this one.
    dawdles_at: Option<i64>,
    /// Is added to each number that passes.
    #[setting(default = 0)]
    adds: i64,
}

stage_type!(Trip, "trip", Processor, |trip, _context| Logic::Processor(Box::new(trip)));

impl Transform for Trip {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let n = number(record);
        assert_ne!(self.panics_at, Some(n), "asked to panic");
        if self.dawdles_at == Some(n) {
            std::thread::sleep(Duration::from_millis(100));
        }
        if self.rejects.contains(&n) {
            return Err(RecordError::new("TRIP_00", format!("{n} is bad")));
        }
        record.set(&FieldPath::parse("/n").unwrap(), Value::Long(n + self.adds)).unwrap();
        Ok(())
    }
}

/// Replaces each number with the sum so far.
#[derive(Form)]
struct Sum {
    /// The sum before the first record.
    #[setting(default = 0)]
    total: i64,
}

stage_type!(Sum, "sum", Processor, |sum, _context| Logic::StatefulProcessor(Box::new(sum)));

impl StatefulProcessor for Sum {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        for input in records {
            self.total += number(&input);
            output.emit(record(self.total));
        }
        Ok(())
    }
}

impl Checkpointed for Sum {
    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        self.total = state.map_or(self.total, |state| state.as_i64().unwrap());
        Ok(())
    }

    fn prepare(&mut self, _closing: bool) -> Result<Prepared, StageError> {
        Ok(Prepared { state: json!(self.total), flush: None })
    }
}

/// Finishes the run at its first record.
#[derive(Form)]
struct End {
    /// Whether the next run reads from the beginning.
    resets: bool,
}

stage_type!(End, "end", Executor, |end, _context| Logic::Destination(Box::new(end)));

impl Destination for End {
    fn write(&mut self, _: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        output.finish = Some(Finish { reset_origin: self.resets });
        Ok(())
    }
}

impl Checkpointed for End {}

/// Writes a number on each line of a file named after the stage. While it is open, so is `NAME.open`. Once it is
/// closed, it gives its count of lines as an event.
#[derive(Form)]
struct Lines {
    /// Fails after writing this number.
    fails_at: Option<i64>,
    /// Fails only the first time.
    recovers: bool,
    /// Cannot take a write back.
    forgets: bool,
    /// What to write in place of the number.
    text: Option<Expression>,
}

struct LineWriter {
    settings: Lines,
    path: PathBuf,
    file: Option<File>,
    closing: bool,
    is_open: bool,
    event: Option<Record>,
}

stage_type!(Lines, "lines", Destination, |settings, context| Logic::Destination(Box::new(LineWriter {
    settings,
    path: context.resolve(&context.stage_id),
    file: None,
    closing: false,
    is_open: true,
    event: None
})));

struct LineEncoder(Option<Expression>);

impl Encoder for LineEncoder {
    fn encode(&self, records: Vec<Record>, so_far: Option<Encoded>, _: &mut Output) -> Encoded {
        let line = |record: &Record| match &self.0 {
            Some(text) => text.evaluate_text(record).unwrap().into(),
            None => number(record).to_string(),
        };
        let mut lines: Box<Vec<String>> = so_far.map_or_else(Box::default, |lines| lines.downcast().unwrap());
        lines.extend(records.iter().map(line));
        lines
    }
}

impl Destination for LineWriter {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        self.write_encoded(self.encoder().unwrap().encode(records, None, output), output)
    }

    fn is_transactional(&self) -> bool {
        !self.settings.forgets
    }

    fn encoder(&self) -> Option<Box<dyn Encoder>> {
        Some(Box::new(LineEncoder(self.settings.text.clone())))
    }

    fn write_encoded(&mut self, encoded: Encoded, _: &mut Output) -> Result<(), StageError> {
        for line in *encoded.downcast::<Vec<String>>().unwrap() {
            self.file.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
            let fails = || !self.settings.recovers || File::create_new(self.path.with_extension("failed")).is_ok();
            if self.settings.fails_at.is_some_and(|n| n.to_string() == line) && fails() {
                return Err(StageError::new("LINES_00", "The disk is full.").with_detail(line));
            }
        }
        Ok(())
    }
}

impl Checkpointed for LineWriter {
    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        File::create(self.path.with_extension("open")).unwrap();
        let file = self.file.insert(File::options().create(true).append(true).open(&self.path).unwrap());
        if !self.settings.forgets {
            file.set_len(state.map_or(0, |length| length.as_u64().unwrap())).unwrap();
        }
        Ok(())
    }

    fn tick(&mut self, _closing: bool, output: &mut Output) -> Result<(), StageError> {
        output.events.extend(self.event.take());
        Ok(())
    }

    fn prepare(&mut self, closing: bool) -> Result<Prepared, StageError> {
        self.closing = closing;
        Ok(Prepared { state: json!(fs::metadata(&self.path).unwrap().len()), flush: None })
    }

    fn commit(&mut self) -> Result<(), StageError> {
        if self.closing && std::mem::take(&mut self.is_open) {
            fs::remove_file(self.path.with_extension("open")).unwrap();
            self.event = Some(record(fs::read_to_string(&self.path).unwrap().lines().count() as i64));
        }
        Ok(())
    }

    fn wake_at(&self) -> Option<Instant> {
        self.event.as_ref().map(|_| Instant::now())
    }
}

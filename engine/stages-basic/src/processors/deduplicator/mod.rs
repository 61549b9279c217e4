//! Record Deduplicator.

mod fingerprint;
mod log;
mod window;

use millrace_record::{PathPattern, Record};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Checkpointed, Choice, Contents, Context, Example, Form, Json, Logic, Output, Prepared, Role, SettingError,
    StageError, StageType, StatefulProcessor,
};

use self::fingerprint::Fingerprinter;
use self::log::Log;
use self::window::Window;

const UNIQUE: usize = 0;
const DUPLICATE: usize = 1;

/// Sends each record to `unique`, or to `duplicate` if it equals a recent one.
///
/// Types count, so `1` and `"1"` differ; the order of a map's fields does not. A duplicate does not renew its
/// original's place in the window. The window is kept on the engine's disk in step with the checkpoints, so it survives
/// a restart or a crash. It starts empty after the origin is reset. When the job moves to another engine, the
/// fingerprints of the last 2,730 unique records go with it.
#[derive(Form)]
pub struct Deduplicator {
    /// What must be equal for a record to be a duplicate.
    #[setting(tab = "Duplicates", default = "all_fields")]
    compare: Compare,
    /// The paths of the fields to compare. Wildcards are allowed. A record that lacks one is an error (DEDUP_04).
    #[setting(required, example = "/order_id", when(compare = "listed_fields"))]
    fields: Vec<PathPattern>,
    /// How many unique records to remember. Each takes up to about 80 bytes of memory and 50 of disk.
    #[setting(label = "Records to remember", default = 1_000_000, min = 1)]
    max_records: u32,
    /// How long to remember a record. 0 means no limit.
    #[setting(label = "Seconds to remember", default = 0)]
    max_seconds: u32,
    /// Compares as Data Collector does, which can take different records for equal: names are ignored, the values of
    /// all fields run together, and a listed map or list, or any ZONED_DATETIME, counts for nothing.
    #[setting(advanced)]
    lenient: bool,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Compare {
    AllFields,
    ListedFields,
}

impl StageType for Deduplicator {
    const ABOUT: About = About {
        stage_type: "record_deduplicator",
        label: "Record Deduplicator",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuCopyX,
        streamsets: &["com_streamsets_pipeline_stage_processor_dedup_DeDupDProcessor"],
    };

    const OUTPUTS: &'static [&'static str] = &["unique", "duplicate"];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Keep the first record of each order",
        settings: "
compare: listed_fields
fields: [/order]",
        input: r#"
{"order": 1001, "attempt": 1}
{"order": 1002, "attempt": 1}
{"order": 1001, "attempt": 2}"#,
        outputs: &[
            r#"
{"order": 1001, "attempt": 1}
{"order": 1002, "attempt": 1}"#,
            r#"{"order": 1001, "attempt": 2}"#,
        ],
    }];

    fn translate(from: &mut Translation) {
        let choices = [("ALL_FIELDS", "all_fields"), ("SPECIFIED_FIELDS", "listed_fields")];
        from.choice("compare", "compareFields", "ALL_FIELDS", &choices);
        from.list("fields", "fieldsToCompare");
        from.number("max_records", "recordCountWindow", 1_000_000);
        from.number("max_seconds", "timeWindowSecs", 0);
        from.set("lenient", true);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let fields = (self.compare == Compare::ListedFields).then_some(self.fields);
        Ok(Logic::StatefulProcessor(Box::new(Sieve {
            fingerprinter: Fingerprinter { fields, lenient: self.lenient },
            window: Window::new(self.max_records, self.max_seconds),
            log: Log::new(context.private_dir.clone()),
            context: context.clone(),
        })))
    }
}

/// Only a checkpoint writes to disk, so a preview leaves nothing there.
struct Sieve {
    fingerprinter: Fingerprinter,
    window: Window,
    log: Log,
    context: Context,
}

impl StatefulProcessor for Sieve {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let now = jiff::Timestamp::now().as_millisecond();
        for record in records {
            match self.fingerprinter.of(&record) {
                Ok(print) => output.emit_to(if self.window.admit(print, now) { UNIQUE } else { DUPLICATE }, record),
                Err(error) => output.reject(record, error),
            }
        }
        Ok(())
    }
}

impl Checkpointed for Sieve {
    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        let carried = || self.context.courier.as_ref()?.unpack(&state?["parcel"]).map(|bytes| log::from_parcel(&bytes));
        self.window.restore(self.log.restore(state)?.or_else(carried).unwrap_or_default());
        Ok(())
    }

    fn prepare(&mut self, closing: bool) -> Result<Prepared, StageError> {
        let unsaved = self.window.take_unsaved();
        let mut prepared = self.log.prepare(self.window.entries(), unsaved);
        if let Some(courier) = self.context.courier_for(closing).filter(|_| !prepared.state.is_null()) {
            prepared.state["parcel"] = courier.pack(&log::to_parcel(self.window.entries()), Contents::Figures);
        }
        Ok(prepared)
    }

    fn commit(&mut self) -> Result<(), StageError> {
        self.log.commit()
    }
}

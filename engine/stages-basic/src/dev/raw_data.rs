//! Dev Raw Data.

use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use millrace_record::format::BadInput;
use millrace_record::{Record, RecordError, Source, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Context, Example, Form, Json, Logic, LongText, Origin, Output, ParseRaw, Role, SettingError, Settings,
    StageError, StageType, Supply, Upload,
};

use super::{offset_of, records_in};
use crate::formats::{BadInputCodes, ReadFormat};

const EVENT: &str = "raw-data-event";
const UNREADABLE: &str = "SERVICE_ERROR_001";
const SAMPLE: &str = r#"{"id": 1, "item": "tea", "price": 4.5, "quantity": 2}
{"id": 2, "item": "bread", "price": 3.2, "quantity": 1}
{"id": 3, "item": "honey", "price": 7.8, "quantity": 3}
"#;

/// Reads records from text that you type or paste, for trying a pipeline out.
///
/// The text is read as a file in the chosen data format would be, and whatever makes no record becomes an error. A
/// stopped run resumes where it was, and one that finished starts afresh.
#[derive(Form)]
pub struct DevRawData {
    /// The text to read. Parameters such as `${REGION}` are filled in.
    #[setting(tab = "Data", required, default = SAMPLE)]
    data: LongText,
    /// Finishes the run at the end of the text. Otherwise the text is read again and again until the run is stopped.
    #[setting(label = "Stop at the end", default = true)]
    stop_at_end: bool,
    /// Text in the same format. Each of its records becomes an event, each time that the end of the data is reached.
    #[setting(advanced)]
    event_data: LongText,
    #[setting(flatten, default_of = ("format", "json"))]
    format: ReadFormat,
}

impl StageType for DevRawData {
    const ABOUT: About = About {
        stage_type: "dev_raw_data",
        label: "Dev Raw Data",
        role: Role::Origin,
        library: "dev",
        icon: icondata_lu::LuBraces,
        streamsets: &["com_streamsets_pipeline_stage_devtest_rawdata_RawDataDSource"],
    };

    const EVENTS: &'static [&'static str] = &[EVENT];

    const PARSE_RAW: Option<ParseRaw> =
        Some(|raw, settings, context, output| BadInputCodes::Always(UNREADABLE).parse(raw, settings, context, output));

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Two rows of CSV",
        settings: "
data: |
  sku,colour
  A1,red
  B2,green
format: delimited",
        input: "",
        outputs: &[r#"
{"sku": "A1", "colour": "red"}
{"sku": "B2", "colour": "green"}"#],
    }];

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        super::accept_offset(upload)
    }

    fn translate(from: &mut Translation) {
        from.text("data", "rawData", "");
        from.text("event_data", "eventData", "");
        from.flag("stop_at_end", "stopAfterFirstBatch", false);
        ReadFormat::translate(from, &[]);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let source = Source { name: "rawData".to_owned(), creator: context.stage_id.clone(), ..Source::default() };
        let (opener, source) = (self.format.opener(context)?, Arc::new(source));
        let read = |text: String| opener.open(Cursor::new(text), None, source.clone());
        let events = Some(self.event_data.0).filter(|text| context.wants_events && !text.is_empty()).map(read);
        let events = events.into_iter().flatten().map(|item| item.map(|record| record.value)).collect::<Result<_, _>>();
        let events = events.map_err(|bad| SettingError::new("event_data", bad.error.message))?;
        let (items, context) = (read(self.data.0).collect(), context.clone());
        Ok(Logic::Origin(Box::new(Replay { items, events, context, next: 0, stop_at_end: self.stop_at_end })))
    }
}

struct Replay {
    items: Vec<Result<Record, Box<BadInput>>>,
    events: Vec<Value>,
    context: Context,
    next: usize,
    stop_at_end: bool,
}

impl Origin for Replay {
    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.next = usize::try_from(records_in(offset)?).unwrap_or(usize::MAX);
        Ok(())
    }

    /// A batch ends with the text, so that a preview shows each record once.
    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        while let Some(item) = self.items.get(self.next) {
            if output.is_full() {
                return Ok(Supply::More);
            }
            match item.clone() {
                Ok(record) => output.emit(record),
                Err(bad) => output.reject(bad.record, RecordError::new(UNREADABLE, bad.error.message)),
            }
            self.next += 1;
        }
        self.events.iter().for_each(|body| output.emit_event(self.context.event(EVENT, 1, body.clone())));
        self.next = 0;
        Ok(if self.stop_at_end {
            Supply::Finished
        } else if self.items.is_empty() {
            Supply::Idle(Duration::from_secs(60))
        } else {
            Supply::More
        })
    }

    fn offset(&self) -> Json {
        offset_of(self.next as u64)
    }
}

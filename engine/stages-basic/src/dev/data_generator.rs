//! Dev Data Generator.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use millrace_record::{BigDecimal, FieldPath, Header, Record, Source, Step, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Context, Example, Form, Json, Logic, Origin, Output, Role, SettingError, Settings, StageError,
    StageType, Supply, Upload, json,
};

use super::fake::Content;
use super::{offset_of, records_in};

/// Makes records of random values, for trying a pipeline out or putting it under load.
///
/// It gives a batch, waits, and goes on until it is stopped or reaches its record limit. A stopped run resumes where it
/// was, and one that reached the limit starts afresh.
///
/// Names, addresses and the like are put together from short lists of words. E-mail and web addresses are under
/// `example.com` and its kin, so they reach no one.
#[derive(Form)]
pub struct DevDataGenerator {
    /// The fields of each record, in order.
    #[setting(tab = "Data", default = json!([
        {"name": "id", "type": "long_sequence"},
        {"name": "customer", "type": "name"},
        {"name": "city", "type": "city"},
        {"name": "amount", "type": "decimal", "precision": 5},
        {"name": "ordered_at", "type": "now"},
    ]))]
    fields: Vec<FieldRow>,
    /// The type of the record's root. Delimited output needs a list-map.
    #[setting(label = "Root type", advanced, default = "list_map")]
    root: Root,
    /// Text to put in the header of each record.
    #[setting(advanced)]
    header_attributes: Vec<Attribute>,
    /// With the same seed, each run gives the same values. Blank gives new ones.
    #[setting(advanced, example = "42")]
    seed: Option<u64>,
    /// With events on, each record is also given as an event of this type.
    #[setting(advanced, required, default = "generated-event")]
    event_type: String,
    /// How many records to give between two delays.
    #[setting(tab = "Pace", default = 100, min = 1)]
    batch_size: u64,
    /// How long to wait after each batch. 0 goes as fast as the pipeline can.
    #[setting(label = "Delay (ms)", default = 1000)]
    delay_ms: u32,
    /// The run finishes after this many records. 0 is no limit.
    #[setting(default = 0)]
    record_limit: u64,
}

#[derive(Form)]
struct FieldRow {
    /// The field's name, without a slash.
    #[setting(required, example = "customer")]
    name: String,
    /// What to fill it with.
    #[setting(default = "string")]
    r#type: Content,
    /// The most digits in all.
    #[setting(default = 10, min = 1, max = 18, when(r#type = "decimal"))]
    precision: u32,
    /// The digits after the decimal point.
    #[setting(default = 2, max = 1000, when(r#type = "decimal"))]
    scale: u32,
    /// The chance that the field is null.
    #[setting(label = "Nulls (%)", default = 0, max = 100)]
    null_percent: u32,
}

#[derive(Form)]
struct Attribute {
    /// The name of the attribute.
    #[setting(required, example = "table")]
    name: String,
    /// Its text.
    #[setting(example = "orders")]
    value: String,
}

#[derive(Clone, Copy, Choice)]
enum Root {
    #[choice(label = "List-map")]
    ListMap,
    Map,
}

impl StageType for DevDataGenerator {
    const ABOUT: About = About {
        stage_type: "dev_data_generator",
        label: "Dev Data Generator",
        role: Role::Origin,
        library: "dev",
        icon: icondata_lu::LuDices,
        streamsets: &["com_streamsets_pipeline_stage_devtest_RandomDataGeneratorSource"],
    };

    const EVENTS: &'static [&'static str] = &["generated-event"];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Three numbered records",
        settings: "
fields:
  - name: id
    type: long_sequence
record_limit: 3",
        input: "",
        outputs: &[r#"
{"id": 0}
{"id": 1}
{"id": 2}"#],
    }];

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        super::accept_offset(upload)
    }

    fn translate(from: &mut Translation) {
        from.table("fields", "dataGenConfigs", |row| {
            if !row.has("field") {
                return;
            }
            row.text("name", "field", "");
            match Content::from_streamsets(&row.get_text("type", "STRING")) {
                Some(choice) => row.set("type", choice),
                None => row.unsupported("Other kinds of fake data in Dev Data Generator", ["field", "type"]),
            }
            row.number("precision", "precision", 10);
            // Data Collector draws a long, so more digits than it has are never filled.
            if row.get_number("precision", 10).is_some_and(|precision| precision > 18) {
                row.set("precision", 18);
            }
            row.number("scale", "scale", 2);
            if row.has("fieldAttributes") {
                row.unsupported("Field attributes in Dev Data Generator", ["field", "fieldAttributes"]);
            }
        });
        from.same_choice("root", "rootFieldType", "MAP");
        from.table("header_attributes", "headerAttributes", |row| {
            row.text("name", "key", "");
            row.text("value", "value", "");
        });
        if from.has("eventName") {
            from.text("event_type", "eventName", "");
        }
        from.number("batch_size", "batchSize", 1000);
        from.number("delay_ms", "delay", 1000);
        from.number("record_limit", "numberOfRecords", 0);
        if from.get_number("numThreads", 1) != Some(1) {
            from.harmless("Several threads in Dev Data Generator", "numThreads");
        }
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let attributes = self.header_attributes.iter().map(|row| (row.name.as_str(), row.value.as_str().into()));
        let source = Source {
            name: "random".to_owned(),
            creator: context.stage_id.clone(),
            attributes: attributes.collect(),
            ..Source::default()
        };
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..));
        Ok(Logic::Origin(Box::new(Generator {
            settings: self,
            source: Arc::new(source),
            context: context.clone(),
            seed,
            given: 0,
        })))
    }
}

struct Generator {
    settings: DevDataGenerator,
    source: Arc<Source>,
    context: Context,
    seed: u64,
    given: u64,
}

impl Generator {
    /// A record depends on the seed and its number alone, so a resumed run gives what an unbroken one would.
    fn record(&self, number: u64) -> Record {
        let mut random =
            Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ Rng::with_seed(number).u64(..).rotate_left(1));
        let rows = &self.settings.fields;
        let fields = rows.iter().map(|row| (row.name.as_str(), row.value(number, &mut random))).collect();
        let root = match self.settings.root {
            Root::ListMap => Value::ListMap(fields),
            Root::Map => Value::Map(fields),
        };
        let mut record = Record::with_header(root, Header::new(self.source.clone(), number));
        for row in rows.iter().filter(|row| row.r#type == Content::Decimal) {
            let path = FieldPath::default().child(Step::Key(row.name.as_str().into()));
            record.set_field_attribute(&path, "precision", row.precision.to_string());
            record.set_field_attribute(&path, "scale", row.scale.to_string());
        }
        record
    }

    fn event(&self, record: &Record) -> Record {
        let mut event = self.context.event(&self.settings.event_type, 1, record.value.clone());
        self.source.attributes.iter().for_each(|(name, value)| event.header.set_attribute(name, value.clone()));
        event
    }

    fn is_finished(&self) -> bool {
        (1..=self.given).contains(&self.settings.record_limit)
    }
}

impl FieldRow {
    fn value(&self, number: u64, random: &mut Rng) -> Value {
        let value = match self.r#type {
            Content::Decimal => {
                BigDecimal::new(random.u64(..10_u64.pow(self.precision)).into(), self.scale.into()).into()
            }
            other => other.make(number, random),
        };
        if self.null_percent > 0 && random.u32(..100) < self.null_percent {
            Value::Null(value.value_type())
        } else {
            value
        }
    }
}

impl Origin for Generator {
    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.given = records_in(offset)?;
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let DevDataGenerator { batch_size, delay_ms, .. } = self.settings;
        while !self.is_finished() && !output.is_full() {
            let record = self.record(self.given);
            if self.context.wants_events {
                output.emit_event(self.event(&record));
            }
            output.emit(record);
            self.given += 1;
            if delay_ms > 0 && self.given.is_multiple_of(batch_size) && !self.is_finished() {
                return Ok(Supply::MoreAfter(Duration::from_millis(delay_ms.into())));
            }
        }
        Ok(if self.is_finished() { Supply::Finished } else { Supply::More })
    }

    fn offset(&self) -> Json {
        offset_of(if self.is_finished() { 0 } else { self.given })
    }
}

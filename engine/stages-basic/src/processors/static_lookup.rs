//! Static Lookup.

use std::collections::HashMap;

use millrace_record::expression::Expression;
use millrace_record::{CompactString, FieldPath, Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Role, SettingError, StageType, Transform, json};

/// Looks keys up in a table that is part of the pipeline, and puts their values in fields.
///
/// Keys and values are text, and case matters. A key that is not in the table changes nothing.
#[derive(Form)]
pub struct StaticLookup {
    /// What to look up, and where to put it.
    #[setting(tab = "Lookup", required, default = json!([{}]))]
    lookups: Vec<Lookup>,
    /// The table. If a key is there twice, the later row counts.
    #[setting(required)]
    values: Vec<Pair>,
    /// Lets a key use what the lookups above it found. Otherwise every key sees the record as it came.
    #[setting(label = "Chain lookups", default = true)]
    chained: bool,
}

#[derive(Form)]
struct Lookup {
    /// An expression that gives the key.
    #[setting(example = "${record:value('/country_code')}")]
    key: Expression,
    /// The path of the field to set.
    #[setting(example = "/country")]
    field: FieldPath,
}

#[derive(Form)]
struct Pair {
    /// The text to find.
    #[setting(example = "SE")]
    key: String,
    /// The text to put in the field.
    #[setting(example = "Sweden")]
    value: String,
}

impl StageType for StaticLookup {
    const ABOUT: About = About {
        stage_type: "static_lookup",
        label: "Static Lookup",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuBookKey,
        streamsets: &["com_streamsets_pipeline_stage_processor_kv_local_LocalLookupDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Spell out a country's code",
        settings: "
lookups:
  - key: ${record:value('/code')}
    field: /country
values:
  - {key: SE, value: Sweden}
  - {key: PT, value: Portugal}",
        input: r#"
{"code": "PT"}
{"code": "XX"}"#,
        outputs: &[r#"
{"code": "PT", "country": "Portugal"}
{"code": "XX"}"#],
    }];

    fn translate(from: &mut Translation) {
        let is_chained = from.get_text("conf.mode", "BATCH") == "RECORD";
        from.set("chained", is_chained);
        // In batch mode, Data Collector keeps one key for each output field: that of its last row.
        let rows = from.get("conf.lookups").and_then(|rows| rows.as_array()).into_iter().flatten();
        let last_keys: HashMap<_, _> =
            rows.map(|row| (row["outputFieldPath"].as_str().map(str::to_owned), row["keyExpr"].clone())).collect();
        from.table("lookups", "conf.lookups", |row| {
            row.text("key", "keyExpr", "");
            row.text("field", "outputFieldPath", "");
            let last = last_keys.get(&Some(row.get_text("outputFieldPath", "")));
            if let Some(key) = last.filter(|key| !is_chained && key.is_string()) {
                row.set("key", key.clone());
            }
        });
        from.table("values", "conf.values", |row| {
            row.text("key", "key", "");
            row.text("value", "value", "");
        });
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let values = self.values.into_iter().map(|pair| (pair.key.into(), pair.value.into())).collect();
        Ok(Logic::Processor(Box::new(Table { values, lookups: self.lookups, chained: self.chained })))
    }
}

struct Table {
    values: HashMap<CompactString, CompactString>,
    lookups: Vec<Lookup>,
    chained: bool,
}

impl Transform for Table {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        if self.chained || self.lookups.len() == 1 {
            return self.lookups.iter().try_for_each(|lookup| lookup.put(self.find(lookup, record)?, record));
        }
        let found = self.lookups.iter().map(|lookup| self.find(lookup, record)).collect::<Result<Vec<_>, _>>()?;
        self.lookups.iter().zip(found).try_for_each(|(lookup, value)| lookup.put(value, record))
    }
}

impl Table {
    fn find(&self, Lookup { key, .. }: &Lookup, record: &Record) -> Result<Option<&str>, RecordError> {
        let failed = |error| RecordError::new("LOOKUP_01", format!("Cannot evaluate {}: {error}", key.text()));
        Ok(self.values.get(&key.evaluate_text(record).map_err(failed)?).map(CompactString::as_str))
    }
}

impl Lookup {
    fn put(&self, found: Option<&str>, record: &mut Record) -> Result<(), RecordError> {
        let Some(value) = found else { return Ok(()) };
        record
            .set(&self.field, value.into())
            .map(drop)
            .map_err(|error| RecordError::new("LOOKUP_02", format!("{error}.")))
    }
}

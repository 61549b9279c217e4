//! Schema Generator.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use millrace_formats_binary::avro::{Inference, Schema};
use millrace_record::expression::Expression;
use millrace_record::{CompactString, Map, Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Json, Logic, Role, SettingError, StageType, Transform};

/// Describes each record with an Avro schema, and puts that in a header attribute.
///
/// A stage that writes Avro or Parquet can take its schema from there. A record is an error if it has a type that Avro
/// lacks, an empty list, or a list whose items differ in type.
#[derive(Form)]
pub struct SchemaGenerator {
    /// The name of the schema's record: letters, digits and `_`.
    #[setting(tab = "Schema", label = "Schema name", default = "Row", required)]
    name: String,
    /// The header attribute that gets the schema.
    #[setting(default = "avroSchema", required, advanced)]
    attribute: String,
    /// Qualifies the name.
    #[setting(example = "com.example", advanced)]
    namespace: String,
    /// The schema's description.
    #[setting(advanced)]
    doc: String,
    /// Lets every field be null.
    #[setting(label = "Nullable fields", default = true)]
    nullable: bool,
    /// Makes null the default, so that a field may also be missing.
    #[setting(label = "Default to null", default = true, when(nullable = true))]
    null_by_default: bool,
    /// The default for the fields of each type.
    #[setting(when(nullable = false))]
    defaults: Vec<TypeDefault>,
    /// Describes a nested map as a record, whose fields may differ in type. Otherwise it is an Avro map.
    #[setting(default = true)]
    nested_records: bool,
    /// Describes a SHORT as an int and a CHAR as a string. Otherwise they are errors.
    #[setting(default = true, advanced)]
    expand_types: bool,
    /// The field attribute that gives a decimal's number of digits.
    #[setting(tab = "Decimals", default = "precision")]
    precision_attribute: String,
    /// The field attribute that gives how many of them are after the point.
    #[setting(default = "scale")]
    scale_attribute: String,
    /// For a decimal without the attribute. With -1, it is an error.
    #[setting(default = -1, min = -1)]
    default_precision: i32,
    /// For a decimal without the attribute. With -1, it is an error.
    #[setting(default = -1, min = -1)]
    default_scale: i32,
    /// Records with one key get the schema of the first of them. If this is blank, each record is looked at.
    #[setting(tab = "Cache", example = "${record:attribute('table')}")]
    cache_key: Option<Expression>,
    /// How many keys are remembered.
    #[setting(default = 50, min = 1, max = 100_000)]
    cache_size: usize,
}

#[derive(Form)]
struct TypeDefault {
    /// The type of the fields.
    #[setting(label = "Type", default = "string")]
    of: AvroType,
    /// Their default.
    value: String,
}

#[derive(Debug, Clone, Copy, Choice)]
enum AvroType {
    Boolean,
    Integer,
    Long,
    Float,
    Double,
    String,
}

impl StageType for SchemaGenerator {
    const ABOUT: About = About {
        stage_type: "schema_generator",
        label: "Schema Generator",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuListTree,
        streamsets: &["com_streamsets_pipeline_stage_processor_schemagen_SchemaGeneratorDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Give each record an avroSchema attribute, and leave its fields as they are",
        settings: "name: Sale",
        input: r#"{"id": 1, "item": "tea"}"#,
        outputs: &[r#"{"id": 1, "item": "tea"}"#],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["config."], |from| {
            if from.get_text("schemaType", "AVRO") != "AVRO" {
                from.unsupported("Generating a schema other than Avro", "schemaType");
            }
            from.text("name", "schemaName", "");
            from.text("attribute", "attributeName", "avroSchema");
            from.text("namespace", "avroNamespace", "");
            from.text("doc", "avroDoc", "");
            if from.flag("nullable", "avroNullableFields", false) {
                from.flag("null_by_default", "avroDefaultNullable", true);
            } else {
                from.table("defaults", "avroDefaultTypes", |row| {
                    row.same_choice("of", "avroType", "STRING");
                    row.text("value", "defaultValue", "");
                });
            }
            from.set("nested_records", false);
            from.flag("expand_types", "avroExpandTypes", false);
            from.text("precision_attribute", "precisionAttribute", "precision");
            from.text("scale_attribute", "scaleAttribute", "scale");
            from.number("default_precision", "defaultPrecision", -1);
            from.number("default_scale", "defaultScale", -1);
            if from.get_flag("enableCache", false) {
                from.text("cache_key", "cacheKeyExpression", "");
                from.number("cache_size", "cacheSize", 50);
            }
        });
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let mut defaults: Vec<(&str, Json)> = Vec::new();
        for (at, row) in self.defaults.iter().enumerate() {
            let refuse = |column, message| SettingError::new(format!("defaults[{at}].{column}"), message);
            let (kind, value) = row.parse();
            if defaults.iter().any(|(earlier, _)| *earlier == kind) {
                return Err(
                    refuse("of", format!("There is a default for {kind} already.")).with_code("SCHEMA_GEN_0009")
                );
            }
            defaults.push((kind, value.ok_or_else(|| refuse("value", format!("`{}` is no {kind}.", row.value)))?));
        }
        let inference = Inference {
            name: self.name,
            namespace: self.namespace,
            doc: self.doc,
            nullable: self.nullable,
            null_by_default: self.null_by_default,
            defaults,
            expand_types: self.expand_types,
            nested_records: self.nested_records,
            precision: (self.precision_attribute, Some(self.default_precision.into())),
            scale: (self.scale_attribute, Some(self.default_scale.into())),
            roomy: false,
        };
        let empty = inference.schema_of(&Record::new(Map::new())).unwrap_or_default();
        Schema::parse(&empty).map_err(|cause| SettingError::new("name", format!("Avro refuses the name: {cause}")))?;
        let Self { attribute, cache_key, cache_size, .. } = self;
        Ok(Logic::Processor(Box::new(Describer {
            inference,
            attribute,
            cache_key,
            cache_size,
            cache: Mutex::default(),
        })))
    }
}

impl TypeDefault {
    /// A blank value is the type's zero.
    fn parse(&self) -> (&'static str, Option<Json>) {
        let text = self.value.trim();
        let number = if text.is_empty() { "0" } else { text };
        let fraction = || number.parse().ok().filter(|number: &f64| number.is_finite()).map(Json::from);
        match self.of {
            AvroType::Boolean if text.is_empty() => ("boolean", Some(false.into())),
            AvroType::Boolean => ("boolean", text.to_lowercase().parse::<bool>().ok().map(Json::from)),
            AvroType::Integer => ("int", number.parse::<i32>().ok().map(Json::from)),
            AvroType::Long => ("long", number.parse::<i64>().ok().map(Json::from)),
            AvroType::Float => ("float", fraction()),
            AvroType::Double => ("double", fraction()),
            AvroType::String => ("string", Some(self.value.as_str().into())),
        }
    }
}

struct Describer {
    inference: Inference,
    attribute: String,
    cache_key: Option<Expression>,
    cache_size: usize,
    cache: Mutex<HashMap<CompactString, String>>,
}

impl Transform for Describer {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let schema = match &self.cache_key {
            Some(key) => self.cached(key, record)?,
            None => self.inference.schema_of(record)?,
        };
        record.header.set_attribute(&self.attribute, schema);
        Ok(())
    }
}

impl Describer {
    fn cached(&self, key: &Expression, record: &Record) -> Result<String, RecordError> {
        let failed =
            |error| RecordError::new("SCHEMA_GEN_0010", format!("The cache key cannot be worked out: {error}."));
        let key = key.evaluate_text(record).map_err(failed)?;
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(schema) = cache.get(&key) {
            return Ok(schema.clone());
        }
        if cache.len() >= self.cache_size {
            cache.clear();
        }
        let schema = self.inference.schema_of(record)?;
        cache.insert(key, schema.clone());
        Ok(schema)
    }
}

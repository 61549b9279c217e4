//! The settings of Avro, and of Parquet, whose schemas are given as Avro's too.

use std::sync::Arc;

use millrace_formats_binary::avro::{self, Packing, ReadAvro, Schema, SchemaSource, WriteAvro};
use millrace_formats_binary::{WriteLayout, parquet};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, LongText, SettingError};

const EXAMPLE: &str = r#"{"type": "record", "name": "Sale", "fields": [{"name": "id", "type": "long"}]}"#;
const REGISTRY: &str = "A schema registry";

#[derive(Debug, Form)]
pub(super) struct ReadAvroForm {
    /// Leave this blank to use the schema in each file. With one, a file's records are fitted to it, and data that has
    /// no header is read with it.
    #[setting(example = EXAMPLE, advanced)]
    avro_schema: LongText,
    /// Notes which branch of each union a value took, in the header attributes `avro.union.typeIndex.PATH`.
    #[setting(advanced)]
    union_indexes: bool,
}

impl ReadAvroForm {
    pub fn layout(self) -> Result<ReadAvro, SettingError> {
        let given = Some(self.avro_schema.0).filter(|json| !json.trim().is_empty());
        let schema = given.map(|json| Schema::parse_loosely(&json)).transpose().map_err(unusable)?;
        Ok(ReadAvro { schema: schema.map(Arc::new), union_indexes: self.union_indexes })
    }

    pub fn translate(from: &mut Translation) {
        let older = if from.get_flag("schemaInMessage", !from.has("avroSchema")) { "SOURCE" } else { "INLINE" };
        match from.get_text("avroSchemaSource", older).as_str() {
            "INLINE" => from.text("avro_schema", "avroSchema", ""),
            "REGISTRY" => from.unsupported(REGISTRY, ["avroSchemaSource", "schemaRegistryUrls", "subject", "schemaId"]),
            _ => {}
        }
        from.set("union_indexes", !from.get_flag("avroSkipUnionIndex", false));
    }
}

#[derive(Debug, Form)]
pub(super) struct SchemaForm {
    /// Where the schema comes from. A Schema Generator, or an origin that reads Avro, sets the header attribute.
    #[setting(default = "infer")]
    schema_source: Origin,
    /// As JSON, in Avro's notation.
    #[setting(label = "Schema", required, example = EXAMPLE, when(schema_source = "given"))]
    avro_schema: LongText,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Origin {
    #[choice(label = "Inferred from the first record")]
    Infer,
    #[choice(label = "The avroSchema header attribute")]
    Header,
    #[choice(label = "Given here")]
    Given,
}

impl SchemaForm {
    fn source(self, packing: Packing) -> Result<SchemaSource, SettingError> {
        Ok(match self.schema_source {
            Origin::Infer => SchemaSource::Inferred,
            Origin::Header => SchemaSource::Header(Default::default()),
            Origin::Given => SchemaSource::Given(packing.parse(&self.avro_schema.0).map_err(unusable)?),
        })
    }

    fn translate(from: &mut Translation, name: &str, default: &str) {
        if from.get_text(name, "") == "REGISTRY" || from.get_flag("registerSchema", false) {
            return from.unsupported(REGISTRY, [name, "registerSchema", "schemaRegistryUrls", "subject", "schemaId"]);
        }
        let sources = [("INLINE", "given"), ("HEADER", "header"), ("INFER", "infer")];
        if from.choice("schema_source", name, default, &sources) == "INLINE" {
            from.text("avro_schema", ["schema", "avroSchema"], "");
        }
    }
}

#[derive(Debug, Form)]
pub(super) struct WriteAvroForm {
    /// Starts with a header that holds the schema, as files need. Without it, there are only the records' own bytes.
    #[setting(default = true, advanced)]
    include_schema: bool,
    /// How each block of records is compressed.
    #[setting(label = "Codec", default = "none", when(include_schema = true))]
    avro_codec: AvroCodec,
}

#[derive(Debug, Clone, Copy, Choice)]
enum AvroCodec {
    None,
    Deflate,
    Snappy,
    Zstandard,
}

impl WriteAvroForm {
    pub fn layout(self, schema: SchemaForm) -> Result<WriteLayout, SettingError> {
        let codec = match self.avro_codec {
            AvroCodec::None => avro::Codec::None,
            AvroCodec::Deflate => avro::Codec::Deflate,
            AvroCodec::Snappy => avro::Codec::Snappy,
            AvroCodec::Zstandard => avro::Codec::Zstandard,
        };
        let packing = if self.include_schema { Packing::File(codec) } else { Packing::Bare };
        Ok(WriteLayout::Avro(WriteAvro { schema: schema.source(packing)?, packing }))
    }

    pub fn translate(from: &mut Translation) {
        let older = if from.get_flag("avroSchemaInHeader", false) { "HEADER" } else { "INLINE" };
        SchemaForm::translate(from, "avroSchemaSource", older);
        if from.flag("include_schema", "includeSchema", true) {
            let codecs = [("NULL", "none"), ("DEFLATE", "deflate"), ("SNAPPY", "snappy")];
            translate_codec(from, "avro_codec", "avroCompression", &codecs);
        }
    }
}

#[derive(Debug, Form)]
pub(super) struct ParquetForm {
    /// How each page of a column is compressed.
    #[setting(label = "Codec", default = "snappy")]
    parquet_codec: ParquetCodec,
}

#[derive(Debug, Clone, Copy, Choice)]
enum ParquetCodec {
    None,
    Snappy,
    Gzip,
    #[choice(label = "Zstandard")]
    Zstd,
    #[choice(value = "lz4", label = "LZ4")]
    Lz4,
}

impl ParquetForm {
    pub fn layout(self, schema: SchemaForm) -> Result<WriteLayout, SettingError> {
        let codec = match self.parquet_codec {
            ParquetCodec::None => parquet::Codec::None,
            ParquetCodec::Snappy => parquet::Codec::Snappy,
            ParquetCodec::Gzip => parquet::Codec::Gzip,
            ParquetCodec::Zstd => parquet::Codec::Zstd,
            ParquetCodec::Lz4 => parquet::Codec::Lz4,
        };
        Ok(WriteLayout::Parquet(schema.source(Packing::Spool)?, codec))
    }

    pub fn translate(from: &mut Translation) {
        SchemaForm::translate(from, "parquetFormatConfig.schemaSource", "INFER");
        let codecs =
            [("UNCOMPRESSED", "none"), ("SNAPPY", "snappy"), ("GZIP", "gzip"), ("ZSTD", "zstd"), ("LZ4", "lz4")];
        translate_codec(from, "parquet_codec", "parquetFormatConfig.compressionCodec", &codecs);
        let is_inferred = from.get_text("parquetFormatConfig.schemaSource", "INFER") == "INFER";
        if is_inferred && !from.get_flag("parquetFormatConfig.nullableFields", true) {
            from.harmless("An inferred Parquet schema that allows no nulls", "parquetFormatConfig.nullableFields");
        }
    }
}

/// The first of `codecs` is the original's default.
pub(crate) fn translate_codec(from: &mut Translation, ours: &str, theirs: &str, codecs: &[(&str, &str)]) {
    let name = if from.has(theirs) { from.get_text(theirs, "") } else { codecs[0].0.to_owned() };
    match codecs.iter().find(|(known, _)| *known == name) {
        Some((_, codec)) => from.set(ours, *codec),
        None => from.unsupported(&format!("Writing {name} compression"), theirs),
    }
}

fn unusable(cause: String) -> SettingError {
    SettingError::new("avro_schema", format!("The schema cannot be used: {}.", cause.trim_end_matches('.')))
}

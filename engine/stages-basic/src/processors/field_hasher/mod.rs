//! Field Hasher.

mod digest;
mod hasher;

use digest::Algorithm;
use millrace_record::{FieldPath, PathPattern, Record, RecordError};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

use super::OnFault;

/// Replaces values with their hash, or adds a hash of some fields or of the whole record.
///
/// Fields are hashed in place first, then into targets, then the record, and each step sees the results of those
/// before. A hash is text, in lower-case hexadecimal. What is hashed is a value's UTF-8 text, the bytes of a
/// BYTE_ARRAY, or a date's milliseconds since 1970 as text. A hash does not hide a value that can be guessed, such as
/// a phone number.
///
/// Unless you choose otherwise, a record is an error if a listed field is missing, null, a map or a list (HASH_01). It
/// is always an error if the map or list that is to hold a hash does not exist (HASH_05).
#[derive(Form)]
pub struct FieldHasher {
    /// Fields that are each replaced by their own hash.
    #[setting(tab = "Fields", label = "Hash in place")]
    in_place: Vec<InPlace>,
    /// Fields that are hashed together, in the order listed, and left as they are.
    #[setting(label = "Hash to a target")]
    to_target: Vec<ToTarget>,
    /// Puts the separator after every value, so that `ab` and `c` hash differently from `a` and `bc`.
    #[setting(label = "Separate the values")]
    use_separator: bool,
    /// The separator for fields and for the whole record. Blank is the character with the code 0.
    #[setting(advanced)]
    separator: String,
    /// What to do when a listed field is missing, null, a map or a list. Going on hashes the others.
    #[setting(label = "If a field cannot be hashed", default = "to_error")]
    on_fault: OnFault,
    /// Gives the hashes that Data Collector does. Numbers, dates and booleans are hashed as little-endian bytes,
    /// several values in the order of a Java hash set, and a record without its paths. A ZONED_DATETIME adds nothing.
    #[setting(label = "Hash as Data Collector does", advanced)]
    compatible: bool,
    /// Hashes the path and the value of every field that is not null, sorted by path.
    #[setting(tab = "Record", label = "Hash the whole record")]
    hash_record: bool,
    /// The hash function.
    #[setting(label = "Algorithm", default = "sha256", when(hash_record = true))]
    record_algorithm: Algorithm,
    /// Hashes the header attributes too.
    #[setting(when(hash_record = true))]
    include_header: bool,
    /// Puts the separator after every path and value.
    #[setting(label = "Separate the record's values", default = true, when(hash_record = true))]
    record_use_separator: bool,
    /// The field for the hash. It may be blank if there is a header attribute.
    #[setting(label = "Target", default = "/hash", when(hash_record = true))]
    record_target: Option<FieldPath>,
    /// The header attribute for the hash, if any.
    #[setting(label = "Header attribute", when(hash_record = true))]
    record_header_attribute: String,
}

#[derive(Form)]
struct InPlace {
    /// The paths of the fields. Wildcards are allowed, as in `/users[*]/email`.
    #[setting(required, example = "/email")]
    fields: Vec<PathPattern>,
    /// The hash function.
    #[setting(default = "sha256")]
    algorithm: Algorithm,
}

#[derive(Form)]
struct ToTarget {
    /// The paths of the fields. Wildcards are allowed.
    #[setting(required, example = "/customer_id")]
    fields: Vec<PathPattern>,
    /// The hash function.
    #[setting(default = "sha256")]
    algorithm: Algorithm,
    /// The field for the hash. It may be blank if there is a header attribute.
    #[setting(default = "/hash")]
    target: Option<FieldPath>,
    /// The header attribute for the hash, if any.
    header_attribute: String,
}

impl StageType for FieldHasher {
    const ABOUT: About = About {
        stage_type: "field_hasher",
        label: "Field Hasher",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuHash,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldhasher_FieldHasherDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Replace an address with its hash",
            settings: "
in_place:
  - fields: [/email]",
            input: r#"{"email": "ada@example.com"}"#,
            outputs: &[r#"{"email": "b5fc85e55755f9e0d030a10ab4429b6b2944855f9a0d60077fe832becbc41d72"}"#],
        },
        Example {
            title: "Make one key from two fields",
            settings: "
to_target:
  - {fields: [/shop, /order], algorithm: md5, target: /key}
use_separator: true
separator: '|'",
            input: r#"{"shop": "Oslo", "order": 7}"#,
            outputs: &[r#"{"shop": "Oslo", "order": 7, "key": "bb5ef43e5db1c6628d6c9448d9af2d8f"}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        let always_separated = from.version() < 3;
        let fields = |row: &mut Translation| {
            let names = ["sourceFieldsToHash", "fieldsToHash"];
            if row.has(names) {
                row.list("fields", names);
                Algorithm::translate(row, "algorithm");
            }
            row.has(names)
        };
        from.under(&["hasherConfig."], |from| {
            from.table("in_place", ["inPlaceFieldHasherConfigs", "fieldHasherConfigs"], |row| _ = fields(row));
            from.table("to_target", "targetFieldHasherConfigs", |row| {
                if fields(row) {
                    row.text("target", "targetField", "");
                    row.text("header_attribute", "headerAttribute", "");
                }
            });
            from.flag("use_separator", "useSeparator", always_separated);
            // The record's own separator character has no effect in Data Collector: this one is used for both.
            from.set("separator", from.get_text("separatorCharacter", "").replace('\0', ""));
        });
        from.under(&["hasherConfig.recordHasherConfig."], |from| {
            if from.flag("hash_record", "hashEntireRecord", false) {
                Algorithm::translate(from, "record_algorithm");
                from.flag("include_header", "includeRecordHeaderForHashing", false);
                from.flag("record_use_separator", "useSeparator", always_separated);
                from.text("record_target", "targetField", "");
                from.text("record_header_attribute", "headerAttribute", "");
            }
        });
        from.same_choice("on_fault", "onStagePreConditionFailure", "TO_ERROR");
        from.set("compatible", true);
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        if self.in_place.is_empty() && self.to_target.is_empty() && !self.hash_record {
            let message = "Nothing would be hashed. Add fields, or hash the whole record.";
            return Err(SettingError::new("in_place", message).with_code("HASH_04"));
        }
        for (at, row) in self.to_target.iter().enumerate() {
            check_target(format!("to_target[{at}].target"), row.target.as_ref(), &row.header_attribute)?;
        }
        if self.hash_record {
            check_target("record_target".to_owned(), self.record_target.as_ref(), &self.record_header_attribute)?;
        }
        Ok(Logic::Processor(Box::new(self)))
    }
}

fn check_target(setting: String, field: Option<&FieldPath>, attribute: &str) -> Result<(), SettingError> {
    let (code, message) = match field.map(FieldPath::to_string) {
        None if attribute.is_empty() => ("HASH_03", "Give a field or a header attribute for the hash."),
        path if path.iter().map(String::as_str).chain([attribute]).any(|name| name.contains(['*', '?'])) => {
            ("HASH_02", "The hash goes to one place, so its field and attribute cannot have wildcards.")
        }
        _ => return Ok(()),
    };
    Err(SettingError::new(setting, message).with_code(code))
}

impl Transform for FieldHasher {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        hasher::hash(self, record)
    }
}

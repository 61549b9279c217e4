//! Field Splitter.

use jiff::tz::TimeZone;
use millrace_record::java::{self, Regex};
use millrace_record::{FieldPath, Record, RecordError, Type, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform, json};

use super::OnFault;

/// Splits a field's text into several fields.
///
/// The pieces are text, and replace fields that are there already. A number, boolean or date is split as its text.
///
/// Unless you choose otherwise, a record is an error if the field is missing or null (SPLITTER_01) or has too few
/// pieces (SPLITTER_02). It is always an error if the field is a map, a list or bytes (SPLITTER_04), or if the map or
/// list that is to hold a piece does not exist (SPLITTER_05).
#[derive(Form)]
pub struct FieldSplitter {
    /// The path of the field to split.
    #[setting(tab = "Split", required, example = "/full_name")]
    field: FieldPath,
    /// What lies between the pieces. The default is a space.
    #[setting(default = " ")]
    separator: String,
    /// Reads the separator as a Java regular expression, such as `\s*[,;]\s*`.
    #[setting(label = "The separator is a regular expression")]
    regex: bool,
    /// The path for each piece, in order.
    #[setting(label = "New fields", example = "/first_name")]
    into: Vec<FieldPath>,
    /// What to do with pieces for which there is no field.
    #[setting(default = "to_last_field")]
    extra_pieces: Extra,
    /// The list for the extra pieces. It is set only if there are some.
    #[setting(required, default = "/rest", when(extra_pieces = "to_list"))]
    list_field: FieldPath,
    /// Ignores empty pieces at the end of the text, as Data Collector does.
    #[setting(advanced, when(extra_pieces = "to_list"))]
    drop_trailing_empty: bool,
    /// What to do when the field is missing or null, or has too few pieces. Going on fills the new fields with nulls.
    #[setting(label = "If pieces are missing", default = "to_error")]
    on_missing: OnFault,
    /// What becomes of the field that was split.
    #[setting(default = "remove")]
    original: Original,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Extra {
    #[choice(label = "Leave them in the last field")]
    ToLastField,
    #[choice(label = "Put them in a list")]
    ToList,
}

#[derive(Clone, Copy, Choice)]
enum Original {
    #[choice(label = "Remove it")]
    Remove,
    #[choice(label = "Keep it")]
    Keep,
    #[choice(label = "Remove it, even if a piece took its place")]
    RemoveAlways,
}

impl StageType for FieldSplitter {
    const ABOUT: About = About {
        stage_type: "field_splitter",
        label: "Field Splitter",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuScissors,
        streamsets: &["com_streamsets_pipeline_stage_processor_splitter_SplitterDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Split a name at its first space",
            settings: "
field: /name
into: [/first, /last]",
            input: r#"{"name": "Ada King Lovelace"}"#,
            outputs: &[r#"{"first": "Ada", "last": "King Lovelace"}"#],
        },
        Example {
            title: "Turn text into a list",
            settings: "
field: /tags
separator: '|'
extra_pieces: to_list
list_field: /tags",
            input: r#"{"tags": "new|sale|outdoor"}"#,
            outputs: &[r#"{"tags": ["new", "sale", "outdoor"]}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        from.text("field", "fieldPath", "");
        from.text("separator", "separator", " ");
        from.set("regex", from.version() > 1);
        // A blank path is kept and refused: without it, the later pieces would go to the wrong fields.
        let into = from.get("fieldPathsForSplits").cloned().unwrap_or(json!(["/fieldSplit1", "/fieldSplit2"]));
        let field = json!(from.get_text("fieldPath", ""));
        let mut is_overwritten = into.as_array().is_some_and(|paths| paths.contains(&field));
        from.set("into", into);
        if from.same_choice("extra_pieces", "tooManySplitsAction", "TO_LAST_FIELD") == "TO_LIST" {
            from.text("list_field", "remainingSplitsPath", "");
            from.set("drop_trailing_empty", true);
            is_overwritten |= from.get("remainingSplitsPath") == Some(&field);
        }
        from.same_choice("on_missing", "onStagePreConditionFailure", "TO_ERROR");
        if from.same_choice("original", "originalFieldAction", "REMOVE") == "REMOVE" && is_overwritten {
            from.set("original", "remove_always");
        }
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        if self.into.is_empty() && self.extra_pieces == Extra::ToLastField {
            let message = "Give the path of at least one new field, or put the pieces in a list.";
            return Err(SettingError::new("into", message).with_code("SPLITTER_00"));
        }
        if let Some(at) = self.into.iter().position(FieldPath::is_root) {
            let message = "Give the path of a field for this piece.";
            return Err(SettingError::new(format!("into[{at}]"), message).with_code("SPLITTER_03"));
        }
        let escape = |letter: char| letter.is_ascii_punctuation().then_some('\\').into_iter().chain([letter]);
        let pattern = match self.regex {
            true => self.separator.clone(),
            false => self.separator.chars().flat_map(escape).collect(),
        };
        let separator = Regex::compile(&pattern).map_err(|error| SettingError::new("separator", error))?;
        Ok(Logic::Processor(Box::new(Splitter {
            separator,
            zone: context.environment.time_zone.clone(),
            settings: self,
        })))
    }
}

struct Splitter {
    settings: FieldSplitter,
    separator: Regex,
    zone: TimeZone,
}

impl Transform for Splitter {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let FieldSplitter { field, into, list_field, on_missing, original, .. } = &self.settings;
        let pieces = self.pieces(record)?;
        if pieces.len() < into.len() && *on_missing == OnFault::ToError {
            let message = format!("{field} splits into {} of the {} pieces needed.", pieces.len(), into.len());
            return Err(RecordError::new("SPLITTER_02", message));
        }
        let mut is_replaced = false;
        let mut set = |path: &FieldPath, value| {
            is_replaced |= field.starts_with(path);
            record.set(path, value).map(drop).map_err(|error| RecordError::new("SPLITTER_05", format!("{error}.")))
        };
        let mut pieces = pieces.into_iter();
        into.iter().try_for_each(|path| set(path, pieces.next().into()))?;
        if pieces.len() > 0 {
            set(list_field, Value::List(pieces.collect()))?;
        }
        if matches!((original, is_replaced), (Original::Remove, false) | (Original::RemoveAlways, _)) {
            record.remove(field);
        }
        Ok(())
    }
}

impl Splitter {
    fn pieces(&self, record: &Record) -> Result<Vec<Value>, RecordError> {
        let FieldSplitter { field, into, extra_pieces, drop_trailing_empty, on_missing, .. } = &self.settings;
        let refuse = |reason: String| RecordError::new("SPLITTER_04", format!("{field} cannot be split. {reason}."));
        let Some(value) = record.get(field).filter(|value| !value.is_null()) else {
            let absent =
                || RecordError::new("SPLITTER_01", format!("{field} is missing or null, so it has no pieces."));
            return (*on_missing == OnFault::Continue).then(Vec::new).ok_or_else(absent);
        };
        let kind = value.value_type();
        if kind.is_container() || matches!(kind, Type::ByteArray | Type::FileRef) {
            return Err(refuse(format!("It is a {kind}, not text")));
        }
        let text = java::value_text(value, &self.zone);
        let most = if *extra_pieces == Extra::ToList { usize::MAX } else { into.len() };
        let mut pieces = self.separator.split(&text, most).map_err(|error| refuse(error.to_string()))?;
        while *drop_trailing_empty && !text.is_empty() && pieces.last() == Some(&"") {
            pieces.pop();
        }
        Ok(pieces.into_iter().map(Value::from).collect())
    }
}

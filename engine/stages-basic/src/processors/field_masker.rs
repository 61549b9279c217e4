//! Field Masker.

use std::iter::repeat_n;

use millrace_record::java::{self, Regex};
use millrace_record::{CompactString, PathPattern, Record, RecordError, Type, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform, json};

use super::{compile_rows, matching};

/// Hides sensitive text, such as card numbers, behind a mask.
///
/// Each rule masks the fields that it lists. A null or missing field is left alone. A field that is not text makes the
/// record an error (MASK_00), so convert numbers to STRING first.
#[derive(Form)]
pub struct FieldMasker {
    /// The rules, applied in order.
    #[setting(tab = "Masks", default = json!([{}]))]
    masks: Vec<Row>,
}

#[derive(Form)]
struct Row {
    /// The paths of the fields to mask. Wildcards are allowed, as in `/cards[*]/number`.
    #[setting(required, example = "/card_number")]
    fields: Vec<PathPattern>,
    /// A fixed length is always ten `x`. A variable length is one `x` for each character.
    #[setting(default = "variable_length")]
    mask: MaskType,
    /// `#` shows the character at its place, and any other character replaces it. Text past the mask's end is cut off.
    #[setting(required, example = "xxxx-xxxx-xxxx-####", when(mask = "custom"))]
    custom_mask: String,
    /// A Java regular expression that matches the whole text, with a group round each part to show.
    #[setting(label = "Regular expression", required, example = "(.*)([0-9]{4})", when(mask = "regex"))]
    regex: String,
    /// The numbers of the groups to show, separated by commas. The rest becomes `x`.
    #[setting(required, default = "1", when(mask = "regex"))]
    groups_to_show: String,
    /// Leaves text that the expression does not match readable, as Data Collector does. Otherwise all of it is masked.
    #[setting(label = "Show text that does not match", when(mask = "regex"))]
    show_unmatched: bool,
}

#[derive(Clone, Copy, Choice)]
enum MaskType {
    VariableLength,
    FixedLength,
    Custom,
    #[choice(label = "Regular expression")]
    Regex,
}

impl StageType for FieldMasker {
    const ABOUT: About = About {
        stage_type: "field_masker",
        label: "Field Masker",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuEyeOff,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldmask_FieldMaskDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Show only a card's last four digits",
            settings: "
masks:
  - fields: [/card]
    mask: regex
    regex: .*([0-9]{4})",
            input: r#"
{"card": "4111111111111111"}
{"card": "unknown"}"#,
            outputs: &[r#"
{"card": "xxxxxxxxxxxx1111"}
{"card": "xxxxxxx"}"#],
        },
        Example {
            title: "Hide a password's length, and keep a phone's area code",
            settings: "
masks:
  - fields: [/password]
    mask: fixed_length
  - fields: [/phone]
    mask: custom
    custom_mask: '###-xxx-xxxx'",
            input: r#"{"password": "tea", "phone": "415-555-0134"}"#,
            outputs: &[r#"{"password": "xxxxxxxxxx", "phone": "415-xxx-xxxx"}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        from.table("masks", "fieldMaskConfigs", |row| {
            if row.has("fields") {
                row.list("fields", "fields");
                row.same_choice("mask", "maskType", "VARIABLE_LENGTH");
                row.text("custom_mask", "mask", "");
                row.text("regex", "regex", "(.*)");
                row.text("groups_to_show", "groupsToShow", "1");
                row.set("show_unmatched", true);
            }
        });
    }

    fn build(self, _: &Context) -> Result<Logic, SettingError> {
        let rules = compile_rows("masks", self.masks, |row| Ok((Mask::compile(&row)?, row.fields)))?;
        Ok(Logic::Processor(Box::new(Masker { rules })))
    }
}

struct Masker {
    rules: Vec<(Mask, Vec<PathPattern>)>,
}

impl Transform for Masker {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        // Masking goes on past a fault, so that the error record shows as little as it can.
        let mut not_text = Vec::new();
        for (mask, patterns) in &self.rules {
            for pattern in patterns {
                for path in matching(pattern, record)?.iter() {
                    match record.get(path) {
                        None | Some(Value::Null(Type::String)) => {}
                        Some(Value::String(text)) => drop(record.set(path, mask.cover(text).into())),
                        Some(other) => not_text.push(format!("{path} is {}", other.value_type())),
                    }
                }
            }
        }
        if not_text.is_empty() {
            return Ok(());
        }
        let message = format!("Only text can be masked, but {}. Convert it to STRING first.", not_text.join(" and "));
        Err(RecordError::new("MASK_00", message))
    }
}

/// Lengths are in UTF-16 units, as in Data Collector.
enum Mask {
    FixedLength,
    VariableLength,
    Custom(Vec<u16>),
    Regex { regex: Regex, groups: Vec<usize>, show_unmatched: bool },
}

impl Mask {
    fn compile(row: &Row) -> Result<Self, SettingError> {
        Ok(match row.mask {
            MaskType::FixedLength => Self::FixedLength,
            MaskType::VariableLength => Self::VariableLength,
            MaskType::Custom => Self::Custom(row.custom_mask.encode_utf16().collect()),
            MaskType::Regex => {
                let regex = Regex::compile(&row.regex).map_err(|error| SettingError::new("regex", error))?;
                let groups = shown_groups(&row.groups_to_show, regex.group_count())?;
                Self::Regex { regex, groups, show_unmatched: row.show_unmatched }
            }
        })
    }

    fn cover(&self, text: &str) -> CompactString {
        match self {
            Self::FixedLength => "xxxxxxxxxx".into(),
            Self::VariableLength => crosses(text).collect(),
            Self::Custom(mask) => {
                let pick = |(&over, under)| if over == u16::from(b'#') { under } else { over };
                let units = mask.iter().zip(text.encode_utf16()).map(pick);
                char::decode_utf16(units).map(|letter| letter.unwrap_or('?')).collect()
            }
            Self::Regex { regex, groups, show_unmatched } => match regex.match_groups(text) {
                Ok(Some(found)) => {
                    let is_shown = |at| groups.iter().flat_map(|&group| &found[group]).any(|span| span.contains(&at));
                    let cover = |(at, letter): (usize, char)| match is_shown(at) {
                        true => repeat_n(letter, 1),
                        false => repeat_n('x', letter.len_utf16()),
                    };
                    text.char_indices().flat_map(cover).collect()
                }
                Ok(None) if *show_unmatched => text.into(),
                // A match that was given up on must reveal nothing.
                Ok(None) | Err(_) => crosses(text).collect(),
            },
        }
    }
}

fn crosses(text: &str) -> impl Iterator<Item = char> {
    repeat_n('x', java::utf16_length(text))
}

fn shown_groups(list: &str, count: usize) -> Result<Vec<usize>, SettingError> {
    if count == 0 {
        let message = "The expression has no group. Put parentheses round the part to show.";
        return Err(SettingError::new("regex", message).with_code("MASK_03"));
    }
    let group = |number: &str| {
        number.parse().ok().filter(|group| (1..=count).contains(group)).ok_or_else(|| {
            let message = format!("`{number}` is not one of the expression's groups. Use numbers from 1 to {count}.");
            SettingError::new("groups_to_show", message).with_code("MASK_01")
        })
    };
    list.trim_end_matches(',').split(',').map(str::trim).map(group).collect()
}

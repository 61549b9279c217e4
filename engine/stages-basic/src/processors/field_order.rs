//! Field Order.

use std::mem::{replace, take};

use millrace_record::{CompactString, FieldPath, Map, Record, RecordError, Step, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

use super::field_type_converter::{FieldType, constant};
use super::moves::put_back;

/// Rebuilds each record from the fields that you list, in that order.
///
/// Use it to fix the columns of a delimited file. A nested field is named after its path, with dots, so `/user/name`
/// becomes `user.name`. Fields keep their types and attributes. Unless you choose otherwise, a record is an error if
/// it lacks a listed field (FIELD_ORDER_001) or has one that is not listed (FIELD_ORDER_002).
#[derive(Form)]
pub struct FieldOrder {
    /// The paths of the fields, in order.
    #[setting(tab = "Order", required, example = "/id")]
    fields: Vec<FieldPath>,
    /// A list-map keeps the names. A list keeps only the values.
    #[setting(default = "list_map")]
    output: Shape,
    /// What to do when a record lacks a listed field. A null field is not missing.
    #[setting(default = "to_error")]
    missing_fields: Missing,
    /// The type of the value that stands in.
    #[setting(default = "string", when(missing_fields = ["use_default", "use_null"]))]
    default_type: FieldType,
    /// The value that stands in. Write a date as `2026-01-31T09:30Z`. Blank is empty text, or a null of another type.
    #[setting(when(missing_fields = "use_default"))]
    default_value: String,
    /// What to do when a record has a field that is not listed.
    #[setting(default = "to_error")]
    extra_fields: Extra,
    /// The paths of fields that are dropped without making the record an error.
    #[setting(example = "/debug", when(extra_fields = "to_error"))]
    discard: Vec<FieldPath>,
    /// Counts the maps and lists round a listed field, and the fields inside it, as extra unless they are listed too,
    /// as Data Collector does.
    #[setting(label = "Every level must be listed", advanced, when(extra_fields = "to_error"))]
    every_level: bool,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Shape {
    #[choice(label = "List-map")]
    ListMap,
    List,
}

#[derive(Clone, Copy, Choice)]
enum Missing {
    #[choice(label = "Make the record an error")]
    ToError,
    #[choice(label = "Use a default value")]
    UseDefault,
    UseNull,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Extra {
    #[choice(label = "Make the record an error")]
    ToError,
    #[choice(label = "Drop them")]
    Discard,
}

impl StageType for FieldOrder {
    const ABOUT: About = About {
        stage_type: "field_order",
        label: "Field Order",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuListOrdered,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldorder_FieldOrderDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Give every record the same columns",
        settings: "
fields: [/id, /user/name, /country]
missing_fields: use_default
default_value: unknown
extra_fields: discard",
        input: r#"{"user": {"name": "Ada", "age": 36}, "id": 7}"#,
        outputs: &[r#"{"id": 7, "user.name": "Ada", "country": "unknown"}"#],
    }];

    fn translate(from: &mut Translation) {
        from.under(&["config."], |from| {
            from.list("fields", "fields");
            from.same_choice("output", "outputType", "LIST_MAP");
            if from.same_choice("missing_fields", "missingFieldAction", "TO_ERROR") == "USE_DEFAULT" {
                from.same_choice("default_type", "dataType", "STRING");
                from.text("default_value", "defaultValue", "");
            }
            if from.same_choice("extra_fields", "extraFieldAction", "TO_ERROR") == "TO_ERROR" {
                from.list("discard", "discardFields");
                from.set("every_level", true);
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        if let Some(path) = self.fields.iter().find(|path| self.discard.contains(path)) {
            let message = format!("{path} is both ordered and discarded. Take it off one list.");
            return Err(SettingError::new("discard", message).with_code("FIELD_ORDER_003"));
        }
        let default = match self.missing_fields {
            Missing::ToError => None,
            Missing::UseNull => Some(Value::Null(self.default_type.into())),
            Missing::UseDefault => Some(
                constant(&self.default_value, self.default_type, context)
                    .map_err(|reason| SettingError::new("default_value", reason))?,
            ),
        };
        let expected = (self.extra_fields == Extra::ToError).then(|| {
            let mut root = Expected::default();
            self.fields.iter().chain(&self.discard).for_each(|path| root.add(path.steps()));
            root
        });
        let columns = columns(&self.fields, self.output)?;
        let is_plain = |column: &Column| self.output == Shape::ListMap && matches!(column.path.steps(), [Step::Key(_)]);
        let plain = columns.iter().map(|column| is_plain(column).then(|| (column.name.clone(), ()))).collect();
        let orderer = Orderer { columns, plain, shape: self.output, default, expected, every_level: self.every_level };
        Ok(Logic::Processor(Box::new(orderer)))
    }
}

struct Column {
    path: FieldPath,
    name: CompactString,
    /// Another column may need the same value, so it must be copied rather than moved.
    is_shared: bool,
}

fn columns(paths: &[FieldPath], shape: Shape) -> Result<Vec<Column>, SettingError> {
    let mut columns = Vec::<Column>::new();
    for (at, path) in paths.iter().enumerate() {
        let name = dotted(path);
        match columns.iter().find(|column| shape == Shape::ListMap && column.name == name) {
            Some(same) if same.path == *path => {}
            Some(other) => {
                let message = format!("{} and {path} would both be named `{name}`. Rename one first.", other.path);
                return Err(SettingError::new("fields", message));
            }
            None => {
                let mut others = paths[..at].iter().chain(&paths[at + 1..]);
                let is_shared = others.any(|other| may_overlap(path, other));
                columns.push(Column { path: path.clone(), name, is_shared });
            }
        }
    }
    Ok(columns)
}

/// A key and an index can name the same entry of a list-map.
fn may_overlap(one: &FieldPath, other: &FieldPath) -> bool {
    one.steps().iter().zip(other.steps()).all(|pair| match pair {
        (Step::Key(_), Step::Index(_)) | (Step::Index(_), Step::Key(_)) => true,
        (one, other) => one == other,
    })
}

fn dotted(path: &FieldPath) -> CompactString {
    let part = |(at, step): (usize, &Step)| match step {
        Step::Key(name) if at == 0 => name.to_string(),
        Step::Key(name) => format!(".{name}"),
        Step::Index(index) => format!("[{index}]"),
    };
    path.steps().iter().enumerate().map(part).collect()
}

/// The listed and the discarded paths, as a tree.
#[derive(Default)]
struct Expected {
    is_listed: bool,
    inside: Vec<(Step, Expected)>,
}

impl Expected {
    fn add(&mut self, steps: &[Step]) {
        let Some((first, rest)) = steps.split_first() else {
            self.is_listed = true;
            return;
        };
        let at = self.inside.iter().position(|(step, _)| step == first).unwrap_or_else(|| {
            self.inside.push((first.clone(), Expected::default()));
            self.inside.len() - 1
        });
        self.inside[at].1.add(rest);
    }

    /// The steps to the first field in `value` that is not expected.
    fn first_extra(&self, value: &Value, every_level: bool) -> Option<Vec<Step>> {
        if self.is_listed && !every_level {
            return None;
        }
        value.children().enumerate().find_map(|(at, (step, child))| {
            let is_indexed = |known: &Step| matches!(value, Value::ListMap(_)) && *known == Step::Index(at);
            let known = self.inside.iter().find(|(known, _)| *known == step || is_indexed(known));
            let mut steps = match known.filter(|(_, known)| known.is_listed || !every_level) {
                Some((_, known)) if known.is_listed || child.is_null() || child.value_type().is_container() => {
                    known.first_extra(child, every_level)?
                }
                _ => Vec::new(),
            };
            steps.insert(0, step);
            Some(steps)
        })
    }
}

struct Orderer {
    columns: Vec<Column>,
    /// The names, if the result is a list-map of fields that are all directly in the root.
    plain: Option<Map<()>>,
    shape: Shape,
    /// `None` if a missing field is an error.
    default: Option<Value>,
    /// `None` if extra fields are dropped.
    expected: Option<Expected>,
    every_level: bool,
}

impl Transform for Orderer {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        if let Some(steps) = self.expected.as_ref().and_then(|root| root.first_extra(&record.value, self.every_level)) {
            let extra = FieldPath::from(steps.as_slice());
            let message = format!("{extra} is not among the fields to order. List it, or discard it.");
            return Err(self.missing(record).unwrap_or(RecordError::new("FIELD_ORDER_002", message)));
        }
        if self.arrange_in_place(record) {
            return Ok(());
        }
        let mut attributes = Vec::new();
        if record.has_field_attributes() {
            attributes.extend(self.columns.iter().map(|column| record.attributes_within(&column.path)));
        }
        let ordered = self.take_columns(record)?;
        record.replace_root(match self.shape {
            Shape::ListMap => Value::ListMap(ordered),
            Shape::List => Value::List(ordered.into_iter().map(|(_, value)| value).collect()),
        });
        for (at, attributes) in attributes.iter().enumerate() {
            record.attach(&FieldPath::default().child(Step::Index(at)), attributes);
        }
        Ok(())
    }
}

impl Orderer {
    /// Orders the record's own map where that is all there is to do, and tells whether it did.
    fn arrange_in_place(&self, record: &mut Record) -> bool {
        let Some(names) = self.plain.as_ref().filter(|_| !record.has_field_attributes()) else { return false };
        let Some(fields) = record.value.as_map_mut() else { return false };
        let is_arranged = fields.arrange_like(names);
        if is_arranged {
            record.value = Value::ListMap(take(fields));
        }
        is_arranged
    }

    /// Moves the values out of the record, and puts them back if one turns out to be missing.
    fn take_columns(&self, record: &mut Record) -> Result<Map, RecordError> {
        let mut ordered = Map::with_capacity(self.columns.len());
        for column in &self.columns {
            let value = match (record.get_mut(&column.path), &self.default) {
                (Some(value), _) if column.is_shared => value.clone(),
                (Some(value), _) => replace(value, Value::NULL),
                (None, Some(default)) => default.clone(),
                (None, None) => {
                    for (column, (_, value)) in self.columns.iter().zip(ordered) {
                        put_back(record, &column.path, value);
                    }
                    return Err(self.missing(record).expect("a column was just found missing"));
                }
            };
            ordered.new_place(&column.name).fill(value);
        }
        Ok(ordered)
    }

    fn missing(&self, record: &Record) -> Option<RecordError> {
        let absent = self.columns.iter().filter(|column| self.default.is_none() && record.get(&column.path).is_none());
        let paths = absent.map(|column| column.path.to_string()).reduce(|list, path| format!("{list}, {path}"))?;
        let message = format!("The record lacks {paths}. Add what is missing, or choose a default value.");
        Some(RecordError::new("FIELD_ORDER_001", message))
    }
}

//! Field Flattener.

use std::mem::replace;

use millrace_record::{CompactString, FieldAttribute, FieldPath, Map, Record, RecordError, Step, Type, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform};

use super::moves::pour;
use super::{GROWTH_LIMIT, too_large};

/// Room for this many more is left in each flat map, since most pipelines add some.
const SPARE_FIELDS: usize = 2;

/// Turns nested maps and lists into one flat map.
///
/// Each value is named after the way to it, so `/user/phones[0]` becomes `user.phones.0`. Values keep their order,
/// types and attributes. A record whose root is neither a map nor a list passes unchanged.
///
/// A record is an error if it lacks a listed field (FIELD_FLATTENER_01), if its target is missing (FIELD_FLATTENER_02)
/// or not a map (FIELD_FLATTENER_03), if two values would get one name (FIELD_FLATTENER_04), or if the new names of
/// one field would take more than 256 MB (RECORD_TOO_LARGE).
#[derive(Form)]
pub struct FieldFlattener {
    /// What to flatten.
    #[setting(tab = "Flatten", default = "entire_record")]
    flatten: Scope,
    /// The paths of the maps and lists to flatten.
    #[setting(required, example = "/address", when(flatten = "specific_fields"))]
    fields: Vec<FieldPath>,
    /// Leaves each flat map where its field was. Otherwise the values go into another map.
    #[setting(label = "Flatten in place", default = true, when(flatten = "specific_fields"))]
    in_place: bool,
    /// The map that takes the values. `/` is the record itself.
    #[setting(required, default = "/", when(in_place = false))]
    target: FieldPath,
    /// What to do when the target already has a field of that name.
    #[setting(label = "If the name is taken", default = "to_error", when(in_place = false))]
    on_collision: Collision,
    /// Removes each field once its values are in the target.
    #[setting(default = true, when(in_place = false))]
    remove_original: bool,
    /// Goes between the parts of a name.
    #[setting(default = ".")]
    separator: String,
    /// Where two flattened values get one name, keeps only the last, as Data Collector does.
    #[setting(label = "Let the last of two equal names win", advanced)]
    last_wins: bool,
    /// Drops empty and null maps and lists, and flattens a listed field that is neither to nothing, as Data Collector
    /// does. Otherwise they stay as they are.
    #[setting(label = "Drop what has nothing to flatten", advanced)]
    drop_empty: bool,
}

#[derive(Clone, Copy, Choice)]
enum Scope {
    EntireRecord,
    SpecificFields,
}

#[derive(Clone, Copy, Choice)]
enum Collision {
    #[choice(label = "Make the record an error")]
    ToError,
    #[choice(label = "Replace the target's value")]
    Override,
    #[choice(label = "Keep the target's value")]
    Discard,
}

impl StageType for FieldFlattener {
    const ABOUT: About = About {
        stage_type: "field_flattener",
        label: "Field Flattener",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuFoldVertical,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldflattener_FieldFlattenerDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Make a nested record fit a table",
            settings: "separator: _",
            input: r#"{"id": 7, "user": {"name": "Ada", "phones": ["555-0134", "555-0178"]}}"#,
            outputs: &[r#"{"id": 7, "user_name": "Ada", "user_phones_0": "555-0134", "user_phones_1": "555-0178"}"#],
        },
        Example {
            title: "Lift a map's fields into the record",
            settings: "
flatten: specific_fields
fields: [/address]
in_place: false",
            input: r#"{"id": 7, "address": {"city": "Oslo", "geo": {"lat": 59.9}}}"#,
            outputs: &[r#"{"id": 7, "city": "Oslo", "geo.lat": 59.9}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        from.under(&["config."], |from| {
            if from.same_choice("flatten", "flattenType", "ENTIRE_RECORD") == "SPECIFIC_FIELDS" {
                from.list("fields", "fields");
                if !from.flag("in_place", "flattenInPlace", true) {
                    from.text("target", "flattenTargetField", "");
                    from.same_choice("on_collision", "collisionFieldAction", "TO_ERROR");
                    from.flag("remove_original", "removeFlattenedField", true);
                }
            }
            from.text("separator", "nameSeparator", ".");
            from.set("last_wins", true);
            from.set("drop_empty", true);
        });
    }

    fn build(mut self, _: &Context) -> Result<Logic, SettingError> {
        if let Scope::EntireRecord = self.flatten {
            self.fields = vec![FieldPath::default()];
        }
        let holder = self.fields.iter().find(|field| self.target.starts_with(field));
        if let Some(field) = holder.filter(|_| !self.in_place && self.remove_original) {
            let message = format!("The target would be removed with {field}. Choose another, or flatten in place.");
            return Err(SettingError::new("target", message));
        }
        Ok(Logic::Processor(Box::new(self)))
    }
}

impl Transform for FieldFlattener {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        if !record.value.value_type().is_container() {
            return Ok(());
        }
        for path in &self.fields {
            if !self.in_place {
                self.target_in(record)?;
            }
            let attributes = record.attributes_within(path);
            let absent = || RecordError::new("FIELD_FLATTENER_01", format!("The record has no {path} to flatten."));
            let value = record.get_mut(path).ok_or_else(absent)?;
            if self.drop_empty || !self.is_leaf(value) {
                if self.in_place {
                    let flat = self.take_leaves(value)?;
                    let attributes = self.follow(attributes, &flat);
                    if let Ok(Some(emptied)) = record.set(path, flat.into()) {
                        emptied.discard();
                    }
                    record.attach(path, &attributes);
                } else {
                    // The original stays whole until the target has taken all of it.
                    let flat = self.take_leaves(&mut value.clone())?;
                    self.hand_over(record, path, flat, attributes)?;
                }
            }
        }
        Ok(())
    }
}

/// The values that have been taken from a field, in order, under their new names. A name may be there twice.
struct Leaves {
    taken: Map,
    name_bytes: usize,
}

impl FieldFlattener {
    fn is_leaf(&self, value: &Value) -> bool {
        match value {
            Value::Map(map) | Value::ListMap(map) => !self.drop_empty && map.is_empty(),
            Value::List(items) => !self.drop_empty && items.is_empty(),
            Value::Null(Type::Map | Type::ListMap | Type::List) => !self.drop_empty,
            _ => true,
        }
    }

    /// Moves the values out of a field, or leaves it untouched and fails.
    fn take_leaves(&self, value: &mut Value) -> Result<Map, RecordError> {
        let mut leaves = Leaves { taken: Map::with_capacity(likely_leaves(value) + SPARE_FIELDS), name_bytes: 0 };
        let gathered = self.gather(&mut String::with_capacity(64), value, &mut leaves);
        let error = match (gathered, leaves.taken.repeated_key()) {
            (Err(error), _) => error,
            (Ok(()), None) => return Ok(leaves.taken),
            (Ok(()), Some(_)) if self.last_wins => return Ok(leaves.taken.into_iter().collect()),
            (Ok(()), Some(name)) => {
                let message = format!("Two values would both be named `{name}`. Choose another separator.");
                RecordError::new("FIELD_FLATTENER_04", message)
            }
        };
        self.put_back(value, &mut leaves.taken.into_iter().map(|(_, leaf)| leaf));
        Err(error)
    }

    /// Leaves a null for each value. `name` starts as that of `value`, and serves for building all the names under it.
    fn gather(&self, name: &mut String, value: &mut Value, leaves: &mut Leaves) -> Result<(), RecordError> {
        if !name.is_empty() {
            name.push_str(&self.separator);
        }
        match value {
            Value::Map(map) | Value::ListMap(map) => {
                for (key, child) in map.iter_mut() {
                    self.gather_child(name, key, child, leaves)?;
                }
            }
            Value::List(items) => {
                for (at, item) in items.iter_mut().enumerate() {
                    self.gather_child(name, &digits(at), item, leaves)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn gather_child(
        &self,
        prefix: &mut String,
        part: &str,
        child: &mut Value,
        leaves: &mut Leaves,
    ) -> Result<(), RecordError> {
        let length = prefix.len();
        leaves.name_bytes += length + part.len();
        if leaves.name_bytes > GROWTH_LIMIT {
            return Err(too_large("Flattening"));
        }
        if !self.is_leaf(child) {
            prefix.push_str(part);
            self.gather(prefix, child, leaves)?;
        } else if length == 0 {
            leaves.taken.new_place(part).fill(replace(child, Value::NULL));
        } else {
            prefix.push_str(part);
            leaves.taken.new_place(prefix).fill(replace(child, Value::NULL));
        }
        prefix.truncate(length);
        Ok(())
    }

    /// Undoes [`Self::gather`], however far that came.
    fn put_back(&self, value: &mut Value, taken: &mut impl Iterator<Item = Value>) {
        let mut restore = |child: &mut Value| {
            if !self.is_leaf(child) {
                self.put_back(child, taken);
            } else if let Some(leaf) = taken.next() {
                *child = leaf;
            }
        };
        match value {
            Value::Map(map) | Value::ListMap(map) => map.iter_mut().for_each(|(_, child)| restore(child)),
            Value::List(items) => items.iter_mut().for_each(restore),
            _ => {}
        }
    }

    fn join(&self, prefix: &str, part: &CompactString) -> CompactString {
        if prefix.is_empty() {
            return part.clone();
        }
        let mut name = CompactString::with_capacity(prefix.len() + self.separator.len() + part.len());
        name.extend([prefix, self.separator.as_str(), part.as_str()]);
        name
    }

    /// Gives attributes the paths that their values have in `flat`, and drops those of the maps and lists between.
    fn follow(&self, mut attributes: Vec<FieldAttribute>, flat: &Map) -> Vec<FieldAttribute> {
        attributes.retain_mut(|attribute| {
            let name = attribute.path.steps().iter().fold(CompactString::default(), |name, step| match step {
                Step::Key(key) => self.join(&name, key),
                Step::Index(index) => self.join(&name, &digits(*index)),
            });
            let is_kept = flat.get(&name).is_some();
            attribute.path = FieldPath::default().child(Step::Key(name));
            is_kept
        });
        attributes
    }

    fn target_in<'r>(&self, record: &'r Record) -> Result<&'r Map, RecordError> {
        let target = &self.target;
        let absent = || RecordError::new("FIELD_FLATTENER_02", format!("The record has no {target} to flatten into."));
        record.get(target).ok_or_else(absent)?.as_map().ok_or_else(|| {
            RecordError::new("FIELD_FLATTENER_03", format!("The target, {target}, must be a map, and not null."))
        })
    }

    fn hand_over(
        &self,
        record: &mut Record,
        source: &FieldPath,
        mut flat: Map,
        attributes: Vec<FieldAttribute>,
    ) -> Result<(), RecordError> {
        let target = self.target_in(record)?;
        let taken = flat.keys().find(|name| target.get(name).is_some());
        match (self.on_collision, taken) {
            (Collision::ToError, Some(name)) => {
                let message = format!("{} already has a field named `{name}`. Rename one of them.", self.target);
                return Err(RecordError::new("FIELD_FLATTENER_04", message));
            }
            (Collision::Discard, Some(_)) => flat.retain(|name, _| target.get(name).is_none()),
            (Collision::Override, _) | (_, None) => {}
        }
        let attributes = self.follow(attributes, &flat);
        pour(record, flat, &attributes, &self.target, self.remove_original.then_some(source));
        Ok(())
    }
}

fn digits(index: usize) -> CompactString {
    compact_str::ToCompactString::to_compact_string(&index)
}

/// Looks two levels deep, which is as far as most records go.
fn likely_leaves(value: &Value) -> usize {
    let width = |value: &Value| match value {
        Value::Map(map) | Value::ListMap(map) => map.len(),
        Value::List(items) => items.len(),
        _ => 1,
    };
    value.as_map().map_or_else(|| width(value), |map| map.values().map(width).sum())
}

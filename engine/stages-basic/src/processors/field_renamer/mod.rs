//! Field Renamer.

mod rule;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, PoisonError, RwLock};

use millrace_record::{CompactString, FieldPath, Record, RecordError, Step, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Logic, Role, SettingError, StageType, Transform, json};
use rule::{Move, Row, Rule};

use super::moves::relocate;
use super::{OnFault, compile_rows};

/// How many shapes of record have their moves remembered, and how large such a shape may be, in bytes.
const REMEMBERED_SHAPES: usize = 256;
const LARGEST_SHAPE: usize = 8 << 10;

/// Renames fields, or moves them to another place in the record.
///
/// Every rule is matched before any field moves, so one rule never sees another's result. The moves are then made in
/// the order of the rules. A moved field goes last in its map, with its attributes and all that is inside it. When an
/// item leaves a list the later ones move up, so put the rules for higher indexes first.
///
/// Unless you choose otherwise, a record is an error if a rule matches nothing (FIELD_RENAMER_00), a new name is taken
/// (FIELD_RENAMER_01) or several rules match one field (FIELD_RENAMER_03). It is always an error if the map or list
/// that is to hold a field does not exist (FIELD_RENAMER_04).
#[derive(Form)]
pub struct FieldRenamer {
    /// What to rename.
    #[setting(tab = "Rename", default = json!([{}]))]
    renames: Vec<Row>,
    /// What to do when a rule matches no field.
    #[setting(label = "If the field is missing", default = "to_error")]
    on_missing: OnFault,
    /// What to do when the new path holds a field already. Renaming a field to itself counts.
    #[setting(label = "If the name is taken", default = "to_error")]
    on_collision: Collision,
    /// What to do when several rules match one field. Going on leaves that field as it is.
    #[setting(label = "If several rules match", default = "to_error")]
    on_several_matches: OnFault,
}

#[derive(Clone, Copy, Choice)]
enum Collision {
    #[choice(label = "Make the record an error")]
    ToError,
    #[choice(label = "Replace that field")]
    Replace,
    #[choice(label = "Add a number to the name")]
    AppendNumbers,
    #[choice(label = "Do not rename")]
    Continue,
}

impl StageType for FieldRenamer {
    const ABOUT: About = About {
        stage_type: "field_renamer",
        label: "Field Renamer",
        role: Role::Processor,
        library: "basic",
        icon: icondata_lu::LuTextCursorInput,
        streamsets: &["com_streamsets_pipeline_stage_processor_fieldrenamer_FieldRenamerDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[
        Example {
            title: "Rename one field, and move another out of a map",
            settings: "
renames:
  - {from: /e-mail, to: /email}
  - {from: /address/city, to: /city}",
            input: r#"{"e-mail": "ada@example.com", "address": {"city": "Oslo", "zip": "0150"}}"#,
            outputs: &[r#"{"address": {"zip": "0150"}, "email": "ada@example.com", "city": "Oslo"}"#],
        },
        Example {
            title: "Strip a prefix, and put the rest in lower case",
            settings: "
renames:
  - find_by: regex
    from: /CUST_(.*)
    to: /${str:toLower('$1')}",
            input: r#"{"CUST_ID": 7, "CUST_NAME": "Ada"}"#,
            outputs: &[r#"{"id": 7, "name": "Ada"}"#],
        },
    ];

    fn translate(from: &mut Translation) {
        from.table("renames", "renameMapping", Row::translate);
        from.under(&["errorHandler."], |from| {
            from.same_choice("on_missing", ["nonExistingFromFieldHandling", "onStagePreConditionFailure"], "TO_ERROR");
            let of_old = if from.get_flag("overwriteExisting", false) { "REPLACE" } else { "TO_ERROR" };
            from.same_choice("on_collision", "existingToFieldHandling", of_old);
            from.same_choice("on_several_matches", "multipleFromFieldsMatching", "TO_ERROR");
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let rules = compile_rows("renames", self.renames, |row| Rule::compile(row, context))?;
        let mut paths = HashSet::new();
        let are_independent = rules.iter().all(|rule| rule.fixed().is_some_and(|only| paths.insert(&only.from)));
        Ok(Logic::Processor(Box::new(Renamer {
            are_independent,
            rules,
            on_missing: self.on_missing,
            on_collision: self.on_collision,
            on_several_matches: self.on_several_matches,
            plans: RwLock::default(),
        })))
    }
}

struct Renamer {
    rules: Vec<Rule>,
    /// Each rule names a path of its own, so the moves are the same for every record that has them all.
    are_independent: bool,
    on_missing: OnFault,
    on_collision: Collision,
    on_several_matches: OnFault,
    /// The moves for each shape of record, since matching every path of every record is slow.
    plans: RwLock<HashMap<Vec<u8>, Arc<[Move]>>>,
}

impl Transform for Renamer {
    fn apply(&self, record: &mut Record) -> Result<(), RecordError> {
        let mut fixed = self.rules.iter().filter_map(Rule::fixed);
        if self.are_independent && fixed.clone().all(|planned| record.get(&planned.from).is_some()) {
            return fixed.try_for_each(|planned| self.make(planned, record));
        }
        self.remembered_plan(record)?.iter().try_for_each(|planned| self.make(planned, record))
    }
}

impl Renamer {
    fn remembered_plan(&self, record: &Record) -> Result<Arc<[Move]>, RecordError> {
        let mut shape = Vec::with_capacity(512);
        describe_shape(&record.value, &mut shape);
        if let Some(plan) = self.plans.read().unwrap_or_else(PoisonError::into_inner).get(&shape) {
            return Ok(plan.clone());
        }
        let plan = self.plan(record)?;
        if shape.len() <= LARGEST_SHAPE {
            let mut plans = self.plans.write().unwrap_or_else(PoisonError::into_inner);
            if plans.len() == REMEMBERED_SHAPES {
                plans.clear();
            }
            plans.insert(shape, plan.clone());
        }
        Ok(plan)
    }

    fn plan(&self, record: &Record) -> Result<Arc<[Move]>, RecordError> {
        let mut moves = Vec::new();
        for rule in &self.rules {
            let found = rule.moves_in(record)?;
            if found.is_empty() && self.on_missing == OnFault::ToError {
                let message = format!("No field of the record matches `{}`, so it cannot be renamed.", rule.source);
                return Err(RecordError::new("FIELD_RENAMER_00", message));
            }
            moves.extend(found);
        }
        let mut is_contested = HashMap::new();
        for planned in &moves {
            match is_contested.entry(planned.from.clone()) {
                Entry::Vacant(first) => drop(first.insert(false)),
                Entry::Occupied(mut again) if self.on_several_matches == OnFault::Continue => drop(again.insert(true)),
                Entry::Occupied(_) => {
                    let message = format!("Several rules match {}. Make one of them narrower.", planned.from);
                    return Err(RecordError::new("FIELD_RENAMER_03", message));
                }
            }
        }
        Ok(moves.into_iter().filter(|planned| !is_contested[&planned.from]).collect())
    }

    fn make(&self, Move { from, to }: &Move, record: &mut Record) -> Result<(), RecordError> {
        // An earlier move may have taken this field along with its parent.
        let is_taken = record.get(to).is_some() && record.get(from).is_some();
        let numbered = match self.on_collision {
            Collision::Continue if is_taken => return Ok(()),
            Collision::AppendNumbers | Collision::ToError if is_taken => {
                let free = matches!(self.on_collision, Collision::AppendNumbers).then(|| first_free(to, record));
                let message = || format!("{from} cannot be renamed, because the record already has {to}.");
                Some(free.flatten().ok_or_else(|| RecordError::new("FIELD_RENAMER_01", message()))?)
            }
            _ => None,
        };
        relocate(record, from, numbered.as_ref().unwrap_or(to))
            .map_err(|error| RecordError::new("FIELD_RENAMER_04", format!("{from} cannot be moved. {error}.")))
    }
}

/// The path with the lowest number after its name that the record lacks. An item of a list has no such path.
fn first_free(path: &FieldPath, record: &Record) -> Option<FieldPath> {
    let (Step::Key(name), parent) = (path.steps().last()?, path.parent()?) else { return None };
    let numbered = |number: usize| parent.child(Step::Key(CompactString::from(format!("{name}{number}"))));
    (1..).map(numbered).find(|candidate| record.get(candidate).is_none())
}

/// Writes bytes that are equal for two values only if they have the same paths. The marks are never part of UTF-8.
fn describe_shape(value: &Value, shape: &mut Vec<u8>) {
    const MAP: u8 = 0xFC;
    const LIST_MAP: u8 = 0xFD;
    const LIST: u8 = 0xFE;
    const END: u8 = 0xFF;
    const KEY: u8 = 0xFB;
    match value {
        Value::Map(map) | Value::ListMap(map) => {
            shape.push(if matches!(value, Value::Map(_)) { MAP } else { LIST_MAP });
            for (key, child) in map.iter() {
                shape.push(KEY);
                shape.extend(key.as_bytes());
                describe_shape(child, shape);
            }
        }
        Value::List(items) => {
            shape.push(LIST);
            for item in items {
                shape.push(KEY);
                describe_shape(item, shape);
            }
        }
        _ => {}
    }
    shape.push(END);
}

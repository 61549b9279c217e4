//! Mapping names. The record is rebuilt beside the original, which the expressions see and a fault leaves whole.

use std::collections::HashMap;

use millrace_record::{CompactString, FieldPath, Map, Record, RecordError, Step, Value};

use super::{FieldMapper, Growth, misplaced};

impl FieldMapper {
    pub(super) fn map_names(&self, record: &mut Record) -> Result<(), RecordError> {
        let mut renaming = Renaming { mapper: self, record, renamed: Vec::new(), growth: Growth::default() };
        let value = renaming.rebuild(&record.value, &mut Vec::new())?;
        let renamed = renaming.renamed;
        record.value = value;

        let attributes = record.take_field_attributes();
        if !attributes.is_empty() {
            let renamed = renamed.into_iter().collect();
            for (path, name, value) in attributes {
                if self.keep_originals {
                    record.set_field_attribute(&path, &name, value.clone());
                }
                record.set_field_attribute(&new_path(&path, &renamed), &name, value);
            }
        }
        Ok(())
    }
}

struct Renaming<'a> {
    mapper: &'a FieldMapper,
    record: &'a Record,
    /// Old paths, and their new names.
    renamed: Vec<(FieldPath, CompactString)>,
    growth: Growth,
}

impl Renaming<'_> {
    fn rebuild(&mut self, value: &Value, steps: &mut Vec<Step>) -> Result<Value, RecordError> {
        Ok(match value {
            Value::Map(map) => Value::Map(self.rebuild_map(map, steps)?),
            Value::ListMap(map) => Value::ListMap(self.rebuild_map(map, steps)?),
            Value::List(items) => {
                let mut rebuilt = Vec::with_capacity(items.len());
                for (index, item) in items.iter().enumerate() {
                    steps.push(Step::Index(index));
                    rebuilt.push(self.rebuild(item, steps)?);
                    steps.pop();
                }
                rebuilt.into()
            }
            _ => value.clone(),
        })
    }

    fn rebuild_map(&mut self, map: &Map, steps: &mut Vec<Step>) -> Result<Map, RecordError> {
        let FieldMapper { keep_originals, lenient, .. } = *self.mapper;
        let (mut rebuilt, mut deferred) = (Map::with_capacity(map.len()), Vec::new());
        for (name, field) in map.iter() {
            steps.push(Step::Key(name.clone()));
            let (field, path) = (self.rebuild(field, steps)?, FieldPath::from(steps.as_slice()));
            steps.pop();
            let Some(new_name) = self.mapper.mapped_text(self.record, &path)?.filter(|new| new != name) else {
                add(&mut rebuilt, name, field, &path)?;
                continue;
            };
            if lenient {
                rebuilt.push_new(name.clone(), field);
                deferred.push((name, new_name.clone()));
            } else {
                if keep_originals {
                    add(&mut rebuilt, name, self.copy(&field)?, &path)?;
                }
                add(&mut rebuilt, &new_name, field, &path)?;
            }
            self.growth.add(&new_name.clone().into())?;
            self.renamed.push((path, new_name));
        }
        for (name, new_name) in deferred {
            let field = match keep_originals {
                true => rebuilt.get(name).map(|field| self.copy(field)).transpose()?,
                false => rebuilt.remove(name),
            };
            if let Some(field) = field {
                rebuilt.insert(new_name, field);
            }
        }
        Ok(rebuilt)
    }

    /// Copies hold copies, so a deep record doubles at each level.
    fn copy(&mut self, field: &Value) -> Result<Value, RecordError> {
        self.growth.add(field).map(|()| field.clone())
    }
}

fn add(map: &mut Map, name: &str, field: Value, from: &FieldPath) -> Result<(), RecordError> {
    match map.insert(name, field) {
        Some(_) => Err(misplaced(format!("{from} and another field would both be named `{name}`. Map them apart"))),
        None => Ok(()),
    }
}

fn new_path(old: &FieldPath, renamed: &HashMap<FieldPath, CompactString>) -> FieldPath {
    let steps = old.steps().iter().enumerate().map(|(depth, step)| {
        renamed.get(&FieldPath::from(&old.steps()[..=depth])).map_or(step.clone(), |name| Step::Key(name.clone()))
    });
    steps.collect::<Vec<_>>().as_slice().into()
}

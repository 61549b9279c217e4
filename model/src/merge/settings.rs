//! Merging settings, down to the cells of their tables.

use indexmap::IndexSet;
use serde_json::Value;

use super::{Merger, Sides, all, settled};
use crate::diff::rows::partners;
use crate::{Field, Kind, Settings};

impl Merger<'_> {
    pub(super) fn settings(&mut self, key: &str, fields: &[Field], sides: Sides<&Settings>) -> Settings {
        let names: IndexSet<_> = sides[1].keys().chain(sides[2].keys()).collect();
        let mut merged = Settings::new();
        for name in names {
            let (key, written) = (format!("{key}/{name}"), sides.map(|side| side.get(name)));
            match fields.iter().find(|field| field.name == *name).filter(|_| settled(written).is_none()) {
                // Spelling out a default changes nothing, and a table that is left out has its default's rows.
                Some(field) => {
                    let value = self.value(&key, Some(&field.kind), sides.map(|side| field.value_in(side)));
                    field.set_in(&mut merged, value.unwrap_or_default());
                }
                None => merged.extend(self.value(&key, None, written).map(|value| (name.clone(), value))),
            }
        }
        merged
    }

    pub(super) fn texts(&mut self, key: &str, sides: Sides<&Vec<String>>) -> Vec<String> {
        let rows = sides.map(|texts| texts.iter().cloned().map(Value::String).collect::<Vec<_>>());
        let merged = self.rows(key, None, rows.each_ref().map(Vec::as_slice));
        merged.iter().filter_map(Value::as_str).map(str::to_owned).collect()
    }

    fn value(&mut self, key: &str, kind: Option<&Kind>, sides: Sides<Option<&Value>>) -> Option<Value> {
        if let Some(value) = settled(sides) {
            return value.cloned();
        }
        let lists = sides.map(|side| side.map_or(Some(&[][..]), |value| value.as_array().map(Vec::as_slice)));
        if let Some(lists) = all(lists) {
            Some(self.rows(key, kind, lists).into())
        } else if let Some(rows) = all(sides.map(|side| side?.as_object())) {
            Some(self.settings(key, columns_of(kind), rows).into())
        } else {
            self.pick(key, sides).cloned()
        }
    }

    fn rows(&mut self, key: &str, kind: Option<&Kind>, [base, mine, theirs]: Sides<&[Value]>) -> Vec<Value> {
        let [mine, theirs] = [mine, theirs].map(|rows| Edited::from(base, rows));
        let mut merged = Vec::new();
        for at in 0..=base.len() {
            let (my_new, their_new) = (mine.added_before[at], theirs.added_before[at]);
            if share_an_output(columns_of(kind), my_new, their_new) {
                merged.extend_from_slice(self.pick(&format!("{key}/before {at}"), [&[][..], my_new, their_new]));
            } else {
                merged.extend(their_new.iter().chain(my_new.iter().filter(|row| !their_new.contains(row))).cloned());
            }
            if let Some(row) = base.get(at) {
                merged.extend(self.value(
                    &format!("{key}/{at}"),
                    kind,
                    [Some(row), mine.became[at], theirs.became[at]],
                ));
            }
        }
        merged
    }
}

/// What one side did to a table.
struct Edited<'a> {
    /// For each row of the base.
    became: Vec<Option<&'a Value>>,
    /// For each row of the base, and then for its end.
    added_before: Vec<&'a [Value]>,
}

impl<'a> Edited<'a> {
    fn from(base: &[Value], rows: &'a [Value]) -> Self {
        let partners = partners(base, rows);
        let mut next = 0;
        let added = |partner: &Option<usize>| match *partner {
            Some(at) => &rows[std::mem::replace(&mut next, at + 1)..at],
            None => &[][..],
        };
        let added_before = partners.iter().chain(&[Some(rows.len())]).map(added).collect();
        Self { became: partners.iter().map(|partner| partner.map(|at| &rows[at])).collect(), added_before }
    }
}

fn columns_of(kind: Option<&Kind>) -> &[Field] {
    match kind {
        Some(Kind::Table { columns }) => columns,
        _ => &[],
    }
}

/// Two rows that name the same output cannot both be kept.
fn share_an_output(columns: &[Field], mine: &[Value], theirs: &[Value]) -> bool {
    let mut outputs = columns.iter().filter(|column| column.kind == Kind::OutputName).map(|column| &column.name);
    outputs.any(|name| mine.iter().any(|row| theirs.iter().any(|other| other.get(name) == row.get(name))))
}

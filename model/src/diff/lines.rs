//! Single differences, with each value written as its form shows it.

use indexmap::IndexSet;
use serde_json::Value;

use super::rows;
use crate::{Field, Kind, Settings, Unsupported};

/// One setting, cell, row, parameter or link. A side that lacks it is `None`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub label: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Default)]
pub(super) struct Lines(pub Vec<Line>);

impl Lines {
    pub fn push(&mut self, label: &str, old: Option<String>, new: Option<String>) {
        if old != new {
            self.0.push(Line { label: label.to_owned(), old, new });
        }
    }

    /// Blank text counts as none.
    pub fn text<T>(&mut self, label: &str, sides: [T; 2], read: impl Fn(T) -> String) {
        let [old, new] = sides.map(|side| Some(read(side)).filter(|text| !text.is_empty()));
        self.push(label, old, new);
    }

    pub fn settings(&mut self, prefix: &str, fields: &[Field], old: &Settings, new: &Settings) {
        for name in names(fields, &[new, old]) {
            let field = fields.iter().find(|field| field.name == *name);
            let label = format!("{prefix}{}", field.map_or(name, |field| &field.label));
            let sides = [old, new].map(|settings| in_force(field, name, settings));
            let kind = field.map(|field| &field.kind);
            match (kind, sides.map(table_rows)) {
                (Some(Kind::Table { columns }), [Some(old), Some(new)]) => self.table(&label, columns, &old, &new),
                _ => self.text(&label, sides, |value| shown(kind, value)),
            }
        }
    }

    pub fn unsupported(&mut self, old: &[Unsupported], new: &[Unsupported]) {
        for gone in old.iter().filter(|entry| !new.iter().any(|other| other.feature == entry.feature)) {
            self.push("Not supported", Some(gone.feature.clone()), None);
        }
        for entry in new.iter().filter(|entry| !old.contains(entry)) {
            match old.iter().find(|other| other.feature == entry.feature) {
                Some(before) => self.settings(&format!("{} › ", entry.feature), &[], &before.settings, &entry.settings),
                None => self.push("Not supported", None, Some(entry.feature.clone())),
            }
        }
    }

    fn table(&mut self, label: &str, columns: &[Field], old: &[&Settings], new: &[&Settings]) {
        // Rows are matched as they are shown, so that a cell spelled out at its default equals one left out.
        let [old_cells, new_cells] = [old, new].map(|table| -> Vec<Value> {
            table.iter().map(|row| cells(columns, row).map(|(label, text)| (label.clone(), text)).collect()).collect()
        });
        let partners = rows::partners(&old_cells, &new_cells);
        let place = |at: usize| format!("{label} › row {}", at + 1);
        for (at, row) in old.iter().enumerate().filter(|(at, _)| partners[*at].is_none()) {
            self.push(&place(at), Some(row_text(columns, row)), None);
        }
        for (at, row) in new.iter().enumerate() {
            match partners.iter().position(|partner| *partner == Some(at)) {
                Some(before) => self.settings(&format!("{} › ", place(at)), columns, old[before], row),
                None => self.push(&place(at), None, Some(row_text(columns, row))),
            }
        }
    }
}

pub(super) fn switch(is_on: bool) -> String {
    if is_on { "On" } else { "Off" }.to_owned()
}

/// The form's settings in its order, and then any that it does not know.
fn names<'a>(fields: &'a [Field], settings: &[&'a Settings]) -> IndexSet<&'a String> {
    fields.iter().map(|field| &field.name).chain(settings.iter().flat_map(|settings| settings.keys())).collect()
}

fn in_force<'a>(field: Option<&'a Field>, name: &str, settings: &'a Settings) -> Option<&'a Value> {
    field.map_or(settings.get(name), |field| field.value_in(settings))
}

/// None for a value that is no table after all, as YAML may make it.
fn table_rows(value: Option<&Value>) -> Option<Vec<&Settings>> {
    value.map_or(Some(Vec::new()), |value| value.as_array()?.iter().map(Value::as_object).collect())
}

/// The labels and values of the cells that the form shows filled in.
fn cells<'a>(columns: &'a [Field], row: &'a Settings) -> impl Iterator<Item = (&'a String, String)> {
    names(columns, &[row]).into_iter().filter_map(|name| {
        let column = columns.iter().find(|column| column.name == *name);
        let text = shown(column.map(|column| &column.kind), in_force(column, name, row));
        let is_shown = !text.is_empty() && column.is_none_or(|column| column.is_active(columns, row));
        is_shown.then(|| (column.map_or(name, |column| &column.label), text))
    })
}

fn row_text(columns: &[Field], row: &Settings) -> String {
    cells(columns, row).map(|(label, text)| format!("{label}: {text}")).collect::<Vec<_>>().join("\n")
}

fn shown(kind: Option<&Kind>, value: Option<&Value>) -> String {
    match (kind, value.unwrap_or(&Value::Null)) {
        (Some(Kind::Boolean), Value::Null) => switch(false),
        (Some(Kind::Boolean), Value::Bool(is_on)) => switch(*is_on),
        (Some(Kind::Choice { options }), Value::String(value)) => {
            let chosen = options.iter().find(|option| option.value == *value && !option.label.is_empty());
            chosen.map_or(value, |option| &option.label).clone()
        }
        (Some(Kind::List { item }), Value::Array(items)) => {
            let text = |value| Some(shown(Some(item), Some(value))).filter(|text| !text.is_empty());
            items.iter().map(|value| text(value).unwrap_or_else(|| "(blank)".to_owned())).collect::<Vec<_>>().join("\n")
        }
        (Some(Kind::Table { columns }), Value::Array(rows)) if rows.iter().all(Value::is_object) => {
            rows.iter().filter_map(Value::as_object).map(|row| row_text(columns, row)).collect::<Vec<_>>().join("\n")
        }
        (_, Value::Null) => String::new(),
        (_, Value::String(text)) => text.clone(),
        (_, other) => other.to_string(),
    }
}

//! The tables of a database, by whatever part of their names a stage gives.

use millrace_model::{ANY, End, Place, PlaceKind, PlaceName};

use super::sql;

/// Where a session looks for tables.
pub struct Namespace {
    pub product: &'static str,
    pub server: String,
    /// What comes before a table's own name unless the stage says otherwise, as in database and schema.
    pub defaults: Vec<String>,
    /// How many of the first of those are part of the server's address.
    pub addressed: usize,
}

impl Namespace {
    /// `names` end with the table's. One that is blank or missing is the default.
    pub fn table(&self, names: &[String]) -> Place {
        let given = |steps_back: usize| {
            let name = names.iter().rev().nth(steps_back)?.trim_matches(['"', '`']);
            (!name.is_empty()).then_some(name)
        };
        let mut place = Place::new(PlaceKind::Table, self.product, [self.server.clone()]);
        for (at, default) in self.defaults.iter().enumerate() {
            let name = given(self.defaults.len() - at);
            place.implied += usize::from(name.is_none() && at < self.addressed && at == place.implied);
            place.path.push(PlaceName::from(name.unwrap_or(default)));
        }
        place.named(given(0).unwrap_or(ANY))
    }

    /// The tables that a statement names plainly.
    pub fn used_by(&self, statement: &str) -> Vec<End> {
        sql::tables_in(statement).into_iter().map(|(flow, names)| End { flow, place: self.table(&names) }).collect()
    }
}

/// A pattern of SQL's LIKE as a place's name. An underscore is taken for itself, as it nearly always is meant.
pub fn like(pattern: &str) -> String {
    pattern.replace('%', ANY).replace('\\', "")
}

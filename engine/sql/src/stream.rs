//! What flows along a link: a relation, and its columns as the back end tells them.

use crate::dialect::{Column, Dialect, Kind, Type, unquoted};
use crate::fault::{Fault, Result};
use crate::plan::{Item, Relation};
use crate::text::ColumnName;

/// The most names that an error lists.
const LISTED: usize = 20;

#[derive(Clone)]
pub struct Stream {
    pub relation: Relation,
    pub columns: Vec<Column>,
}

/// The column of exactly this name, or else the one that SQL would find, or else the only one like it in any case.
pub fn find<'a>(columns: &'a [Column], written: &str, dialect: Dialect) -> Option<&'a Column> {
    let named = |name: &str| columns.iter().find(|column| column.name == name);
    let loose = unquoted(written).unwrap_or_else(|| written.to_owned()).to_lowercase();
    let mut alike = columns.iter().filter(|column| column.name.to_lowercase() == loose);
    named(written).or_else(|| named(&dialect.stored_name(written))).or(alike.next().filter(|_| alike.next().is_none()))
}

impl Stream {
    pub fn find(&self, written: &str) -> Option<&Column> {
        find(&self.columns, written, self.relation.dialect)
    }

    /// The one that the setting `field` names.
    pub fn column(&self, ColumnName(written): &ColumnName, field: &str) -> Result<&Column> {
        self.find(written).ok_or_else(|| {
            let names: Vec<_> = self.columns.iter().take(LISTED).map(|column| column.name.as_str()).collect();
            let more = if self.columns.len() > LISTED { " and more" } else { "" };
            Fault::at(field, format!("There is no column `{written}`. There are {}{more}.", names.join(", ")))
        })
    }

    /// As SQL.
    pub fn quoted(&self, name: &ColumnName, field: &str) -> Result<String> {
        Ok(self.relation.dialect.name(&self.column(name, field)?.name))
    }

    /// The stored names of those that the list `field` names.
    pub fn names(&self, list: &[ColumnName], field: &str) -> Result<Vec<String>> {
        let stored = |(at, name)| Ok(self.column(name, &format!("{field}[{at}]"))?.name.clone());
        list.iter().enumerate().map(stored).collect()
    }

    /// The name for a column that a stage sets: that of the column which it replaces, or else a new one.
    pub fn output_name(&self, written: &str) -> String {
        let replaced = self.find(written).filter(|_| unquoted(written).is_none());
        replaced.map_or_else(|| self.relation.dialect.stored_name(written), |column| column.name.clone())
    }

    /// Each with the columns of all, matched by name. One that a stream lacks is null, and unlike types become text.
    pub fn aligned(streams: &[Self]) -> Vec<Relation> {
        let (dialect, mut all) = (streams[0].relation.dialect, Vec::<Column>::new());
        for column in streams.iter().flat_map(|stream| &stream.columns) {
            match all.iter_mut().find(|known| dialect.are_same(&known.name, &column.name)) {
                Some(known) => *known = common(known, column, dialect),
                None => all.push(column.clone()),
            }
        }
        let align = |stream: &Self| {
            let item = |wanted: &Column| {
                let sql = match stream.columns.iter().find(|own| dialect.are_same(&own.name, &wanted.name)) {
                    Some(own) => widened(own, wanted, dialect),
                    None => dialect.cast("NULL", &wanted.sql_type),
                };
                Item::new(sql, &wanted.name)
            };
            stream.relation.select(all.iter().map(item).collect())
        };
        streams.iter().map(align).collect()
    }
}

/// Whether every back end finds a type for both by itself.
pub fn mix(one: &Column, other: &Column) -> bool {
    let is_moment = |kind| matches!(kind, Kind::Date | Kind::Timestamp);
    let (one, other) = (one.kind(), other.kind());
    one == other || one.is_number() && other.is_number() || is_moment(one) && is_moment(other)
}

/// `one`, with a type that holds the values of both.
pub fn common(one: &Column, other: &Column, dialect: Dialect) -> Column {
    let sql_type = match (one.kind(), other.kind()) {
        _ if !mix(one, other) => Type::Text.sql(dialect),
        (Kind::Float, _) | (_, Kind::Float) => Type::Double.sql(dialect),
        (Kind::Whole, Kind::Decimal) | (Kind::Date, Kind::Timestamp) => &other.sql_type,
        _ => &one.sql_type,
    };
    Column { name: one.name.clone(), sql_type: sql_type.to_owned() }
}

/// A column as a union is to take it, where `wanted` has the [`common`] type. Sail would make text of whole numbers
/// beside doubles, so those are cast. Exact numbers are left for the back end to widen.
pub fn widened(column: &Column, wanted: &Column, dialect: Dialect) -> String {
    let is_taken = column.kind() == wanted.kind() || wanted.kind() == Kind::Decimal;
    if is_taken { dialect.name(&column.name) } else { dialect.fitted(column, wanted) }
}

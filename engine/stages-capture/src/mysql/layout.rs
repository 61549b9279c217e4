//! How a table's rows are laid out in the log, from a table map and from the catalog.
//!
//! The map is of the table as it was, so it counts wherever it says anything. Unless the server logs full metadata, it
//! has little but the types. The catalog is of the table as it is now.

use std::collections::HashMap;
use std::io;

use mysql_async::binlog::events::{OptionalMetaExtractor, OptionalMetadataField, TableMapEvent};
use mysql_async::consts::ColumnType::{self, *};

use super::catalog::{Declared, Description};
use super::charset;

pub struct Layout {
    pub columns: Vec<Stored>,
    pub key: Vec<String>,
}

pub struct Stored {
    pub storage: ColumnType,
    /// Its meaning depends on the type: a length, or the digits of a number or of a second.
    pub metadata: [u8; 2],
    pub declared: Declared,
}

pub enum Unreadable {
    /// The log has no names, and the catalog's columns are not the log's.
    Altered,
    Garbled,
}

impl From<io::Error> for Unreadable {
    fn from(_: io::Error) -> Self {
        Self::Garbled
    }
}

impl Layout {
    pub fn of(
        map: &TableMapEvent,
        now: &Description,
        charsets: &HashMap<u16, String>,
        is_mariadb: bool,
    ) -> Result<Self, Unreadable> {
        let facts = OptionalMetaExtractor::new(map.iter_optional_meta())?;
        let names =
            facts.iter_column_name().map(|name| Ok(name?.name().into_owned())).collect::<io::Result<Vec<_>>>()?;
        let mut columns = (0..map.columns_count() as usize)
            .map(|at| stored(map, at))
            .collect::<Option<Vec<_>>>()
            .ok_or(Unreadable::Garbled)?;
        if names.is_empty() {
            let places = only_places(&columns, &now.columns).ok_or(Unreadable::Altered)?;
            columns.iter_mut().zip(places).for_each(|(column, at)| column.declared = now.columns[at].clone());
        }
        let (mut signs, mut of_texts, mut of_labels) =
            (facts.iter_signedness(), facts.iter_charset(), facts.iter_enum_and_set_charset());
        let (mut enums, mut sets) = labels(map).map(|(enums, sets)| (enums.into_iter(), sets.into_iter()))?;
        for (at, column) in columns.iter_mut().enumerate() {
            let (storage, mut logged) = (column.storage, column.declared.clone());
            let has_charset = storage.is_character_type()
                || storage == MYSQL_TYPE_VECTOR
                || is_mariadb && storage == MYSQL_TYPE_GEOMETRY;
            let collation = if has_charset {
                of_texts.next()
            } else {
                storage.is_enum_or_set_type().then(|| of_labels.next()).flatten()
            };
            if let Some(collation) = collation.transpose()? {
                logged.charset = charsets.get(&collation).ok_or(Unreadable::Garbled)?.replace("binary", "");
            }
            let labels = if storage.is_enum_type() {
                enums.next()
            } else {
                storage.is_set_type().then(|| sets.next()).flatten()
            };
            if let Some(labels) = labels {
                let text = |label: &Vec<u8>| charset::decode(&logged.charset, label).map(|text| text.into_owned());
                logged.labels = labels.iter().map(text).collect::<Option<_>>().ok_or(Unreadable::Garbled)?;
            }
            let is_unsigned = storage.is_numeric_type().then(|| signs.next()).flatten().unwrap_or(logged.is_unsigned());
            logged.name = names.get(at).cloned().unwrap_or(logged.name);
            logged.type_name = column.type_name(is_unsigned, !logged.charset.is_empty());
            column.declared = refined(logged, now);
        }
        let places = facts
            .iter_primary_key()
            .map(|at| Ok(names.get(at? as usize).cloned()))
            .collect::<io::Result<Option<_>>>()?;
        Ok(Self { columns, key: places.filter(|_| !names.is_empty()).unwrap_or_else(|| now.key.clone()) })
    }
}

impl Stored {
    /// The server's own, for an index on a long value or on an expression.
    pub fn is_hidden(&self) -> bool {
        ["DB_ROW_HASH_", "!hidden!"].iter().any(|prefix| self.declared.name.starts_with(prefix))
    }

    fn type_name(&self, is_unsigned: bool, is_text: bool) -> String {
        let [first, second] = self.metadata;
        let either = |text, bytes| if is_text { text } else { bytes };
        let base = match modern(self.storage) {
            MYSQL_TYPE_NEWDECIMAL => return format!("decimal({first},{second})"),
            MYSQL_TYPE_BIT => return format!("bit({})", u32::from(second) * 8 + u32::from(first)),
            MYSQL_TYPE_YEAR => return "year".to_owned(),
            MYSQL_TYPE_TINY => "tinyint",
            MYSQL_TYPE_SHORT => "smallint",
            MYSQL_TYPE_INT24 => "mediumint",
            MYSQL_TYPE_LONG => "int",
            MYSQL_TYPE_LONGLONG => "bigint",
            MYSQL_TYPE_FLOAT => "float",
            MYSQL_TYPE_DOUBLE => "double",
            MYSQL_TYPE_NEWDATE => "date",
            MYSQL_TYPE_TIME2 => "time",
            MYSQL_TYPE_DATETIME2 => "datetime",
            MYSQL_TYPE_TIMESTAMP2 => "timestamp",
            MYSQL_TYPE_STRING => either("char", "binary"),
            MYSQL_TYPE_VARCHAR => either("varchar", "varbinary"),
            MYSQL_TYPE_BLOB => either("text", "blob"),
            MYSQL_TYPE_ENUM => "enum",
            MYSQL_TYPE_SET => "set",
            MYSQL_TYPE_JSON => "json",
            MYSQL_TYPE_VECTOR => "vector",
            _ => "geometry",
        };
        format!("{base}{}", if is_unsigned { " unsigned" } else { "" })
    }
}

fn stored(map: &TableMapEvent, at: usize) -> Option<Stored> {
    let (storage, bytes) = (map.get_column_type(at).ok()??, map.get_column_metadata(at).unwrap_or_default());
    Some(Stored {
        storage,
        metadata: [0, 1].map(|at| bytes.get(at).copied().unwrap_or(0)),
        declared: Declared::default(),
    })
}

/// Where the log's columns are among the catalog's, to which some may have been added, if their types leave no doubt.
fn only_places(logged: &[Stored], declared: &[Declared]) -> Option<Vec<usize>> {
    let fits = |column: &Stored, at: usize| modern(column.storage) == declared[at].storage();
    let (mut ahead, mut behind) = (0..declared.len(), 0..declared.len());
    let earliest: Vec<_> = logged.iter().map(|it| ahead.find(|&at| fits(it, at))).collect::<Option<_>>()?;
    let latest: Vec<_> = logged.iter().rev().map(|it| behind.rfind(|&at| fits(it, at))).collect::<Option<_>>()?;
    earliest.iter().eq(latest.iter().rev()).then_some(earliest)
}

/// A table from before fractions of seconds keeps the older types.
fn modern(storage: ColumnType) -> ColumnType {
    match storage {
        MYSQL_TYPE_TIME => MYSQL_TYPE_TIME2,
        MYSQL_TYPE_DATETIME => MYSQL_TYPE_DATETIME2,
        MYSQL_TYPE_TIMESTAMP => MYSQL_TYPE_TIMESTAMP2,
        other => other,
    }
}

/// Only the catalog can tell a boolean from a TINYINT, or a UUID from bytes.
fn refined(logged: Declared, now: &Description) -> Declared {
    let outline = |it: &Declared| (it.name.clone(), it.storage(), it.is_unsigned(), it.charset.is_empty());
    let is_exact =
        matches!(logged.storage(), MYSQL_TYPE_NEWDECIMAL | MYSQL_TYPE_BIT | MYSQL_TYPE_ENUM | MYSQL_TYPE_SET);
    match now.columns.iter().find(|column| !is_exact && outline(column) == outline(&logged)) {
        Some(column) => Declared { type_name: column.type_name.clone(), ..logged },
        None => logged,
    }
}

type Labels = Vec<Vec<Vec<u8>>>;

/// Those of each ENUM and of each SET, in their columns' character sets.
fn labels(map: &TableMapEvent) -> io::Result<(Labels, Labels)> {
    let (mut enums, mut sets) = (Vec::new(), Vec::new());
    for field in map.iter_optional_meta() {
        match field? {
            OptionalMetadataField::EnumStrValue(columns) => {
                for labels in columns.iter_values() {
                    enums.push(labels?.values().iter().map(|label| label.value_raw().to_vec()).collect());
                }
            }
            OptionalMetadataField::SetStrValue(columns) => {
                for labels in columns.iter_values() {
                    sets.push(labels?.values().iter().map(|label| label.value_raw().to_vec()).collect());
                }
            }
            _ => {}
        }
    }
    Ok((enums, sets))
}

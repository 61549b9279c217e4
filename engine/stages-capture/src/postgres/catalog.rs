//! What the log does not say of a table: the names of its types, what its domains stand for, and its primary key.

use std::collections::HashMap;

use jiff::tz::TimeZone;

use super::pgoutput::{Attribute, Relation, TypeId};
use super::tables::Listed;
use super::values::{Values, column};
use super::wire::{Failure, Outcome, Wire};
use crate::table::Table;

pub struct Catalog {
    /// Each declared type's name, and the OID of the type beneath any domains.
    types: HashMap<TypeId, (String, u32)>,
    values: Values,
    zone: TimeZone,
}

impl Catalog {
    pub fn new(values: Values, zone: TimeZone) -> Self {
        Self { types: HashMap::new(), values, zone }
    }

    /// None if the server has to be asked.
    pub fn known(&self, relation: &Relation) -> Option<Table> {
        let identity = relation.columns.iter().filter(|column| column.is_identity).map(|column| column.name.clone());
        (!relation.has_full_identity).then(|| self.table(relation, &identity.collect::<Vec<_>>()))?
    }

    pub async fn describe(&mut self, wire: &mut Wire, relation: &Relation) -> Outcome<Table> {
        self.learn_types(wire, relation).await?;
        if let Some(table) = self.known(relation) {
            return Ok(table);
        }
        let query = format!(
            "SELECT attname FROM pg_catalog.pg_index, unnest(indkey::int2[]) WITH ORDINALITY k (number, place),
                 pg_catalog.pg_attribute
             WHERE indrelid = {} AND indisprimary AND place <= indnkeyatts AND (attrelid, attnum) = (indrelid, number)
             ORDER BY place",
            relation.id
        );
        let key: Vec<_> = wire.rows(&query).await?.into_iter().map(|[name]| name).collect();
        self.table(relation, &key).ok_or_else(Failure::garbled)
    }

    /// As it is now, with the columns that the log would have.
    pub async fn describe_listed(&mut self, wire: &mut Wire, listed: &Listed) -> Outcome<Table> {
        let query = format!(
            "SELECT attname, atttypid, atttypmod FROM pg_catalog.pg_attribute
             WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum",
            listed.oid
        );
        let mut rows = wire.rows(&query).await?;
        rows.retain(|[name, ..]: &[String; 3]| listed.columns.as_ref().is_none_or(|columns| columns.contains(name)));
        let attribute = |[name, oid, modifier]: [String; 3]| {
            Some(Attribute { name, is_identity: true, declared: (oid.parse().ok()?, modifier.parse().ok()?) })
        };
        let columns = rows.into_iter().map(attribute).collect::<Option<_>>().ok_or_else(Failure::garbled)?;
        let relation = Relation { id: listed.oid, name: listed.name.clone(), has_full_identity: true, columns };
        self.describe(wire, &relation).await
    }

    fn table(&self, relation: &Relation, key: &[String]) -> Option<Table> {
        let described = |attribute: &Attribute| {
            let (type_name, base) = self.types.get(&attribute.declared)?;
            Some(column(&attribute.name, type_name, (*base, attribute.declared.1), self.values, &self.zone))
        };
        let columns = relation.columns.iter().map(described).collect::<Option<_>>()?;
        let place = |name: &String| relation.columns.iter().position(|column| column.name == *name);
        let key = key.iter().map(place).collect::<Option<_>>().unwrap_or_default();
        Some(Table { name: relation.name.clone(), columns, key })
    }

    async fn learn_types(&mut self, wire: &mut Wire, relation: &Relation) -> Outcome<()> {
        let declared = relation.columns.iter().map(|column| column.declared);
        let unknown: Vec<_> = declared.filter(|id| !self.types.contains_key(id)).collect();
        if unknown.is_empty() {
            return Ok(());
        }
        let asked: Vec<_> =
            unknown.iter().enumerate().map(|(at, (oid, size))| format!("({at}, {oid}::oid, {size})")).collect();
        let query = format!(
            "WITH RECURSIVE chain (place, name, type, depth) AS (
                SELECT place, pg_catalog.format_type(type, modifier), type, 0 FROM (VALUES {}) v (place, type, modifier)
                UNION ALL
                SELECT place, name, typbasetype, depth + 1 FROM chain JOIN pg_catalog.pg_type t ON t.oid = type
                WHERE typtype = 'd')
             SELECT DISTINCT ON (place) name, type FROM chain ORDER BY place, depth DESC",
            asked.join(", ")
        );
        for (id, [name, oid]) in unknown.into_iter().zip(wire.rows(&query).await?) {
            let base = oid.parse().map_err(Failure::new)?;
            self.types.insert(id, (name, base));
        }
        Ok(())
    }
}
